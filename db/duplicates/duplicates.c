/* pvdb_duplicates_find: lists the objects that take part, finds those with equal content, and has
 * the rest grouped by a radius or by confirmation. */
#include "db/duplicates/join.h"

#include "db/filter/filter.h"
#include "db/objects/catalogue.h"
#include "db/query/options.h"
#include "db/query/weights.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    buffer members;
    const pvdb_query_options *filter;
    id_set passing;
} enrolment;

static status enrol(void *context, const record *object)
{
    enrolment *const self = context;
    const pvdb_kind kind = object->manifest.kind;
    const size_t index = self->members.size / sizeof(join_member);
    if (!filter_takes_kind(self->filter, kind) || !id_set_has(&self->passing, object->id))
        return STATUS_OK;
    if (index == UINT32_MAX)
        return FAIL(STATUS_LIMIT, "too many objects to look for duplicates among");
    const join_member member = {.id = object->id,
                                .name = object->name,
                                .source = object->attributes.source,
                                .content = manifest_content(&object->manifest),
                                .kind = kind,
                                .view_count = object->manifest.view_count,
                                .twin = (uint32_t)index,
                                .parent = (uint32_t)index,
                                .size = 1,
                                .first = NO_MEMBER,
                                .variant_of = NO_MEMBER,
                                .as_copy.scale = 1};
    buffer_put(&self->members, &member, sizeof member);
    return buffer_status(&self->members);
}

static status list_members(self_join *self, const pvdb_query_options *filter)
{
    enrolment listed = {.filter = filter};
    TRY(filter_select(&listed.passing, self->txn, filter));
    const status result = catalogue_walk(self->txn, "", enrol, &listed);
    id_set_free(&listed.passing);
    self->members = (join_member *)listed.members.data;
    self->count = (uint32_t)(listed.members.size / sizeof(join_member));
    TRY(result);
    for (uint32_t index = 0; index < self->count; index++)
        self->id_end = MAX(self->id_end, self->members[index].id + 1);
    if (!(self->places = calloc(self->id_end + 1, sizeof *self->places)))
        return FAIL_MEMORY();
    for (uint32_t index = 0; index < self->count; index++)
        self->places[self->members[index].id] = index + 1;
    return STATUS_OK;
}

void join_link(self_join *self, uint32_t first, uint32_t second)
{
    const uint32_t a = join_root(self, first), b = join_root(self, second);
    if (a == b)
        return;
    const uint32_t larger = self->members[a].size >= self->members[b].size ? a : b;
    self->members[larger].size = self->members[a].size + self->members[b].size;
    self->members[a].parent = self->members[b].parent = larger;
}

static int compare_contents(const void *left, const void *right, void *context)
{
    const join_member *const members = context;
    const uint32_t a = load_u32(left), b = load_u32(right);
    const int order = memcmp(&members[a].content, &members[b].content, sizeof members->content);
    return order ? order : (a > b) - (a < b);
}

/* Where a member's source is now. */
typedef struct {
    uint64_t device, inode; /* 0 if it is unknown */
    uint32_t index;
    bool gone;
} whereabouts;

