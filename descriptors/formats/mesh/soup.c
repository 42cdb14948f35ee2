/* From a soup of polygons to a valid mesh, in time and memory linear in its size. */
#include "descriptors/formats/mesh/soup.h"

#include "descriptors/formats/mesh/polygon.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    COLOUR_MARKER = 1 << 24,
    WHITE = COLOUR_MARKER | 0xffffff,
    UNPAINTED = 0xcccccc,
    DARKEST_SEEN = 24
};

static const uint32_t UNUSED = 0, NOT_WELDED = UINT32_MAX;

/* How many of its own sizes a model may lie from the origin before it is moved there. */
static const double FAR_AWAY = 256;

soup_colour soup_rgb(const double channels[3], double full)
{
    soup_colour colour = COLOUR_MARKER;
    for (uint32_t i = 0; i < 3; i++) {
        const double level = channels[i] / full;
        colour |= (level > 0 ? (uint32_t)(MIN(level, 1) * 255 + 0.5) : 0) << 8 * i;
    }
    return colour;
}

soup_colour soup_rgb_either(const double channels[3])
{
    return soup_rgb(channels, MAX(channels[0], MAX(channels[1], channels[2])) < 2 ? 1 : UINT8_MAX);
}

void soup_free(soup *in)
{
    buffer_free(&in->vertices);
    buffer_free(&in->faces);
    buffer_free(&in->corners);
}

/* A vertex as the mesh will hold it. Equal bytes mean the same vertex. */
typedef struct {
    float position[3];
    soup_colour colour;
} weld_key;

typedef struct {
    const soup_vertex *vertices;
    const soup_face *faces;
    const uint32_t *corners;
    size_t vertex_count, face_count;

    size_t triangle_count;
    size_t most_keys; /* no more vertices than this can result */
    bool coloured;    /* not white all over */
    bool visible;     /* not black all over */
    double origin[3];

    weld_key *keys;
    uint32_t key_count;
    uint32_t *slots; /* a hash table of key numbers plus one */
    size_t slot_mask;
    uint32_t *known; /* for each vertex: UNUSED, NOT_WELDED, or its latest key number plus one */
} welder;

/* Floats would blur a small model in map coordinates, and its place does not affect its shape. */
static status choose_origin(welder *job, const double low[3], const double high[3])
{
    double size = 0, reach = 0;
    for (size_t axis = 0; axis < 3; axis++)
        size = MAX(size, high[axis] - low[axis]);
    for (size_t axis = 0; axis < 3; axis++) {
        job->origin[axis] = fabs(low[axis]) > FAR_AWAY * size ? low[axis] : 0;
        reach = MAX(reach, fabs(low[axis] - job->origin[axis]));
        reach = MAX(reach, fabs(high[axis] - job->origin[axis]));
    }
    if (reach > FLT_MAX || (size > 0 && size < FLT_MIN))
        return FAIL(STATUS_LIMIT, "the mesh is %g units across, outside the range of 32-bit floats",
                    size);
    return STATUS_OK;
}

static void note_colour(welder *job, soup_colour colour)
{
    job->coloured |= colour && colour != WHITE;
    job->visible |=
        !colour || MAX(colour & 0xff, MAX(colour >> 8 & 0xff, colour >> 16 & 0xff)) >= DARKEST_SEEN;
}

/* Checks the vertex numbers of the faces that have a surface, and sizes the result. */
static status survey_faces(welder *job)
{
    bool has_lines = false;
    size_t painted_corners = 0;
    const uint32_t *corners = job->corners;
    for (size_t i = 0; i < job->face_count; corners += job->faces[i++].corner_count) {
        const soup_face face = job->faces[i];
        has_lines |= face.corner_count == 2;
        if (face.corner_count < 3)
            continue;
        job->triangle_count += face.corner_count - 2;
        painted_corners += face.colour ? face.corner_count : 0;
        for (size_t k = 0; k < face.corner_count; k++) {
            if (corners[k] >= job->vertex_count)
                return FAIL(STATUS_BAD_INPUT, "face %zu uses a vertex beyond the %zu in the file",
                            i + 1, job->vertex_count);
            job->known[corners[k]] = NOT_WELDED;
            note_colour(job, face.colour ? face.colour : job->vertices[corners[k]].colour);
        }
    }
    if (job->triangle_count == 0)
        return FAIL(STATUS_BAD_INPUT, "the file holds only %s, and no surface",
                    has_lines ? "lines" : "points (a point cloud)");
    job->coloured &= job->visible;
    job->most_keys = MIN(job->vertex_count + painted_corners, 3 * job->triangle_count);
    return mesh_check_counts(0, job->triangle_count);
}

static status survey_vertices(welder *job)
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < job->vertex_count; i++) {
        if (job->known[i] == UNUSED)
            continue;
        const soup_vertex *const vertex = &job->vertices[i];
        for (size_t axis = 0; axis < 3; axis++) {
            const double value = vertex->position[axis];
            if (!isfinite(value))
                return FAIL(STATUS_BAD_INPUT, "a coordinate of vertex %zu is NaN or infinite",
                            i + 1);
            low[axis] = MIN(low[axis], value);
            high[axis] = MAX(high[axis], value);
        }
    }
    return choose_origin(job, low, high);
}

