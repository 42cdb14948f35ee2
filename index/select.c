/* The three ways to select views.
 *
 * SELECT_PIVOT clusters the views and takes from each cluster in turn the view that raises mu most:
 * the mean, over pairs of views, of the L-infinity bound that the pivots give (Bustos, Navarro and
 * Chavez's criterion). The published method samples the pairs and the candidates at random. Here
 * all of them are used, from up to CLUSTER_MAX_ITEMS evenly spaced views, so that the choice can be
 * repeated and its cost has a ceiling. */
#include "index/select.h"

#include "descriptors/image/outline.h"
#include "index/cluster.h"
#include "index/probes.h"

#include <math.h>
#include <stdlib.h>

static uint32_t difference(uint32_t a, uint32_t b)
{
    return a > b ? a - b : b - a;
}

static uint32_t sampled_number(uint32_t item, uint32_t items, uint32_t views)
{
    return item * views / items;
}

/* The choice is made on whole numbers, so floats become shares of the greatest. */
static void make_whole(distance_table *table, const metric *distance)
{
    uint32_t greatest = 1;
    for (uint32_t a = 0; a < table->count; a++)
        for (uint32_t b = 0; b < a; b++)
            greatest = MAX(greatest, table->at[a][b]);
    const double scale = (1 << 24) / key_number(distance, greatest);
    for (uint32_t a = 0; a < table->count; a++)
        for (uint32_t b = 0; b < table->count; b++)
            table->at[a][b] = (uint32_t)(key_number(distance, table->at[a][b]) * scale);
}

static status measure_views(distance_table *out, view_list views)
{
    const size_t view_size = views.layout->view_size;
    buffer sample = {0};
    if (!buffer_extend(&sample, out->count * view_size))
        return FAIL_MEMORY();
    for (uint32_t item = 0; item < out->count; item++)
        memcpy(sample.data + item * view_size,
               views.stored + sampled_number(item, out->count, views.count) * view_size, view_size);
    metric distance;
    metric_initial(&distance, &views.layout->list, views.layout->views);
    probes prepared;
    const status result = probes_prepare(
        &prepared, (view_list){views.layout, sample.data, out->count}, distance.members);
    for (uint32_t item = 0; result == STATUS_OK && item < out->count; item++) {
        const view_list one = {views.layout, sample.data + item * view_size, 1};
        probes_distances(out->at[item], &prepared, &distance, one, 0, item + 1);
        for (uint32_t other = 0; other < item; other++)
            out->at[other][item] = out->at[item][other];
    }
    if (result == STATUS_OK && distance.real)
        make_whole(out, &distance);
    probes_free(&prepared);
    buffer_free(&sample);
    return result;
}

static status measure_outlines(distance_table *out, uint32_t views, const selection *how)
{
    outline *const outlines = malloc(out->count * sizeof *outlines);
    status result = outlines ? STATUS_OK : FAIL_MEMORY();
    for (uint32_t item = 0; result == STATUS_OK && item < out->count; item++) {
        image picture = {0};
        result = how->picture(&picture, how->context, sampled_number(item, out->count, views));
        if (result == STATUS_OK)
            result = outline_trace(&outlines[item], &picture);
        image_free(&picture);
        out->at[item][item] = 0;
        for (uint32_t other = 0; result == STATUS_OK && other < item; other++)
            out->at[item][other] = out->at[other][item] =
                outline_distance(&outlines[item], &outlines[other]);
    }
    free(outlines);
    return result;
}

/* The sum of the pairs' bounds if `candidate` joins the pivots that gave `bounds`. */
static uint64_t total_bound(const distance_table *bounds, const uint32_t *candidate)
{
    uint64_t total = 0;
    for (uint32_t a = 0; a < bounds->count; a++)
        for (uint32_t b = 0; b < a; b++)
            total += MAX(bounds->at[a][b], difference(candidate[a], candidate[b]));
    return total;
}

static void raise_bounds(distance_table *bounds, const uint32_t *pivot, bool first)
{
    for (uint32_t a = 0; a < bounds->count; a++)
        for (uint32_t b = 0; b < a; b++)
            bounds->at[a][b] = MAX(first ? 0 : bounds->at[a][b], difference(pivot[a], pivot[b]));
}

static void choose_by_bounds(pivot_set *out, const distance_table *table, distance_table *bounds,
                             uint32_t wanted)
{
    static const uint32_t no_pivot[CLUSTER_MAX_ITEMS];
    clustering clusters;
    cluster_items(&clusters, table, wanted);
    bounds->count = table->count;
    raise_bounds(bounds, no_pivot, true);
    for (out->count = 0; out->count < clusters.count; out->count++) {
        uint32_t chosen = clusters.central[out->count];
        uint64_t best = 0;
        for (uint32_t item = 0; item < table->count; item++) {
            const uint64_t total =
                clusters.of[item] == out->count ? total_bound(bounds, table->at[item]) : 0;
            if (total > best) {
                best = total;
                chosen = item;
            }
        }
        out->numbers[out->count] = (uint16_t)chosen;
        raise_bounds(bounds, table->at[chosen], false);
    }
}

