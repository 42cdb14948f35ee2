/* Reads the formats that have no reader of their own here, with Assimp. */
#include "descriptors/formats/mesh/program/files.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/scene.h>
#include <stdlib.h>

enum { QUOTED_LENGTH = 300, MILLIMETRES_IN_METRE = 1000 };

static soup_colour colour_of(struct aiColor4D colour)
{
    return soup_rgb((double[]){colour.r, colour.g, colour.b}, 1);
}

/* Importers make up this grey for a part that has no material. */
static soup_colour material_colour(const struct aiScene *scene, const struct aiMesh *part)
{
    const struct aiColor4D made_up = {0.6F, 0.6F, 0.6F, 1};
    struct aiColor4D colour = made_up;
    if (part->mMaterialIndex < scene->mNumMaterials)
        aiGetMaterialColor(scene->mMaterials[part->mMaterialIndex], AI_MATKEY_COLOR_DIFFUSE,
                           &colour);
    return colour_of(colour) == colour_of(made_up) ? 0 : colour_of(colour);
}

static void copy_part(soup *out, const struct aiScene *scene, const struct aiMesh *part)
{
    const soup_colour paint = material_colour(scene, part);
    for (uint32_t i = 0; i < part->mNumVertices; i++) {
        const struct aiVector3D point = part->mVertices[i];
        soup_add_vertex(out,
                        &(soup_vertex){{point.x, point.y, point.z},
                                       part->mColors[0] ? colour_of(part->mColors[0][i]) : paint});
    }
    for (uint32_t i = 0; i < part->mNumFaces; i++) {
        const struct aiFace face = part->mFaces[i];
        for (uint32_t k = 0; k < face.mNumIndices; k++)
            soup_add_corner(out, face.mIndices[k]);
        soup_add_face(out, face.mNumIndices, 0);
    }
}

/* `parts` has a node for each of the scene's meshes. */
static status copy_node(scene_node *parent, const struct aiNode *node, scene_node *parts,
                        uint32_t part_count)
{
    scene_node *const copy = calloc(1, sizeof *copy);
    if (!copy)
        return FAIL_MEMORY();
    const struct aiMatrix4x4 m = node->mTransformation;
    scene_place(
        parent, copy,
        (placement){
            {{m.a1, m.a2, m.a3, m.a4}, {m.b1, m.b2, m.b3, m.b4}, {m.c1, m.c2, m.c3, m.c4}}});
    for (uint32_t i = 0; i < node->mNumMeshes; i++) {
        if (node->mMeshes[i] >= part_count)
            return FAIL(STATUS_BAD_INPUT, "a node uses a part that the file does not hold");
        scene_place(copy, &parts[node->mMeshes[i]], UNMOVED);
    }
    for (uint32_t i = 0; i < node->mNumChildren; i++)
        TRY(copy_node(copy, node->mChildren[i], parts, part_count));
    return STATUS_OK;
}

/* Assimp does not tell a damaged file from a version or a feature that it lacks. */
static status import_failure(const file_system *files)
{
    const char *const cause = aiGetErrorString(), *const extension = files->job->extension;
    if (strstr(cause, "bad_alloc") || strstr(cause, "bad_array_new_length"))
        return FAIL_MEMORY();
    if (strstr(cause, "No suitable reader") && !aiIsExtensionSupported(extension))
        return FAIL(STATUS_UNSUPPORTED, "not a mesh in a supported format");
    if (*files->refusal)
        return FAIL(STATUS_BAD_INPUT, "%s", files->refusal);
    if (strcmp(extension, "blend") == 0)
        return FAIL(STATUS_UNSUPPORTED,
                    "it is a Blender file of a version that is not read: export it as glTF");
    if (strcmp(extension, "dxf") == 0 && strstr(cause, "no 3d data"))
        return FAIL(STATUS_UNSUPPORTED, "it is a drawing (DXF) that holds no surface");
    return FAIL(STATUS_BAD_INPUT,
                "it is a kind of %s file that Assimp does not read, or is cut short: %.*s",
                extension, (int)MIN(strcspn(cause, "\r\n"), QUOTED_LENGTH), cause);
}

/* Assimp turns COLLADA's unit into metres. */
static bool is_in_metres(const import_job *job)
{
    return strcmp(job->extension, "zae") == 0 ||
           (strcmp(job->extension, "dae") == 0 &&
            memmem(job->bytes.data, job->bytes.size, "<unit", 5));
}

status assimp_read(scene_node *root, import_job *job)
{
    file_system files;
    files_begin(&files, job);
    struct aiPropertyStore *const settings = aiCreatePropertyStore();
    /* Otherwise a file without geometry gets a drawing of its node tree as one. */
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
    const struct aiScene *const scene =
        aiImportFileExWithProperties(files.name, 0, &files.callbacks, settings);
    aiReleasePropertyStore(settings);
    if (!scene)
        return import_failure(&files);
    if (!scene->mRootNode || !scene->mNumMeshes)
        return FAIL(STATUS_BAD_INPUT, "the file holds no geometry that can be read");

    scene_node *const parts = calloc(scene->mNumMeshes + 1, sizeof *parts);
    if (!parts)
        return FAIL_MEMORY();
    scene_node *const top = &parts[scene->mNumMeshes];
    scene_place(root, top, placement_scaling(is_in_metres(job) ? MILLIMETRES_IN_METRE : 1));
    for (uint32_t i = 0; i < scene->mNumMeshes; i++)
        copy_part(&parts[i].polygons, scene, scene->mMeshes[i]);
    const status result = copy_node(top, scene->mRootNode, parts, scene->mNumMeshes);
    aiReleaseImport(scene);
    return result;
}
