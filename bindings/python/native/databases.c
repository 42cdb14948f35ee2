/* The module's functions on whole databases: opening them, beginning and committing transactions,
 * and upkeep such as reindexing, checking, backup and export. */
#include "bindings/python/native/functions.h"

PyObject *native_open(call *self, PyObject *const *given)
{
    const char *path;
    pvdb_open_mode mode;
    pvdb_settings settings = {0};
    pvdb *db;
    return path_read(&path, self, given[0]) && open_mode_read(&mode, self, given[1]) &&
                   settings_read(&settings, self, given[2]) &&
                   CALL(self, pvdb_open_with(&db, path, mode, &settings, &self->work))
               ? handle_for_database(db)
               : NULL;
}

PyObject *native_close(UNUSED call *self, PyObject *const *given)
{
    return none_if(handle_close(given[0]));
}

PyObject *native_begin(call *self, PyObject *const *given)
{
    const bool writing = given[0] == Py_True;
    pvdb_txn *txn = NULL;
    if (CALL(self,
             (writing ? pvdb_write_begin_with : pvdb_read_begin_with)(&txn, self->db, &self->work)))
        return handle_for_transaction(self->held, txn, writing);
    pvdb_txn_end(txn);
    return NULL;
}

PyObject *native_commit(call *self, UNUSED PyObject *const *given)
{
    pvdb_txn *const txn = self->txn;
    self->txn = self->held->txn = NULL;
    self->held->closed = true;
    return none_if(CALL(self, pvdb_txn_commit(txn)));
}

PyObject *native_info(call *self, UNUSED PyObject *const *given)
{
    pvdb_info *info;
    if (!CALL(self, pvdb_info_get(&info, self->txn)))
        return NULL;
    PyObject *const record = info_new(info);
    pvdb_info_free(info);
    return record;
}

PyObject *native_calibrate(call *self, PyObject *const *given)
{
    return none_if(work_read(self, given[0]) && CALL(self, pvdb_calibrate(self->txn, &self->work)));
}

void report_problem(void *context, const char *object, const char *message)
{
    call *const self = context;
    if (call_suspend(self))
        call_resume(self, call_report(self, problem_new(object, message)));
}

PyObject *native_reindex(call *self, PyObject *const *given)
{
    pvdb_settings settings = {0};
    if (!settings_read(&settings, self, given[0]))
        return NULL;
    const pvdb_reindex_options options = {self->work, given[2] == Py_True, given[3] == Py_True,
                                          .dropped = report_problem};
    return CALL(self, pvdb_reindex(self->db, given[1] == Py_True ? &settings : NULL, &options))
               ? call_reports(self)
               : NULL;
}

/* The problems go to the caller's list, so that they outlive an exception. */
PyObject *native_check(call *self, PyObject *const *given)
{
    const char *path;
    pvdb_check_summary summary;
    if (!path_read(&path, self, given[0]) || !work_read(self, given[1]))
        return NULL;
    self->reports = Py_NewRef(given[2]);
    const pvdb_check_options options = {self->work, .report = report_problem};
    return CALL(self, pvdb_check(&summary, path, &options)) ? check_summary_new(&summary) : NULL;
}

PyObject *native_fetch_model(call *self, PyObject *const *given)
{
    const char *model;
    return none_if(path_read(&model, self, given[0]) && work_read(self, given[1]) &&
                   CALL(self, pvdb_model_fetch(model, &self->work)));
}

PyObject *native_backup(call *self, PyObject *const *given)
{
    const char *path;
    return none_if(path_read(&path, self, given[0]) && CALL(self, pvdb_backup(self->db, path)));
}

PyObject *native_compact(call *self, PyObject *const *given)
{
    const char *path;
    return none_if(path_read(&path, self, given[0]) && CALL(self, pvdb_compact(path)));
}

PyObject *native_export(call *self, PyObject *const *given)
{
    const int output = PyObject_AsFileDescriptor(given[0]);
    return none_if(output >= 0 && work_read(self, given[1]) &&
                   CALL(self, pvdb_export(self->txn, output, &self->work)));
}

PyObject *native_restore(call *self, PyObject *const *given)
{
    const char *path;
    const int input = PyObject_AsFileDescriptor(given[1]);
    return none_if(input >= 0 && path_read(&path, self, given[0]) && work_read(self, given[2]) &&
                   CALL(self, pvdb_import(path, input, &self->work)));
}
