/* Making, averaging and scoring the points of each family of spaces. Points of views and of shapes
 * are bytes under a weighted L1 distance, and those of vectors are coarse codes. */
#include "index/cells/space.h"

#include "index/cells/vector_groups.h"

#include <stdlib.h>

uint32_t spaces_list(cell_space out[MAX_SPACES], const feature_layout *all)
{
    uint32_t count = 0;
    const uint32_t sketch = all->view_words[COARSE] * WORD_BYTES;
    if (sketch)
        out[count++] =
            (cell_space){SPACE_VIEWS, .id = DESCRIPTOR_NONE, .size = sketch, .coordinates = sketch};
    FOR_EACH_DESCRIPTOR (id, all->shapes) {
        const uint32_t size = layout_type(all, id)->shape->summary_words * WORD_BYTES;
        if (size > 0 && size <= MAX_SKETCH_WORDS * WORD_BYTES) {
            out[count++] = (cell_space){SPACE_SHAPE, .id = id, .size = size, .coordinates = size};
            break;
        }
    }
    FOR_EACH_DESCRIPTOR (id, all->vectors) {
        const uint32_t dimensions = all->list.at[id].dimensions;
        for (space_role role = ROLE_PLAIN; role < ROLE_COUNT; role++)
            out[count++] =
                (cell_space){SPACE_VECTOR, role, .id = id, .size = code_size(dimensions, COARSE),
                             .coordinates = code_values(dimensions, COARSE)};
    }
    for (uint32_t index = 0; index < count; index++) {
        out[index].index = index;
        out[index].layout = all;
    }
    return count;
}

bool space_holds(const cell_space *space, const feature_layout *layout)
{
    if (space->family == SPACE_VIEWS)
        return layout_sketched(layout) && !layout->shapes;
    return (layout->shapes | layout->vectors) >> space->id & 1;
}

double space_weight(const cell_space *space, const metric *distance)
{
    double weight = 0;
    for (uint32_t index = 0; index < distance->count; index++)
        if (space->family == SPACE_VIEWS ? index < distance->sketch_terms
                                         : distance->terms[index].id == space->id)
            weight += distance->terms[index].weight;
    return weight;
}

/* A point bounds nothing, so in place of its error a code has the spread of the vectors. */
enum { SPREAD = offsetof(code_head, error) };

static void set_spread(uint8_t *point, double spread)
{
    memcpy(point + SPREAD, &(float){(float)MIN(spread, 1e15)}, sizeof(float));
}

static status code_groups(buffer *out, const cell_space *space, const features *object)
{
    vector_groups groups;
    vector_groups_find(&groups, object, space->id);
    if ((groups.count == 1) != (space->role == ROLE_PLAIN))
        return STATUS_OK;
    if (space->role == ROLE_WHOLE)
        groups = (vector_groups){.count = 1};
    for (uint32_t group = 0; group < groups.count; group++) {
        double mean[VECTOR_MAX_DIMENSIONS];
        uint8_t *const point = buffer_extend(out, space->size);
        if (!point)
            return FAIL_MEMORY();
        vector_groups_mean(mean, &groups, group, object, space->id);
        code_write_coarse(point, mean, space->layout->list.at[space->id].dimensions);
        const bool one = space->role == ROLE_GROUPS || object->view_count == 1;
        set_spread(point, one ? 0 : vectors_spread(mean, object, space->id));
    }
    return STATUS_OK;
}

static uint32_t byte_distance(const uint8_t *a, const uint8_t *b, size_t size)
{
    uint32_t sum = 0;
    for (size_t at = 0; at < size; at++)
        sum += (uint32_t)abs(a[at] - b[at]);
    return sum;
}

/* Writes the point, and after it the witness. */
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
        space_add_point(sums, space, point);
        if (place < pivot_count)
            memcpy(pivots[place], point, space->size);
    }
    space_round_mean(point, space, sums, object->view_count);
    uint32_t least = UINT32_MAX;
    for (uint32_t place = 0; place < pivot_count; place++) {
        const uint32_t distance = byte_distance(pivots[place], point, space->size);
        if (distance < least)
            memcpy(point + space->size, pivots[place], space->size);
        least = MIN(least, distance);
    }
}

status space_points_of(buffer *out, const cell_space *space, const features *object)
{
    const feature_layout *const layout = object->layout;
    out->size = 0;
    if (space->family == SPACE_VECTOR)
        return code_groups(out, space, object);
    uint8_t *const point = buffer_extend(out, space_entry_size(space));
    if (!point)
        return FAIL_MEMORY();
    if (space->family == SPACE_SHAPE) {
        layout_type(layout, space->id)
            ->shape->summarise(point, object->shape + layout->offset[space->id]);
        return STATUS_OK;
    }
    average_views(point, space, object);
    return STATUS_OK;
}

