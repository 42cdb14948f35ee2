/* The map through which snapshots read the file, and a memory of what in it has been verified.
 *
 * It is not LMDB's map, which can therefore be resized while snapshots are open. When the file
 * outgrows it a larger one is made, and the old one lasts as long as its snapshots. */
#ifndef PIVOTDB_MAPPING_H
#define PIVOTDB_MAPPING_H

#include "base/bytes.h"

#include <stdatomic.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
    _Atomic uint64_t *verified; /* a word for each page; see btree.h */
    size_t verified_size;
    atomic_uint users, streamers;
    atomic_uint first_values; /* that have been read, counted while the map is new; see table.h */
} mapping;

/* Maps `length` bytes, and some to grow into. Returns NULL if memory or address space has run out.
 * The caller is its first user. */
mapping *mapping_create(int file, size_t length, size_t page_size);
void mapping_release(mapping *self);

/* A page fault reads one page only, except while somebody streams through most of the file. */
void mapping_stream(mapping *self, bool begin);

#endif
