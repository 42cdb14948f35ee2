/* Stage 3: computing the exact distance from objects' own records, and offering them to the
 * ranking. */
#ifndef PIVOTDB_COMPARE_H
#define PIVOTDB_COMPARE_H

#include "index/hausdorff.h"
#include "index/search.h"

typedef struct {
    search *run;
    const collection *objects;
    hausdorff_table *table;
    cancellation *cancel;
    bool nameless; /* hits are taken to pass the filter, and are left to be named later */
    uint64_t compared, shapes; /* objects, and distances between shapes */
} comparer;

/* Records lie anywhere in the file, so a *wave* of them is fetched at once. */
enum { WAVE = 8 };

typedef struct {
    block_slot at;
    uint32_t bound;
} candidate;

/* Offers each of up to WAVE candidates to the ranking, unless its bound rules it out by then. */
status compare_wave(comparer *self, const candidate *wave, size_t count);

/* The same for up to LOCATE_MAX objects that have an id, a layout and perhaps verified sketches.
 * Each gets its distance, or a bound on it that is beyond the radius. */
status compare_objects(comparer *self, hit *wave, size_t count);

/* Fills a search's ranking from the hits of another search, which have their names already. */
status compare_hits(search *run, const collection *objects, const hit *hits, size_t count,
                    search_work *work);

#endif
