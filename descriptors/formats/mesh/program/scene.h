/* A file to a mesh, by way of Assimp. */
#ifndef PIVOTDB_WORKER_SCENE_H
#define PIVOTDB_WORKER_SCENE_H

#include "descriptors/formats/mesh/program/files.h"
#include "descriptors/mesh/mesh.h"

/* For a process that exits afterwards. */
status scene_import(mesh *out, const import_job *job);

#endif
