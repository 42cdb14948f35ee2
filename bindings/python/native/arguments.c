/* A table of fields for each of the library's structs. */
#include "bindings/python/native/arguments.h"

#include "bindings/python/native/fields.h"

bool name_read(const char **out, call *self, PyObject *value)
{
    return read_text(out, self, value, &(field){.name = "a name"});
}

bool path_read(const char **out, call *self, PyObject *value)
{
    return read_path(out, self, value, &(field){.name = "a path"});
}

bool bytes_read(pvdb_bytes *out, call *self, PyObject *value)
{
    return read_bytes(out, self, value, NULL);
}

bool view_read(uint32_t *out, call *self, PyObject *value)
{
    return read_count(out, self, value, &(field){.name = "view"});
}

bool open_mode_read(pvdb_open_mode *out, call *self, PyObject *value)
{
    return read_choice(out, self, value, &(field){.name = "mode", .words = OPEN_WORDS});
}

bool description_read(const pvdb_description **out, PyObject *value)
{
    *out = PyCapsule_GetPointer(value, DESCRIPTION_CAPSULE);
    return *out != NULL;
}

bool items_read(PyObject **out, size_t *count, call *self, PyObject *value)
{
    *out = call_keep(self, PySequence_Tuple(value));
    *count = *out ? (size_t)PyTuple_Size(*out) : 0;
    return *out != NULL;
}

/* ---- Inputs. The library trusts the sizes, so they are taken from the arrays themselves. ---- */

static bool read_pixels(void *out, call *self, PyObject *value, const field *row)
{
    Py_buffer array;
    pvdb_pixels *const pixels = call_allocate(self, 1, sizeof *pixels);
    if (!pixels || !buffer_read(&array, self, value))
        return false;
    const Py_ssize_t channels = array.ndim == 3 ? array.shape[2] : 1;
    if (strcmp(array.format, "B") != 0 || array.ndim < 2 || array.ndim > 3 || channels > 4 ||
        array.shape[0] > UINT32_MAX || array.shape[1] > UINT32_MAX)
        return field_refuse(PyExc_ValueError, row, "bytes in rows, columns and up to 4 channels");
    *pixels = (pvdb_pixels){array.buf, (uint32_t)array.shape[1], (uint32_t)array.shape[0],
                            (uint32_t)channels, 0};
    *(const pvdb_pixels **)out = pixels;
    return true;
}

static bool is_triples(const Py_buffer *array, const char *format)
{
    return strcmp(array->format, format) == 0 && array->ndim == 2 && array->shape[1] == 3 &&
           array->shape[0] <= UINT32_MAX;
}

static bool read_triangles(void *out, call *self, PyObject *value, const field *row)
{
    PyObject *given[3] = {0};
    Py_buffer positions, indices, colours = {0};
    pvdb_triangles *const mesh = call_allocate(self, 1, sizeof *mesh);
    if (!mesh || !PyArg_ParseTuple(value, "OO|O", &given[0], &given[1], &given[2]) ||
        !buffer_read(&positions, self, given[0]) || !buffer_read(&indices, self, given[1]) ||
        (given[2] && !buffer_read(&colours, self, given[2])))
        return false;
    if (!is_triples(&positions, "f") || !is_triples(&indices, "I") ||
        (given[2] && (!is_triples(&colours, "B") || colours.shape[0] != positions.shape[0])))
        return field_refuse(PyExc_ValueError, row, "arrays of 3 columns, with a colour a vertex");
    *mesh = (pvdb_triangles){positions.buf, colours.buf, indices.buf, (uint32_t)positions.shape[0],
                             (uint32_t)indices.shape[0]};
    *(const pvdb_triangles **)out = mesh;
    return true;
}

#define AT(type, member) .offset = offsetof(type, member)

static const field input_fields[] = {
    {"path", read_path, AT(pvdb_input, path)},
    {"bytes", read_bytes, AT(pvdb_input, bytes)},
    {"pixels", read_pixels, AT(pvdb_input, pixels)},
    {"mesh", read_triangles, AT(pvdb_input, triangles)},
    {"name", read_text, AT(pvdb_input, name)},
    {"root", read_path, AT(pvdb_input, root)},
    {0},
};

bool inputs_read(const pvdb_input **out, size_t *count, call *self, PyObject *value)
{
    PyObject *items;
    if (!items_read(&items, count, self, value))
        return false;
    pvdb_input *const inputs = call_allocate(self, *count, sizeof *inputs);
    for (size_t index = 0; inputs && index < *count; index++)
        if (!fields_read(&inputs[index], self, PyTuple_GetItem(items, (Py_ssize_t)index),
                         input_fields))
            return false;
    *out = inputs;
    return inputs != NULL;
}

/* ---- Options ---- */

static bool read_threads(UNUSED void *out, call *self, PyObject *value, const field *row)
{
    return read_count(&self->work.threads, self, value, row);
}

static bool read_progress(UNUSED void *out, call *self, PyObject *value, const field *row)
{
    self->progress = value;
    return PyCallable_Check(value) || field_refuse(PyExc_TypeError, row, "callable");
}

