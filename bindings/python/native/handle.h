/* An open database or transaction. Closing one only marks it: it ends when its last user has left,
 * so no thread, callback or signal handler can pull it from under a call. The GIL guards it. */
#ifndef PIVOTDB_PYTHON_HANDLE_H
#define PIVOTDB_PYTHON_HANDLE_H

#include "bindings/python/native/records.h"

typedef struct handle {
    PyObject base;
    pvdb *db;
    pvdb_txn *txn;
    struct handle *parent; /* a transaction's database, of which it is a user */
    size_t users;
    uint64_t thread; /* that began the transaction */
    bool writing, closed;
} handle;

bool handles_prepare(void);

/* These take over `db` and `txn`, also if they fail. */
PyObject *handle_for_database(pvdb *db);
PyObject *handle_for_transaction(handle *parent, pvdb_txn *txn, bool writing);

/* Makes the caller a user, if the handle is open and this thread may use it now. */
handle *handle_acquire(PyObject *object);
void handle_release(handle *self);

/* May be repeated. A transaction's changes are lost. */
bool handle_close(PyObject *object);

#endif
