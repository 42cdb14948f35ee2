/* Reads a dict into a struct by a table of fields, and converts the plain values: flags, counts,
 * numbers, choices, texts, paths and bytes. */
#include "bindings/python/native/fields.h"

#include <stdio.h>

const field *field_find(const field *table, PyObject *key)
{
    for (const field *row = table; row; row = row->name ? row + 1 : row->rest)
        if (row->name && PyUnicode_Check(key) &&
            PyUnicode_CompareWithASCIIString(key, row->name) == 0)
            return row;
    return NULL;
}

/* The package makes each dict for one call, so nothing changes it meanwhile. */
bool fields_read(void *out, call *self, PyObject *dict, const field *table)
{
    if (!PyDict_Check(dict))
        return field_refuse(PyExc_TypeError, &(field){.name = "options"}, "a dict");
    PyObject *key, *value;
    for (Py_ssize_t place = 0; PyDict_Next(dict, &place, &key, &value);) {
        const field *const row = field_find(table, key);
        if (!row)
            PyErr_Format(PyExc_TypeError, "unknown option %R", key);
        if (!row || (value != Py_None && !row->read((char *)out + row->offset, self, value, row)))
            return false;
    }
    return true;
}

bool field_refuse(PyObject *class, const field *row, const char *expected)
{
    PyErr_Format(class, "%s must be %s", row->name, expected);
    return false;
}

bool buffer_read(Py_buffer *out, call *self, PyObject *value)
{
    /* The view stops the array from being resized or freed. */
    PyObject *const view = call_keep(self, PyMemoryView_FromObject(value));
    if (!view || PyObject_GetBuffer(view, out, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0)
        return false;
    Py_buffer released = *out;
    PyBuffer_Release(&released);
    return true;
}

bool read_flag(void *out, UNUSED call *self, PyObject *value, UNUSED const field *row)
{
    const int truth = PyObject_IsTrue(value);
    *(bool *)out = truth > 0;
    return truth >= 0;
}

bool read_count(void *out, UNUSED call *self, PyObject *value, const field *row)
{
    if (!PyIndex_Check(value))
        return field_refuse(PyExc_TypeError, row, "an integer");
    int overflow;
    const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    *(uint32_t *)out = (uint32_t)number;
    if (number >= row->least && number <= INT32_MAX)
        return true;
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "%s=%R is out of range", row->name, value);
    return false;
}

bool read_number(void *out, UNUSED call *self, PyObject *value, const field *row)
{
    if (!PyNumber_Check(value))
        return field_refuse(PyExc_TypeError, row, "a number");
    *(double *)out = PyFloat_AsDouble(value);
    return !PyErr_Occurred();
}

bool read_choice(void *out, UNUSED call *self, PyObject *value, const field *row)
{
    const uint32_t first = *row->words[0] ? 0 : 1;
    for (uint32_t index = first; row->words[index] && PyUnicode_Check(value); index++) {
        if (PyUnicode_CompareWithASCIIString(value, row->words[index]) == 0) {
            memcpy(out, &index, sizeof index);
            return true;
        }
    }
    char choices[128] = "one of";
    for (uint32_t index = first; row->words[index]; index++) {
        const size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s '%s'", index > first ? "," : "",
                 row->words[index]);
    }
    return field_refuse(PyExc_ValueError, row, choices);
}

bool read_text(void *out, call *self, PyObject *value, const field *row)
{
    if (!PyUnicode_Check(value) && !PyBytes_Check(value))
        return field_refuse(PyExc_TypeError, row, "str or bytes");
    PyObject *const bytes = call_keep(
        self, PyBytes_Check(value) ? Py_NewRef(value)
                                   : PyUnicode_AsEncodedString(value, "utf-8", "surrogateescape"));
    if (!bytes)
        return false;
    const char *const text = *(const char **)out = PyBytes_AsString(bytes);
    return (Py_ssize_t)strlen(text) == PyBytes_Size(bytes) ||
           field_refuse(PyExc_ValueError, row, "free of null characters");
}

bool read_path(void *out, call *self, PyObject *value, const field *row)
{
    PyObject *bytes;
    return PyUnicode_FSConverter(value, &bytes) && call_keep(self, bytes) &&
           read_text(out, self, bytes, row);
}

bool read_bytes(void *out, call *self, PyObject *value, UNUSED const field *row)
{
    Py_buffer buffer;
    if (!buffer_read(&buffer, self, value))
        return false;
    *(pvdb_bytes *)out = (pvdb_bytes){buffer.buf, (size_t)buffer.len};
    return true;
}
