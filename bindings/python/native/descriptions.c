/* The module's functions that make descriptions and read their parts. Python holds a description
 * as a capsule, which frees it. */
#include "bindings/python/native/functions.h"

static void free_description(PyObject *capsule)
{
    pvdb_description_free(PyCapsule_GetPointer(capsule, DESCRIPTION_CAPSULE));
}

/* A callback may have raised although the library went on to succeed. */
static PyObject *description_take(bool done, pvdb_description *const *made)
{
    PyObject *const capsule =
        done ? PyCapsule_New(*made, DESCRIPTION_CAPSULE, free_description) : NULL;
    if (!capsule)
        pvdb_description_free(*made);
    return capsule;
}

/* `given` are the inputs and the purpose. `settings` count only without a database. */
static PyObject *describe(call *self, PyObject *const *given, const pvdb_settings *settings)
{
    const pvdb_input *inputs;
    size_t count;
    pvdb_purpose purpose;
    pvdb_description *made = NULL;
    return description_take(inputs_read(&inputs, &count, self, given[0]) &&
                                purpose_read(&purpose, self, given[1]) &&
                                CALL(self, pvdb_describe_for(&made, purpose, self->db, settings,
                                                             inputs, count, &self->work)),
                            &made);
}

PyObject *native_describe(call *self, PyObject *const *given)
{
    return work_read(self, given[2]) ? describe(self, given, NULL) : NULL;
}

PyObject *native_describe_with(call *self, PyObject *const *given)
{
    pvdb_settings settings = {0};
    return settings_read(&settings, self, given[2]) ? describe(self, given, &settings) : NULL;
}

static void report_failure(void *context, size_t index, pvdb_status status, const char *message)
{
    call *const self = context;
    if (!call_suspend(self))
        return;
    PyObject *const error = error_new(status, message);
    call_resume(self, error && PyList_SetItem(self->reports, (Py_ssize_t)index, error) == 0);
}

/* Returns a description or an exception for each row. */
PyObject *native_describe_many(call *self, PyObject *const *given)
{
    object_rows rows;
    pvdb_purpose purpose;
    if (!rows_read(&rows, self, given[0]) || !purpose_read(&purpose, self, given[1]) ||
        !work_read(self, given[2]) || !(self->reports = PyList_New((Py_ssize_t)rows.count)))
        return NULL;
    pvdb_description **const made = call_allocate(self, rows.count, sizeof(pvdb_description *));
    bool done = made && CALL(self, pvdb_describe_many(made, purpose, self->db, rows.objects,
                                                      rows.count, report_failure, &self->work));
    for (size_t index = 0; made && index < rows.count; index++) {
        if (!made[index])
            continue;
        PyObject *const capsule = description_take(done, &made[index]);
        done = capsule && PyList_SetItem(self->reports, (Py_ssize_t)index, capsule) == 0;
    }
    return done ? rows_answered(&rows, self->reports) : NULL;
}

PyObject *native_describe_text(call *self, PyObject *const *given)
{
    const char *text;
    pvdb_description *made = NULL;
    return description_take(name_read(&text, self, given[0]) && work_read(self, given[1]) &&
                                CALL(self, pvdb_describe_text(&made, self->db, text, &self->work)),
                            &made);
}

PyObject *native_load(call *self, PyObject *const *given)
{
    const char *name;
    uint32_t view = 0;
    const bool whole = given[1] == Py_None;
    pvdb_description *made = NULL;
    return description_take(
        name_read(&name, self, given[0]) && (whole || view_read(&view, self, given[1])) &&
            CALL(self, whole ? pvdb_description_load(&made, self->txn, name)
                             : pvdb_description_load_view(&made, self->txn, name, view)),
        &made);
}

PyObject *native_decode(call *self, PyObject *const *given)
{
    pvdb_bytes encoded;
    pvdb_description *made = NULL;
    return description_take(bytes_read(&encoded, self, given[0]) &&
                                CALL(self, pvdb_description_decode(&made, encoded)),
                            &made);
}

PyObject *native_encode(call *self, PyObject *const *given)
{
    const pvdb_description *description;
    pvdb_bytes encoded;
    if (!description_read(&description, given[0]) ||
        !CALL(self, pvdb_description_encode(&encoded, description, given[1] == Py_True)))
        return NULL;
    return bytes_take(&encoded);
}

PyObject *native_facts(UNUSED call *self, PyObject *const *given)
{
    const pvdb_description *description;
    if (!description_read(&description, given[0]))
        return NULL;
    return Py_BuildValue("sI", KIND_WORDS[pvdb_description_kind(description)],
                         pvdb_description_views(description));
}

static PyObject *value_new(const void *item)
{
    return PyLong_FromLong(*(const int32_t *)item);
}

PyObject *native_values(call *self, PyObject *const *given)
{
    const pvdb_description *description;
    const char *name;
    uint32_t view;
    int32_t values[PVDB_MAX_VALUES];
    size_t count;
    if (!description_read(&description, given[0]) || !name_read(&name, self, given[1]) ||
        !view_read(&view, self, given[2]) ||
        !CALL(self, pvdb_description_values(values, &count, description, view, name)))
        return NULL;
    return tuple_new(values, count, sizeof *values, value_new);
}

PyObject *native_picture(call *self, PyObject *const *given)
{
    const pvdb_description *description;
    uint32_t view;
    pvdb_bytes source;
    if (!description_read(&description, given[0]) || !view_read(&view, self, given[1]) ||
        !CALL(self, pvdb_description_source(&source, description, view)))
        return NULL;
    return bytes_new(source);
}

/* The bytes of the values, and how many a row has. */
PyObject *native_vectors(call *self, PyObject *const *given)
{
    const pvdb_description *description;
    const char *name = NULL;
    pvdb_vectors *vectors;
    if (!description_read(&description, given[0]) ||
        (given[1] != Py_None && !name_read(&name, self, given[1])) ||
        !CALL(self, pvdb_description_vectors(&vectors, description, name)))
        return NULL;
    const size_t size = (size_t)vectors->rows * vectors->dimensions * sizeof *vectors->values;
    PyObject *const answer =
        Py_BuildValue("y#I", vectors->values, (Py_ssize_t)size, vectors->dimensions);
    pvdb_vectors_free(vectors);
    return answer;
}
