/* Stamps tell that a file has not changed, without reading it.
 *
 * A file's stamp is a hash of its path, its size and its times of change. A stamp table maps such
 * hashes to small facts, such as "this is a picture". It holds no name and no content. */
#ifndef PIVOTDB_COLLECT_STAMPS_H
#define PIVOTDB_COLLECT_STAMPS_H

#include "base/bytes.h"

#include <sys/stat.h>

/* 0 is no stamp: nothing is remembered under it, or under a stamp that is made from it. */
typedef uint64_t stamp;

/* 0 if the file changed so shortly before `now` that another change could leave the same times. */
stamp stamp_of_file(const char *path, const struct stat *facts, struct timespec now);

/* Of the file wherever it lies: the same after a move, and another for a copy. */
stamp stamp_of_inode(const struct stat *facts);

stamp stamp_with_bytes(stamp so_far, const void *data, size_t size);

static inline stamp stamp_join(stamp a, stamp b)
{
    return b ? stamp_with_bytes(a, &b, sizeof b) : 0;
}

enum { STAMP_MAX_FACT = 7 };

/* Starts zeroed. */
typedef struct {
    span earlier;   /* what stamp_table_finish gave on an earlier run, or nothing */
    buffer current; /* what this run has learned or found to hold still */
    bool missed;    /* a stamp was asked for that is not in `earlier` */
} stamp_table;

/* The fact that an earlier run remembered, or 0. */
uint32_t stamp_recall(stamp_table *table, stamp key);

/* `fact` is from 1 to STAMP_MAX_FACT. */
void stamp_remember(stamp_table *table, stamp key, uint32_t fact);

/* All that this run has remembered, to be stored. Valid until the table changes. */
status stamp_table_finish(span *out, stamp_table *table);

#endif
