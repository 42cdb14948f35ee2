/* Loads two objects' sources, and turns the verdicts on their pictures or solids into a finding. */
#include "db/duplicates/judge.h"

#include "db/identify/keypoint_table.h"
#include "db/objects/catalogue.h"
#include "db/objects/sources.h"
#include "descriptors/mesh/congruence.h"
#include "index/copies/suspicion.h"

#include <math.h>
#include <stdlib.h>

#define WHOLE 0.95F           /* a picture of which less is shown is cropped */
#define SAME_RESOLUTION 0.02F /* as a share */
#define SAME_MEASURE 1e-4     /* what rounding the coordinates may do to a radius or an area */

/* ---- Photos ---- */

/* A file that cannot be decoded here gives NULL, and so is no copy of anything. */
static status load_picture(copy_picture **out, const pvdb_txn *txn, const manifest_entry *entry)
{
    span file;
    buffer space = {0};
    status result = sources_load(&file, &space, txn, entry);
    if (result == STATUS_OK)
        result = copy_picture_create(out, file);
    buffer_free(&space);
    return result == STATUS_UNSUPPORTED || result == STATUS_BAD_INPUT ? STATUS_OK : result;
}

typedef struct {
    manifest_entry entry;
    uint64_t id;
    uint32_t number;
    bool taken;
    colour_grid grid; /* if there are keypoints and several views */
} stored_view;

static status compare_keypoints(copy_verdict *out, const pvdb_txn *txn, const stored_view *first,
                                const stored_view *second)
{
    keypoints own, other;
    query_picture *picture;
    TRY(keypoint_table_read(&own, txn, first->id, first->number));
    TRY(keypoint_table_read(&other, txn, second->id, second->number));
    TRY(query_picture_create(&picture, own.stored));
    *out = copies_compare_stored(picture, &other);
    query_picture_free(picture);
    return STATUS_OK;
}

static bool have_same_bytes(const stored_view *first, const stored_view *second)
{
    return span_equal(content_key(&first->entry.id), content_key(&second->entry.id));
}

static status compare_views(copy_verdict *out, judge *self, const stored_view *first,
                            const stored_view *second)
{
    const pvdb_txn *const txn = self->join->txn;
    *out = (copy_verdict){.same = have_same_bytes(first, second), .scale = 1, .shown = {1, 1}};
    if (out->same)
        return STATUS_OK;
    if (!txn->schema.settings.keep_sources)
        return compare_keypoints(out, txn, first, second);
    if (!self->picture || self->view != first->number) {
        copy_picture_free(self->picture);
        self->picture = NULL;
        self->view = first->number;
        TRY(load_picture(&self->picture, txn, &first->entry));
    }
    copy_picture *other = NULL;
    TRY(load_picture(&other, txn, &second->entry));
    const status result =
        self->picture && other ? copies_compare(out, self->picture, other) : STATUS_OK;
    copy_picture_free(other);
    return result;
}

static status list_views(stored_view *out, const pvdb_txn *txn, const record *object)
{
    const uint32_t count = object->manifest.view_count;
    reader entries = {.rest = object->manifest.entries};
    for (uint32_t number = 0; number < count; number++) {
        out[number] = (stored_view){manifest_next(&entries), object->id, .number = number};
        if (count == 1 || !keypoints_kept(&txn->schema.settings, PVDB_KIND_PHOTO))
            continue;
        keypoints stored;
        TRY(keypoint_table_read(&stored, txn, object->id, number));
        grid_of_thumbnail(&out[number].grid, &stored.box);
    }
    return STATUS_OK;
}

/* The free view that has the same bytes, or else looks most like it; among equals, the earliest. */
static stored_view *likeliest(stored_view *others, uint32_t count, const stored_view *own)
{
    for (stored_view *one = others; one < others + count; one++)
        if (!one->taken && have_same_bytes(own, one))
            return one;
    stored_view *best = NULL;
    float least = INFINITY;
    for (stored_view *one = others; one < others + count; one++) {
        const float difference =
            one->taken ? INFINITY : grid_least_difference(&own->grid, &one->grid);
        best = difference < least ? one : best;
        least = fminf(difference, least);
    }
    return best;
}

/* More of the picture counts most, then no watermark, then resolution, then no frame. */
static int32_t merit_of(const copy_verdict *verdict)
{
    const int32_t more = (verdict->shown[1] < WHOLE) - (verdict->shown[0] < WHOLE);
    const int32_t finer = (int32_t)(logf(verdict->scale) / SAME_RESOLUTION);
    return 10000 * more + 2000 * (verdict->marked[0] - verdict->marked[1]) + 2 * finer +
           verdict->framed[0] - verdict->framed[1];
}

/* Every view must have a copy of its own in the other object. */
static status match_views(finding *out, judge *self, stored_view *own, stored_view *others,
                          uint32_t count)
{
    pvdb_duplicate *const difference = &out->difference;
    double scales = 0;
    for (const stored_view *view = own; view < own + count; view++) {
        stored_view *const other = likeliest(others, count, view);
        copy_verdict verdict = {0};
        if (other)
            TRY(compare_views(&verdict, self, view, other));
        if (!verdict.same)
            return STATUS_OK;
        other->taken = true;
        difference->mirrored |= verdict.mirrored;
        difference->turned |= verdict.turned;
        difference->cropped |= verdict.shown[0] < WHOLE;
        difference->framed |= verdict.framed[1];
        difference->marked |= verdict.marked[0] || verdict.marked[1];
        scales += verdict.scale;
        out->merit += merit_of(&verdict);
    }
    difference->scale = fabs(scales / count - 1) < SAME_RESOLUTION ? 1 : scales / count;
    out->relation = FOUND_COPY;
    return STATUS_OK;
}

