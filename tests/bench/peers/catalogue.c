/* The catalogue as a peer needs it: its views as vectors of floats, and the exact distance for
 * re-scoring, which gives an object up as soon as it cannot win. */
#include "tests/bench/peers/native.h"

#include "base/prefetch.h"
#include "db/describe/description.h"
#include "descriptors/mpeg7/distances.h"
#include "descriptors/mpeg7/mpeg7.h"
#include "index/hausdorff.h"

#include <math.h>

enum {
    EHD_GLOBAL = EHD_BINS - 3, /* the bins from here on add up to one */
    CLD_START = VIEW_FLOATS - CLD_VALUES,
    OBJECTS_AHEAD = 3
};

/* `share` is about what a channel's Euclidean distance is of its L1 distance. */
static const struct {
    size_t count;
    float weights[6], share;
} cld_channels[] = {{6, {2, 2, 2, 1, 1, 1}, 0.5F}, {3, {2, 1, 1}, 0.7F}, {3, {4, 2, 2}, 0.7F}};

static float per_step(uint32_t id)
{
    return (float)(descriptor_types[id]->unit / descriptor_types[id]->scales[0]);
}

static void write_vector(float *out, const pvdb_description *from, uint32_t place)
{
    int32_t values[PVDB_MAX_VALUES];
    for (uint32_t id = CSD; id <= SCD; id++) {
        description_features(values, from, place, id);
        for (size_t i = 0; i < descriptor_types[id]->view->value_count; i++)
            *out++ = (float)values[i] * per_step(id);
    }
    description_features(values, from, place, EHD);
    for (size_t type = 0; type < EDGE_TYPES; type++, out += EHD_GLOBAL + 1)
        for (size_t bin = 0; bin < EHD_BINS; bin++)
            out[MIN(bin, EHD_GLOBAL)] +=
                (float)values[type * EHD_BINS + bin] * per_step(EHD) / EHD_STEP_SHARES;
    description_features(values, from, place, CLD);
    for (size_t channel = 0, code = 0; channel < COUNT_OF(cld_channels); channel++)
        for (size_t i = 0; i < cld_channels[channel].count; i++)
            *out++ = (float)values[code++] * sqrtf(cld_channels[channel].weights[i]) *
                     cld_channels[channel].share * per_step(CLD) * CLD_STEPS;
}

void catalogue_vectors(float *out, pvdb_description *const *objects, size_t count)
{
    const uint32_t views = pvdb_description_views(objects[0]);
    memset(out, 0, count * views * VIEW_FLOATS * sizeof *out);
    for (size_t i = 0; i < count * views; i++)
        write_vector(out + i * VIEW_FLOATS, objects[i / views], i % views);
}

size_t catalogue_records(uint8_t *out, pvdb_description *const *objects, size_t count)
{
    const features *const first = &objects[0]->features;
    const size_t size = (size_t)first->view_count * first->layout->view_size;
    for (size_t i = 0; out && i < count; i++)
        memcpy(out + i * size, objects[i]->features.views, size);
    return size;
}

static nearest rescore_one(const uint8_t *records, size_t size, const query *asked,
                           const int64_t *objects, size_t width, hausdorff_table *table)
{
    nearest best = nearest_none();
    features object = {.layout = asked->own.layout,
                       .view_count = (uint32_t)(size / asked->own.layout->view_size)};
    for (size_t at = 0, fetched = 0; at < width; at++) {
        for (; fetched < MIN(at + OBJECTS_AHEAD, width); fetched++)
            prefetch((span){records + MAX(objects[fetched], 0) * size, size});
        if (nearest_has(&best, objects[at]))
            continue;
        const uint32_t limit = (uint32_t)MIN(best.distances[NEAREST - 1], DISTANCE_NONE - 1);
        object.views = records + objects[at] * size;
        MUST(hausdorff_scan(table, asked, &object, limit));
        nearest_offer(&best, objects[at], hausdorff_distance(table, limit));
    }
    return best;
}

double rescore_catalogue(int64_t *out, const uint8_t *records, size_t record_size,
                         const questions *asked, const candidates *found)
{
    const feature_layout *const layout = &asked->queries[0]->layout;
    hausdorff_table table = {0};
    query prepared = {.measure = (set_measure)(found->measure - PVDB_MEASURE_HAUSDORFF)};
    metric_initial(&prepared.distance, &layout->list, layout->views);
    const double start = seconds_now();
    for (size_t i = 0; i < asked->count; i++) {
        prepared.own = asked->queries[i]->features;
        MUST(query_prepare(&prepared, layout));
        const nearest best = rescore_one(records, record_size, &prepared,
                                         found->objects + i * found->width, found->width, &table);
        memcpy(out + i * NEAREST, best.objects, sizeof best.objects);
        query_free(&prepared);
    }
    hausdorff_free(&table);
    return seconds_now() - start;
}
