/* Preparing a query, and summing the bounds of its view terms and its shape terms. */
#include "index/query.h"

#include "index/query_vectors.h"
#include "index/screen.h"

#include <stdlib.h>

#define FOR_EACH_SHAPE_TERM(one, self)                                                             \
    for ((one) = (self)->distance.terms + (self)->distance.view_terms;                             \
         (one) < (self)->distance.terms + (self)->distance.count; (one)++)

static status sketch_query(query *self, const feature_layout *stored, sketch_tier tier)
{
    query_sketches *const out = &self->sketches[tier];
    out->view_count = self->view_count;
    out->reciprocal = UINT32_MAX / self->view_count;
    weigh_sketches(out, &self->distance, stored, tier);
    if (out->word_count == 0)
        return STATUS_OK;
    if (tier == COARSE)
        weigh_radii(out, &self->distance, stored);
    out->words = calloc((size_t)out->word_count * out->view_count + WORD_LANES, sizeof *out->words);
    if (!out->words)
        return FAIL_MEMORY();
    const feature_layout *const own = self->own.layout;
    for (uint32_t place = 0; place < out->view_count; place++) {
        uint8_t sketch[MAX_SKETCH_WORDS * WORD_BYTES];
        view_sketch(sketch, features_view(&self->own, place), own, self->distance.members, tier);
        uint64_t *to = out->words + place;
        FOR_EACH_DESCRIPTOR (id, self->distance.members & layout_sketched(own))
            for (uint32_t word = 0; word < layout_type(own, id)->view->sketch_forms[tier]->words;
                 word++, to += out->view_count)
                *to = load_u64(sketch + (own->view_word[tier][id] + word) * WORD_BYTES);
    }
    return STATUS_OK;
}

status query_prepare(query *self, const feature_layout *stored)
{
    self->view_count = self->own_pivots_only ? self->own.pivot_count : self->own.view_count;
    self->stored = stored;
    self->views = self->shape = (probes){0};
    memset(self->sketches, 0, sizeof self->sketches);
    self->screen = (query_sketches){0};
    memset(self->codes, 0, sizeof self->codes);
    layout_translate(&self->own_layout, self->own.layout, &stored->list);
    self->own.layout = &self->own_layout;
    const view_list views = {self->own.layout, self->own.views, self->view_count};
    TRY(probes_prepare(&self->views, views, self->distance.members));
    TRY(probes_prepare_shape(&self->shape, &self->own, self->distance.members));
    for (sketch_tier tier = COARSE; self->use_sketches && tier < SKETCH_TIERS; tier++)
        TRY(sketch_query(self, stored, tier));
    return self->use_sketches ? query_prepare_codes(self) : STATUS_OK;
}

status query_screen(query *self)
{
    if (!query_has_view_sketches(self) || query_has_shape(self) || query_has_codes(self) ||
        self->screen.view_count)
        return STATUS_OK;
    return screen_make(&self->screen, &self->sketches[COARSE], self->measure, self->stored);
}

void query_free(query *self)
{
    free(self->screen.words);
    self->screen.words = NULL;
    probes_free(&self->views);
    probes_free(&self->shape);
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++) {
        free(self->sketches[tier].words);
        self->sketches[tier].words = NULL;
    }
    for (uint32_t index = 0; index < MAX_VECTOR_TERMS && self->codes[index].view_count; index++)
        query_codes_free(&self->codes[index]);
}

span query_block_bytes(const query *self, const block *from)
{
    const bool views = query_has_view_sketches(self), leads = self->measure == MEASURE_HAUSDORFF;
    const summary_part first = !views ? SUMMARY_SHAPE : leads ? SUMMARY_LEAD : SUMMARY_CENTRE;
    const uint8_t *const start = block_summaries(from, first, 0).data;
    word_columns end = block_summaries(from, first, 0);
    if (query_has_shape(self))
        end = block_summaries(from, SUMMARY_SHAPE, from->layout->summary_words);
    else if (views && leads && !self->screen.view_count)
        end = block_summaries(from, SUMMARY_CENTRE, 0);
    else if (views)
        end = block_summaries(from, SUMMARY_RADII, self->sketches[COARSE].radius_count);
    if (!query_has_codes(self))
        return (span){start, (size_t)(end.data - start)};
    const span codes = query_code_bytes(self, from);
    return start == end.data ? codes : (span){start, (size_t)(codes.data - start) + codes.size};
}

