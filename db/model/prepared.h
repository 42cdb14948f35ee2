/* What is dear to work out from a model's files, kept in ~/.cache/pivotdb: the identity of its
 * weights, and its towers as they are run. A file there that is missing or damaged is made again,
 * and where none can be written the work is simply repeated by each process. */
#ifndef PIVOTDB_PREPARED_H
#define PIVOTDB_PREPARED_H

#include "descriptors/model/encoder.h"

typedef struct {
    uint8_t bytes[16];
} model_hash;

enum { MODEL_HASH_TEXT = 2 * sizeof(model_hash) + 1 };

void model_hash_format(char out[MODEL_HASH_TEXT], const uint8_t hash[sizeof(model_hash)]);

/* A hash of the inodes, sizes and times of a model's files: it changes if any of them does. */
status prepared_stamp(model_hash *out, const char *folder);

/* A hash of the model's sizes, weights and tokenizer, which is the same for every copy of it. */
status prepared_identity(model_hash *out, const encoder *model, const char *folder,
                         const model_hash *stamp);

/* Makes one of the model's towers ready to run. */
status prepared_tower(encoder *model, tower_kind kind, const model_hash *identity,
                      uint32_t threads);

/* Replaces `folder`/`name` with these pieces, atomically. Creates the folder if need be. */
status cache_file_write(const char *folder, const char *name, const span *pieces, size_t count);

#endif
