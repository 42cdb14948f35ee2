/* Reading LMDB's B+ trees without trusting them.
 *
 * LMDB follows whatever its pages say, so damage can crash it or hide a record. Snapshots therefore
 * read the pages here, and a writer has each page checked here before LMDB touches it. The layout
 * is that of LMDB 0.9 on a 64-bit machine. Failures are STATUS_DAMAGED, with no message set. */
#ifndef PIVOTDB_BTREE_H
#define PIVOTDB_BTREE_H

#include "base/bytes.h"

#include <stdatomic.h>

enum { HEADER_PAGES = 2, PAGE_HEAD = 16, BTREE_RECORD_SIZE = 48, BTREE_MAX_DEPTH = 32 };

/* The pages of one commit.
 *
 * What has been found sound is not tested again. Each page has a word for that: in its upper half a
 * tag for what was tested, which changes with `generation`, and below a bit for each part of it. A
 * page that is used again may keep its word, but was then written while the file was open here. */
typedef struct {
    const uint8_t *bytes;
    uint64_t count;
    uint32_t size, generation;
    _Atomic uint64_t *verified;
} page_file;

typedef struct {
    const page_file *file;
    uint64_t root, entries, pages;
    uint32_t depth; /* 0 if it is empty */
    bool integer_keys;
} btree;

/* From LMDB's record of a tree. */
status btree_read(btree *out, const page_file *file, const uint8_t record[BTREE_RECORD_SIZE],
                  bool integer_keys);

int btree_compare(const btree *tree, span a, span b);

/* A quick look that stays inside the file but checks nothing else: a value that it finds needs its
 * checksum tested, and an absence needs btree_seek. Gives a NULL span if it finds none. */
span btree_find(const btree *tree, span key);

/* The same for up to BTREE_IDS_MAX integer keys, in a fraction of the time for each. */
enum { BTREE_IDS_MAX = 16 };
void btree_find_ids(span *out, const btree *tree, const uint64_t *ids, size_t count);

/* A cursor checks each page that it enters, and that the page's keys belong there. */
typedef struct {
    const btree *tree;
    span key, value; /* the key's data is NULL past either end */
    struct {
        const uint8_t *page;
        uint32_t index;
        span low, high; /* the page's keys are at least the one and below the other, if set */
    } path[BTREE_MAX_DEPTH];
} btree_cursor;

/* Goes to the first record whose key is not below `key`; with an empty key, to the very first.
 * `before` may be NULL, or goes to the record before that. */
status btree_seek(btree_cursor *out, btree_cursor *before, const btree *tree, span key);
status btree_next(btree_cursor *cursor);

/* Checks the pages that LMDB may read to change this key's record. Deleting may merge them with
 * their neighbours. */
status btree_check_path(const btree *tree, span key, bool deleting);

/* Checks every page but for the order of its keys, and that they are as many as the tree says. Each
 * is set in the bitmap `seen`, in which it must be clear; that may be NULL. */
status btree_check_pages(const btree *tree, uint8_t *seen);

/* Sets a page's bit, and tells whether it was clear. */
static inline bool page_mark(uint8_t *seen, uint64_t page)
{
    const bool fresh = !(seen[page / 8] >> page % 8 & 1);
    seen[page / 8] |= (uint8_t)(1U << page % 8);
    return fresh;
}

#endif
