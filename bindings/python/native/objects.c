/* Changing and reading objects. */
#include "bindings/python/native/functions.h"

PyObject *native_add(call *self, PyObject *const *given)
{
    const char *name;
    const pvdb_description *description;
    pvdb_add_options options = {0};
    pvdb_outcome outcome;
    if (!name_read(&name, self, given[0]) || !description_read(&description, given[1]) ||
        !add_options_read(&options, self, given[2]) ||
        !CALL(self, pvdb_object_add(&outcome, self->txn, name, description, &options)))
        return NULL;
    return outcome_new(&outcome);
}

static bool addition_read(pvdb_addition *out, call *self, PyObject *value)
{
    PyObject *name, *inputs, *options;
    return PyArg_ParseTuple(value, "OOO", &name, &inputs, &options) &&
           name_read(&out->name, self, name) &&
           inputs_read(&out->inputs, &out->input_count, self, inputs) &&
           add_options_read(&out->options, self, options);
}

static void report_addition(void *context, UNUSED size_t index, const pvdb_outcome *outcome,
                            pvdb_status status, const char *message)
{
    call *const self = context;
    self->first_failure = self->first_failure ? self->first_failure : status;
    if (call_suspend(self))
        call_resume(self,
                    call_report(self, outcome ? outcome_new(outcome) : error_new(status, message)));
}

/* Returns an outcome or an exception for each addition, and raises only if the call broke off. */
PyObject *native_add_many(call *self, PyObject *const *given)
{
    PyObject *items;
    size_t count;
    if (!items_read(&items, &count, self, given[0]) || !work_read(self, given[1]))
        return NULL;
    pvdb_addition *const additions = call_allocate(self, count, sizeof *additions);
    for (size_t index = 0; additions && index < count; index++)
        if (!addition_read(&additions[index], self, PyTuple_GetItem(items, (Py_ssize_t)index)))
            return NULL;
    if (!additions || !call_leave(self))
        return NULL;
    const pvdb_bulk_options options = {self->work, report_addition, .dry_run = given[2] == Py_True};
    const pvdb_status status = pvdb_add_many(self->db, additions, count, &options);
    if (!call_return(self, PVDB_OK))
        return NULL;
    const size_t reported = self->reports ? (size_t)PyList_Size(self->reports) : 0;
    if (status != PVDB_OK && (reported < count || status != self->first_failure))
        return none_if(raise_status(status));
    return call_reports(self);
}

PyObject *native_update(call *self, PyObject *const *given)
{
    const char *name;
    pvdb_attributes changes = {0};
    return none_if(name_read(&name, self, given[0]) && attributes_read(&changes, self, given[1]) &&
                   CALL(self, pvdb_object_update(self->txn, name, &changes)));
}

PyObject *native_remove(call *self, PyObject *const *given)
{
    const char *name;
    return none_if(name_read(&name, self, given[0]) &&
                   CALL(self, pvdb_object_remove(self->txn, name)));
}

PyObject *native_get(call *self, PyObject *const *given)
{
    const char *name;
    pvdb_object *object;
    if (!name_read(&name, self, given[0]) || !CALL(self, pvdb_object_get(&object, self->txn, name)))
        return NULL;
    PyObject *const record = object_new(object);
    pvdb_object_free(object);
    return record;
}

static bool collect_object(void *context, const pvdb_object *object)
{
    return PyErr_CheckSignals() == 0 && call_report(context, object_new(object));
}

static bool collect_name(void *context, const pvdb_object *object)
{
    return PyErr_CheckSignals() == 0 && call_report(context, text_new(object->name));
}

/* Most of the work is making Python's objects, so the GIL is released only to begin. */
static PyObject *collect(call *self, PyObject *start, bool (*visit)(void *, const pvdb_object *))
{
    const char *prefix;
    if (!name_read(&prefix, self, start) || !CALL(self, PVDB_OK))
        return NULL;
    const pvdb_status status = pvdb_object_list(self->txn, prefix, visit, self);
    return !PyErr_Occurred() && (status == PVDB_OK || raise_status(status)) ? call_reports(self)
                                                                            : NULL;
}

PyObject *native_objects(call *self, PyObject *const *given)
{
    return collect(self, given[0], collect_object);
}

PyObject *native_names(call *self, PyObject *const *given)
{
    return collect(self, given[0], collect_name);
}

PyObject *native_source(call *self, PyObject *const *given)
{
    const char *name;
    uint32_t view = PVDB_SOURCE_MESH;
    pvdb_bytes source;
    if (!name_read(&name, self, given[0]) ||
        (given[1] != Py_None && !view_read(&view, self, given[1])) ||
        !CALL(self, pvdb_object_source(&source, self->txn, name, view)))
        return NULL;
    return bytes_new(source);
}

PyObject *native_triangles(call *self, PyObject *const *given)
{
    const char *name;
    pvdb_triangles *mesh;
    if (!name_read(&name, self, given[0]) ||
        !CALL(self, pvdb_object_triangles(&mesh, self->txn, name)))
        return NULL;
    const Py_ssize_t values = 3 * (Py_ssize_t)mesh->vertex_count;
    const Py_ssize_t corners = 3 * (Py_ssize_t)mesh->triangle_count;
    PyObject *const arrays = Py_BuildValue(
        "y#y#y#", mesh->positions, values * (Py_ssize_t)sizeof *mesh->positions, mesh->indices,
        corners * (Py_ssize_t)sizeof *mesh->indices, mesh->colours, values);
    pvdb_triangles_free(mesh);
    return arrays;
}

PyObject *native_thumbnail(call *self, PyObject *const *given)
{
    pvdb_bytes file, small;
    unsigned side;
    if (!bytes_read(&file, self, given[0]) || !PyArg_Parse(given[1], "I", &side) ||
        !CALL(self, pvdb_thumbnail(&small, file, side)))
        return NULL;
    return bytes_take(&small);
}
