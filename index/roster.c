/* A roster stands in for the collection, and answers from memory what that would look up. */
#include "index/roster.h"

#include "base/parallel.h"
#include "index/compare.h"

#include <stdlib.h>

typedef struct {
    block_slot at;
    hit named;
    span records[2]; /* of its views and of its shape */
} entry;

typedef struct {
    search *const *searches;
    size_t search_count;
    const collection *objects;
    search_work *work;
    block *blocks;
    buffer entries;
    uint64_t object_count;
} roster;

/* The entries that one thread is comparing. */
typedef struct {
    const collection *objects;
    const entry *first;
} wave_entries;

static const entry *entry_of(const wave_entries *wave, uint64_t id)
{
    const entry *found = wave->first;
    while (found->named.id != id)
        found++;
    return found;
}

static status locate(void *context, span *out, uint64_t id, bool shape)
{
    *out = entry_of(context, id)->records[shape];
    return STATUS_OK;
}

static status admit(void *context, hit *found)
{
    const entry *const known = entry_of(context, found->id);
    found->name = known->named.name;
    found->label = known->named.label;
    return STATUS_OK;
}

static status blame(void *context, status result, uint64_t id)
{
    const collection *const objects = ((const wave_entries *)context)->objects;
    return objects->blame(objects->context, result, id);
}

static status enrol(roster *self, block_slot at)
{
    const collection *const objects = self->objects;
    entry found = {.at = at, .named.id = block_id(at.from, at.slot)};
    if ((block_signature(at.from, at.slot) & objects->signature_mask) != objects->signature_value ||
        !collection_passes(objects, found.named.id))
        return STATUS_OK;
    TRY(objects->admit(objects->context, &found.named));
    if (!found.named.name)
        return STATUS_OK;
    TRY(objects->locate(objects->context, &found.records[0], found.named.id, false));
    if (at.from->layout->shapes)
        TRY(objects->locate(objects->context, &found.records[1], found.named.id, true));
    buffer_put(&self->entries, &found, sizeof found);
    return buffer_status(&self->entries);
}

static status enrol_all(roster *self)
{
    const stored_block *const stored = self->objects->blocks;
    if (!(self->blocks = calloc(self->objects->block_count + 1, sizeof *self->blocks)))
        return FAIL_MEMORY();
    for (size_t index = 0; index < self->objects->block_count; index++) {
        block *const from = &self->blocks[index];
        TRY(block_open(from, &stored[index]));
        self->object_count += block_population(from);
        for (uint32_t slot = 0; slot < from->count; slot++)
            if (!block_has_tombstone(from, slot))
                TRY(enrol(self, (block_slot){from, slot}));
    }
    return STATUS_OK;
}

static status rank_one(void *context, size_t index, uint32_t worker)
{
    const roster *const self = context;
    cancellation cancel = {self->work, worker, index, self->search_count, 0};
    const entry *const entries = (const entry *)self->entries.data;
    const size_t total = self->entries.size / sizeof(entry);
    wave_entries known = {.objects = self->objects};
    const collection in_memory = {
        .context = &known, .locate = locate, .blame = blame, .admit = admit};
    hausdorff_table table = {0};
    comparer exact = {
        .run = self->searches[index], .objects = &in_memory, .table = &table, .cancel = &cancel};
    status result = STATUS_OK;
    for (size_t first = 0; result == STATUS_OK && first < total; first += WAVE) {
        const size_t size = MIN(total - first, WAVE);
        candidate wave[WAVE];
        known.first = entries + first;
        for (size_t place = 0; place < size; place++)
            wave[place] = (candidate){known.first[place].at, 0};
        result = compare_wave(&exact, wave, size);
    }
    search_counts_add(&exact.run->counts,
                      &(search_counts){self->object_count, exact.compared, exact.compared,
                                       exact.shapes + table.distances});
    hausdorff_free(&table);
    return result;
}

status roster_run(search *const *searches, size_t count, const collection *objects,
                  search_work *work)
{
    roster self = {.searches = searches, .search_count = count, .objects = objects, .work = work};
    status result = enrol_all(&self);
    if (result == STATUS_OK)
        result = parallel_for(count, parallel_threads(work->threads), rank_one, &self);
    free(self.blocks);
    buffer_free(&self.entries);
    return result;
}
