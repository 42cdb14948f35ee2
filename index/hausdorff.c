/* Measuring the entries of a table of view distances that its bounds leave open. */
#include "index/hausdorff.h"

#include "index/query_vectors.h"

#include <math.h>

/* Lines and entries are taken best first this many times, and after that in their own order:
 * by then the order matters less than the cost of finding it. */
enum { LINES_BEST_FIRST = 8, ENTRIES_BEST_FIRST = 4 };

/* Raising a line's bounds takes as long as this many distances, beside those to the pivots. */
enum { PIVOT_BOUND_COST = 4 };

/* The mean needs every row's minimum, at about two single distances a row, and a whole column costs
 * little more than two. So a table with few columns for its rows is quicker to fill. */
enum { FILLED_LEAST_ROWS = 4, FILLED_MOST_COLUMNS = 8 };

static status lay_out(hausdorff_table *self, const query *asked, const features *object,
                      bool entries)
{
    const uint32_t rows = asked->view_count;
    const uint32_t columns = asked->stored_pivots_only ? object->pivot_count : object->view_count;
    const size_t stride = ROUND_UP((size_t)columns, WORD_LANES), lines = rows + stride;
    self->memory.size = 0;
    uint32_t *const memory = (uint32_t *)buffer_extend(
        &self->memory, (3 * lines + (entries ? rows * stride : 0)) * sizeof *memory);
    if (!memory)
        return FAIL_MEMORY();
    self->asked = asked;
    self->object = object;
    self->measured = (line_minima){{memory, memory + rows}, {rows, columns}};
    self->pivoted[ROW] = memory + lines;
    self->pivoted[COLUMN] = memory + lines + rows;
    self->bounds = (bound_table){{{memory + 2 * lines, memory + 2 * lines + rows}, {rows, columns}},
                                 memory + 3 * lines,
                                 stride};
    memset(memory, 0xff, lines * sizeof *memory);
    memset(memory + lines, 0, 2 * lines * sizeof *memory);
    return STATUS_OK;
}

status hausdorff_begin(hausdorff_table *self, const query *asked, const features *object,
                       const view_sketches *sketches)
{
    if (sketches->pivot_count && sketches->sketches.count != object->view_count)
        return FAIL(STATUS_DAMAGED, "its views differ from those in the index");
    TRY(lay_out(self, asked, object, true));
    query_bound_table(&self->bounds, asked, sketches, object->layout);
    self->looseness = query_table_looseness(asked, sketches, object->layout);
    return STATUS_OK;
}

static view_list stored_view(const hausdorff_table *self, uint32_t place)
{
    return (view_list){self->object->layout, features_view(self->object, place), 1};
}

status hausdorff_scan(hausdorff_table *self, const query *asked, const features *object,
                      uint32_t limit)
{
    TRY(lay_out(self, asked, object, false));
    const line_minima least = self->measured;
    for (uint32_t column = 0; column < least.count[COLUMN]; column++) {
        uint32_t distances[MAX_VIEWS], nearest = DISTANCE_NONE;
        probes_distances(distances, &asked->views, &asked->distance, stored_view(self, column), 0,
                         least.count[ROW]);
        for (uint32_t row = 0; row < least.count[ROW]; row++) {
            least.of[ROW][row] = MIN(least.of[ROW][row], distances[row]);
            nearest = MIN(nearest, distances[row]);
        }
        least.of[COLUMN][column] = nearest;
        self->distances += least.count[ROW];
        if (asked->measure == MEASURE_HAUSDORFF && nearest > limit)
            break;
    }
    self->bounds.entries = NULL;
    return STATUS_OK;
}

bool hausdorff_bounds_pay(const query *asked, const features *object, const view_sketches *sketches,
                          bool near)
{
    if (asked->view_count * object->view_count == 1)
        return false;
    if (sketches->pivot_count == 0)
        return object->view_count > 2 * FILLED_MOST_COLUMNS;
    return asked->distance.real || (asked->measure != MEASURE_MEAN && !near) ||
           asked->view_count < FILLED_LEAST_ROWS || object->view_count > FILLED_MOST_COLUMNS;
}

