/* From Python's values to the library's structs. What they point to lasts as long as the call.
 *
 * Options come as a dict. A key that the struct does not have is a TypeError, and None leaves the
 * default. The keys "threads" and "progress" go to the call's `work`. */
#ifndef PIVOTDB_PYTHON_ARGUMENTS_H
#define PIVOTDB_PYTHON_ARGUMENTS_H

#include "bindings/python/native/call.h"

#define DESCRIPTION_CAPSULE "pivotdb description"

bool name_read(const char **out, call *self, PyObject *value);
bool path_read(const char **out, call *self, PyObject *value);
bool bytes_read(pvdb_bytes *out, call *self, PyObject *value);
bool view_read(uint32_t *out, call *self, PyObject *value);
bool open_mode_read(pvdb_open_mode *out, call *self, PyObject *value);
bool add_mode_read(pvdb_add_mode *out, call *self, PyObject *value);
bool purpose_read(pvdb_purpose *out, call *self, PyObject *value);
bool description_read(const pvdb_description **out, PyObject *value);

/* A copy of a sequence as a tuple, which no other thread can change. */
bool items_read(PyObject **out, size_t *count, call *self, PyObject *value);

bool inputs_read(const pvdb_input **out, size_t *count, call *self, PyObject *value);
bool paths_read(const char *const **out, size_t *count, call *self, PyObject *value);

/* From a tuple of a name, inputs and attributes. */
bool addition_read(pvdb_addition *out, call *self, PyObject *value);

/* A list of rows, of which those that are such tuples become `objects`. A tuple that cannot be read
 * fails alone: its exception takes its place. */
typedef struct {
    PyObject *list;
    pvdb_addition *objects;
    size_t count;
} object_rows;

bool rows_read(object_rows *out, call *self, PyObject *value);

/* A new reference to the list, with an item of `answers` in place of each of the objects' rows. */
PyObject *rows_answered(const object_rows *rows, PyObject *answers);

bool work_read(call *self, PyObject *options);
bool settings_read(pvdb_settings *out, call *self, PyObject *options);
bool attributes_read(pvdb_attributes *out, call *self, PyObject *options);
bool collect_options_read(pvdb_collect_options *out, call *self, PyObject *options);

/* `use` is one of PVDB_FOR_*. */
bool query_options_read(pvdb_query_options *out, call *self, uint32_t use, PyObject *options);

#endif
