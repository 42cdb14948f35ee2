/* From a query's options to the set of the objects that pass them. */
#include "db/filter/filter.h"

#include "db/filter/column_table.h"
#include "db/filter/selection.h"
#include "db/filter/spelling.h"

static status compile(expression *out, const pvdb_query_options *options)
{
    if (options->where)
        TRY(expression_parse(out, options->where));
    if (options->label)
        TRY(expression_require(out, FIELD_LABEL, options->label));
    if (options->labelled_only)
        TRY(expression_require(out, FIELD_LABEL, NULL));
    for (size_t index = 0; index < options->tag_count; index++)
        TRY(expression_require(out, FIELD_TAG, options->tags[index]));
    return STATUS_OK;
}

static status run(id_set *out, pvdb_txn *txn, expression *steps, const char *where, bool strict)
{
    column_state *state;
    TRY(column_table_ready(&state, txn));
    for (bool corrected = true; corrected;) {
        id_set_free(out);
        TRY(selection_run(out, txn, steps));
        TRY(spelling_check(&corrected, steps, where, txn, strict));
    }
    return STATUS_OK;
}

static status apply(id_set *out, pvdb_txn *txn, const pvdb_query_options *options, bool strict)
{
    expression steps = {0};
    *out = (id_set){0};
    status result = compile(&steps, options);
    if (result == STATUS_OK && steps.steps.size)
        result = run(out, txn, &steps, options->where, strict);
    expression_free(&steps);
    if (result != STATUS_OK)
        id_set_free(out);
    return result;
}

status filter_where(id_set *out, pvdb_txn *txn, const char *where)
{
    column_state *state;
    *out = (id_set){0};
    if (!where)
        return STATUS_OK;
    TRY(column_table_ready(&state, txn));
    if (!state->where || strcmp(state->where, where) != 0) {
        free(state->where);
        state->where = NULL;
        id_set_free(&state->passing);
        TRY(apply(&state->passing, txn, &(pvdb_query_options){.where = where}, false));
        if (!(state->where = strdup(where)))
            return FAIL_MEMORY();
    }
    const id_set known = state->passing;
    if (!known.bits)
        return STATUS_OK;
    uint8_t *const copy = malloc(known.size);
    if (!copy)
        return FAIL_MEMORY();
    *out = (id_set){memcpy(copy, known.bits, known.size), known.size, known.count};
    return STATUS_OK;
}

status filter_select(id_set *out, pvdb_txn *txn, const pvdb_query_options *options)
{
    if (!options->label && !options->labelled_only && !options->tag_count)
        return filter_where(out, txn, options->where);
    return apply(out, txn, options, false);
}

status filter_check_syntax(const char *where)
{
    expression steps = {0};
    const status result = compile(&steps, &(pvdb_query_options){.where = where});
    expression_free(&steps);
    return result;
}

pvdb_status pvdb_where_check(pvdb_txn *txn, const char *where)
{
    id_set passing;
    TRY(txn_check_readable(txn));
    TRY(apply(&passing, txn, &(pvdb_query_options){.where = where}, true));
    id_set_free(&passing);
    return STATUS_OK;
}
