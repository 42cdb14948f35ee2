/* Blocks: what a search reads of many objects before it touches any object's own record.
 *
 * For each object a block has
 *   - a summary of its views and of its shape, laid out word by word across the objects, so that
 * one vector covers eight of them;
 *   - the sketch of its shape, and the coarse and the fine sketches of its views, in one piece
 * each;
 *   - the coarse codes of its vectors, in tiles, and their fine codes in one piece.
 *
 * A block is searched in place. To change it, it is unpacked into *rows*, one self-contained run of
 * bytes for each object, and packed again. */
#ifndef PIVOTDB_BLOCK_H
#define PIVOTDB_BLOCK_H

#include "index/codes.h"
#include "index/summary.h"

#include <stdatomic.h>

enum { BLOCK_MAX_OBJECTS = 1024 };

/* A block is verified in parts, each when it is first read. A part is one of the file's pages,
 * unless the block has more than BLOCK_PARTS of them. */
enum { BLOCK_PARTS = 32, BLOCK_START = 16 /* how far into a page a block's bytes start */ };

typedef struct stored_block {
    uint64_t key;
    span bytes, tombstones;
    const feature_layout *layout;
    /* Tests the parts whose bits are set, and notes them in the lower half of `*verified`. That
     * half counts only while the upper one is `tag`. */
    status (*verify)(const struct stored_block *self, uint32_t parts);
    const void *context;
    _Atomic uint64_t *verified, own_word;
    uint32_t tag;
} stored_block;

static inline uint32_t block_verified_parts(const stored_block *stored)
{
    const uint64_t word = atomic_load_explicit(stored->verified, memory_order_relaxed);
    return word >> 32 == stored->tag ? (uint32_t)word : 0;
}

/* Empty past the block's end. */
span block_part(span bytes, uint32_t part);

typedef struct {
    const feature_layout *layout;
    const uint8_t *start;
    uint32_t part_bits, verified; /* log2 of a part's size, and the parts known to be sound */
    uint32_t count, view_count;
    uint32_t alike; /* views << 8 | pivots, if all objects have the same numbers of them; or 0 */
    const uint8_t *extents;    /* a uint32_t for each object and one more: see block_extent */
    const uint8_t *signatures; /* a uint64_t for each object, which filters are matched against */
    const uint8_t *ids;        /* a uint64_t for each object */
    const uint8_t *summaries, *shape_sketches, *view_sketches[SKETCH_TIERS];
    /* The coarse codes of each object's first place, those of its other places, and fine codes. */
    code_tiles first_codes, other_codes;
    const uint8_t *fine_codes;
    span tombstones; /* a bit for each slot, set if its object has been removed; or nothing */
    const stored_block *stored;
} block;

typedef struct {
    const block *from;
    uint32_t slot;
} block_slot;

/* For bytes that have been verified. Checks the block's size against its counts. */
status block_read(block *out, const feature_layout *layout, span bytes, span tombstones);

/* Reads a block and verifies what comes before its summaries. The rest needs block_verify. */
status block_open(block *out, const stored_block *stored);

status block_verify_parts(const block *from, uint32_t parts);

/* A bit for each part that some of these bytes lie in. */
static inline uint32_t block_parts(const block *from, span bytes)
{
    if (bytes.size == 0)
        return 0;
    const size_t offset = (size_t)(bytes.data - from->start) + BLOCK_START;
    return (UINT32_C(2) << ((offset + bytes.size - 1) >> from->part_bits)) -
           (UINT32_C(1) << (offset >> from->part_bits));
}

/* Fails if these bytes of the block are damaged. After the first time it only tests a mask. */
static inline status block_verify(const block *from, span bytes)
{
    const uint32_t parts = block_parts(from, bytes);
    return parts & ~from->verified ? block_verify_parts(from, parts) : STATUS_OK;
}

static inline bool block_has_tombstone(const block *from, uint32_t slot)
{
    return from->tombstones.size && from->tombstones.data[slot / 8] >> slot % 8 & 1;
}

/* The objects that have not been removed. */
uint32_t block_population(const block *from);

/* The objects, and the zeroes that fill up the last vector of each word. */
static inline uint32_t block_lanes(const block *from)
{
    return ROUND_UP(from->count, WORD_LANES);
}

static inline word_columns block_summaries(const block *from, summary_part part, uint32_t word)
{
    const size_t first = summary_first_word(from->layout, part) + word;
    const size_t lanes = block_lanes(from);
    return (word_columns){from->summaries + first * lanes * WORD_BYTES, lanes};
}

