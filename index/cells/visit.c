/* Reading cells and comparing their members until the stopping rule of visit.h holds. */
#include "index/cells/visit.h"

#include "base/heap.h"
#include "base/prefetch.h"
#include "index/compare.h"

#include <math.h>
#include <stdlib.h>

enum {
    FEWEST_NEAREST = 10,       /* a smaller k counts as this */
    HITS_WATCHED = 2,          /* times k: the hits whose ranks tell how many to compare */
    SCORES_WATCHED = 8,        /* times k: the best scores, whose positions tell how much to read */
    FEWEST_CELLS = 6,          /* that are read */
    FIRST_CELLS = 16,          /* that are put in order; then twice as many each time */
    POINTS_PER_COMPARISON = 64 /* that take as long to read as one object takes to compare */
};

/* What an exact search asks of the cells, which only tell it its radius. */
static const double recall_for_radius = 0.9;

/* A cell that has been read. */
typedef struct {
    const uint8_t *tags;
    size_t end; /* of its members' positions */
} read_cell;

typedef struct {
    search *run;
    const cell_index *cells;
    comparer exact;
    point_scorer scorer;
    double position_multiple, rank_multiple;

    buffer centroid_scores;
    buffer cell_order; /* score << 32 | number, of the nearest cells */
    buffer read;       /* a read_cell for each of the first of those */
    buffer scores;     /* of each position; DISTANCE_NONE where the filter rejects the object */
    buffer compared;   /* a bool for each position */
    buffer best;       /* the scores that were last wanted for comparing */
    buffer picked, order;
    uint64_t comparisons;
} visit;

/* Both orders have long tails: the share that is missed falls as a power of the multiple. The
 * constants were fitted to the hardest of the queries for tuning; see docs/search.md. */
static void choose_multiples(visit *self)
{
    const double missed = 1 - (self->run->recall > 0 ? self->run->recall : recall_for_radius);
    self->position_multiple = 1.75 * pow(missed, -0.325);
    /* A point stands for a whole object, so it says less about the nearest of one of its views. */
    const bool whole = 2 * self->run->asked.view_count >= self->cells->mean_views;
    self->rank_multiple = whole ? 1.6 * pow(missed, -0.245) : 1.8 * pow(missed, -0.28);
    /* Sets of vectors with distant means can still hold near vectors, which lengthens the tail. */
    if (self->cells->space.family == SPACE_VECTOR && self->cells->mean_views > 1 &&
        self->run->asked.measure != MEASURE_HAUSDORFF)
        self->rank_multiple *= MAX(pow(missed / 0.1, -0.18), 1);
}

/* The worse an order is, the longer its tail. That grows fastest for the means of sets of vectors.
 */
static double ranks_needed(const visit *self, double mean_rank, double watched)
{
    const double ideal = (watched + 1) / 2;
    const double power = self->cells->space.family == SPACE_VECTOR ? 1.5 : 1.25;
    return self->rank_multiple * ideal * pow(MAX(mean_rank / ideal, 1), power);
}

static uint32_t count_of(const buffer *values)
{
    return (uint32_t)(values->size / sizeof(uint32_t));
}

static uint32_t count_at_most(const buffer *scores, uint32_t limit)
{
    return bound_kernels()->count((const uint32_t *)scores->data, count_of(scores), limit);
}

/* A score that at least `wanted` do not exceed, and few more; or the widest limit. */
static uint32_t threshold_for(const visit *self, const buffer *scores, double wanted)
{
    const uint32_t *const all = (const uint32_t *)scores->data;
    if (wanted >= count_of(scores))
        return DISTANCE_NONE - 1;
    uint32_t low = all[bound_kernels()->lowest(all, count_of(scores))], high = DISTANCE_NONE - 1;
    /* The wanted scores lie near the lowest, so steps start at a quarter of that, and double. The
     * scores of vectors are the bits of floats. */
    uint64_t step = self->cells->space.family == SPACE_VECTOR ? 1 << 21 : low / 4 + 1;
    for (; low < high; step = MIN(2 * step, UINT32_MAX)) {
        const uint32_t middle = low + (uint32_t)MIN((high - low) / 2, step);
        const uint32_t count = count_at_most(scores, middle);
        if (count < wanted)
            low = middle + 1;
        else if (count > wanted * 1.0625 + 1)
            high = middle;
        else
            return middle;
    }
    return high;
}

