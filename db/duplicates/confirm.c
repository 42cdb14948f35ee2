/* Grouping confirmed copies, and listing their variants.
 *
 * The candidate pairs form a graph. A group starts from one member, its first, and spreads along
 * the pairs: each neighbour of a copy or variant is compared, and always with the first itself, so
 * that nothing joins through a chain. A member is compared once for each group that reaches it, so
 * the work is linear in the number of pairs. Threads take different components of the graph. */
#include "db/duplicates/judge.h"

#include "db/work.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Larger components are left to the calling thread, which alone can report and be cancelled. */
enum { MOST_ON_ANY_THREAD = 512 };
enum { MOST_RESTARTS = 2 };

typedef struct {
    uint32_t root, index;
    uint64_t bulk;
} node;

typedef struct {
    self_join *join;
    buffer pairs;      /* both ways round, sorted */
    size_t *starts;    /* for each member and one more, where its pairs begin */
    uint32_t *visitor; /* for each member, one more than the last first that reached it */
    buffer nodes;      /* the members that have pairs, by component */
    buffer components; /* a u64 for each: where its nodes begin */
    bool large;        /* which components are being taken */
    atomic_size_t done;
} confirmation;

static int compare_pairs(const void *left, const void *right)
{
    const candidate_pair *const a = left, *const b = right;
    return a->from != b->from ? (a->from > b->from) - (a->from < b->from)
                              : (a->to > b->to) - (a->to < b->to);
}

static int compare_nodes(const void *left, const void *right)
{
    const node *const a = left, *const b = right;
    if (a->root != b->root)
        return a->root < b->root ? -1 : 1;
    return a->bulk != b->bulk ? (a->bulk < b->bulk) - (a->bulk > b->bulk)
                              : (a->index > b->index) - (a->index < b->index);
}

static status build_graph(confirmation *self)
{
    self_join *const join = self->join;
    const size_t found = self->pairs.size / sizeof(candidate_pair);
    self->starts = calloc((size_t)join->count + 1, sizeof *self->starts);
    self->visitor = calloc(join->count, sizeof *self->visitor);
    if (!self->starts || !self->visitor || !buffer_extend(&self->pairs, self->pairs.size))
        return FAIL_MEMORY();
    candidate_pair *const pairs = (candidate_pair *)self->pairs.data;
    for (size_t at = 0; at < found; at++) {
        pairs[found + at] = (candidate_pair){pairs[at].to, pairs[at].from};
        join_link(join, pairs[at].from, pairs[at].to);
    }
    qsort(pairs, 2 * found, sizeof *pairs, compare_pairs);
    for (size_t at = 0; at < 2 * found; at++)
        self->starts[pairs[at].from + 1]++;
    for (uint32_t index = 0; index < join->count; index++) {
        if (self->starts[index + 1])
            buffer_put(&self->nodes, &(node){join_root(join, index), index, 0}, sizeof(node));
        self->starts[index + 1] += self->starts[index];
    }
    TRY(buffer_status(&self->nodes));
    node *const nodes = (node *)self->nodes.data;
    const size_t count = self->nodes.size / sizeof(node);
    qsort(nodes, count, sizeof *nodes, compare_nodes);
    for (size_t at = 0; at < count; at += join->members[nodes[at].root].size)
        buffer_put_u64(&self->components, at);
    return buffer_status(&self->components);
}

/* One group in the making. */
typedef struct {
    confirmation *all;
    judge against;
    buffer reached; /* the u32 index of the first, and of each copy and variant */
    uint32_t best;
    int32_t merit; /* of the best, against the first */
    bool reports;
} group;

