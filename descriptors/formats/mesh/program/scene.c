/* Imports a scene and flattens it: each instance of each part, where its nodes put it. */
#include "descriptors/formats/mesh/program/scene.h"

#include "descriptors/formats/mesh/soup.h"
#include "descriptors/formats/worker/program/caps.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/scene.h>

enum { QUOTED_LENGTH = 300 };

/* The top three rows of an affine matrix, in double precision. */
typedef struct {
    double rows[3][4];
} placement;

typedef struct {
    uint64_t vertices, triangles, corners;
} scene_size;

typedef struct {
    const struct aiScene *scene;
    soup polygons;
} flattener;

static void place(double out[3], const placement *where, const double point[4])
{
    for (size_t row = 0; row < 3; row++) {
        out[row] = 0;
        for (size_t k = 0; k < 4; k++)
            out[row] += where->rows[row][k] * point[k];
    }
}

static placement compose(const placement *parent, const struct aiMatrix4x4 *m)
{
    const double columns[4][4] = {{m->a1, m->b1, m->c1, 0},
                                  {m->a2, m->b2, m->c2, 0},
                                  {m->a3, m->b3, m->c3, 0},
                                  {m->a4, m->b4, m->c4, 1}};
    placement result;
    for (size_t k = 0; k < 4; k++) {
        double column[3];
        place(column, parent, columns[k]);
        for (size_t row = 0; row < 3; row++)
            result.rows[row][k] = column[row];
    }
    return result;
}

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

/* Instancing lets a small file describe a huge scene, so it is measured before it is made. */
static status measure(scene_size *size, const struct aiScene *scene, const struct aiNode *node)
{
    for (uint32_t i = 0; i < node->mNumMeshes; i++) {
        if (node->mMeshes[i] >= scene->mNumMeshes)
            return FAIL(STATUS_BAD_INPUT, "a node uses a part that the file does not hold");
        const struct aiMesh *const part = scene->mMeshes[node->mMeshes[i]];
        size->vertices += part->mNumVertices;
        for (uint32_t k = 0; k < part->mNumFaces; k++) {
            size->corners += part->mFaces[k].mNumIndices;
            size->triangles += MAX(part->mFaces[k].mNumIndices, 3) - 2;
        }
        TRY(mesh_check_counts(size->vertices, size->triangles));
    }
    for (uint32_t i = 0; i < node->mNumChildren; i++)
        TRY(measure(size, scene, node->mChildren[i]));
    return STATUS_OK;
}

static status add_part(flattener *job, const struct aiMesh *part, const placement *where)
{
    const uint32_t first = (uint32_t)soup_vertex_count(&job->polygons);
    const soup_colour paint = material_colour(job->scene, part);
    for (uint32_t i = 0; i < part->mNumVertices; i++) {
        const struct aiVector3D point = part->mVertices[i];
        soup_vertex vertex = {.colour = part->mColors[0] ? colour_of(part->mColors[0][i]) : paint};
        place(vertex.position, where, (double[]){point.x, point.y, point.z, 1});
        soup_add_vertex(&job->polygons, &vertex);
    }
    for (uint32_t i = 0; i < part->mNumFaces; i++) {
        const struct aiFace face = part->mFaces[i];
        for (uint32_t k = 0; k < face.mNumIndices; k++) {
            if (face.mIndices[k] >= part->mNumVertices)
                return FAIL(STATUS_BAD_INPUT, "a face uses a vertex that the file does not hold");
            soup_add_corner(&job->polygons, first + face.mIndices[k]);
        }
        soup_add_face(&job->polygons, face.mNumIndices, 0);
    }
    return STATUS_OK;
}

static status add_node(flattener *job, const struct aiNode *node, const placement *parent)
{
    const placement where = compose(parent, &node->mTransformation);
    for (uint32_t i = 0; i < node->mNumMeshes; i++)
        TRY(add_part(job, job->scene->mMeshes[node->mMeshes[i]], &where));
    for (uint32_t i = 0; i < node->mNumChildren; i++)
        TRY(add_node(job, node->mChildren[i], &where));
    return STATUS_OK;
}

/* Assimp ignores these extensions of glTF, and so gives wrong positions or leaves parts out. */
static status refuse_unreadable(const import_job *job)
{
    static const char *const IGNORED[] = {
        "\"KHR_mesh_quantization\"", "\"EXT_meshopt_compression\"", "\"EXT_mesh_gpu_instancing\""};
    const bool gltf = strcmp(job->extension, "gltf") == 0 || strcmp(job->extension, "glb") == 0;
    for (size_t i = 0; gltf && i < COUNT_OF(IGNORED); i++)
        if (memmem(job->bytes.data, job->bytes.size, IGNORED[i], strlen(IGNORED[i])))
            return FAIL(STATUS_UNSUPPORTED,
                        "the glTF extension %s is not supported; export without it", IGNORED[i]);
    return STATUS_OK;
}

static status import_failure(const file_system *files)
{
    const char *const cause = aiGetErrorString();
    if (strstr(cause, "bad_alloc") || strstr(cause, "bad_array_new_length"))
        return FAIL_MEMORY();
    if (strstr(cause, "Unrecognized file schema"))
        return FAIL(STATUS_UNSUPPORTED, "this kind of STEP file is not supported; export a mesh");
    if (memmem(files->job->bytes.data, MIN(files->job->bytes.size, 8), "#VRML", 5))
        return FAIL(STATUS_UNSUPPORTED, "VRML is not supported; convert it to X3D, glTF or OBJ");
    const bool no_reader = strstr(cause, "No suitable reader") != NULL;
    if (no_reader && !aiIsExtensionSupported(files->job->extension))
        return FAIL(STATUS_UNSUPPORTED, "not a mesh in a supported format");
    if (no_reader)
        return FAIL(STATUS_BAD_INPUT, "not a valid %s file; it may be damaged or cut short",
                    files->job->extension);
    if (*files->refusal)
        return FAIL(STATUS_BAD_INPUT, "%s", files->refusal);
    return FAIL(STATUS_BAD_INPUT, "it may be damaged or cut short; Assimp says: %.*s",
                (int)MIN(strcspn(cause, "\r\n"), QUOTED_LENGTH), cause);
}

status scene_import(mesh *out, const import_job *job)
{
    TRY(refuse_unreadable(job));
    file_system files;
    files_begin(&files, job);
    struct aiPropertyStore *const settings = aiCreatePropertyStore();
    /* Otherwise a file without geometry gets a drawing of its node tree as one. */
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    const struct aiScene *const scene =
        aiImportFileExWithProperties(files.name, 0, &files.callbacks, settings);
    aiReleasePropertyStore(settings);
    buffer_free(&files.opened);
    if (!scene)
        return import_failure(&files);
    if (!scene->mRootNode || !scene->mNumMeshes)
        return FAIL(STATUS_BAD_INPUT, "the file holds no geometry, or is damaged or cut short");

    scene_size size = {0};
    TRY(measure(&size, scene, scene->mRootNode));
    caps_allow_elements(size.vertices + size.corners);
    flattener flat = {.scene = scene};
    const placement unmoved = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    status result = add_node(&flat, scene->mRootNode, &unmoved);
    aiReleaseImport(scene);
    if (result == STATUS_OK)
        result = soup_to_mesh(out, &flat.polygons);
    soup_free(&flat.polygons);
    return result;
}
