/* Converts Python's arguments into the library's structs. Each struct has a table with a row for
 * each keyword, which fields.c follows. Query options use the library's own table instead. */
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

bool add_mode_read(pvdb_add_mode *out, call *self, PyObject *value)
{
    return value == Py_None ||
           read_choice(out, self, value, &(field){.name = "mode", .words = ADD_WORDS});
}

bool purpose_read(pvdb_purpose *out, call *self, PyObject *value)
{
    static const char *const words[] = {"add", "search", "identify", NULL};
    return read_choice(out, self, value, &(field){.name = "purpose", .words = words});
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

static bool read_vectors(void *out, call *self, PyObject *value, const field *row)
{
    Py_buffer array;
    pvdb_vectors *const vectors = call_allocate(self, 1, sizeof *vectors);
    if (!vectors || !buffer_read(&array, self, value))
        return false;
    if (strcmp(array.format, "f") != 0 || array.ndim != 2 || array.shape[0] > UINT32_MAX ||
        array.shape[1] > UINT32_MAX)
        return field_refuse(PyExc_ValueError, row, "floats in rows and columns");
    *vectors = (pvdb_vectors){array.buf, (uint32_t)array.shape[0], (uint32_t)array.shape[1]};
    *(const pvdb_vectors **)out = vectors;
    return true;
}

#define AT(type, member) .offset = offsetof(type, member)

static const field input_fields[] = {
    {"path", read_path, AT(pvdb_input, path)},
    {"bytes", read_bytes, AT(pvdb_input, bytes)},
    {"pixels", read_pixels, AT(pvdb_input, pixels)},
    {"mesh", read_triangles, AT(pvdb_input, triangles)},
    {"vectors", read_vectors, AT(pvdb_input, vectors)},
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
    {"vectors", read_text, AT(pvdb_settings, vectors)},
    {"model", read_path, AT(pvdb_settings, model)},
    {.rest = work_fields},
};

bool settings_read(pvdb_settings *out, call *self, PyObject *options)
{
    return fields_read(out, self, options, settings_fields);
}

/* Each item is read by `read`, which gives a string. */
static bool texts_read(const char *const **out, size_t *count, call *self, PyObject *value,
                       const field *row, field_reader *read)
{
    PyObject *items;
    if (PyUnicode_Check(value) || PyBytes_Check(value))
        return field_refuse(PyExc_TypeError, row, "a list of strings, not one string");
    if (!items_read(&items, count, self, value))
        return false;
    const char **const texts = call_allocate(self, *count, sizeof *texts);
    for (size_t index = 0; texts && index < *count; index++)
        if (!read(&texts[index], self, PyTuple_GetItem(items, (Py_ssize_t)index), row))
            return false;
    *out = texts;
    return texts != NULL;
}

bool paths_read(const char *const **out, size_t *count, call *self, PyObject *value)
{
    return texts_read(out, count, self, value, &(field){.name = "paths"}, read_path);
}

static bool read_own_tags(void *out, call *self, PyObject *value, const field *row)
{
    pvdb_attributes *const attributes = out;
    return texts_read(&attributes->tags, &attributes->tag_count, self, value, row, read_text);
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

bool addition_read(pvdb_addition *out, call *self, PyObject *value)
{
    PyObject *name, *inputs, *attributes;
    return PyArg_ParseTuple(value, "OOO", &name, &inputs, &attributes) &&
           name_read(&out->name, self, name) &&
           inputs_read(&out->inputs, &out->input_count, self, inputs) &&
           attributes_read(&out->options.attributes, self, attributes);
}

/* Takes the pending exception if a wrong value caused it. Any other stays set. */
static PyObject *take_refusal(void)
{
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_ValueError) &&
        !PyErr_ExceptionMatches(PyExc_BufferError))
        return NULL;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return error;
}

