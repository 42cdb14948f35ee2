/* Changing and reading objects. */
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

static bool addition_read(pvdb_addition *out, call *self, PyObject *value)
{
    PyObject *name, *inputs, *attributes;
    return PyArg_ParseTuple(value, "OOO", &name, &inputs, &attributes) &&
           name_read(&out->name, self, name) &&
           inputs_read(&out->inputs, &out->input_count, self, inputs) &&
           attributes_read(&out->options.attributes, self, attributes);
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

/* Runs the additions, and leaves an outcome or an exception for each in the call's reports. Fails
 * only if the library broke off. */
static bool add_all(call *self, const pvdb_addition *additions, size_t count, bool dry_run)
{
    if (!call_leave(self))
        return false;
    const pvdb_bulk_options options = {self->work, report_addition, .dry_run = dry_run};
    const pvdb_status status = pvdb_add_many(self->db, additions, count, &options);
    if (!call_return(self, PVDB_OK))
        return false;
    const size_t reported = self->reports ? (size_t)PyList_Size(self->reports) : 0;
    return status == PVDB_OK || (reported == count && status == self->first_failure) ||
           raise_status(status);
}

/* Takes the pending exception if a wrong value caused it. Any other stays set. */
static PyObject *take_refusal(void)
{
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_ValueError) &&
        !PyErr_ExceptionMatches(PyExc_BufferError))
        return NULL;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return error;
}

/* Returns an outcome or an exception for each row. A row that is an exception already, or that
 * cannot be read, fails alone. */
PyObject *native_add_many(call *self, PyObject *const *given)
{
    pvdb_add_mode mode = PVDB_ADD_NEW;
    PyObject *const rows = call_keep(self, PySequence_List(given[0]));
    if (!rows || !add_mode_read(&mode, self, given[1]) || !work_read(self, given[2]))
        return NULL;
    const Py_ssize_t row_count = PyList_Size(rows);
    pvdb_addition *const additions = call_allocate(self, (size_t)row_count, sizeof *additions);
    size_t count = 0;
    for (Py_ssize_t index = 0; additions && index < row_count; index++) {
        PyObject *const row = PyList_GetItem(rows, index);
        if (!PyTuple_Check(row))
            continue;
        additions[count] = (pvdb_addition){.options.mode = mode};
        if (addition_read(&additions[count], self, row)) {
            count++;
            continue;
        }
        PyObject *const refusal = take_refusal();
        if (!refusal || PyList_SetItem(rows, index, refusal) != 0)
            return NULL;
    }
    if (!additions || !add_all(self, additions, count, given[3] == Py_True))
        return NULL;
    for (Py_ssize_t index = 0, next = 0; index < row_count; index++)
        if (PyTuple_Check(PyList_GetItem(rows, index)))
            PyList_SetItem(rows, index, Py_NewRef(PyList_GetItem(self->reports, next++)));
    return Py_NewRef(rows);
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
