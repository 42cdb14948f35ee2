/* Preparing a query, and summing the bounds of its view terms and its shape terms. */
#include "index/query.h"

#include <stdlib.h>

/* Sketches beyond this are long enough for the processor to see the stream by itself. */
enum { PREFETCH_MAX = 1024 };

#define FOR_EACH_SHAPE_TERM(one, self)                                                             \
    for ((one) = (self)->distance.terms + (self)->distance.view_terms;                             \
         (one) < (self)->distance.terms + (self)->distance.count; (one)++)

/* Weights are rounded down to 15 bits, which keeps the bound below the distance. */
static void weigh_words(query_sketches *out, const metric *distance, const layout *stored)
{
    uint32_t greatest = 0;
    uint64_t slack = 0;
    for (const term *one = distance->terms; one < distance->terms + distance->view_terms; one++) {
        const view_methods *const methods = descriptors[one->id]->view;
        slack += (uint64_t)one->factor * methods->sketch_slack;
        for (uint32_t word = 0; word < methods->sketch_words; word++, out->word_count++) {
            out->positions[out->word_count] = stored->word[one->id] + word;
            out->weights[out->word_count] = one->factor * methods->sketch_gains[word];
            greatest = MAX(greatest, out->weights[out->word_count]);
        }
    }
    while (greatest >> out->shift > INT16_MAX)
        out->shift++;
    for (uint32_t word = 0; word < out->word_count; word++)
        out->weights[word] >>= out->shift;
    out->slack = (uint32_t)MIN(slack, UINT32_MAX);
}

static status sketch_query(query *self, const layout *stored)
{
    query_sketches *const out = &self->sketches;
    out->view_count = self->view_count;
    weigh_words(out, &self->distance, stored);
    if (out->word_count == 0)
        return STATUS_OK;
    out->words = malloc((size_t)out->word_count * out->view_count * sizeof *out->words);
    if (!out->words)
        return FAIL_MEMORY();
    const layout *const own = self->own.layout;
    for (uint32_t place = 0; place < out->view_count; place++) {
        uint8_t sketch[MAX_SKETCH_WORDS * WORD_BYTES];
        view_sketch(sketch, features_view(&self->own, place), own, self->distance.members);
        uint64_t *to = out->words + place;
        FOR_EACH_DESCRIPTOR (id, self->distance.members & own->views)
            for (uint32_t word = 0; word < descriptors[id]->view->sketch_words;
                 word++, to += out->view_count)
                *to = load_u64(sketch + (own->word[id] + word) * WORD_BYTES);
    }
    return STATUS_OK;
}

status query_prepare(query *self, const layout *stored)
{
    self->view_count = self->own_pivots_only ? self->own.pivot_count : self->own.view_count;
    self->views = self->shape = (probes){0};
    self->sketches = (query_sketches){0};
    const view_list views = {self->own.layout, self->own.views, self->view_count};
    TRY(probes_prepare(&self->views, views, self->distance.members));
    TRY(probes_prepare_shape(&self->shape, &self->own, self->distance.members));
    return self->use_sketches ? sketch_query(self, stored) : STATUS_OK;
}

void query_free(query *self)
{
    probes_free(&self->views);
    probes_free(&self->shape);
    free(self->sketches.words);
    self->sketches.words = NULL;
}

void query_bound_block(uint32_t *out, const query *self, const block *from)
{
    if (self->sketches.word_count == 0)
        memset(out, 0, from->count * sizeof *out);
    else if (self->kind == MEASURE_HAUSDORFF)
        bound_kernels()->leads(out, &self->sketches, block_summaries(from, SUMMARY_LEAD, 0));
    else
        bound_kernels()->boxes(out, &self->sketches, block_summaries(from, SUMMARY_LOW, 0),
                               block_summaries(from, SUMMARY_HIGH, 0), self->kind);
    const term *one;
    FOR_EACH_SHAPE_TERM (one, self) {
        const shape_methods *const methods = descriptors[one->id]->shape;
        if (!self->use_sketches || !methods->summary_words)
            continue;
        uint32_t bounds[BLOCK_MAX_OBJECTS];
        methods->summary_bounds(bounds, self->shape.of[one->id],
                                block_summaries(from, SUMMARY_SHAPE, from->layout->word[one->id]));
        for (uint32_t slot = 0; slot < from->count; slot++)
            out[slot] += one->factor * bounds[slot];
    }
}

void query_prefetch_block(const query *self, const block *from)
{
    const size_t column = (size_t)from->count * WORD_BYTES;
    const size_t part = from->layout->view_words * column;
    if (self->sketches.word_count && self->kind == MEASURE_HAUSDORFF)
        prefetch(block_summaries(from, SUMMARY_LEAD, 0).data, part);
    else if (self->sketches.word_count)
        prefetch(block_summaries(from, SUMMARY_LOW, 0).data, 2 * part);
    if (query_has_shape(self) && from->layout->summary_words)
        prefetch(block_summaries(from, SUMMARY_SHAPE, 0).data,
                 from->layout->summary_words * column);
}

status query_bound_object(uint32_t *out, const query *self, const block *from, uint32_t slot,
                          uint32_t limit)
{
    *out = 0;
    const term *one;
    FOR_EACH_SHAPE_TERM (one, self) {
        const shape_methods *const methods = descriptors[one->id]->shape;
        if (!self->use_sketches || !methods->sketch_size)
            continue;
        const uint8_t *const sketch =
            block_shape_sketch(from, slot) + from->layout->shape_sketch[one->id];
        *out += one->factor * methods->sketch_bound(self->shape.of[one->id], sketch,
                                                    (limit - *out) / one->factor);
        if (*out > limit)
            return STATUS_OK;
    }
    if (self->sketches.word_count) {
        view_sketches views;
        TRY(block_views(&views, from, slot));
        const uint32_t count =
            self->stored_pivots_only ? views.pivot_count : (uint32_t)views.sketches.count;
        *out += bound_kernels()->views(&self->sketches, views.sketches, count, self->kind,
                                       limit - *out);
    }
    return STATUS_OK;
}

void query_prefetch_object(const query *self, const block *from, uint32_t slot)
{
    view_sketches views;
    if (self->sketches.word_count && block_views(&views, from, slot) == STATUS_OK)
        prefetch(views.sketches.data,
                 MIN(views.sketches.count * from->layout->view_words * WORD_BYTES, PREFETCH_MAX));
    if (query_has_shape(self) && from->layout->shape_sketch_size)
        prefetch(block_shape_sketch(from, slot),
                 MIN(from->layout->shape_sketch_size, PREFETCH_MAX));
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
