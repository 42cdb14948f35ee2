/* Making rows, and turning rows into blocks and back.
 *
 *   row:    u64 id, u64 signature, u32 extent (its own views, and pivots), summary, shape sketch,
 *           coarse sketches, fine sketches, coarse codes, fine codes
 *   block:  u32 objects, u32 views, u32 alike, u32 extents[objects + 1], u64 signatures[objects],
 *           u64 ids[objects], zeroes, summaries by word, tiles of the first places' coarse codes,
 *           tiles of the other places', coarse sketches, fine sketches, shape sketches, fine codes,
 *           padding
 *
 * A large value starts 16 bytes into one of LMDB's pages, and the zeroes then put the summaries at
 * the start of a cache line. The padding lets a kernel load a whole vector at the last word. */
#include "index/block.h"

enum { ROW_ID = 0, ROW_SIGNATURE = 8, ROW_EXTENT = 16, ROW_SUMMARY = 20 };
enum { HEAD = 16, PADDING = WORD_LANES * WORD_BYTES };
_Static_assert((int)PADDING >= CODE_PADDING, "the kernels of codes read as far past the end");

static size_t sketch_size(const feature_layout *layout, sketch_tier tier)
{
    return (size_t)layout->view_words[tier] * WORD_BYTES;
}

static size_t summary_size(const feature_layout *layout)
{
    return (size_t)(summary_first_word(layout, SUMMARY_SHAPE) + layout->summary_words) * WORD_BYTES;
}

/* Where a row has the sketches of a tier. */
static size_t row_offset(const feature_layout *layout, size_t views, sketch_tier tier)
{
    return ROW_SUMMARY + summary_size(layout) + layout->shape_sketch_size +
           (tier == FINE ? views * sketch_size(layout, COARSE) : 0);
}

/* Where a row has the codes of a tier. */
static size_t row_codes(const feature_layout *layout, size_t views, sketch_tier tier)
{
    return row_offset(layout, views, FINE) + views * sketch_size(layout, FINE) +
           (tier == FINE ? views * layout->code_size[COARSE] : 0);
}

static size_t row_size(const feature_layout *layout, size_t views)
{
    return row_codes(layout, views, FINE) + views * layout->code_size[FINE];
}

static size_t alignment_size(size_t count)
{
    const size_t used = BLOCK_START + HEAD + count * ROW_SUMMARY;
    return ROUND_UP(used, CACHE_LINE) - used;
}

size_t block_overhead(const feature_layout *layout)
{
    return HEAD + CACHE_LINE + (WORD_LANES - 1) * summary_size(layout) + PADDING;
}

static uint32_t row_views(const uint8_t *row)
{
    return load_u32(row + ROW_EXTENT) >> 8;
}

