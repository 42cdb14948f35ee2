/* The one way to open a file that a mesh refers to: only regular files below the root folder. */
#ifndef PIVOTDB_MESH_REFERENCE_H
#define PIVOTDB_MESH_REFERENCE_H

#include "descriptors/formats/mesh/read.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

/* Absolute and without symbolic links, or empty for a file that came from memory. */
typedef struct {
    char folder[PATH_MAX], root[PATH_MAX];
} mesh_folders;

status folders_resolve(mesh_folders *out, const mesh_file *file);

/* Fails with STATUS_BAD_INPUT if the fault is the reference's, and not the system's. */
status reference_open(FILE **out, struct stat *facts, const mesh_folders *folders, span name);

#endif
