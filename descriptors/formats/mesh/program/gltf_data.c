/* glTF's layers of data: the container, buffers, views of them (which meshopt may have compressed)
 * and accessors, which give a view's bytes a type. */
#include "descriptors/formats/mesh/program/gltf.h"
#include "descriptors/formats/mesh/scan.h"

#include <math.h>
#include <meshoptimizer.h>
#include <stdlib.h>

enum { GLB_HEADER_SIZE = 12, MESHOPT_MAX_STRIDE = 256 };

static status out_of_bounds(const char *what)
{
    return FAIL(STATUS_BAD_INPUT, "%s reaches past the end of its data; the file may be cut short",
                what);
}

/* Some writers do not pad the JSON chunk, or do not count its padding. */
static status split_glb(span *text, span *embedded, span bytes)
{
    reader in = {.rest = bytes};
    reader_take(&in, GLB_HEADER_SIZE);
    text->size = reader_u32(&in);
    reader_u32(&in);
    text->data = reader_take(&in, text->size);
    if (in.failed)
        return FAIL(STATUS_BAD_INPUT, "the file is cut short");
    for (size_t padding = 0; padding < 4 && padding + 8 <= in.rest.size; padding++) {
        const uint8_t *const chunk = in.rest.data + padding;
        if (memcmp(chunk + 4, "BIN", 4) == 0)
            *embedded = (span){chunk + 8, MIN(load_u32(chunk), in.rest.size - padding - 8)};
    }
    return STATUS_OK;
}

status gltf_open(gltf_file *out, import_job *job)
{
    *out = (gltf_file){.job = job};
    span text = job->bytes;
    if (starts_with(text, "glTF"))
        TRY(split_glb(&text, &out->embedded, job->bytes));
    buffer converted = {0};
    TRY(scan_decode(&text, &converted));
    json_error_t error;
    out->document =
        json_loadb((const char *)text.data, text.size,
                   JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    buffer_free(&converted);
    if (!out->document && json_error_code(&error) == json_error_premature_end_of_input)
        return FAIL(STATUS_BAD_INPUT, "its JSON is cut short");
    if (!out->document)
        return FAIL(STATUS_BAD_INPUT, "line %d of its JSON: %s", error.line, error.text);
    out->buffers =
        job_allocate(json_array_size(json_object_get(out->document, "buffers")), sizeof(span));
    out->views =
        job_allocate(json_array_size(json_object_get(out->document, "bufferViews")), sizeof(span));
    return out->buffers && out->views ? STATUS_OK : FAIL_MEMORY();
}

size_t gltf_index(const json_t *value)
{
    const double number = json_is_number(value) ? json_number_value(value) : -1;
    return number >= 0 && number <= UINT32_MAX ? (size_t)number : SIZE_MAX;
}

static size_t size_or(const json_t *object, const char *key, size_t otherwise)
{
    const json_t *const value = json_object_get(object, key);
    return value ? MIN(gltf_index(value), UINT32_MAX) : otherwise;
}

static bool says(const json_t *object, const char *key, const char *text)
{
    const char *const value = json_string_value(json_object_get(object, key));
    return value && strcmp(value, text) == 0;
}

status gltf_entry(const json_t **out, const gltf_file *file, const char *list, const json_t *index)
{
    *out = json_array_get(json_object_get(file->document, list), gltf_index(index));
    return *out ? STATUS_OK
                : FAIL(STATUS_BAD_INPUT, "it uses an entry that its list of %s lacks", list);
}

const json_t *gltf_extension(const json_t *object, const char *name)
{
    return json_object_get(json_object_get(object, "extensions"), name);
}

static status decode_base64(span *out, const char *text)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t values[UINT8_MAX + 1] = {0}; /* plus one */
    for (uint8_t i = 0; DIGITS[i]; i++)
        values[(uint8_t)DIGITS[i]] = i + 1;
    uint8_t *const bytes = malloc(strlen(text) + 1);
    *out = (span){bytes, 0};
    if (!bytes)
        return FAIL_MEMORY();
    for (uint32_t bits = 0, count = 0; *text && *text != '='; text++) {
        if (!values[(uint8_t)*text])
            return FAIL(STATUS_BAD_INPUT, "a buffer is not valid base64");
        bits = bits << 6 | (values[(uint8_t)*text] - 1U);
        count += 6;
        if (count >= 8) {
            count -= 8;
            bytes[out->size++] = (uint8_t)(bits >> count);
        }
    }
    return STATUS_OK;
}

