/* A stored stamp table is a sorted array of 64-bit words: a stamp, with its fact in the low bits.
 */
#include "db/collect/stamps.h"

#include <stdlib.h>
#include <xxhash.h>

/* File times move in ticks: the kernel's, or up to two seconds where they have no fraction. */
enum { FINE_TICK_MS = 20, COARSE_TICK_MS = 2020 };

stamp stamp_with_bytes(stamp so_far, const void *data, size_t size)
{
    return so_far ? XXH3_64bits_withSeed(data, size, so_far) | (STAMP_MAX_FACT + 1) : 0;
}

static bool is_recent(struct timespec time, struct timespec now)
{
    const double age_ms = 1e3 * ((double)now.tv_sec - (double)time.tv_sec) +
                          (double)(now.tv_nsec - time.tv_nsec) / 1e6;
    const double tick_ms = time.tv_nsec ? FINE_TICK_MS : COARSE_TICK_MS;
    return age_ms < tick_ms && age_ms > -COARSE_TICK_MS;
}

stamp stamp_of_file(const char *path, const struct stat *facts, struct timespec now)
{
    if (is_recent(facts->st_ctim, now) || is_recent(facts->st_mtim, now))
        return 0;
    const int64_t numbers[] = {facts->st_size, facts->st_mtim.tv_sec, facts->st_mtim.tv_nsec,
                               facts->st_ctim.tv_sec, facts->st_ctim.tv_nsec};
    return stamp_with_bytes(stamp_with_bytes(1, numbers, sizeof numbers), path, strlen(path));
}

stamp stamp_of_inode(const struct stat *facts)
{
    const int64_t numbers[] = {(int64_t)facts->st_ino, facts->st_size, facts->st_mtim.tv_sec,
                               facts->st_mtim.tv_nsec};
    return stamp_with_bytes(1, numbers, sizeof numbers);
}

static int compare_stamps(const void *left, const void *right)
{
    const uint64_t a = load_u64(left) | STAMP_MAX_FACT, b = load_u64(right) | STAMP_MAX_FACT;
    return (a > b) - (a < b);
}

uint32_t stamp_recall(const stamp_table *table, stamp key)
{
    const size_t count = table->earlier.size / sizeof key;
    const uint8_t *const found =
        key && count ? bsearch(&key, table->earlier.data, count, sizeof key, compare_stamps) : NULL;
    return found ? load_u64(found) & STAMP_MAX_FACT : 0;
}

void stamp_remember(stamp_table *table, stamp key, uint32_t fact)
{
    if (key)
        buffer_put_u64(&table->current, (key & ~(uint64_t)STAMP_MAX_FACT) | fact);
}

status stamp_table_finish(span *out, stamp_table *table)
{
    TRY(buffer_status(&table->current));
    if (table->current.size)
        qsort(table->current.data, table->current.size / sizeof(stamp), sizeof(stamp),
              compare_stamps);
    *out = buffer_span(&table->current);
    return STATUS_OK;
}
