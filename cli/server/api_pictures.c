/* What the page draws: /api/thumbnails and /api/triangles. No stored file is ever sent as it is. A
 * thumbnail is encoded anew from the pixels, so it has no EXIF, place or comment. */
#include "cli/server/routes.h"
#include "cli/server/thumbnail_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    USUAL_SIDE = 320,
    MAX_DRAWN_TRIANGLES = 500000, /* a larger mesh shows a stored view, which takes no time */
    /* A thumbnail of more than these takes several milliseconds, and is cached. */
    SLOW_FILE = 256 << 10,
    SLOW_TRIANGLES = 20000,
    FIRST_SCREEN = 32 /* objects */
};

DEFINE_OWN(triangles, pvdb_triangles_free)

static void release_thumbnail(void *data)
{
    pvdb_bytes_free(&(pvdb_bytes){.data = data});
}

/* Takes over the file. */
static http_status reply_picture(request *self, pvdb_bytes file, void (*release)(void *data))
{
    reply_clear(&self->reply);
    self->reply = (reply){file.data[0] == 0xff ? "image/jpeg" : "image/png", file.data, file.size,
                          .release = release};
    return HTTP_OK;
}

/* What a thumbnail is made from: a view's file, or else the mesh. */
typedef struct {
    const pvdb_mesh *mesh;
    pvdb_bytes file;
    uint32_t side;
    uint64_t hash;
} thumbnail_source;

static http_status find_source(thumbnail_source *out, request *self)
{
    uint32_t view = 0;
    pvdb_object *object;
    *out = (thumbnail_source){.side = USUAL_SIDE};
    PROCEED(request_count(&view, self, "view", 0, PVDB_MAX_VIEWS - 1));
    PROCEED(request_count(&out->side, self, "side", 1, MAX_THUMBNAIL));
    PROCEED(request_read(self));
    PROCEED(request_object(&object, self, self->name));
    if (object->mesh && object->mesh->triangle_count <= MAX_DRAWN_TRIANGLES &&
        !request_text(self, "view")) {
        out->mesh = object->mesh;
        out->hash = XXH3_64bits_withSeed(&object->content, sizeof object->content, out->side);
        return HTTP_OK;
    }
    PROCEED(request_check(self, pvdb_object_source(&out->file, self->txn, self->name, view)));
    out->hash = XXH3_64bits_withSeed(out->file.data, out->file.size, out->side);
    return HTTP_OK;
}

static http_status draw_mesh(pvdb_bytes *out, request *self, const thumbnail_source *from)
{
    pvdb_triangles *triangles;
    PROCEED(request_check(self, pvdb_object_triangles(&triangles, self->txn, self->name)));
    own_triangles(triangles);
    const pvdb_input input = {.triangles = triangles, .name = from->mesh->file_name};
    return request_check(self, pvdb_mesh_thumbnail(out, &input, from->side));
}

static http_status reply_thumbnail(request *self, const thumbnail_source *from)
{
    pvdb_bytes small;
    small.data = thumbnail_cache_find(&small.size, from->hash);
    if (small.data)
        return reply_picture(self, small, free);
    PROCEED(from->mesh ? draw_mesh(&small, self, from)
                       : request_check(self, pvdb_thumbnail(&small, from->file, from->side)));
    if (from->mesh ? from->mesh->triangle_count > SLOW_TRIANGLES : from->file.size > SLOW_FILE)
        thumbnail_cache_put(from->hash, small);
    return reply_picture(self, small, release_thumbnail);
}

http_status api_thumbnail(request *self)
{
    thumbnail_source from;
    PROCEED(request_wait_turn(self, QUEUE_THUMBNAIL));
    PROCEED(find_source(&from, self));
    const char *const known = self->headers.if_none_match;
    const char *const etag = scratch_format("\"%016" PRIx64 "\"", from.hash);
    const bool unchanged = known && strcmp(known, etag) == 0;
    if (!unchanged)
        PROCEED(reply_thumbnail(self, &from));
    snprintf(self->reply.etag, sizeof self->reply.etag, "%s", etag);
    return unchanged ? HTTP_NOT_MODIFIED : HTTP_OK;
}

typedef struct {
    request asking;
    char name[PVDB_MAX_NAME + 1];
    bool found;
} first_screen;

static bool take_name(void *context, const pvdb_object *object)
{
    first_screen *const self = context;
    snprintf(self->name, sizeof self->name, "%s", object->name);
    self->found = true;
    return false;
}

static void prepare_next(void *context)
{
    first_screen *const self = context;
    request *const asking = &self->asking;
    const char *const after = self->found ? scratch_format("%s", self->name) : NULL;
    self->found = false;
    if (request_read(asking) == HTTP_OK)
        pvdb_object_list_after(asking->txn, NULL, after, take_name, self);
    request_release(asking);
    if (self->found)
        api_thumbnail(asking);
}

void thumbnails_prepare(server *shared)
{
    first_screen self = {.asking = {.server = shared, .socket = -1, .name = self.name}};
    for (uint32_t count = 0; count < FIRST_SCREEN && (self.found || count == 0); count++) {
        scratch_attempt(prepare_next, &self);
        request_release(&self.asking);
        reply_clear(&self.asking.reply);
    }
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
    const http_status as_picture = request_check(self, pvdb_thumbnail(&small, self->body, side));
    if (as_picture != HTTP_OK && pvdb_mesh_thumbnail(&small, &input, side) != PVDB_OK)
        return as_picture;
    return reply_picture(self, small, release_thumbnail);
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
