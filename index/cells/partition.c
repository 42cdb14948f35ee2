/* Inserting and removing points, and the splits and moves that keep the cells compact. */
#include "index/cells/partition.h"

#include "index/cells/clustering.h"
#include "index/cells/points.h"
#include "index/cells/scorer.h"

#include <math.h>
#include <stdlib.h>

enum {
    NEIGHBOURS =
        CLUSTERS_MAX - 2, /* cells whose members may move after a split, beside its halves */
    SMALLEST_LIMIT = 48,
    DISSOLVED_SHARE = 8 /* a cell with less than 1 / this of the limit is dissolved */
};

/* The most members of a cell. Larger cells mean fewer centroids to score, but more to read and to
 * write for each. Residual codes are short. */
static size_t size_limit(const partition *self)
{
    const double multiple = self->space.family == SPACE_VECTOR ? 4.5 : 2.2;
    return MAX(SMALLEST_LIMIT, (size_t)(multiple * cbrt((double)self->point_count)));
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

static packing sheet_packing(const partition *self)
{
    return space_packing(&self->space, SHEET_CELLS, self->space.centroid_size);
}

static void get_centroid(uint8_t *out, const partition *self, uint32_t number)
{
    packing_get(out, sheet_of(self, number), sheet_packing(self), number % SHEET_CELLS);
}

static uint32_t radius_of(const partition *self, uint32_t number)
{
    return sheet_radius(sheet_of(self, number), &self->space, number);
}

static void set_radius(partition *self, uint32_t number, uint32_t radius)
{
    memcpy(sheet_of(self, number) + sheet_radius_place(&self->space, number), &radius,
           sizeof radius);
    self->changed_sheets.data[number / SHEET_CELLS] = true;
}

static void set_ball(partition *self, uint32_t number, const uint8_t *centroid, uint32_t radius)
{
    packing_put(sheet_of(self, number), sheet_packing(self), number % SHEET_CELLS, centroid);
    set_radius(self, number, radius);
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

status partition_pack(buffer *out, const partition *self, uint32_t number)
{
    const cell_space *const space = &self->space;
    const buffer *const members = &partition_cell(self, number)->members;
    const size_t count = population(self, number);
    out->size = 0;
    if (!buffer_extend(out, members->size + POINTS_PADDING))
        return FAIL_MEMORY();
    uint8_t *const tags = out->data + count * space->scored_size;
    for (size_t item = 0; item < count; item++) {
        const uint8_t *const member = members->data + item * member_size(self);
        memcpy(tags + item * sizeof(uint64_t), member, sizeof(uint64_t));
        packing_put(out->data, space_packing(space, count, space->scored_size), item,
                    member + sizeof(uint64_t));
        if (space->witness_size)
            packing_put(tags + count * sizeof(uint64_t),
                        space_packing(space, count, space->witness_size), item,
                        member + sizeof(uint64_t) + space->scored_size);
    }
    memset(out->data + members->size, 0, POINTS_PADDING);
    return STATUS_OK;
}

static status get_stored(cell *out, const partition *self, uint32_t number)
{
    span bytes;
    TRY(self->store.get(self->store.context, &bytes, &(uint64_t){number}, 1));
    return cell_read(out, &self->space, bytes);
}

static status load(partition *self, uint32_t number)
{
    const cell_space *const space = &self->space;
    open_cell *const open = partition_cell(self, number);
    if (open->loaded)
        return STATUS_OK;
    cell stored;
    TRY(get_stored(&stored, self, number));
    if (!buffer_reserve(&open->members, (stored.count + 1) * member_size(self)))
        return FAIL_MEMORY();
    uint8_t *member = buffer_extend(&open->members, stored.count * member_size(self));
    for (size_t item = 0; item < stored.count; item++, member += member_size(self)) {
        memcpy(member, stored.tags + item * sizeof(uint64_t), sizeof(uint64_t));
        packing_get(member + sizeof(uint64_t), stored.scored,
                    space_packing(space, stored.count, space->scored_size), item);
        if (space->witness_size)
            packing_get(member + sizeof(uint64_t) + space->scored_size, stored.witnesses,
                        space_packing(space, stored.count, space->witness_size), item);
    }
    open->loaded = true;
    return STATUS_OK;
}

void partition_unload(partition *self, uint32_t number)
{
    buffer_free(&partition_cell(self, number)->members);
    *partition_cell(self, number) = (open_cell){0};
}

status partition_list(buffer *tags, buffer *points, partition *self, uint32_t number)
{
    TRY(load(self, number));
    const size_t count = population(self, number), size = self->space.point_size;
    uint64_t *const own_tags = (uint64_t *)buffer_extend(tags, count * sizeof *own_tags);
    if (!own_tags || !buffer_reserve(points, count * size + POINTS_PADDING))
        return FAIL_MEMORY();
    uint8_t *const own_points = buffer_extend(points, count * size);
    const bool apart = self->space.family == SPACE_VECTOR;
    for (size_t item = 0; item < count; item++) {
        const uint8_t *const member =
            partition_cell(self, number)->members.data + item * member_size(self);
        own_tags[item] = load_u64(member);
        if (!apart)
            memcpy(own_points + item * size, member + sizeof(uint64_t), size);
    }
    for (size_t first = 0; apart && first < count; first += STORE_POINTS_MAX)
        TRY(self->store.copy_points(self->store.context, own_points + first * size,
                                    own_tags + first, MIN(count - first, STORE_POINTS_MAX)));
    return STATUS_OK;
}

static status append(partition *self, uint32_t number, const uint64_t *tags, const uint8_t *points,
                     size_t count)
{
    TRY(load(self, number));
    open_cell *const open = partition_cell(self, number);
    uint8_t centroid[CENTROID_MAX_SIZE];
    uint8_t *const members = buffer_extend(&open->members, count * member_size(self));
    if (!members)
        return FAIL_MEMORY();
    for (size_t item = 0; item < count; item++)
        memcpy(members + item * member_size(self), &tags[item], sizeof *tags);
    get_centroid(centroid, self, number);
    const uint32_t radius = points_encode(members + sizeof *tags, member_size(self), &self->space,
                                          centroid, points, count);
    if (radius > radius_of(self, number))
        set_radius(self, number, radius);
    open->changed = true;
    return STATUS_OK;
}

/* Scores every centroid, for take_nearest. */
static void score_centroids(partition *self, const point_scorer *scorer)
{
    for (uint32_t first = 0; first < self->cell_count; first += SHEET_CELLS)
        scorer_run((uint32_t *)self->scores.data + first, scorer, sheet_of(self, first),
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

static status join_nearest(uint32_t *number, partition *self, uint64_t tag, const uint8_t *point)
{
    point_scorer scorer;
    scorer_of_point(&scorer, &self->space, point);
    score_centroids(self, &scorer);
    *number = take_nearest(self);
    return append(self, *number, &tag, point, 1);
}

static status add_cell(partition *self)
{
    self->cell_count++;
    TRY(partition_open(self));
    *partition_cell(self, self->cell_count - 1) = (open_cell){.loaded = true, .changed = true};
    return STATUS_OK;
}

/* The members of a few cells, taken out of them to be dealt anew. Each cell is a cluster. */
typedef struct {
    clustering of;
    uint32_t cells[CLUSTERS_MAX];
    buffer tags;
    buffer own_tags, own_points; /* of one cluster */
} cell_group;

typedef status group_task(cell_group *group, partition *self, uint32_t number);

static status with_group(group_task *task, partition *self, uint32_t number)
{
    cell_group group = {.of.space = &self->space};
    const status result = task(&group, self, number);
    clustering_free(&group.of);
    buffer_free(&group.tags);
    buffer_free(&group.own_tags);
    buffer_free(&group.own_points);
    return result;
}

static status gather(cell_group *group, partition *self, uint32_t number)
{
    const uint32_t cluster = group->of.cluster_count++;
    group->cells[cluster] = number;
    get_centroid(group->of.centroids[cluster], self, number);
    TRY(partition_list(&group->tags, &group->of.points, self, number));
    uint8_t *const clusters = buffer_extend(&group->of.clusters, population(self, number));
    if (!clusters)
        return FAIL_MEMORY();
    memset(clusters, (int)cluster, population(self, number));
    return STATUS_OK;
}

/* Gives a cluster's cell its centroid and its members. */
static status refill(cell_group *group, partition *self, uint32_t cluster)
{
    const uint32_t number = group->cells[cluster];
    group->own_tags.size = group->own_points.size = 0;
    if (!buffer_reserve(&group->own_tags, group->tags.size) ||
        !buffer_reserve(&group->own_points, group->of.points.size + POINTS_PADDING))
        return FAIL_MEMORY();
    for (size_t item = 0; item < group->of.clusters.size; item++) {
        if (group->of.clusters.data[item] != cluster)
            continue;
        buffer_put_u64(&group->own_tags, load_u64(group->tags.data + item * sizeof(uint64_t)));
        buffer_put(&group->own_points, clustering_point(&group->of, item), self->space.point_size);
    }
    partition_cell(self, number)->members.size = 0;
    set_ball(self, number, group->of.centroids[cluster], 0);
    return append(self, number, (const uint64_t *)group->own_tags.data, group->own_points.data,
                  group->own_tags.size / sizeof(uint64_t));
}

static status recentre(cell_group *group, partition *self, uint32_t number)
{
    TRY(gather(group, self, number));
    clustering_centre(&group->of, 0);
    return refill(group, self, 0);
}

status partition_recentre(partition *self, uint32_t number)
{
    return with_group(recentre, self, number);
}

status partition_check(partition *self, uint32_t number, const uint8_t *points)
{
    const buffer *const members = &partition_cell(self, number)->members;
    uint8_t centroid[CENTROID_MAX_SIZE];
    buffer made = {0};
    buffer_put(&made, members->data, members->size);
    TRY(buffer_status(&made));
    get_centroid(centroid, self, number);
    const uint32_t radius = points_encode(made.data + sizeof(uint64_t), member_size(self),
                                          &self->space, centroid, points, population(self, number));
    const bool same = span_equal(buffer_span(&made), buffer_span(members));
    buffer_free(&made);
    if (same && radius <= radius_of(self, number))
        return STATUS_OK;
    return FAIL(STATUS_DAMAGED, "the table 'cells' has a wrong %s", same ? "radius" : "code");
}

/* The last cell takes the number of the dissolved one, whose members join their nearest cells. */
static status dissolve(cell_group *group, partition *self, uint32_t number)
{
    const uint32_t last = self->cell_count - 1;
    uint8_t centroid[CENTROID_MAX_SIZE];
    TRY(gather(group, self, number));
    TRY(load(self, last));
    buffer_free(&partition_cell(self, number)->members);
    const buffer moved = buffer_move(&partition_cell(self, last)->members);
    *partition_cell(self, number) = (open_cell){moved, true, true};
    get_centroid(centroid, self, last);
    set_ball(self, number, centroid, radius_of(self, last));
    set_ball(self, last, memset(centroid, 0, self->space.centroid_size), 0);
    self->cell_count--;
    for (size_t item = 0; item < group->of.clusters.size; item++)
        TRY(join_nearest(&number, self, load_u64(group->tags.data + item * sizeof(uint64_t)),
                         clustering_point(&group->of, item)));
    return STATUS_OK;
}

static status dissolve_if_small(partition *self, uint32_t number)
{
    const size_t least = self->cell_count > 1 ? size_limit(self) / DISSOLVED_SHARE : 1;
    return population(self, number) < least ? with_group(dissolve, self, number) : STATUS_OK;
}

static int compare_falling(const void *left, const void *right)
{
    const uint32_t a = load_u32(left), b = load_u32(right);
    return (a < b) - (a > b);
}

static status split(cell_group *group, partition *self, uint32_t number)
{
    point_scorer scorer;
    TRY(gather(group, self, number));
    scorer_of_centroid(&scorer, &self->space, group->of.centroids[0]);
    score_centroids(self, &scorer);
    ((uint32_t *)self->scores.data)[number] = DISTANCE_NONE;
    TRY(clustering_halve(&group->of));
    for (uint32_t left = MIN(self->cell_count - 1, NEIGHBOURS); left > 0; left--)
        TRY(gather(group, self, take_nearest(self)));
    TRY(clustering_reassign(&group->of, size_limit(self) * 3 / 2));

    TRY(add_cell(self));
    group->cells[1] = self->cell_count - 1;
    const uint32_t count = group->of.cluster_count;
    for (uint32_t cluster = 0; cluster < count; cluster++)
        if (group->of.changed[cluster])
            TRY(refill(group, self, cluster));
    /* Dissolving renumbers the last cell, so the higher numbers go first. */
    qsort(group->cells, count, sizeof *group->cells, compare_falling);
    for (uint32_t index = 0; index < count; index++)
        TRY(dissolve_if_small(self, group->cells[index]));
    return STATUS_OK;
}

status partition_insert(partition *self, uint64_t tag, const uint8_t *point)
{
    const bool first = self->cell_count == 0;
    uint32_t number;
    if (first)
        TRY(add_cell(self));
    TRY(join_nearest(&number, self, tag, point));
    self->point_count++;
    if (first)
        return partition_recentre(self, number);
    return population(self, number) > size_limit(self) ? with_group(split, self, number)
                                                       : STATUS_OK;
}

/* The member's place, or SIZE_MAX. A cell that does not have it is not loaded. */
static status find_member(size_t *out, const partition *self, uint32_t number, uint64_t tag)
{
    const open_cell *const open = partition_cell(self, number);
    cell listed = {.tags = open->members.data, .count = population(self, number)};
    if (!open->loaded)
        TRY(get_stored(&listed, self, number));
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
    point_scorer scorer;
    scorer_of_point(&scorer, &self->space, point);
    score_centroids(self, &scorer);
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
