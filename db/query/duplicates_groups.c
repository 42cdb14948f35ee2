/* From the join's forest to groups, with each member measured against its group's first. */
#include "db/objects/catalogue.h"
#include "db/query/duplicates.h"
#include "db/work.h"
#include "index/hausdorff.h"

#include <math.h>
#include <stdlib.h>

enum { REPORT_EVERY = 256 };

typedef struct {
    pvdb_duplicates found;
    pvdb_duplicate_group *groups;
    pvdb_duplicate *members;
    char *names;
} owned_duplicates;

/* A copy's handedness has the size of the original's. Between shapes that merely look alike, the
 * signs of two slight ones say nothing. */
static bool is_mirrored(double first, double other)
{
    return first * other < 0 && fabs(first) < 2 * fabs(other) && fabs(other) < 2 * fabs(first);
}

typedef struct {
    request asked;
    pvdb_description *description;
    hausdorff_table table;
} yardstick;

static status measure_member(pvdb_duplicate *out, yardstick *first, const self_join *join,
                             const join_member *member)
{
    const query *const asker = &first->asked.run.asked;
    features object;
    TRY(features_fetch(&object, join->txn, member->id, member->kind));
    uint32_t key = query_shape_distance(asker, &object, DISTANCE_NONE);
    if (asker->distance.view_terms) {
        TRY(hausdorff_scan(&first->table, asker, &object, DISTANCE_NONE));
        key = key_sum(&asker->distance, key, hausdorff_distance(&first->table, DISTANCE_NONE - 1));
    }
    out->distance = key_distance(&asker->distance, key);
    const manifest *const original = &first->description->manifest;
    if (member->kind != PVDB_KIND_MESH || original->kind != PVDB_KIND_MESH)
        return STATUS_OK;
    record stored;
    TRY(catalogue_get(&stored, join->txn, member->id));
    out->scale = stored.manifest.facts.radius / original->facts.radius;
    out->mirrored = is_mirrored(original->facts.handedness, stored.manifest.facts.handedness);
    return STATUS_OK;
}

/* `indices` has the join's index of each of the group's members. */
static status measure_group(pvdb_duplicate *members, const uint32_t *indices, size_t count,
                            yardstick *first, const self_join *join)
{
    pvdb_query_options options = join->options[members->kind];
    options.pruning = PVDB_SCAN | PVDB_NO_SKETCHES;
    TRY(join_request(&first->asked, &first->description, join, indices[0]));
    TRY(request_prepare(&first->asked, join->txn, &options));
    for (size_t place = 1; place < count; place++) {
        pvdb_duplicate *const member = &members[place];
        const pvdb_duplicate *const twin = &members[member->same_as];
        if (twin == member) {
            TRY(catalogue_blame(measure_member(member, first, join, &join->members[indices[place]]),
                                member->name));
        } else {
            member->distance = twin->distance;
            member->scale = twin->scale;
            member->mirrored = twin->mirrored;
        }
        if (place % REPORT_EVERY == 1)
            TRY(work_report(&options.work, join->count, join->count, "the search"));
    }
    return STATUS_OK;
}

static status allocate(owned_duplicates *out, size_t *member_count, const self_join *join)
{
    size_t groups = 0, name_bytes = 0;
    *member_count = 0;
    for (uint32_t index = 0; index < join->count; index++) {
        const uint32_t root = join_root(join, index);
        if (join->members[root].size == 1)
            continue;
        groups += root == index;
        ++*member_count;
        name_bytes += strlen(join->members[index].name) + 1;
    }
    out->groups = calloc(groups + 1, sizeof *out->groups);
    out->members = calloc(*member_count + 1, sizeof *out->members);
    out->names = malloc(name_bytes + 1);
    return out->groups && out->members && out->names ? STATUS_OK : FAIL_MEMORY();
}

/* What is known of one of the join's members while the groups are laid out. */
typedef struct {
    pvdb_duplicate_group *group; /* of a root, once a member of it has been met */
    size_t place;                /* within its group */
} seat;

static void lay_out(owned_duplicates *out, uint32_t *indices, seat *seats, const self_join *join)
{
    char *name = out->names;
    size_t taken = 0;
    for (uint32_t index = 0; index < join->count; index++) {
        const join_member *const member = &join->members[index];
        const uint32_t root = join_root(join, index);
        if (join->members[root].size == 1)
            continue;
        if (!seats[root].group) {
            seats[root].group = &out->groups[out->found.count++];
            seats[root].group->members = out->members + taken;
            taken += join->members[root].size;
        }
        pvdb_duplicate_group *const group = seats[root].group;
        seats[index].place = group->count++;
        const size_t at = (size_t)(group->members - out->members) + seats[index].place;
        indices[at] = index;
        out->members[at] = (pvdb_duplicate){
            .name = name, .kind = member->kind, .same_as = seats[member->twin].place, .scale = 1};
        name = stpcpy(name, member->name) + 1;
    }
}

static status measure_groups(owned_duplicates *self, const uint32_t *indices, const self_join *join)
{
    for (size_t index = 0, at = 0; index < self->found.count; at += self->groups[index++].count) {
        yardstick first = {0};
        const status result = measure_group(self->members + at, indices + at,
                                            self->groups[index].count, &first, join);
        hausdorff_free(&first.table);
        request_free(&first.asked);
        pvdb_description_free(first.description);
        TRY(result);
    }
    return STATUS_OK;
}

status join_publish(pvdb_duplicates **out, const self_join *self)
{
    owned_duplicates *const owned = calloc(1, sizeof *owned);
    if (!owned)
        return FAIL_MEMORY();
    *out = &owned->found;
    size_t member_count;
    TRY(allocate(owned, &member_count, self));
    owned->found = (pvdb_duplicates){.groups = owned->groups,
                                     .objects = self->count,
                                     .distances = self->distances,
                                     .photo_radius = self->options[PVDB_KIND_PHOTO].radius,
                                     .mesh_radius = self->options[PVDB_KIND_MESH].radius};
    uint32_t *const indices = calloc(member_count + 1, sizeof *indices);
    seat *const seats = calloc((size_t)self->count + 1, sizeof *seats);
    status result = indices && seats ? STATUS_OK : FAIL_MEMORY();
    if (result == STATUS_OK) {
        lay_out(owned, indices, seats, self);
        result = measure_groups(owned, indices, self);
    }
    free(indices);
    free(seats);
    return result;
}

void pvdb_duplicates_free(pvdb_duplicates *duplicates)
{
    owned_duplicates *const owned = (owned_duplicates *)duplicates;
    if (owned) {
        free(owned->groups);
        free(owned->members);
        free(owned->names);
    }
    free(owned);
}
