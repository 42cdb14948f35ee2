/* The two options that change how meshes are ranked: `same_size` and `parts`.
 *
 * With `same_size`, the difference in size is added to each distance as the search admits the
 * object. The sum is never less than the distance of the shapes, so every bound still holds.
 *
 * With `parts`, the bodies are searched as a second collection, within the radius that the whole
 * meshes left. An object's distance is the least of its own and its bodies'. The shape descriptors
 * do not tell a left part from a right one, so a little is added for that in the same way. */
#include "db/query/request.h"

#include "db/filter/filter.h"
#include "db/objects/catalogue.h"
#include "db/parts/part_table.h"
#include "db/query/lookup.h"
#include "db/storage/block_table.h"
#include "db/storage/table.h"

#include <math.h>
#include <stdlib.h>

/* Twice the size then adds 1.4, a little less than lies between unrelated shapes. */
static const double SIZE_WEIGHT = 2;

/* More than separates nearly all copies, and far less than other shapes. */
static const double OTHER_HAND = 0.05;

typedef struct {
    request *asked;
    pvdb_txn *txn;
    const pvdb_query_options *options;
    id_set passing;
    uint64_t excluded; /* the query's own object */
    bool of_bodies;    /* the ids are those of rows in the table `parts` */
    const ranking *found;
} shape_search;

/* Both measures are lengths that no turn changes: how far the surface reaches, and its girth. */
static double size_difference(const mesh_facts *own, const mesh_facts *other)
{
    const double reach = other->radius / own->radius, girth = other->area / own->area / reach;
    const double difference = SIZE_WEIGHT * (fabs(log(reach)) + fabs(log(girth))) / 2;
    return difference >= 0 ? difference : INFINITY;
}

static uint64_t object_of(const shape_search *self, uint64_t id)
{
    return self->of_bodies ? part_object(id) : id;
}

static status find_body(body_records *out, const shape_search *self, uint64_t id)
{
    TRY(part_table_bodies(out, self->txn, part_object(id)));
    return part_body(id) < out->count ? STATUS_OK : table_damaged(self->txn, TABLE_PARTS);
}

static status read_facts(mesh_facts *out, const shape_search *self, uint64_t id)
{
    if (!self->of_bodies) {
        record object;
        TRY(catalogue_get(&object, self->txn, id));
        *out = object.manifest.facts;
        return STATUS_OK;
    }
    body_records bodies;
    TRY(find_body(&bodies, self, id));
    const body_facts body = body_records_facts(&bodies, part_body(id));
    *out = (mesh_facts){.area = body.area, .radius = body.radius, .handedness = body.handedness};
    return STATUS_OK;
}

/* What is added to the distance of the shapes, as a key. */
static status extra_distance(uint32_t *out, const shape_search *self, uint64_t id)
{
    const mesh_facts *const own = &self->asked->description->manifest.facts;
    mesh_facts other;
    TRY(read_facts(&other, self, id));
    double extra = self->options->same_size ? size_difference(own, &other) : 0;
    if (self->options->parts && own->handedness * other.handedness < 0)
        extra += OTHER_HAND;
    const metric *const distance = &self->asked->run.asked.distance;
    *out = key_of_number(distance, distance->real ? extra : extra / distance->step);
    return STATUS_OK;
}

static bool takes_part(const shape_search *self, uint64_t id)
{
    const uint64_t object = object_of(self, id);
    return object != self->excluded && id_set_has(&self->passing, object);
}

/* A record that cannot be read is not skipped, so that its damage is reported. */
static bool skips(const void *context, uint64_t id)
{
    const shape_search *const self = context;
    uint32_t extra;
    return !takes_part(self, id) ||
           (self->options->same_size && extra_distance(&extra, self, id) == STATUS_OK &&
            extra > ranking_radius(self->found));
}

static status admit(void *context, hit *found)
{
    const shape_search *const self = context;
    if (!takes_part(self, found->id))
        return STATUS_OK;
    record object;
    uint32_t extra;
    TRY(catalogue_get(&object, self->txn, object_of(self, found->id)));
    TRY(extra_distance(&extra, self, found->id));
    found->distance = key_sum(&self->asked->run.asked.distance, found->distance, extra);
    found->name = object.name;
    found->label = object.attributes.label;
    if (self->of_bodies) {
        found->view = found->place = part_body(found->id) + 1;
        found->id = part_object(found->id);
        found->layout = &self->txn->schema.meshes;
        found->sketches = (view_sketches){0};
    }
    return STATUS_OK;
}

static status blame(void *context, status result, uint64_t id)
{
    const shape_search *const self = context;
    return lookup_blame(self->txn, result, object_of(self, id));
}

