/* A database's pretrained model: finding it by name, and loading it when a vector is first needed.
 * A process loads each model once, shares it among its databases and threads, and keeps it. */
#ifndef PIVOTDB_DB_MODEL_H
#define PIVOTDB_DB_MODEL_H

#include "db/model/prepared.h"

enum { MODEL_NAME_SIZE = 1024 };

/* What a database records of its model. It is zeroed if there is none. */
typedef struct {
    char name[MODEL_NAME_SIZE]; /* an absolute folder, or a name on the hub */
    model_hash id;
    uint32_t dimensions;
} model_ref;

/* Finds the model that a user has named, as in pvdb_settings. It does not use the network. */
status model_resolve(model_ref *out, const char *given);

/* The encoder, ready for pictures or for texts. Fails with STATUS_NOT_FOUND if the model is gone,
 * and with STATUS_INCOMPATIBLE if other weights have taken its place. */
status model_load(const encoder **out, const model_ref *ref, tower_kind kind, uint32_t threads);

#endif
