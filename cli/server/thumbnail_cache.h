/* Thumbnails that were slow to make, kept in a bounded amount of memory. A key is a hash of what a
 * thumbnail was made from, so no entry can be out of date. Any thread may call these. */
#ifndef PIVOTDB_CLI_THUMBNAIL_CACHE_H
#define PIVOTDB_CLI_THUMBNAIL_CACHE_H

#include "db/pivotdb.h"

/* A copy, which the caller frees, or NULL. */
uint8_t *thumbnail_cache_find(size_t *size, uint64_t key);

/* May decline, and may push out another. */
void thumbnail_cache_put(uint64_t key, pvdb_bytes file);

#endif
