/* Bounding the vector terms of a query by codes.
 *
 * In many dimensions a ball around an object's vectors is too wide to rule anything out, so stage 1
 * reads the coarse code of every view. The Hausdorff distance needs less: it is at least the
 * distance from any one stored view to the query's nearest, so the first place is enough. */
#include "index/query_vectors.h"

#include "base/prefetch.h"

#include <math.h>

/* The query's views, and the codes of other places, that are bounded at a time. */
enum { ROWS = 8, CHUNK = 512 };

static uint32_t code_terms(const query *self)
{
    return query_has_codes(self) ? self->distance.view_terms - self->distance.sketch_terms : 0;
}

static const term *vector_term(const query *self, uint32_t index)
{
    return &self->distance.terms[self->distance.sketch_terms + index];
}

status query_prepare_codes(query *self)
{
    for (uint32_t index = 0; index < self->distance.view_terms - self->distance.sketch_terms;
         index++) {
        const term *const one = vector_term(self, index);
        TRY(query_codes_prepare(&self->codes[index], (const double *)self->views.of[one->id],
                                self->view_count, self->own_layout.list.at[one->id].dimensions,
                                one->coefficient));
    }
    return STATUS_OK;
}

static void bound_tiles(code_bounds out, const query *self, code_tiles tiles,
                        const feature_layout *layout, span *ahead)
{
    memset(out.entries, 0, out.count * out.stride * sizeof *out.entries);
    for (uint32_t index = 0; index < code_terms(self); index++)
        code_kernels()->coarse(out, &self->codes[index], tiles,
                               layout->code_offset[COARSE][vector_term(self, index)->id], ahead);
}

/* Where an object's codes start among those of the other places. */
static size_t others_before(const block *from, uint32_t slot)
{
    return (size_t)(block_extent(from, slot) >> 8) - slot;
}

/* Lowers each object's entries, which come from its first place, by its other places. */
static void lower_by_other_places(code_bounds nearest, const query *self, const block *from,
                                  span *ahead)
{
    uint32_t entries[ROWS * CHUNK], slot = 0;
    const code_tiles all = from->other_codes;
    for (size_t first = 0; first < all.count; first += CHUNK) {
        const size_t end = MIN(first + CHUNK, all.count),
                     stride = ROUND_UP(end - first, TILE_CODES);
        bound_tiles((code_bounds){entries, stride, nearest.first, nearest.count}, self,
                    (code_tiles){all.data + first * all.size, end - first, all.size}, from->layout,
                    ahead);
        for (; slot < from->count; slot++) {
            const size_t start = others_before(from, slot), next = others_before(from, slot + 1);
            const size_t last =
                self->stored_pivots_only ? start + (block_extent(from, slot) & 0xff) - 1 : next;
            for (size_t row = 0; row < nearest.count; row++) {
                uint32_t least = nearest.entries[row * nearest.stride + slot];
                for (size_t item = MAX(start, first); item < MIN(last, end); item++)
                    least = MIN(least, entries[row * stride + item - first]);
                nearest.entries[row * nearest.stride + slot] = least;
            }
            if (next > end)
                break;
        }
    }
}

static bool first_places_suffice(const query *self, const block *from)
{
    return self->measure == MEASURE_HAUSDORFF && from->other_codes.count > 0;
}

void query_bound_block_by_codes(uint32_t *out, const query *self, const block *from, span ahead)
{
    const bool firsts_only = first_places_suffice(self, from);
    const set_measure measure = firsts_only ? MEASURE_BY_VIEW : self->measure;
    uint32_t entries[ROWS * BLOCK_MAX_OBJECTS];
    memset(out, measure == MEASURE_BY_VIEW ? 0xff : 0, block_lanes(from) * sizeof *out);
    for (uint32_t first = 0; first < self->view_count; first += ROWS) {
        const code_bounds nearest = {entries, ROUND_UP((size_t)from->count, TILE_CODES), first,
                                     MIN(self->view_count - first, ROWS)};
        bound_tiles(nearest, self, from->first_codes, from->layout, &ahead);
        if (!firsts_only)
            lower_by_other_places(nearest, self, from, &ahead);
        for (size_t row = 0; row < nearest.count; row++)
            code_kernels()->fold(out, entries + row * nearest.stride, from->count, measure,
                                 1.0f / (float)self->view_count);
    }
    prefetch(ahead);
}

span query_code_bytes(const query *self, const block *from)
{
    const size_t count = first_places_suffice(self, from) ? from->count : from->view_count;
    return (span){from->first_codes.data, count * from->first_codes.size};
}

void query_add_code_bounds(const bound_table *out, const query *self, const uint8_t *codes,
                           const feature_layout *layout)
{
    for (uint32_t index = 0; index < code_terms(self); index++)
        code_kernels()->fine((code_bounds){out->entries, out->stride, 0, self->view_count},
                             &self->codes[index],
                             codes + layout->code_offset[FINE][vector_term(self, index)->id],
                             layout->code_size[FINE], out->minima.count[COLUMN]);
}

float query_table_looseness(const query *self, const view_sketches *fine,
                            const feature_layout *layout)
{
    if (!fine->pivot_count || !query_has_codes(self) || self->distance.view_terms > 1 ||
        self->measure > MEASURE_DIRECTED)
        return INFINITY;
    return query_codes_looseness(self->codes,
                                 fine->codes + layout->code_offset[FINE][vector_term(self, 0)->id],
                                 layout->code_size[FINE], (uint32_t)fine->sketches.count);
}
