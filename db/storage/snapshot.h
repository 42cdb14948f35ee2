/* One commit of the file: the trees of its tables, and the account of its pages. */
#ifndef PIVOTDB_SNAPSHOT_H
#define PIVOTDB_SNAPSHOT_H

#include "db/storage/directory.h"
#include "db/storage/header.h"
#include "db/storage/mapping.h"
#include "db/storage/tables.h"

/* It points into itself, so it stays in place. Whoever begins it sets the members up to `head`. */
typedef struct {
    const char *path;
    mapping *map;
    directory_set *directories; /* NULL for a writer */
    page_file pages;
    header head;
    btree table_list, free_list, tables[TABLE_COUNT];
    uint64_t tables_checksum;
    uint32_t format; /* 0 in a new file, which has no tables yet */
} snapshot;

/* The key in the table `meta` of the format's number. That record has no checksum, since it must be
 * readable whatever later formats do. */
#define FORMAT_KEY "format"

/* Finds the tables. Those that the file lacks are empty. */
status snapshot_open(snapshot *self);

/* Fails unless the list of free pages is sound, and has all that the file lacks at its end: LMDB
 * does not write pages that a transaction has taken and freed again. */
status snapshot_check_free_list(const snapshot *self);

/* Fails unless each page is either free or in one tree. */
status snapshot_check_pages(const snapshot *self);

/* For the writer, right after its commit. */
void snapshot_seal(const snapshot *self, int file);

#endif