/* Lists the positions of the scores from `low` to `high` in `self->picked`. */
static status pick(visit *self, const buffer *scores, uint32_t low, uint32_t high)
{
    self->picked.size = 0;
    uint32_t *const out = (uint32_t *)buffer_extend(&self->picked, scores->size + CACHE_LINE);
    if (!out)
        return FAIL_MEMORY();
    self->picked.size = sizeof *out * bound_kernels()->band(out, (const uint32_t *)scores->data,
                                                            count_of(scores), low, high);
    return STATUS_OK;
}

/* Appends score << 32 | position for each picked position, in rising order. */
static status append_in_order(buffer *out, const buffer *picked, const buffer *scores)
{
    const size_t count = count_of(picked);
    uint64_t *const keys = (uint64_t *)buffer_extend(out, count * sizeof *keys);
    if (!keys)
        return FAIL_MEMORY();
    for (size_t index = 0; index < count; index++) {
        const uint32_t position = ((const uint32_t *)picked->data)[index];
        keys[index] = (uint64_t)((const uint32_t *)scores->data)[position] << 32 | position;
    }
    heap_sort(keys, count);
    return STATUS_OK;
}

static status score_centroids(visit *self)
{
    const cell_index *const cells = self->cells;
    const size_t sheets = sheet_count(cells->cell_count);
    uint32_t *const scores =
        (uint32_t *)buffer_extend(&self->centroid_scores, sheets * SHEET_CELLS * sizeof *scores);
    if (!scores)
        return FAIL_MEMORY();
    for (size_t sheet = 0; sheet < sheets; sheet++)
        scorer_run(scores + sheet * SHEET_CELLS, &self->scorer, cells->sheets[sheet].data,
                   SHEET_CELLS, sheet + 1 < sheets ? cells->sheets[sheet + 1] : (span){0});
    self->centroid_scores.size = cells->cell_count * sizeof *scores;
    return STATUS_OK;
}

static status order_more_cells(visit *self)
{
    const size_t ordered = self->cell_order.size / sizeof(uint64_t);
    const uint64_t *const order = (const uint64_t *)self->cell_order.data;
    const uint32_t low = ordered ? (uint32_t)(order[ordered - 1] >> 32) + 1 : 0;
    const uint32_t high =
        threshold_for(self, &self->centroid_scores, (double)MAX(2 * ordered, FIRST_CELLS));
    TRY(pick(self, &self->centroid_scores, low, high == DISTANCE_NONE - 1 ? DISTANCE_NONE : high));
    return append_in_order(&self->cell_order, &self->picked, &self->centroid_scores);
}

/* The object that a tag names. Its layout is NULL if its kind is not searched. */
static hit hit_of_tag(const visit *self, uint64_t tag)
{
    return (hit){.id = tag & ((UINT64_C(1) << TAG_LAYOUT_SHIFT) - 1),
                 .layout = self->cells->layouts[tag >> TAG_LAYOUT_SHIFT]};
}

static bool takes_part(const visit *self, uint64_t tag)
{
    const hit member = hit_of_tag(self, tag);
    return member.layout && collection_passes(self->exact.objects, member.id);
}

static status score_members(visit *self, const cell *members, span ahead)
{
    const size_t size = members->count * sizeof(uint32_t);
    uint32_t *const scores = (uint32_t *)buffer_extend(&self->scores, size + CACHE_LINE);
    if (!scores)
        return FAIL_MEMORY();
    self->scores.size -= CACHE_LINE;
    scorer_run(scores, &self->scorer, members->points, members->count, ahead);
    for (size_t item = 0; self->cells->selective && item < members->count; item++)
        if (!takes_part(self, load_u64(members->tags + item * sizeof(uint64_t))))
            scores[item] = DISTANCE_NONE;
    buffer_put(&self->read, &(read_cell){members->tags, count_of(&self->scores)},
               sizeof(read_cell));
    return buffer_status(&self->read);
}

static size_t cells_read(const visit *self)
{
    return self->read.size / sizeof(read_cell);
}

