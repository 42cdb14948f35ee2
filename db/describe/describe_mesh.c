/* From a mesh to a description: shape descriptors, and renders that are described like photos.
 *
 * The triangles are kept beside the file. A file may have referred to others that are gone by the
 * time the mesh is described again, and the triangles make a changed reference a changed object. */
#include "db/describe/input.h"

#include "db/model/embed.h"
#include "db/parts/body_records.h"
#include "db/work.h"
#include "descriptors/formats/mesh/read.h"

#include <stdio.h>

typedef struct {
    pvdb_description *out;
    const pvdb_input *input;
    const sorted_inputs *arrays;
    const pvdb_work *work;
    pvdb_purpose purpose;
    mesh shape;
    posed_mesh *subject;
    buffer triangles, *file;
    image renders[MESH_VIEW_COUNT];
    buffer views;
} mesh_job;

static status read_mesh(mesh_job *job)
{
    const pvdb_input *const input = job->input;
    const pvdb_triangles *const given = input->triangles;
    if (given)
        TRY(mesh_from_arrays(&job->shape,
                             &(mesh_arrays){given->positions, given->colours, given->indices,
                                            given->vertex_count, given->triangle_count}));
    else
        TRY(mesh_read(&job->shape, &(mesh_file){.bytes = buffer_span(job->file),
                                                .name = input->path ? input->path : input->name,
                                                .path = input->path,
                                                .root = input->root}));
    TRY(mesh_encode(&job->triangles, &job->shape));
    if (job->triangles.size > PVDB_MAX_FILE)
        return FAIL(STATUS_LIMIT, "its triangles take %zu bytes, and the limit is %d",
                    job->triangles.size, PVDB_MAX_FILE);
    return STATUS_OK;
}

/* Lists a source, and takes it over if sources are kept. */
static void add_source(pvdb_description *self, uint32_t index, buffer *source, const char *name)
{
    manifest_put(&self->manifest_bytes,
                 &(manifest_entry){content_id_of(buffer_span(source)), name});
    if (self->sources)
        self->sources[index] = buffer_move(source);
    buffer_free(source);
}

static status describe_render(mesh_job *job, uint32_t index)
{
    pvdb_description *const self = job->out;
    const image *const render = &job->renders[index];
    char name[32];
    snprintf(name, sizeof name, "view-%02u.jpg", index + 1);
    buffer file = {0};
    status result = STATUS_OK;
    if (self->sources)
        result = (job->shape.colours ? image_encode_jpeg : image_encode_grey_jpeg)(&file, render);
    add_source(self, index, &file, name);
    TRY(result);
    uint8_t *const stored = job->views.data + (size_t)index * self->layout.view_size;
    image view;
    const raster pixels = {render->pixels, render->width, render->height, render->channels, 0};
    TRY(image_view_of_raster(&view, &pixels, self->settings.frame));
    return describe_view(stored, &self->layout, &view);
}

static status describe_shape(mesh_job *job)
{
    const feature_layout *const layout = &job->out->layout;
    uint8_t *const stored = buffer_extend(&job->out->shape_bytes, layout->shape_size);
    if (!stored)
        return FAIL_MEMORY();
    TRY(shape_describe(stored, layout, layout->shapes, job->subject));
    if (job->purpose == PVDB_PURPOSE_ADD)
        TRY(body_records_describe(&job->out->shape_bytes, layout, &job->shape));
    return posed_mesh_render_views(job->renders, job->subject);
}

static status run(mesh_job *job, bool content_only)
{
    pvdb_description *const self = job->out;
    const uint32_t views = content_only ? 0 : MESH_VIEW_COUNT;
    const uint32_t sources = views + (job->input->triangles ? 1 : 2);
    if (!buffer_extend(&job->views, (size_t)MESH_VIEW_COUNT * self->layout.view_size))
        return FAIL_MEMORY();
    TRY(vectors_store(job->views.data, MESH_VIEW_COUNT, &self->layout, job->arrays));
    TRY(read_mesh(job));
    if (self->settings.keep_sources)
        TRY(description_hold_sources(self, sources));
    manifest head = {.kind = PVDB_KIND_MESH, .view_count = views, .source_count = sources};
    if (!content_only) {
        TRY(posed_mesh_create(&job->subject, &job->shape));
        TRY(describe_shape(job));
        TRY(embed_mesh(embed_target_of(job->views.data, &self->layout, &self->settings),
                       posed_mesh_surface(job->subject), job->work));
        head.facts = *posed_mesh_measure(job->subject);
    }
    manifest_begin(&self->manifest_bytes, &head);
    for (uint32_t index = 0; index < views; index++)
        TRY(describe_render(job, index));
    add_source(self, views, &job->triangles, input_name(job->input));
    if (!job->input->triangles)
        add_source(self, views + 1, job->file, input_name(job->input));
    return description_finish(self, buffer_span(&job->views), content_only);
}

status describe_mesh(pvdb_description *self, const describe_request *request,
                     const sorted_inputs *arrays, buffer *file)
{
    TRY(work_report(&request->work, 0, 1, "describing"));
    mesh_job job = {.out = self,
                    .input = request->inputs,
                    .arrays = arrays,
                    .work = &request->work,
                    .purpose = request->purpose,
                    .file = file};
    const status result = run(&job, request->content_only);
    for (uint32_t index = 0; index < MESH_VIEW_COUNT; index++)
        image_free(&job.renders[index]);
    buffer_free(&job.views);
    buffer_free(&job.triangles);
    posed_mesh_free(job.subject);
    mesh_free(&job.shape);
    return result;
}
