/* What the page draws: /api/thumbnails and /api/triangles. No stored file is ever sent as it is. A
 * thumbnail is encoded anew from the pixels, so it has no EXIF, place or comment. */
#include "cli/server/routes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    USUAL_SIDE = 320,
    MAX_DRAWN_TRIANGLES = 500000 /* a larger mesh shows a stored view, which takes no time */
};

DEFINE_OWN(triangles, pvdb_triangles_free)

static void release_thumbnail(void *data)
{
    pvdb_bytes_free(&(pvdb_bytes){.data = data});
}

/* Takes over what the library call with this status has made. */
static http_status reply_picture(const pvdb_bytes *made, request *self, pvdb_status status)
{
    PROCEED(request_check(self, status));
    reply_clear(&self->reply);
    self->reply = (reply){made->data[0] == 0xff ? "image/jpeg" : "image/png", made->data,
                          made->size, .release = release_thumbnail};
    return HTTP_OK;
}

static http_status reply_upright(request *self, const pvdb_object *object, uint32_t side)
{
    pvdb_triangles *mesh;
    pvdb_bytes small;
    PROCEED(request_check(self, pvdb_object_triangles(&mesh, self->txn, self->name)));
    own_triangles(mesh);
    const pvdb_input input = {.triangles = mesh, .name = object->mesh->file_name};
    return reply_picture(&small, self, pvdb_mesh_thumbnail(&small, &input, side));
}

http_status api_thumbnail(request *self)
{
    uint32_t view = 0, side = USUAL_SIDE;
    pvdb_object *object;
    pvdb_bytes file, small;
    PROCEED(request_count(&view, self, "view", 0, PVDB_MAX_VIEWS - 1));
    PROCEED(request_count(&side, self, "side", 1, MAX_THUMBNAIL));
    PROCEED(request_wait_turn(self, QUEUE_THUMBNAIL));
    PROCEED(request_read(self));
    PROCEED(request_object(&object, self, self->name));
    const bool upright = object->mesh && object->mesh->triangle_count <= MAX_DRAWN_TRIANGLES &&
                         !request_text(self, "view");
    if (upright)
        file = (pvdb_bytes){object->content.bytes, sizeof object->content.bytes};
    else
        PROCEED(request_check(self, pvdb_object_source(&file, self->txn, self->name, view)));
    const char *const known = self->headers.if_none_match;
    const char *const etag =
        scratch_format("\"%016" PRIx64 "\"", XXH3_64bits_withSeed(file.data, file.size, side));
    const bool unchanged = known && strcmp(known, etag) == 0;
    if (!unchanged)
        PROCEED(upright ? reply_upright(self, object, side)
                        : reply_picture(&small, self, pvdb_thumbnail(&small, file, side)));
    snprintf(self->reply.etag, sizeof self->reply.etag, "%s", etag);
    return unchanged ? HTTP_NOT_MODIFIED : HTTP_OK;
}

/* For what a browser cannot show by itself: a mesh, or a picture such as a TIFF. */
http_status api_upload_thumbnail(request *self)
{
    uint32_t side = USUAL_SIDE;
    pvdb_bytes small;
    pvdb_input input;
    PROCEED(request_count(&side, self, "side", 1, MAX_THUMBNAIL));
    PROCEED(request_input(&input, self));
    PROCEED(request_wait_turn(self, QUEUE_DESCRIBE));
    const http_status as_picture =
        reply_picture(&small, self, pvdb_thumbnail(&small, self->body, side));
    if (as_picture == HTTP_OK || pvdb_mesh_thumbnail(&small, &input, side) != PVDB_OK)
        return as_picture;
    return reply_picture(&small, self, PVDB_OK);
}

/* The layout is in docs/server.md. Every processor that pivotdb runs on is little-endian. */
http_status api_triangles(request *self)
{
    pvdb_object *object;
    pvdb_triangles *mesh;
    PROCEED(request_wait_turn(self, QUEUE_THUMBNAIL));
    PROCEED(request_read(self));
    PROCEED(request_object(&object, self, self->name));
    if (object->mesh && object->mesh->triangle_count > MAX_TRIANGLES)
        return refuse(self, HTTP_TOO_LARGE, "a mesh of more than %d triangles is not sent",
                      MAX_TRIANGLES);
    PROCEED(request_check(self, pvdb_object_triangles(&mesh, self->txn, self->name)));
    own_triangles(mesh);
    const uint32_t counts[] = {mesh->vertex_count, mesh->triangle_count};
    const size_t positions = 3 * sizeof(float) * mesh->vertex_count;
    const size_t indices = 3 * sizeof(uint32_t) * mesh->triangle_count;
    const size_t colours = mesh->colours ? 3 * (size_t)mesh->vertex_count : 0;
    const size_t size = sizeof counts + positions + indices + colours;
    uint8_t *const data = allocated(malloc(size));
    uint8_t *end = mempcpy(data, counts, sizeof counts);
    end = mempcpy(end, mesh->positions, positions);
    end = mempcpy(end, mesh->indices, indices);
    if (colours)
        memcpy(end, mesh->colours, colours);
    self->reply = (reply){"application/octet-stream", data, size, .release = free};
    return HTTP_OK;
}
