/* A database's pretrained model: finding it by name, and loading it when a vector is first needed.
 * A process loads each model once, shares it among its databases and threads, and keeps it. */
#ifndef PIVOTDB_DB_MODEL_H
#define PIVOTDB_DB_MODEL_H

#include "descriptors/descriptor.h"
#include "descriptors/model/encoder.h"

enum { MODEL_NAME_SIZE = 1024 };

#define MODEL_REMEDY "add one with `pivotdb reindex DB --model siglip2`"

/* Finds the model that a user has named, as in pvdb_settings, without the network. Gives its
 * descriptor, and the name to remember it by: an absolute folder, or its full name on the hub. */
status model_resolve(descriptor *out, char name[MODEL_NAME_SIZE], const char *given);

/* The encoder, ready for pictures or for texts. Fails with STATUS_NOT_FOUND if the model is gone,
 * and with STATUS_INCOMPATIBLE if its weights are not those of `instance`. */
status model_load(const encoder **out, const char *name, const descriptor *instance,
                  tower_kind kind, uint32_t threads);

#endif
