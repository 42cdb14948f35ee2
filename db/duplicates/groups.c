/* From the join's members to the public groups, with each entry measured against its group's first.
 */
#include "db/duplicates/join.h"

#include "db/objects/catalogue.h"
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
bool handedness_is_mirrored(double first, double other)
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
    if (join->confirming || member->kind != PVDB_KIND_MESH || original->kind != PVDB_KIND_MESH)
        return STATUS_OK;
    record stored;
    TRY(catalogue_get(&stored, join->txn, member->id));
    out->scale = stored.manifest.facts.radius / original->facts.radius;
    out->mirrored =
        handedness_is_mirrored(original->facts.handedness, stored.manifest.facts.handedness);
    return STATUS_OK;
}

/* A member's place in the output. One that is a variant has two. */
typedef struct {
    uint32_t first;
    enum { SEAT_FIRST, SEAT_COPY, SEAT_VARIANT } role;
    uint32_t index;
} seat;

static int compare_seats(const void *left, const void *right)
{
    const seat *const a = left, *const b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return a->role != b->role ? (int)a->role - (int)b->role
                              : (a->index > b->index) - (a->index < b->index);
}

/* Twins share what was found for the first of them. */
static status list_seats(buffer *out, const self_join *join)
{
    bool *const has_company = calloc((size_t)join->count + 1, sizeof *has_company);
    if (!has_company)
        return FAIL_MEMORY();
    for (uint32_t index = 0; index < join->count; index++) {
        const join_member *const twin = &join->members[join->members[index].twin];
        const seat seats[] = {{twin->first, SEAT_COPY, index},
                              {twin->variant_of, SEAT_VARIANT, index}};
        for (const seat *one = seats; one < seats + COUNT_OF(seats); one++) {
            if (join->members[index].left_out || one->first == NO_MEMBER || one->first == index)
                continue;
            if (!has_company[one->first])
                buffer_put(out, &(seat){one->first, SEAT_FIRST, one->first}, sizeof(seat));
            has_company[one->first] = true;
            buffer_put(out, one, sizeof *one);
        }
    }
    free(has_company);
    TRY(buffer_status(out));
    if (out->size)
        qsort(out->data, out->size / sizeof(seat), sizeof(seat), compare_seats);
    return STATUS_OK;
}

static status allocate(owned_duplicates *out, const seat *seats, size_t count,
                       const self_join *join)
{
    size_t groups = 0, name_bytes = 0;
    for (const seat *one = seats; one < seats + count; one++) {
        groups += one->role == SEAT_FIRST;
        name_bytes += strlen(join->members[one->index].name) + 1;
    }
    out->found.groups = out->groups = calloc(groups + 1, sizeof *out->groups);
    out->members = calloc(count + 1, sizeof *out->members);
    out->names = malloc(name_bytes + 1);
    return out->groups && out->members && out->names ? STATUS_OK : FAIL_MEMORY();
}

/* `places` is scratch memory for a number for each of the join's members. */
static void lay_out(owned_duplicates *out, const seat *seats, size_t count, size_t *places,
                    const self_join *join)
{
    char *name = out->names;
    for (size_t at = 0; at < count; at++) {
        const join_member *const member = &join->members[seats[at].index];
        const join_member *const twin = &join->members[member->twin];
        pvdb_duplicate *const entry = &out->members[at];
        if (seats[at].role == SEAT_FIRST)
            out->groups[out->found.count++].members = entry;
        pvdb_duplicate_group *const group = &out->groups[out->found.count - 1];
        const bool is_variant = seats[at].role == SEAT_VARIANT;
        if (is_variant && !group->variants)
            group->variants = entry;
        places[seats[at].index] = is_variant ? group->variant_count++ : group->count++;
        *entry = is_variant ? twin->as_variant : twin->as_copy;
        entry->name = name;
        entry->kind = member->kind;
        entry->same_as = places[member->twin];
        name = stpcpy(name, member->name) + 1;
    }
}

/* Measures a group's members, or its variants. */
static status measure_list(pvdb_duplicate *entries, const seat *seats, size_t count,
                           yardstick *first, const self_join *join)
{
    for (size_t place = 0; place < count; place++) {
        pvdb_duplicate *const entry = &entries[place];
        const pvdb_duplicate *const twin = &entries[entry->same_as];
        if (twin != entry) {
            entry->distance = twin->distance;
            entry->scale = twin->scale;
            entry->mirrored = twin->mirrored;
        } else if (seats[place].role != SEAT_FIRST) {
            TRY(catalogue_blame(
                measure_member(entry, first, join, &join->members[seats[place].index]),
                entry->name));
        }
        if (place % REPORT_EVERY == 0)
            TRY(work_report(&join->options[entry->kind].work, join->count, join->count,
                            "the search"));
    }
    return STATUS_OK;
}

static status measure_group(pvdb_duplicate *entries, const seat *seats,
                            const pvdb_duplicate_group *group, yardstick *first,
                            const self_join *join)
{
    pvdb_query_options options = join->options[entries->kind];
    TRY(join_request(&first->asked, &first->description, join, seats->index, &options));
    options.pruning = PVDB_SCAN | PVDB_NO_SKETCHES;
    TRY(request_prepare(&first->asked, join->txn, &options));
    TRY(measure_list(entries, seats, group->count, first, join));
    return measure_list(entries + group->count, seats + group->count, group->variant_count, first,
                        join);
}

static status fill(owned_duplicates *out, const seat *seats, size_t count, const self_join *join)
{
    TRY(allocate(out, seats, count, join));
    size_t *const places = calloc((size_t)join->count + 1, sizeof *places);
    if (!places)
        return FAIL_MEMORY();
    lay_out(out, seats, count, places, join);
    free(places);
    for (size_t index = 0; count > 0 && index < out->found.count; index++) {
        const size_t at = (size_t)(out->groups[index].members - out->members);
        yardstick first = {0};
        const status result =
            measure_group(out->members + at, seats + at, &out->groups[index], &first, join);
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
    const double radius = self->confirming ? 0 : self->options[PVDB_KIND_PHOTO].radius;
    owned->found = (pvdb_duplicates){.objects = self->count,
                                     .distances = self->distances,
                                     .photo_radius = radius,
                                     .mesh_radius = radius,
                                     .confirmed = self->confirming};
    buffer seats = {0};
    status result = list_seats(&seats, self);
    if (result == STATUS_OK)
        result = fill(owned, (const seat *)seats.data, seats.size / sizeof(seat), self);
    buffer_free(&seats);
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
