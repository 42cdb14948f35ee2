/* Inserting and removing points, and the splits and moves that keep the cells compact. */
#include "index/cells/partition.h"

#include <math.h>
#include <stdlib.h>

enum {
    SPLIT_ROUNDS = 3,
    NEIGHBOURS = 8, /* cells whose members may move after a split, beside its two halves */
    GROUP_MAX = NEIGHBOURS + 2,
    SMALLEST_LIMIT = 48,
    MEASURED_MAX = 8192, /* members; a larger cell's radius counts as endless */
    DISSOLVED_SHARE = 8  /* a cell with less than 1 / this of the limit is dissolved */
};

/* The most members of a cell. Larger cells mean fewer centroids to score, but more to read and to
 * write for each. */
static size_t size_limit(const partition *self)
{
    return MAX(SMALLEST_LIMIT, (size_t)(2.2 * cbrt((double)self->point_count)));
}

static size_t member_size(const partition *self)
{
    return sizeof(uint64_t) + space_entry_size(&self->space);
}

static size_t population(const partition *self, uint32_t number)
{
    return partition_cell(self, number)->members.size / member_size(self);
}

static uint8_t *sheet_of(const partition *self, uint32_t number)
{
    return self->sheets.data + number / SHEET_CELLS * sheet_size(&self->space);
}

static void get_centroid(uint8_t *out, const partition *self, uint32_t number)
{
    space_unpack(out, &self->space, sheet_of(self, number), SHEET_CELLS, number % SHEET_CELLS);
}

static void set_centroid(partition *self, uint32_t number, const uint8_t *point)
{
    space_pack(sheet_of(self, number), SHEET_CELLS, &self->space, number % SHEET_CELLS, point);
    self->changed_sheets.data[number / SHEET_CELLS] = true;
}

static status grow_with_zeroes(buffer *bytes, size_t size)
{
    const size_t missing = MAX(size, bytes->size) - bytes->size;
    uint8_t *const added = buffer_extend(bytes, missing);
    if (!added)
        return FAIL_MEMORY();
    memset(added, 0, missing);
    return STATUS_OK;
}

status partition_open(partition *self)
{
    const size_t sheets = sheet_count(self->cell_count);
    TRY(grow_with_zeroes(&self->sheets, sheets * sheet_size(&self->space)));
    TRY(grow_with_zeroes(&self->changed_sheets, sheets));
    TRY(grow_with_zeroes(&self->scores, sheets * SHEET_CELLS * sizeof(uint32_t)));
    return grow_with_zeroes(&self->cells, self->cell_count * sizeof(open_cell));
}

void partition_free(partition *self)
{
    for (uint32_t number = 0; number < self->cells.size / sizeof(open_cell); number++)
        buffer_free(&partition_cell(self, number)->members);
    buffer_free(&self->sheets);
    buffer_free(&self->changed_sheets);
    buffer_free(&self->cells);
    buffer_free(&self->scores);
}

status partition_pack(buffer *out, const partition *self, span members)
{
    const size_t size = member_size(self), count = members.size / size;
    out->size = 0;
    if (!buffer_extend(out, members.size + POINTS_PADDING))
        return FAIL_MEMORY();
    uint8_t *const tags = out->data + count * self->space.size;
    for (size_t item = 0; item < count; item++) {
        const uint8_t *const member = members.data + item * size;
        memcpy(tags + item * sizeof(uint64_t), member, sizeof(uint64_t));
        space_pack(out->data, count, &self->space, item, member + sizeof(uint64_t));
        if (space_witness_size(&self->space))
            space_pack(tags + count * sizeof(uint64_t), count, &self->space, item,
                       member + sizeof(uint64_t) + self->space.size);
    }
    memset(out->data + members.size, 0, POINTS_PADDING);
    return STATUS_OK;
}

static status load(partition *self, uint32_t number)
{
    open_cell *const open = partition_cell(self, number);
    if (open->loaded)
        return STATUS_OK;
    span bytes;
    cell stored;
    TRY(self->store.get(self->store.context, &bytes, &(uint64_t){number}, 1));
    TRY(cell_read(&stored, &self->space, bytes));
    uint8_t *member = buffer_extend(&open->members, stored.count * member_size(self));
    if (!member)
        return FAIL_MEMORY();
    for (size_t item = 0; item < stored.count; item++, member += member_size(self)) {
        memcpy(member, stored.tags + item * sizeof(uint64_t), sizeof(uint64_t));
        space_unpack(member + sizeof(uint64_t), &self->space, stored.points, stored.count, item);
        if (space_witness_size(&self->space))
            space_unpack(member + sizeof(uint64_t) + self->space.size, &self->space,
                         stored.witnesses, stored.count, item);
    }
    open->loaded = true;
    return STATUS_OK;
}

