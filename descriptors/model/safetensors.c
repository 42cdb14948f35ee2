/* A safetensors file is a 64-bit length, a JSON header of that length, and the data. The header
 * gives each tensor's type, shape and range of bytes in the data. */
#include "descriptors/model/safetensors.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_HEADER = 1 << 24 };

static const struct {
    const char *name;
    size_t size;
} types[] = {[TENSOR_F32] = {"F32", 4}, [TENSOR_F16] = {"F16", 2}, [TENSOR_BF16] = {"BF16", 2}};

static uint64_t data_offset(const json_t *entry, size_t which)
{
    return (uint64_t)json_integer_value(
        json_array_get(json_object_get(entry, "data_offsets"), which));
}

static status read_header(safetensors_file *self)
{
    const uint64_t size = (uint64_t)lseek(self->file, 0, SEEK_END);
    uint8_t head[8];
    TRY(file_read_at(head, self->file, 0, sizeof head));
    if (memcmp(head, "version ", sizeof head) == 0)
        return FAIL(STATUS_BAD_INPUT, "this is a Git LFS pointer: run `git lfs pull` there");
    const uint64_t length = load_u64(head);
    if (length == 0 || length > MAX_HEADER)
        return FAIL(STATUS_BAD_INPUT, "this is not a safetensors file");
    char *const text = malloc(length);
    const status result =
        text ? file_read_at(text, self->file, sizeof head, length) : FAIL_MEMORY();
    if (result == STATUS_OK)
        self->header = json_loadb(text, length, 0, NULL);
    free(text);
    TRY(result);
    if (!json_is_object(self->header))
        return FAIL(STATUS_BAD_INPUT, "this is not a safetensors file");

    self->start = sizeof head + length;
    self->size = size - self->start;
    for (void *at = json_object_iter(self->header); at;
         at = json_object_iter_next(self->header, at))
        if (data_offset(json_object_iter_value(at), 1) > self->size)
            return FAIL(STATUS_BAD_INPUT, "the file is cut short");
    return STATUS_OK;
}

status safetensors_open(safetensors *out, const char *folder)
{
    *out = (safetensors){0};
    weight_files list;
    TRY(folder_weight_files(&list, folder));
    for (uint32_t i = 0; i < list.count; i++) {
        TRY(folder_open(&out->files[i].file, folder, list.names[i]));
        const status result = read_header(&out->files[out->count++]);
        if (result != STATUS_OK)
            return FAIL_WITHIN(result, "%s", list.names[i]);
    }
    return STATUS_OK;
}

void safetensors_close(safetensors *self)
{
    for (; self->count; self->count--) {
        close(self->files[self->count - 1].file);
        json_decref(self->files[self->count - 1].header);
    }
}

static status describe(tensor *out, const safetensors_file *in, const json_t *entry, uint64_t count)
{
    const char *const type = json_string_value(json_object_get(entry, "dtype"));
    const uint64_t begin = data_offset(entry, 0), end = data_offset(entry, 1);
    for (tensor_type each = 0; type && each < COUNT_OF(types); each++) {
        if (strcmp(type, types[each].name) != 0)
            continue;
        *out = (tensor){in->file, in->start + begin, each};
        return begin <= end && end - begin == count * types[each].size
                   ? STATUS_OK
                   : FAIL(STATUS_BAD_INPUT, "its size does not agree with " MODEL_CONFIG_FILE);
    }
    return FAIL(STATUS_UNSUPPORTED, "its type is not F32, F16 or BF16");
}

status safetensors_find(tensor *out, const safetensors *self, const char *prefix, const char *name,
                        uint64_t count)
{
    char key[NAME_MAX];
    snprintf(key, sizeof key, "%s%s", prefix, name);
    for (uint32_t i = 0; i < self->count; i++) {
        const json_t *const entry = json_object_get(self->files[i].header, key);
        if (!entry)
            continue;
        const status result = describe(out, &self->files[i], entry, count);
        return result == STATUS_OK ? result : FAIL_WITHIN(result, "tensor %s", key);
    }
    return FAIL(STATUS_BAD_INPUT, "the weights are not SigLIP 2's: they have no tensor %s", key);
}

static float widen(uint16_t bits, tensor_type type)
{
    if (type == TENSOR_BF16) {
        const uint32_t wide = (uint32_t)bits << 16;
        float value;
        memcpy(&value, &wide, sizeof value);
        return value;
    }
    const int32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 31 ? INFINITY
                       : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                      : ldexpf((float)fraction, -24);
    return bits >> 15 ? -size : size;
}

status tensor_read(float *out, const tensor *from, uint64_t first, size_t count)
{
    const size_t size = types[from->type].size;
    TRY(file_read_at(out, from->file, from->offset + first * size, count * size));
    /* Backwards, so that no value is overwritten before it has been widened. */
    for (size_t i = count; from->type != TENSOR_F32 && i-- > 0;)
        out[i] = widen(load_u16((const uint8_t *)out + i * size), from->type);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(out[i]))
            return FAIL(STATUS_BAD_INPUT, "the weights are damaged: one is not a finite number");
    return STATUS_OK;
}
