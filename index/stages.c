/* The three stages over one run of blocks.
 *
 * Stage 1 bounds every object, streaming through the summaries once for the whole group of queries.
 * A strict best-first order after that would cost a sort and lose all locality. Instead the objects
 * are taken in a few *bands* of rising bound, each in storage order with its sketches prefetched.
 * Those that pass stage 2 wait in a heap. A few of the best are compared after each band, which
 * brings the radius close to its final value before the wide bands begin. */
#include "index/stages.h"

#include "base/heap.h"
#include "index/pass.h"

enum {
    FIRST_BAND = 256, /* objects; each further band is BAND_GROWTH times the last */
    BAND_GROWTH = 8,
    SAMPLES = 2048, /* bounds that the bands' edges are estimated from */
    BUCKETS = 1024, /* of their histogram: 128 for each doubling */
    CHUNK = 4096,   /* positions that are picked from at a time */
    BLOCKS_AHEAD = 1,
    HEADS_AT_ONCE = 64,
    MAX_WAITING = 1 << 16
};

/* Stage 3 for about `count` of the waiting objects, best first. */
static status compare_best(pass *self, uint64_t count)
{
    for (uint64_t done = 0; done < count && heap_count(self->candidates); done += WAVE) {
        candidate wave[WAVE];
        size_t size = 0;
        while (size < WAVE && heap_count(self->candidates)) {
            const uint64_t key = heap_pop(self->candidates);
            if (key >> 32 > ranking_radius(&self->run->found))
                self->candidates->size = 0;
            else
                wave[size++] = (candidate){slot_at(self, (uint32_t)key), (uint32_t)(key >> 32)};
        }
        TRY(compare_wave(&self->exact, wave, size));
    }
    return STATUS_OK;
}

static status sketch(pass *self, uint32_t *addresses, uint32_t count)
{
    TRY(pass_sift(self, addresses, count));
    return heap_count(self->candidates) > MAX_WAITING ? compare_best(self, UINT64_MAX) : STATUS_OK;
}

static status sketch_band(pass *self, uint32_t low, uint32_t high)
{
    uint32_t addresses[2 * CHUNK], gathered = 0;
    for (uint32_t first = 0; first < self->positions; first += CHUNK) {
        high = MIN(high, ranking_radius(&self->run->found));
        if (high < low)
            break;
        const uint32_t end =
            gathered + bound_kernels()->band(addresses + gathered, self->bounds + first,
                                             MIN(self->positions - first, CHUNK), low, high);
        for (; gathered < end; gathered++) {
            const uint32_t position = first + addresses[gathered];
            addresses[gathered] = self->addresses[position / WORD_LANES] + position % WORD_LANES;
        }
        if (gathered >= CHUNK) {
            TRY(sketch(self, addresses, gathered));
            gathered = 0;
        }
    }
    return sketch(self, addresses, gathered);
}

/* A histogram of a sample of the bounds, on a logarithmic scale that ends at the greatest. */
typedef struct {
    uint32_t counts[BUCKETS];
    uint32_t ceilings[BUCKETS]; /* the greatest bound that was seen in each bucket */
} histogram;

/* The exponent and the first seven bits of a float order bounds on a logarithmic scale. */
static uint32_t logarithm(uint32_t bound, bool real)
{
    return (real ? bound : float_bits((float)bound)) >> 16;
}

static void sample_bounds(histogram *out, const pass *self)
{
    const bool real = self->run->asked.distance.real;
    const uint32_t spacing = self->positions / SAMPLES | 1;
    uint32_t samples[2 * SAMPLES], count = 0, greatest = 0;
    for (uint32_t position = 0; position < self->positions; position += spacing) {
        samples[count] = self->bounds[position];
        count += samples[count] != DISTANCE_NONE;
    }
    for (uint32_t index = 0; index < count; index++)
        greatest = MAX(greatest, samples[index]);
    const uint32_t top = logarithm(greatest, real);
    memset(out, 0, sizeof *out);
    for (uint32_t index = 0; index < count; index++) {
        const uint32_t bucket =
            BUCKETS - 1 - MIN(top - logarithm(samples[index], real), BUCKETS - 1);
        out->counts[bucket] += spacing;
        out->ceilings[bucket] = MAX(out->ceilings[bucket], samples[index]);
    }
}