static status compare_photos(finding *out, judge *self, const record *first, const record *second)
{
    const uint32_t count = first->manifest.view_count;
    if (count == 0 || count != second->manifest.view_count)
        return STATUS_OK;
    stored_view *const views = calloc(2 * (size_t)count, sizeof *views);
    status result = views ? list_views(views, self->join->txn, first) : FAIL_MEMORY();
    if (result == STATUS_OK)
        result = list_views(views + count, self->join->txn, second);
    if (result == STATUS_OK)
        result = match_views(out, self, views, views + count, count);
    free(views);
    return result;
}

/* ---- Meshes ---- */

static status load_solid(prepared_solid *out, const pvdb_txn *txn, const manifest *listed)
{
    const manifest_entry entry = manifest_at(listed, listed->view_count);
    span encoded;
    buffer space = {0};
    mesh shape = {0};
    status result = sources_load(&encoded, &space, txn, &entry);
    if (result == STATUS_OK)
        result = mesh_decode(&shape, encoded);
    if (result == STATUS_OK)
        result = solid_prepare(out, &shape);
    mesh_free(&shape);
    buffer_free(&space);
    return result;
}

static bool is_near(double a, double b, double share)
{
    return fabs(a - b) <= share * fmax(fabs(a), fabs(b));
}

/* Without the triangles, by three measures that no pose changes. */
static congruence compare_facts(const mesh_facts *first, const mesh_facts *second)
{
    const double scale = second->radius / first->radius;
    const bool scaled = !is_near(scale, 1, SAME_MEASURE);
    return (congruence){.related =
                            is_near(first->area * scale * scale, second->area, SAME_MEASURE) &&
                            is_near(fabs(first->handedness), fabs(second->handedness), 0.1),
                        .mirrored = handedness_is_mirrored(first->handedness, second->handedness),
                        .scaled = scaled,
                        .scale = scaled ? scale : 1};
}

static status compare_surfaces(congruence *out, judge *self, const manifest *first,
                               const manifest *second)
{
    if (!self->has_solid)
        TRY(load_solid(&self->solid, self->join->txn, first));
    self->has_solid = true;
    prepared_solid other;
    TRY(load_solid(&other, self->join->txn, second));
    *out = congruence_find(&self->solid, &other);
    solid_free(&other);
    return STATUS_OK;
}

static status compare_meshes(finding *out, judge *self, const manifest *first,
                             const manifest *second, bool copies_only)
{
    const mesh_facts *const a = &first->facts, *const b = &second->facts;
    const double scale = b->radius / a->radius;
    /* Far more than any two tessellations of one solid differ by, or for a variant a slight change.
     */
    const bool hopeless = copies_only ? !is_near(scale, 1, 0.01) || !is_near(a->area, b->area, 0.03)
                                      : !is_near(a->area * scale * scale, b->area, 0.15);
    congruence found = {0};
    if (!self->join->txn->schema.settings.keep_sources)
        found = compare_facts(a, b);
    else if (!hopeless)
        TRY(compare_surfaces(&found, self, first, second));
    out->relation = congruence_is_same(found) ? FOUND_COPY
                    : found.related           ? FOUND_VARIANT
                                              : FOUND_UNRELATED;
    out->difference = (pvdb_duplicate){.scale = found.scale,
                                       .mirrored = found.mirrored,
                                       .changed = found.changed,
                                       .deviation = found.changed ? found.deviation : 0};
    return STATUS_OK;
}

status judge_compare(finding *out, judge *self, uint32_t other, bool copies_only)
{
    const self_join *const join = self->join;
    record first, second;
    *out = (finding){0};
    TRY(catalogue_get(&first, join->txn, join->members[self->first].id));
    TRY(catalogue_get(&second, join->txn, join->members[other].id));
    const status result =
        first.manifest.kind == PVDB_KIND_MESH
            ? compare_meshes(out, self, &first.manifest, &second.manifest, copies_only)
            : compare_photos(out, self, &first, &second);
    return result == STATUS_OK
               ? result
               : FAIL_WITHIN(result, "comparing '%s' with '%s'", first.name, second.name);
}

void judge_free(judge *self)
{
    copy_picture_free(self->picture);
    if (self->has_solid)
        solid_free(&self->solid);
}

status judge_bulk(uint64_t *out, const self_join *join, uint32_t index)
{
    record stored;
    TRY(catalogue_get(&stored, join->txn, join->members[index].id));
    const manifest *const listed = &stored.manifest;
    *out = listed->facts.triangle_count;
    if (listed->kind == PVDB_KIND_MESH || !join->txn->schema.settings.keep_sources)
        return STATUS_OK;
    const manifest_entry entry = manifest_at(listed, 0);
    span file = {0};
    buffer space = {0};
    const status result = sources_load(&file, &space, join->txn, &entry);
    *out = file.size;
    buffer_free(&space);
    return catalogue_blame(result, stored.name);
}
