/* Stanford's polygon format, as text and binary of either byte order. The header lists elements and
 * their properties. Those that are not positions, colours, faces or strips are read and dropped. */
#include "descriptors/formats/mesh/formats.h"
#include "descriptors/formats/mesh/scan.h"

typedef struct {
    const char *name, *alias;
    uint8_t size;
    enum { SIGNED, UNSIGNED, REAL } kind;
} ply_type;

static const ply_type TYPES[] = {{"char", "int8", 1, SIGNED},   {"uchar", "uint8", 1, UNSIGNED},
                                 {"short", "int16", 2, SIGNED}, {"ushort", "uint16", 2, UNSIGNED},
                                 {"int", "int32", 4, SIGNED},   {"uint", "uint32", 4, UNSIGNED},
                                 {"long", "int64", 8, SIGNED},  {"ulong", "uint64", 8, UNSIGNED},
                                 {"float", "float32", 4, REAL}, {"double", "float64", 8, REAL}};

typedef enum { X, Y, Z, RED, GREEN, BLUE, CORNERS, IGNORED } ply_role;

static const char *const ROLE_NAMES[IGNORED][2] = {{"x", "x"},
                                                   {"y", "y"},
                                                   {"z", "z"},
                                                   {"red", "diffuse_red"},
                                                   {"green", "diffuse_green"},
                                                   {"blue", "diffuse_blue"},
                                                   {"vertex_indices", "vertex_index"}};

typedef struct {
    const ply_type *type;
    const ply_type *length_type; /* NULL unless it is a list */
    ply_role role;
} ply_property;

typedef struct {
    enum { OTHER, VERTEX, FACE, STRIPS, EDGE } kind;
    uint64_t count;
    size_t first_property, property_count;
    uint32_t roles; /* a bit for each that it has */
} ply_element;

typedef struct {
    scanner in;
    enum { TEXT, LITTLE_END, BIG_END } encoding;
    buffer elements, properties;
    soup *out;
} ply_file;

bool ply_detect(span head)
{
    scanner in = scan_begin(head);
    return scan_accept(&in, "ply") && (scan_accept(&in, "format") || scan_accept(&in, "comment"));
}

static status read_type(const ply_type **out, scanner *in)
{
    for (*out = TYPES; *out < TYPES + COUNT_OF(TYPES); ++*out)
        if (scan_accept(in, (*out)->name) || scan_accept(in, (*out)->alias))
            return STATUS_OK;
    return scan_failure(in, "a type");
}

static status declare_property(ply_file *file)
{
    if (!file->elements.size)
        return FAIL(STATUS_BAD_INPUT, "the header has a property before any element");
    ply_element *const owner = (ply_element *)(file->elements.data + file->elements.size) - 1;
    ply_property property = {.role = IGNORED};
    if (scan_accept(&file->in, "list"))
        TRY(read_type(&property.length_type, &file->in));
    TRY(read_type(&property.type, &file->in));
    const span name = scan_word(&file->in);
    for (ply_role role = X; role < IGNORED; role++)
        if ((word_is(name, ROLE_NAMES[role][0]) || word_is(name, ROLE_NAMES[role][1])) &&
            (role == CORNERS) == (property.length_type != NULL))
            property.role = role;
    owner->roles |= 1U << property.role;
    owner->property_count++;
    buffer_put(&file->properties, &property, sizeof property);
    return buffer_status(&file->properties);
}

static status declare_element(ply_file *file)
{
    const span name = scan_word(&file->in);
    ply_element element = {.kind = word_is(name, "vertex")      ? VERTEX
                                   : word_is(name, "face")      ? FACE
                                   : word_is(name, "tristrips") ? STRIPS
                                   : word_is(name, "edge")      ? EDGE
                                                                : OTHER,
                           .first_property = file->properties.size / sizeof(ply_property)};
    TRY(scan_count(&element.count, &file->in));
    TRY(mesh_check_counts(element.kind == VERTEX ? element.count : 0,
                          element.kind == FACE ? element.count : 0));
    buffer_put(&file->elements, &element, sizeof element);
    return buffer_status(&file->elements);
}

static status declare_encoding(ply_file *file)
{
    if (scan_accept(&file->in, "binary_little_endian"))
        file->encoding = LITTLE_END;
    else if (scan_accept(&file->in, "binary_big_endian"))
        file->encoding = BIG_END;
    else if (!scan_accept(&file->in, "ascii"))
        return scan_failure(&file->in, "ascii, binary_little_endian or binary_big_endian");
    return STATUS_OK;
}

static status read_header(ply_file *file)
{
    scanner *const in = &file->in;
    TRY(scan_expect(in, "ply"));
    scan_skip_line(in);
    const bool bare_cr = in->end - in->at > 1 && in->at[0] == '\r' && in->at[1] != '\n';
    for (; !scan_accept(in, "end_header"); scan_skip_line(in)) {
        if (!scan_more(in))
            return scan_failure(in, "end_header");
        if (scan_accept(in, "format"))
            TRY(declare_encoding(file));
        else if (scan_accept(in, "element"))
            TRY(declare_element(file));
        else if (scan_accept(in, "property"))
            TRY(declare_property(file));
    }
    /* Exactly one line ending: binary data may well start with the byte of another. */
    scan_skip_line(in);
    const bool crlf = !bare_cr && in->end - in->at > 1 && in->at[0] == '\r' && in->at[1] == '\n';
    in->at += crlf ? 2 : in->at < in->end;
    return STATUS_OK;
}

