/* Filters: which objects pass a query's `where`, label and tags, as a bit for each id.
 *
 * parser.c compiles the text to the steps of expression.h. For each range of ids, selection.c reads
 * the columns of the fields that they name (column_table.h), and evaluate.c runs the steps over
 * those. docs/filters.md has the language. */
#ifndef PIVOTDB_FILTER_H
#define PIVOTDB_FILTER_H

#include "db/storage/txn.h"

#include <stdlib.h>

/* Zeroed, it holds every id. The bit of an id that no object has means nothing. */
typedef struct {
    uint8_t *bits;
    size_t size;    /* in bytes */
    uint64_t count; /* of the bits that are set */
} id_set;

static inline bool id_set_has(const id_set *set, uint64_t id)
{
    return !set->bits || (id / 8 < set->size && set->bits[id / 8] >> id % 8 & 1);
}

static inline void id_set_free(id_set *set)
{
    free(set->bits);
    *set = (id_set){0};
}

/* The objects that pass `where`, `label`, `tags` and `labelled_only`; `kind` is left to the caller.
 * After a failure the set needs no freeing. */
status filter_select(id_set *out, pvdb_txn *txn, const pvdb_query_options *options);

static inline bool filter_takes_kind(const pvdb_query_options *options, pvdb_kind kind)
{
    return options->kind == PVDB_KIND_DEFAULT || options->kind == PVDB_KIND_ANY ||
           options->kind == kind;
}

/* As filter_select, for `where` alone, which may be NULL. Asking again before the next change is a
 * copy. */
status filter_where(id_set *out, pvdb_txn *txn, const char *where);

/* Fails if `where`, which may be NULL, is mistyped. */
status filter_check_syntax(const char *where);

#endif