static status append(partition *self, uint32_t number, const uint8_t *member)
{
    TRY(load(self, number));
    open_cell *const open = partition_cell(self, number);
    open->changed = true;
    buffer_put(&open->members, member, member_size(self));
    return buffer_status(&open->members);
}

/* Scores every centroid, for take_nearest. */
static void score_centroids(partition *self, const uint8_t *point)
{
    point_scorer scorer;
    scorer_of_point(&scorer, &self->space, point);
    for (uint32_t first = 0; first < self->cell_count; first += SHEET_CELLS)
        scorer_run((uint32_t *)self->scores.data + first, &scorer, sheet_of(self, first),
                   SHEET_CELLS, (span){0});
}

/* The nearest cell that has not been taken since the scoring. */
static uint32_t take_nearest(partition *self)
{
    uint32_t *const scores = (uint32_t *)self->scores.data;
    const uint32_t number = bound_kernels()->lowest(scores, self->cell_count);
    scores[number] = DISTANCE_NONE;
    return number;
}

status partition_recentre(partition *self, uint32_t number)
{
    TRY(load(self, number));
    const buffer *const members = &partition_cell(self, number)->members;
    float sums[VECTOR_MAX_DIMENSIONS + 1];
    uint8_t mean[POINT_MAX_SIZE];
    memset(sums, 0, (self->space.coordinates + 1) * sizeof *sums);
    for (size_t at = 0; at < members->size; at += member_size(self))
        space_add_point(sums, &self->space, members->data + at + sizeof(uint64_t));
    space_round_mean(mean, &self->space, sums, MAX(population(self, number), 1));
    set_centroid(self, number, mean);
    return STATUS_OK;
}

static bool set_radius(partition *self, uint32_t number, uint32_t radius)
{
    uint8_t *const sheet = sheet_of(self, number);
    if (!space_witness_size(&self->space) || sheet_radius(sheet, &self->space, number) == radius)
        return false;
    memcpy(sheet + sheet_radii(&self->space) + number % SHEET_CELLS * sizeof radius, &radius,
           sizeof radius);
    self->changed_sheets.data[number / SHEET_CELLS] = true;
    return true;
}

bool partition_measure(partition *self, uint32_t number, const cell *stored)
{
    if (!space_witness_size(&self->space))
        return false;
    uint8_t centroid[POINT_MAX_SIZE];
    uint32_t scores[MEASURED_MAX + TILE_CODES], radius = 0;
    point_scorer scorer;
    get_centroid(centroid, self, number);
    scorer_of_point(&scorer, &self->space, centroid);
    if (stored->count > MEASURED_MAX)
        return set_radius(self, number, DISTANCE_NONE);
    scorer_run(scores, &scorer, stored->witnesses, stored->count, (span){0});
    for (size_t item = 0; item < stored->count; item++)
        radius = MAX(radius, scores[item]);
    return set_radius(self, number, radius);
}

static status add_cell(partition *self)
{
    self->cell_count++;
    TRY(partition_open(self));
    *partition_cell(self, self->cell_count - 1) = (open_cell){.loaded = true, .changed = true};
    return STATUS_OK;
}

/* The last cell takes the number of the dissolved one, whose members join their nearest cells. */
static status dissolve(partition *self, uint32_t number)
{
    const uint32_t last = self->cell_count - 1;
    uint8_t centroid[POINT_MAX_SIZE];
    TRY(load(self, last));
    buffer members = buffer_move(&partition_cell(self, number)->members);
    const buffer moved = buffer_move(&partition_cell(self, last)->members);
    *partition_cell(self, number) = (open_cell){moved, true, true};
    get_centroid(centroid, self, last);
    set_centroid(self, number, centroid);
    set_centroid(self, last, memset(centroid, 0, self->space.size));
    set_radius(self, last, 0);
    self->cell_count--;
    status result = STATUS_OK;
    for (size_t at = 0; result == STATUS_OK && at < members.size; at += member_size(self)) {
        score_centroids(self, members.data + at + sizeof(uint64_t));
        result = append(self, take_nearest(self), members.data + at);
    }
    buffer_free(&members);
    return result;
}