/* A name should be percent-encoded, but may also be meant as it stands. */
static status load_uri(span *out, import_job *job, const char *uri)
{
    if (strncmp(uri, "data:", 5) == 0)
        return decode_base64(out, strchr(uri, ',') ? strchr(uri, ',') + 1 : "");
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", uri);
    uri_unescape(name);
    FILE *stream;
    size_t size;
    if (job_open_reference(&stream, &size, job, name) != STATUS_OK)
        TRY(job_open_reference(&stream, &size, job, uri));
    uint8_t *const bytes = malloc(size + 1);
    *out = (span){bytes, bytes ? fread(bytes, 1, size, stream) : 0};
    fclose(stream);
    return bytes ? STATUS_OK : FAIL_MEMORY();
}

/* The bytes that an object's `buffer`, `byteOffset` and `byteLength` name. */
static status slice_buffer(span *out, gltf_file *file, const json_t *range)
{
    const json_t *const index = json_object_get(range, "buffer"), *entry;
    TRY(gltf_entry(&entry, file, "buffers", index));
    span *const whole = &file->buffers[gltf_index(index)];
    const char *const uri = json_string_value(json_object_get(entry, "uri"));
    if (!uri)
        *whole = file->embedded;
    else if (!whole->data)
        TRY(load_uri(whole, file->job, uri));
    const size_t offset = size_or(range, "byteOffset", 0), size = size_or(range, "byteLength", 0);
    if (!whole->data || offset + size > whole->size)
        return out_of_bounds("a buffer view");
    *out = (span){whole->data + offset, size};
    return STATUS_OK;
}

/* meshopt's decoders assert that the stride and the count suit the mode and the filter. */
static status decode_meshopt(span *out, gltf_file *file, const json_t *how)
{
    span packed;
    TRY(slice_buffer(&packed, file, how));
    const size_t count = size_or(how, "count", 0), stride = size_or(how, "byteStride", 0);
    const bool vertices = says(how, "mode", "ATTRIBUTES"),
               triangles = says(how, "mode", "TRIANGLES");
    const bool octahedral = says(how, "filter", "OCTAHEDRAL"),
               turns = says(how, "filter", "QUATERNION");
    if (stride == 0 ||
        (vertices ? stride % 4 || stride > MESHOPT_MAX_STRIDE : stride != 2 && stride != 4) ||
        (triangles && count % 3) || (octahedral && stride > 8) || (turns && stride != 8))
        return FAIL(STATUS_BAD_INPUT,
                    "a view with meshopt compression has a wrong stride or count");
    if (says(how, "filter", "COLOR"))
        return FAIL(STATUS_UNSUPPORTED, "meshopt's colour filter is not read");
    uint8_t *const bytes = malloc(count * stride + 1);
    *out = (span){bytes, count * stride};
    if (!bytes)
        return FAIL_MEMORY();
    const int failure =
        (vertices    ? meshopt_decodeVertexBuffer
         : triangles ? meshopt_decodeIndexBuffer
                     : meshopt_decodeIndexSequence)(bytes, count, stride, packed.data, packed.size);
    if (failure == -1)
        return FAIL(STATUS_UNSUPPORTED,
                    "its meshopt compression is newer than the installed meshoptimizer");
    if (failure)
        return FAIL(STATUS_BAD_INPUT, "its meshopt data cannot be decoded");
    if (vertices && octahedral)
        meshopt_decodeFilterOct(bytes, count, stride);
    else if (vertices && turns)
        meshopt_decodeFilterQuat(bytes, count, stride);
    else if (vertices && says(how, "filter", "EXPONENTIAL"))
        meshopt_decodeFilterExp(bytes, count, stride);
    return STATUS_OK;
}

status gltf_view(span *out, gltf_file *file, const json_t *index)
{
    const json_t *view;
    TRY(gltf_entry(&view, file, "bufferViews", index));
    span *const known = &file->views[gltf_index(index)];
    const json_t *how = gltf_extension(view, "EXT_meshopt_compression");
    how = how ? how : gltf_extension(view, "KHR_meshopt_compression");
    if (!known->data)
        TRY(how ? decode_meshopt(known, file, how) : slice_buffer(known, file, view));
    *out = *known;
    return STATUS_OK;
}

typedef struct {
    size_t code, size;
    double largest; /* 0 for a float */
    bool is_signed;
} component_type;

