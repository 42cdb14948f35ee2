/* The files of a model's folder, as its publisher names them. */
#ifndef PIVOTDB_MODEL_FOLDER_H
#define PIVOTDB_MODEL_FOLDER_H

#include "base/bytes.h"

#include <jansson.h>
#include <limits.h>

#define MODEL_CONFIG_FILE "config.json"
#define MODEL_TOKENIZER_FILE "tokenizer.model"
#define MODEL_WEIGHTS_FILE "model.safetensors"
#define MODEL_SHARDS_FILE "model.safetensors.index.json" /* in its place, for the largest sizes */

enum { MODEL_MAX_SHARDS = 16 };

typedef struct {
    char names[MODEL_MAX_SHARDS][NAME_MAX + 1];
    uint32_t count;
} weight_files;

/* Formats a path. Fails if it is too long. */
status path_format(char out[PATH_MAX], const char *format, ...) PRINTF_LIKE(2);

bool folder_has(const char *folder, const char *name);

/* Opens a regular file for reading. Fails with STATUS_NOT_FOUND if there is none of this name. */
status folder_open(int *out, const char *folder, const char *name);

/* Reads exactly `size` bytes from `offset` on. */
status file_read_at(void *out, int file, uint64_t offset, size_t size);

status folder_read_json(json_t **out, const char *folder, const char *name);

/* The files that should hold the weights: the one, or the shards that the index lists. */
status folder_weight_files(weight_files *out, const char *folder);

#endif
