/* The three stages over one run of blocks.
 *
 * Stage 1 bounds every object, streaming through the summaries once for the whole group of queries.
 * A strict best-first order after that would cost a sort and lose all locality. Instead the objects
 * are taken in a few *bands* of rising bound, each in storage order with its sketches prefetched.
 * Those that pass stage 2 wait in a heap. A few of the best are compared after each band, which
 * brings the radius close to its final value before the wide bands begin. */
#include "index/stripe.h"

#include "index/heap.h"

enum {
    FIRST_BAND = 256, /* objects; each further band is BAND_GROWTH times the last */
    BAND_GROWTH = 4,
    SAMPLES = 2048, /* bounds that the bands' edges are estimated from */
    BUCKETS = 1024, /* of their histogram: 32 for each doubling */
    CHUNK = 4096,   /* positions that are picked from at a time */
    LOOKAHEAD = 8,  /* objects between a prefetch and its use */
    MAX_WAITING = 1 << 16
};

/* One query's way through a stripe. Objects have *positions*: block i has those from starts[i]. */
typedef struct {
    search *run;
    const collection *objects;
    const block *blocks;
    const uint32_t *starts;
    const uint32_t *bounds; /* of each position; DISTANCE_NONE where there is nothing to find */
    uint32_t positions;
    buffer *candidates; /* a heap of bound << 32 | block << SLOT_BITS | slot */
    pairing *table;
    uint64_t sketched, compared, shapes;
} pass;

enum { SLOT_BITS = 10 };
_Static_assert(BLOCK_MAX_OBJECTS <= 1 << SLOT_BITS, "a slot must fit in a candidate's key");

static const block *block_of(const pass *self, uint32_t address)
{
    return &self->blocks[address >> SLOT_BITS];
}

static uint32_t slot_of(uint32_t address)
{
    return address & ((1U << SLOT_BITS) - 1);
}

static status offer(const pass *self, hit *found)
{
    if (found->distance > ranking_radius(&self->run->found))
        return STATUS_OK;
    if (!found->name)
        TRY(self->objects->admit(self->objects->context, found));
    return found->name ? ranking_offer(&self->run->found, found) : STATUS_OK;
}

static status offer_views(const pass *self, hit *found, const features *object)
{
    for (found->place = 0; found->place < self->table->measured.count[COLUMN]; found->place++) {
        found->view = features_number(object, found->place);
        found->distance =
            pairing_view_distance(self->table, found->place, ranking_radius(&self->run->found));
        TRY(offer(self, found));
    }
    return STATUS_OK;
}

/* Stage 3. */
static status compare(pass *self, const block *from, uint32_t slot)
{
    const query *const asker = &self->run->asker;
    const collection *const objects = self->objects;
    const uint32_t radius = ranking_radius(&self->run->found);
    hit found = {.place = MAX_VIEWS, .id = block_id(from, slot), .layout = from->layout};
    features object = {.layout = from->layout};
    if (found.id == self->run->excluded)
        return STATUS_OK;
    self->compared++;
    TRY(block_views(&found.sketches, from, slot));
    if (query_has_shape(asker)) {
        TRY(objects->read_shape(objects->context, &object, found.id));
        found.distance = query_shape_distance(asker, &object, asker->scan ? DISTANCE_NONE : radius);
        self->shapes++;
    }
    if (asker->distance.view_terms && (asker->scan || found.distance <= radius)) {
        TRY(objects->read_views(objects->context, &object, found.id));
        TRY(asker->scan ? pairing_scan(self->table, asker, &object)
                        : pairing_begin(self->table, asker, &object, &found.sketches));
        if (asker->kind == MEASURE_BY_VIEW)
            return offer_views(self, &found, &object);
        const uint64_t sum =
            (uint64_t)found.distance + pairing_distance(self->table, radius - found.distance);
        found.distance = (uint32_t)MIN(sum, DISTANCE_NONE);
    }
    return offer(self, &found);
}

