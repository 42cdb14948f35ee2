/* Matching arrays with the database's vectors, storing their rows, and reading them back. */
#include "db/describe/vectors.h"

#include "db/describe/input.h"
#include "descriptors/formats/array/npy.h"

#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

/* A file that cannot be read is no array, and fails later as a picture. */
static bool is_array(const pvdb_input *input)
{
    pvdb_file_type type = PVDB_FILE_OTHER;
    if (input->path)
        pvdb_file_identify(&type, NULL, input->path);
    return input->vectors || type == PVDB_FILE_ARRAY ||
           npy_recognise((span){input->bytes.data, input->bytes.size});
}

/* The member of `among` that the name means: with or without ".npy", or any if there is one. */
static status find_vector(uint32_t *id, const stored_settings *how, descriptor_set among,
                          const char *name, bool any_name)
{
    size_t length = strlen(name);
    if (length >= strlen(".npy") && strcasecmp(name + length - strlen(".npy"), ".npy") == 0)
        length -= strlen(".npy");
    *id = descriptor_list_find(&how->descriptors, name, length);
    if (any_name && __builtin_popcount(among) == 1)
        *id = (uint32_t)__builtin_ctz(among);
    if (among >> *id & 1)
        return STATUS_OK;
    pvdb_settings settings;
    settings_texts texts;
    settings_to_public(&settings, &texts, how);
    if (!settings.vectors)
        return FAIL(STATUS_INCOMPATIBLE, "%s", no_vectors_message);
    if (length == 0)
        return FAIL(STATUS_INVALID, "say which of the vectors %s is meant", settings.vectors);
    return FAIL(STATUS_NOT_FOUND, "there is no vector '%.*s' among %s", (int)MIN(length, 80), name,
                settings.vectors);
}

static status read_array(given_array *out)
{
    if (out->input->vectors) {
        out->array = *out->input->vectors;
        return STATUS_OK;
    }
    buffer file = {0};
    float_array parsed = {0};
    status result = input_read(&file, out->input);
    if (result == STATUS_OK)
        result = npy_read(&parsed, buffer_span(&file));
    buffer_free(&file);
    out->owned = parsed.values;
    out->array = (pvdb_vectors){parsed.values, parsed.rows, parsed.columns};
    return result;
}

static uint32_t rank_in(descriptor_set set, uint32_t id)
{
    return (uint32_t)__builtin_popcount(set & ((1U << id) - 1));
}

static status take_array(sorted_inputs *self, const pvdb_input *input, size_t index)
{
    const descriptor_list *const list = &self->how.descriptors;
    uint32_t id;
    TRY(find_vector(&id, &self->how, list->given, input_name(input), true));
    given_array *const given = &self->arrays[rank_in(list->given, id)];
    if (given->input)
        return FAIL(STATUS_INVALID, "the vector '%s' is given twice; one array has all its rows",
                    list->at[id].name);
    *given = (given_array){.input = input, .index = index};
    TRY(read_array(given));
    if (given->array.dimensions != list->at[id].dimensions)
        return FAIL(STATUS_INVALID,
                    "its rows have %u values, and the vector '%s' has %u dimensions",
                    given->array.dimensions, list->at[id].name, list->at[id].dimensions);
    if (given->array.rows == 0 || !given->array.values)
        return FAIL(STATUS_INVALID, "it has no rows");
    if (given->array.rows > PVDB_MAX_VIEWS)
        return FAIL(STATUS_LIMIT, "it has %u rows, and an object has at most %d views",
                    given->array.rows, PVDB_MAX_VIEWS);
    self->rows = MAX(self->rows, given->array.rows);
    return STATUS_OK;
}

static void drop_absent(sorted_inputs *self)
{
    descriptor_set absent = 0;
    uint32_t kept = 0, rank = 0;
    FOR_EACH_DESCRIPTOR (id, self->how.descriptors.given) {
        const given_array given = self->arrays[rank];
        self->arrays[rank++] = (given_array){0};
        if (given.input)
            self->arrays[kept++] = given;
        else
            absent |= 1U << id;
    }
    if (absent)
        settings_keep_only(&self->how, ~absent);
}

status inputs_sort(sorted_inputs *out, const describe_request *request)
{
    *out = (sorted_inputs){.how = *request->how};
    for (size_t index = 0; index < request->count; index++) {
        const pvdb_input *const input = &request->inputs[index];
        /* Looking into every file would slow down the databases that take no arrays. */
        if (input->vectors || (out->how.descriptors.given && is_array(input)))
            TRY(input_blame(take_array(out, input, index), input, index));
        else
            buffer_put(&out->others, input, sizeof *input);
    }
    drop_absent(out);
    return buffer_status(&out->others);
}

