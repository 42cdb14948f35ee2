/* The Python object that owns a database or a transaction. It counts the calls that are using it,
 * checks their thread, and ends what it owns once it is closed and the last call has returned. */
#include "bindings/python/native/handle.h"

static PyTypeObject *handle_type;

/* Unlike a thread's identity, this is never used again. */
static uint64_t thread_number(void)
{
    static uint64_t last;
    static _Thread_local uint64_t own;
    if (!own)
        own = ++last;
    return own;
}

static void end_if_unused(handle *self)
{
    if (!self->closed || self->users || !self->db)
        return;
    handle *const parent = self->parent;
    if (parent)
        pvdb_txn_end(self->txn);
    else
        pvdb_close(self->db);
    self->db = NULL;
    self->txn = NULL;
    self->parent = NULL;
    if (parent)
        handle_release(parent);
}

/* Only its own thread can give up the writer's lock, so elsewhere a write transaction is leaked. */
static bool may_end(const handle *self)
{
    return !self->writing || self->thread == thread_number();
}

static void deallocate(PyObject *object)
{
    handle *const self = (handle *)object;
    self->closed = may_end(self);
    end_if_unused(self);
    PyObject_Free(object);
    Py_DECREF((PyObject *)handle_type);
}

bool handles_prepare(void)
{
    static PyType_Slot slots[] = {{Py_tp_dealloc, __extension__(void *) deallocate}, {0}};
    static PyType_Spec spec = {"pivotdb._native.Handle", sizeof(handle), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return handle_type != NULL;
}

PyObject *handle_for_database(pvdb *db)
{
    handle *const self = (handle *)PyType_GenericAlloc(handle_type, 0);
    if (self)
        self->db = db;
    else
        pvdb_close(db);
    return (PyObject *)self;
}

static handle *add_user(handle *self)
{
    self->users++;
    return (handle *)Py_NewRef((PyObject *)self);
}

PyObject *handle_for_transaction(handle *parent, pvdb_txn *txn, bool writing)
{
    handle *const self = (handle *)PyType_GenericAlloc(handle_type, 0);
    if (self)
        *self = (handle){
            self->base,        parent->db, txn, add_user(parent), .thread = thread_number(),
            .writing = writing};
    else
        pvdb_txn_end(txn);
    return (PyObject *)self;
}

static handle *as_handle(PyObject *object)
{
    if (Py_IS_TYPE(object, handle_type))
        return (handle *)object;
    PyErr_SetString(PyExc_TypeError, "expected a handle");
    return NULL;
}

static bool refuse_thread(void)
{
    return raise_named("ThreadError", "a transaction belongs to the thread that began it");
}

static bool check_usable(const handle *self)
{
    if (self->closed && self->thread)
        return raise_named("ClosedError", "the transaction has ended");
    if (self->closed || (self->parent && self->parent->closed))
        return raise_named("ClosedError", "the database is closed");
    if (self->parent && self->thread != thread_number())
        return refuse_thread();
    if (self->parent && self->users)
        return raise_named("BusyError", "the transaction is in the middle of another call");
    return true;
}

handle *handle_acquire(PyObject *object)
{
    handle *const self = as_handle(object);
    return self && check_usable(self) ? add_user(self) : NULL;
}

void handle_release(handle *self)
{
    self->users--;
    end_if_unused(self);
    Py_DECREF((PyObject *)self);
}

bool handle_close(PyObject *object)
{
    handle *const self = as_handle(object);
    if (!self || (!self->closed && !may_end(self) && !refuse_thread()))
        return false;
    self->closed = true;
    end_if_unused(self);
    return true;
}
