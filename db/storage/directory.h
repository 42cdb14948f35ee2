/* Directories: arrays in memory that say where things lie in one commit of the file.
 *
 * A search at a stated recall reads a few hundred scattered records, and finding each in its tree
 * would take longer than using it. So whoever has found and verified one notes its place under its
 * number, for all later snapshots of that commit. The next commit starts with empty directories,
 * which take memory only where they are written to. */
#ifndef PIVOTDB_DIRECTORY_H
#define PIVOTDB_DIRECTORY_H

#include "base/bytes.h"

#include <stdatomic.h>

/* What each directory of a commit lists. All but those of cells go by objects' ids. */
enum {
    DIRECTORY_OBJECTS,
    DIRECTORY_VIEWS,
    DIRECTORY_SHAPES,
    DIRECTORY_VIEW_SKETCHES,
    DIRECTORY_CODES,
    DIRECTORY_SHAPE_SKETCHES,
    DIRECTORY_POINTS,
    DIRECTORY_CELLS, /* the first of two for each space */
    DIRECTORY_COUNT = 65
};

typedef struct directory_set directory_set;

/* Takes a share of `*latest`, which is first replaced if it is of another commit or generation.
 * Returns NULL if memory has run out. The caller keeps other threads away from `*latest`. */
directory_set *directory_set_share(directory_set **latest, uint64_t commit, uint32_t generation);
void directory_set_release(directory_set *self);

/* Whether the commit has been searched so often that it pays to fill a whole directory. */
bool directory_set_is_busy(const directory_set *self);

/* An entry has an offset into the file, and below it a size. */
enum { DIRECTORY_SIZE_BITS = 22 };

/* One that is zeroed finds and keeps nothing. */
typedef struct {
    _Atomic uint64_t *entries;
    uint64_t count;
    span file;
} directory;

/* For the numbers below `count`, which is the same whenever a set is asked for this directory.
 * Without a set, without memory, and the first few times, it gives one that is zeroed. */
directory directory_open(directory_set *set, uint32_t which, uint64_t count, span file);

static inline __attribute__((always_inline)) void directory_prefetch(const directory *self,
                                                                     uint64_t number)
{
    if (number < self->count)
        __builtin_prefetch(&self->entries[number]);
}

/* What was noted under the number, or a span whose data is NULL. */
static inline span directory_find(const directory *self, uint64_t number)
{
    const uint64_t entry = number < self->count
                               ? atomic_load_explicit(&self->entries[number], memory_order_relaxed)
                               : 0;
    return entry ? (span){self->file.data + (entry >> DIRECTORY_SIZE_BITS),
                          entry & ((1U << DIRECTORY_SIZE_BITS) - 1)}
                 : (span){0};
}

/* Bytes that lie outside the file, or that an entry has too few bits for, are not noted. */
static inline void directory_note(const directory *self, uint64_t number, span bytes)
{
    const uint64_t offset = (uintptr_t)bytes.data - (uintptr_t)self->file.data;
    if (number < self->count && offset < self->file.size &&
        !(offset >> (64 - DIRECTORY_SIZE_BITS)) && !(bytes.size >> DIRECTORY_SIZE_BITS))
        atomic_store_explicit(&self->entries[number], offset << DIRECTORY_SIZE_BITS | bytes.size,
                              memory_order_relaxed);
}

#endif
