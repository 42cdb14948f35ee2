/* One file for a mesh worker to read, and the readers that pivotdb-worker has.
 *
 * All of this runs in a process that exits after the file, under the caps of caps.h. So readers do
 * not free what they build, and leave it to the caps to bound what a file may make them do. */
#ifndef PIVOTDB_MESH_JOB_H
#define PIVOTDB_MESH_JOB_H

#include "descriptors/formats/mesh/program/scene.h"
#include "descriptors/formats/mesh/reference.h"

typedef struct {
    span bytes;
    const char *extension; /* the usual one of its format, if that is known */
    mesh_folders folders;
    buffer opened; /* device and inode of each file that it has referred to */
} import_job;

/* Adds the file's contents to `root`, which is empty. */
typedef status scene_reader(scene_node *root, import_job *job);

scene_reader amf_read, assimp_read, draco_read, gltf_read, three_mf_read;

/* A worker_job (serve.h) but for its last parameter. The library's side is in read.c. */
status job_run(buffer *reply, span options, span file, scene_reader *read);

/* Opens a file that the mesh refers to, and raises the caps to suit. */
status job_open_reference(FILE **out, size_t *size, import_job *job, const char *name);

/* Zeroed memory for `count` items, which may be none. It may be freed, or left to the exit. */
void *job_allocate(size_t count, size_t size);

/* Undoes the percent-encoding of a URI in place. */
void uri_unescape(char *text);

#endif
