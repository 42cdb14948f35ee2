/* FAISS as an object search, as fast as we know how to make it: the scan streams the collection
 * once past a query that stays in the cache, and re-scoring starts with the likeliest objects and
 * gives each one up as soon as it cannot win. */
#include "tests/bench/speed/peer.h"

#include "descriptors/mpeg7/distances.h"
#include "descriptors/mpeg7/mpeg7.h"

#include <math.h>

enum {
    EHD_GLOBAL = EHD_BINS - 3, /* the bins from here on add up to one */
    CLD_START = VIEW_FLOATS - CLD_VALUES,
    OBJECT_FLOATS = USUAL_VIEWS * VIEW_FLOATS,
    SCAN_OBJECTS = 256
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

float *vectors_of(pvdb_description *const *descriptions, size_t count)
{
    const uint32_t views = pvdb_description_views(descriptions[0]);
    float *vectors = allocate(count * views * VIEW_FLOATS, sizeof *vectors);
    for (size_t i = 0; i < count * views; i++)
        write_vector(vectors + i * VIEW_FLOATS, descriptions[i / views], i % views);
    return vectors;
}

static answer no_answer(void)
{
    answer none = {0};
    for (size_t i = 0; i < NEAREST; i++)
        none.indices[i] = UINT64_MAX, none.distances[i] = INFINITY;
    return none;
}

static void offer(answer *best, uint64_t index, float distance)
{
    for (size_t at = NEAREST; at > 0 && distance < best->distances[at - 1]; at--) {
        if (at < NEAREST) {
            best->indices[at] = best->indices[at - 1];
            best->distances[at] = best->distances[at - 1];
        }
        best->indices[at - 1] = index;
        best->distances[at - 1] = distance;
    }
}

/* An object's distance as its table of view distances comes in, a view of the query at a time. The
 * mean is left as a sum. */
typedef struct {
    float so_far, columns[USUAL_VIEWS];
} reduction;

static inline void reduce_row(reduction *self, pvdb_measure measure, size_t row, const float *table,
                              size_t stride)
{
    float least = INFINITY;
    for (size_t view = 0; view < USUAL_VIEWS; view++) {
        const float distance = table[view * stride];
        least = MIN(least, distance);
        self->columns[view] = row ? MIN(self->columns[view], distance) : distance;
    }
    self->so_far = measure == PVDB_MEASURE_MEAN ? self->so_far + least : MAX(self->so_far, least);
}

static inline float reduced(const reduction *self, pvdb_measure measure)
{
    float distance = self->so_far;
    for (size_t view = 0; measure == PVDB_MEASURE_HAUSDORFF && view < USUAL_VIEWS; view++)
        distance = MAX(distance, self->columns[view]);
    return distance;
}

answer peer_scan(const peer *self, const peer_query *query)
{
    static float table[SCAN_OBJECTS * USUAL_VIEWS * USUAL_VIEWS];
    const float *stored = self->faiss->vectors(self->index);
    answer best = no_answer();
    for (size_t first = 0; first < self->objects; first += SCAN_OBJECTS) {
        const size_t count = MIN(SCAN_OBJECTS, self->objects - first);
        self->faiss->all_distances(table, stored + first * OBJECT_FLOATS, count * USUAL_VIEWS,
                                   query->vectors, query->views, VIEW_FLOATS);
        for (size_t i = 0; i < count; i++) {
            reduction object = {0};
            for (size_t row = 0; row < query->views; row++)
                reduce_row(&object, query->measure, row,
                           table + i * USUAL_VIEWS * query->views + row, query->views);
            offer(&best, first + i, reduced(&object, query->measure));
        }
    }
    return best;
}

static float exact_distance(const peer *self, const float *a, const float *b)
{
    float distance = self->faiss->distance(a, b, CLD_START);
    for (size_t channel = 0, at = CLD_START; channel < COUNT_OF(cld_channels); channel++) {
        float squares = 0;
        for (size_t i = 0; i < cld_channels[channel].count; i++, at++)
            squares += (a[at] - b[at]) * (a[at] - b[at]);
        distance += sqrtf(squares) / cld_channels[channel].share;
    }
    return distance;
}

static float rescore(const peer *self, const peer_query *query, const float *stored, double limit)
{
    reduction object = {0};
    for (size_t row = 0; row < query->views; row++) {
        float distances[USUAL_VIEWS];
        for (size_t view = 0; view < USUAL_VIEWS; view++)
            distances[view] = exact_distance(self, query->vectors + row * VIEW_FLOATS,
                                             stored + view * VIEW_FLOATS);
        reduce_row(&object, query->measure, row, distances, 1);
        if (object.so_far >= limit)
            return INFINITY;
    }
    return reduced(&object, query->measure);
}

answer peer_search(const peer *self, const peer_query *query, graph_setting setting)
{
    static int64_t neighbours[USUAL_VIEWS * MAX_NEIGHBOURS];
    static float distances[USUAL_VIEWS * MAX_NEIGHBOURS], probes[OBJECT_FLOATS];
    for (size_t i = 0; i < setting.probes; i++)
        memcpy(probes + i * VIEW_FLOATS,
               query->vectors + i * query->views / setting.probes * VIEW_FLOATS,
               VIEW_FLOATS * sizeof *probes);
    self->faiss->search(neighbours, distances, self->index, probes, setting.probes,
                        setting.neighbours, setting.ef);

    const float *stored = self->faiss->vectors(self->index);
    uint8_t *seen = allocate(self->objects / 8 + 1, 1);
    answer best = no_answer();
    for (size_t i = 0; i < setting.probes * setting.neighbours; i++) {
        const int64_t view =
            neighbours[i % setting.probes * setting.neighbours + i / setting.probes];
        const size_t object = (size_t)view / USUAL_VIEWS;
        if (view < 0 || seen[object / 8] >> object % 8 & 1)
            continue;
        seen[object / 8] |= 1 << object % 8;
        offer(&best, object,
              rescore(self, query, stored + object * OBJECT_FLOATS, best.distances[NEAREST - 1]));
    }
    free(seen);
    return best;
}
