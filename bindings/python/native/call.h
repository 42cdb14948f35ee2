/* One call from Python into the library: what it borrows, the GIL, Ctrl-C and failures.
 *
 * Throughout the module, false or NULL means that a Python exception is set. */
#ifndef PIVOTDB_PYTHON_CALL_H
#define PIVOTDB_PYTHON_CALL_H

#include "bindings/python/native/handle.h"

#define UNUSED __attribute__((unused))

typedef struct {
    handle *held;  /* the call's database or transaction, which cannot end before the call does */
    pvdb *db;      /* the handle's */
    pvdb_txn *txn; /* the handle's, or for a call that reads a database a snapshot of its own */
    bool reads;
    pvdb_work work;            /* its context is this call */
    PyObject *progress;        /* the user's function, or NULL */
    PyObject *kept;            /* a list of the objects that the arguments point into, or NULL */
    PyObject *reports;         /* a list of what the library has reported, or NULL */
    pvdb_status first_failure; /* among the reports */
    PyThreadState *thread;     /* set while the GIL is released */
    int64_t next_look;         /* when to look for signals again, in milliseconds */
    bool raised;               /* in a callback, so the library is being stopped */
} call;

void call_start(call *self);
void call_finish(call *self);

/* Takes over a reference until the call finishes, and returns it. Passes NULL on. */
PyObject *call_keep(call *self, PyObject *object);

/* Zeroed memory that lasts as long. */
void *call_allocate(call *self, size_t count, size_t size);

/* Evaluates a call of the library without the GIL. */
#define CALL(self, expression) (call_leave(self) && call_return(self, expression))

/* Releases the GIL, and begins the call's snapshot if it needs one. Keeps the GIL if it fails. */
bool call_leave(call *self);

/* Takes the GIL back, and raises what the status or a callback calls for. */
bool call_return(call *self, pvdb_status status);

/* Around the body of a callback. If `call_suspend` returns false, the body and `call_resume` are
 * skipped. `call_resume` returns `went_well`. */
bool call_suspend(call *self);
bool call_resume(call *self, bool went_well);

/* Appends to `reports`, taking over the reference. Accepts NULL as a failure. */
bool call_report(call *self, PyObject *report);

/* A new reference to `reports`. */
PyObject *call_reports(call *self);

#endif