static status read_value(double *out, ply_file *file, const ply_type *type)
{
    scanner *const in = &file->in;
    if (file->encoding == TEXT)
        return scan_numbers(out, 1, in);
    if (in->end - in->at < type->size)
        return FAIL(STATUS_BAD_INPUT, "the file is cut short: it holds less than its header lists");
    const uint64_t stored = type->size == 1   ? load_u8(in->at)
                            : type->size == 2 ? load_u16(in->at)
                            : type->size == 4 ? load_u32(in->at)
                                              : load_u64(in->at);
    in->at += type->size;
    const uint32_t spare = 64 - 8U * type->size;
    const union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {file->encoding == BIG_END ? __builtin_bswap64(stored) >> spare : stored};
    if (type->kind == REAL)
        *out = type->size == 4 ? value.narrow : value.wide;
    else if (type->kind == SIGNED)
        *out = (double)((int64_t)(value.bits << spare) >> spare);
    else
        *out = (double)value.bits;
    return STATUS_OK;
}

static bool is_index(double value)
{
    return value >= 0 && value <= UINT32_MAX && value == (uint32_t)value;
}

/* In a strip each vertex makes a triangle with the two before it, and -1 starts afresh. */
static status read_list(uint32_t *corner_count, ply_file *file, const ply_element *element,
                        const ply_property *property)
{
    double length = 0, value = 0;
    TRY(read_value(&length, file, property->length_type));
    if (!is_index(length))
        return FAIL(STATUS_BAD_INPUT, "a list claims %g entries", length);
    const bool wanted =
        property->role == CORNERS && (element->kind == FACE || element->kind == STRIPS);
    uint32_t strip[3] = {0}, run = 0;
    for (uint32_t i = 0; i < (uint32_t)length; i++) {
        TRY(read_value(&value, file, property->type));
        if (!wanted || (element->kind == STRIPS && value == -1)) {
            run = 0;
        } else if (!is_index(value)) {
            return FAIL(STATUS_BAD_INPUT, "a face uses vertex %g", value);
        } else if (element->kind == FACE) {
            soup_add_corner(file->out, (uint32_t)value);
            ++*corner_count;
        } else {
            strip[run++ % 3] = (uint32_t)value;
            if (run >= 3) {
                for (size_t k = 0; k < 3; k++)
                    soup_add_corner(file->out, strip[k]);
                soup_add_face(file->out, 3, 0);
            }
        }
    }
    return STATUS_OK;
}

static bool has_three(const ply_element *element, ply_role first)
{
    return (element->roles >> first & 7) == 7;
}

static status read_record(ply_file *file, const ply_element *element)
{
    const ply_property *const properties =
        (const ply_property *)file->properties.data + element->first_property;
    double values[IGNORED + 1] = {0}, full = 0;
    uint32_t corner_count = 0;
    while (file->encoding == TEXT && scan_accept(&file->in, "comment"))
        scan_skip_line(&file->in);
    for (const ply_property *each = properties; each < properties + element->property_count;
         each++) {
        TRY(each->length_type ? read_list(&corner_count, file, element, each)
                              : read_value(&values[each->role], file, each->type));
        if (each->role == RED && each->type->kind != REAL)
            full = each->type->size == 2 && each->type->kind == UNSIGNED ? UINT16_MAX : UINT8_MAX;
    }
    /* Undeclared values after a face's corners cannot change the shape. Elsewhere they can. */
    if (file->encoding == TEXT && element->kind == FACE && properties->role == CORNERS)
        scan_skip_line(&file->in);
    if (file->encoding == TEXT && scan_more_on_line(&file->in))
        return scan_failure(&file->in, "no more values than the header lists");
    const soup_colour colour = !has_three(element, RED) ? 0
                               : full > 0               ? soup_rgb(&values[RED], full)
                                                        : soup_rgb_either(&values[RED]);
    if (element->kind == VERTEX)
        soup_add_vertex(file->out, &(soup_vertex){{values[X], values[Y], values[Z]}, colour});
    if (element->kind == FACE)
        soup_add_face(file->out, corner_count, colour);
    return STATUS_OK;
}

static status read_element(ply_file *file, const ply_element *element)
{
    if (element->count == 0)
        return STATUS_OK;
    if (element->kind == VERTEX && !has_three(element, X))
        return FAIL(STATUS_BAD_INPUT, "the vertices lack x, y or z");
    if (element->kind == FACE && !(element->roles & 1U << CORNERS))
        return FAIL(STATUS_BAD_INPUT, "the faces lack a list called vertex_indices");
    for (uint64_t i = 0; i < element->count && element->property_count; i++)
        TRY(read_record(file, element));
    if (element->kind == EDGE) { /* one stands for all: it only words the refusal */
        soup_add_corner(file->out, 0);
        soup_add_corner(file->out, 0);
        soup_add_face(file->out, 2, 0);
    }
    return STATUS_OK;
}

status ply_read(soup *out, const mesh_file *file)
{
    ply_file ply = {.in = scan_begin(file->bytes), .out = out};
    status result = read_header(&ply);
    const ply_element *const elements = (const ply_element *)ply.elements.data;
    for (size_t i = 0; result == STATUS_OK && i < ply.elements.size / sizeof *elements; i++)
        result = read_element(&ply, &elements[i]);
    buffer_free(&ply.elements);
    buffer_free(&ply.properties);
    return result;
}