static status find_type(component_type *out, const json_t *holder)
{
    static const component_type TYPES[] = {{5120, 1, INT8_MAX, true},  {5121, 1, UINT8_MAX, false},
                                           {5122, 2, INT16_MAX, true}, {5123, 2, UINT16_MAX, false},
                                           {5124, 4, INT32_MAX, true}, {5125, 4, UINT32_MAX, false},
                                           {5126, 4, 0, false}};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        *out = TYPES[i];
        if (out->code == size_or(holder, "componentType", 0))
            return STATUS_OK;
    }
    return FAIL(STATUS_BAD_INPUT, "an accessor has an unknown component type");
}

static double load_component(const uint8_t *at, const component_type *type)
{
    const union {
        uint32_t bits;
        float real;
    } value = {type->size == 1 ? *at : type->size == 2 ? load_u16(at) : load_u32(at)};
    if (type->largest == 0)
        return value.real;
    return type->is_signed && value.bits > type->largest ? value.bits - 2 * (type->largest + 1)
                                                         : value.bits;
}

/* Fills `out` from the `bufferView` and `byteOffset` of `holder`, whose elements have `components`
 * numbers of the `componentType` of `typed`. */
static status read_rows(const gltf_array *out, gltf_file *file, const json_t *holder,
                        const json_t *typed, size_t components)
{
    const json_t *const index = json_object_get(holder, "bufferView"), *view;
    component_type type;
    span bytes;
    TRY(find_type(&type, typed));
    TRY(gltf_entry(&view, file, "bufferViews", index));
    TRY(gltf_view(&bytes, file, index));
    const size_t size = components * type.size, offset = size_or(holder, "byteOffset", 0);
    const size_t stride = MAX(size_or(view, "byteStride", 0), size);
    if (out->count && offset + (out->count - 1) * stride + size > bytes.size)
        return out_of_bounds("an accessor");
    for (size_t row = 0; row < out->count; row++)
        for (size_t k = 0; k < MIN(out->width, components); k++)
            out->values[row * out->width + k] =
                load_component(bytes.data + offset + row * stride + k * type.size, &type);
    return STATUS_OK;
}

static status make_array(gltf_array *out, const json_t *counted, size_t width)
{
    *out = (gltf_array){.count = size_or(counted, "count", 0), .width = width};
    TRY(mesh_check_counts(out->count, 0));
    out->values = job_allocate(out->count * width, sizeof *out->values);
    return out->values ? STATUS_OK : FAIL_MEMORY();
}

static status apply_sparse(gltf_array *out, gltf_file *file, const json_t *accessor,
                           size_t components)
{
    const json_t *const sparse = json_object_get(accessor, "sparse");
    const json_t *const indices = json_object_get(sparse, "indices");
    gltf_array rows, values;
    TRY(make_array(&rows, sparse, 1));
    TRY(make_array(&values, sparse, out->width));
    TRY(read_rows(&rows, file, indices, indices, 1));
    TRY(read_rows(&values, file, json_object_get(sparse, "values"), accessor, components));
    for (size_t i = 0; i < rows.count; i++) {
        if (!(rows.values[i] >= 0 && rows.values[i] < (double)out->count))
            return out_of_bounds("a sparse accessor");
        memcpy(&out->values[(size_t)rows.values[i] * out->width], &values.values[i * out->width],
               out->width * sizeof *out->values);
    }
    free(rows.values);
    free(values.values);
    return STATUS_OK;
}

status gltf_normalise(gltf_array *array, const gltf_file *file, const json_t *index)
{
    const json_t *accessor;
    component_type type;
    TRY(gltf_entry(&accessor, file, "accessors", index));
    TRY(find_type(&type, accessor));
    if (json_is_true(json_object_get(accessor, "normalized")) && type.largest > 0)
        for (size_t i = 0; i < array->count * array->width; i++)
            array->values[i] = fmax(array->values[i] / type.largest, -1);
    return STATUS_OK;
}

status gltf_accessor(gltf_array *out, gltf_file *file, const json_t *index, size_t width)
{
    const json_t *accessor;
    TRY(gltf_entry(&accessor, file, "accessors", index));
    const size_t components = says(accessor, "type", "MAT4")   ? 16
                              : says(accessor, "type", "VEC4") ? 4
                              : says(accessor, "type", "VEC3") ? 3
                              : says(accessor, "type", "VEC2") ? 2
                                                               : 1;
    /* The buffer is loaded first, since its size raises the cap on memory. */
    const json_t *const view = json_object_get(accessor, "bufferView");
    if (view)
        TRY(gltf_view(&(span){0}, file, view));
    TRY(make_array(out, accessor, width));
    if (view)
        TRY(read_rows(out, file, accessor, accessor, components));
    if (json_object_get(accessor, "sparse"))
        TRY(apply_sparse(out, file, accessor, components));
    return gltf_normalise(out, file, index);
}