/* Reads cells until `wanted` points have scores, or all have. */
static status read_cells(visit *self, double wanted)
{
    const cell_index *const cells = self->cells;
    while (count_of(&self->scores) < wanted && cells_read(self) < cells->cell_count) {
        if (cells_read(self) == self->cell_order.size / sizeof(uint64_t))
            TRY(order_more_cells(self));
        const uint64_t *const order = (const uint64_t *)self->cell_order.data + cells_read(self);
        const size_t left = self->cell_order.size / sizeof *order - cells_read(self);
        /* Enough cells to reach `wanted`, if they are of the mean size. */
        const double missing =
            (wanted - count_of(&self->scores)) * cells->cell_count / (double)cells->point_count;
        const size_t count = MIN(MIN(left, LOCATE_MAX), (size_t)MIN(missing, LOCATE_MAX) + 1);
        uint64_t numbers[LOCATE_MAX];
        cell found[LOCATE_MAX];
        span points[LOCATE_MAX + 1] = {0};
        for (size_t index = 0; index < count; index++)
            numbers[index] = (uint32_t)order[index];
        TRY(cells->store.get(cells->store.context, points, numbers, count));
        for (size_t index = 0; index < count; index++) {
            TRY(cell_read(&found[index], &cells->space, points[index]));
            points[index].size = found[index].count * cells->space.size;
        }
        prefetch_pages(points, count);
        for (size_t index = 0; index < count; index++)
            TRY(score_members(self, &found[index], points[index + 1]));
    }
    return cancellation_check(self->exact.cancel);
}

static uint64_t tag_at(const visit *self, uint32_t position)
{
    const read_cell *const read = (const read_cell *)self->read.data;
    size_t first = 0;
    for (size_t end = cells_read(self); first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (read[middle].end <= position)
            first = middle + 1;
        else
            end = middle;
    }
    return load_u64(read[first].tags +
                    (position - (first ? read[first - 1].end : 0)) * sizeof(uint64_t));
}

/* Compares those of the `wanted` best points that have not been, best first. */
static status compare_best(visit *self, double wanted)
{
    const size_t known = self->compared.size;
    if (!buffer_extend(&self->compared, count_of(&self->scores) - known))
        return FAIL_MEMORY();
    memset(self->compared.data + known, 0, self->compared.size - known);
    TRY(pick(self, &self->scores, 0, threshold_for(self, &self->scores, wanted)));
    self->best.size = 0;
    uint32_t *const best = (uint32_t *)buffer_extend(&self->best, self->picked.size);
    uint32_t *const positions = (uint32_t *)self->picked.data, fresh = 0;
    if (!best)
        return FAIL_MEMORY();
    for (uint32_t index = 0; index < count_of(&self->picked); index++) {
        const uint32_t position = positions[fresh] = positions[index];
        best[index] = ((const uint32_t *)self->scores.data)[position];
        fresh += !self->compared.data[position];
        self->compared.data[position] = true;
    }
    self->picked.size = fresh * sizeof *positions;
    self->comparisons += fresh;
    self->order.size = 0;
    if (self->comparisons > self->cells->exact_cost)
        return STATUS_OK;
    TRY(append_in_order(&self->order, &self->picked, &self->scores));
    for (uint32_t first = 0; first < fresh; first += LOCATE_MAX) {
        hit wave[LOCATE_MAX];
        const uint32_t size = MIN(fresh - first, LOCATE_MAX);
        for (uint32_t index = 0; index < size; index++) {
            const uint32_t position = (uint32_t)((const uint64_t *)self->order.data)[first + index];
            wave[index] = hit_of_tag(self, tag_at(self, position));
            wave[index].position = position;
            if (!wave[index].layout)
                return FAIL(STATUS_DAMAGED, "a cell of the index is damaged");
        }
        TRY(compare_objects(&self->exact, wave, size));
    }
    return STATUS_OK;
}

static bool costs_too_much(const visit *self, double points, double comparisons)
{
    const double read = MIN(points, (double)self->cells->point_count);
    return read / POINTS_PER_COMPARISON + comparisons > (double)self->cells->exact_cost;
}

