/* Bounding cells by their balls, members by their witnesses and then by their fine sketches. */
#include "index/cells/range.h"

#include "base/prefetch.h"
#include "index/compare.h"

/* Cells lie anywhere, so reading more than one in this many takes longer than reading the blocks.
 */
enum { WORTH_ONE_IN = 2, BURST = 32 };

typedef struct {
    comparer exact;
    const cell_index *cells;
    buffer numbers; /* a uint64_t for each cell to read */
    buffer bounds;
    uint64_t ids[LOCATE_MAX]; /* of the members that wait for their sketches */
    object_sketches waiting[LOCATE_MAX];
    size_t waiting_count;
    uint64_t witnesses;
} range;

bool range_serves(const query *asked, const cell_index *cells)
{
    return cells->space.family == SPACE_VIEWS && !asked->distance.real && !asked->scan &&
           (asked->measure == MEASURE_HAUSDORFF || cells->mean_views == 1);
}

/* Radii are measured under the space's own weights. The query's are at most this multiple of them.
 */
static double widest_weight(const query_sketches *asked, const cell_space *space)
{
    point_scorer own;
    scorer_of_point(&own, space, (const uint8_t[MAX_SKETCH_WORDS * WORD_BYTES]){0});
    double widest = 0;
    for (uint32_t word = 0; word < asked->word_count; word++) {
        const uint32_t weight = own.sketch.weights[asked->positions[word]] << own.sketch.shift;
        widest = MAX(widest, (asked->weights[word] << asked->shift) / MAX((double)weight, 1e-9));
    }
    return widest;
}

static status choose_cells(range *self)
{
    const cell_space *const space = &self->cells->space;
    const cell_list *const list = self->cells->lists;
    const query_sketches *const asked = &self->exact.run->asked.sketches[COARSE];
    const double widest = widest_weight(asked, space);
    const double radius = ranking_radius(&self->exact.run->found) + 1.0;
    for (uint32_t first = 0; first < list->count; first += SHEET_CELLS) {
        const span *const sheet = &list->sheets[first / SHEET_CELLS];
        uint32_t bounds[SHEET_CELLS];
        bound_kernels()->leads(bounds, asked, (word_columns){sheet->data, SHEET_CELLS},
                               first + SHEET_CELLS < list->count ? sheet[1] : (span){0});
        for (uint32_t at = 0; at < MIN(list->count - first, SHEET_CELLS); at++)
            if (bounds[at] <= radius + widest * sheet_radius(sheet->data, space, at))
                buffer_put_u64(&self->numbers, first + at);
    }
    return buffer_status(&self->numbers);
}

static status compare_waiting(range *self)
{
    search *const run = self->exact.run;
    const collection *const objects = self->exact.objects;
    const size_t count = self->waiting_count;
    hit wave[LOCATE_MAX];
    size_t size = 0;
    self->waiting_count = 0;
    TRY(objects->locate_sketches(objects->context, self->waiting, &run->asked, self->ids, count));
    for (size_t index = 0; index < count; index++)
        prefetch(query_sketch_bytes(&run->asked, &self->waiting[index], FINE));
    for (size_t index = 0; index < count; index++) {
        const object_sketches *const one = &self->waiting[index];
        const uint32_t radius = ranking_radius(&run->found);
        if (query_bound_sketches(&run->asked, one, FINE, radius) <= radius)
            wave[size++] =
                (hit){.id = self->ids[index], .layout = one->layout, .sketches = one->views};
    }
    return compare_objects(&self->exact, wave, size);
}

static status search_cell(range *self, const cell *members, span ahead)
{
    const search *const run = self->exact.run;
    if (members->count == 0)
        return STATUS_OK;
    if (!buffer_reserve(&self->bounds, (members->count + WORD_LANES) * sizeof(uint32_t)))
        return FAIL_MEMORY();
    uint32_t *const bounds = (uint32_t *)self->bounds.data;
    bound_kernels()->leads(bounds, &run->asked.sketches[COARSE],
                           (word_columns){members->witnesses, members->count}, ahead);
    self->witnesses += members->count;
    for (size_t item = 0; item < members->count; item++) {
        if (bounds[item] > ranking_radius(&run->found))
            continue;
        const uint64_t tag = load_u64(members->tags + item * sizeof tag);
        if (!tag_takes_part(tag, self->cells, self->exact.objects) ||
            (run->skips && run->skips(run->skip_context, tag_id(tag))))
            continue;
        self->ids[self->waiting_count] = tag_id(tag);
        self->waiting[self->waiting_count++].layout = tag_layout(tag, self->cells);
        if (self->waiting_count == LOCATE_MAX)
            TRY(compare_waiting(self));
    }
    return STATUS_OK;
}

static status search_chosen(range *self)
{
    const cell_store *const store = &self->cells->lists->store;
    const size_t total = self->numbers.size / sizeof(uint64_t);
    for (size_t first = 0; first < total; first += BURST) {
        const size_t count = MIN(total - first, BURST);
        span bytes[BURST + 1] = {0};
        cell found[BURST];
        TRY(cancellation_check(self->exact.cancel));
        TRY(store->get(store->context, bytes, (const uint64_t *)self->numbers.data + first, count));
        for (size_t index = 0; index < count; index++) {
            TRY(cell_read(&found[index], &self->cells->space, bytes[index]));
            bytes[index] =
                (span){found[index].witnesses, found[index].count * self->cells->space.size};
        }
        prefetch_pages(bytes, count);
        for (size_t index = 0; index < count; index++)
            TRY(search_cell(self, &found[index], bytes[index + 1]));
    }
    return compare_waiting(self);
}

status range_search(bool *answered, search *run, const cell_index *cells, const collection *objects,
                    cancellation *cancel)
{
    hausdorff_table table = {0};
    range self = {.exact = {.run = run, .objects = objects, .table = &table, .cancel = cancel},
                  .cells = cells};
    status result = choose_cells(&self);
    *answered = self.numbers.size / sizeof(uint64_t) <= cells->cell_count / WORTH_ONE_IN;
    if (result == STATUS_OK && *answered)
        result = search_chosen(&self);
    search_counts_add(&run->counts,
                      &(search_counts){*answered ? cells->object_count : 0, self.witnesses,
                                       self.exact.compared, table.distances});
    buffer_free(&self.numbers);
    buffer_free(&self.bounds);
    hausdorff_free(&table);
    return result;
}
