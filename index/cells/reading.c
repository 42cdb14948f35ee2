/* Putting cells in order a few at a time, and fetching each while the one before is scored. */
#include "index/cells/reading.h"

#include "base/heap.h"
#include "base/prefetch.h"

enum {
    FIRST_CELLS = 48, /* that are queued; then as many again as have been */
    BURST = 32        /* cells whose pages are asked for at once */
};

/* What there is room for from the start. */
enum { USUAL_CELLS = 256, USUAL_POINTS = 30000 };

typedef struct {
    const uint8_t *tags;
    size_t first, end; /* of its members' positions */
} read_cell;

static status score_centroids(cell_reading *self)
{
    for (const cell_list *list = self->cells->lists; list < self->cells->lists + 2; list++) {
        const size_t sheets = sheet_count(list->count);
        uint32_t *const scores = scores_extend(&self->centroids, list->count, SHEET_CELLS);
        if (!scores)
            return FAIL_MEMORY();
        prefetch_pages(list->sheets, sheets);
        for (size_t sheet = 0; sheet < sheets; sheet++)
            scorer_run(scores + sheet * SHEET_CELLS, self->scorer, list->sheets[sheet].data,
                       SHEET_CELLS, sheet + 1 < sheets ? list->sheets[sheet + 1] : (span){0});
    }
    return STATUS_OK;
}

status reading_start(cell_reading *self, const point_scorer *scorer)
{
    self->scorer = scorer;
    self->earlier += scores_count(&self->points);
    scores_clear(&self->centroids);
    scores_clear(&self->points);
    self->waiting.size = self->read.size = self->queued = self->next_score = 0;
    if (!buffer_reserve(&self->points.list, USUAL_POINTS * sizeof(uint32_t)) ||
        !buffer_reserve(&self->read, USUAL_CELLS * sizeof(read_cell)) ||
        !buffer_reserve(&self->waiting, USUAL_CELLS * sizeof(uint64_t)))
        return FAIL_MEMORY();
    return score_centroids(self);
}

static status queue_more_cells(cell_reading *self)
{
    scored_positions nearest;
    TRY(score_kernels()->lowest(&nearest, &self->centroids, MAX(2.0 * self->queued, FIRST_CELLS)));
    if (nearest.count <= self->queued)
        return FAIL(STATUS_DAMAGED, "a centroid of the index is damaged");
    uint32_t highest = 0;
    for (uint32_t at = 0; at < nearest.count; at++) {
        highest = MAX(highest, nearest.scores[at]);
        if (nearest.scores[at] >= self->next_score)
            TRY(heap_push(&self->waiting,
                          (uint64_t)nearest.scores[at] << 32 | nearest.positions[at]));
    }
    self->queued = nearest.count;
    self->next_score = highest + 1;
    return STATUS_OK;
}

/* The cells of the second list are numbered on from those of the first. */
static const cell_list *list_of(const cell_index *cells, uint64_t number)
{
    return &cells->lists[number >= cells->lists->count];
}

static status score_members(cell_reading *self, const cell *members, uint32_t number, span ahead)
{
    const cell_list *const list = list_of(self->cells, number);
    const uint32_t own = list == self->cells->lists ? number : number - self->cells->lists->count;
    const float centroid =
        scorer_centroid_distance(self->scorer, list->sheets[own / SHEET_CELLS].data, own,
                                 ((const uint32_t *)self->centroids.list.data)[number]);
    const size_t first = scores_count(&self->points);
    uint32_t *const scores = scores_extend(&self->points, members->count, TILE_CODES);
    read_cell *const entry = (read_cell *)buffer_extend(&self->read, sizeof *entry);
    if (!scores || !entry)
        return FAIL_MEMORY();
    *entry = (read_cell){members->tags, first, first + members->count};
    scorer_run_members(scores, self->scorer, list->space, members, centroid, ahead);
    for (size_t item = 0; self->cells->selective && item < members->count; item++)
        if (!tag_takes_part(cell_tag_at(members, item), self->cells, self->objects))
            scores[item] = DISTANCE_NONE;
    return STATUS_OK;
}