static status search_in_bands(pass *self)
{
    const uint64_t k = self->run->found.k;
    uint32_t low = 0;
    if (k < self->positions / BAND_GROWTH && !self->run->knows_radius) {
        histogram sampled;
        sample_bounds(&sampled, self);
        uint64_t seen = 0, wanted = MAX(MIN(FIRST_BAND, self->positions / 16), 4 * k);
        for (uint32_t bucket = 0; bucket < BUCKETS; bucket++) {
            seen += sampled.counts[bucket];
            const uint32_t high = sampled.ceilings[bucket];
            if (high >= ranking_radius(&self->run->found))
                break;
            if (seen < wanted || !sampled.counts[bucket])
                continue;
            TRY(sketch_band(self, low, high));
            TRY(compare_best(self, 2 * k));
            low = high + 1;
            wanted = seen * BAND_GROWTH;
        }
    }
    TRY(sketch_band(self, low, DISTANCE_NONE - 1));
    return compare_best(self, UINT64_MAX);
}

static status scan(pass *self)
{
    for (const block *from = self->blocks; from < self->blocks + self->objects->block_count;
         from++) {
        for (uint32_t slot = 0; slot < from->count;) {
            candidate wave[WAVE];
            size_t size = 0;
            for (; size < WAVE && slot < from->count; slot++)
                if (!block_has_tombstone(from, slot) &&
                    collection_passes(self->objects, block_id(from, slot)))
                    wave[size++] = (candidate){{from, slot}, 0};
            TRY(compare_wave(&self->exact, wave, size));
        }
    }
    self->sketched = self->exact.compared;
    return STATUS_OK;
}

/* Gives each slot 0 if its id passes and otherwise DISTANCE_NONE. Returns whether any passes. */
static bool mark_rejected(uint32_t *restrict out, const block *from, span passing)
{
    uint32_t all = DISTANCE_NONE;
    for (uint32_t slot = 0; slot < from->count; slot++) {
        const uint64_t id = block_id(from, slot);
        const uint32_t byte = passing.data[MIN(id / 8, passing.size - 1)];
        all &= out[slot] = (byte >> id % 8 & 1) - 1;
    }
    return all == 0;
}

/* Stage 1 for one block and query. */
static status bound_block(uint32_t *out, const query *asked, const block *from, span ahead,
                          const collection *objects)
{
    const uint64_t mask = objects->signature_mask, value = objects->signature_value;
    const uint32_t lanes = block_lanes(from);
    const bool by_id = objects->passing.data && !objects->most_pass;
    uint32_t rejected[BLOCK_MAX_OBJECTS];
    if (by_id && !mark_rejected(rejected, from, objects->passing)) {
        memset(out, 0xff, lanes * sizeof *out);
        return STATUS_OK;
    }
    uint32_t first = 0;
    while (mask && first < from->count && (block_signature(from, first) & mask) != value)
        first++;
    if (first < from->count) {
        TRY(block_verify(from, query_block_bytes(asked, from)));
        query_bound_block(out, asked, from, ahead);
    }
    for (uint32_t slot = 0; by_id && slot < from->count; slot++)
        out[slot] |= rejected[slot];
    for (uint32_t slot = mask ? 0 : from->count; slot < lanes; slot++)
        if (slot >= from->count || (block_signature(from, slot) & mask) != value)
            out[slot] = DISTANCE_NONE;
    for (size_t at = 0; at < from->tombstones.size; at++)
        for (uint32_t bits = from->tombstones.data[at]; bits; bits &= bits - 1)
            out[8 * at + (size_t)__builtin_ctz(bits)] = DISTANCE_NONE;
    return STATUS_OK;
}

/* Stage 1 for a burst of blocks. Each query's bounds follow those of the one before. */
static status bound_blocks(uint32_t *out, search *const *group, size_t count, const pass *over,
                           size_t first)
{
    const size_t size = MIN(over->objects->block_count - first, BURST);
    span bytes[BURST + BLOCKS_AHEAD] = {0};
    for (size_t index = 0; index < size; index++)
        bytes[index] = query_block_bytes(&group[0]->asked, &over->blocks[first + index]);
    ask_for_pages(over, bytes, size);
    for (size_t index = 0; index < size; index++)
        for (size_t member = 0; member < count; member++)
            TRY(bound_block(out + member * over->positions + over->starts[first + index],
                            &group[member]->asked, &over->blocks[first + index],
                            member ? (span){0} : bytes[index + BLOCKS_AHEAD], over->objects));
    return STATUS_OK;
}