void hausdorff_free(hausdorff_table *self)
{
    buffer_free(&self->memory);
}

/* One row or column of the table. */
typedef struct {
    side along;
    uint32_t index, length;
    uint32_t *bounds;
    size_t step;
} line;

static line line_at(const hausdorff_table *self, side along, uint32_t index)
{
    const size_t stride = self->bounds.stride;
    return (line){along, index, self->measured.count[!along],
                  self->bounds.entries + index * (along == ROW ? stride : 1),
                  along == ROW ? 1 : stride};
}

static view_pair pair_at(const line *in, uint32_t position)
{
    return in->along == ROW ? (view_pair){{in->index, position}}
                            : (view_pair){{position, in->index}};
}

/* A measured entry's bound is its distance. It is thus never below the least measured distance of
 * its row or column, and never looks open again. */
static void record(hausdorff_table *self, view_pair pair, uint32_t distance)
{
    self->distances++;
    self->bounds.entries[pair.place[ROW] * self->bounds.stride + pair.place[COLUMN]] = distance;
    for (side along = ROW; along <= COLUMN; along++) {
        uint32_t *const least = &self->measured.of[along][pair.place[along]];
        *least = MIN(*least, distance);
    }
}

static uint32_t measure_pair(hausdorff_table *self, view_pair pair)
{
    uint32_t distance = 0;
    probes_distances(&distance, &self->asked->views, &self->asked->distance,
                     stored_view(self, pair.place[COLUMN]), pair.place[ROW], 1);
    record(self, pair, distance);
    return distance;
}

/* The views that a line's entries stand for. */
static const features *across(const hausdorff_table *self, const line *in)
{
    return in->along == ROW ? self->object : &self->asked->own;
}

/* Measures the line's view x against the pivots p of the other side. For each view y there and each
 * descriptor, d(x, y) >= |d(x, p) - d(y, p)|, and d(y, p) is stored. Taking the best pivot for each
 * descriptor by itself is tighter than taking one for their weighted sum. */
static void apply_pivots(hausdorff_table *self, const line *in)
{
    const features *const other = across(self, in);
    const metric *const distance = &self->asked->distance;
    uint32_t raised[MAX_VIEWS], totals[MAX_PIVOTS] = {0};
    memset(raised, 0, in->length * sizeof *raised);
    for (const term *one = distance->terms; one < distance->terms + distance->view_terms; one++) {
        const bool vector = one->type->vector;
        uint32_t measured[MAX_PIVOTS];
        if (distance->sketch_terms && one == distance->terms + distance->sketch_terms) {
            keys_of_steps(raised, in->length, distance);
            keys_of_steps(totals, other->pivot_count, distance);
        }
        for (uint32_t pivot = 0; pivot < other->pivot_count; pivot++) {
            const view_pair pair = pair_at(in, pivot);
            const uint8_t *const stored = features_view(self->object, pair.place[COLUMN]);
            probes_measure(&measured[pivot], &self->asked->views, one->id,
                           stored + self->object->layout->offset[one->id], pair.place[ROW], 1);
            totals[pivot] = vector ? key_add_vector(distance, totals[pivot], one,
                                                    float_of_bits(measured[pivot]))
                                   : totals[pivot] + one->factor * measured[pivot];
        }
        (vector ? bound_kernels()->vector_pivots : bound_kernels()->pivots)(raised, in->length,
                                                                            measured, other, one);
    }
    for (uint32_t position = 0; position < in->length; position++)
        in->bounds[position * in->step] = MAX(in->bounds[position * in->step], raised[position]);
    for (uint32_t pivot = 0; pivot < other->pivot_count; pivot++)
        record(self, pair_at(in, pivot), totals[pivot]);
    self->pivoted[in->along][in->index] = true;
}

