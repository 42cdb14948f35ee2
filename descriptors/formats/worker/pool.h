/* The library's side of pivotdb-worker: one process for each thread that is reading at the same
 * time, started on demand and kept for the next file. */
#ifndef PIVOTDB_WORKER_POOL_H
#define PIVOTDB_WORKER_POOL_H

#include "descriptors/formats/mesh/read.h"

/* Reads the file with Assimp's importer for `extension`, or if that is empty by its signature. */
status pool_read(mesh *out, const mesh_file *file, const char *extension);

#endif