bool rows_read(object_rows *out, call *self, PyObject *value)
{
    *out = (object_rows){.list = call_keep(self, PySequence_List(value))};
    const Py_ssize_t count = out->list ? PyList_Size(out->list) : 0;
    out->objects = out->list ? call_allocate(self, (size_t)count, sizeof *out->objects) : NULL;
    for (Py_ssize_t index = 0; out->objects && index < count; index++) {
        PyObject *const row = PyList_GetItem(out->list, index);
        if (!PyTuple_Check(row))
            continue;
        out->objects[out->count] = (pvdb_addition){0};
        if (addition_read(&out->objects[out->count], self, row)) {
            out->count++;
            continue;
        }
        PyObject *const refusal = take_refusal();
        if (!refusal || PyList_SetItem(out->list, index, refusal) != 0)
            return false;
    }
    return out->objects != NULL;
}

PyObject *rows_answered(const object_rows *rows, PyObject *answers)
{
    for (Py_ssize_t index = 0, next = 0; index < PyList_Size(rows->list); index++)
        if (PyTuple_Check(PyList_GetItem(rows->list, index)))
            PyList_SetItem(rows->list, index, Py_NewRef(PyList_GetItem(answers, next++)));
    return Py_NewRef(rows->list);
}

static bool read_attributes(void *out, call *self, PyObject *value, UNUSED const field *row)
{
    return attributes_read(out, self, value);
}

static const field collect_fields[] = {
    {"name", read_text, AT(pvdb_collect_options, name)},
    {"group", read_text, AT(pvdb_collect_options, group)},
    {"each", read_flag, AT(pvdb_collect_options, each)},
    {"queries", read_flag, AT(pvdb_collect_options, queries)},
    {"mode", read_choice, AT(pvdb_collect_options, add.mode), ADD_WORDS},
    {"attributes", read_attributes, AT(pvdb_collect_options, add.attributes)},
    {"label_by_folder", read_flag, AT(pvdb_collect_options, label_by_folder)},
    {"labels", read_path, AT(pvdb_collect_options, labels)},
    {"meta_csv", read_path, AT(pvdb_collect_options, metadata_csv)},
    {.rest = work_fields},
};

bool collect_options_read(pvdb_collect_options *out, call *self, PyObject *options)
{
    const bool done = fields_read(out, self, options, collect_fields);
    out->work = self->work;
    return done;
}

/* Sets one row of the library's table of query options, from a value of the matching type. */
static bool query_option_read(pvdb_query_options *out, call *self, uint32_t use, const char *name,
                              PyObject *value)
{
    const pvdb_option *option;
    if (pvdb_option_find(&option, use, name) != PVDB_OK) {
        PyErr_SetString(PyExc_TypeError, pvdb_error_message());
        return false;
    }
    if (value == Py_None)
        return true;
    const field row = {.name = name};
    const char *text = NULL, *const *items = NULL;
    size_t count = 0;
    double number = 0;
    bool flag = false;
    switch (option->type) {
    case PVDB_OPTION_FLAG:
        return read_flag(&flag, self, value, &row) &&
               succeeded(pvdb_option_set_number(out, use, name, flag));
    case PVDB_OPTION_COUNT:
    case PVDB_OPTION_NUMBER:
        if (option->type == PVDB_OPTION_COUNT && !PyIndex_Check(value))
            return field_refuse(PyExc_TypeError, &row, "an integer");
        return read_number(&number, self, value, &row) &&
               succeeded(pvdb_option_set_number(out, use, name, number));
    case PVDB_OPTION_LIST:
        return texts_read(&items, &count, self, value, &row, read_text) &&
               succeeded(pvdb_option_set_list(out, use, name, items, count));
    default:
        return read_text(&text, self, value, &row) &&
               succeeded(pvdb_option_set(out, use, name, text));
    }
}

bool query_options_read(pvdb_query_options *out, call *self, uint32_t use, PyObject *options)
{
    if (!PyDict_Check(options))
        return field_refuse(PyExc_TypeError, &(field){.name = "options"}, "a dict");
    PyObject *key, *value;
    for (Py_ssize_t place = 0; PyDict_Next(options, &place, &key, &value);) {
        const field *const work = field_find(work_fields, key);
        const char *const name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name || !(work ? value == Py_None || work->read(NULL, self, value, work)
                            : query_option_read(out, self, use, name, value)))
            return false;
    }
    out->work = self->work;
    return true;
}
