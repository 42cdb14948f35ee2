/* Reading the chosen cells on threads, and comparing the members that no bound rules out. */
#include "index/cells/range.h"

#include "base/parallel.h"
#include "base/prefetch.h"
#include "index/compare.h"

enum {
    BURST = 32,       /* cells whose pages are asked for at once */
    TASK_CELLS = 512, /* enough to repay starting a thread */
    SAMPLED_CELLS = 24,
    /* Fetching a point from anywhere in the file takes as long as streaming this many more bytes.
     */
    FETCH_BYTES = 700
};

typedef struct {
    search *run;
    const cell_index *cells;
    const collection *objects;
    const cancellation *cancel;
    chosen_cells chosen;
    size_t count; /* of those */
} range;

/* One task's way through some of the cells. */
typedef struct {
    const range *of;
    comparer exact;
    bool counting; /* the members that are left are only counted */
    uint64_t read, left;
    buffer bounds, points;
    const uint8_t *tags[STORE_POINTS_MAX]; /* of the members that wait for their next bound */
    size_t waiting;
} sweep;

static status compare_waiting(sweep *self)
{
    const range *const of = self->of;
    const search *const run = of->run;
    hit hits[STORE_POINTS_MAX];
    size_t count = 0, kept = 0;
    for (size_t index = 0; index < self->waiting; index++) {
        const uint64_t tag = load_u64(self->tags[index]);
        if (tag_takes_part(tag, of->cells, of->objects) &&
            !(run->skips && run->skips(run->skip_context, tag_id(tag))))
            hits[count++] = (hit){.id = tag_id(tag), .layout = tag_layout(tag, of->cells)};
    }
    self->waiting = 0;
    TRY(range_bound_hits(hits, count, &self->points, run, of->cells, of->objects));
    for (size_t index = 0; index < count; index++)
        if (hits[index].distance <= ranking_radius(&run->found)) {
            hits[kept] = hits[index];
            hits[kept++].distance = 0;
        }
    for (size_t first = 0; first < kept; first += LOCATE_MAX)
        TRY(compare_objects(&self->exact, hits + first, MIN(kept - first, LOCATE_MAX)));
    return STATUS_OK;
}

static status search_cell(sweep *self, const cell *members, float centroid_distance, span ahead)
{
    const search *const run = self->of->run;
    const size_t room = ROUND_UP(members->count + 1, TILE_CODES);
    if (!buffer_reserve(&self->bounds, 2 * room * sizeof(uint32_t)))
        return FAIL_MEMORY();
    uint32_t *const bounds = (uint32_t *)self->bounds.data, *const items = bounds + room;
    memset(bounds + room - TILE_CODES, 0, TILE_CODES * sizeof *bounds);
    range_bound_members(bounds, &run->asked, &self->of->cells->space, members, centroid_distance,
                        ahead);
    uint32_t left =
        bound_kernels()->band(items, bounds, (uint32_t)room, 0, ranking_radius(&run->found));
    while (left > 0 && items[left - 1] >= members->count)
        left--;
    self->read += members->count;
    self->left += left;
    for (uint32_t index = 0; index < left && !self->counting; index++) {
        self->tags[self->waiting] = members->tags + items[index] * sizeof(uint64_t);
        __builtin_prefetch(self->tags[self->waiting]);
        if (++self->waiting == STORE_POINTS_MAX)
            TRY(compare_waiting(self));
    }
    return STATUS_OK;
}

/* Takes `count` of the chosen cells, `step` apart. */
static status search_burst(sweep *self, size_t first, size_t count, size_t step)
{
    const range *const of = self->of;
    const cell_store *const store = &of->cells->lists->store;
    uint64_t numbers[BURST] = {0};
    span bytes[BURST + 1] = {0};
    cell found[BURST];
    TRY(cancellation_check(self->exact.cancel));
    for (size_t index = 0; index < count; index++)
        numbers[index] = ((const uint64_t *)of->chosen.numbers.data)[first + index * step];
    TRY(store->get(store->context, bytes, numbers, count));
    for (size_t index = 0; index < count; index++) {
        TRY(cell_read(&found[index], &of->cells->space, bytes[index]));
        bytes[index] = range_member_bytes(&found[index], &of->cells->space);
    }
    prefetch_pages(bytes, count);
    prefetch(bytes[0]);
    for (size_t index = 0; index < count; index++)
        TRY(search_cell(self, &found[index],
                        ((const float *)of->chosen.distances.data)[first + index * step],
                        bytes[index + 1]));
    return STATUS_OK;
}

static status search_task(void *context, size_t task, uint32_t worker)
{
    const range *const of = context;
    hausdorff_table table = {0};
    cancellation cancel = *of->cancel;
    cancel.worker += worker;
    sweep self = {
        of, .exact = {.run = of->run, .objects = of->objects, .table = &table, .cancel = &cancel}};
    const size_t end = MIN((task + 1) * TASK_CELLS, of->count);
    status result = STATUS_OK;
    for (size_t first = task * TASK_CELLS; result == STATUS_OK && first < end; first += BURST)
        result = search_burst(&self, first, MIN(end - first, BURST), 1);
    if (result == STATUS_OK)
        result = compare_waiting(&self);
    search_counts_add(&of->run->counts,
                      &(search_counts){0, self.read, self.exact.compared, table.distances});
    buffer_free(&self.bounds);
    buffer_free(&self.points);
    hausdorff_free(&table);
    return result;
}

/* Witnesses are as long as what blocks have, and lie anywhere, so half of them must be spared. For
 * vectors it matters how many members are left, which a few cells show. */
static status weigh_against_blocks(bool *better, const range *of)
{
    const cell_space *const space = &of->cells->space;
    const double share = (double)of->count / of->cells->cell_count;
    if (space->family != SPACE_VECTOR || of->count == 0) {
        *better = share <= 0.5;
        return STATUS_OK;
    }
    cancellation cancel = *of->cancel;
    sweep sample = {of, .exact.cancel = &cancel, .counting = true};
    const size_t count = MIN(of->count, SAMPLED_CELLS);
    const status result = search_burst(&sample, 0, count, of->count / count);
    const double left = (double)sample.left / (double)MAX(sample.read, 1);
    *better = share * (space->scored_size + left * (space->point_size + FETCH_BYTES)) <=
              space->centroid_size;
    buffer_free(&sample.bounds);
    return result;
}

static status search_range(bool *answered, range *self, uint32_t threads)
{
    search *const run = self->run;
    TRY(range_choose_cells(&self->chosen, &run->asked, self->cells, ranking_radius(&run->found)));
    self->count = self->chosen.numbers.size / sizeof(uint64_t);
    TRY(weigh_against_blocks(answered, self));
    if (!*answered)
        return STATUS_OK;
    run->counts.objects += self->cells->object_count;
    const size_t tasks = ROUND_UP(self->count, TASK_CELLS) / TASK_CELLS;
    return parallel_for(tasks, tasks > 2 ? parallel_threads(threads) : 1, search_task, self);
}

status range_search(bool *answered, search *run, const cell_index *cells, const collection *objects,
                    const cancellation *cancel, uint32_t threads)
{
    range self = {.run = run, .cells = cells, .objects = objects, .cancel = cancel};
    const status result = search_range(answered, &self, threads);
    buffer_free(&self.chosen.numbers);
    buffer_free(&self.chosen.distances);
    return result;
}