static status consider(group *self, uint32_t index)
{
    const self_join *const join = self->all->join;
    const uint32_t first = self->against.first;
    join_member *const member = &join->members[index];
    if (member->first != NO_MEMBER || self->all->visitor[index] == first + 1)
        return STATUS_OK;
    self->all->visitor[index] = first + 1;
    if (self->reports) {
        const uint64_t count = join->count, nodes = self->all->nodes.size / sizeof(node);
        TRY(work_report(&join->options[member->kind].work,
                        (count + count * self->all->done / nodes) / 2, count, "the search"));
    }
    finding found;
    TRY(judge_compare(&found, &self->against, index, member->variant_of != NO_MEMBER));
    if (found.relation == FOUND_COPY) {
        member->first = first;
        member->as_copy = found.difference;
        self->best = found.merit > self->merit ? index : self->best;
        self->merit = MAX(found.merit, self->merit);
    } else if (found.relation == FOUND_VARIANT && member->variant_of == NO_MEMBER) {
        member->variant_of = first;
        member->as_variant = found.difference;
    } else {
        return STATUS_OK;
    }
    buffer_put_u32(&self->reached, index);
    return buffer_status(&self->reached);
}

static status spread(group *self, uint32_t first)
{
    const confirmation *const all = self->all;
    const candidate_pair *const pairs = (const candidate_pair *)all->pairs.data;
    judge_free(&self->against);
    self->against = (judge){.join = all->join, .first = first};
    self->best = all->join->members[first].first = first;
    all->join->members[first].as_copy = (pvdb_duplicate){.scale = 1};
    self->merit = 0;
    self->reached.size = 0;
    buffer_put_u32(&self->reached, first);
    for (size_t next = 0; next < self->reached.size; next += sizeof first) {
        const uint32_t from = load_u32(self->reached.data + next);
        for (size_t at = all->starts[from]; at < all->starts[from + 1]; at++)
            TRY(consider(self, pairs[at].to));
    }
    return buffer_status(&self->reached);
}

/* If a better copy of a photo turns up, the group is formed again around that one. */
static status form_group(group *self, uint32_t first)
{
    TRY(spread(self, first));
    for (size_t left = MOST_RESTARTS; left > 0 && self->best != self->against.first; left--) {
        for (reader in = {.rest = buffer_span(&self->reached)}; in.rest.size;) {
            const uint32_t index = reader_u32(&in);
            self->all->join->members[index].first = NO_MEMBER;
            self->all->visitor[index] = 0;
        }
        TRY(spread(self, self->best));
    }
    return STATUS_OK;
}

static status group_component(group *self, node *nodes, size_t count)
{
    const self_join *const join = self->all->join;
    for (node *one = nodes; one < nodes + count; one++)
        TRY(judge_bulk(&one->bulk, join, one->index));
    qsort(nodes, count, sizeof *nodes, compare_nodes);
    for (const node *one = nodes; one < nodes + count; one++, self->all->done++)
        while (join->members[one->index].first == NO_MEMBER)
            TRY(form_group(self, one->index));
    return STATUS_OK;
}

static status component_task(void *context, size_t index, uint32_t worker)
{
    confirmation *const all = context;
    node *const nodes =
        (node *)all->nodes.data + load_u64(all->components.data + index * sizeof(uint64_t));
    const size_t count = all->join->members[nodes->root].size;
    if ((count > MOST_ON_ANY_THREAD) != all->large)
        return STATUS_OK;
    group self = {.all = all, .reports = worker == 0};
    const status result = group_component(&self, nodes, count);
    judge_free(&self.against);
    buffer_free(&self.reached);
    return result;
}

static status confirm(confirmation *self)
{
    self_join *const join = self->join;
    const pvdb_work *const work = &join->options[PVDB_KIND_PHOTO].work;
    TRY(join_find_candidates(&self->pairs, join));
    if (self->pairs.size) {
        TRY(build_graph(self));
        const size_t count = self->components.size / sizeof(uint64_t);
        TRY(parallel_for(count, join->txn->writing ? 1 : work_threads(work), component_task, self));
        self->large = true;
        TRY(parallel_for(count, 1, component_task, self));
    }
    for (uint32_t index = 0; index < join->count; index++)
        if (join->members[index].first == NO_MEMBER)
            join->members[index].first = index;
    return work_report(work, join->count, join->count, "the search");
}

status join_by_confirming(self_join *join)
{
    confirmation self = {.join = join};
    const status result = confirm(&self);
    buffer_free(&self.pairs);
    buffer_free(&self.nodes);
    buffer_free(&self.components);
    free(self.starts);
    free(self.visitor);
    return result;
}
