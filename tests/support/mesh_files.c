/* Shorthands for mesh_read, a ZIP writer, and measures worked out apart from the library's. */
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

/* The fields that a ZIP member's two headers share. It is stored, not compressed. */
static void put_member_facts(buffer *out, const char *name, const char *text)
{
    uint32_t crc = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * strlen(text); bit++)
        crc = crc >> 1 ^ ((crc ^ (uint8_t)text[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    buffer_put(out, (uint16_t[]){20, 0, 0, 0, 33}, 10);
    buffer_put(out, (uint32_t[]){~crc, strlen(text), strlen(text), strlen(name)}, 16);
}

void put_zip(buffer *out, const char *const members[][2], uint16_t count)
{
    buffer list = {0};
    for (size_t i = 0; i < count; i++) {
        const char *const name = members[i][0], *const text = members[i][1];
        buffer_put(&list, "PK\1\2\24\0", 6);
        put_member_facts(&list, name, text);
        buffer_put(&list, (uint8_t[10]){0}, 10);
        buffer_put_u32(&list, out->size);
        buffer_put(&list, name, strlen(name));
        buffer_put(out, "PK\3\4", 4);
        put_member_facts(out, name, text);
        buffer_put(out, name, strlen(name));
        buffer_put(out, text, strlen(text));
    }
    const uint32_t place[2] = {list.size, out->size};
    buffer_put(out, list.data, list.size);
    buffer_put(out, (uint16_t[]){'P' | 'K' << 8, 5 | 6 << 8, 0, 0, count, count}, 12);
    buffer_put(out, place, sizeof place);
    buffer_put_u16(out, 0);
    buffer_free(&list);
}

void assert_extent(const mesh *shape, double x, double y, double z)
{
    const double expected[3] = {x, y, z};
    for (size_t axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < shape->vertex_count; i++) {
            low = fmin(low, shape->positions[3 * i + axis]);
            high = fmax(high, shape->positions[3 * i + axis]);
        }
        if (!(fabs(high - low - expected[axis]) <= 0.003 * fmax(x, fmax(y, z))))
            FAIL_TEST("it is %g along axis %zu, not %g", high - low, axis, expected[axis]);
    }
}
