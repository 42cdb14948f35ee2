/* pvdb_sync compares the objects in a folder with the stored ones that came from it.
 *
 *   1. sync_plan.c pairs them by source and by name, and reads the files whose stamps are unknown.
 *   2. sync_moves.c finds, by content, the stored objects whose files now lie elsewhere.
 *   3. sync.c removes and renames in one transaction, and then has pvdb_add_many store the rest. */
#ifndef PIVOTDB_COLLECT_SYNC_H
#define PIVOTDB_COLLECT_SYNC_H

#include "db/collect/folder_state.h"

/* A stored object that came from the folder. */
typedef struct {
    const char *name, *source;
    pvdb_content_id content;
    struct sync_entry *entry; /* what it is in the folder now; NULL if it is gone */
    bool kept;                /* gone, but maybe only because a file cannot be read */
} stored_object;

/* An object in the folder. */
typedef struct sync_entry {
    const found_object *found;
    const pvdb_addition *addition;
    const char *name;      /* that it is to have: a name that the user gave it stays */
    stored_object *stored; /* NULL if it is new */
    bool known;            /* its stamps show that `stored` has its content */
    bool adoptable;        /* an object with no folder has its name, and `other` as its `files` */
    bool has_content, unreadable; /* after its files were read */
    pvdb_content_id content;
    pvdb_content_id files, other; /* as `content`, but for a mesh by its file alone */
    const pvdb_content_id *views; /* sorted; only for a new object, and if another one is gone */
    size_t view_count;
    bool has_action;
    pvdb_sync_action action;
    const char *detail;
} sync_entry;

typedef struct {
    pvdb_sync_report visible;
    arena memory;
    pvdb *db;
    pvdb_sync_options options;
    const char *folder; /* absolute */
    folder_state state;
    bool regrouped;
    /* Some stored objects are single pictures, or groups of them that are not a folder's. */
    bool has_single_pictures, has_groups;
    found_collection *found;
    given_folder *root;
    LIST_OF(stored_object) stored; /* by name */
    sync_entry *entries;           /* one for each of the collection's additions */
    LIST_OF(pvdb_sync_step) steps;
} sync_job;

static inline bool same_content(const pvdb_content_id *a, const pvdb_content_id *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static inline bool entry_does(const sync_entry *entry, pvdb_sync_action action)
{
    return entry->has_action && entry->action == action;
}

/* Once the plan is made, such an object is to be removed. */
static inline bool is_gone(const stored_object *stored)
{
    return !stored->entry && !stored->kept;
}

/* `detail` is copied. */
void entry_set_action(sync_job *job, sync_entry *entry, pvdb_sync_action action,
                      const char *detail);

/* Gives each entry its action, and leaves those stored objects without an entry that are to go. */
status sync_plan(sync_job *self, const char *folder);

/* Gives each entry that has moved its stored object. Entries that are not known have their content.
 */
status sync_find_moves(sync_job *self, pvdb_txn *txn);

#endif
