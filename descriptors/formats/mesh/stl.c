/* STL, as text (one solid or several) and binary. Normals are ignored. */
#include "descriptors/formats/mesh/formats.h"
#include "descriptors/formats/mesh/scan.h"

#include <inttypes.h>

enum {
    TITLE_SIZE = 80,
    HEADER_SIZE = TITLE_SIZE + 4,
    FACET_SIZE = 50,
    CORNERS_AT = 12,
    ATTRIBUTE_AT = 48,
    COLOUR_FLAG = 0x8000,
    NORMAL_WORDS = 4 /* the keyword, and three numbers in any state */
};

bool stl_detect_binary(span bytes)
{
    return bytes.size > HEADER_SIZE &&
           bytes.size - HEADER_SIZE == FACET_SIZE * (uint64_t)load_u32(bytes.data + TITLE_SIZE);
}

bool stl_detect_text(span head)
{
    scanner in = scan_begin(head);
    if (!scan_accept(&in, "solid"))
        return false;
    scan_skip_line(&in);
    return scan_accept(&in, "facet") || scan_accept(&in, "endsolid");
}

/* Five bits a channel. Materialise names a default colour in the title, puts red lowest and clears
 * the flag on a facet with its own colour. VisCAM puts blue lowest and sets the flag. */
static soup_colour facet_colour(uint16_t attribute, const uint8_t *materialise)
{
    const double low = attribute & 31, middle = attribute >> 5 & 31, high = attribute >> 10 & 31;
    if (!materialise)
        return attribute & COLOUR_FLAG ? soup_rgb((double[]){high, middle, low}, 31) : 0;
    return attribute & COLOUR_FLAG
               ? soup_rgb((double[]){materialise[0], materialise[1], materialise[2]}, 255)
               : soup_rgb((double[]){low, middle, high}, 31);
}

static bool any_attribute(span bytes, uint32_t count)
{
    for (size_t i = 0; i < count; i++)
        if (load_u16(bytes.data + HEADER_SIZE + FACET_SIZE * i + ATTRIBUTE_AT))
            return true;
    return false;
}

static status read_binary(soup *out, span bytes)
{
    if (bytes.size < HEADER_SIZE)
        return FAIL(STATUS_BAD_INPUT, "the file is cut short within its header");
    const size_t present = (bytes.size - HEADER_SIZE) / FACET_SIZE;
    const bool whole_facets = (bytes.size - HEADER_SIZE) % FACET_SIZE == 0;
    uint32_t count = load_u32(bytes.data + TITLE_SIZE);
    if (count == 0 && whole_facets) /* written as a stream, by a program that could not go back */
        count = (uint32_t)MIN(present, UINT32_MAX);
    TRY(mesh_check_counts(0, count));
    if (present < count)
        return FAIL(STATUS_BAD_INPUT,
                    "the file is cut short: it holds %zu of %" PRIu32 " triangles", present, count);
    if (present > count && whole_facets)
        return FAIL(STATUS_BAD_INPUT, "the header counts %" PRIu32 " triangles, but there are %zu",
                    count, present);
    const char keyword[] = "COLOR=";
    const uint8_t *const found = memmem(bytes.data, TITLE_SIZE, keyword, sizeof keyword - 1);
    const uint8_t *const materialise = found ? found + sizeof keyword - 1 : NULL;
    /* Attributes that are all 0 were left unset. They do not paint each facet black. */
    const uint16_t unset = materialise && !any_attribute(bytes, count) ? COLOUR_FLAG : 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *const facet = bytes.data + HEADER_SIZE + FACET_SIZE * (size_t)i;
        const soup_colour colour =
            facet_colour(load_u16(facet + ATTRIBUTE_AT) | unset, materialise);
        float corners[3][3];
        memcpy(corners, facet + CORNERS_AT, sizeof corners);
        for (uint32_t k = 0; k < 3; k++) {
            soup_add_vertex(out,
                            &(soup_vertex){{corners[k][0], corners[k][1], corners[k][2]}, colour});
            soup_add_corner(out, 3 * i + k);
        }
        soup_add_face(out, 3, 0);
    }
    return STATUS_OK;
}

static status read_facet(soup *out, scanner *in)
{
    for (uint32_t word = 0; !scan_accept(in, "outer"); word++, scan_word(in))
        if (word == NORMAL_WORDS)
            return scan_failure(in, "outer");
    TRY(scan_expect(in, "loop"));
    uint32_t count = 0;
    for (; count < 3 || !scan_accept(in, "endloop"); count++) {
        soup_vertex vertex = {0};
        TRY(scan_expect(in, "vertex"));
        TRY(scan_numbers(vertex.position, 3, in));
        TRY(mesh_check_counts(soup_vertex_count(out) + 1, 0));
        soup_add_corner(out, (uint32_t)soup_vertex_count(out));
        soup_add_vertex(out, &vertex);
    }
    soup_add_face(out, count, 0);
    return scan_expect(in, "endfacet");
}

static status read_text(soup *out, scanner in)
{
    while (scan_more(&in)) {
        TRY(scan_expect(&in, "solid"));
        scan_skip_line(&in);
        while (scan_accept(&in, "facet"))
            TRY(read_facet(out, &in));
        if (!scan_accept(&in, "endsolid") &&
            !(scan_accept(&in, "end") && scan_accept(&in, "solid")))
            return scan_failure(&in, "facet or endsolid");
        scan_skip_line(&in);
    }
    return STATUS_OK;
}

status stl_read(soup *out, const mesh_file *file)
{
    const span bytes = file->bytes;
    /* Many binary files start with "solid" too, but text has no zero byte so early. */
    const bool binary = stl_detect_binary(bytes) ||
                        (!stl_detect_text(bytes) &&
                         memchr(bytes.data, 0, MIN(bytes.size, HEADER_SIZE + FACET_SIZE)));
    return binary ? read_binary(out, bytes) : read_text(out, scan_begin(bytes));
}
