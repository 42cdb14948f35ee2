/* From inputs to a description. Pictures are read, framed and described side by side, and a
 * picture's file is dropped at once unless it is to be stored. */
#include "db/describe/input.h"

#include "db/identify/keypoint_table.h"
#include "db/model/embed.h"
#include "db/work.h"

#include <stdlib.h>
#include <xxhash.h>

typedef struct {
    const describe_request *request;
    const sorted_inputs *arrays;
    pvdb_description *out;
    buffer first_file; /* read already, to tell pictures from a mesh */
    pvdb_content_id *ids;
    uint8_t *views;
    buffer *keypoints; /* of each picture, if they are wanted */
    atomic_size_t done;
} describe_job;

status describe_view(uint8_t *stored, const feature_layout *layout, image *view)
{
    uint8_t *places[DESCRIPTOR_MAX];
    FOR_EACH_DESCRIPTOR (id, layout->views)
        places[id] = stored + layout->offset[id];
    const status result = descriptors_extract_view(places, &layout->list, layout->views, view);
    image_free(view);
    return result;
}

static raster raster_of(const pvdb_pixels *pixels)
{
    return (raster){pixels->data, pixels->width, pixels->height, pixels->channels, pixels->stride};
}

/* Pixels that are kept become a PNG file, and are known by its bytes like any other file. */
static status identify_pixels(pvdb_content_id *id, buffer *file, const pvdb_pixels *pixels,
                              bool keep)
{
    const raster given = raster_of(pixels);
    image picture;
    TRY(image_from_raster(&picture, &given));
    const status result = keep ? image_encode_png(file, &picture) : STATUS_OK;
    if (keep) {
        *id = content_id_of(buffer_span(file));
    } else {
        const size_t size = (size_t)picture.width * picture.height * picture.channels;
        const XXH128_hash_t hash = XXH3_128bits_withSeed(
            picture.pixels, size, (uint64_t)picture.width << 8 | picture.channels);
        memcpy(id->bytes, &hash, sizeof id->bytes);
    }
    image_free(&picture);
    return result;
}

static status identify_file(pvdb_content_id *id, buffer *file, const pvdb_input *input)
{
    if (!file->data && !input->triangles)
        TRY(input_read(file, input));
    const char *format;
    const pvdb_file_type type = input->triangles
                                    ? PVDB_FILE_MESH
                                    : input_type(&format, input_name(input), buffer_span(file));
    if (type == PVDB_FILE_ARRAY)
        return FAIL(STATUS_INCOMPATIBLE, "%s", no_vectors_message);
    if (type == PVDB_FILE_MESH)
        return FAIL(STATUS_INVALID,
                    "a mesh is an object by itself, and cannot be one of its views");
    *id = content_id_of(buffer_span(file));
    return STATUS_OK;
}

/* Takes the decoded picture over. All that needs the whole of it comes before it is framed. */
static status describe_picture(describe_job *job, size_t index, image *picture)
{
    const feature_layout *const layout = &job->out->layout;
    const describe_request *const request = job->request;
    uint8_t *const stored = job->views + index * layout->view_size;
    const uint32_t threads = MAX(work_threads(&request->work) / (uint32_t)request->count, 1);
    status result = embed_picture(embed_target_of(stored, layout, request->how), picture, threads);
    if (result == STATUS_OK && job->keypoints)
        result = keypoints_extract(&job->keypoints[index], picture,
                                   request->purpose == PVDB_PURPOSE_IDENTIFY);
    if (result == STATUS_OK)
        result = image_make_view(picture, request->how->frame);
    if (result == STATUS_OK && request->how->frame == FRAMING_OBJECT &&
        !image_view_is_cut_out(picture))
        job->out->cluttered = true;
    if (result == STATUS_OK)
        result = describe_view(stored, layout, picture);
    image_free(picture);
    return result;
}