static bool pivots_pay(const hausdorff_table *self, const line *in, uint32_t open)
{
    return self->asked->use_pivots && !self->pivoted[in->along][in->index] &&
           open > across(self, in)->pivot_count + PIVOT_BOUND_COST;
}

/* Counts the entries whose bound is at most `ceiling`, and finds the lowest. */
static uint32_t count_open(uint32_t *lowest, const line *in, uint32_t ceiling)
{
    uint32_t open = 0;
    uint64_t least = UINT64_MAX;
    for (uint32_t position = 0; position < in->length; position++) {
        const uint64_t bound = in->bounds[position * in->step];
        open += bound <= ceiling;
        least = MIN(least, bound << 32 | position);
    }
    *lowest = (uint32_t)least;
    return open;
}

/* The least distance in a line, if it is above `enough` and at most `limit`. Otherwise some value
 * on the same side of that range. */
static uint32_t nearest(hausdorff_table *self, line in, uint32_t enough, uint32_t limit)
{
    const uint32_t *const least = &self->measured.of[in.along][in.index];
    for (uint32_t round = 0; *least > enough && round < ENTRIES_BEST_FIRST; round++) {
        uint32_t lowest;
        const uint32_t open = count_open(&lowest, &in, MIN(*least - 1, limit));
        if (open == 0)
            return *least;
        /* The entry with the lowest bound often settles the line by itself. */
        const bool guess = round == 0 && in.bounds[lowest * in.step] > 0;
        if (!guess && pivots_pay(self, &in, open))
            apply_pivots(self, &in);
        else
            measure_pair(self, pair_at(&in, lowest));
    }
    for (uint32_t position = 0; *least > enough && position < in.length; position++)
        if (in.bounds[position * in.step] <= MIN(*least - 1, limit))
            measure_pair(self, pair_at(&in, position));
    return *least;
}

/* Finds the line that is likeliest to hold the greatest minimum, and keeps it from coming again. */
static line take_highest_line(uint32_t *floor, hausdorff_table *self, side last)
{
    const line_minima *const floors = &self->bounds.minima;
    side highest_side = ROW;
    uint32_t highest = 0;
    for (side along = ROW; along <= last; along++) {
        for (uint32_t index = 0; index < floors->count[along]; index++) {
            if (floors->of[along][index] > floors->of[highest_side][highest]) {
                highest_side = along;
                highest = index;
            }
        }
    }
    *floor = floors->of[highest_side][highest];
    floors->of[highest_side][highest] = 0;
    return line_at(self, highest_side, highest);
}

/* Whether a line whose lowest bound is `floor` must have a distance of at most `greatest`. */
static bool stays_below(const hausdorff_table *self, uint32_t floor, uint32_t greatest)
{
    return self->looseness < INFINITY &&
           float_of_bits(floor) + self->looseness <=
               float_of_bits(greatest) * (float)(CODE_MARGIN * CODE_MARGIN);
}

/* A line is done with as soon as it has a distance below the greatest minimum so far. */
static uint32_t greatest_minimum(hausdorff_table *self, side last, uint32_t limit)
{
    uint32_t greatest =
        measure_apply(&self->asked->distance, self->asked->measure, &self->bounds.minima);
    for (uint32_t round = 0; round < LINES_BEST_FIRST && greatest <= limit; round++) {
        uint32_t floor;
        const line highest = take_highest_line(&floor, self, last);
        if (stays_below(self, floor, greatest))
            return greatest;
        const uint32_t least = nearest(self, highest, greatest, limit);
        greatest = MAX(greatest, least);
    }
    for (side along = ROW; along <= last; along++) {
        for (uint32_t index = 0; index < self->measured.count[along] && greatest <= limit;
             index++) {
            if (stays_below(self, self->bounds.minima.of[along][index], greatest))
                continue;
            const uint32_t least = nearest(self, line_at(self, along, index), greatest, limit);
            greatest = MAX(greatest, least);
        }
    }
    return greatest;
}

