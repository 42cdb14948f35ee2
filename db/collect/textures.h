/* Tells a mesh's textures and thumbnails from photos that merely lie near it. A picture counts as
 * the mesh's if the mesh or a material library names it, if it has the mesh's own name or one that
 * says what it is, or if it lies in a folder called textures or the like. */
#ifndef PIVOTDB_COLLECT_TEXTURES_H
#define PIVOTDB_COLLECT_TEXTURES_H

#include "db/collect/collection.h"

/* The meshes of one folder. */
typedef struct mesh_folder {
    struct mesh_folder *outer;        /* the nearest folder above that has meshes, or NULL */
    size_t path_length;               /* of what comes before the names of its files */
    LIST_OF(const char *) stems;      /* the meshes' names without extensions, sorted */
    LIST_OF(const char *) referrers;  /* the paths of the files that can name textures */
    LIST_OF(const char *) references; /* what they name, read when first needed */
    bool references_read;
    stamp state;      /* of the referrers, here and above */
    stamp companions; /* of the folder's .mtl and .bin files, which meshes draw on */
} mesh_folder;

/* Those of a folder with these files, or `outer` if it has no mesh. */
mesh_folder *mesh_folder_make(arena *memory, mesh_folder *outer, const found_file *files,
                              size_t count);

/* Whether `path`, a folder or a file, lies directly in the meshes' folder. */
bool mesh_folder_holds(const mesh_folder *meshes, const char *path);

/* The stamp of a mesh in the folder, which also changes with the files that it may draw on. */
stamp mesh_stamp(const mesh_folder *meshes, const found_file *mesh);

bool is_texture_folder(const char *name);

/* Why the picture is taken for part of a mesh in or above its folder, or NULL if it is a photo. */
const char *texture_reason(arena *memory, mesh_folder *meshes, const found_file *picture);

#endif
