/* Reads tensors from a model's safetensors files. Only what is asked for is read. */
#ifndef PIVOTDB_SAFETENSORS_H
#define PIVOTDB_SAFETENSORS_H

#include "descriptors/model/folder.h"

typedef struct {
    int file;
    json_t *header;
    uint64_t start, size; /* of the data that follows the header */
} safetensors_file;

typedef struct {
    safetensors_file files[MODEL_MAX_SHARDS];
    uint32_t count;
} safetensors;

typedef enum { TENSOR_F32, TENSOR_F16, TENSOR_BF16 } tensor_type;

/* Valid while its files are open. */
typedef struct {
    int file;
    uint64_t offset;
    tensor_type type;
} tensor;

/* Refuses files that are cut short. safetensors_close follows, whatever this returns. */
status safetensors_open(safetensors *out, const char *folder);
void safetensors_close(safetensors *self);

/* Finds the tensor `prefix` + `name`, which must have `count` values. */
status safetensors_find(tensor *out, const safetensors *self, const char *prefix, const char *name,
                        uint64_t count);

/* Reads `count` values from value `first` on. Refuses any that is not finite. */
status tensor_read(float *out, const tensor *from, uint64_t first, size_t count);

#endif