/* The sum starts from the rows' bounds and gives up once it can no longer stay within the limit. */
static uint32_t mean_minimum(hausdorff_table *self, uint32_t limit)
{
    const metric *const distance = &self->asked->distance;
    const uint32_t rows = self->measured.count[ROW];
    const uint32_t *const floors = self->bounds.minima.of[ROW];
    const double ceiling = key_ceiling(distance, limit) * rows;
    double sum = 0;
    for (uint32_t row = 0; row < rows; row++)
        sum += key_number(distance, floors[row]);
    for (uint32_t row = 0; row < rows && sum < ceiling; row++) {
        sum -= key_number(distance, floors[row]);
        const uint32_t share = key_of_number(distance, ceiling - sum);
        const uint32_t least = nearest(self, line_at(self, ROW, row), 0, share);
        if (least > share)
            return DISTANCE_NONE;
        sum += key_number(distance, least);
    }
    return sum < ceiling ? measure_apply(distance, MEASURE_MEAN, &self->measured) : DISTANCE_NONE;
}

uint32_t hausdorff_distance(hausdorff_table *self, uint32_t limit)
{
    const set_measure measure = self->asked->measure;
    if (!self->bounds.entries)
        return measure_apply(&self->asked->distance, measure, &self->measured);
    if (measure == MEASURE_MEAN)
        return mean_minimum(self, limit);
    return greatest_minimum(self, measure == MEASURE_HAUSDORFF ? COLUMN : ROW, limit);
}

static uint32_t column_minimum(hausdorff_table *self, uint32_t place, uint32_t limit)
{
    if (self->bounds.minima.of[COLUMN][place] > limit)
        return DISTANCE_NONE;
    return nearest(self, line_at(self, COLUMN, place), 0, limit);
}

uint32_t hausdorff_view_distance(hausdorff_table *self, uint32_t place, uint32_t limit)
{
    return self->bounds.entries ? column_minimum(self, place, limit)
                                : self->measured.of[COLUMN][place];
}

view_pair hausdorff_closest(hausdorff_table *self)
{
    const uint32_t end = self->measured.count[COLUMN];
    const uint32_t *const floors = self->bounds.minima.of[COLUMN];
    uint32_t likeliest = 0;
    for (uint32_t column = 0; column < end; column++)
        likeliest = floors[column] < floors[likeliest] ? column : likeliest;
    uint32_t least = column_minimum(self, likeliest, DISTANCE_NONE - 1);
    for (uint32_t column = 0; column < end; column++) {
        const uint32_t distance = column_minimum(self, column, least);
        least = MIN(least, distance);
    }

    /* No entry is below `least`, but one that was not measured may equal it. */
    view_pair closest = {{0, 0}};
    uint32_t lowest_numbers = UINT32_MAX;
    for (uint32_t column = 0; column < end; column++) {
        const line in = line_at(self, COLUMN, column);
        for (uint32_t row = 0; row < in.length && floors[column] <= least; row++) {
            if (in.bounds[row * in.step] > least)
                continue;
            const uint32_t numbers = features_number(self->object, column) << 16 |
                                     features_number(&self->asked->own, row);
            if (numbers < lowest_numbers && measure_pair(self, pair_at(&in, row)) == least) {
                lowest_numbers = numbers;
                closest = pair_at(&in, row);
            }
        }
    }
    return closest;
}

view_pair hausdorff_closest_to(hausdorff_table *self, const query *asked, const features *object,
                               uint32_t place)
{
    uint32_t distances[MAX_VIEWS] = {0};
    const view_list stored = {object->layout, features_view(object, place), 1};
    probes_distances(distances, &asked->views, &asked->distance, stored, 0, asked->view_count);
    self->distances += asked->view_count;
    view_pair closest = {{0, place}};
    uint64_t least = UINT64_MAX;
    for (uint32_t row = 0; row < asked->view_count; row++) {
        const uint64_t key = (uint64_t)distances[row] << 32 | features_number(&asked->own, row);
        if (key < least) {
            least = key;
            closest.place[ROW] = row;
        }
    }
    return closest;
}
