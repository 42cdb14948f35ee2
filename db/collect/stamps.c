/* A stored stamp table is a sorted array of 64-bit words: a stamp, with its fact in the low bits.
 */
#include "db/collect/stamps.h"

#include <stdlib.h>
#include <xxhash.h>

/* File times move in ticks: the kernel's, or up to two seconds where they have no fraction. */
enum { FINE_TICK_MS = 20, COARSE_TICK_MS = 2020 };
enum { JUMPS = 3 };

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

/* Stamps are spread evenly, so the difference between two tells how far apart they lie. A few such
 * jumps land within a step or two of the place. */
uint32_t stamp_recall(stamp_table *table, stamp key)
{
    const size_t count = table->earlier.size / sizeof key;
    const uint8_t *const words = table->earlier.data;
    table->missed |= !key || !count;
    if (!key || !count)
        return 0;
    const uint64_t least = key & ~(uint64_t)STAMP_MAX_FACT;
    const double spacing = (double)UINT64_MAX / (double)count;
    size_t place = 0;
    for (uint32_t jump = 0; jump < JUMPS; jump++) {
        const double there = (double)load_u64(words + place * sizeof key);
        place = (size_t)MAX(
            0, MIN((double)place + ((double)least - there) / spacing, (double)count - 1));
    }
    while (place > 0 && load_u64(words + (place - 1) * sizeof key) >= least)
        place--;
    while (place + 1 < count && load_u64(words + place * sizeof key) < least)
        place++;
    const uint64_t difference = load_u64(words + place * sizeof key) ^ least;
    table->missed |= difference > STAMP_MAX_FACT;
    return difference > STAMP_MAX_FACT ? 0 : (uint32_t)difference;
}

void stamp_remember(stamp_table *table, stamp key, uint32_t fact)
{
    if (key)
        buffer_put_u64(&table->current, (key & ~(uint64_t)STAMP_MAX_FACT) | fact);
}

status stamp_table_finish(span *out, stamp_table *table)
{
    TRY(buffer_status(&table->current));
    *out = table->earlier;
    if (!table->missed && table->current.size == table->earlier.size)
        return STATUS_OK;
    if (table->current.size)
        qsort(table->current.data, table->current.size / sizeof(stamp), sizeof(stamp),
              compare_stamps);
    *out = buffer_span(&table->current);
    return STATUS_OK;
}
