/* The points of each family of spaces. Those of views and of shapes are bytes, which their
 * centroids average. Those of vectors are codes. */
#include "index/cells/points.h"

#include "index/cells/residuals.h"
#include "index/cells/scorer.h"
#include "index/cells/vector_groups.h"

/* Between unit vectors, a cosine of 0.9. Wider groups mean fewer points, but more candidates. */
static const float reach = 0.45f;

static status code_group(buffer *out, const cell_space *space, const vector_groups *groups,
                         uint32_t group, const features *object)
{
    double mean[VECTOR_MAX_DIMENSIONS];
    uint8_t *const point = buffer_extend(out, space->point_size);
    if (!point)
        return FAIL_MEMORY();
    const float spread = vector_groups_mean(mean, groups, group, object, space->id);
    codes_write((uint8_t *[]){[FINE] = point}, mean, space->layout->list.at[space->id].dimensions);
    memcpy(point + space->point_size - sizeof spread, &spread, sizeof spread);
    return STATUS_OK;
}

static status code_groups(buffer *out, const cell_space *space, const features *object)
{
    vector_groups groups;
    vector_groups_find(&groups, object, space->id, reach);
    for (uint32_t group = 0; groups.count > 1 && group < groups.count; group++)
        TRY(code_group(out, space, &groups, group, object));
    groups.count = 1;
    memset(groups.of, 0, object->view_count);
    return code_group(out, space, &groups, 0, object);
}

/* Writes the mean, and after it the witness. */
static void average_views(uint8_t *point, const cell_space *space, const features *object)
{
    enum { MOST = MAX_SKETCH_WORDS * WORD_BYTES };
    const feature_layout *const layout = object->layout;
    const uint32_t pivot_count = MIN(MIN(object->pivot_count, object->view_count), MAX_PIVOTS);
    uint8_t pivots[MAX_PIVOTS][MOST];
    float sums[MOST];
    memset(sums, 0, space->coordinates * sizeof *sums);
    for (uint32_t place = 0; place < object->view_count; place++) {
        view_sketch(point, features_view(object, place), layout, layout->views, COARSE);
        points_add_to_sums(sums, space, point);
        if (place < pivot_count)
            memcpy(pivots[place], point, space->scored_size);
    }
    points_round_mean(point, space, sums, object->view_count);
    uint32_t least = UINT32_MAX;
    for (uint32_t place = 0; place < pivot_count; place++) {
        const uint32_t distance = bytes_apart(pivots[place], point, space->scored_size);
        if (distance < least)
            memcpy(point + space->scored_size, pivots[place], space->scored_size);
        least = MIN(least, distance);
    }
}

status points_make(buffer *out, const cell_space *space, const features *object)
{
    const feature_layout *const layout = object->layout;
    if (space->family == SPACE_VECTOR)
        return code_groups(out, space, object);
    uint8_t *const point = buffer_extend(out, space->point_size);
    if (!point)
        return FAIL_MEMORY();
    if (space->family == SPACE_SHAPE)
        layout_type(layout, space->id)
            ->shape->summarise(point, object->shape + layout->offset[space->id]);
    else
        average_views(point, space, object);
    return STATUS_OK;
}

void points_add_to_sums(float *restrict sums, const cell_space *space,
                        const uint8_t *restrict point)
{
    if (space->family == SPACE_VECTOR) {
        code_kernels()->add_code(sums, point, space->coordinates, FINE, 1);
        sums[space->coordinates] += point_spread(space, point);
        return;
    }
    for (size_t first = 0; first < space->coordinates; first += WORD_BYTES)
        for (size_t at = first; at < first + WORD_BYTES; at++)
            sums[at] += (float)point[at];
}

void points_round_mean(uint8_t *centroid, const cell_space *space, float *sums, size_t count)
{
    for (size_t at = 0; at < space->coordinates; at++)
        sums[at] /= (float)count;
    if (space->family == SPACE_VECTOR) {
        const float spread = sums[space->coordinates] / (float)count;
        code_of_values(centroid, sums, space->coordinates);
        memcpy(centroid + offsetof(code_head, error), &spread, sizeof spread);
        return;
    }
    for (size_t at = 0; at < space->coordinates; at++)
        centroid[at] = (uint8_t)(sums[at] + 0.5f);
}

static uint32_t encode_residuals(uint8_t *entries, size_t stride, const cell_space *space,
                                 const uint8_t *centroid, const uint8_t *points, size_t count)
{
    float values[VECTOR_MAX_DIMENSIONS];
    uint32_t radius = 0;
    memset(values, 0, space->coordinates * sizeof *values);
    code_kernels()->add_code(values, centroid, space->coordinates, COARSE, 1);
    for (size_t item = 0; item < count; item++, points += space->point_size) {
        const float distance =
            residual_kernels()->encode(entries + item * stride, points, point_spread(space, points),
                                       values, space->coordinates, space->bits);
        radius = MAX(radius, float_bits(distance));
    }
    return radius;
}

uint32_t points_encode(uint8_t *entries, size_t stride, const cell_space *space,
                       const uint8_t *centroid, const uint8_t *points, size_t count)
{
    if (space->family == SPACE_VECTOR)
        return encode_residuals(entries, stride, space, centroid, points, count);
    uint32_t radius = 0, scores[WORD_LANES];
    point_scorer scorer;
    scorer_of_centroid(&scorer, space, centroid);
    for (size_t item = 0; item < count; item++, points += space->point_size) {
        memcpy(entries + item * stride, points, space->point_size);
        if (space->witness_size) {
            scorer_run(scores, &scorer, points + space->scored_size, 1, (span){0});
            radius = MAX(radius, scores[0]);
        }
    }
    return radius;
}
