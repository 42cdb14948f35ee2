/* A lossless filter for encoded meshes, after which a general compressor makes them far smaller.
 * Both directions append to `out`, and fail with STATUS_DAMAGED on input of the wrong form. */
#ifndef PIVOTDB_MESH_PACK_H
#define PIVOTDB_MESH_PACK_H

#include "base/bytes.h"

/* `encoded` is what mesh_encode wrote. */
status mesh_pack(buffer *out, span encoded);
/* Gives those bytes back exactly. */
status mesh_unpack(buffer *out, span packed);

#endif