static const field work_fields[] = {
    {"threads", .read = read_threads},
    {"progress", .read = read_progress},
    {0},
};

bool work_read(call *self, PyObject *options)
{
    return fields_read(&self->work, self, options, work_fields);
}

static bool read_opposite(void *out, call *self, PyObject *value, const field *row)
{
    const bool done = read_flag(out, self, value, row);
    *(bool *)out = !*(bool *)out;
    return done;
}

static const field settings_fields[] = {
    {"descriptors", read_text, AT(pvdb_settings, descriptors)},
    {"frame", read_choice, AT(pvdb_settings, frame), FRAME_WORDS},
    {"select", read_choice, AT(pvdb_settings, select), SELECT_WORDS},
    {"pivots", read_count, AT(pvdb_settings, pivots), .least = 1},
    {"keep_sources", read_opposite, AT(pvdb_settings, no_sources)},
    {.rest = work_fields},
};

bool settings_read(pvdb_settings *out, call *self, PyObject *options)
{
    return fields_read(out, self, options, settings_fields);
}

static bool tags_read(const char *const **out, size_t *count, call *self, PyObject *value,
                      const field *row)
{
    PyObject *items;
    if (PyUnicode_Check(value) || PyBytes_Check(value))
        return field_refuse(PyExc_TypeError, row, "a list of strings, not one string");
    if (!items_read(&items, count, self, value))
        return false;
    const char **const tags = call_allocate(self, *count, sizeof *tags);
    for (size_t index = 0; tags && index < *count; index++)
        if (!read_text(&tags[index], self, PyTuple_GetItem(items, (Py_ssize_t)index), row))
            return false;
    *out = tags;
    return tags != NULL;
}

static bool read_own_tags(void *out, call *self, PyObject *value, const field *row)
{
    pvdb_attributes *const attributes = out;
    return tags_read(&attributes->tags, &attributes->tag_count, self, value, row);
}

static const field attribute_fields[] = {
    {"label", read_text, AT(pvdb_attributes, label)},
    {"tags", .read = read_own_tags},
    {"metadata", read_text, AT(pvdb_attributes, metadata)},
    {0},
};

bool attributes_read(pvdb_attributes *out, call *self, PyObject *options)
{
    return fields_read(out, self, options, attribute_fields);
}

static bool read_attributes(void *out, call *self, PyObject *value, UNUSED const field *row)
{
    return attributes_read(out, self, value);
}

static const field add_fields[] = {
    {"mode", read_choice, AT(pvdb_add_options, mode), ADD_WORDS},
    {"attributes", read_attributes, AT(pvdb_add_options, attributes)},
    {0},
};

bool add_options_read(pvdb_add_options *out, call *self, PyObject *options)
{
    return fields_read(out, self, options, add_fields);
}

static bool read_radius(void *out, call *self, PyObject *value, const field *row)
{
    pvdb_query_options *const options = out;
    options->has_radius = true;
    return read_number(&options->radius, self, value, row);
}

static bool read_wanted_tags(void *out, call *self, PyObject *value, const field *row)
{
    pvdb_query_options *const options = out;
    return tags_read(&options->tags, &options->tag_count, self, value, row);
}

static bool read_scan(void *out, call *self, PyObject *value, const field *row)
{
    bool scan;
    const bool done = read_flag(&scan, self, value, row);
    *(uint32_t *)out = scan ? PVDB_SCAN : 0;
    return done;
}

static const field query_fields[] = {
    {"k", read_count64, AT(pvdb_query_options, k), .least = 1},
    {"radius", .read = read_radius},
    {"measure", read_choice, AT(pvdb_query_options, measure), MEASURE_WORDS},
    {"weights", read_text, AT(pvdb_query_options, weights)},
    {"pivots_only", read_flag, AT(pvdb_query_options, pivots_only)},
    {"by_view", read_flag, AT(pvdb_query_options, by_view)},
    {"kind", read_choice, AT(pvdb_query_options, kind), KIND_WORDS},
    {"label", read_text, AT(pvdb_query_options, label)},
    {"tags", .read = read_wanted_tags},
    {"labelled_only", read_flag, AT(pvdb_query_options, labelled_only)},
    {"adaptive", read_choice, AT(pvdb_query_options, adaptive), ADAPTIVE_WORDS},
    {"adaptive_power", read_number, AT(pvdb_query_options, adaptive_power)},
    {"adaptive_depth", read_count, AT(pvdb_query_options, adaptive_depth), .least = 1},
    {"rerank", read_flag, AT(pvdb_query_options, rerank)},
    {"brief", read_flag, AT(pvdb_query_options, brief)},
    {"scan", read_scan, AT(pvdb_query_options, pruning)},
    {.rest = work_fields},
};

bool query_options_read(pvdb_query_options *out, call *self, PyObject *options)
{
    const bool done = fields_read(out, self, options, query_fields);
    out->work = self->work;
    return done;
}
