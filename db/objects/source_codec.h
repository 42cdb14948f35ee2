/* The stored form of a source: its own bytes, or a compressed form where that saves enough. */
#ifndef PIVOTDB_SOURCE_CODEC_H
#define PIVOTDB_SOURCE_CODEC_H

#include "db/objects/manifest.h"

/* Fills `out` with the compressed form, or leaves it empty if the bytes are best stored as they
 * are. `key` is their content id. */
status source_pack(buffer *out, span key, span bytes);

bool source_is_packed(span key, span stored);

/* Gives a source's bytes: `stored` itself, or the new contents of `space`. */
status source_unpack(span *out, buffer *space, span key, span stored);

#endif
