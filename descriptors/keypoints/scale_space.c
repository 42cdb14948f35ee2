/* Building a scale space, and choosing the strongest of its blobs. */
#include "descriptors/keypoints/scale_space.h"

#include "base/heap.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_OCTAVE_SIDE = 12,
    BORDER = 3,              /* pixels of an octave in which no blob is looked for */
    LEAST_CONTRAST = 96,     /* of a difference, in samples */
    MAX_CURVATURE_RATIO = 12 /* a blob that is more drawn out is part of an edge */
};

/* Gaussians that make level 0 from the picture (sigma 1.3), and each other level from the one
 * before it (1.23, 1.55, 1.95, 2.45 and 3.09). */
static const blur_filter filters[OCTAVE_LEVELS] = {
    {4, {20120, 14967, 6161, 1403, 177}},
    {4, {21330, 15293, 5638, 1068, 104}},
    {6, {16922, 13725, 7321, 2569, 593, 90, 9}},
    {6, {13438, 11778, 7929, 4100, 1629, 497, 116}},
    {9, {10660, 9809, 7645, 5046, 2821, 1335, 535, 182, 52, 13}},
    {9, {8476, 8046, 6876, 5292, 3668, 2290, 1287, 652, 297, 122}},
};

static size_t octave_samples(const octave *self)
{
    return (size_t)OCTAVE_LEVELS * self->height * self->stride;
}

/* The columns between the width and the stride take no part, but vectors pass over them. */
static void halve(const octave *to, const octave *from)
{
    for (uint32_t y = 0; y < to->height; y++) {
        uint16_t *const row = octave_row(to, 0, y);
        const uint16_t *const source = octave_row(from, OCTAVE_STEPS, 2 * y);
        for (size_t x = 0; x < to->width; x++)
            row[x] = source[2 * x];
        memset(row + to->width, 0, (to->stride - to->width) * sizeof *row);
    }
}

static void start_from_picture(const octave *first, const image *picture)
{
    for (uint32_t y = 0; y < first->height; y++) {
        uint16_t *const row = octave_row(first, 1, y);
        scale_space_kernels()->grey_row(row, image_row(picture, y), first->width);
        memset(row + first->width, 0, (first->stride - first->width) * sizeof *row);
    }
    scale_space_kernels()->blur(first, 0, 1, &filters[0]);
}

status scale_space_create(scale_space *out, const image *picture)
{
    *out = (scale_space){0};
    size_t total = 0;
    for (uint32_t width = picture->width, height = picture->height;
         out->count < MAX_OCTAVES && MIN(width, height) >= LEAST_OCTAVE_SIDE;
         width /= 2, height /= 2) {
        out->octaves[out->count] = (octave){NULL, width, height, ROUND_UP(width, ROW_BLOCK)};
        total += octave_samples(&out->octaves[out->count++]);
    }
    /* The search for extrema reads one sample before the first and one after the last. */
    out->memory = malloc(total * sizeof(uint16_t) + 3 * (size_t)CACHE_LINE);
    if (!out->memory)
        return FAIL_MEMORY();
    uint16_t *next =
        (uint16_t *)(out->memory + 2 * (size_t)CACHE_LINE - (uintptr_t)out->memory % CACHE_LINE);
    next[-1] = next[total] = 0;
    for (uint32_t index = 0; index < out->count; index++) {
        octave *const self = &out->octaves[index];
        self->samples = next;
        next += octave_samples(self);
        if (index == 0)
            start_from_picture(self, picture);
        else
            halve(self, self - 1);
        for (uint32_t level = 1; level < OCTAVE_LEVELS; level++)
            scale_space_kernels()->blur(self, level, level - 1, &filters[level]);
    }
    return STATUS_OK;
}

void scale_space_free(scale_space *self)
{
    free(self->memory);
    *self = (scale_space){0};
}

static float clamp_offset(float offset)
{
    return MIN(MAX(offset, -0.6F), 0.6F);
}

