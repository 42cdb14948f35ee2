/* Geomview's Object File Format, as text:
 *
 *     [ST][C][N]OFF
 *     vertex count, face count, edge count
 *     x y z [normal] [colour] [texture coordinates]     for each vertex
 *     corner count, vertex numbers [colour]             for each face */
#include "descriptors/formats/mesh/formats.h"
#include "descriptors/formats/mesh/scan.h"

typedef struct {
    bool colours, normals, homogeneous, any_dimension;
} off_variant;

static bool take_prefix(scanner *in, const char *prefix)
{
    const size_t size = strlen(prefix);
    const bool found = (size_t)(in->end - in->at) >= size && memcmp(in->at, prefix, size) == 0;
    in->at += found ? size : 0;
    return found;
}

/* A count may follow with no space between, as it does in many files of ModelNet. */
static bool take_keyword(off_variant *out, scanner *in)
{
    scanner after = *in;
    off_variant variant;
    scan_more(&after);
    take_prefix(&after, "ST");
    variant.normals = take_prefix(&after, "N");
    variant.colours = take_prefix(&after, "C");
    variant.normals |= take_prefix(&after, "N");
    variant.homogeneous = take_prefix(&after, "4");
    variant.any_dimension = take_prefix(&after, "n");
    if (!take_prefix(&after, "OFF") || (after.at<after.end && * after.at> '9'))
        return false;
    *out = variant;
    *in = after;
    return true;
}

bool off_detect(span head)
{
    scanner in = scan_begin(head);
    return take_keyword(&(off_variant){0}, &in);
}

/* Reads the rest of the line. Three or four numbers are a colour, from 0 to 255 unless a decimal
 * point or an alpha of 1 says from 0 to 1. Fewer are an entry of a colour map that is not there. */
static status read_colour(soup_colour *out, scanner *in)
{
    const uint8_t *const start = in->at;
    double channels[4] = {0};
    size_t count = 0;
    for (; count < COUNT_OF(channels) && scan_more_on_line(in); count++)
        TRY(scan_numbers(&channels[count], 1, in));
    *out = 0;
    if (count >= 3) {
        const bool fractions = (channels[3] == 1 || memchr(start, '.', (size_t)(in->at - start))) &&
                               MAX(channels[0], MAX(channels[1], channels[2])) <= 1;
        *out = soup_rgb(channels, fractions ? 1 : UINT8_MAX);
        scan_skip_line(in);
    }
    return STATUS_OK;
}

static status read_vertex(soup *out, scanner *in, off_variant variant)
{
    soup_vertex vertex = {0};
    double extra[3];
    TRY(scan_numbers(vertex.position, 3, in));
    if (variant.homogeneous) {
        TRY(scan_numbers(extra, 1, in));
        for (size_t axis = 0; axis < 3; axis++)
            vertex.position[axis] /= extra[0];
    }
    if (variant.normals)
        TRY(scan_numbers(extra, 3, in));
    if (variant.colours)
        TRY(read_colour(&vertex.colour, in));
    scan_skip_line(in);
    soup_add_vertex(out, &vertex);
    return STATUS_OK;
}

static status read_face(soup *out, scanner *in)
{
    uint64_t count, vertex;
    soup_colour colour;
    TRY(scan_count(&count, in));
    if (count > MESH_MAX_VERTICES)
        return mesh_check_counts(count, 0);
    for (uint64_t i = 0; i < count; i++) {
        TRY(scan_count(&vertex, in));
        soup_add_corner(out, (uint32_t)MIN(vertex, UINT32_MAX));
    }
    TRY(read_colour(&colour, in));
    soup_add_face(out, (uint32_t)count, colour);
    return STATUS_OK;
}

/* It may be missing, or have a line to itself. */
static void skip_edge_count(scanner *in)
{
    scanner after = *in;
    uint64_t edges;
    if (!scan_more_on_line(&after) && scan_count(&edges, &after) == STATUS_OK &&
        !scan_more_on_line(&after))
        *in = after;
    scan_skip_line(in);
}

status off_read(soup *out, const mesh_file *file)
{
    scanner in = scan_begin(file->bytes);
    off_variant variant = {0};
    take_keyword(&variant, &in); /* it is optional */
    if (scan_accept(&in, "BINARY"))
        return FAIL(STATUS_UNSUPPORTED, "binary OFF is not supported; save it as text");
    if (variant.any_dimension && !scan_accept(&in, "3"))
        return FAIL(STATUS_UNSUPPORTED, "the vertices do not have three dimensions");
    uint64_t vertex_count, face_count;
    TRY(scan_count(&vertex_count, &in));
    TRY(scan_count(&face_count, &in));
    TRY(mesh_check_counts(vertex_count, face_count));
    skip_edge_count(&in);
    for (uint64_t i = 0; i < vertex_count; i++)
        TRY(read_vertex(out, &in, variant));
    for (uint64_t i = 0; i < face_count; i++)
        TRY(read_face(out, &in));
    return STATUS_OK;
}
