/* What surrounds each call into the library: keeping its arguments alive, releasing the GIL, and
 * taking it back in callbacks to report progress and to look for Ctrl-C. */
#include "bindings/python/native/call.h"

#include <time.h>

/* Taking the GIL may cost a wait of 5 ms, so a short call never does it to look for signals. */
enum { LOOK_MILLISECONDS = 50 };

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool tell_user(const call *self, unsigned long long done, unsigned long long total)
{
    PyObject *const answer = PyObject_CallFunction(self->progress, "KK", done, total);
    Py_XDECREF(answer);
    return answer != NULL;
}

static bool on_progress(void *context, uint64_t done, uint64_t total)
{
    call *const self = context;
    const int64_t now = milliseconds();
    if (!self->next_look)
        self->next_look = now + LOOK_MILLISECONDS;
    if (!self->progress && now < self->next_look)
        return !self->raised;
    self->next_look = now + LOOK_MILLISECONDS;
    return call_suspend(self) &&
           call_resume(self, PyErr_CheckSignals() == 0 &&
                                 (!self->progress || tell_user(self, done, total)));
}

void call_start(call *self)
{
    *self = (call){.work = {.progress = on_progress, .context = self}};
}

void call_finish(call *self)
{
    if (self->held) {
        if (self->txn != self->held->txn)
            pvdb_txn_end(self->txn);
        handle_release(self->held);
    }
    Py_XDECREF(self->kept);
    Py_XDECREF(self->reports);
}

static bool append(PyObject **list, PyObject *item)
{
    if (item && !*list)
        *list = PyList_New(0);
    const bool done = item && *list && PyList_Append(*list, item) == 0;
    Py_XDECREF(item);
    return done;
}

PyObject *call_keep(call *self, PyObject *object)
{
    return append(&self->kept, object) ? object : NULL;
}

static void free_capsule(PyObject *capsule)
{
    PyMem_Free(PyCapsule_GetPointer(capsule, NULL));
}

void *call_allocate(call *self, size_t count, size_t size)
{
    void *const memory = PyMem_Calloc(count, size);
    PyObject *const owner = memory ? PyCapsule_New(memory, NULL, free_capsule) : PyErr_NoMemory();
    if (!owner)
        PyMem_Free(memory);
    return call_keep(self, owner) ? memory : NULL;
}

bool call_leave(call *self)
{
    self->thread = PyEval_SaveThread();
    const pvdb_status status = self->reads && !self->txn
                                   ? pvdb_read_begin_with(&self->txn, self->db, &self->work)
                                   : PVDB_OK;
    return status == PVDB_OK || call_return(self, status);
}

bool call_return(call *self, pvdb_status status)
{
    PyEval_RestoreThread(self->thread);
    return !self->raised && succeeded(status);
}

bool call_suspend(call *self)
{
    if (!self->raised)
        PyEval_RestoreThread(self->thread);
    return !self->raised;
}

bool call_resume(call *self, bool went_well)
{
    self->raised = !went_well;
    self->thread = PyEval_SaveThread();
    return went_well;
}

bool call_report(call *self, PyObject *report)
{
    return append(&self->reports, report);
}

PyObject *call_reports(call *self)
{
    return self->reports ? Py_NewRef(self->reports) : PyList_New(0);
}
