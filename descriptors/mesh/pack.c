/* Packs a mesh as its encoded header and then up to five columns of numbers: x, y, z, the vertex
 * numbers and the colours. In each, values come back again and again, and mostly soon: a vertex
 * serves six triangles, and machined parts have few distinct coordinates. So a column is stored as
 *
 *     u32 count of new values, u32 count of old values
 *     a code for each value: its place in a move-to-front list of recent ones, or NEW or OLD
 *     the new values, each as its difference from the one before
 *     for the old values, their places among the new ones, likewise
 *
 * Differences are zigzag-coded and split into four planes of bytes, least significant first. */
#include "descriptors/mesh/pack.h"

#include "descriptors/mesh/mesh.h"

#include <stdlib.h>

enum { RECENT = 16, NEW = RECENT, OLD, MOST_COLUMNS = 5, MOST_TABLE_BITS = 22 };

/* Where a column's values lie in the encoded mesh. */
typedef struct {
    size_t start, count, width, stride;
} column;

static status damaged(void)
{
    return FAIL(STATUS_DAMAGED, "the stored mesh is damaged: it does not unpack");
}

static size_t list_columns(column out[MOST_COLUMNS], const mesh_layout *layout)
{
    size_t count = 0;
    for (; count < 3; count++)
        out[count] = (column){MESH_HEADER_SIZE + count * sizeof(float), layout->vertex_count,
                              sizeof(float), 3 * sizeof(float)};
    out[count++] = (column){layout->triangles_at, 3 * (size_t)layout->triangle_count,
                            layout->index_size, layout->index_size};
    if (layout->coloured)
        out[count++] = (column){layout->colours_at, layout->vertex_count, 3, 3};
    return count;
}

/* Puts `value` first, and returns where it was, or RECENT if it was not in the list. */
static uint8_t move_to_front(uint32_t recent[RECENT], uint32_t value)
{
    uint32_t carried = value;
    for (uint32_t place = 0; place < RECENT; place++) {
        const uint32_t displaced = recent[place];
        recent[place] = carried;
        if (displaced == value)
            return (uint8_t)place;
        carried = displaced;
    }
    return RECENT;
}

static void put_differences(buffer *out, const uint32_t *values, size_t count)
{
    uint8_t *const planes = buffer_extend(out, sizeof *values * count);
    for (size_t i = 0; planes && i < count; i++) {
        const uint32_t step = values[i] - (i ? values[i - 1] : 0);
        const uint32_t zigzag = step << 1 ^ -(step >> 31);
        for (size_t plane = 0; plane < sizeof *values; plane++)
            planes[plane * count + i] = (uint8_t)(zigzag >> 8 * plane);
    }
}

static void take_differences(uint32_t *values, const uint8_t *planes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t zigzag = 0;
        for (size_t plane = 0; plane < sizeof *values; plane++)
            zigzag |= (uint32_t)planes[plane * count + i] << 8 * plane;
        values[i] = (i ? values[i - 1] : 0) + (zigzag >> 1 ^ -(zigzag & 1));
    }
}

static uint32_t load_value(const uint8_t *at, size_t width)
{
    return width == 4 ? load_u32(at) : load_u16(at) | (width == 3 ? (uint32_t)at[2] << 16 : 0);
}

/* The hash table keeps one value for each slot. One that it has lost is stored as new again. */
static status pack_column(buffer *out, const uint8_t *encoded, const column *from)
{
    uint32_t bits = 4;
    while (bits < MOST_TABLE_BITS && ((size_t)1 << bits) < 4 * from->count)
        bits++;
    uint32_t *const table = calloc(((size_t)1 << bits) + 2 * from->count, sizeof *table);
    uint32_t counts[2] = {0}, recent[RECENT] = {0};
    uint8_t *const head = table ? buffer_extend(out, sizeof counts + from->count) : NULL;
    if (!head) {
        free(table);
        return FAIL_MEMORY();
    }
    uint32_t *const fresh = table + ((size_t)1 << bits), *const old = fresh + from->count;
    for (size_t i = 0; i < from->count; i++) {
        const uint32_t value = load_value(encoded + from->start + i * from->stride, from->width);
        uint8_t code = move_to_front(recent, value);
        uint32_t *const slot = &table[value * 0x9e3779b1U >> (32 - bits)];
        if (code == NEW && *slot && fresh[*slot - 1] == value) {
            code = OLD;
            old[counts[1]++] = *slot - 1;
        } else if (code == NEW) {
            fresh[counts[0]++] = value;
            *slot = counts[0];
        }
        head[sizeof counts + i] = code;
    }
    memcpy(head, counts, sizeof counts);
    put_differences(out, fresh, counts[0]);
    put_differences(out, old, counts[1]);
    free(table);
    return buffer_status(out);
}

static status unpack_column(uint8_t *encoded, const column *to, reader *in)
{
    const size_t fresh_count = reader_u32(in), old_count = reader_u32(in);
    const uint8_t *const codes = reader_take(in, to->count);
    const uint8_t *const planes = reader_take(in, sizeof(uint32_t) * (fresh_count + old_count));
    if (in->failed)
        return damaged();
    uint32_t *const fresh = calloc(fresh_count + old_count + 1, sizeof *fresh);
    if (!fresh)
        return FAIL_MEMORY();
    uint32_t *const old = fresh + fresh_count, recent[RECENT] = {0};
    take_differences(fresh, planes, fresh_count);
    take_differences(old, planes + sizeof *fresh * fresh_count, old_count);
    size_t done = 0;
    for (size_t next_fresh = 0, next_old = 0; done < to->count; done++) {
        uint32_t value;
        if (codes[done] < RECENT)
            value = recent[codes[done]];
        else if (codes[done] == NEW && next_fresh < fresh_count)
            value = fresh[next_fresh++];
        else if (codes[done] == OLD && next_old < old_count && old[next_old] < fresh_count)
            value = fresh[old[next_old++]];
        else
            break;
        move_to_front(recent, value);
        memcpy(encoded + to->start + done * to->stride, &value, to->width);
    }
    free(fresh);
    return done == to->count ? STATUS_OK : damaged();
}

status mesh_pack(buffer *out, span encoded)
{
    mesh_layout layout;
    if (!mesh_layout_of(&layout, encoded) || layout.size != encoded.size)
        return damaged();
    buffer_put(out, encoded.data, MESH_HEADER_SIZE);
    column columns[MOST_COLUMNS];
    for (size_t i = 0, count = list_columns(columns, &layout); i < count; i++)
        TRY(pack_column(out, encoded.data, &columns[i]));
    return STATUS_OK;
}

status mesh_unpack(buffer *out, span packed)
{
    mesh_layout layout;
    /* Each value has a code, so a header cannot claim more memory than this. */
    if (!mesh_layout_of(&layout, packed) || layout.size > sizeof(uint32_t) * packed.size)
        return damaged();
    uint8_t *const encoded = buffer_extend(out, layout.size);
    if (!encoded)
        return FAIL_MEMORY();
    reader in = {.rest = packed};
    reader_copy(&in, encoded, MESH_HEADER_SIZE);
    column columns[MOST_COLUMNS];
    for (size_t i = 0, count = list_columns(columns, &layout); i < count; i++)
        TRY(unpack_column(encoded, &columns[i], &in));
    return in.rest.size ? damaged() : STATUS_OK;
}
