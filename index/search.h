/* Exact k-nearest and radius search over a collection of blocks.
 *
 * Every object meets up to three tests, each a tighter and dearer lower bound than the one before:
 * its summary, its sketches, and its full descriptors under its pivots. It drops out as soon as a
 * bound exceeds the radius, the distance of the k-th nearest so far. No bound exceeds the distance,
 * so the answer is the scan's. */
#ifndef PIVOTDB_SEARCH_H
#define PIVOTDB_SEARCH_H

#include "index/cancellation.h"
#include "index/query.h"
#include "index/ranking.h"

enum { LOCATE_MAX = 16 };

/* Where the objects are. The functions are called from several threads at once, and what they
 * return stays valid until the search's hits are done with. */
typedef struct {
    const stored_block *blocks;
    size_t block_count;
    void *context;
    /* Finds the records of up to LOCATE_MAX objects' views, or of their shapes. */
    status (*locate)(void *context, span *out, const uint64_t *ids, size_t count, bool shape);
    /* Finds the fine sketches and codes that a query needs of objects whose layouts are set, and
     * verifies them. Only a search of cells asks for this. */
    status (*locate_sketches)(void *context, object_sketches *out, const query *asked,
                              const uint64_t *ids, size_t count);
    /* Puts the object's name in front of a failure's message. */
    status (*blame)(void *context, status result, uint64_t id);
    /* Gives a hit its name and label, unless the object does not pass the filter after all. It may
     * also raise the hit's distance. */
    status (*admit)(void *context, hit *found);
    /* Says that these hits are about to be admitted. Only a search of cells calls it. */
    void (*expect)(void *context, const hit *hits, size_t count);
    /* The filter passes only objects whose signature, under the mask, is the value. */
    uint64_t signature_mask, signature_value;
    /* It passes only ids whose bit is set here, unless the data is NULL. If most ids have theirs,
     * it is cheaper to test the few objects that stage 1 leaves than all before it. */
    span passing;
    bool most_pass;
} collection;

static inline bool collection_passes(const collection *objects, uint64_t id)
{
    const span bits = objects->passing;
    return !bits.data || (id / 8 < bits.size && bits.data[id / 8] >> id % 8 & 1);
}

typedef struct {
    atomic_ullong objects, sketched, compared, distances;
} search_counts;

static inline void search_counts_add(search_counts *total, const search_counts *part)
{
    total->objects += part->objects;
    total->sketched += part->sketched;
    total->compared += part->compared;
    total->distances += part->distances;
}

typedef struct {
    query asked;
    ranking found;
    double recall;     /* the share of the nearest that is enough, or 0 for all of them */
    bool knows_radius; /* the ranking starts with one that is near its last */
    uint64_t excluded; /* an id to leave out, or 0 */
    /* Tells of objects whose distance is not needed, which may then be left out. May be NULL. */
    bool (*skips)(const void *context, uint64_t id);
    const void *skip_context;
    search_counts counts;
} search;

/* Runs prepared searches, whose hits are then in their rankings. */
status search_run(search *const *searches, size_t count, const collection *objects,
                  search_work *work);

#endif
