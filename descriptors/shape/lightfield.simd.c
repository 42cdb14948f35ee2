/* Compares two models' light fields: first all 10,000 pairs of views, then all 6,000 alignments.
 *
 * A vector of the first step holds several of the probe's views, one to a 64-bit lane, and the
 * distances to four stored fields are packed into each lane. That leaves the distances between two
 * given cameras side by side for many pairs of fields, so the second step is plain 16-bit sums. */
#include "descriptors/shape/lightfield.h"

#include "base/simd/vector.h"

enum { PACKED = 4, FIELD_VECTORS = (FIELD_COUNT + LANES_64 - 1) / LANES_64 };

/* By stored camera, then by the probe's view. */
typedef struct {
    _Alignas(VECTOR_BYTES) uint64_t of[FIELD_VIEWS][LFD_PROBE_VIEWS];
} view_table;

/* `fields` are one camera's stored views, `count` of them. */
ALWAYS_INLINE void compare_views(uint64_t *out, const uint8_t *probe, const uint8_t *fields,
                                 size_t count)
{
    vu8 words[PACKED][LFD_VIEW_WORDS];
    for (size_t field = 0; field < count; field++)
        for (size_t word = 0; word < LFD_VIEW_WORDS; word++)
            words[field][word] =
                (vu8)((vu64){0} + load_u64(fields + field * LFD_VIEW_SIZE + word * WORD_BYTES));
    for (size_t view = 0; view < LFD_PROBE_VIEWS; view += LANES_64) {
        vu64 packed = (vu64){0} + UINT64_MAX;
        for (size_t field = 0; field < count; field++) {
            vu64 sum = packed << 16;
            for (size_t word = 0; word < LFD_VIEW_WORDS; word++)
                sum +=
                    vector_sad(words[field][word],
                               vector_load(probe + (word * LFD_PROBE_VIEWS + view) * WORD_BYTES));
            packed = sum;
        }
        vector_store(out + view,
                     (vu8)vector_min_u16((vu16)packed, (vu16){0} + LFD_VIEW_DISTANCE_MAX));
    }
}

/* The last vector of the probe's fields overlaps the one before it, which does no harm to a
 * minimum. Nor do the unused quarters of a lane, which hold the greatest distance. */
ALWAYS_INLINE vu16 align(vu16 least, const view_table *table, const uint8_t rotation[FIELD_VIEWS])
{
    for (size_t vector = 0; vector < FIELD_VECTORS; vector++) {
        const size_t field = MIN(vector * LANES_64, FIELD_COUNT - LANES_64);
        vu16 sum = {0};
        for (size_t view = 0; view < FIELD_VIEWS; view++)
            sum +=
                (vu16)vector_load(&table->of[view][(size_t)rotation[view] * FIELD_COUNT + field]);
        least = vector_min_u16(least, sum);
    }
    return least;
}

static uint32_t distance(const uint8_t *probe, const uint8_t *stored)
{
    const camera_rig *const rig = camera_rig_get();
    vu16 least = (vu16){0} + DISTANCE_MAX;
    for (size_t first = 0; first < FIELD_COUNT; first += PACKED) {
        view_table table;
        for (size_t view = 0; view < FIELD_VIEWS; view++) {
            const uint8_t *const fields = stored + (view * FIELD_COUNT + first) * LFD_VIEW_SIZE;
            if (first + PACKED <= FIELD_COUNT)
                compare_views(table.of[view], probe, fields, PACKED);
            else
                compare_views(table.of[view], probe, fields, FIELD_COUNT % PACKED);
        }
        for (size_t rotation = 0; rotation < FIELD_ROTATIONS; rotation++)
            least = align(least, &table, rig->rotations[rotation]);
    }
    uint32_t result = DISTANCE_MAX;
    for (size_t lane = 0; lane < LANES_16; lane++)
        result = MIN(result, least[lane]);
    return result;
}

const struct lightfield_kernels SIMD_NAME(lightfield_kernels) = {.distance = distance};
