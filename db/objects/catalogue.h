/* Finding objects' records: by id, by name and by content. */
#ifndef PIVOTDB_CATALOGUE_H
#define PIVOTDB_CATALOGUE_H

#include "db/objects/record.h"
#include "db/storage/txn.h"

status catalogue_get(record *out, const pvdb_txn *txn, uint64_t id);

/* The id of the object with this name, or 0. */
status catalogue_find_id(uint64_t *id, const pvdb_txn *txn, const char *name);

/* Fails with STATUS_NOT_FOUND if there is no such object. */
status catalogue_find(record *out, const pvdb_txn *txn, const char *name);

/* The name of an object other than `id` with this content, or NULL. */
status catalogue_find_twin(const char **name, const pvdb_txn *txn, const pvdb_content_id *content,
                           uint64_t id);

/* Visits the records whose names start with `prefix`, in order. Return TABLE_STOP to stop. */
typedef status catalogue_visitor(void *context, const record *found);
status catalogue_walk(const pvdb_txn *txn, const char *prefix, catalogue_visitor *visit,
                      void *context);

/* The same for those that come after a name, which may be NULL. */
status catalogue_walk_after(const pvdb_txn *txn, const char *prefix, const char *after,
                            catalogue_visitor *visit, void *context);

/* Fails unless the object can be found by its name and by its content. */
status catalogue_check_lookups(const pvdb_txn *txn, const record *object);

/* Stores `now` in place of `before`, which may be NULL, and keeps the lookups and totals in step.
 * Neither may point into the database. */
status catalogue_put(pvdb_txn *txn, const record *now, const record *before);
status catalogue_delete(pvdb_txn *txn, const record *before);

/* An object with more views than this is appended to by patches; see patches.h. */
enum { MANY_VIEWS = 128 };

static inline bool catalogue_is_growing(const record *before, const manifest *now)
{
    return before && before->manifest.view_count > MANY_VIEWS &&
           now->view_count > before->manifest.view_count;
}

/* Puts the object's name in front of a failure's message. */
static inline status catalogue_blame(status result, const char *name)
{
    return result == STATUS_OK ? result : FAIL_WITHIN(result, "object '%s'", name);
}

#endif