/* Compares up to `count` of the waiting objects, best first. */
static status compare_best(pass *self, uint64_t count)
{
    for (; count > 0 && heap_count(self->candidates); count--) {
        const uint64_t key = heap_pop(self->candidates);
        if (key >> 32 > ranking_radius(&self->run->found))
            self->candidates->size = 0;
        else
            TRY(compare(self, block_of(self, (uint32_t)key), slot_of((uint32_t)key)));
    }
    return STATUS_OK;
}

/* Stage 2. Finding an object's sketches takes one cache miss and reading them another, so the
 * prefetches run two steps ahead. */
static status sketch(pass *self, const uint32_t *addresses, uint32_t count)
{
    const query *const asker = &self->run->asker;
    for (uint32_t step = 0; step < count + 2 * LOOKAHEAD; step++) {
        const uint32_t second = step - LOOKAHEAD, third = second - LOOKAHEAD;
        if (step < count)
            __builtin_prefetch(block_of(self, addresses[step])->extents +
                               sizeof(uint32_t) * slot_of(addresses[step]));
        if (second < count)
            query_prefetch_object(asker, block_of(self, addresses[second]),
                                  slot_of(addresses[second]));
        if (third >= count)
            continue;
        const uint32_t address = addresses[third], radius = ranking_radius(&self->run->found);
        uint32_t bound;
        TRY(query_bound_object(&bound, asker, block_of(self, address), slot_of(address), radius));
        const uint32_t summary =
            self->bounds[self->starts[address >> SLOT_BITS] + slot_of(address)];
        if (bound <= radius)
            TRY(heap_push(self->candidates, (uint64_t)MAX(bound, summary) << 32 | address));
    }
    self->sketched += count;
    return heap_count(self->candidates) > MAX_WAITING ? compare_best(self, UINT64_MAX) : STATUS_OK;
}

static status sketch_band(pass *self, uint32_t low, uint32_t high)
{
    uint32_t addresses[2 * CHUNK], gathered = 0, index = 0;
    for (uint32_t first = 0; first < self->positions; first += CHUNK) {
        high = MIN(high, ranking_radius(&self->run->found));
        if (high < low)
            break;
        const uint32_t end =
            gathered + bound_kernels()->band(addresses + gathered, self->bounds + first,
                                             MIN(self->positions - first, CHUNK), low, high);
        for (; gathered < end; gathered++) {
            const uint32_t position = first + addresses[gathered];
            while (self->starts[index + 1] <= position)
                index++;
            addresses[gathered] = index << SLOT_BITS | (position - self->starts[index]);
        }
        if (gathered >= CHUNK) {
            TRY(sketch(self, addresses, gathered));
            gathered = 0;
        }
    }
    return sketch(self, addresses, gathered);
}

/* The exponent and the first five bits of a float order bounds on a logarithmic scale. */
static uint32_t bucket_of(uint32_t bound)
{
    const float value = (float)((bound >> 1) + 1);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 18) - (127 << 5);
}

static uint32_t bucket_ceiling(uint32_t bucket)
{
    const uint64_t edge = (uint64_t)(33 + bucket % 32) << (bucket / 32) >> 4;
    return (uint32_t)MIN(edge, DISTANCE_NONE - 1);
}

