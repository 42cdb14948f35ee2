/* Wavefront OBJ: vertices, with or without colours, faces and materials. Other statements carry no
 * surface and are passed over. */
#include "descriptors/formats/mesh/formats.h"
#include "descriptors/formats/mesh/materials.h"
#include "descriptors/formats/mesh/scan.h"

enum { TEXT_TEST_SIZE = 128 };

typedef struct {
    span name;
    size_t first_face;
} material_use;

typedef struct {
    const mesh_file *file;
    scanner in;
    soup *out;
    materials library;
    buffer uses; /* material_use, resolved last: a library may be named after its use */
    bool vertex_colours, free_form;
} obj_file;

bool obj_detect(span head)
{
    scanner in = scan_begin(head);
    while (scan_accept(&in, "o") || scan_accept(&in, "g") || scan_accept(&in, "s") ||
           scan_accept(&in, "mtllib") || scan_accept(&in, "usemtl"))
        scan_skip_line(&in);
    double position[3];
    return scan_accept(&in, "v") && scan_numbers(position, 3, &in) == STATUS_OK;
}

/* Whether the statement goes on, which it does on the next line after a backslash. */
static bool more_in_statement(scanner *in)
{
    if (scan_more_on_line(in) && *in->at == '\\') {
        scan_skip_line(in);
        return scan_more(in);
    }
    return scan_more_on_line(in);
}

/* A fourth number alone is a weight for curves. Three more are a colour. */
static status read_vertex(obj_file *obj)
{
    double values[6];
    size_t count = 0;
    for (; count < COUNT_OF(values) && (more_in_statement(&obj->in) || count < 3); count++)
        TRY(scan_numbers(&values[count], 1, &obj->in));
    soup_vertex vertex = {{values[0], values[1], values[2]}, 0};
    if (count == COUNT_OF(values)) {
        vertex.colour = soup_rgb_either(&values[3]);
        obj->vertex_colours = true;
    }
    soup_add_vertex(obj->out, &vertex);
    return STATUS_OK;
}

/* vertex[/texture[/normal]], counted from 1, or if negative back from the latest vertex. */
static status read_corner(size_t *slashes, obj_file *obj)
{
    scanner *const in = &obj->in;
    const bool backwards = *in->at == '-';
    const uint8_t *at = in->at + (backwards || *in->at == '+');
    uint64_t number = 0;
    for (; at < in->end && *at >= '0' && *at <= '9' && number <= UINT32_MAX; at++)
        number = 10 * number + (uint64_t)(*at - '0');
    const size_t known = soup_vertex_count(obj->out);
    if (number == 0 || number > (backwards ? known : UINT32_MAX) ||
        (at<in->end && * at> ' ' && !strchr("/#\\", *at)))
        return scan_failure(in, "the number of a vertex");
    soup_add_corner(obj->out, (uint32_t)(backwards ? known - number : number - 1));
    for (*slashes = 0; at<in->end && * at> ' ' && *at != '#' && *at != '\\'; at++)
        *slashes += *at == '/';
    in->at = at;
    return STATUS_OK;
}

static status read_face(obj_file *obj, uint32_t most_corners)
{
    uint32_t count = 0;
    size_t slashes = 0, slashes_before = 0;
    bool open = false, open_before = false; /* the corner ends in a slash */
    for (; count < most_corners && more_in_statement(&obj->in); count++) {
        slashes_before = slashes;
        open_before = open;
        TRY(read_corner(&slashes, obj));
        open = obj->in.at[-1] == '/';
    }
    /* Nothing counts the faces, so only an unfinished last one shows a cut. */
    if (obj->in.at == obj->in.end && most_corners > 2 &&
        (count < 3 || slashes < slashes_before || (open && !open_before)))
        return scan_failure(&obj->in, "the rest of a face");
    soup_add_face(obj->out, count, 0);
    return STATUS_OK;
}

static status read_statement(obj_file *obj)
{
    const span keyword = scan_word(&obj->in);
    if (keyword.size == 1 && *keyword.data == 'v')
        return read_vertex(obj);
    if (keyword.size == 1 && *keyword.data == 'f')
        return read_face(obj, UINT32_MAX);
    if (word_is(keyword, "l"))
        return read_face(obj, 2);
    if (word_is(keyword, "mtllib"))
        return materials_load(&obj->library, obj->file, scan_rest_of_line(&obj->in));
    if (word_is(keyword, "usemtl")) {
        const material_use use = {scan_rest_of_line(&obj->in), soup_face_count(obj->out)};
        buffer_put(&obj->uses, &use, sizeof use);
        return buffer_status(&obj->uses);
    }
    obj->free_form |= word_is(keyword, "surf");
    return STATUS_OK;
}

static void paint_faces(obj_file *obj)
{
    const material_use *const uses = (const void *)obj->uses.data;
    soup_face *const faces = (void *)obj->out->faces.data;
    size_t end = soup_face_count(obj->out);
    for (size_t i = obj->uses.size / sizeof *uses; i--;) {
        const soup_colour colour = materials_find(&obj->library, uses[i].name);
        while (end > uses[i].first_face)
            faces[--end].colour = colour;
    }
}

status obj_read(soup *out, const mesh_file *file)
{
    if (memchr(file->bytes.data, 0, MIN(file->bytes.size - 1, TEXT_TEST_SIZE)))
        return FAIL(STATUS_UNSUPPORTED, "not a Wavefront OBJ mesh: it is not text");
    obj_file obj = {.file = file, .in = scan_begin(file->bytes), .out = out};
    status result = STATUS_OK;
    for (; result == STATUS_OK && scan_more(&obj.in); scan_skip_line(&obj.in))
        result = read_statement(&obj);
    if (result == STATUS_OK && obj.free_form)
        result = FAIL(STATUS_UNSUPPORTED, "it holds NURBS surfaces; export them as polygons");
    if (result == STATUS_OK && !obj.vertex_colours)
        paint_faces(&obj);
    materials_free(&obj.library);
    buffer_free(&obj.uses);
    return result;
}