/* Moves a blob to the peak of a quadratic through the differences around it, and returns the height
 * of that peak, or 0 for a blob on an edge. */
static float refine(blob *self, const octave *in)
{
    const ptrdiff_t row = in->stride, plane = row * in->height;
    const uint16_t *const at =
        octave_row(in, (uint32_t)self->level, (uint32_t)self->y) + (size_t)self->x;
#define D(offset) ((float)(at[(offset) + plane] - at[offset]))
    const float centre = D(0);
    const float xx = D(1) + D(-1) - 2 * centre, yy = D(row) + D(-row) - 2 * centre;
    const float xy = (D(row + 1) - D(row - 1) - D(1 - row) + D(-1 - row)) / 4;
    const float determinant = xx * yy - xy * xy, ratio = MAX_CURVATURE_RATIO;
    if ((xx + yy) * (xx + yy) * ratio >= (ratio + 1) * (ratio + 1) * determinant)
        return 0;
    const float dx = (D(1) - D(-1)) / 2, dy = (D(row) - D(-row)) / 2;
    const float dl = (D(plane) - D(-plane)) / 2, ll = D(plane) + D(-plane) - 2 * centre;
#undef D
    const float x = clamp_offset((xy * dy - yy * dx) / determinant);
    const float y = clamp_offset((xy * dx - xx * dy) / determinant);
    const float level = clamp_offset(-dl / ll); /* ll is not 0 at a strict extremum */
    self->x += x;
    self->y += y;
    self->level += level;
    return fabsf(centre + (dx * x + dy * y + dl * level) / 2);
}

/* The strongest blobs so far. A key has a blob's strength above its place in `blobs`, counted down
 * so that of equals the first stays. */
typedef struct {
    buffer blobs, heap;
    uint32_t most;
} selection;

/* Large blobs are found again more often, so strength grows with the root of the size. */
static status offer(selection *self, const blob *found, float contrast)
{
    const float size = (float)(1U << found->octave) * power_of_two(found->level / OCTAVE_STEPS);
    const uint64_t strength = (uint64_t)(contrast * sqrtf(size) * 16);
    const uint64_t key = strength << 32 | (UINT32_MAX - self->blobs.size / sizeof *found);
    if (self->heap.data && heap_count(&self->heap) == self->most) {
        if (key < heap_least(&self->heap))
            return STATUS_OK;
        heap_pop(&self->heap);
    }
    buffer_put(&self->blobs, found, sizeof *found);
    TRY(buffer_status(&self->blobs));
    return heap_push(&self->heap, key);
}

static status search_octave(selection *best, const octave *in, uint32_t number)
{
    uint16_t columns[MAX_SPACE_SIDE];
    for (uint32_t y = BORDER; y < in->height - BORDER; y++) {
        for (uint32_t level = 1; level <= OCTAVE_STEPS; level++) {
            const uint32_t count =
                scale_space_kernels()->find_extrema(columns, in, level, y, LEAST_CONTRAST);
            for (uint32_t index = 0; index < count; index++) {
                if (columns[index] < BORDER || columns[index] >= in->width - BORDER)
                    continue;
                blob found = {columns[index], (float)y, (float)level, 0, number};
                const float contrast = refine(&found, in);
                if (contrast > 0)
                    TRY(offer(best, &found, contrast));
            }
        }
    }
    return STATUS_OK;
}

status scale_space_find_blobs(blob *out, uint32_t *count, const scale_space *self)
{
    selection best = {.most = *count};
    status result = STATUS_OK;
    for (uint32_t number = self->count; result == STATUS_OK && number-- > 0;)
        result = search_octave(&best, &self->octaves[number], number);
    *count = result == STATUS_OK ? (uint32_t)heap_count(&best.heap) : 0;
    for (uint32_t place = *count; place-- > 0;)
        out[place] = ((const blob *)best.blobs.data)[UINT32_MAX - (uint32_t)heap_pop(&best.heap)];
    buffer_free(&best.blobs);
    buffer_free(&best.heap);
    return result;
}