/* The number, plus one, of the key for this position and colour. */
static uint32_t find_or_add_key(welder *job, const soup_vertex *source, soup_colour colour)
{
    weld_key key = {.colour = colour};
    for (size_t axis = 0; axis < 3; axis++) /* adding zero turns -0 into 0 */
        key.position[axis] = (float)(source->position[axis] - job->origin[axis]) + 0.0F;
    const span bytes = {(const uint8_t *)&key, sizeof key};

    /* The seed is an address, so that no file can be made to collide. It affects speed alone. */
    size_t slot = XXH3_64bits_withSeed(&key, sizeof key, (uintptr_t)job->slots) & job->slot_mask;
    while (job->slots[slot] &&
           !span_equal(bytes, (span){(uint8_t *)&job->keys[job->slots[slot] - 1], sizeof key}))
        slot = (slot + 1) & job->slot_mask;
    if (!job->slots[slot]) {
        job->keys[job->key_count++] = key;
        job->slots[slot] = job->key_count;
    }
    return job->slots[slot];
}

/* The number in the mesh of a soup's vertex, as a face of this colour uses it. */
static uint32_t weld(welder *job, uint32_t vertex, soup_colour face_colour)
{
    const soup_vertex *const source = &job->vertices[vertex];
    uint32_t *const known = &job->known[vertex];
    const soup_colour colour = !job->coloured ? 0 : face_colour ? face_colour : source->colour;
    if (*known == NOT_WELDED || (job->coloured && job->keys[*known - 1].colour != colour))
        *known = find_or_add_key(job, source, colour);
    return *known - 1;
}

static status make_triangles(mesh *out, welder *job)
{
    size_t slot_count = 4;
    while (slot_count < 2 * job->most_keys)
        slot_count *= 2;
    job->slot_mask = slot_count - 1;
    job->slots = calloc(slot_count, sizeof *job->slots);
    job->keys = calloc(job->most_keys, sizeof *job->keys);
    out->triangles = malloc(3 * job->triangle_count * sizeof *out->triangles);
    if (!job->slots || !job->keys || !out->triangles)
        return FAIL_MEMORY();

    polygon_cutter cutter = {0};
    status result = STATUS_OK;
    const uint32_t *corners = job->corners;
    for (size_t i = 0; i < job->face_count; corners += job->faces[i++].corner_count) {
        const soup_face face = job->faces[i];
        if (face.corner_count < 3)
            continue;
        uint32_t *const cut = &out->triangles[3 * (size_t)out->triangle_count];
        const bool whole = face.corner_count == 3;
        if (!whole)
            result = polygon_cut(cut, &cutter, job->vertices, corners, face.corner_count);
        if (result != STATUS_OK)
            break;
        for (size_t k = 0; k < 3 * (size_t)(face.corner_count - 2); k++)
            cut[k] = weld(job, whole ? corners[k] : cut[k], face.colour);
        out->triangle_count += face.corner_count - 2;
    }
    polygon_cutter_free(&cutter);
    return result;
}

static status make_vertices(mesh *out, const welder *job)
{
    const size_t count = MAX(job->key_count, 1);
    out->vertex_count = job->key_count;
    out->positions = calloc(count, sizeof job->keys->position);
    out->colours = job->coloured ? calloc(count, 3) : NULL;
    if (!out->positions || (job->coloured && !out->colours))
        return FAIL_MEMORY();
    for (size_t i = 0; i < job->key_count; i++) {
        const weld_key *const key = &job->keys[i];
        memcpy(&out->positions[3 * i], key->position, sizeof key->position);
        if (job->coloured)
            memcpy(&out->colours[3 * i], &(soup_colour){key->colour ? key->colour : UNPAINTED}, 3);
    }
    return mesh_check(out);
}

status soup_to_mesh(mesh *out, const soup *in)
{
    *out = (mesh){0};
    if (in->vertices.failed || in->faces.failed || in->corners.failed)
        return FAIL_MEMORY();
    welder job = {.vertices = (const void *)in->vertices.data,
                  .faces = (const void *)in->faces.data,
                  .corners = (const void *)in->corners.data,
                  .vertex_count = soup_vertex_count(in),
                  .face_count = soup_face_count(in)};
    if (job.vertex_count == 0)
        return FAIL(STATUS_BAD_INPUT, "the file holds no geometry");
    TRY(mesh_check_counts(job.vertex_count, 0));
    job.known = calloc(job.vertex_count, sizeof *job.known);
    status result = job.known ? survey_faces(&job) : FAIL_MEMORY();
    if (result == STATUS_OK)
        result = survey_vertices(&job);
    if (result == STATUS_OK)
        result = make_triangles(out, &job);
    free(job.slots);
    free(job.known);
    if (result == STATUS_OK)
        result = make_vertices(out, &job);
    free(job.keys);
    if (result != STATUS_OK)
        mesh_free(out);
    return result;
}