static void choose_centres(pivot_set *out, const distance_table *table, uint32_t wanted)
{
    clustering clusters;
    cluster_items(&clusters, table, wanted);
    for (out->count = 0; out->count < clusters.count; out->count++)
        out->numbers[out->count] = clusters.central[out->count];
}

/* Mokhtarian and Abbasi: keep the view that matches the most others within the threshold, drop
 * those, and repeat. False if that takes more than `wanted` views. */
static bool cover(pivot_set *out, const distance_table *table, uint32_t threshold, uint32_t wanted)
{
    bool dropped[CLUSTER_MAX_ITEMS] = {0};
    out->count = 0;
    for (uint32_t left = table->count; left > 0;) {
        if (out->count == wanted)
            return false;
        uint32_t chosen = 0, most = 0;
        for (uint32_t item = 0; item < table->count; item++) {
            uint32_t matches = 0;
            for (uint32_t other = 0; !dropped[item] && other < table->count; other++)
                matches += !dropped[other] && table->at[item][other] <= threshold;
            if (matches > most) {
                most = matches;
                chosen = item;
            }
        }
        for (uint32_t other = 0; other < table->count; other++)
            dropped[other] |= table->at[chosen][other] <= threshold;
        out->numbers[out->count++] = (uint16_t)chosen;
        left -= most;
    }
    return true;
}

/* Bisects for a threshold that is just loose enough to leave no more than `wanted` views. */
static void choose_by_outlines(pivot_set *out, const distance_table *table, uint32_t wanted)
{
    uint32_t low = 0, high = UINT32_MAX;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (cover(out, table, middle, wanted))
            high = middle;
        else
            low = middle + 1;
    }
    cover(out, table, high, wanted);
}

status select_pivots(pivot_set *out, view_list views, const selection *how)
{
    *out = (pivot_set){.count = 1};
    if (views.count == 1)
        return STATUS_OK;
    distance_table *const tables = malloc(2 * sizeof *tables);
    if (!tables)
        return FAIL_MEMORY();
    tables->count = MIN(views.count, CLUSTER_MAX_ITEMS);
    const status result = how->method == SELECT_CSS ? measure_outlines(tables, views.count, how)
                                                    : measure_views(tables, views);
    if (result == STATUS_OK) {
        if (how->method == SELECT_PIVOT)
            choose_by_bounds(out, tables, tables + 1, how->count);
        else if (how->method == SELECT_KMEANS)
            choose_centres(out, tables, how->count);
        else
            choose_by_outlines(out, tables, how->count);
        for (uint32_t pivot = 0; pivot < out->count; pivot++)
            out->numbers[pivot] =
                (uint16_t)sampled_number(out->numbers[pivot], tables->count, views.count);
    }
    free(tables);
    return result;
}

/* For each place, its distance to each pivot. */
static void list_pivot_distances(double *out, const features *object, const metric *distance)
{
    for (const term *one = distance->terms; one < distance->terms + distance->count; one++) {
        for (uint32_t pivot = 0; pivot < object->pivot_count; pivot++) {
            const uint8_t *const row = features_pivot_row(object, one->id, pivot);
            for (size_t place = 0; place < object->view_count; place++)
                out[place * object->pivot_count + pivot] +=
                    one->type->vector ? one->coefficient * load_f32(row + sizeof(float) * place)
                                      : (distance->real ? distance->step : 1) * one->factor *
                                            load_u16(row + sizeof(uint16_t) * place);
        }
    }
}

static double bound_share(const features *object, const metric *distance, const probes *prepared,
                          const double *to_pivots)
{
    const size_t pivots = object->pivot_count;
    double bounds = 0, distances = 0;
    for (uint32_t a = 1; a < object->view_count; a++) {
        uint32_t exact[MAX_VIEWS] = {0};
        const view_list one = {object->layout, features_view(object, a), 1};
        probes_distances(exact, prepared, distance, one, 0, a);
        for (uint32_t b = 0; b < a; b++) {
            double bound = 0;
            for (size_t pivot = 0; pivot < pivots; pivot++)
                bound = fmax(bound,
                             fabs(to_pivots[a * pivots + pivot] - to_pivots[b * pivots + pivot]));
            bounds += bound;
            distances += key_number(distance, exact[b]);
        }
    }
    return distances > 0 ? MIN(bounds / distances, 1) : 1;
}

status select_pruning_power(double *out, const features *object)
{
    metric distance;
    metric_initial(&distance, &object->layout->list, object->layout->views);
    double *const to_pivots =
        calloc((size_t)object->view_count * object->pivot_count, sizeof *to_pivots);
    if (!to_pivots)
        return FAIL_MEMORY();
    list_pivot_distances(to_pivots, object, &distance);
    probes prepared;
    const view_list views = {object->layout, object->views, object->view_count};
    const status result = probes_prepare(&prepared, views, distance.members);
    if (result == STATUS_OK)
        *out = bound_share(object, &distance, &prepared, to_pivots);
    probes_free(&prepared);
    free(to_pivots);
    return result;
}
