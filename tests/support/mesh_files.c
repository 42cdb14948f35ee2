/* Shorthands for mesh_read, and an area worked out apart from the library's. */
#include "tests/support/mesh_files.h"

#include <math.h>

status read_mesh_bytes(mesh *out, const char *name, span bytes)
{
    return mesh_read(out, &(mesh_file){.bytes = bytes, .name = name});
}

status read_mesh_text(mesh *out, const char *name, const char *text)
{
    return read_mesh_bytes(out, name, (span){(const uint8_t *)text, strlen(text)});
}

status read_mesh_path(mesh *out, const char *path, const char *root)
{
    buffer bytes = {0};
    assert_ok(buffer_read_file(&bytes, path, SIZE_MAX));
    const status result = mesh_read(out, &(mesh_file){buffer_span(&bytes), path, path, root});
    buffer_free(&bytes);
    return result;
}

/* By Heron's formula on the squared sides. */
double summed_area(const mesh *shape)
{
    double sum = 0;
    for (size_t i = 0; i < shape->triangle_count; i++) {
        const uint32_t *const corners = &shape->triangles[3 * i];
        double side[3] = {0};
        for (size_t k = 0; k < 3; k++)
            for (size_t axis = 0; axis < 3; axis++)
                side[k] += pow((double)shape->positions[3 * corners[k] + axis] -
                                   shape->positions[3 * corners[(k + 1) % 3] + axis],
                               2);
        sum += sqrt(fmax(0, 4 * side[0] * side[1] - pow(side[0] + side[1] - side[2], 2))) / 4;
    }
    return sum;
}

void assert_surface(mesh *shape, uint32_t triangle_count, double area, const char *what)
{
    const double found = summed_area(shape);
    if (shape->triangle_count != triangle_count || !(fabs(found - area) <= 1e-4 * area))
        FAIL_TEST("%s: %u triangles of area %g, not %u of %g", what, shape->triangle_count, found,
                  triangle_count, area);
    mesh_free(shape);
}