#define FOR_EACH_ROW(row, rows, layout)                                                            \
    for (size_t at_##row = 0; at_##row < (rows).size && ((row) = (rows).data + at_##row);          \
         at_##row += row_size(layout, row_views(row)))

void view_sketch(uint8_t *out, const uint8_t *stored, const feature_layout *layout,
                 descriptor_set members, sketch_tier tier)
{
    FOR_EACH_DESCRIPTOR (id, members & layout_sketched(layout))
        layout_type(layout, id)
            ->view->sketch(out + layout->view_word[tier][id] * WORD_BYTES,
                           stored + layout->offset[id], tier);
}

static void sketch_views(uint8_t *out, const features *object, sketch_tier tier, span earlier)
{
    const feature_layout *const layout = object->layout;
    const uint32_t known = earlier.size ? MIN(row_views(earlier.data), object->view_count) : 0;
    for (size_t byte = 0; known && byte < sketch_size(layout, tier); byte += WORD_BYTES)
        memcpy(out + byte * object->view_count,
               earlier.data + row_offset(layout, row_views(earlier.data), tier) +
                   byte * row_views(earlier.data),
               (size_t)known * WORD_BYTES);
    for (uint32_t place = known; place < object->view_count; place++) {
        uint8_t sketch[MAX_SKETCH_WORDS * WORD_BYTES];
        view_sketch(sketch, features_view(object, place), layout, layout->views, tier);
        words_copy(out + place * WORD_BYTES, object->view_count, sketch, 1,
                   sketch_size(layout, tier));
    }
}

view_sketches block_sketch_views(uint8_t *out, const features *object)
{
    sketch_views(out, object, FINE, (span){0});
    return (view_sketches){{out, object->view_count}, object->pivot_count, NULL};
}

static void sketch_shape(uint8_t *summary, uint8_t *sketch, const features *object)
{
    const feature_layout *const layout = object->layout;
    FOR_EACH_DESCRIPTOR (id, layout->shapes) {
        const shape_methods *const methods = layout_type(layout, id)->shape;
        const uint8_t *const stored = object->shape + layout->offset[id];
        if (methods->summary_words)
            methods->summarise(summary + layout->summary_word[id] * WORD_BYTES, stored);
        if (methods->sketch_size)
            methods->sketch(sketch + layout->shape_sketch[id], stored);
    }
}

static void code_views(uint8_t *row, const features *object)
{
    const feature_layout *const layout = object->layout;
    FOR_EACH_DESCRIPTOR (id, layout->vectors) {
        const descriptor *const instance = &layout->list.at[id];
        for (uint32_t place = 0; place < object->view_count; place++) {
            double point[VECTOR_MAX_DIMENSIONS];
            uint8_t *codes[SKETCH_TIERS];
            instance->type->vector->prepare(
                point, features_view(object, place) + layout->offset[id], instance);
            for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++)
                codes[tier] = row + row_codes(layout, object->view_count, tier) +
                              (size_t)place * layout->code_size[tier] +
                              layout->code_offset[tier][id];
            codes_write(codes, point, instance->dimensions);
        }
    }
}

status block_row_write(buffer *rows, const features *object, uint64_t id, uint64_t signature,
                       span earlier)
{
    const feature_layout *const layout = object->layout;
    buffer_put_u64(rows, id);
    buffer_put_u64(rows, signature);
    buffer_put_u32(rows, object->view_count << 8 | object->pivot_count);
    uint8_t *const summary =
        buffer_extend(rows, row_size(layout, object->view_count) - ROW_SUMMARY + PADDING);
    if (!summary)
        return FAIL_MEMORY();
    rows->size -= PADDING;
    memset(rows->data + rows->size, 0, PADDING);
    uint8_t *const row = summary - ROW_SUMMARY;
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++)
        sketch_views(row + row_offset(layout, object->view_count, tier), object, tier, earlier);
    const uint8_t *const coarse = row + row_offset(layout, object->view_count, COARSE);
    summarise_views(summary, (word_columns){coarse, object->view_count}, object);
    code_views(row, object);
    sketch_shape(summary + summary_first_word(layout, SUMMARY_SHAPE) * WORD_BYTES,
                 summary + summary_size(layout), object);
    return STATUS_OK;
}

bool block_row_is_safe(span stored, span fresh, const features *object)
{
    const feature_layout *const layout = object->layout;
    const size_t rest = ROW_SUMMARY + summary_first_word(layout, SUMMARY_SHAPE) * WORD_BYTES;
    const word_columns coarse = {fresh.data + row_offset(layout, object->view_count, COARSE),
                                 object->view_count};
    return stored.size == fresh.size && memcmp(stored.data, fresh.data, ROW_SUMMARY) == 0 &&
           memcmp(stored.data + rest, fresh.data + rest, fresh.size - rest) == 0 &&
           summary_is_safe(stored.data + ROW_SUMMARY, coarse, object);
}

span block_row_find(span rows, const feature_layout *layout, uint64_t id)
{
    const uint8_t *row;
    FOR_EACH_ROW (row, rows, layout)
        if (load_u64(row + ROW_ID) == id)
            return (span){row, row_size(layout, row_views(row))};
    return (span){0};
}

void block_row_sign(uint8_t *row, uint64_t signature)
{
    memcpy(row + ROW_SIGNATURE, &signature, sizeof signature);
}

