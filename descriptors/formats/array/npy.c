/* Reads .npy files. After the magic string, a version and a length comes a Python literal such as
 *
 *     {'descr': '<f4', 'fortran_order': False, 'shape': (3, 512), }
 *
 * and then the values, with no gaps. */
#include "descriptors/formats/array/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof MAGIC - 1, MAX_HEADER = 1 << 16, MAX_ITEM = 16 };

_Static_assert(sizeof(long double) <= MAX_ITEM, "NumPy's longdouble is the C compiler's");

typedef struct {
    char kind; /* 'f', 'i', 'u', or 'b' for booleans */
    size_t item_size;
    bool big_endian, fortran_order;
    uint64_t rows, columns;
} array_layout;

bool npy_recognise(span head)
{
    return head.size >= MAGIC_SIZE && memcmp(head.data, MAGIC, MAGIC_SIZE) == 0;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool is_quote(char character)
{
    return character == '\'' || character == '"';
}

/* Where the value of `key` starts in the header's dictionary. */
static status find_value(const char **out, const char *header, const char *key)
{
    const size_t length = strlen(key);
    for (const char *at = header; (at = strstr(at, key)); at += length) {
        if (at == header || !is_quote(at[-1]) || at[length] != at[-1])
            continue;
        const char *const colon = skip_blanks(at + length + 1);
        if (*colon == ':') {
            *out = skip_blanks(colon + 1);
            return STATUS_OK;
        }
    }
    return FAIL(STATUS_BAD_INPUT, "the header of the NumPy array has no '%s'", key);
}

static status parse_type(array_layout *out, const char *text)
{
    if (!is_quote(*text))
        return FAIL(STATUS_UNSUPPORTED, "the array holds records with named fields, not numbers");
    const char *const type = text + 1;
    const char *const kind = type + (*type && strchr("<>|=", *type));
    if (*kind == 'O')
        return FAIL(STATUS_UNSUPPORTED, "the array holds pickled Python objects, which are never "
                                        "read; save a rectangular array of numbers");
    const size_t size = *kind ? strtoul(kind + 1, NULL, 10) : 0;
    const bool integer = *kind && strchr("iub", *kind) && size && size <= 8 && !(size & (size - 1));
    const bool real =
        *kind == 'f' && (size == 2 || size == 4 || size == 8 || size == sizeof(long double));
    if (!integer && !real)
        return FAIL(STATUS_UNSUPPORTED,
                    "the array has the type '%.*s'; save it with astype('float32')",
                    (int)MIN(strcspn(type, "'\""), MAX_ITEM), type);
    out->kind = *kind;
    out->item_size = size;
    out->big_endian = *type == '>';
    return STATUS_OK;
}

static status parse_shape(array_layout *out, const char *text)
{
    uint64_t sizes[2] = {1, 1};
    size_t count = 0;
    const bool opened = *text == '(';
    for (text = skip_blanks(text + opened); isdigit((uint8_t)*text); count++) {
        char *end;
        sizes[0] = sizes[1];
        sizes[1] = strtoull(text, &end, 10);
        text = skip_blanks(end + (*end == 'L')); /* as Python 2 wrote long integers */
        text = skip_blanks(text + (*text == ','));
    }
    if (!opened || *text != ')')
        return FAIL(STATUS_BAD_INPUT, "the shape in the header of the NumPy array is malformed");
    if (count == 0 || count > 2)
        return FAIL(STATUS_BAD_INPUT,
                    "the array has %zu axes; it must be one vector, or a row for each view", count);
    if (sizes[0] == 0 || sizes[1] == 0)
        return FAIL(STATUS_BAD_INPUT, "the array is empty");
    out->rows = sizes[0];
    out->columns = sizes[1];
    return STATUS_OK;
}

static status parse_header(array_layout *out, const char *header)
{
    const char *value;
    TRY(find_value(&value, header, "descr"));
    TRY(parse_type(out, value));
    TRY(find_value(&value, header, "fortran_order"));
    out->fortran_order = strncmp(value, "True", strlen("True")) == 0;
    if (!out->fortran_order && strncmp(value, "False", strlen("False")) != 0)
        return FAIL(STATUS_BAD_INPUT, "the order in the header of the NumPy array is malformed");
    TRY(find_value(&value, header, "shape"));
    return parse_shape(out, value);
}

/* Leaves `in` at the first value. */
static status read_header(array_layout *out, reader *in)
{
    if (!npy_recognise(in->rest))
        return FAIL(STATUS_BAD_INPUT, "not a NumPy array, as numpy.save writes it");
    reader_take(in, MAGIC_SIZE);
    const uint8_t major = reader_u8(in), minor = reader_u8(in);
    if (!in->failed && (major < 1 || major > 3))
        return FAIL(STATUS_UNSUPPORTED, "version %u.%u of NumPy's format is not read", major,
                    minor);
    const size_t size = major == 1 ? reader_u16(in) : reader_u32(in);
    const uint8_t *const text = reader_take(in, size);
    if (in->failed)
        return FAIL(STATUS_BAD_INPUT, "the NumPy array is cut short in its header");
    char *const header = strndup((const char *)text, MIN(size, MAX_HEADER));
    const status result = header ? parse_header(out, header) : FAIL_MEMORY();
    free(header);
    return result;
}

/* IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction. */
static float half_value(uint16_t bits)
{
    const int exponent = bits >> 10 & 0x1f;
    const float fraction = (float)(bits & 0x3ff);
    const float size = exponent == 0     ? ldexpf(fraction, -24)
                       : exponent < 0x1f ? ldexpf(fraction + 1024, exponent - 25)
                       : fraction > 0    ? NAN
                                         : INFINITY;
    return bits >> 15 ? -size : size;
}

static float item_value(const array_layout *layout, const uint8_t *stored)
{
    union {
        uint8_t bytes[MAX_ITEM];
        uint64_t whole;
        float single;
        double twice;
        long double extended;
    } item = {{0}};
    const size_t size = layout->item_size;
    for (size_t byte = 0; byte < size; byte++)
        item.bytes[byte] = stored[layout->big_endian ? size - 1 - byte : byte];
    if (layout->kind == 'f')
        return size == 2   ? half_value((uint16_t)item.whole)
               : size == 4 ? item.single
               : size == 8 ? (float)item.twice
                           : (float)item.extended;
    if (layout->kind != 'i')
        return (float)item.whole;
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (float)(int64_t)((item.whole ^ sign) - sign);
}

static void convert(float *out, const array_layout *layout, const uint8_t *data)
{
    const size_t rows = layout->rows, columns = layout->columns, size = layout->item_size;
    if (layout->kind == 'f' && size == sizeof *out && !layout->big_endian &&
        !layout->fortran_order) {
        memcpy(out, data, rows * columns * size);
        return;
    }
    const size_t row_step = layout->fortran_order ? size : columns * size;
    const size_t column_step = layout->fortran_order ? rows * size : size;
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            *out++ = item_value(layout, data + row * row_step + column * column_step);
}

status npy_read(float_array *out, span file)
{
    *out = (float_array){0};
    reader in = {.rest = file};
    array_layout layout = {0};
    TRY(read_header(&layout, &in));
    const size_t items = in.rest.size / layout.item_size;
    if (layout.rows > items / layout.columns)
        return FAIL(STATUS_BAD_INPUT,
                    "the NumPy array is cut short: it has %zu of %" PRIu64 " x %" PRIu64 " values",
                    items, layout.rows, layout.columns);
    if (layout.rows > UINT32_MAX || layout.columns > UINT32_MAX)
        return FAIL(STATUS_LIMIT, "the array is too large");
    const size_t count = layout.rows * layout.columns;
    reader_take(&in, count * layout.item_size);
    if (npy_recognise(in.rest))
        return FAIL(STATUS_BAD_INPUT, "the file holds several arrays, one after another; save them "
                                      "apart, or with numpy.savez");
    float *const values = reallocarray(NULL, count, sizeof *values);
    if (!values)
        return FAIL_MEMORY();
    convert(values, &layout, in.rest.data - count * layout.item_size);
    *out = (float_array){values, (uint32_t)layout.rows, (uint32_t)layout.columns};
    return STATUS_OK;
}
