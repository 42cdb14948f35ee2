/* Preparing a query, and summing the bounds of its view terms and its shape terms. */
#include "index/query.h"

#include "base/prefetch.h"

#include <stdlib.h>

/* Sketches beyond this are long enough for the processor to see the stream by itself. */
enum { PREFETCH_MAX = 2048 };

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
    out->words = malloc((size_t)out->word_count * out->view_count * sizeof *out->words);
    if (!out->words)
        return FAIL_MEMORY();
    const feature_layout *const own = self->own.layout;
    for (uint32_t place = 0; place < out->view_count; place++) {
        uint8_t sketch[MAX_SKETCH_WORDS * WORD_BYTES];
        view_sketch(sketch, features_view(&self->own, place), own, self->distance.members, tier);
        uint64_t *to = out->words + place;
        FOR_EACH_DESCRIPTOR (id, self->distance.members & own->views)
            for (uint32_t word = 0; word < descriptors[id]->view->sketch_forms[tier]->words;
                 word++, to += out->view_count)
                *to = load_u64(sketch + (own->view_word[tier][id] + word) * WORD_BYTES);
    }
    return STATUS_OK;
}

status query_prepare(query *self, const feature_layout *stored)
{
    self->view_count = self->own_pivots_only ? self->own.pivot_count : self->own.view_count;
    self->views = self->shape = (probes){0};
    memset(self->sketches, 0, sizeof self->sketches);
    const view_list views = {self->own.layout, self->own.views, self->view_count};
    TRY(probes_prepare(&self->views, views, self->distance.members));
    TRY(probes_prepare_shape(&self->shape, &self->own, self->distance.members));
    for (sketch_tier tier = COARSE; self->use_sketches && tier < SKETCH_TIERS; tier++)
        TRY(sketch_query(self, stored, tier));
    return STATUS_OK;
}

void query_free(query *self)
{
    probes_free(&self->views);
    probes_free(&self->shape);
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++) {
        free(self->sketches[tier].words);
        self->sketches[tier].words = NULL;
    }
}

span query_block_bytes(const query *self, const block *from)
{
    const bool views = query_has_view_sketches(self), leads = self->measure == MEASURE_HAUSDORFF;
    const summary_part first = !views ? SUMMARY_SHAPE : leads ? SUMMARY_LEAD : SUMMARY_CENTRE;
    const uint8_t *const start = block_summaries(from, first, 0).data;
    word_columns end = block_summaries(from, first, 0);
    if (query_has_shape(self))
        end = block_summaries(from, SUMMARY_SHAPE, from->layout->summary_words);
    else if (views && leads)
        end = block_summaries(from, SUMMARY_CENTRE, 0);
    else if (views)
        end = block_summaries(from, SUMMARY_RADII, self->sketches[COARSE].radius_count);
    return (span){start, (size_t)(end.data - start)};
}

void query_bound_block(uint32_t *out, const query *self, const block *from, span ahead)
{
    const query_sketches *const coarse = &self->sketches[COARSE];
    if (!query_has_view_sketches(self)) {
        memset(out, 0, from->count * sizeof *out);
    } else if (self->measure == MEASURE_HAUSDORFF) {
        bound_kernels()->leads(out, coarse, block_summaries(from, SUMMARY_LEAD, 0), ahead);
    } else {
        bound_kernels()->balls(out, coarse, block_summaries(from, SUMMARY_CENTRE, 0),
                               block_summaries(from, SUMMARY_RADII, 0), self->measure, ahead);
    }
    const term *one;
    FOR_EACH_SHAPE_TERM (one, self) {
        const shape_methods *const methods = descriptors[one->id]->shape;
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

status query_bound_object(uint32_t *out, const query *self, block_slot object, sketch_tier tier,
                          uint32_t limit)
{
    const block *const from = object.from;
    *out = 0;
    const term *one;
    FOR_EACH_SHAPE_TERM (one, self) {
        const shape_methods *const methods = descriptors[one->id]->shape;
        if (!self->use_sketches || !methods->sketch_size)
            continue;
        const uint8_t *const sketch =
            block_shape_sketch(from, object.slot) + from->layout->shape_sketch[one->id];
        *out += one->factor * methods->sketch_bound(self->shape.of[one->id], sketch,
                                                    (limit - *out) / one->factor);
        if (*out > limit)
            return STATUS_OK;
    }
    if (query_has_view_sketches(self)) {
        view_sketches views;
        TRY(block_views(&views, from, object.slot, tier));
        const uint32_t count =
            self->stored_pivots_only ? views.pivot_count : (uint32_t)views.sketches.count;
        *out += bound_kernels()->views(&self->sketches[tier], views.sketches, count, self->measure,
                                       limit - *out);
    }
    return STATUS_OK;
}

span query_object_bytes(const query *self, block_slot object, sketch_tier tier)
{
    const feature_layout *const layout = object.from->layout;
    view_sketches views;
    span bytes = {0};
    if (query_has_shape(self))
        bytes = (span){block_shape_sketch(object.from, object.slot), layout->shape_sketch_size};
    else if (query_has_view_sketches(self) &&
             block_views(&views, object.from, object.slot, tier) == STATUS_OK)
        bytes = (span){views.sketches.data,
                       views.sketches.count * layout->view_words[tier] * WORD_BYTES};
    return (span){bytes.data, MIN(bytes.size, PREFETCH_MAX)};
}

uint32_t query_shape_distance(const query *self, const features *object, uint32_t limit)
{
    uint32_t sum = 0;
    const term *one;
    FOR_EACH_SHAPE_TERM (one, self) {
        const uint32_t share = limit == DISTANCE_NONE ? limit : (limit - sum) / one->factor;
        sum += one->factor * descriptors[one->id]->shape->distance(
                                 self->shape.of[one->id],
                                 object->shape + object->layout->offset[one->id], one->part, share);
        if (sum > limit)
            break;
    }
    return sum;
}
