/* Descriptions, which Python holds as capsules, and searching. */
#include "bindings/python/native/functions.h"

static void free_description(PyObject *capsule)
{
    pvdb_description_free(PyCapsule_GetPointer(capsule, DESCRIPTION_CAPSULE));
}

/* A callback may have raised although the library went on to succeed. */
static PyObject *description_take(bool done, pvdb_description *const *made)
{
    PyObject *const capsule =
        done ? PyCapsule_New(*made, DESCRIPTION_CAPSULE, free_description) : NULL;
    if (!capsule)
        pvdb_description_free(*made);
    return capsule;
}

PyObject *native_describe(call *self, PyObject *const *given)
{
    const pvdb_input *inputs;
    size_t count;
    pvdb_description *made = NULL;
    return description_take(
        inputs_read(&inputs, &count, self, given[0]) && work_read(self, given[1]) &&
            CALL(self, pvdb_describe(&made, self->db, inputs, count, &self->work)),
        &made);
}

PyObject *native_describe_with(call *self, PyObject *const *given)
{
    const pvdb_input *inputs;
    size_t count;
    pvdb_settings settings = {0};
    pvdb_description *made = NULL;
    return description_take(
        inputs_read(&inputs, &count, self, given[0]) && settings_read(&settings, self, given[1]) &&
            CALL(self, pvdb_describe_with(&made, &settings, inputs, count, &self->work)),
        &made);
}

PyObject *native_load(call *self, PyObject *const *given)
{
    const char *name;
    uint32_t view = 0;
    const bool whole = given[1] == Py_None;
    pvdb_description *made = NULL;
    return description_take(
        name_read(&name, self, given[0]) && (whole || view_read(&view, self, given[1])) &&
            CALL(self, whole ? pvdb_description_load(&made, self->txn, name)
                             : pvdb_description_load_view(&made, self->txn, name, view)),
        &made);
}

PyObject *native_decode(call *self, PyObject *const *given)
{
    pvdb_bytes encoded;
    pvdb_description *made = NULL;
    return description_take(bytes_read(&encoded, self, given[0]) &&
                                CALL(self, pvdb_description_decode(&made, encoded)),
                            &made);
}

PyObject *native_encode(call *self, PyObject *const *given)
{
    const pvdb_description *description;
    pvdb_bytes encoded;
    if (!description_read(&description, given[0]) ||
        !CALL(self, pvdb_description_encode(&encoded, description, given[1] == Py_True)))
        return NULL;
    return bytes_take(&encoded);
}

PyObject *native_facts(UNUSED call *self, PyObject *const *given)
{
    const pvdb_description *description;
    if (!description_read(&description, given[0]))
        return NULL;
    return Py_BuildValue("sI", KIND_WORDS[pvdb_description_kind(description)],
                         pvdb_description_views(description));
}

static PyObject *value_new(const void *item)
{
    return PyLong_FromLong(*(const int32_t *)item);
}

PyObject *native_values(call *self, PyObject *const *given)
{
    const pvdb_description *description;
    const char *name;
    uint32_t view;
    int32_t values[PVDB_MAX_VALUES];
    size_t count;
    if (!description_read(&description, given[0]) || !name_read(&name, self, given[1]) ||
        !view_read(&view, self, given[2]) ||
        !CALL(self, pvdb_description_values(values, &count, description, view, name)))
        return NULL;
    return tuple_new(values, count, sizeof *values, value_new);
}

PyObject *native_picture(call *self, PyObject *const *given)
{
    const pvdb_description *description;
    uint32_t view;
    pvdb_bytes source;
    if (!description_read(&description, given[0]) || !view_read(&view, self, given[1]) ||
        !CALL(self, pvdb_description_source(&source, description, view)))
        return NULL;
    return bytes_new(source);
}

PyObject *native_search(call *self, PyObject *const *given)
{
    const pvdb_description *query;
    pvdb_query_options options = {0};
    pvdb_results *results = NULL;
    const bool done = description_read(&query, given[0]) &&
                      query_options_read(&options, self, PVDB_FOR_SEARCH, given[1]) &&
                      CALL(self, pvdb_search(&results, self->txn, query, &options));
    PyObject *const answer = done ? results_new(results) : NULL;
    pvdb_results_free(results);
    return answer;
}

static PyObject *listed_results_new(const void *item)
{
    return results_new(*(pvdb_results *const *)item);
}

PyObject *native_search_batch(call *self, PyObject *const *given)
{
    PyObject *items;
    size_t count;
    pvdb_query_options options = {0};
    if (!items_read(&items, &count, self, given[0]) ||
        !query_options_read(&options, self, PVDB_FOR_SEARCH, given[1]))
        return NULL;
    const pvdb_description **const queries = call_allocate(self, count, sizeof(pvdb_description *));
    pvdb_results **const results =
        queries ? call_allocate(self, count, sizeof(pvdb_results *)) : NULL;
    if (!results)
        return NULL;
    for (size_t index = 0; index < count; index++)
        if (!description_read(&queries[index], PyTuple_GetItem(items, (Py_ssize_t)index)))
            return NULL;
    PyObject *const answers =
        CALL(self, pvdb_search_batch(results, self->txn, queries, count, &options))
            ? tuple_new(results, count, sizeof(pvdb_results *), listed_results_new)
            : NULL;
    for (size_t index = 0; index < count; index++)
        pvdb_results_free(results[index]);
    return answers;
}

PyObject *native_duplicates(call *self, PyObject *const *given)
{
    pvdb_query_options options = {0};
    pvdb_duplicates *found = NULL;
    const bool done = query_options_read(&options, self, PVDB_FOR_DUPLICATES, given[0]) &&
                      CALL(self, pvdb_duplicates_find(&found, self->txn, &options));
    PyObject *const groups = done ? duplicates_new(found) : NULL;
    pvdb_duplicates_free(found);
    return groups;
}