uint32_t block_row_count(span rows, const feature_layout *layout)
{
    uint32_t count = 0;
    const uint8_t *row;
    FOR_EACH_ROW (row, rows, layout)
        count++;
    return count;
}

static status pack_coarse_codes(buffer *out, span rows, const feature_layout *layout, size_t count,
                                size_t views)
{
    const size_t size = layout->code_size[COARSE];
    uint8_t *const firsts = buffer_extend(out, views * size);
    if (!firsts)
        return FAIL_MEMORY();
    const uint8_t *row;
    size_t slot = 0, other = 0;
    FOR_EACH_ROW (row, rows, layout) {
        const uint8_t *const codes = row + row_codes(layout, row_views(row), COARSE);
        code_tiles_put(firsts, count, size, slot++, codes);
        for (size_t place = 1; place < row_views(row); place++)
            code_tiles_put(firsts + count * size, views - count, size, other++,
                           codes + place * size);
    }
    return STATUS_OK;
}

status block_pack(buffer *out, span rows, const feature_layout *layout)
{
    const uint32_t count = block_row_count(rows, layout);
    const size_t summary = summary_size(layout);
    const uint8_t *row;
    uint32_t views = 0, alike = load_u32(rows.data + ROW_EXTENT);
    FOR_EACH_ROW (row, rows, layout) {
        views += row_views(row);
        alike = alike == load_u32(row + ROW_EXTENT) ? alike : 0;
    }
    buffer_put_u32(out, count);
    buffer_put_u32(out, views);
    buffer_put_u32(out, alike);
    views = 0;
    FOR_EACH_ROW (row, rows, layout) {
        buffer_put_u32(out, views << 8 | row[ROW_EXTENT]);
        views += row_views(row);
    }
    buffer_put_u32(out, views << 8);
    FOR_EACH_ROW (row, rows, layout)
        buffer_put(out, row + ROW_SIGNATURE, sizeof(uint64_t));
    FOR_EACH_ROW (row, rows, layout)
        buffer_put(out, row + ROW_ID, sizeof(uint64_t));
    const size_t lanes = ROUND_UP(count, WORD_LANES), zeroes = alignment_size(count);
    uint8_t *column = buffer_extend(out, zeroes + lanes * summary);
    if (!column)
        return FAIL_MEMORY();
    memset(column, 0, zeroes + lanes * summary);
    FOR_EACH_ROW (row, rows, layout) {
        words_copy(column + zeroes, lanes, row + ROW_SUMMARY, 1, summary);
        column += WORD_BYTES;
    }
    if (layout->vectors)
        TRY(pack_coarse_codes(out, rows, layout, count, views));
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++)
        FOR_EACH_ROW (row, rows, layout)
            buffer_put(out, row + row_offset(layout, row_views(row), tier),
                       row_views(row) * sketch_size(layout, tier));
    FOR_EACH_ROW (row, rows, layout)
        buffer_put(out, row + ROW_SUMMARY + summary, layout->shape_sketch_size);
    FOR_EACH_ROW (row, rows, layout)
        buffer_put(out, row + row_codes(layout, row_views(row), FINE),
                   (size_t)row_views(row) * layout->code_size[FINE]);
    buffer_put(out, (const uint8_t[PADDING]){0}, PADDING);
    return buffer_status(out);
}

static uint32_t part_bits(span bytes)
{
    uint32_t bits = 12;
    while ((size_t)BLOCK_PARTS << bits < BLOCK_START + bytes.size)
        bits++;
    return bits;
}

span block_part(span bytes, uint32_t part)
{
    const size_t size = (size_t)1 << part_bits(bytes);
    const size_t first = MIN(part ? part * size - BLOCK_START : 0, bytes.size);
    return (span){bytes.data + first, MIN((part + 1) * size - BLOCK_START, bytes.size) - first};
}

status block_verify_parts(const block *from, uint32_t parts)
{
    parts &= ~block_verified_parts(from->stored);
    return parts ? from->stored->verify(from->stored, parts) : STATUS_OK;
}

