/* Cosines between a picture's vector and those of the objects in question.
 *
 * The plain cosine says whether an object is of the right sort. Among objects of one sort, such as
 * cartons, most of each vector is common to all. So they are also compared after subtracting the
 * mean of the vectors nearest to the picture's. */
#include "db/identify/similarity.h"

#include "descriptors/model/model_descriptor.h"

#include <math.h>

enum {
    COMMON_VECTORS = 30, /* whose mean is subtracted */
    FEW_VECTORS = 2,     /* as if this many more were zero, so that a lone one keeps a remainder */
    MESH_VIEWS = 3       /* one render may resemble a photo by chance, so a mesh needs several */
};

typedef struct {
    float cosine;
    const uint8_t *stored;
} near_vector;

/* The greatest cosines so far, greatest first. */
typedef struct {
    near_vector at[COMMON_VECTORS];
    uint32_t count, room;
} nearest;

typedef struct {
    const pvdb_txn *txn;
    const descriptor *model;
    uint32_t id;
    float *query, *common, *values; /* `common` is zero in the first pass */
    nearest of_all;
} comparison;

static void keep_if_near(nearest *self, near_vector vector)
{
    if (self->count == self->room && self->at[self->count - 1].cosine >= vector.cosine)
        return;
    self->count += self->count < self->room;
    uint32_t place = self->count - 1;
    for (; place > 0 && self->at[place - 1].cosine < vector.cosine; place--)
        self->at[place] = self->at[place - 1];
    self->at[place] = vector;
}

static float cosine_with(const comparison *self, const uint8_t *stored)
{
    self->model->type->vector->load(self->values, stored, self->model);
    float product = 0, own = 1e-9F, asked = 1e-9F;
    for (size_t index = 0; index < self->model->dimensions; index++) {
        const float a = self->values[index] - self->common[index];
        const float b = self->query[index] - self->common[index];
        product += a * b;
        own += a * a;
        asked += b * b;
    }
    return product / sqrtf(own * asked);
}

static status compare_object(float *out, comparison *self, const pair_evidence *pair)
{
    features object;
    TRY(features_fetch(&object, self->txn, pair->id,
                       pair->known.mesh ? PVDB_KIND_MESH : PVDB_KIND_PHOTO));
    nearest own = {.room = pair->known.mesh ? MESH_VIEWS : 1};
    for (uint32_t place = 0; place < object.view_count; place++) {
        const uint8_t *const stored =
            features_view(&object, place) + object.layout->offset[self->id];
        const near_vector vector = {cosine_with(self, stored), stored};
        keep_if_near(&own, vector);
        keep_if_near(&self->of_all, vector);
    }
    *out = 0;
    for (uint32_t rank = 0; rank < own.count; rank++)
        *out += own.at[rank].cosine / (float)own.count;
    return STATUS_OK;
}

/* Sets the similarity of one picture's pairs; or if `centred`, their lag to that cosine. */
static status compare_objects(comparison *self, findings *found, uint32_t picture, bool centred)
{
    pair_evidence *const pairs = (pair_evidence *)found->pairs.data;
    uint64_t compared = 0;
    float cosine = 0;
    self->of_all = (nearest){.room = COMMON_VECTORS};
    for (size_t index = 0; index < found->pairs.size / sizeof *pairs; index++) {
        if (pairs[index].picture != picture)
            continue;
        if (pairs[index].id != compared)
            TRY(compare_object(&cosine, self, &pairs[index]));
        compared = pairs[index].id;
        *(centred ? &pairs[index].known.lag : &pairs[index].known.similarity) = cosine;
    }
    return STATUS_OK;
}

static status compare_picture(comparison *self, findings *found, uint32_t picture)
{
    const size_t dimensions = self->model->dimensions;
    memset(self->common, 0, dimensions * sizeof *self->common);
    TRY(compare_objects(self, found, picture, false));
    for (uint32_t rank = 0; rank < self->of_all.count; rank++) {
        self->model->type->vector->load(self->values, self->of_all.at[rank].stored, self->model);
        for (size_t index = 0; index < dimensions; index++)
            self->common[index] += self->values[index] / (float)(self->of_all.count + FEW_VECTORS);
    }
    TRY(compare_objects(self, found, picture, true));
    pair_evidence *const pairs = (pair_evidence *)found->pairs.data;
    const size_t count = found->pairs.size / sizeof *pairs;
    float best = -1;
    for (size_t index = 0; index < count; index++)
        if (pairs[index].picture == picture)
            best = MAX(best, pairs[index].known.lag);
    for (size_t index = 0; index < count; index++)
        if (pairs[index].picture == picture)
            pairs[index].known.lag = best - pairs[index].known.lag;
    return STATUS_OK;
}

status similarities_measure(findings *found, const pvdb_txn *txn)
{
    const descriptor_list *const list = &txn->schema.settings.descriptors;
    const pvdb_description *const query = found->query;
    if (!model_member(list) || found->pairs.size == 0)
        return STATUS_OK;
    comparison self = {.txn = txn, .id = (uint32_t)__builtin_ctz(model_member(list))};
    self.model = &list->at[self.id];
    /* The search by the model has found that the query has the same one. */
    const uint32_t offset =
        query->layout.offset[descriptor_list_match(&query->layout.list, self.model)];
    if (!(self.query = malloc(3 * sizeof(float) * self.model->dimensions)))
        return FAIL_MEMORY();
    self.common = self.query + self.model->dimensions;
    self.values = self.common + self.model->dimensions;
    status result = STATUS_OK;
    for (uint32_t place = 0; result == STATUS_OK && place < query->features.view_count; place++) {
        self.model->type->vector->load(self.query, features_view(&query->features, place) + offset,
                                       self.model);
        result = compare_picture(&self, found, features_number(&query->features, place));
    }
    free(self.query);
    return result;
}
