/* From the library's structs and statuses to the classes of _records.py and _errors.py. Each *_new
 * function returns a new reference. */
#ifndef PIVOTDB_PYTHON_RECORDS_H
#define PIVOTDB_PYTHON_RECORDS_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "db/pivotdb.h"

#include <string.h>

/* What Python calls the values of each enum, ended by NULL. "" is a value that has no word. */
extern const char *const KIND_WORDS[];
extern const char *const FRAME_WORDS[];
extern const char *const SELECT_WORDS[];
extern const char *const ADD_WORDS[];
extern const char *const OPEN_WORDS[];

bool records_prepare(void);

/* These return false. */
bool raise_status(pvdb_status status);
bool raise_named(const char *class_name, const char *message);

/* Raises the status, unless it is PVDB_OK. */
static inline bool succeeded(pvdb_status status)
{
    return status == PVDB_OK || raise_status(status);
}

PyObject *error_new(pvdb_status status, const char *message);

/* Bytes that are not UTF-8 become lone surrogates, and NULL becomes None. */
PyObject *text_new(const char *text);

PyObject *bytes_new(pvdb_bytes bytes);

/* A tuple of what `item_new` makes of each of the items, which are `size` bytes apart. */
PyObject *tuple_new(const void *items, size_t count, size_t size,
                    PyObject *(*item_new)(const void *item));
#define TUPLE(items, count, item_new) tuple_new(items, count, sizeof *(items), item_new)

PyObject *info_new(const pvdb_info *info);
PyObject *object_new(const pvdb_object *object);
PyObject *outcome_new(const pvdb_outcome *outcome);
PyObject *problem_new(const char *object, const char *message);
PyObject *check_summary_new(const pvdb_check_summary *summary);

/* A tuple of groups, each a tuple of members. */
PyObject *duplicates_new(const pvdb_duplicates *duplicates);

/* The matches, the measure, the weights, the statistics, and whether the answer is exact. */
PyObject *results_new(const pvdb_results *results);

/* The candidates, and whether the first is a match. */
PyObject *identification_new(const pvdb_identification *identification);

/* These take over `skipped`. */
PyObject *evaluation_new(const pvdb_evaluation *evaluation, PyObject *skipped);
PyObject *identify_evaluation_new(const pvdb_identify_evaluation *evaluation, PyObject *skipped);

PyObject *notes_new(const pvdb_collection *collection);
PyObject *sync_report_new(const pvdb_sync_report *report);

#endif
