/* Filling a struct from a dict, by a table with a row for each key. */
#ifndef PIVOTDB_PYTHON_FIELDS_H
#define PIVOTDB_PYTHON_FIELDS_H

#include "bindings/python/native/call.h"

typedef struct field field;

/* Sets the member at `out`. */
typedef bool field_reader(void *out, call *self, PyObject *value, const field *row);

/* A table ends with a row without a name, whose `rest` may lead to another for the same struct. */
struct field {
    const char *name;
    field_reader *read;
    size_t offset;
    const char *const *words; /* of a choice */
    uint32_t least;           /* of a count */
    const field *rest;
};

/* NULL, with no exception, if the table has no such row. */
const field *field_find(const field *table, PyObject *key);

bool fields_read(void *out, call *self, PyObject *dict, const field *table);

/* Raises "`name` must be `expected`", and returns false. */
bool field_refuse(PyObject *class, const field *row, const char *expected);

/* The buffer of a C-contiguous array. Its data last as long as the call; it needs no release. */
bool buffer_read(Py_buffer *out, call *self, PyObject *value);

field_reader read_flag;   /* bool */
field_reader read_count;  /* uint32_t */
field_reader read_number; /* double */
field_reader read_choice; /* an enum */
field_reader read_text;   /* const char *, from str or bytes */
field_reader read_path;   /* const char *, also from os.PathLike */
field_reader read_bytes;  /* pvdb_bytes */

#endif
