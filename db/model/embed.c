/* From pictures, meshes and texts to the stored forms of their vectors. */
#include "db/model/embed.h"

#include "db/describe/description.h"
#include "db/model/model.h"
#include "db/work.h"
#include "descriptors/model/framing.h"
#include "descriptors/model/upright_views.h"

_Static_assert((int)UPRIGHT_VIEW_COUNT == (int)MESH_VIEW_COUNT, "each view holds one vector");

embed_target embed_target_of(uint8_t *views, const feature_layout *layout,
                             const stored_settings *how)
{
    FOR_EACH_DESCRIPTOR (id, model_member(&layout->list) & layout->views)
        return (embed_target){how, &layout->list.at[id], views + layout->offset[id],
                              layout->view_size};
    return (embed_target){0};
}

static status store(embed_target out, size_t view, const float *vector)
{
    return out.instance->type->vector->store(out.first + view * out.stride, out.instance, vector);
}

/* Frees the picture, which has the model's size. */
static status encode(embed_target out, size_t view, const encoder *model, image *square,
                     uint32_t threads)
{
    float vector[VECTOR_MAX_DIMENSIONS];
    const status result = encoder_run_picture(vector, model, square, threads);
    image_free(square);
    TRY(result);
    return store(out, view, vector);
}

status embed_picture(embed_target out, const image *picture, uint32_t threads)
{
    if (!out.instance)
        return STATUS_OK;
    const encoder *model;
    image square;
    TRY(model_load(&model, out.how->model_name, out.instance, TOWER_PICTURE, threads));
    TRY(picture_frame(&square, model->config.side, picture, out.how->frame));
    return encode(out, 0, model, &square, threads);
}

status embed_picture_file(embed_target out, span file, uint32_t threads)
{
    if (!out.instance)
        return STATUS_OK;
    image picture;
    TRY(image_decode_for_view(&picture, file, out.how->frame));
    const status result = embed_picture(out, &picture, threads);
    image_free(&picture);
    return result;
}

typedef struct {
    embed_target out;
    const encoder *model;
    const surface *skin;
    affine upright;
    const pvdb_work *work;
} mesh_job;

static status embed_view(void *context, size_t view, uint32_t worker)
{
    const mesh_job *const job = context;
    if (worker == 0)
        TRY(work_report(job->work, 0, 1, "describing"));
    image square;
    TRY(upright_view(&square, job->model->config.side, job->skin, &job->upright, (uint32_t)view));
    return encode(job->out, view, job->model, &square, 1);
}

status embed_mesh(embed_target out, const surface *skin, const pvdb_work *work)
{
    if (!out.instance)
        return STATUS_OK;
    mesh_job job = {out, NULL, skin, upright_pose(skin), work};
    const uint32_t threads = work_threads(work);
    TRY(model_load(&job.model, out.how->model_name, out.instance, TOWER_PICTURE, threads));
    return parallel_for(UPRIGHT_VIEW_COUNT, threads, embed_view, &job);
}

/* A text is described like an object of one given vector. */
static status describe_text(pvdb_description **out, stored_settings how, const char *text,
                            const pvdb_work *work)
{
    if (!model_member(&how.descriptors))
        return FAIL(STATUS_INCOMPATIBLE, "a search by words needs a model; " MODEL_REMEDY);
    TRY(settings_check_current(&how));
    TRY(work_report(work, 0, 1, "describing"));
    settings_keep_only(&how, model_member(&how.descriptors));
    descriptor *const instance = how.descriptors.at;
    const encoder *model;
    float vector[VECTOR_MAX_DIMENSIONS];
    TRY(model_load(&model, how.model_name, instance, TOWER_TEXT, work_threads(work)));
    TRY(encoder_run_text(vector, model, text ? text : "", work_threads(work)));

    instance->given = true;
    how.descriptors.given = how.descriptors.all;
    uint8_t view[sizeof(double) + sizeof vector];
    TRY(store((embed_target){&how, instance, view, 0}, 0, vector));
    TRY(description_start(out, &how, PVDB_KIND_VECTORS));
    buffer *const listed = &(*out)->manifest_bytes;
    manifest_begin(listed, &(manifest){.kind = PVDB_KIND_VECTORS, .view_count = 1});
    manifest_put(listed, &(manifest_entry){content_id_of((span){view, instance->size}), ""});
    return description_select(*out, (span){view, instance->size}, NULL);
}

pvdb_status pvdb_describe_text(pvdb_description **out, pvdb *db, const char *text,
                               const pvdb_work *work)
{
    pvdb_txn *txn;
    *out = NULL;
    TRY(pvdb_read_begin(&txn, db));
    const stored_settings how = txn->schema.settings;
    pvdb_txn_end(txn);
    return description_deliver(out, describe_text(out, how, text, work));
}

pvdb_status pvdb_describe_text_with(pvdb_description **out, const pvdb_settings *settings,
                                    const char *text, const pvdb_work *work)
{
    stored_settings how;
    *out = NULL;
    TRY(settings_from_public(&how, settings));
    return description_deliver(out, describe_text(out, how, text, work));
}
