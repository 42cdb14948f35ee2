/* The functions of pivotdb._native, whose types are in _native.pyi. */
#ifndef PIVOTDB_PYTHON_FUNCTIONS_H
#define PIVOTDB_PYTHON_FUNCTIONS_H

#include "bindings/python/native/arguments.h"

/* What a function's first argument is. */
typedef enum {
    ON_NOTHING,    /* not a handle */
    ON_DATABASE,   /* any handle, for its database */
    ON_SNAPSHOT,   /* a transaction, or a database for a snapshot that lasts for the call */
    ON_TRANSACTION /* a transaction */
} subject;

/* The name, the subject, and the number of arguments besides a handle. */
// clang-format off
#define FUNCTIONS(ROW) \
    ROW(open, ON_NOTHING, 3) \
    ROW(close, ON_NOTHING, 1) \
    ROW(begin, ON_DATABASE, 1) \
    ROW(commit, ON_TRANSACTION, 0) \
    ROW(info, ON_SNAPSHOT, 0) \
    ROW(calibrate, ON_TRANSACTION, 1) \
    ROW(reindex, ON_DATABASE, 4) \
    ROW(check, ON_NOTHING, 3) \
    ROW(fetch_model, ON_NOTHING, 2) \
    ROW(backup, ON_DATABASE, 1) \
    ROW(compact, ON_NOTHING, 1) \
    ROW(export, ON_SNAPSHOT, 2) \
    ROW(restore, ON_NOTHING, 3) \
    ROW(add, ON_TRANSACTION, 4) \
    ROW(add_many, ON_DATABASE, 4) \
    ROW(update, ON_TRANSACTION, 2) \
    ROW(remove, ON_TRANSACTION, 1) \
    ROW(rename, ON_TRANSACTION, 2) \
    ROW(remove_view, ON_TRANSACTION, 2) \
    ROW(collect, ON_DATABASE, 2) \
    ROW(collect_without, ON_NOTHING, 2) \
    ROW(add_folder, ON_DATABASE, 3) \
    ROW(sync, ON_DATABASE, 5) \
    ROW(get, ON_SNAPSHOT, 1) \
    ROW(objects, ON_SNAPSHOT, 2) \
    ROW(names, ON_SNAPSHOT, 2) \
    ROW(source, ON_SNAPSHOT, 2) \
    ROW(triangles, ON_SNAPSHOT, 1) \
    ROW(thumbnail, ON_NOTHING, 2) \
    ROW(describe, ON_DATABASE, 3) \
    ROW(describe_with, ON_NOTHING, 3) \
    ROW(describe_many, ON_DATABASE, 3) \
    ROW(describe_text, ON_DATABASE, 2) \
    ROW(load, ON_SNAPSHOT, 2) \
    ROW(facts, ON_NOTHING, 1) \
    ROW(values, ON_NOTHING, 3) \
    ROW(vectors, ON_NOTHING, 2) \
    ROW(picture, ON_NOTHING, 2) \
    ROW(encode, ON_NOTHING, 2) \
    ROW(decode, ON_NOTHING, 1) \
    ROW(search, ON_SNAPSHOT, 2) \
    ROW(search_batch, ON_SNAPSHOT, 2) \
    ROW(identify, ON_SNAPSHOT, 2) \
    ROW(evaluate, ON_SNAPSHOT, 2) \
    ROW(evaluate_identify, ON_SNAPSHOT, 2) \
    ROW(duplicates, ON_SNAPSHOT, 1)
// clang-format on

#define DECLARE_FUNCTION(name, on, count)                                                          \
    PyObject *native_##name(call *self, PyObject *const *given);
FUNCTIONS(DECLARE_FUNCTION)

/* A callback of the library, which adds a Problem to the reports of the call in `context`. */
pvdb_damage_report report_problem;

/* Around a call of the library that adds `count` objects. It leaves an outcome or an exception for
 * each in the call's reports, and `bulk_return` fails only if it broke off. */
pvdb_bulk_options bulk_options(const call *self, bool dry_run);
bool bulk_return(call *self, pvdb_status status, size_t count);

static inline PyObject *none_if(bool done)
{
    return done ? Py_NewRef(Py_None) : NULL;
}

/* For bytes that are the caller's: frees them. */
static inline PyObject *bytes_take(pvdb_bytes *bytes)
{
    PyObject *const copy = bytes_new(*bytes);
    pvdb_bytes_free(bytes);
    return copy;
}

#endif