/* The extents are copied side by side: in the file, each look at one would cost a page walk. */
static status gather_extents(buffer *out, block *blocks, size_t count)
{
    size_t size = 0;
    for (const block *from = blocks; from < blocks + count; from++)
        size += block_extents_size(from);
    out->size = 0;
    uint8_t *next = buffer_extend(out, size);
    if (!next)
        return FAIL_MEMORY();
    for (block *from = blocks; from < blocks + count; next += block_extents_size(from++))
        from->extents = memcpy(next, from->extents, block_extents_size(from));
    return STATUS_OK;
}

static status list_addresses(pass *out, buffer *memory)
{
    memory->size = 0;
    uint32_t *next = (uint32_t *)buffer_extend(memory, out->positions / WORD_LANES * sizeof *next);
    if (!(out->addresses = next))
        return FAIL_MEMORY();
    for (uint32_t index = 0; index < out->objects->block_count; index++)
        for (uint32_t slot = 0; slot < out->blocks[index].count; slot += WORD_LANES)
            *next++ = index << SLOT_BITS | slot;
    return STATUS_OK;
}

static status read_blocks(pass *out, uint64_t *object_count, stages_memory *memory)
{
    const size_t count = out->objects->block_count;
    const stored_block *const stored = out->objects->blocks;
    memory->blocks.size = memory->starts.size = 0;
    block *const blocks = (block *)buffer_extend(&memory->blocks, count * sizeof *blocks);
    uint32_t *const starts =
        (uint32_t *)buffer_extend(&memory->starts, (count + 1) * sizeof *starts);
    if (!blocks || !starts)
        return FAIL_MEMORY();
    const stored_block *const sample = &stored[count / 2];
    out->on_disk = block_verified_parts(sample) == 0 && read_ahead_is_needed(sample->bytes.data);
    for (size_t index = 0; out->on_disk && index < count; index++)
        read_ahead(&(span){stored[index].bytes.data, 1}, 1);
    starts[0] = 0;
    for (size_t index = 0; index < count; index++) {
        if (index % HEADS_AT_ONCE == 0)
            for (size_t next = index; next < MIN(index + HEADS_AT_ONCE, count); next++) {
                __builtin_prefetch(stored[next].bytes.data);
                __builtin_prefetch(stored[next].verified);
            }
        TRY(block_open(&blocks[index], &stored[index]));
        starts[index + 1] = starts[index] + block_lanes(&blocks[index]);
        *object_count += block_population(&blocks[index]);
        prefetch((span){blocks[index].extents, block_extents_size(&blocks[index])});
    }
    out->blocks = blocks;
    out->starts = starts;
    out->positions = starts[count];
    TRY(list_addresses(out, &memory->addresses));
    return gather_extents(&memory->extents, blocks, count);
}

status stages_search(search *const *group, size_t count, const collection *objects,
                     stages_memory *memory, cancellation *cancel)
{
    pass start = {.objects = objects, .candidates = &memory->candidates};
    uint64_t object_count = 0;
    TRY(read_blocks(&start, &object_count, memory));
    const bool scanning = group[0]->asked.scan;
    memory->bounds.size = 0;
    uint32_t *const bounds = (uint32_t *)buffer_extend(
        &memory->bounds, scanning ? 0 : count * start.positions * sizeof *bounds);
    if (!bounds)
        return FAIL_MEMORY();
    for (size_t first = 0; !scanning && first < objects->block_count; first += BURST) {
        TRY(cancellation_check(cancel));
        TRY(bound_blocks(bounds, group, count, &start, first));
    }
    for (size_t member = 0; member < count; member++) {
        pass self = start;
        self.run = group[member];
        self.exact = (comparer){
            .run = self.run, .objects = objects, .table = &memory->table, .cancel = cancel};
        self.bounds = scanning ? NULL : bounds + member * start.positions;
        memory->table.distances = 0;
        TRY(scanning ? scan(&self) : search_in_bands(&self));
        search_counts_add(&self.run->counts,
                          &(search_counts){object_count, self.sketched, self.exact.compared,
                                           self.exact.shapes + memory->table.distances});
    }
    return STATUS_OK;
}

void stages_memory_free(stages_memory *memory)
{
    buffer_free(&memory->blocks);
    buffer_free(&memory->starts);
    buffer_free(&memory->addresses);
    buffer_free(&memory->extents);
    buffer_free(&memory->bounds);
    buffer_free(&memory->candidates);
    hausdorff_free(&memory->table);
}