/* Sets `out` to the steps that the summaries of the views give. */
static void bound_view_summaries(uint32_t *out, const query *self, const block *from, span ahead)
{
    const query_sketches *const coarse = &self->sketches[COARSE];
    const bool screened = self->screen.view_count;
    if (!query_has_view_sketches(self)) {
        memset(out, 0, from->count * sizeof *out);
    } else if (self->measure == MEASURE_HAUSDORFF && !screened) {
        bound_kernels()->leads(out, coarse, block_summaries(from, SUMMARY_LEAD, 0), ahead);
    } else {
        bound_kernels()->balls(out, screened ? &self->screen : coarse,
                               block_summaries(from, SUMMARY_CENTRE, 0),
                               block_summaries(from, SUMMARY_RADII, 0), self->measure, ahead);
    }
}

/* Adds the steps that the summaries of the shapes give. */
static void bound_shape_summaries(uint32_t *out, const query *self, const block *from, span ahead)
{
    const term *one;
    FOR_EACH_SHAPE_TERM (one, self) {
        const shape_methods *const methods = one->type->shape;
        if (!self->use_sketches || !methods->summary_words)
            continue;
        uint32_t bounds[BLOCK_MAX_OBJECTS];
        methods->summary_bounds(
            bounds, self->shape.of[one->id],
            block_summaries(from, SUMMARY_SHAPE, from->layout->summary_word[one->id]),
            query_has_view_sketches(self) ? (span){0} : ahead);
        for (uint32_t slot = 0; slot < from->count; slot++)
            out[slot] += one->factor * bounds[slot];
    }
}

void query_bound_block(uint32_t *out, const query *self, const block *from, span ahead)
{
    const metric *const distance = &self->distance;
    if (!distance->real) {
        bound_view_summaries(out, self, from, ahead);
        bound_shape_summaries(out, self, from, ahead);
        return;
    }
    uint32_t steps[BLOCK_MAX_OBJECTS];
    query_bound_block_by_codes(out, self, from, ahead);
    if (query_has_view_sketches(self)) {
        /* The greatest minima of two terms may lie in different lines, so they do not add up. */
        const bool additive = self->measure == MEASURE_MEAN || self->measure == MEASURE_BY_VIEW;
        bound_view_summaries(steps, self, from, (span){0});
        for (uint32_t slot = 0; slot < from->count; slot++) {
            const double a = float_of_bits(out[slot]), b = steps[slot] * distance->step;
            out[slot] = key_of_number(distance, (additive ? a + b : MAX(a, b)) * CODE_MARGIN);
        }
    }
    if (query_has_shape(self)) {
        memset(steps, 0, from->count * sizeof *steps);
        bound_shape_summaries(steps, self, from, (span){0});
        for (uint32_t slot = 0; slot < from->count; slot++)
            out[slot] = key_sum(distance, key_of_steps(distance, steps[slot]), out[slot]);
    }
}

void query_bound_table(bound_table *out, const query *self, const view_sketches *fine,
                       const feature_layout *layout)
{
    const size_t size = self->view_count * out->stride;
    if (fine->pivot_count && query_has_view_sketches(self)) {
        bound_kernels()->table(out, &self->sketches[FINE], fine->sketches);
        for (size_t row = 0; self->distance.real && row < size; row += out->stride)
            keys_of_steps(out->entries + row, out->minima.count[COLUMN], &self->distance);
    } else {
        memset(out->entries, 0, size * sizeof *out->entries);
    }
    if (fine->pivot_count)
        query_add_code_bounds(out, self, fine->codes, layout);
    bound_kernels()->minima(out);
}

/* Bounds the measure from the first `count` places. If they are only `some` of those that count,
 * just their own minima tell anything. A table that does not fit is left to stage 3. */
