/* The public functions that concern no database, and the ties between public and inner constants.
 */
#include "base/simd/simd.h"
#include "db/storage/settings.h"
#include "descriptors/formats/mesh/read.h"
#include "descriptors/image/resample.h"

#include <stdlib.h>

#define SAME(public, inner) _Static_assert((int64_t)(public) == (int64_t)(inner), #public)
SAME(PVDB_OK, STATUS_OK);
SAME(PVDB_INVALID, STATUS_INVALID);
SAME(PVDB_BAD_INPUT, STATUS_BAD_INPUT);
SAME(PVDB_UNSUPPORTED, STATUS_UNSUPPORTED);
SAME(PVDB_LIMIT, STATUS_LIMIT);
SAME(PVDB_NOT_FOUND, STATUS_NOT_FOUND);
SAME(PVDB_EXISTS, STATUS_EXISTS);
SAME(PVDB_INCOMPATIBLE, STATUS_INCOMPATIBLE);
SAME(PVDB_DAMAGED, STATUS_DAMAGED);
SAME(PVDB_BUSY, STATUS_BUSY);
SAME(PVDB_SYSTEM, STATUS_SYSTEM);
SAME(PVDB_NO_MEMORY, STATUS_NO_MEMORY);
SAME(PVDB_CANCELLED, STATUS_CANCELLED);
SAME(PVDB_FRAME_NONE, FRAMING_NONE);
SAME(PVDB_SELECT_KMEANS, SELECT_KMEANS);
SAME(PVDB_SELECT_CSS, SELECT_CSS);
SAME(PVDB_MAX_VIEWS, MAX_VIEWS);
SAME(PVDB_MAX_PIVOTS, MAX_PIVOTS);
SAME(PVDB_MAX_DIMENSIONS, VECTOR_MAX_DIMENSIONS);
SAME(PVDB_MAX_VECTORS + 1, MAX_VECTOR_TERMS); /* and a model */
SAME(PVDB_MAX_PIXELS, IMAGE_MAX_PIXELS);
SAME(PVDB_MAX_TRIANGLES, MESH_MAX_TRIANGLES);

const char *pvdb_error_message(void)
{
    return error_message();
}

void pvdb_bytes_free(pvdb_bytes *bytes)
{
    if (!bytes)
        return;
    free(unconst(bytes->data));
    *bytes = (pvdb_bytes){0};
}

pvdb_status pvdb_thumbnail(pvdb_bytes *out, pvdb_bytes file, uint32_t side)
{
    buffer small = {0};
    const status result = image_thumbnail(&small, (span){file.data, file.size}, side);
    if (result != STATUS_OK)
        buffer_free(&small);
    *out = (pvdb_bytes){small.data, small.size};
    return result;
}

pvdb_status pvdb_thumbnail_pixels(uint8_t *out, pvdb_bytes file, uint32_t side)
{
    pvdb_bytes small;
    image picture = {0}, square = {0};
    status result = pvdb_thumbnail(&small, file, side);
    if (result == STATUS_OK)
        result = image_decode(&picture, (span){small.data, small.size}, 0);
    if (result == STATUS_OK)
        result = image_create(&square, side, side, 3);
    if (result == STATUS_OK) {
        rectangle place = rectangle_fit(image_bounds(&picture), side);
        place.left = (side - place.width) / 2;
        place.top = (side - place.height) / 2;
        memset(square.pixels, UINT8_MAX, (size_t)side * side * 3);
        result = image_draw(&square, place, &picture, image_bounds(&picture));
    }
    if (result == STATUS_OK)
        memcpy(out, square.pixels, (size_t)side * side * 3);
    image_free(&square);
    image_free(&picture);
    pvdb_bytes_free(&small);
    return result;
}

pvdb_status pvdb_set_worker(const char *path)
{
    return mesh_set_worker(path);
}

const char *pvdb_simd_level(void)
{
    return simd_level_name(simd_level);
}

pvdb_status pvdb_set_simd_level(const char *level)
{
    return simd_force(level);
}

const char *pvdb_version(void)
{
    return PVDB_VERSION;
}
