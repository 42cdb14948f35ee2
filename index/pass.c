/* Stage 2 of a search: objects meet ever longer sketches, and each sifts those that the last left.
 */
#include "index/pass.h"

#include "base/heap.h"

enum {
    LOOKAHEAD = 8,      /* objects between a prefetch and its use */
    COARSE_AT_ONCE = 4, /* objects whose coarse sketches are bounded in one call */
    COARSE_LOOKAHEAD = LOOKAHEAD + COARSE_AT_ONCE / 2 /* from the first of those */
};

/* Keeps the addresses that their leads do not rule out, where stage 1 has used a screen instead. */
static uint32_t sift_leads(const pass *self, uint32_t *addresses, uint32_t count)
{
    const uint32_t radius = ranking_radius(&self->run->found);
    uint32_t kept = 0;
    for (uint32_t first = 0; first < count; first += BURST) {
        const uint32_t size = MIN(count - first, BURST), *const burst = addresses + first;
        word_columns leads[BURST];
        uint32_t bounds[BURST];
        for (uint32_t index = 0; index < size; index++) {
            const block_slot at = slot_at(self, burst[index]);
            leads[index] = block_summaries(at.from, SUMMARY_LEAD, 0);
            leads[index].data += (size_t)at.slot * WORD_BYTES;
        }
        bound_kernels()->scattered_leads(bounds, &self->run->asked.sketches[COARSE], leads, size);
        for (uint32_t index = 0; index < size; index++) {
            addresses[kept] = burst[index];
            kept += bounds[index] <= radius;
        }
    }
    return kept;
}

/* Keeps the addresses that coarse sketches do not rule out. */
static status sift_coarse(pass *self, uint32_t *addresses, uint32_t *count)
{
    const query *const asked = &self->run->asked;
    const uint32_t most = key_steps_within(&asked->distance, ranking_radius(&self->run->found));
    const uint32_t total = *count;
    uint32_t kept = 0;
    for (uint32_t first = 0; first < total; first += BURST) {
        const uint32_t size = MIN(total - first, BURST), *const burst = addresses + first;
        TRY(cancellation_check(self->exact.cancel));
        span bytes[BURST];
        sketched_views objects[BURST];
        uint32_t bounds[BURST], unverified = 0;
        for (uint32_t index = 0; index < size; index++) {
            const block_slot at = slot_at(self, burst[index]);
            view_sketches views;
            TRY(block_views(&views, at.from, at.slot, COARSE));
            objects[index] = query_stored_views(asked, &views);
            bytes[index] = view_sketch_bytes(&views, at.from->layout, COARSE);
            unverified |= block_parts(at.from, bytes[index]) & ~at.from->verified;
        }
        ask_for_pages(self, bytes, size);
        for (uint32_t index = 0; unverified && index < size; index++)
            TRY(block_verify(slot_at(self, burst[index]).from, bytes[index]));
        for (uint32_t index = 0, fetched = 0; index < size; index += COARSE_AT_ONCE) {
            for (; fetched < MIN(index + COARSE_LOOKAHEAD, size); fetched++)
                prefetch(
                    (span){bytes[fetched].data, MIN(bytes[fetched].size, SKETCH_PREFETCH_MAX)});
            bound_kernels()->views(bounds + index, &asked->sketches[COARSE], objects + index,
                                   MIN(size - index, COARSE_AT_ONCE), asked->measure, most);
        }
        for (uint32_t index = 0; index < size; index++) {
            addresses[kept] = burst[index];
            kept += bounds[index] <= most;
        }
    }
    *count = kept;
    return STATUS_OK;
}

/* What query_bound_sketches reads. `prefetched` is all of that for most queries. */
static inline status verify_sketches(const query *asked, const block *from,
                                     const object_sketches *object, span prefetched)
{
    if (!query_has_shape(asked) && !query_has_codes(asked) && prefetched.size < SKETCH_PREFETCH_MAX)
        return block_verify(from, prefetched);
    if (query_has_shape(asked))
        TRY(block_verify(from, (span){object->shape, from->layout->shape_sketch_size}));
    if (!query_has_view_sketches(asked) && !query_has_codes(asked))
        return STATUS_OK;
    return block_verify_views(from, &object->views);
}

/* Puts those that fine sketches do not rule out in the heap. */
static status sift_fine(pass *self, const uint32_t *addresses, uint32_t count)
{
    const query *const asked = &self->run->asked;
    const uint32_t radius = ranking_radius(&self->run->found);
    for (uint32_t first = 0; first < count; first += BURST) {
        const uint32_t size = MIN(count - first, BURST);
        TRY(cancellation_check(self->exact.cancel));
        span bytes[BURST];
        object_sketches objects[BURST];
        for (uint32_t index = 0; index < size; index++) {
            TRY(block_sketches(&objects[index], slot_at(self, addresses[first + index])));
            bytes[index] = query_sketch_bytes(asked, &objects[index]);
        }
        ask_for_pages(self, bytes, size);
        for (uint32_t index = 0, fetched = 0; index < size; index++) {
            while (fetched < MIN(index + LOOKAHEAD, size))
                prefetch(bytes[fetched++]);
            const uint32_t address = addresses[first + index];
            TRY(verify_sketches(asked, slot_at(self, address).from, &objects[index], bytes[index]));
            const uint32_t bound = query_bound_sketches(asked, &objects[index], radius);
            if (bound <= radius)
                TRY(heap_push(self->candidates, (uint64_t)bound << 32 | address));
        }
    }
    return STATUS_OK;
}

static uint32_t drop_skipped(const pass *self, uint32_t *addresses, uint32_t count)
{
    uint32_t kept = 0;
    for (uint32_t index = 0; index < count; index++) {
        const block_slot at = slot_at(self, addresses[index]);
        const uint64_t id = block_id(at.from, at.slot);
        addresses[kept] = addresses[index];
        kept += collection_passes(self->objects, id) &&
                !(self->run->skips && self->run->skips(self->run->skip_context, id));
    }
    return kept;
}

/* Coarse sketches can rule nothing out before there is a radius, and little without the
 * terms of a shape. */
status pass_sift(pass *self, uint32_t *addresses, uint32_t count)
{
    const query *const asked = &self->run->asked;
    if (self->run->skips || self->objects->most_pass)
        count = drop_skipped(self, addresses, count);
    if (asked->screen.view_count && asked->measure == MEASURE_HAUSDORFF)
        count = sift_leads(self, addresses, count);
    self->sketched += count;
    if (query_has_view_sketches(asked) && !query_has_shape(asked) &&
        ranking_radius(&self->run->found) < DISTANCE_NONE - 1)
        TRY(sift_coarse(self, addresses, &count));
    return sift_fine(self, addresses, count);
}