static status process_picture(describe_job *job, size_t index, buffer *file)
{
    const pvdb_input *const input = &job->request->inputs[index];
    const stored_settings *const how = job->request->how;
    TRY(input->pixels ? identify_pixels(&job->ids[index], file, input->pixels, how->keep_sources)
                      : identify_file(&job->ids[index], file, input));
    if (job->request->content_only)
        return STATUS_OK;
    image picture;
    if (input->pixels) {
        const raster given = raster_of(input->pixels);
        TRY(image_from_raster(&picture, &given));
    } else {
        TRY(image_decode_for_view(&picture, buffer_span(file), how->frame));
    }
    return describe_picture(job, index, &picture);
}

static status picture_task(void *context, size_t index, uint32_t worker)
{
    describe_job *const job = context;
    if (worker == 0)
        TRY(work_report(&job->request->work, job->done, job->request->count, "describing"));
    buffer file = {0};
    if (index == 0)
        file = buffer_move(&job->first_file);
    const status result = process_picture(job, index, &file);
    if (job->out->sources)
        job->out->sources[index] = buffer_move(&file);
    buffer_free(&file);
    job->done++;
    return input_blame(result, &job->request->inputs[index], index);
}

static status describe_pictures(describe_job *job)
{
    const describe_request *const request = job->request;
    pvdb_description *const self = job->out;
    const uint32_t count = (uint32_t)request->count;
    const size_t size = (size_t)count * self->layout.view_size;
    job->ids = malloc(count * sizeof *job->ids);
    job->views = malloc(size);
    if (!job->ids || !job->views)
        return FAIL_MEMORY();
    if (keypoints_kept(request->how, PVDB_KIND_PHOTO) && !request->content_only &&
        !(job->keypoints = calloc(count, sizeof *job->keypoints)))
        return FAIL_MEMORY();
    TRY(vectors_store(job->views, count, &self->layout, job->arrays));
    if (request->how->keep_sources)
        TRY(description_hold_sources(self, count));
    const uint32_t threads = count > 1 ? work_threads(&request->work) : 1;
    TRY(parallel_for(count, threads, picture_task, job));
    for (uint32_t index = 0; job->keypoints && index < count; index++)
        buffer_put_sized(&self->keypoint_bytes, buffer_span(&job->keypoints[index]));
    manifest_begin(
        &self->manifest_bytes,
        &(manifest){.kind = PVDB_KIND_PHOTO, .view_count = count, .source_count = count});
    for (uint32_t index = 0; index < count; index++)
        manifest_put(&self->manifest_bytes,
                     &(manifest_entry){job->ids[index], input_name(&request->inputs[index])});
    return description_finish(self, (span){job->views, size}, request->content_only);
}

static status describe_vectors(describe_job *job)
{
    pvdb_description *const self = job->out;
    const uint32_t count = job->arrays->rows;
    const size_t size = self->layout.view_size;
    if (!(job->views = malloc(count * size)))
        return FAIL_MEMORY();
    TRY(vectors_store(job->views, count, &self->layout, job->arrays));
    manifest_begin(&self->manifest_bytes,
                   &(manifest){.kind = PVDB_KIND_VECTORS, .view_count = count});
    for (size_t view = 0; view < count; view++)
        manifest_put(
            &self->manifest_bytes,
            &(manifest_entry){vectors_id_of_view(job->views + view * size, &self->layout, 0), ""});
    return description_finish(self, (span){job->views, count * size}, job->request->content_only);
}

static status refuse_views(size_t count)
{
    return FAIL(STATUS_LIMIT, "%zu views were given for one object, and the limit is %d", count,
                PVDB_MAX_VIEWS);
}

static status check_request(const describe_request *request)
{
    if (request->count == 0)
        return FAIL(STATUS_INVALID, "there is nothing to describe");
    if (request->count >
        PVDB_MAX_VIEWS + (size_t)__builtin_popcount(request->how->descriptors.given))
        return refuse_views(request->count);
    for (size_t index = 0; index < request->count; index++)
        TRY(input_blame(input_check(&request->inputs[index]), &request->inputs[index], index));
    return settings_check_current(request->how);
}

