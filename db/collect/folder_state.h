/* What a database remembers of a folder that was added, so that pvdb_sync need not read it again:
 * how it was grouped, and a stamp table. Neither holds a name, so a removed object leaves no trace.
 *
 * Beside the facts about single files, the table has two stamps for each object. One says that
 * these files, as they are now, make this content. The other follows its first file through a move.
 */
#ifndef PIVOTDB_COLLECT_FOLDER_STATE_H
#define PIVOTDB_COLLECT_FOLDER_STATE_H

#include "db/collect/collection.h"

typedef enum { GROUP_BY_FOLDER, GROUP_EACH, GROUP_BY_PATTERN, GROUP_ALL } grouping_kind;

typedef struct {
    grouping_kind kind;
    const char *pattern; /* "" unless the grouping is by one */
    span stamps;
    bool known; /* it was loaded, and the database had it */
} folder_state;

/* The grouping that the options ask for, with no stamps. */
folder_state folder_state_of(const pvdb_collect_options *options);

bool folder_state_same_grouping(const folder_state *a, const folder_state *b);

/* A copy in `memory`. For an unknown folder, it is by folder with no stamps. */
status folder_state_load(folder_state *out, arena *memory, pvdb_txn *txn, const char *folder);
status folder_state_save(pvdb_txn *txn, const char *folder, const folder_state *state);

/* Saves it in a transaction of its own, unless it is stored already. */
status folder_state_commit(pvdb *db, const char *folder, const folder_state *state,
                           const pvdb_work *work);

/* Notes that the object's files make this content, and lie at `source`. */
void object_remember(stamp_table *stamps, const found_object *object, const char *source,
                     const pvdb_content_id *content);

/* The same with the content that is stored under the addition's name, if that is from its source.
 */
status object_remember_stored(stamp_table *stamps, pvdb_txn *txn, const found_object *object,
                              const pvdb_addition *addition);

bool object_is_known(stamp_table *stamps, const found_object *object,
                     const pvdb_content_id *content);
bool object_was_at(stamp_table *stamps, const found_object *object, const char *source);

#endif