status block_open(block *out, const stored_block *stored)
{
    TRY(block_read(out, stored->layout, stored->bytes, stored->tombstones));
    out->stored = stored;
    out->verified = block_verified_parts(stored);
    return block_verify(out, (span){out->start, (size_t)(out->summaries - out->start)});
}

status block_read(block *out, const feature_layout *layout, span bytes, span tombstones)
{
    reader in = {.rest = bytes};
    out->tombstones = tombstones;
    out->layout = layout;
    out->start = bytes.data;
    out->part_bits = part_bits(bytes);
    out->verified = UINT32_MAX;
    const size_t count = out->count = reader_u32(&in);
    out->view_count = reader_u32(&in);
    out->alike = reader_u32(&in);
    out->extents = reader_take(&in, (count + 1) * sizeof(uint32_t));
    out->signatures = reader_take(&in, count * sizeof(uint64_t));
    out->ids = reader_take(&in, count * sizeof(uint64_t));
    reader_take(&in, alignment_size(count));
    out->summaries = reader_take(&in, ROUND_UP(count, WORD_LANES) * summary_size(layout));
    const size_t code = layout->code_size[COARSE], others = MAX(out->view_count, count) - count;
    out->first_codes = (code_tiles){reader_take(&in, count * code), count, code};
    out->other_codes = (code_tiles){reader_take(&in, others * code), others, code};
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++)
        out->view_sketches[tier] = reader_take(&in, out->view_count * sketch_size(layout, tier));
    out->shape_sketches = reader_take(&in, count * layout->shape_sketch_size);
    out->fine_codes = reader_take(&in, (size_t)out->view_count * layout->code_size[FINE]);
    if (in.failed || in.rest.size != PADDING || count == 0 || count > BLOCK_MAX_OBJECTS ||
        (tombstones.size && tombstones.size != (count + 7) / 8))
        return FAIL(STATUS_DAMAGED, "a block of the index is damaged");
    return STATUS_OK;
}

uint32_t block_population(const block *from)
{
    uint32_t count = from->count;
    for (size_t at = 0; at < from->tombstones.size; at++)
        count -= (uint32_t)__builtin_popcount(from->tombstones.data[at]);
    return count;
}

static status unpack_codes(buffer *out, const block *from, uint32_t slot,
                           const view_sketches *views)
{
    const size_t size = from->first_codes.size, count = views->sketches.count;
    const size_t other = (size_t)(block_extent(from, slot) >> 8) - slot;
    if (other > from->other_codes.count || other + count - 1 > from->other_codes.count)
        return FAIL(STATUS_DAMAGED, "a block of the index is damaged");
    uint8_t *const codes = buffer_extend(out, count * size);
    if (!codes)
        return FAIL_MEMORY();
    code_tiles_get(codes, from->first_codes, slot);
    for (size_t place = 1; place < count; place++)
        code_tiles_get(codes + place * size, from->other_codes, other + place - 1);
    buffer_put(out, views->codes, count * from->layout->code_size[FINE]);
    return STATUS_OK;
}

status block_unpack(buffer *out, const block *from)
{
    const feature_layout *const layout = from->layout;
    for (uint32_t slot = 0; slot < from->count; slot++) {
        if (block_has_tombstone(from, slot))
            continue;
        view_sketches views[SKETCH_TIERS];
        TRY(block_views(&views[COARSE], from, slot, COARSE));
        TRY(block_views(&views[FINE], from, slot, FINE));
        const size_t count = views->sketches.count;
        buffer_put_u64(out, block_id(from, slot));
        buffer_put_u64(out, block_signature(from, slot));
        buffer_put_u32(out, (uint32_t)count << 8 | views->pivot_count);
        uint8_t *const summary = buffer_extend(out, summary_size(layout));
        if (summary)
            words_copy(summary, 1, from->summaries + slot * WORD_BYTES, block_lanes(from),
                       summary_size(layout));
        buffer_put(out, block_shape_sketch(from, slot), layout->shape_sketch_size);
        for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++)
            buffer_put(out, views[tier].sketches.data, count * sketch_size(layout, tier));
        if (layout->vectors)
            TRY(unpack_codes(out, from, slot, views));
    }
    return buffer_status(out);
}
