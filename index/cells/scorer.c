/* Views and shapes are scored by a weighted L1 distance between bytes, and vectors by the squared
 * distance between codes. */
#include "index/cells/scorer.h"

#include "index/cells/vector_groups.h"

#include <math.h>

static void start_scorer(point_scorer *out, const cell_space *space)
{
    out->space = space;
    out->shape_probe = NULL;
    out->spread = (extra_dimension){0};
    out->unrelated = false;
    out->views = NULL;
    out->code = (query_codes){.dimensions = space->coordinates,
                              .view_count = 1,
                              .weight = 1,
                              .heads = &out->head,
                              .levels = out->levels};
}

static void score_against(point_scorer *out, const cell_space *space, const uint8_t *bytes,
                          sketch_tier tier)
{
    start_scorer(out, space);
    if (space->family == SPACE_VECTOR) {
        float values[VECTOR_MAX_DIMENSIONS];
        memset(values, 0, space->coordinates * sizeof *values);
        code_kernels()->add_code(values, bytes, space->coordinates, tier, 1);
        query_code_of_values(&out->head, out->levels, values, space->coordinates);
        return;
    }
    memcpy(out->words, bytes, space->coordinates);
    out->sketch = (query_sketches){.view_count = 1, .words = out->words};
    if (space->family == SPACE_VIEWS) {
        metric joint;
        metric_initial(&joint, &space->layout->list, layout_sketched(space->layout));
        weigh_sketches(&out->sketch, &joint, space->layout, COARSE);
        out->sketch.slack = 0;
        return;
    }
    for (uint32_t word = 0; word < space->coordinates / WORD_BYTES; word++) {
        out->sketch.positions[word] = out->sketch.word_count++;
        out->sketch.weights[word] = 1;
    }
}

void scorer_of_point(point_scorer *out, const cell_space *space, const uint8_t *point)
{
    score_against(out, space, point, FINE);
}

void scorer_of_centroid(point_scorer *out, const cell_space *space, const uint8_t *centroid)
{
    score_against(out, space, centroid, COARSE);
}

static void average_sketches(point_scorer *out, const query_sketches *views)
{
    out->sketch = *views;
    out->sketch.view_count = 1;
    out->sketch.slack = 0;
    out->sketch.words = out->words;
    const uint8_t *bytes = (const uint8_t *)views->words;
    for (size_t word = 0; word < views->word_count; word++) {
        uint32_t sums[WORD_BYTES] = {0};
        for (size_t view = 0; view < views->view_count; view++, bytes += WORD_BYTES)
            for (size_t at = 0; at < WORD_BYTES; at++)
                sums[at] += bytes[at];
        for (size_t at = 0; at < WORD_BYTES; at++)
            ((uint8_t *)&out->words[word])[at] =
                (uint8_t)((sums[at] + views->view_count / 2) / MAX(views->view_count, 1));
    }
}

/* Whether the query's vectors fall into many groups, even if those are wide. */
static bool are_unrelated(const query *asked, uint32_t id)
{
    static const float reach = 0.775f; /* between unit vectors, a cosine of 0.7 */
    features own = asked->own;
    own.view_count = asked->view_count;
    vector_groups groups;
    vector_groups_find(&groups, &own, id, reach);
    return groups.count - 1.0 > 0.3 * (MIN(own.view_count, MAX_VECTOR_GROUPS) - 1.0);
}

/* Under the Hausdorff distance, a near object's vectors are spread about as widely as the query's.
 * Unrelated vectors cannot be matched one by one, however, and then all of an object's spread
 * counts against it. */
static void expect_spread(point_scorer *out, const query_codes *views)
{
    double variance = -out->head.head.squared;
    for (uint32_t view = 0; view < views->view_count; view++)
        variance += (double)views->heads[view].head.squared / views->view_count;
    out->spread = (extra_dimension){out->unrelated ? 0 : (float)sqrt(MAX(variance, 0)), 1};
}