static int compare_whereabouts(const void *left, const void *right)
{
    const whereabouts *const a = left, *const b = right;
    const int order = memcmp(a, b, offsetof(whereabouts, index));
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* Among members with equal content, leaves out those that stand for a file which another stands for
 * too: one that two paths lead to, or one that has gone from its place while a twin's is there. To
 * delete such a "copy" would be to delete the only one. */
static status leave_out_same_files(self_join *self, const uint32_t *twins, uint32_t count)
{
    whereabouts *const places = calloc(count, sizeof *places);
    if (!places)
        return FAIL_MEMORY();
    bool any_there = false;
    for (uint32_t at = 0; at < count; at++) {
        const char *const source = self->members[twins[at]].source;
        struct stat facts;
        const bool there = stat(source, &facts) == 0;
        places[at] = (whereabouts){there ? facts.st_dev : 0, there ? facts.st_ino : 0, twins[at],
                                   !there && *source && (errno == ENOENT || errno == ENOTDIR)};
        any_there |= there;
    }
    qsort(places, count, sizeof *places, compare_whereabouts);
    for (const whereabouts *one = places; one < places + count; one++)
        self->members[one->index].left_out =
            (one->gone && any_there) ||
            (one > places && one->inode && one->inode == one[-1].inode &&
             one->device == one[-1].device);
    free(places);
    return STATUS_OK;
}

static status join_twins(self_join *self, const uint32_t *twins, uint32_t count)
{
    if (self->confirming && count > 1)
        TRY(leave_out_same_files(self, twins, count));
    const uint32_t *first = twins;
    while (self->members[*first].left_out)
        first++;
    for (uint32_t at = 0; at < count; at++)
        self->members[twins[at]].twin = *first;
    return STATUS_OK;
}

static status find_twins(self_join *self)
{
    uint32_t *const order = calloc((size_t)self->count + 1, sizeof *order);
    if (!order)
        return FAIL_MEMORY();
    for (uint32_t index = 0; index < self->count; index++)
        order[index] = index;
    qsort_r(order, self->count, sizeof *order, compare_contents, self->members);
    status result = STATUS_OK;
    for (uint32_t start = 0, end = 0; result == STATUS_OK && start < self->count; start = end) {
        const span content = content_key(&self->members[order[start]].content);
        while (end < self->count &&
               span_equal(content, content_key(&self->members[order[end]].content)))
            end++;
        result = join_twins(self, order + start, end - start);
    }
    free(order);
    return result;
}

status join_request(request *out, pvdb_description **description, const self_join *self,
                    uint32_t index, const pvdb_query_options *options)
{
    const join_member *const member = &self->members[index];
    record object;
    *out = (request){0};
    *description = NULL;
    TRY(catalogue_get(&object, self->txn, member->id));
    TRY(description_fetch(description, self->txn, &object));
    return request_init(out, self->txn, *description, options);
}

const char *join_weights_if_kept(const self_join *self, const char *weights)
{
    part_values parsed;
    return weights_parse(&parsed, &self->txn->schema.settings, weights) == STATUS_OK ? weights
                                                                                     : NULL;
}

static status settle_options(self_join *self, const pvdb_query_options *given)
{
    TRY(query_options_check(given));
    if (given->k || given->by_view || given->adaptive || given->rerank || given->parts ||
        given->same_size || given->measure > PVDB_MEASURE_HAUSDORFF)
        return FAIL(STATUS_INVALID, "duplicates need a distance that is the same in both "
                                    "directions, and take no k");
    self->confirming = !given->has_radius;
    for (pvdb_kind kind = PVDB_KIND_PHOTO; kind <= PVDB_KIND_MESH; kind++) {
        pvdb_query_options *const own = &self->options[kind];
        *own = *given;
        own->measure = PVDB_MEASURE_HAUSDORFF;
        if (self->confirming && !given->weights && given->kind != PVDB_KIND_ANY &&
            !given->pivots_only)
            own->weights =
                join_weights_if_kept(self, kind == PVDB_KIND_MESH ? "depth" : "csd,scd,cld,ehd");
    }
    self->options[PVDB_KIND_VECTORS] = *given;
    self->options[PVDB_KIND_VECTORS].kind = PVDB_KIND_VECTORS;
    return STATUS_OK;
}

static status find_groups(pvdb_duplicates **out, self_join *self, const pvdb_query_options *options)
{
    TRY(txn_check_readable(self->txn));
    TRY(settings_check_current(&self->txn->schema.settings));
    TRY(settle_options(self, options));
    TRY(list_members(self, options));
    TRY(find_twins(self));
    TRY(self->confirming ? join_by_confirming(self) : join_by_radius(self));
    return join_publish(out, self);
}

pvdb_status pvdb_duplicates_find(pvdb_duplicates **out, pvdb_txn *txn,
                                 const pvdb_query_options *options)
{
    self_join join = {.txn = txn};
    *out = NULL;
    const status result = find_groups(out, &join, options ? options : &(pvdb_query_options){0});
    free(join.members);
    free(join.places);
    if (result != STATUS_OK) {
        pvdb_duplicates_free(*out);
        *out = NULL;
    }
    return result;
}
