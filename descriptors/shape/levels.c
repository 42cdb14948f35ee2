/* The surflets and the levels of a model, as products that it keeps. */
#include "descriptors/shape/levels.h"

#include <stdlib.h>

static status make_surflets(void **out, posed_mesh *subject)
{
    *out = malloc(sizeof(surflets));
    if (!*out)
        return FAIL_MEMORY();
    surflets_sample(*out, posed_mesh_surface(subject)->source);
    return STATUS_OK;
}

status surflets_of(const surflets **out, posed_mesh *subject)
{
    static const posed_mesh_product product = {make_surflets, free};
    const void *made;
    TRY(posed_mesh_share(&made, subject, &product));
    *out = made;
    return STATUS_OK;
}

typedef struct {
    alpha_shapes shapes;
    mesh meshes[ALPHA_LEVELS];
    posed_mesh *models[LEVEL_COUNT];
} levels;

static void release_levels(void *made)
{
    levels *const all = made;
    for (size_t level = 0; level < ALPHA_LEVELS; level++)
        posed_mesh_free(all->models[level]);
    alpha_shapes_free(&all->shapes);
    free(all);
}

static status make_levels(void **out, posed_mesh *subject)
{
    const surflets *points;
    TRY(surflets_of(&points, subject));
    levels *const all = calloc(1, sizeof *all);
    if (!all)
        return FAIL_MEMORY();
    status result = alpha_shapes_build(&all->shapes, points);
    for (uint32_t level = 0; result == STATUS_OK && level < ALPHA_LEVELS; level++) {
        all->meshes[level] = alpha_shapes_level(&all->shapes, level);
        result = posed_mesh_create(&all->models[level], &all->meshes[level]);
    }
    if (result != STATUS_OK) {
        release_levels(all);
        return result;
    }
    all->models[ALPHA_LEVELS] = subject;
    *out = all;
    return STATUS_OK;
}

status levels_of(posed_mesh *const **out, posed_mesh *subject)
{
    static const posed_mesh_product product = {make_levels, release_levels};
    const void *made;
    TRY(posed_mesh_share(&made, subject, &product));
    *out = ((const levels *)made)->models;
    return STATUS_OK;
}
