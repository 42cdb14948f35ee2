/* Bounding and comparing candidates. They lie anywhere in the file, so each step is taken for many
 * at a time, and asks for what the next will read. */
#include "index/cells/candidates.h"

#include "base/heap.h"
#include "base/prefetch.h"

enum { BURST = READING_TAGS_MAX, LOOKAHEAD_BYTES = 4096, USUAL_CANDIDATES = 256 };

typedef struct {
    uint64_t id;
    uint32_t score;
    uint32_t estimate; /* the bound; once it is compared, the distance less the mean gap */
    bool queued;
    object_sketches sketches;
} cell_candidate;

static cell_candidate *candidate_at(const cell_candidates *self, uint64_t key)
{
    return (cell_candidate *)self->list.data + (uint32_t)key;
}

size_t candidates_count(const cell_candidates *self)
{
    return self->list.size / sizeof(cell_candidate);
}

bool candidates_are_affordable(const cell_candidates *self, double points, double count)
{
    const double read =
        (double)self->reading->earlier + MIN(points, (double)self->reading->cells->point_count);
    const double taken = count + 4 * (double)self->exact.compared;
    return read * self->rule->point_cost + taken * self->rule->candidate_cost <= self->rule->budget;
}

/* No estimate above this is among the watched. */
static uint32_t watched_limit(const cell_candidates *self)
{
    return heap_count(&self->best) < self->rule->bounds
               ? DISTANCE_NONE - 1
               : (uint32_t)(~heap_least(&self->best) >> 32);
}

static status watch(cell_candidates *self, size_t index)
{
    const uint64_t key = ~((uint64_t)candidate_at(self, index)->estimate << 32 | index);
    const bool full = heap_count(&self->best) >= self->rule->bounds;
    if (full && key <= heap_least(&self->best))
        return STATUS_OK;
    self->entrants++;
    if (!full)
        return heap_push(&self->best, key);
    heap_sink((uint64_t *)self->best.data, heap_count(&self->best), 0, key);
    return STATUS_OK;
}

static uint32_t *slot_for(const cell_candidates *self, uint64_t id)
{
    uint32_t *const slots = (uint32_t *)self->slots.data;
    const size_t mask = self->slots.size / sizeof *slots - 1;
    size_t at = (id * UINT64_C(0x9e3779b97f4a7c15)) >> 32 & mask;
    while (slots[at] && candidate_at(self, slots[at] - 1)->id != id)
        at = (at + 1) & mask;
    return &slots[at];
}

/* Keeps the hash table at most a quarter full. */
static status make_slots(cell_candidates *self, size_t count)
{
    size_t size = MAX(self->slots.size, USUAL_CANDIDATES);
    while (size < 4 * count * sizeof(uint32_t))
        size *= 4;
    if (size == self->slots.size)
        return STATUS_OK;
    if (!buffer_extend(&self->slots, size - self->slots.size))
        return FAIL_MEMORY();
    memset(self->slots.data, 0, size);
    for (uint32_t index = 0; index < candidates_count(self); index++)
        *slot_for(self, candidate_at(self, index)->id) = index + 1;
    return STATUS_OK;
}

/* Lists the points' objects, each once and with its lowest score. */
static status enlist(cell_candidates *self, const scored_positions *points)
{
    const cell_index *const cells = self->reading->cells;
    const bool repeats = self->reread || cells->point_count > cells->object_count;
    uint64_t tags[BURST];
    reading_tags(tags, self->reading, points->positions, points->count);
    if (!buffer_reserve(&self->list, points->count * sizeof(cell_candidate)))
        return FAIL_MEMORY();
    if (repeats)
        TRY(make_slots(self, candidates_count(self) + points->count));
    for (size_t index = 0; index < points->count; index++) {
        const feature_layout *const layout = tag_layout(tags[index], cells);
        uint32_t *const slot = repeats ? slot_for(self, tag_id(tags[index])) : &(uint32_t){0};
        if (!layout)
            return FAIL(STATUS_DAMAGED, "a cell of the index is damaged");
        if (*slot) {
            uint32_t *const score = &candidate_at(self, *slot - 1)->score;
            *score = MIN(*score, points->scores[index]);
            continue;
        }
        *candidate_at(self, candidates_count(self)) = (cell_candidate){
            .id = tag_id(tags[index]), .score = points->scores[index], .sketches.layout = layout};
        self->list.size += sizeof(cell_candidate);
        *slot = (uint32_t)candidates_count(self);
    }
    return STATUS_OK;
}

static status bound_burst(cell_candidates *self, const scored_positions *points)
{
    const query *const asked = &self->exact.run->asked;
    const collection *const objects = self->exact.objects;
    const size_t first = candidates_count(self);
    TRY(cancellation_check(self->exact.cancel));
    TRY(enlist(self, points));
    const size_t count = candidates_count(self) - first;
    if (count == 0)
        return STATUS_OK;
    cell_candidate *const fresh = candidate_at(self, first);
    uint64_t ids[BURST];
    object_sketches sketches[BURST];
    span bytes[BURST];
    for (size_t index = 0; index < count; index++) {
        ids[index] = fresh[index].id;
        sketches[index].layout = fresh[index].sketches.layout;
    }
    TRY(objects->locate_sketches(objects->context, sketches, asked, ids, count));
    for (size_t index = 0; index < count; index++)
        bytes[index] = query_sketch_bytes(asked, &sketches[index]);
    prefetch_pages(bytes, count);
    for (size_t index = 0, fetched = 0, ahead = 0; index < count; ahead -= bytes[index++].size) {
        for (; fetched < count && ahead < LOOKAHEAD_BYTES; ahead += bytes[fetched++].size)
            prefetch(bytes[fetched]);
        fresh[index].sketches = sketches[index];
        fresh[index].estimate = query_bound_sketches(asked, &sketches[index], watched_limit(self));
        TRY(watch(self, first + index));
    }
    return STATUS_OK;
}