static status search_in_bands(pass *self)
{
    const uint64_t k = self->run->found.k;
    uint32_t low = 0;
    if (k < self->positions / BAND_GROWTH) {
        const uint32_t spacing = self->positions / SAMPLES | 1;
        uint32_t histogram[BUCKETS] = {0};
        for (uint32_t position = 0; position < self->positions; position += spacing)
            histogram[bucket_of(self->bounds[position])] += spacing;
        uint64_t seen = 0, wanted = MAX(MIN(FIRST_BAND, self->positions / 16), BAND_GROWTH * k);
        for (uint32_t bucket = 0; bucket < BUCKETS; bucket++) {
            seen += histogram[bucket];
            const uint32_t high = bucket_ceiling(bucket);
            if (high >= ranking_radius(&self->run->found))
                break;
            if (seen < wanted || high < low)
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
    for (size_t index = 0; index < self->objects->block_count; index++)
        for (uint32_t slot = 0; slot < self->blocks[index].count; slot++)
            TRY(compare(self, &self->blocks[index], slot));
    self->sketched = self->compared;
    return STATUS_OK;
}

/* Stage 1 for one block and query. */
static void bound_block(uint32_t *out, const query *asker, const block *from,
                        const collection *objects)
{
    const uint64_t mask = objects->signature_mask, value = objects->signature_value;
    const uint32_t room = ROUND_UP(from->count, WORD_LANES);
    uint32_t first = 0;
    while (mask && first < from->count && (block_signature(from, first) & mask) != value)
        first++;
    if (first < from->count)
        query_bound_block(out, asker, from);
    for (uint32_t slot = mask ? 0 : from->count; slot < room; slot++)
        if (slot >= from->count || (block_signature(from, slot) & mask) != value)
            out[slot] = DISTANCE_NONE;
}

static status read_blocks(pass *out, uint64_t *object_count, stripe_memory *memory)
{
    const size_t count = out->objects->block_count;
    const stored_block *const stored = out->objects->blocks;
    memory->blocks.size = memory->starts.size = 0;
    block *const blocks = (block *)buffer_extend(&memory->blocks, count * sizeof *blocks);
    uint32_t *const starts =
        (uint32_t *)buffer_extend(&memory->starts, (count + 1) * sizeof *starts);
    if (!blocks || !starts)
        return FAIL_MEMORY();
    starts[0] = 0;
    for (size_t index = 0; index < count; index++) {
        __builtin_prefetch(stored[MIN(index + 2 * (size_t)LOOKAHEAD, count - 1)].bytes.data);
        TRY(block_read(&blocks[index], stored[index].layout, stored[index].bytes));
        starts[index + 1] = starts[index] + ROUND_UP(blocks[index].count, WORD_LANES);
        *object_count += blocks[index].count;
    }
    out->blocks = blocks;
    out->starts = starts;
    out->positions = starts[count];
    return STATUS_OK;
}

status stripe_search(search *const *group, size_t count, const collection *objects,
                     stripe_memory *memory)
{
    pass start = {.objects = objects, .candidates = &memory->candidates, .table = &memory->table};
    uint64_t object_count = 0;
    TRY(read_blocks(&start, &object_count, memory));
    const bool scanning = group[0]->asker.scan;
    memory->bounds.size = 0;
    uint32_t *const bounds = (uint32_t *)buffer_extend(
        &memory->bounds, scanning ? 0 : count * start.positions * sizeof *bounds);
    if (!bounds)
        return FAIL_MEMORY();
    for (size_t index = 0; !scanning && index < objects->block_count; index++) {
        if (index + 1 < objects->block_count)
            query_prefetch_block(&group[0]->asker, &start.blocks[index + 1]);
        for (size_t member = 0; member < count; member++)
            bound_block(bounds + member * start.positions + start.starts[index],
                        &group[member]->asker, &start.blocks[index], objects);
    }
    for (size_t member = 0; member < count; member++) {
        pass self = start;
        self.run = group[member];
        self.bounds = scanning ? NULL : bounds + member * start.positions;
        memory->table.distances = 0;
        TRY(scanning ? scan(&self) : search_in_bands(&self));
        search_counts_add(&self.run->counts,
                          &(search_counts){object_count, self.sketched, self.compared,
                                           self.shapes + memory->table.distances});
    }
    return STATUS_OK;
}

void stripe_memory_free(stripe_memory *memory)
{
    buffer_free(&memory->blocks);
    buffer_free(&memory->starts);
    buffer_free(&memory->bounds);
    buffer_free(&memory->candidates);
    pairing_free(&memory->table);
}
