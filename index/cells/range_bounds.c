/* The three bounds, for the space of views and for that of single vectors. */
#include "index/cells/range_bounds.h"

#include "base/prefetch.h"

#include <math.h>

bool range_serves(const query *asked, const cell_index *cells)
{
    const bool single = cells->mean_views == 1;
    if (asked->scan)
        return false;
    if (cells->space.family == SPACE_VECTOR)
        return single && asked->view_count == 1 && asked->distance.count == 1;
    return cells->space.family == SPACE_VIEWS && !asked->distance.real &&
           (single || asked->measure == MEASURE_HAUSDORFF);
}

/* Radii are measured under the space's own weights. The query's are at most this multiple of them.
 */
static double widest_weight(const query_sketches *asked, const cell_space *space)
{
    point_scorer own;
    scorer_of_centroid(&own, space, (const uint8_t[MAX_SKETCH_WORDS * WORD_BYTES]){0});
    double widest = 0;
    for (uint32_t word = 0; word < asked->word_count; word++) {
        const uint32_t weight = own.sketch.weights[asked->positions[word]] << own.sketch.shift;
        widest = MAX(widest, (asked->weights[word] << asked->shift) / MAX((double)weight, 1e-9));
    }
    return widest;
}

static void choose(chosen_cells *out, uint64_t number, float distance)
{
    buffer_put_u64(&out->numbers, number);
    buffer_put_f32(&out->distances, distance);
}

status range_choose_cells(chosen_cells *out, const query *asked, const cell_index *cells,
                          uint32_t radius)
{
    const cell_space *const space = &cells->space;
    const cell_list *const list = cells->lists;
    const bool vectors = space->family == SPACE_VECTOR;
    const double widest = vectors ? 1 : widest_weight(&asked->sketches[COARSE], space);
    const double reach = vectors ? key_ceiling(&asked->distance, radius) / asked->codes->weight +
                                       asked->codes->heads->head.error
                                 : radius + 1.0;
    for (uint32_t first = 0; first < list->count; first += SHEET_CELLS) {
        const span *const sheet = &list->sheets[first / SHEET_CELLS];
        const span ahead = first + SHEET_CELLS < list->count ? sheet[1] : (span){0};
        uint32_t scores[SHEET_CELLS];
        if (vectors)
            code_kernels()->estimates(scores, asked->codes,
                                      (code_tiles){sheet->data, SHEET_CELLS, space->centroid_size},
                                      (extra_dimension){0}, ahead);
        else
            bound_kernels()->leads(scores, &asked->sketches[COARSE],
                                   (word_columns){sheet->data, SHEET_CELLS}, ahead);
        for (uint32_t at = 0; at < MIN(list->count - first, SHEET_CELLS); at++) {
            const double most =
                reach + widest * score_number(space, sheet_radius(sheet->data, space, at));
            if (score_number(space, scores[at]) <= (vectors ? most * most : most))
                choose(out, first + at, float_of_bits(scores[at]));
        }
    }
    TRY(buffer_status(&out->numbers));
    return buffer_status(&out->distances);
}

span range_member_bytes(const cell *members, const cell_space *space)
{
    return space->witness_size ? (span){members->witnesses, members->count * space->witness_size}
                               : (span){members->scored, members->count * space->scored_size};
}

void range_bound_members(uint32_t *out, const query *asked, const cell_space *space,
                         const cell *members, float centroid_distance, span ahead)
{
    if (space->family == SPACE_VECTOR)
        residual_kernels()->bounds(out, asked->codes,
                                   cell_residuals(members, space, centroid_distance), ahead);
    else if (members->count > 0)
        bound_kernels()->leads(out, &asked->sketches[COARSE],
                               (word_columns){members->witnesses, members->count}, ahead);
}

static status bound_by_points(hit *hits, const uint64_t *ids, size_t count, buffer *memory,
                              const query *asked, const cell_index *cells)
{
    const cell_store *const store = &cells->lists->store;
    uint32_t bounds[STORE_POINTS_MAX] = {0};
    if (!buffer_reserve(memory, count * cells->space.point_size + POINTS_PADDING))
        return FAIL_MEMORY();
    TRY(store->copy_points(store->context, memory->data, ids, count));
    code_kernels()->fine((code_bounds){bounds, 0, 0, 1}, asked->codes, memory->data,
                         cells->space.point_size, (uint32_t)count);
    for (size_t index = 0; index < count; index++)
        hits[index].distance = bounds[index];
    return STATUS_OK;
}

status range_bound_hits(hit *hits, size_t count, buffer *memory, const search *run,
                        const cell_index *cells, const collection *objects)
{
    uint64_t ids[STORE_POINTS_MAX] = {0};
    object_sketches found[STORE_POINTS_MAX];
    for (size_t index = 0; index < count; index++) {
        ids[index] = hits[index].id;
        found[index].layout = hits[index].layout;
    }
    if (cells->space.family == SPACE_VECTOR)
        return bound_by_points(hits, ids, count, memory, &run->asked, cells);
    TRY(objects->locate_sketches(objects->context, found, &run->asked, ids, count));
    for (size_t index = 0; index < count; index++)
        prefetch(query_sketch_bytes(&run->asked, &found[index]));
    for (size_t index = 0; index < count; index++) {
        hits[index].sketches = found[index].views;
        hits[index].distance =
            query_bound_sketches(&run->asked, &found[index], ranking_radius(&run->found));
    }
    return STATUS_OK;
}
