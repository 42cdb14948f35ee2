/* Measuring the mean and the deviation of each distance in the collection, and setting scales.
 *
 * The sample is the objects whose names have the lowest hashes. They stand in a ring, and each is
 * compared with those that follow it. Each has sums of its own, which are added in order, so
 * neither the order of insertion nor the number of threads shows in the result. */
#include "db/describe/description.h"
#include "db/objects/catalogue.h"
#include "db/work.h"
#include "index/probes.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

enum { SAMPLE_OBJECTS = 1024, SAMPLE_VIEWS = 8, PARTNERS = 64 };

typedef struct {
    uint64_t hash, id;
    const char *name;
    pvdb_kind kind;
} member;

typedef struct {
    double count, sum, squares; /* of distances in their descriptor's steps */
} moments;

/* One survey covers the view descriptors of all objects, another the shape descriptors of meshes.
 */
typedef struct {
    bool of_shapes;
    member members[2 * SAMPLE_OBJECTS];
    size_t count;
    features stored[SAMPLE_OBJECTS];
    moments of[SAMPLE_OBJECTS][DESCRIPTOR_MAX][DESCRIPTOR_MAX_PARTS];
    const pvdb_work *work;
} survey;

static int compare_members(const void *left, const void *right)
{
    const member *const a = left, *const b = right;
    return a->hash != b->hash ? (a->hash > b->hash) - (a->hash < b->hash)
                              : strcmp(a->name, b->name);
}

static void trim_sample(survey *self)
{
    qsort(self->members, self->count, sizeof *self->members, compare_members);
    self->count = MIN(self->count, SAMPLE_OBJECTS);
}

static status consider(void *context, const record *found)
{
    survey *const self = context;
    if (self->of_shapes && found->manifest.kind != PVDB_KIND_MESH)
        return STATUS_OK;
    if (self->count == COUNT_OF(self->members))
        trim_sample(self);
    self->members[self->count++] = (member){XXH3_64bits(found->name, strlen(found->name)),
                                            found->id, found->name, found->manifest.kind};
    return STATUS_OK;
}

static void note(moments *to, const uint32_t *distances, uint32_t count, bool real)
{
    for (uint32_t index = 0; index < count; index++) {
        const double distance = real ? (double)float_of_bits(distances[index]) : distances[index];
        to->count++;
        to->sum += distance;
        to->squares += distance * distance;
    }
}

static uint32_t sampled_views(const features *object)
{
    return MIN(object->view_count, SAMPLE_VIEWS);
}

/* Evenly spaced by number, since the places put the pivots first. */
static const uint8_t *sampled_view(const features *object, uint32_t index)
{
    const uint32_t number = index * object->view_count / sampled_views(object);
    return features_view(object, features_place(object, number));
}

static status prepare_views(probes *out, const features *object)
{
    const feature_layout *const layout = object->layout;
    buffer views = {0};
    for (uint32_t index = 0; index < sampled_views(object); index++)
        buffer_put(&views, sampled_view(object, index), layout->view_size);
    status result = buffer_status(&views);
    if (result == STATUS_OK)
        result = probes_prepare(out, (view_list){layout, views.data, sampled_views(object)},
                                layout->views);
    buffer_free(&views);
    return result;
}

static void compare_views(moments sums[][DESCRIPTOR_MAX_PARTS], const probes *own, uint32_t count,
                          const features *other)
{
    const uint8_t *views[SAMPLE_VIEWS];
    const uint32_t others = sampled_views(other);
    for (uint32_t index = 0; index < others; index++)
        views[index] = sampled_view(other, index);
    FOR_EACH_DESCRIPTOR (id, other->layout->views & own->layout->views) {
        uint32_t distances[SAMPLE_VIEWS * SAMPLE_VIEWS];
        for (uint32_t index = 0; index < others; index++)
            probes_measure(distances + index * count, own, id,
                           views[index] + other->layout->offset[id], 0, count);
        note(&sums[id][0], distances, others * count, other->layout->vectors >> id & 1);
    }
}

static void compare_shapes(moments sums[][DESCRIPTOR_MAX_PARTS], const probes *own,
                           const features *other)
{
    FOR_EACH_DESCRIPTOR (id, other->layout->shapes) {
        for (uint32_t part = 0; part < layout_type(own->layout, id)->parts; part++) {
            const uint32_t distance =
                layout_type(own->layout, id)
                    ->shape->distance(own->of[id], other->shape + other->layout->offset[id], part,
                                      UINT32_MAX);
            note(&sums[id][part], &distance, 1, false);
        }
    }
}