static inline uint64_t block_id(const block *from, uint32_t slot)
{
    return load_u64(from->ids + sizeof(uint64_t) * slot);
}

static inline uint64_t block_signature(const block *from, uint32_t slot)
{
    return load_u64(from->signatures + sizeof(uint64_t) * slot);
}

static inline const uint8_t *block_shape_sketch(const block *from, uint32_t slot)
{
    return from->shape_sketches + (size_t)slot * from->layout->shape_sketch_size;
}

typedef struct {
    word_columns sketches; /* one item for each place */
    uint32_t pivot_count;
    const uint8_t *codes; /* the fine codes of each place */
} view_sketches;

/* All that stage 2 reads of one object. */
typedef struct {
    const feature_layout *layout;
    view_sketches views;
    const uint8_t *shape;
} object_sketches;

/* An extent holds the number of views before the object's, above the 8 bits of its pivot count.
 * Those of objects that are alike follow from the slot, which spares a search reading them. */
static inline uint32_t block_extent(const block *from, uint32_t slot)
{
    if (from->alike)
        return slot * (from->alike & ~0xffU) | (from->alike & 0xff);
    return load_u32(from->extents + sizeof(uint32_t) * slot);
}

static inline size_t block_extents_size(const block *from)
{
    return from->alike ? 0 : ((size_t)from->count + 1) * sizeof(uint32_t);
}

static inline status block_views(view_sketches *out, const block *from, uint32_t slot,
                                 sketch_tier tier)
{
    const uint32_t first = block_extent(from, slot) >> 8, end = block_extent(from, slot + 1) >> 8;
    const uint32_t pivots = block_extent(from, slot) & 0xff;
    if (end > from->view_count || end <= first || end - first > MAX_VIEWS ||
        pivots - 1 >= end - first)
        return FAIL(STATUS_DAMAGED, "a block of the index is damaged");
    const size_t offset = (size_t)first * from->layout->view_words[tier] * WORD_BYTES;
    *out = (view_sketches){{from->view_sketches[tier] + offset, end - first},
                           pivots,
                           from->fine_codes + (size_t)first * from->layout->code_size[FINE]};
    return STATUS_OK;
}

/* With the fine sketches. */
static inline status block_sketches(object_sketches *out, block_slot at)
{
    out->layout = at.from->layout;
    out->shape = block_shape_sketch(at.from, at.slot);
    return block_views(&out->views, at.from, at.slot, FINE);
}

static inline span view_sketch_bytes(const view_sketches *views, const feature_layout *layout,
                                     sketch_tier tier)
{
    return (span){views->sketches.data,
                  views->sketches.count * layout->view_words[tier] * WORD_BYTES};
}

/* The fine sketches and codes. */
static inline status block_verify_views(const block *from, const view_sketches *views)
{
    TRY(block_verify(from,
                     (span){views->codes, views->sketches.count * from->layout->code_size[FINE]}));
    return block_verify(from, view_sketch_bytes(views, from->layout, FINE));
}

/* Appends an object's row. `earlier` is empty, or a row of its first places, whose sketches are
 * then not made again. */
status block_row_write(buffer *rows, const features *object, uint64_t id, uint64_t signature,
                       span earlier);

/* Whether a stored row serves as well as `fresh`, which block_row_write made of the object. They
 * may differ in the summary of the views, which is a choice. */
bool block_row_is_safe(span stored, span fresh, const features *object);

/* The object's row among `rows`, or an empty span. */
span block_row_find(span rows, const feature_layout *layout, uint64_t id);
void block_row_sign(uint8_t *row, uint64_t signature);
uint32_t block_row_count(span rows, const feature_layout *layout);

/* The most by which a block is larger than its rows. */
size_t block_overhead(const feature_layout *layout);

/* These append to `out`. Packing needs at least one row, and unpacking leaves removed objects out.
 */
status block_pack(buffer *out, span rows, const feature_layout *layout);
status block_unpack(buffer *out, const block *from);

/* The fine sketches of an object's views, as its block has them. `out` has room for them, and for
 * WORD_LANES more words. */
view_sketches block_sketch_views(uint8_t *out, const features *object);

/* The sketch of one view, layout->view_words[tier] long. */
void view_sketch(uint8_t *out, const uint8_t *stored, const feature_layout *layout,
                 descriptor_set members, sketch_tier tier);

#endif
