/* Files and folders as objects: finding them, adding them, and keeping a database in step. */
#include "bindings/python/native/functions.h"

/* `given` are the paths and the options. */
static bool collect(pvdb_collection **out, call *self, PyObject *const *given)
{
    const char *const *paths;
    size_t count;
    pvdb_collect_options options = {0};
    return paths_read(&paths, &count, self, given[0]) &&
           collect_options_read(&options, self, given[1]) &&
           CALL(self, pvdb_collect(out, self->db, paths, count, &options));
}

static PyObject *input_new(const void *item)
{
    const pvdb_input *const input = item;
    return Py_BuildValue("{sysysysy#}", "path", input->path, "name", input->name, "root",
                         input->root, "bytes", input->bytes.data, (Py_ssize_t)input->bytes.size);
}

static PyObject *addition_new(const void *item)
{
    const pvdb_addition *const addition = item;
    return Py_BuildValue("NN", text_new(addition->name),
                         TUPLE(addition->inputs, addition->input_count, input_new));
}

/* Each object's name and inputs, and the notes. */
PyObject *native_collect(call *self, PyObject *const *given)
{
    pvdb_collection *found = NULL;
    PyObject *const answer =
        collect(&found, self, given)
            ? Py_BuildValue("NN", TUPLE(found->additions, found->count, addition_new),
                            notes_new(found))
            : NULL;
    pvdb_collection_free(found);
    return answer;
}

PyObject *native_collect_without(call *self, PyObject *const *given)
{
    return native_collect(self, given);
}

static PyObject *addition_name_new(const void *item)
{
    return text_new(((const pvdb_addition *)item)->name);
}

/* The objects' names, an outcome or an exception for each, the notes, and the hint. */
PyObject *native_add_folder(call *self, PyObject *const *given)
{
    pvdb_collection *found = NULL;
    PyObject *answer = NULL;
    if (collect(&found, self, given)) {
        const pvdb_bulk_options options = bulk_options(self, given[2] == Py_True);
        if (call_leave(self) &&
            bulk_return(self, pvdb_collection_add(self->db, found, &options), found->count))
            answer = Py_BuildValue("NNNN", TUPLE(found->additions, found->count, addition_name_new),
                                   call_reports(self), notes_new(found), text_new(found->hint));
    }
    pvdb_collection_free(found);
    return answer;
}

PyObject *native_sync(call *self, PyObject *const *given)
{
    const char *folder;
    pvdb_sync_options options = {.by_folder = given[2] == Py_True,
                                 .dry_run = given[3] == Py_True,
                                 .force = given[4] == Py_True};
    pvdb_sync_report *report = NULL;
    const bool done = path_read(&folder, self, given[0]) &&
                      collect_options_read(&options.collect, self, given[1]) &&
                      CALL(self, pvdb_sync(&report, self->db, folder, &options));
    PyObject *const answer = done ? sync_report_new(report) : NULL;
    pvdb_sync_report_free(report);
    return answer;
}