static status compare_with_partners(void *context, size_t index, uint32_t worker)
{
    survey *const self = context;
    const features *const own = &self->stored[index];
    if (worker == 0)
        TRY(work_report(self->work, index, self->count, "calibrating"));
    probes prepared;
    TRY(self->of_shapes ? probes_prepare_shape(&prepared, own, own->layout->shapes)
                        : prepare_views(&prepared, own));
    for (size_t step = 1; step < self->count && step <= PARTNERS; step++) {
        const features *const other = &self->stored[(index + step) % self->count];
        if (self->of_shapes)
            compare_shapes(self->of[index], &prepared, other);
        else
            compare_views(self->of[index], &prepared, sampled_views(own), other);
    }
    probes_free(&prepared);
    return STATUS_OK;
}

static status run_survey(survey *self, const pvdb_txn *txn, bool of_shapes)
{
    self->of_shapes = of_shapes;
    self->count = 0;
    TRY(catalogue_walk(txn, "", consider, self));
    trim_sample(self);
    for (size_t index = 0; index < self->count; index++) {
        const member *const one = &self->members[index];
        TRY(catalogue_blame(features_fetch(&self->stored[index], txn, one->id, one->kind),
                            one->name));
    }
    return parallel_for(self->count, work_threads(self->work), compare_with_partners, self);
}

/* Distances that differ by less than their own rounding say nothing of a scale. */
static bool apply_moments(schema *to, uint32_t id, uint32_t part, const survey *done)
{
    const descriptor_type *const type = to->settings.descriptors.at[id].type;
    moments total = {0};
    for (size_t index = 0; index < SAMPLE_OBJECTS; index++) {
        total.count += done->of[index][id][part].count;
        total.sum += done->of[index][id][part].sum;
        total.squares += done->of[index][id][part].squares;
    }
    const double count = MAX(total.count, 1), mean = total.sum / count;
    const double variance = total.squares / count - mean * mean;
    if (variance < (type->vector ? mean * mean * 1e-10 : 1) ||
        !schema_accepts(sqrt(variance) * type->unit, mean))
        return false;
    to->means.of[id][part] = mean * type->unit;
    to->scales.of[id][part] = sqrt(variance) * type->unit;
    return true;
}

static status calibrate(survey *self, pvdb_txn *txn)
{
    TRY(run_survey(self, txn, false));
    TRY(run_survey(self, txn, true));
    bool any = false;
    FOR_EACH_DESCRIPTOR (id, txn->schema.settings.descriptors.all)
        for (uint32_t part = 0; part < txn->schema.settings.descriptors.at[id].type->parts; part++)
            any |= apply_moments(&txn->schema, id, part, self);
    if (!any)
        return FAIL(STATUS_INVALID, "%s: too few different objects to measure how distances vary",
                    txn->shared->path);
    return txn_note(txn, txn_write_schema(txn));
}

pvdb_status pvdb_calibrate(pvdb_txn *txn, const pvdb_work *work)
{
    TRY(txn_check_writable(txn));
    TRY(settings_check_current(&txn->schema.settings));
    survey *const self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    self->work = work;
    const status result = calibrate(self, txn);
    free(self);
    return result;
}

static status set_scales(schema *to, const pvdb_descriptor_info *given)
{
    uint32_t id;
    if (!given->name || !given->scales)
        return FAIL(STATUS_INVALID, "a descriptor's name or scales are missing");
    TRY(settings_find(&id, &to->settings, given->name, strlen(given->name)));
    const descriptor *const own = &to->settings.descriptors.at[id];
    if (given->version != own->version || given->scale_count != own->type->parts)
        return FAIL(STATUS_INCOMPATIBLE,
                    "%u scales were given for version %u of %s, and the database has %u for "
                    "version %u",
                    given->scale_count, given->version, given->name, own->type->parts,
                    own->version);
    for (uint32_t part = 0; part < given->scale_count; part++) {
        const double scale = to->scales.of[id][part] = given->scales[part];
        const double mean = to->means.of[id][part] = given->means ? given->means[part] : 0;
        if (!schema_accepts(scale, mean))
            return FAIL(STATUS_INVALID, "%s cannot have the scale %g and the mean %g", given->name,
                        scale, mean);
    }
    return STATUS_OK;
}

pvdb_status pvdb_scales_set(pvdb_txn *txn, const pvdb_descriptor_info *list, size_t count)
{
    TRY(txn_check_writable(txn));
    schema changed = txn->schema;
    for (size_t index = 0; index < count; index++)
        TRY(set_scales(&changed, &list[index]));
    txn->schema = changed;
    return txn_note(txn, txn_write_schema(txn));
}