static status describe_by_kind(pvdb_description **out, describe_job *job)
{
    const describe_request *const request = job->request;
    const pvdb_input *const first = request->inputs;
    if (request->count > PVDB_MAX_VIEWS)
        return refuse_views(request->count);
    if (request->count == 0) {
        TRY(description_start(out, request->how, PVDB_KIND_VECTORS));
        job->out = *out;
        return describe_vectors(job);
    }
    bool is_mesh = request->count == 1 && first->triangles;
    if (request->count == 1 && !first->triangles && !first->pixels) {
        const char *format;
        TRY(input_blame(input_read(&job->first_file, first), first, 0));
        is_mesh = input_type(&format, first->path ? first->path : first->name,
                             buffer_span(&job->first_file)) == PVDB_FILE_MESH;
    }
    TRY(description_start(out, request->how, is_mesh ? PVDB_KIND_MESH : PVDB_KIND_PHOTO));
    job->out = *out;
    return is_mesh
               ? input_blame(describe_mesh(*out, request, job->arrays, &job->first_file), first, 0)
               : describe_pictures(job);
}

status describe(pvdb_description **out, const describe_request *request)
{
    *out = NULL;
    TRY(check_request(request));
    sorted_inputs sorted;
    status result = inputs_sort(&sorted, request);
    describe_request rest = *request;
    if (request->purpose == PVDB_PURPOSE_SEARCH)
        sorted.how.keypoints = KEYPOINTS_NONE;
    rest.how = &sorted.how;
    rest.inputs = (const pvdb_input *)sorted.others.data;
    rest.count = sorted.others.size / sizeof *rest.inputs;
    describe_job job = {.request = &rest, .arrays = &sorted};
    if (result == STATUS_OK)
        result = describe_by_kind(out, &job);
    inputs_free(&sorted);
    buffer_free(&job.first_file);
    for (size_t index = 0; job.keypoints && index < rest.count; index++)
        buffer_free(&job.keypoints[index]);
    free(job.keypoints);
    free(job.ids);
    free(job.views);
    return description_deliver(out, result);
}

static status settings_of(stored_settings *out, pvdb *db)
{
    pvdb_txn *txn;
    TRY(pvdb_read_begin(&txn, db));
    *out = txn->schema.settings;
    pvdb_txn_end(txn);
    return STATUS_OK;
}

pvdb_status pvdb_describe_for(pvdb_description **out, pvdb_purpose purpose, pvdb *db,
                              const pvdb_settings *settings, const pvdb_input *inputs, size_t count,
                              const pvdb_work *work)
{
    stored_settings how;
    *out = NULL;
    if ((uint32_t)purpose > PVDB_PURPOSE_IDENTIFY)
        return FAIL(STATUS_INVALID, "unknown purpose of a description");
    TRY(db ? settings_of(&how, db) : settings_from_public(&how, settings));
    return describe(out, &(describe_request){.how = &how,
                                             .inputs = inputs,
                                             .count = count,
                                             .work = work ? *work : (pvdb_work){0},
                                             .purpose = purpose});
}

pvdb_status pvdb_describe(pvdb_description **out, pvdb *db, const pvdb_input *inputs, size_t count,
                          const pvdb_work *work)
{
    *out = NULL;
    if (!db)
        return FAIL(STATUS_INVALID, "there is no database");
    return pvdb_describe_for(out, PVDB_PURPOSE_ADD, db, NULL, inputs, count, work);
}

pvdb_status pvdb_describe_with(pvdb_description **out, const pvdb_settings *settings,
                               const pvdb_input *inputs, size_t count, const pvdb_work *work)
{
    return pvdb_describe_for(out, PVDB_PURPOSE_ADD, NULL, settings, inputs, count, work);
}
