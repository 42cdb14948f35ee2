/* Patches, which keep views that are appended one by one from costing their number squared.
 *
 * LMDB writes a changed value whole. A large record that grows may therefore stay as it is, while
 * the table `patches` holds its difference from the true value. The functions of table.h give the
 * true value, which they rebuild once in each transaction that reads it. Since that takes time,
 * only the few records that grew last have a patch. This is for table.c alone. */
#ifndef PIVOTDB_PATCHES_H
#define PIVOTDB_PATCHES_H

#include "base/bytes.h"
#include "db/storage/tables.h"

#include <pthread.h>

/* Enough for the record, the descriptors and the block of four objects. */
enum { MAX_PATCHES = 12 };

#define PATCHABLE_TABLES                                                                           \
    (TABLE_BIT(TABLE_OBJECTS) | TABLE_BIT(TABLE_VIEWS) | TABLE_BIT(TABLE_BLOCKS))

/* The key of a patch. */
typedef struct {
    uint64_t table, id;
} patch_key;

typedef struct {
    uint32_t count;
    patch_key keys[MAX_PATCHES]; /* oldest first, as the record `patched` in `meta` lists them */
    buffer values[MAX_PATCHES];  /* each empty until it has been rebuilt, under `lock` */
    pthread_mutex_t lock;
} patch_list;

/* The place of a record's patch in the list, or `count`. */
static inline uint32_t patch_find(const patch_list *list, table which, span key)
{
    uint32_t place = 0;
    while (place < list->count && (list->keys[place].table != which || key.size != 8 ||
                                   list->keys[place].id != load_u64(key.data)))
        place++;
    return place;
}

struct pvdb_txn;

/* Reads the list at the start of a transaction. */
status patches_load(struct pvdb_txn *txn);
void patches_free(patch_list *list);

/* The true value of a patched record, which is verified and has no checksum after it. */
status patch_apply(span *out, const struct pvdb_txn *txn, uint32_t place);

/* For a record that has been stored whole or deleted. */
status patch_drop(struct pvdb_txn *txn, uint32_t place);

#endif