static status dissolve_if_small(partition *self, uint32_t number)
{
    const size_t least = self->cell_count > 1 ? size_limit(self) / DISSOLVED_SHARE : 1;
    return population(self, number) < least ? dissolve(self, number) : STATUS_OK;
}

/* The members of a few cells, taken out of them to be dealt anew. */
typedef struct {
    uint32_t cells[GROUP_MAX], cell_count;
    size_t ends[GROUP_MAX]; /* where each cell's members end among all */
    size_t count, stride;
    buffer members, packed;
    buffer scores; /* a row of `stride` for each cell, with each member's score for its centroid */
    buffer order;
} cell_group;

static status gather(cell_group *group, partition *self)
{
    group->members.size = 0;
    for (uint32_t index = 0; index < group->cell_count; index++) {
        TRY(load(self, group->cells[index]));
        const buffer *const members = &partition_cell(self, group->cells[index])->members;
        buffer_put(&group->members, members->data, members->size);
        group->ends[index] = group->members.size / member_size(self);
    }
    TRY(buffer_status(&group->members));
    group->count = group->members.size / member_size(self);
    group->stride = ROUND_UP(group->count, TILE_CODES);
    TRY(grow_with_zeroes(&group->scores, group->cell_count * group->stride * sizeof(uint32_t)));
    return partition_pack(&group->packed, self, buffer_span(&group->members));
}

/* Scores the members for each cell's centroid, and empties the cells. */
static const uint32_t *score_and_empty(cell_group *group, partition *self)
{
    uint32_t *const scores = (uint32_t *)group->scores.data;
    for (uint32_t index = 0; index < group->cell_count; index++) {
        uint8_t centroid[POINT_MAX_SIZE];
        point_scorer scorer;
        get_centroid(centroid, self, group->cells[index]);
        scorer_of_point(&scorer, &self->space, centroid);
        scorer_run(scores + index * group->stride, &scorer, group->packed.data, group->count,
                   (span){0});
        partition_cell(self, group->cells[index])->members.size = 0;
    }
    return scores;
}

typedef struct {
    int64_t preference; /* for the second half of a split */
    size_t item;
} leaning;

static int compare_leanings(const void *left, const void *right)
{
    const leaning *const a = left, *const b = right;
    if (a->preference != b->preference)
        return a->preference < b->preference ? -1 : 1;
    return a->item < b->item ? -1 : 1;
}

/* A round of 2-means that cuts at the median, so that even equal points are parted. */
static status halve(cell_group *group, partition *self)
{
    const uint32_t *const scores = score_and_empty(group, self);
    TRY(grow_with_zeroes(&group->order, group->count * sizeof(leaning)));
    leaning *const order = (leaning *)group->order.data;
    for (size_t item = 0; item < group->count; item++)
        order[item] = (leaning){(int64_t)scores[item] - scores[group->stride + item], item};
    qsort(order, group->count, sizeof *order, compare_leanings);
    for (size_t rank = 0; rank < group->count; rank++)
        TRY(append(self, group->cells[rank >= group->count / 2],
                   group->members.data + order[rank].item * member_size(self)));
    TRY(partition_recentre(self, group->cells[0]));
    return partition_recentre(self, group->cells[1]);
}

/* A round of k-means. Only the cells that gain or lose a member count as changed. */
static status reassign(cell_group *group, partition *self)
{
    const uint32_t *const scores = score_and_empty(group, self);
    bool changed[GROUP_MAX] = {0};
    uint32_t home = 0;
    for (size_t item = 0; item < group->count; item++) {
        while (item >= group->ends[home])
            home++;
        uint32_t nearest = home;
        for (uint32_t index = 0; index < group->cell_count; index++)
            if (scores[index * group->stride + item] < scores[nearest * group->stride + item])
                nearest = index;
        if (nearest != home)
            changed[home] = changed[nearest] = true;
        buffer_put(&partition_cell(self, group->cells[nearest])->members,
                   group->members.data + item * member_size(self), member_size(self));
    }
    for (uint32_t index = 0; index < group->cell_count; index++) {
        open_cell *const open = partition_cell(self, group->cells[index]);
        TRY(buffer_status(&open->members));
        open->changed |= changed[index];
        if (changed[index])
            TRY(partition_recentre(self, group->cells[index]));
    }
    return STATUS_OK;
}

