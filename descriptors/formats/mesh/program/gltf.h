/* What the parts of the glTF reader share: the document, and the numbers in its buffers. */
#ifndef PIVOTDB_MESH_GLTF_H
#define PIVOTDB_MESH_GLTF_H

#include "descriptors/formats/mesh/program/draco.h"
#include "descriptors/formats/mesh/program/job.h"

#include <jansson.h>

typedef struct {
    import_job *job;
    const json_t *document; /* every number in it is a real */
    span embedded;          /* the binary chunk of a GLB file */
    span *buffers, *views;  /* each is loaded when it is first used */
} gltf_file;

status gltf_open(gltf_file *out, import_job *job);

/* A number that counts or indexes, or SIZE_MAX if `value` is none. */
size_t gltf_index(const json_t *value);
/* The entry of the document's array `list` that `index` names. */
status gltf_entry(const json_t **out, const gltf_file *file, const char *list, const json_t *index);
/* NULL if the object lacks the extension. */
const json_t *gltf_extension(const json_t *object, const char *name);

/* `count` rows of `width` numbers. The caller frees `values`. */
typedef struct {
    double *values;
    size_t count, width;
} gltf_array;

status gltf_view(span *out, gltf_file *file, const json_t *index);
/* Reads the first `width` numbers of each of the accessor's elements. */
status gltf_accessor(gltf_array *out, gltf_file *file, const json_t *index, size_t width);
/* Scales integers that were decoded elsewhere, if the accessor says that they are normalised. */
status gltf_normalise(gltf_array *array, const gltf_file *file, const json_t *index);

/* Decodes a Draco mesh, and adds its faces to `polygons`. */
status draco_open(draco_mesh **out, size_t *point_count, soup *polygons, span bytes);

/* How a node deforms its mesh. */
typedef struct {
    const json_t *weights;   /* of the morph targets, or NULL */
    const placement *joints; /* each from the bind pose to the scene, or NULL */
    size_t joint_count;
} gltf_pose;

/* Reads one of a mesh's primitives into `out`, which is empty. */
status gltf_primitive(soup *out, gltf_file *file, const json_t *primitive, const gltf_pose *pose);

#endif