status candidates_add(cell_candidates *self, const scored_positions *points)
{
    const size_t known = self->taken.size;
    if (!buffer_extend(&self->taken, scores_count(&self->reading->points) - known) ||
        !buffer_reserve(&self->list, (known ? 0 : USUAL_CANDIDATES) * sizeof(cell_candidate)) ||
        !buffer_reserve(&self->waiting, USUAL_CANDIDATES * sizeof(uint64_t)) ||
        !buffer_reserve(&self->best, (known ? 0 : USUAL_CANDIDATES) * sizeof(uint64_t)))
        return FAIL_MEMORY();
    memset(self->taken.data + known, 0, self->taken.size - known);
    for (uint32_t next = 0; next < points->count;) {
        uint32_t scores[BURST] = {0}, positions[BURST] = {0}, count = 0;
        for (; next < points->count && count < BURST; next++) {
            const uint32_t position = positions[count] = points->positions[next];
            scores[count] = points->scores[next];
            count += !self->taken.data[position];
            self->taken.data[position] = true;
        }
        TRY(bound_burst(self, &(scored_positions){scores, positions, count}));
    }
    return STATUS_OK;
}

/* No bound above this is likely to belong to a distance within the radius. */
static uint32_t useful_limit(const cell_candidates *self)
{
    const search *const run = self->exact.run;
    const metric *const distance = &run->asked.distance;
    const uint32_t radius = ranking_radius(&run->found);
    const double left = key_number(distance, radius) - stopping_least_gap(self->rule, &self->gaps);
    return radius >= DISTANCE_NONE - 1 ? radius : key_of_number(distance, MAX(left, 0));
}

/* Only distances that were computed without a radius are known in full. */
static void learn(cell_candidates *self, cell_candidate *one, uint32_t found, bool in_full)
{
    const metric *const distance = &self->exact.run->asked.distance;
    const double gap = key_number(distance, found) - key_number(distance, one->estimate);
    if (in_full)
        self->gaps = (bound_gaps){self->gaps.count + 1, self->gaps.sum + gap,
                                  self->gaps.squares + gap * gap};
    const double mean = self->gaps.sum / MAX(self->gaps.count, 1);
    one->estimate = key_of_number(distance, MAX(key_number(distance, found) - mean, 0));
}

/* The first wave fills the ranking. Later ones are small, since each may shrink the radius. */
static status compare_next_wave(bool *more, cell_candidates *self)
{
    const search *const run = self->exact.run;
    const uint32_t limit = useful_limit(self);
    const bool filling = self->exact.compared < self->rule->hits;
    const size_t most = filling ? MIN(self->rule->hits - self->exact.compared, LOCATE_MAX) : WAVE;
    cell_candidate *members[LOCATE_MAX];
    hit wave[LOCATE_MAX];
    size_t count = 0;
    while (count < most && heap_count(&self->waiting) &&
           heap_least(&self->waiting) >> 32 <= limit) {
        cell_candidate *const one = members[count] = candidate_at(self, heap_pop(&self->waiting));
        wave[count] =
            (hit){.id = one->id, .layout = one->sketches.layout, .sketches = one->sketches.views};
        count += one->id != run->excluded;
    }
    *more = count > 0;
    TRY(compare_objects(&self->exact, wave, count));
    for (size_t index = 0; index < count && run->asked.measure != MEASURE_BY_VIEW; index++)
        learn(self, members[index], wave[index].distance, filling);
    return STATUS_OK;
}

static status compare_up_to(cell_candidates *self, uint32_t limit)
{
    const uint32_t useful = useful_limit(self), most = MIN(limit, useful);
    for (size_t index = 0; index < candidates_count(self); index++) {
        cell_candidate *const one = candidate_at(self, index);
        if (one->estimate <= most && !one->queued) {
            one->queued = true;
            TRY(heap_push(&self->waiting, (uint64_t)one->estimate << 32 | index));
        }
    }
    for (bool more = true; more;)
        TRY(compare_next_wave(&more, self));
    return STATUS_OK;
}

status candidates_compare(cell_candidates *self)
{
    const size_t count = candidates_count(self);
    /* The watched bounds fill the ranking. Of the rest, few are then worth a place in the queue. */
    TRY(compare_up_to(self, watched_limit(self)));
    TRY(compare_up_to(self, DISTANCE_NONE - 1));
    /* Where bounds say little, the distances now show which candidates were the best. */
    if (self->exact.compared < MAX(count / 2, 2 * self->rule->bounds))
        return STATUS_OK;
    self->best.size = 0;
    for (size_t index = 0; index < count; index++)
        TRY(watch(self, index));
    return STATUS_OK;
}

double candidates_disorder(const cell_candidates *self, const scored_positions *points)
{
    const uint64_t *const keys = (const uint64_t *)self->best.data;
    double squares = 0;
    for (size_t index = 0; index < heap_count(&self->best); index++) {
        const double rank = score_kernels()->rank(points, candidate_at(self, ~keys[index])->score);
        squares += rank * rank;
    }
    return stopping_disorder(squares, heap_count(&self->best));
}

void candidates_free(cell_candidates *self)
{
    buffer_free(&self->list);
    buffer_free(&self->taken);
    buffer_free(&self->slots);
    buffer_free(&self->waiting);
    buffer_free(&self->best);
}
