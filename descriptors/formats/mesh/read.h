/* Mesh files to triangles. Any thread may call these. Whatever a file holds, the calling process
 * neither crashes nor hangs. */
#ifndef PIVOTDB_MESH_READ_H
#define PIVOTDB_MESH_READ_H

#include "descriptors/mesh/mesh.h"

typedef struct {
    span bytes;
    const char *name; /* its extension hints at the format; may be NULL */
    /* Where the file lies, or NULL if it came from memory and so can refer to no other file. */
    const char *path;
    /* The files that it refers to must lie below this folder; NULL for the folder of `path`. */
    const char *root;
} mesh_file;

/* Whether a file of this name (may be NULL) with these first bytes is meant to be a mesh. */
bool mesh_recognise(const char *name, span head);

/* A kind of file that is found among meshes and is not read. */
typedef struct {
    const char *what;       /* such as "a point cloud (LAS)" */
    const char *advice;     /* such as "unpack it first" */
    const char *extensions; /* each between spaces */
    const char *signature;  /* or NULL */
} unread_kind;

/* For a file that mesh_recognise has turned down. NULL if it is of no known kind. */
const unread_kind *mesh_unread_kind(const char *name, span head);

status mesh_read(mesh *out, const mesh_file *file);

/* Whether a file of this name refers to no other. Equal bytes are then the same mesh, even if
 * another version of a library makes other triangles of them. */
bool mesh_stands_alone(const char *name);

/* The `up` that mesh_read gives the file's mesh, without reading that. It is no part of the encoded
 * triangles, which identify a stored mesh: after mesh_decode, take it from the stored file. */
mesh_up mesh_file_up(const mesh_file *file);

/* Sets the path of pivotdb-worker; NULL restores the default. */
status mesh_set_worker(const char *path);

#endif
