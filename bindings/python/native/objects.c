/* The module's functions that add, change, remove, list and read stored objects. */
#include "bindings/python/native/functions.h"

PyObject *native_add(call *self, PyObject *const *given)
{
    const char *name;
    const pvdb_description *description;
    pvdb_add_options options = {0};
    pvdb_outcome outcome;
    if (!name_read(&name, self, given[0]) || !description_read(&description, given[1]) ||
        !add_mode_read(&options.mode, self, given[2]) ||
        !attributes_read(&options.attributes, self, given[3]) ||
        !CALL(self, pvdb_object_add(&outcome, self->txn, name, description, &options)))
        return NULL;
    return outcome_new(&outcome);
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

pvdb_bulk_options bulk_options(const call *self, bool dry_run)
{
    return (pvdb_bulk_options){self->work, report_addition, .dry_run = dry_run};
}

bool bulk_return(call *self, pvdb_status status, size_t count)
{
    if (!call_return(self, PVDB_OK))
        return false;
    const size_t reported = self->reports ? (size_t)PyList_Size(self->reports) : 0;
    return status == PVDB_OK || (reported == count && status == self->first_failure) ||
           raise_status(status);
}

/* Returns an outcome or an exception for each row. */
PyObject *native_add_many(call *self, PyObject *const *given)
{
    pvdb_add_mode mode = PVDB_ADD_NEW;
    object_rows rows;
    if (!add_mode_read(&mode, self, given[1]) || !work_read(self, given[2]) ||
        !rows_read(&rows, self, given[0]))
        return NULL;
    for (size_t index = 0; index < rows.count; index++)
        rows.objects[index].options.mode = mode;
    const pvdb_bulk_options options = bulk_options(self, given[3] == Py_True);
    return call_leave(self) &&
                   bulk_return(self, pvdb_add_many(self->db, rows.objects, rows.count, &options),
                               rows.count)
               ? rows_answered(&rows, self->reports)
               : NULL;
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

PyObject *native_rename(call *self, PyObject *const *given)
{
    const char *name, *new_name;
    return none_if(name_read(&name, self, given[0]) && name_read(&new_name, self, given[1]) &&
                   CALL(self, pvdb_object_rename(self->txn, name, new_name)));
}

PyObject *native_remove_view(call *self, PyObject *const *given)
{
    const char *name;
    uint32_t view;
    return none_if(name_read(&name, self, given[0]) && view_read(&view, self, given[1]) &&
                   CALL(self, pvdb_object_remove_view(self->txn, name, view)));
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
static PyObject *collect(call *self, PyObject *const *given,
                         bool (*visit)(void *, const pvdb_object *))
{
    const char *prefix;
    pvdb_query_options filters = {0};
    if (!name_read(&prefix, self, given[0]) ||
        !query_options_read(&filters, self, PVDB_FOR_SELECT, given[1]) || !CALL(self, PVDB_OK))
        return NULL;
    filters.work.progress = NULL; /* it expects the GIL to be released */
    const pvdb_status status = pvdb_object_select(self->txn, prefix, &filters, visit, self);
    return !PyErr_Occurred() && succeeded(status) ? call_reports(self) : NULL;
}

PyObject *native_objects(call *self, PyObject *const *given)
{
    return collect(self, given, collect_object);
}

PyObject *native_names(call *self, PyObject *const *given)
{
    return collect(self, given, collect_name);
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