static status locate(void *context, span *out, const uint64_t *ids, size_t count, bool shape)
{
    const shape_search *const self = context;
    if (!self->of_bodies)
        return lookup_features(out, self->txn, ids, count, shape);
    for (size_t index = 0; index < count; index++) {
        body_records bodies;
        TRY(find_body(&bodies, self, ids[index]));
        out[index] =
            (span){body_records_shape(&bodies, part_body(ids[index])), bodies.layout->shape_size};
    }
    return STATUS_OK;
}

static status run(shape_search *self, search *one, collection objects)
{
    const pvdb_work *const work = &self->options->work;
    objects.context = self;
    objects.locate = locate;
    objects.blame = blame;
    objects.admit = admit;
    self->found = &one->found;
    one->skips = skips;
    one->skip_context = self;
    return search_run(&one, 1, &objects,
                      &(search_work){self->txn->writing ? 1 : work->threads, work->progress,
                                     work->context, false});
}

static int order_by_object(const void *left, const void *right)
{
    const hit *const a = left, *const b = right;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return a->distance != b->distance ? (a->distance < b->distance ? -1 : 1)
                                      : (int)a->place - (int)b->place;
}

/* Keeps the nearest hit of each object. At equal distances, the whole mesh goes before its bodies.
 */
static size_t keep_nearest(buffer *all)
{
    hit *const hits = (hit *)all->data;
    const size_t count = all->size / sizeof *hits;
    size_t kept = 0;
    if (count)
        qsort(hits, count, sizeof *hits, order_by_object);
    for (size_t index = 0; index < count; index++)
        if (!kept || hits[kept - 1].id != hits[index].id)
            hits[kept++] = hits[index];
    all->size = kept * sizeof *hits;
    return kept;
}

static size_t take_hits(buffer *out, ranking *found)
{
    hit *hits;
    const size_t count = ranking_finish(&hits, found);
    buffer_put(out, hits, count * sizeof *hits);
    return count;
}

/* The nearest bodies may belong to few objects, so more are asked for until there are k objects. */
static status search_bodies(buffer *out, shape_search *self, const part_blocks *parts, uint64_t k,
                            uint32_t radius)
{
    search *const one = &self->asked->run;
    const collection objects = {.blocks = (const stored_block *)parts->blocks.data,
                                .block_count = parts->blocks.size / sizeof(stored_block)};
    const uint64_t meshes = one->counts.objects;
    one->excluded = 0; /* a row's id is no object's */
    self->of_bodies = true;
    for (uint64_t wanted = k < UINT32_MAX ? 2 * k : UINT64_MAX;; wanted *= 4) {
        ranking_free(&one->found);
        ranking_init(&one->found, wanted, radius);
        one->counts.objects = meshes;
        TRY(run(self, one, objects));
        out->size = 0;
        const size_t count = take_hits(out, &one->found);
        TRY(buffer_status(out));
        if (keep_nearest(out) >= k || count < wanted)
            return STATUS_OK;
    }
}

static status merge_parts(shape_search *self, part_blocks *parts, buffer *whole, buffer *all)
{
    ranking *const found = &self->asked->run.found;
    const uint64_t k = found->k;
    const uint32_t radius = ranking_radius(found);
    take_hits(whole, found);
    TRY(buffer_status(whole));
    TRY(search_bodies(all, self, parts, k, radius));
    buffer_put(all, whole->data, whole->size);
    TRY(buffer_status(all));
    ranking_free(found);
    ranking_init(found, k, radius);
    const size_t count = keep_nearest(all);
    for (hit *one = (hit *)all->data; one < (hit *)all->data + count; one++) {
        one->view = 0;
        TRY(ranking_offer(found, one));
    }
    return STATUS_OK;
}

static status run_one(shape_search *self, part_blocks *parts)
{
    search *const one = &self->asked->run;
    collection meshes = {0};
    TRY(request_prepare(self->asked, self->txn, self->options));
    one->recall = 0;
    self->of_bodies = false;
    self->excluded = one->excluded;
    TRY(block_table_list(&meshes, self->txn, PVDB_KIND_MESH));
    TRY(run(self, one, meshes));
    if (!self->options->parts)
        return STATUS_OK;
    buffer whole = {0}, all = {0};
    const status result = merge_parts(self, parts, &whole, &all);
    buffer_free(&whole);
    buffer_free(&all);
    return result;
}

status request_run_shapes(request *requests, size_t count, pvdb_txn *txn,
                          const pvdb_query_options *options)
{
    shape_search self = {.txn = txn, .options = options};
    part_blocks parts;
    parts.blocks = (buffer){0};
    TRY(filter_select(&self.passing, txn, options));
    status result = options->parts ? part_table_list(&parts, txn) : STATUS_OK;
    for (self.asked = requests; result == STATUS_OK && self.asked < requests + count; self.asked++)
        result = run_one(&self, &parts);
    buffer_free(&parts.blocks);
    id_set_free(&self.passing);
    return result;
}
