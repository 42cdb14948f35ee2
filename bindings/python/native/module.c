/* The module pivotdb._native. Every function is entered here, with its handle held. */
#include "bindings/python/native/functions.h"

static bool hold(call *self, PyObject *object, subject on)
{
    self->held = handle_acquire(object);
    if (!self->held)
        return false;
    self->db = self->held->db;
    self->txn = self->held->txn;
    self->reads = on == ON_SNAPSHOT;
    return self->txn || on != ON_TRANSACTION || raise_named("InvalidError", "not a transaction");
}

static PyObject *enter(PyObject *(*body)(call *, PyObject *const *), subject on, Py_ssize_t wanted,
                       PyObject *const *given, Py_ssize_t count)
{
    const bool has_handle = on != ON_NOTHING;
    if (count != wanted + has_handle)
        return PyErr_Format(PyExc_TypeError, "expected %zd arguments", wanted + has_handle);
    call self;
    call_start(&self);
    PyObject *const result =
        !has_handle || hold(&self, given[0], on) ? body(&self, given + has_handle) : NULL;
    call_finish(&self);
    return result;
}

#define ENTRY(name, on, wanted)                                                                    \
    static PyObject *enter_##name(UNUSED PyObject *module, PyObject *const *given,                 \
                                  Py_ssize_t count)                                                \
    {                                                                                              \
        return enter(native_##name, on, wanted, given, count);                                     \
    }
FUNCTIONS(ENTRY)

#define METHOD(name, on, wanted)                                                                   \
    {#name, (PyCFunction)(void (*)(void))enter_##name, METH_FASTCALL, NULL},
static PyMethodDef methods[] = {FUNCTIONS(METHOD){0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pivotdb._native", .m_size = -1,
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = records_prepare() && handles_prepare() ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddStringConstant(module, "version", pvdb_version()) != 0)
        Py_CLEAR(module);
    return module;
}