static size_t cells_left(const cell_reading *self)
{
    return self->cells->cell_count - self->read.size / sizeof(read_cell);
}

bool reading_is_complete(const cell_reading *self)
{
    return cells_left(self) == 0;
}

static status get_cells(span *out, const cell_index *cells, const uint64_t *numbers, size_t count)
{
    uint64_t first = 0;
    for (const cell_list *list = cells->lists; list < cells->lists + 2; first += list++->count) {
        uint64_t own[BURST];
        size_t indexes[BURST], taken = 0;
        span found[BURST];
        for (size_t index = 0; list->count && index < count; index++) {
            indexes[taken] = index;
            own[taken] = numbers[index] - first;
            taken += own[taken] < list->count;
        }
        if (taken > 0)
            TRY(list->store.get(list->store.context, found, own, taken));
        for (size_t at = 0; at < taken; at++)
            out[indexes[at]] = found[at];
    }
    return STATUS_OK;
}

static status read_burst(cell_reading *self, size_t count)
{
    const cell_index *const cells = self->cells;
    uint64_t numbers[BURST] = {0};
    for (size_t index = 0; index < count; index++) {
        if (heap_count(&self->waiting) == 0)
            TRY(queue_more_cells(self));
        self->last_score = (uint32_t)(heap_least(&self->waiting) >> 32);
        numbers[index] = (uint32_t)heap_pop(&self->waiting);
    }
    cell found[BURST];
    span bytes[BURST + 1] = {0};
    TRY(get_cells(bytes, cells, numbers, count));
    for (size_t index = 0; index < count; index++) {
        TRY(cell_read(&found[index], list_of(cells, numbers[index])->space, bytes[index]));
        const uint8_t *const end = cells->selective ? found[index].witnesses : found[index].tags;
        bytes[index].size = (size_t)(end - bytes[index].data);
    }
    prefetch_pages(bytes, count);
    prefetch(bytes[0]);
    for (size_t index = 0; index < count; index++)
        TRY(score_members(self, &found[index], (uint32_t)numbers[index], bytes[index + 1]));
    return STATUS_OK;
}

status reading_advance(cell_reading *self, double wanted)
{
    const double cells_per_point = self->cells->cell_count / (double)self->cells->point_count;
    while (scores_count(&self->points) < wanted && !reading_is_complete(self)) {
        const double missing = (wanted - scores_count(&self->points)) * cells_per_point + 1;
        TRY(read_burst(self, MIN((size_t)MIN(missing, BURST), cells_left(self))));
    }
    return STATUS_OK;
}

double reading_usual_score(const cell_reading *self)
{
    enum { SAMPLES = 32 };
    const uint32_t *const scores = (const uint32_t *)self->centroids.list.data;
    double sum = 0;
    for (size_t index = 0; index < SAMPLES; index++)
        sum += score_number(&self->cells->space, scores[index * self->cells->cell_count / SAMPLES]);
    return sum / SAMPLES;
}

void reading_tags(uint64_t *out, const cell_reading *self, const uint32_t *positions, size_t count)
{
    const read_cell *within = (const read_cell *)self->read.data;
    const uint8_t *places[READING_TAGS_MAX];
    for (size_t index = 0; index < count; index++) {
        while (within->end <= positions[index])
            within++;
        places[index] = within->tags + (positions[index] - within->first) * sizeof *out;
    }
    /* In a loop of their own, the loads wait for memory together. */
    for (size_t index = 0; index < count; index++)
        out[index] = load_u64(places[index]);
}

void reading_free(cell_reading *self)
{
    scores_free(&self->centroids);
    scores_free(&self->points);
    buffer_free(&self->waiting);
    buffer_free(&self->read);
}