void inputs_free(sorted_inputs *inputs)
{
    for (size_t rank = 0; rank < PVDB_MAX_VECTORS; rank++)
        free(inputs->arrays[rank].owned);
    buffer_free(&inputs->others);
}

static status store_array(uint8_t *first, uint32_t count, size_t stride, const descriptor *instance,
                          const pvdb_vectors *array)
{
    if (array->rows != count && array->rows != 1)
        return FAIL(
            STATUS_INVALID,
            "the vector '%s' has %u rows for %u views; give one for each view, or one for all",
            instance->name, array->rows, count);
    for (size_t view = 0; view < count; view++) {
        const size_t row = view % array->rows;
        const status result = instance->type->vector->store(
            first + view * stride, instance, array->values + row * array->dimensions);
        if (result != STATUS_OK)
            return FAIL_WITHIN(result, "row %zu of the vector '%s'", row + 1, instance->name);
    }
    return STATUS_OK;
}

status vectors_store(uint8_t *views, uint32_t count, const feature_layout *layout,
                     const sorted_inputs *from)
{
    const given_array *given = from->arrays;
    FOR_EACH_DESCRIPTOR (id, layout->list.given) {
        TRY(input_blame(store_array(views + layout->offset[id], count, layout->view_size,
                                    &layout->list.at[id], &given->array),
                        given->input, given->index));
        given++;
    }
    return STATUS_OK;
}

pvdb_content_id vectors_id_of_view(const uint8_t *view, const feature_layout *layout, uint64_t seed)
{
    XXH128_hash_t hash = {seed, 0};
    FOR_EACH_DESCRIPTOR (id, layout->list.given)
        hash = XXH3_128bits_withSeed(view + layout->offset[id], layout->list.at[id].size,
                                     hash.low64 ^ hash.high64);
    pvdb_content_id id;
    memcpy(id.bytes, &hash, sizeof id.bytes);
    return id;
}

/* Pictures may come in any order, so a row is tied to its picture. Other rows are tied to their
 * numbers, since they are read back in that order. */
status vectors_identify(pvdb_description *self, span views)
{
    const feature_layout *const layout = &self->layout;
    if (!layout->list.given)
        return STATUS_OK;
    manifest listed;
    TRY(buffer_status(&self->manifest_bytes));
    TRY(manifest_read(&listed, buffer_span(&self->manifest_bytes)));
    reader entries = {.rest = listed.entries};
    uint64_t sums[2] = {0};
    for (size_t view = 0; view < views.size / layout->view_size; view++) {
        const manifest_entry entry = manifest_next(&entries);
        const pvdb_content_id id = vectors_id_of_view(
            views.data + view * layout->view_size, layout,
            listed.kind == PVDB_KIND_PHOTO ? load_u64(entry.id.bytes) : view + 1);
        sums[0] += load_u64(id.bytes);
        sums[1] += load_u64(id.bytes + sizeof *sums);
    }
    const pvdb_content_id all = content_id_of((span){(const uint8_t *)sums, sizeof sums});
    manifest_set_vectors(&self->manifest_bytes, &all);
    return buffer_status(&self->manifest_bytes);
}

pvdb_status pvdb_description_vectors(pvdb_vectors **out, const pvdb_description *description,
                                     const char *name)
{
    const feature_layout *const layout = &description->layout;
    const features *const own = &description->features;
    const descriptor_set usual = layout->list.given ? layout->list.given : layout->vectors;
    uint32_t id;
    *out = NULL;
    TRY(find_vector(&id, &description->settings, name ? layout->vectors : usual, name ? name : "",
                    !name));
    const descriptor *const instance = &layout->list.at[id];
    const size_t dimensions = instance->dimensions;
    if (!(*out = malloc(sizeof **out + own->view_count * dimensions * sizeof(float))))
        return FAIL_MEMORY();
    float *const values = (float *)(*out + 1);
    for (uint32_t place = 0; place < own->view_count; place++)
        instance->type->vector->load(values + features_number(own, place) * dimensions,
                                     features_view(own, place) + layout->offset[id], instance);
    **out = (pvdb_vectors){values, own->view_count, instance->dimensions};
    return STATUS_OK;
}

void pvdb_vectors_free(pvdb_vectors *vectors)
{
    free(vectors);
}