void space_add_point(float *restrict sums, const cell_space *space, const uint8_t *restrict point)
{
    if (space->family == SPACE_VECTOR) {
        code_add_values(sums, point, space->coordinates);
        sums[space->coordinates] += load_f32(point + SPREAD);
        return;
    }
    for (size_t first = 0; first < space->size; first += WORD_BYTES)
        for (size_t at = first; at < first + WORD_BYTES; at++)
            sums[at] += (float)point[at];
}

void space_round_mean(uint8_t *point, const cell_space *space, float *sums, size_t count)
{
    for (size_t at = 0; at < space->coordinates; at++)
        sums[at] /= (float)count;
    if (space->family == SPACE_VECTOR) {
        code_round_coarse(point, sums, space->coordinates);
        set_spread(point, sums[space->coordinates] / (float)count);
        return;
    }
    for (size_t at = 0; at < space->size; at++)
        point[at] = (uint8_t)(sums[at] + 0.5f);
}

void space_pack(uint8_t *packed, size_t count, const cell_space *space, size_t item,
                const uint8_t *point)
{
    if (space->family == SPACE_VECTOR)
        code_tiles_put(packed, count, space->size, item, point);
    else
        words_copy(packed + item * WORD_BYTES, count, point, 1, space->size);
}

void space_unpack(uint8_t *point, const cell_space *space, const uint8_t *packed, size_t count,
                  size_t item)
{
    if (space->family == SPACE_VECTOR)
        code_tiles_get(point, (code_tiles){packed, count, space->size}, item);
    else
        words_copy(point, 1, packed + item * WORD_BYTES, count, space->size);
}

static void start_scorer(point_scorer *out, const cell_space *space)
{
    out->space = space;
    out->shape_probe = NULL;
    out->spread = (extra_dimension){0};
    out->unrelated = false;
    out->code = (query_codes){.dimensions = space->coordinates,
                              .view_count = 1,
                              .weight = 1,
                              .heads = &out->head,
                              .levels = out->levels};
}

void scorer_of_point(point_scorer *out, const cell_space *space, const uint8_t *point)
{
    start_scorer(out, space);
    if (space->family == SPACE_VECTOR) {
        code_as_query(&out->head, out->levels, point, space->coordinates);
        return;
    }
    memcpy(out->words, point, space->size);
    out->sketch = (query_sketches){.view_count = 1, .words = out->words};
    if (space->family == SPACE_VIEWS) {
        metric joint;
        metric_initial(&joint, &space->layout->list, layout_sketched(space->layout));
        weigh_sketches(&out->sketch, &joint, space->layout, COARSE);
        out->sketch.slack = 0;
        return;
    }
    for (uint32_t word = 0; word < space->size / WORD_BYTES; word++) {
        out->sketch.positions[word] = out->sketch.word_count++;
        out->sketch.weights[word] = 1;
    }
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

/* Under the Hausdorff distance, a near object's vectors are spread about as widely as the query's.
 * Unrelated vectors cannot be matched one by one, however, and then all of an object's spread
 * counts against it. */
static void expect_spread(point_scorer *out, const query *asked, const double *mean)
{
    features own = asked->own;
    own.view_count = asked->view_count;
    vector_groups groups;
    vector_groups_find(&groups, &own, out->space->id);
    const double apart =
        (groups.count - 1.0) / MAX(MIN(own.view_count, MAX_VECTOR_GROUPS) - 1.0, 1);
    out->unrelated = apart > 0.3;
    const double spread = out->unrelated ? 0 : vectors_spread(mean, &own, out->space->id);
    out->spread = (extra_dimension){(float)MIN(spread, 1e15), 1};
}

static void average_vectors(point_scorer *out, const query *asked)
{
    const uint32_t id = out->space->id, dimensions = out->space->layout->list.at[id].dimensions;
    const size_t padded = ROUND_UP((size_t)dimensions, VECTOR_STEP), count = asked->view_count;
    double mean[VECTOR_MAX_DIMENSIONS];
    memset(mean, 0, padded * sizeof *mean);
    for (size_t view = 0; view < count; view++)
        vector_add_share(mean, (const double *)asked->views.of[id] + view * padded, padded,
                         1.0 / (double)count);
    code_round_query(&out->head, out->levels, mean, dimensions);
    if (asked->measure == MEASURE_HAUSDORFF)
        expect_spread(out, asked, mean);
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
        code_kernels()->estimates(out, &scorer->code, (code_tiles){packed, count, space->size},
                                  scorer->spread, ahead);
    }
}