static void average_vectors(point_scorer *out, const query *asked)
{
    const term *const terms = asked->distance.terms + asked->distance.sketch_terms;
    size_t index = 0;
    while (terms[index].id != out->space->id)
        index++;
    const query_codes *const views = &asked->codes[index];
    if (views->view_count == 1) {
        out->code = *views;
        out->spread.weight = asked->measure == MEASURE_HAUSDORFF ? 1.0f : 0.0f;
        return;
    }
    float mean[VECTOR_MAX_DIMENSIONS];
    memset(mean, 0, out->space->coordinates * sizeof *mean);
    for (uint32_t view = 0; view < views->view_count; view++)
        code_kernels()->add_view(mean, views, view, 1 / (float)views->view_count);
    query_code_of_values(&out->head, out->levels, mean, out->space->coordinates);
    out->unrelated = are_unrelated(asked, out->space->id);
    if (asked->measure == MEASURE_HAUSDORFF)
        expect_spread(out, views);
    else
        out->views = views;
}

void scorer_of_view(point_scorer *out, const point_scorer *mean, uint32_t view)
{
    start_scorer(out, mean->space);
    out->code = query_codes_view(mean->views, view);
}

void scorer_of_query(point_scorer *out, const cell_space *space, const query *asked)
{
    start_scorer(out, space);
    if (space->family == SPACE_SHAPE) {
        out->shape_probe = asked->shape.of[space->id];
    } else if (space->family == SPACE_VIEWS) {
        average_sketches(out, &asked->sketches[COARSE]);
    } else {
        average_vectors(out, asked);
    }
}

void scorer_run(uint32_t *out, const point_scorer *scorer, const uint8_t *packed, size_t count,
                span ahead)
{
    const cell_space *const space = scorer->space;
    const word_columns words = {packed, count};
    if (count == 0)
        return;
    if (scorer->shape_probe) {
        layout_type(space->layout, space->id)
            ->shape->summary_bounds(out, scorer->shape_probe, words, ahead);
    } else if (space->family != SPACE_VECTOR) {
        bound_kernels()->leads(out, &scorer->sketch, words, ahead);
    } else {
        code_kernels()->estimates(out, &scorer->code,
                                  (code_tiles){packed, count, space->centroid_size}, scorer->spread,
                                  ahead);
    }
}

float scorer_centroid_distance(const point_scorer *scorer, const uint8_t *sheet, uint32_t number,
                               uint32_t score)
{
    if (scorer->spread.weight == 0)
        return float_of_bits(score);
    const code_tiles centroids = {sheet, SHEET_CELLS, scorer->space->centroid_size};
    const float apart = code_tiles_error(centroids, number % SHEET_CELLS) - scorer->spread.value;
    return float_of_bits(score) - apart * apart * scorer->spread.weight;
}

void scorer_run_members(uint32_t *out, const point_scorer *scorer, const cell_space *space,
                        const cell *members, float centroid_distance, span ahead)
{
    if (space->family == SPACE_VECTOR)
        residual_kernels()->estimates(out, &scorer->code,
                                      cell_residuals(members, space, centroid_distance),
                                      scorer->spread, ahead);
    else
        scorer_run(out, scorer, members->scored, members->count, ahead);
}

void scorer_run_points(uint32_t *out, const point_scorer *scorer, const uint8_t *packed,
                       size_t count)
{
    if (scorer->space->family != SPACE_VECTOR) {
        scorer_run(out, scorer, packed, count, (span){0});
        return;
    }
    memset(out, 0, ROUND_UP(count, TILE_CODES) * sizeof *out);
    code_kernels()->fine((code_bounds){out, 0, 0, 1}, &scorer->code, packed,
                         scorer->space->point_size, (uint32_t)count);
}

const uint8_t *scorer_pack_points(buffer *memory, const cell_space *space, const uint8_t *points,
                                  size_t count)
{
    if (space->family == SPACE_VECTOR)
        return points;
    memory->size = 0;
    uint8_t *const packed = buffer_extend(memory, count * space->scored_size + POINTS_PADDING);
    for (size_t item = 0; packed && item < count; item++)
        packing_put(packed, space_packing(space, count, space->scored_size), item,
                    points + item * space->point_size);
    return packed;
}
