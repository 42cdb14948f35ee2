/* The module's functions that answer queries: searching, identifying, finding duplicates, and
 * scoring the first two. */
#include "bindings/python/native/functions.h"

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

/* Many descriptions, and an array for a pointer to each one's answer. */
typedef struct {
    const pvdb_description **queries;
    void *answers;
    size_t count;
    pvdb_query_options options;
} batch;

static bool batch_read(batch *out, call *self, uint32_t use, PyObject *const *given)
{
    PyObject *items;
    *out = (batch){0};
    if (!items_read(&items, &out->count, self, given[0]) ||
        !query_options_read(&out->options, self, use, given[1]))
        return false;
    out->queries = call_allocate(self, out->count, sizeof(pvdb_description *));
    out->answers = out->queries ? call_allocate(self, out->count, sizeof(void *)) : NULL;
    for (size_t index = 0; out->answers && index < out->count; index++)
        if (!description_read(&out->queries[index], PyTuple_GetItem(items, (Py_ssize_t)index)))
            return false;
    return out->answers != NULL;
}

static PyObject *listed_results_new(const void *item)
{
    return results_new(*(pvdb_results *const *)item);
}

PyObject *native_search_batch(call *self, PyObject *const *given)
{
    batch all;
    if (!batch_read(&all, self, PVDB_FOR_SEARCH, given))
        return NULL;
    pvdb_results **const results = all.answers;
    PyObject *const answers =
        CALL(self, pvdb_search_batch(results, self->txn, all.queries, all.count, &all.options))
            ? tuple_new(results, all.count, sizeof(pvdb_results *), listed_results_new)
            : NULL;
    for (size_t index = 0; index < all.count; index++)
        pvdb_results_free(results[index]);
    return answers;
}

static PyObject *listed_identification_new(const void *item)
{
    return identification_new(*(pvdb_identification *const *)item);
}

PyObject *native_identify(call *self, PyObject *const *given)
{
    batch all;
    if (!batch_read(&all, self, PVDB_FOR_IDENTIFY, given))
        return NULL;
    pvdb_identification **const found = all.answers;
    PyObject *const answers =
        CALL(self, pvdb_identify_batch(found, self->txn, all.queries, all.count, &all.options))
            ? tuple_new(found, all.count, sizeof(pvdb_identification *), listed_identification_new)
            : NULL;
    for (size_t index = 0; index < all.count; index++)
        pvdb_identification_free(found[index]);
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

static void report_skipped(void *context, const char *what, UNUSED pvdb_status status,
                           const char *message)
{
    report_problem(context, what, message);
}

/* `given` are the pictures' rows and the query options. */
static bool evaluate_options_read(pvdb_evaluate_options *out, call *self, uint32_t use,
                                  PyObject *const *given)
{
    PyObject *rows;
    size_t count;
    pvdb_query_options *const setting = call_allocate(self, 1, sizeof *setting);
    if (!setting || !items_read(&rows, &count, self, given[0]) ||
        !query_options_read(setting, self, use, given[1]))
        return false;
    pvdb_addition *const pictures = call_allocate(self, count, sizeof *pictures);
    for (size_t index = 0; pictures && index < count; index++)
        if (!addition_read(&pictures[index], self, PyTuple_GetItem(rows, (Py_ssize_t)index)))
            return false;
    *out = (pvdb_evaluate_options){
        setting, 1, count ? pictures : NULL, count, report_skipped, .work = self->work};
    return pictures != NULL;
}

PyObject *native_evaluate(call *self, PyObject *const *given)
{
    pvdb_evaluate_options options;
    pvdb_evaluation *scores = NULL;
    const bool done = evaluate_options_read(&options, self, PVDB_FOR_EVALUATE, given) &&
                      CALL(self, pvdb_evaluate(&scores, self->txn, &options));
    PyObject *const answer = done ? evaluation_new(scores, call_reports(self)) : NULL;
    pvdb_evaluation_free(scores);
    return answer;
}

PyObject *native_evaluate_identify(call *self, PyObject *const *given)
{
    pvdb_evaluate_options options;
    pvdb_identify_evaluation *scores = NULL;
    const bool done = evaluate_options_read(&options, self, PVDB_FOR_IDENTIFY, given) &&
                      CALL(self, pvdb_evaluate_identify(&scores, self->txn, &options));
    PyObject *const answer = done ? identify_evaluation_new(scores, call_reports(self)) : NULL;
    pvdb_identify_evaluation_free(scores);
    return answer;
}