static uint32_t bound_by_table(const query *self, const view_sketches *views, uint32_t count,
                               bool some, const feature_layout *layout)
{
    enum { ENTRIES = 8192 };
    uint32_t entries[ENTRIES], rows[ENTRIES / WORD_LANES], columns[MAX_VIEWS];
    bound_table table = {
        {{rows, columns}, {self->view_count, count}}, entries, ROUND_UP((size_t)count, WORD_LANES)};
    if (self->view_count * table.stride > ENTRIES)
        return 0;
    query_bound_table(&table, self, views, layout);
    table.minima.count[ROW] = some ? 0 : self->view_count;
    return measure_apply(&self->distance, self->measure, &table.minima);
}

/* The pivots are spread over the object, so one of them is nearly as far from the query as any view
 * is. They rule most objects out for a fraction of the table. */
static uint32_t bound_by_codes(const query *self, const view_sketches *views, uint32_t count,
                               const feature_layout *layout, uint32_t limit)
{
    uint32_t bound = 0;
    if (self->use_pivots && self->measure == MEASURE_HAUSDORFF && count > 2 * views->pivot_count)
        bound = bound_by_table(self, views, views->pivot_count, true, layout);
    if (bound > limit)
        return bound;
    const uint32_t whole = bound_by_table(self, views, count, false, layout);
    return MAX(bound, whole);
}

/* In steps, and perhaps weaker once it is above `limit`. */
static uint32_t bound_shape_sketches(const query *self, const object_sketches *object,
                                     uint32_t limit)
{
    uint32_t steps = 0;
    const term *one;
    FOR_EACH_SHAPE_TERM (one, self) {
        const shape_methods *const methods = one->type->shape;
        if (!self->use_sketches || !methods->sketch_size || steps > limit)
            continue;
        const uint8_t *const sketch = object->shape + object->layout->shape_sketch[one->id];
        steps += one->factor * methods->sketch_bound(self->shape.of[one->id], sketch,
                                                     (limit - steps) / one->factor);
    }
    return steps;
}

uint32_t query_bound_sketches(const query *self, const object_sketches *object, uint32_t limit)
{
    const metric *const distance = &self->distance;
    const view_sketches *const views = &object->views;
    const sketched_views stored = query_stored_views(self, views);
    const uint32_t count = stored.count;
    const bool by_codes = query_has_codes(self);
    if (by_codes && distance->count == 1)
        return code_kernels()->views(
            self->codes, views->codes + object->layout->code_offset[FINE][distance->terms->id],
            object->layout->code_size[FINE], count, self->measure, limit);
    const uint32_t most = key_steps_within(distance, limit);
    uint32_t steps = query_has_shape(self) ? bound_shape_sketches(self, object, most) : 0;
    if (steps > most || !(by_codes || query_has_view_sketches(self)))
        return key_of_steps(distance, steps);
    if (by_codes) {
        const uint32_t shape = key_of_steps(distance, steps);
        const uint32_t left = key_left(distance, limit, MIN(shape, limit));
        return key_sum(distance, shape, bound_by_codes(self, views, count, object->layout, left));
    }
    uint32_t more;
    bound_kernels()->views(&more, &self->sketches[FINE], &stored, 1, self->measure, most - steps);
    steps += more;
    return distance->real ? key_of_number(distance, steps * distance->step * CODE_MARGIN) : steps;
}

span query_sketch_bytes(const query *self, const object_sketches *object)
{
    const feature_layout *const layout = object->layout;
    const size_t count = object->views.sketches.count;
    span bytes = {0};
    if (query_has_codes(self))
        bytes = (span){object->views.codes, count * layout->code_size[FINE]};
    else if (query_has_shape(self))
        bytes = (span){object->shape, layout->shape_sketch_size};
    else if (query_has_view_sketches(self))
        bytes = view_sketch_bytes(&object->views, layout, FINE);
    return (span){bytes.data, MIN(bytes.size, SKETCH_PREFETCH_MAX)};
}

uint32_t query_shape_distance(const query *self, const features *object, uint32_t limit)
{
    uint32_t sum = 0;
    const term *one;
    limit = key_steps_within(&self->distance, limit);
    FOR_EACH_SHAPE_TERM (one, self) {
        const uint32_t share = limit == DISTANCE_NONE ? limit : (limit - sum) / one->factor;
        sum += one->factor * one->type->shape->distance(
                                 self->shape.of[one->id],
                                 object->shape + object->layout->offset[one->id], one->part, share);
        if (sum > limit)
            break;
    }
    return key_of_steps(&self->distance, sum);
}
