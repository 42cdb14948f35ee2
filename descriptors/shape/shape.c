/* The rows of the shape descriptors. A multiresolution descriptor is stored, and prepared, as its
 * plain descriptor is for each level in turn. */
#include "descriptors/shape/shape.h"

#include "descriptors/shape/levels.h"
#include "descriptors/shape/lightfield.h"
#include "descriptors/shape/pairs.h"

_Static_assert((int)LEVEL_COUNT <= (int)DESCRIPTOR_MAX_PARTS, "a level is a part");

static status extract_levels(uint8_t *stored, posed_mesh *subject, const descriptor_type *plain)
{
    posed_mesh *const *levels;
    TRY(levels_of(&levels, subject));
    for (size_t level = 0; level < LEVEL_COUNT; level++)
        TRY(plain->shape->extract(stored + level * plain->size, levels[level]));
    return STATUS_OK;
}

static void prepare_levels(uint8_t *probe, const uint8_t *stored, const descriptor_type *plain)
{
    for (size_t level = 0; level < LEVEL_COUNT; level++)
        plain->prepare(probe + level * plain->probe_size, stored + level * plain->size);
}

/* Defines the two rows of a descriptor from id_extract, id_prepare and id_compare. The last
 * arguments are the scales of the alpha levels; `scale` is that of the original mesh. */
#define DEFINE_ROWS(id, stored_bytes, probe_bytes, step, scale, ...)                               \
    _Static_assert((probe_bytes) % PROBE_ALIGNMENT == 0, "each level's probe is aligned");         \
    static uint32_t id##_distance(const uint8_t *probe, const uint8_t *stored, uint32_t part,      \
                                  uint32_t limit)                                                  \
    {                                                                                              \
        (void)limit;                                                                               \
        return id##_compare(probe + (size_t)part * (probe_bytes),                                  \
                            stored + (size_t)part * (stored_bytes));                               \
    }                                                                                              \
    static status mr_##id##_extract(uint8_t *stored, posed_mesh *subject)                          \
    {                                                                                              \
        return extract_levels(stored, subject, &id##_descriptor);                                  \
    }                                                                                              \
    static void mr_##id##_prepare(uint8_t *probe, const uint8_t *stored)                           \
    {                                                                                              \
        prepare_levels(probe, stored, &id##_descriptor);                                           \
    }                                                                                              \
    const descriptor_type id##_descriptor = {                                                      \
        .name = #id,                                                                               \
        .version = 1,                                                                              \
        .size = (stored_bytes),                                                                    \
        .probe_size = (probe_bytes),                                                               \
        .prepare = id##_prepare,                                                                   \
        .parts = 1,                                                                                \
        .unit = (step),                                                                            \
        .scales = {(scale)},                                                                       \
        .shape = &(const shape_methods){.distance = id##_distance, .extract = id##_extract},       \
    };                                                                                             \
    const descriptor_type mr_##id##_descriptor = {                                                 \
        .name = "mr-" #id,                                                                         \
        .version = 1,                                                                              \
        .size = LEVEL_COUNT * (stored_bytes),                                                      \
        .probe_size = LEVEL_COUNT * (probe_bytes),                                                 \
        .prepare = mr_##id##_prepare,                                                              \
        .parts = LEVEL_COUNT,                                                                      \
        .unit = (step),                                                                            \
        .scales = {__VA_ARGS__, (scale)},                                                          \
        .shape = &(const shape_methods){.distance = id##_distance, .extract = mr_##id##_extract},  \
    }

#define DEFINE_HISTOGRAM_ROWS(id, bins, gain, ...)                                                 \
    static status id##_extract(uint8_t *stored, posed_mesh *subject)                               \
    {                                                                                              \
        const surflets *points;                                                                    \
        TRY(surflets_of(&points, subject));                                                        \
        pair_kernels()->id(stored, points);                                                        \
        return STATUS_OK;                                                                          \
    }                                                                                              \
    static void id##_prepare(uint8_t *probe, const uint8_t *stored)                                \
    {                                                                                              \
        memcpy(probe, stored, HISTOGRAM_SIZE((size_t)(bins)));                                     \
    }                                                                                              \
    static uint32_t id##_compare(const uint8_t *probe, const uint8_t *stored)                      \
    {                                                                                              \
        return pair_kernels()->distance(probe, stored, HISTOGRAM_SIZE((size_t)(bins)));            \
    }                                                                                              \
    DEFINE_ROWS(id, HISTOGRAM_SIZE(bins), HISTOGRAM_SIZE(bins), 1.0 / (gain), __VA_ARGS__)

static status lfd_extract(uint8_t *stored, posed_mesh *subject)
{
    lightfield_extract(stored, subject);
    return STATUS_OK;
}

static void lfd_prepare(uint8_t *probe, const uint8_t *stored)
{
    lightfield_prepare(probe, stored);
}

static uint32_t lfd_compare(const uint8_t *probe, const uint8_t *stored)
{
    return lightfield_kernels()->distance(probe, stored);
}

/* The scales are the deviations of the distances in the training half of the Princeton Shape
 * Benchmark: first on the original meshes, then on the alpha levels. */
DEFINE_HISTOGRAM_ROWS(d2, D2_BINS, D2_GAIN, 0.73, 0.72, 0.77, 0.73, 0.72, 0.74);
DEFINE_HISTOGRAM_ROWS(aad, AAD_BINS, AAD_GAIN, 2.18, 1.60, 1.55, 1.46, 1.36, 1.37);
DEFINE_HISTOGRAM_ROWS(sprh, SPRH_BINS, SPRH_GAIN, 3.55, 3.37, 3.46, 3.42, 3.44, 3.40);
DEFINE_ROWS(lfd, LFD_SIZE, LFD_PROBE_SIZE, 0.001, 1.32, 1.24, 1.31, 1.26, 1.31, 1.30);