static int compare_falling(const void *left, const void *right)
{
    const uint32_t a = load_u32(left), b = load_u32(right);
    return (a < b) - (a > b);
}

static status split(cell_group *group, partition *self, uint32_t number)
{
    uint8_t centroid[POINT_MAX_SIZE];
    get_centroid(centroid, self, number);
    score_centroids(self, centroid);
    ((uint32_t *)self->scores.data)[number] = DISTANCE_NONE;
    const uint32_t neighbours = MIN(self->cell_count - 1, NEIGHBOURS);
    for (uint32_t index = 0; index < neighbours; index++)
        group->cells[2 + index] = take_nearest(self);

    TRY(add_cell(self));
    group->cells[0] = number;
    group->cells[1] = self->cell_count - 1;
    group->cell_count = 2;
    TRY(gather(group, self));
    /* The oldest and the newest member are the first centroids. */
    const uint8_t *const points = group->members.data + sizeof(uint64_t);
    set_centroid(self, group->cells[0], points);
    set_centroid(self, group->cells[1], points + (group->count - 1) * member_size(self));
    for (uint32_t round = 0; round < SPLIT_ROUNDS; round++)
        TRY(halve(group, self));

    group->cell_count += neighbours;
    TRY(gather(group, self));
    TRY(reassign(group, self));
    /* Dissolving renumbers the last cell, so the higher numbers go first. */
    qsort(group->cells, group->cell_count, sizeof *group->cells, compare_falling);
    for (uint32_t index = 0; index < group->cell_count; index++)
        TRY(dissolve_if_small(self, group->cells[index]));
    return STATUS_OK;
}

status partition_insert(partition *self, uint64_t tag, const uint8_t *point)
{
    uint8_t member[sizeof tag + POINT_MAX_SIZE];
    memcpy(mempcpy(member, &tag, sizeof tag), point, member_size(self) - sizeof tag);
    if (self->cell_count == 0) {
        TRY(add_cell(self));
        set_centroid(self, 0, point);
    }
    score_centroids(self, point);
    const uint32_t number = take_nearest(self);
    TRY(append(self, number, member));
    self->point_count++;
    if (population(self, number) <= size_limit(self))
        return STATUS_OK;
    cell_group group = {0};
    const status result = split(&group, self, number);
    buffer_free(&group.members);
    buffer_free(&group.packed);
    buffer_free(&group.scores);
    buffer_free(&group.order);
    return result;
}

/* The member's place, or SIZE_MAX. A cell that does not have it is not loaded. */
static status find_member(size_t *out, const partition *self, uint32_t number, uint64_t tag)
{
    const open_cell *const open = partition_cell(self, number);
    cell listed = {.tags = open->members.data, .count = population(self, number)};
    if (!open->loaded) {
        span bytes;
        TRY(self->store.get(self->store.context, &bytes, &(uint64_t){number}, 1));
        TRY(cell_read(&listed, &self->space, bytes));
    }
    const size_t stride = open->loaded ? member_size(self) : sizeof tag;
    for (*out = 0; *out < listed.count; ++*out)
        if (load_u64(listed.tags + *out * stride) == tag)
            return STATUS_OK;
    *out = SIZE_MAX;
    return STATUS_OK;
}

/* Centroids move, so a member is nearly always in one of the nearest cells, but may be in any. */
static status find_cell(uint32_t *number, size_t *item, partition *self, uint64_t tag)
{
    enum { NEAREST_FIRST = 64 };
    const uint32_t nearest = MIN(self->cell_count, NEAREST_FIRST);
    *item = SIZE_MAX;
    for (uint32_t turn = 0; *item == SIZE_MAX && turn < nearest + self->cell_count; turn++) {
        *number = turn < nearest ? take_nearest(self) : turn - nearest;
        TRY(find_member(item, self, *number, tag));
    }
    return *item == SIZE_MAX ? FAIL(STATUS_DAMAGED, "it is missing from the cells of the index")
                             : STATUS_OK;
}

status partition_remove(partition *self, uint64_t tag, const uint8_t *point)
{
    uint32_t number = 0;
    size_t item;
    score_centroids(self, point);
    TRY(find_cell(&number, &item, self, tag));
    TRY(load(self, number));
    open_cell *const open = partition_cell(self, number);
    open->members.size -= member_size(self);
    memmove(open->members.data + item * member_size(self), open->members.data + open->members.size,
            member_size(self));
    open->changed = true;
    self->point_count--;
    return dissolve_if_small(self, number);
}
