/* The two headers at the start of the file, which LMDB's commits overwrite in turn.
 *
 * LMDB has no checksum for a header, the list of tables or the list of free pages. After each
 * commit pivotdb writes a *seal* with theirs into the unused part of that header's page. A commit
 * without one is valid: format 1 has none, and a writer may be killed before it seals. */
#ifndef PIVOTDB_HEADER_H
#define PIVOTDB_HEADER_H

#include "db/storage/btree.h"

typedef struct {
    uint8_t free_list[BTREE_RECORD_SIZE], table_list[BTREE_RECORD_SIZE];
    uint64_t last_page, commit;
} commit_roots;

typedef struct {
    uint64_t commit;
    uint64_t roots, tables, free_list; /* their checksums */
    uint64_t checksum;                 /* of the above */
} commit_seal;

typedef struct {
    uint8_t page_head[PAGE_HEAD];
    uint32_t magic, version;
    uint64_t address, map_size;
    commit_roots roots;
    commit_seal seal;
} header;

/* Fails unless LMDB may be given the file, and would take the last commit for the last. LMDB would
 * turn an empty file into a database, and divide by whatever page size it reads. */
status headers_check(uint32_t *page_size, int file, const char *path);

/* The header's seal, or NULL if it has none for its commit. */
const commit_seal *header_seal(const header *self);

/* A failure to write it leaves the commit without one. */
void header_write_seal(int file, uint32_t page_size, const commit_roots *roots, uint64_t tables,
                       uint64_t free_list);

uint64_t commit_roots_checksum(const commit_roots *roots);

#endif
