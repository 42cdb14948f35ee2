/* Making screens.
 *
 * The mean distance from a query's views to one point is a sum over bytes, so it stays the same if
 * each byte's values are dealt to the views anew. Sorted, they lie close to their neighbours, and
 * the mean of a run of them is no farther from any point than the run is on average. */
#include "index/screen.h"

#include "index/summary.h"

#include <stdlib.h>

enum { RUNS = 4 };

/* Writes the means of one byte's runs, a word apart. Returns how far rounding has moved them all,
 * times the number of views. */
static uint32_t average_runs(uint8_t *out, const uint8_t *values, uint32_t view_count)
{
    uint16_t counts[UINT8_MAX + 1] = {0}; /* each value is taken RUNS times, so runs are equal */
    uint32_t moved = 0;
    for (size_t view = 0; view < view_count; view++)
        counts[values[view * WORD_BYTES]] += RUNS;
    for (size_t run = 0, value = 0; run < RUNS; run++) {
        uint32_t sum = 0;
        for (uint32_t left = view_count; left > 0; left--, counts[value]--) {
            while (counts[value] == 0)
                value++;
            sum += (uint32_t)value;
        }
        const uint32_t mean = (sum + view_count / 2) / view_count;
        out[run * WORD_BYTES] = (uint8_t)mean;
        moved += MAX(sum, mean * view_count) - MIN(sum, mean * view_count);
    }
    return moved;
}

static void average_sorted(query_sketches *out, const query_sketches *views)
{
    const uint32_t count = views->view_count;
    uint64_t moved = 0;
    for (size_t word = 0; word < views->word_count; word++)
        for (size_t at = 0; at < WORD_BYTES; at++)
            moved += (uint64_t)views->weights[word] *
                     average_runs((uint8_t *)(out->words + word * RUNS) + at,
                                  (const uint8_t *)(views->words + word * count) + at, count);
    /* The last term allows for the rounding of the two means. */
    const uint64_t slack =
        views->slack + (moved << views->shift) / ((uint64_t)RUNS * count) + (2U << views->shift);
    out->slack = (uint32_t)MIN(slack, UINT32_MAX);
}

/* Stored views lie on the whole towards the typical sketch. */
static void take_outermost(query_sketches *out, const query_sketches *views,
                           const feature_layout *layout)
{
    uint64_t typical[MAX_SKETCH_WORDS], greatest = 0;
    size_t chosen = 0;
    summary_typical(typical, layout);
    for (size_t view = 0; view < views->view_count; view++) {
        uint64_t distance = 0;
        for (size_t word = 0; word < views->word_count; word++)
            distance += (uint64_t)views->weights[word] *
                        bytes_apart((const uint8_t *)&views->words[word * views->view_count + view],
                                    (const uint8_t *)&typical[views->positions[word]], WORD_BYTES);
        chosen = distance > greatest ? view : chosen;
        greatest = MAX(greatest, distance);
    }
    for (size_t word = 0; word < views->word_count; word++)
        out->words[word] = views->words[word * views->view_count + chosen];
}

status screen_make(query_sketches *out, const query_sketches *views, set_measure measure,
                   const feature_layout *layout)
{
    const uint32_t count = measure == MEASURE_MEAN ? RUNS : 1;
    if (measure == MEASURE_BY_VIEW || views->view_count <= RUNS)
        return STATUS_OK;
    uint64_t *const words = malloc((size_t)views->word_count * count * sizeof *words);
    if (!words)
        return FAIL_MEMORY();
    *out = *views;
    out->words = words;
    out->view_count = count;
    out->reciprocal = UINT32_MAX / count;
    if (measure == MEASURE_MEAN)
        average_sorted(out, views);
    else
        take_outermost(out, views, layout);
    return STATUS_OK;
}