/* Reads until the root mean square of the positions of the best scores is far enough behind. */
static status read_enough(bool *affordable, visit *self, double watched, double ranks)
{
    const cell_index *const cells = self->cells;
    double points = MAX(4 * watched, FEWEST_CELLS * (double)cells->point_count / cells->cell_count);
    while ((*affordable = !costs_too_much(self, points, ranks))) {
        TRY(read_cells(self, points));
        TRY(pick(self, &self->scores, 0, threshold_for(self, &self->scores, watched)));
        const uint32_t count = count_of(&self->picked);
        const uint32_t *const positions = (const uint32_t *)self->picked.data;
        double squares = 0;
        for (uint32_t index = 0; index < count; index++)
            squares += (double)positions[index] * positions[index];
        const double read = count_of(&self->scores);
        points = count < watched ? 2 * read : self->position_multiple * sqrt(squares / count);
        if (points <= read || cells_read(self) == cells->cell_count)
            break;
    }
    return STATUS_OK;
}

static double mean_rank_of(const visit *self, const hit *hits, size_t count)
{
    double sum = 0;
    for (size_t index = 0; index < count; index++)
        sum +=
            count_at_most(&self->best, ((const uint32_t *)self->scores.data)[hits[index].position]);
    return sum / (double)count;
}

static status search_cells(bool *answered, visit *self)
{
    ranking *const found = &self->run->found;
    const double hits_watched = (double)found->k;
    const double scores_watched = hits_watched * SCORES_WATCHED / HITS_WATCHED;
    double ranks = ranks_needed(self, 0, hits_watched), watched = 0;
    if (!(*answered = !costs_too_much(self, 4 * scores_watched, ranks)))
        return STATUS_OK;
    scorer_of_query(&self->scorer, &self->cells->space, &self->run->asked);
    TRY(score_centroids(self));
    for (double ranked = 0; ranks > ranked && *answered;) {
        /* Where scores say little, more of them must have been seen. */
        const double wanted = MAX(scores_watched, ranks / 4);
        *answered = !costs_too_much(self, count_of(&self->scores), ranks);
        if (*answered && wanted > watched)
            TRY(read_enough(answered, self, watched = wanted, ranks));
        if (*answered)
            TRY(compare_best(self, ranked = ranks));
        hit *hits;
        const size_t count = ranking_finish(&hits, found);
        *answered &= self->comparisons <= self->cells->exact_cost;
        ranks = count < found->k
                    ? 2 * ranked
                    : ranks_needed(self, mean_rank_of(self, hits, count), hits_watched);
    }
    return STATUS_OK;
}

/* Only the last hits are looked up. They pass the filter, since their points did. */
static status name_hits(ranking *found, const collection *objects)
{
    hit *hits;
    const size_t count = ranking_finish(&hits, found);
    for (size_t index = 0; index < count; index++) {
        hits[index].name = NULL;
        TRY(objects->admit(objects->context, &hits[index]));
        if (!hits[index].name)
            return FAIL(STATUS_DAMAGED, "the index and an object's record disagree");
    }
    return STATUS_OK;
}

status cells_visit(bool *answered, search *run, const cell_index *cells, const collection *objects,
                   cancellation *cancel)
{
    hausdorff_table table = {0};
    visit self = {
        .run = run,
        .cells = cells,
        .exact = {
            .run = run, .objects = objects, .table = &table, .cancel = cancel, .nameless = true}};
    choose_multiples(&self);
    const uint64_t k = run->found.k;
    run->found.k = HITS_WATCHED * MIN(MAX(k, FEWEST_NEAREST), UINT32_MAX);
    status result = search_cells(answered, &self);
    run->found.k = k;
    run->knows_radius = *answered && run->recall == 0;
    *answered &= run->recall > 0;
    if (result == STATUS_OK && *answered)
        result = name_hits(&run->found, objects);
    if (!*answered)
        ranking_restart(&run->found);
    search_counts_add(&run->counts,
                      &(search_counts){*answered ? cells->point_count : 0, count_of(&self.scores),
                                       self.exact.compared, self.exact.shapes + table.distances});
    buffer *const buffers[] = {&self.centroid_scores, &self.cell_order, &self.read,  &self.scores,
                               &self.compared,        &self.picked,     &self.order, &self.best};
    for (size_t index = 0; index < COUNT_OF(buffers); index++)
        buffer_free(buffers[index]);
    hausdorff_free(&table);
    return result;
}
