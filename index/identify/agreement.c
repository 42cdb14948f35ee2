/* Sampling a query where a transform puts the pixels of a thumbnail, and correlating the two. */
#include "index/identify/agreement.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK_SIDE = 5, LEAST_BLOCK_PIXELS = 8, MAX_BLOCKS = THUMBNAIL_PIXELS / LEAST_BLOCK_PIXELS };

/* Variances, in squared levels. A block's correlation is damped as if it had this noise, and the
 * block has half its weight at this contrast. */
#define LUMA_NOISE 30.0F
#define LUMA_CONTRAST 150.0F
#define CHROMA_NOISE 5.0F
#define CHROMA_CONTRAST 30.0F
#define MONOCHROME 0.5F /* the mean square of chroma, below which a picture has no colours */

static void halve(pyramid_level *out, const pyramid_level *finer)
{
    const size_t stride = finer->columns;
    *out = (pyramid_level){finer->samples + stride * finer->rows,
                           finer->columns / 2,
                           finer->rows / 2,
                           {finer->scale.x / 2, finer->scale.y / 2}};
    for (size_t y = 0; y < out->rows; y++) {
        for (size_t x = 0; x < out->columns; x++) {
            const colour_sample *const four = finer->samples + 2 * (y * stride + x);
            out->samples[y * out->columns + x] =
                (four[0] + four[1] + four[stride] + four[stride + 1]) / 4;
        }
    }
}

status colour_pyramid_create(colour_pyramid *out, const keypoints *query)
{
    const keypoints_header *const header = &query->header;
    const bool whole = query->whole.planes;
    const thumbnail *const from = whole ? &query->whole : &query->box;
    const point corner = {header->left, header->top};
    const point size = whole ? (point){header->width, header->height}
                             : (point){header->box_width, header->box_height};
    *out = (colour_pyramid){.origin = whole ? (point){0} : corner};
    if (!from->planes)
        return STATUS_OK;
    const size_t pixels = (size_t)from->columns * from->rows;
    pyramid_level *level = out->levels;
    *level = (pyramid_level){malloc((pixels + pixels / 3) * sizeof(colour_sample)),
                             from->columns,
                             from->rows,
                             {(float)from->columns / size.x, (float)from->rows / size.y}};
    if (!level->samples)
        return FAIL_MEMORY();
    for (size_t y = 0; y < from->rows; y++)
        for (size_t x = 0; x < from->columns; x++)
            level->samples[y * from->columns + x] = thumbnail_at(from, x, y);
    for (out->count = 1; out->count < PYRAMID_LEVELS && MIN(level->columns, level->rows) >= 4;
         out->count++, level++)
        halve(level + 1, level);
    return STATUS_OK;
}

void colour_pyramid_free(colour_pyramid *self)
{
    free(self->levels[0].samples);
}

/* Sums over pairs of samples, from the view and from the query; or their means and covariances. */
typedef struct {
    colour_sample view, query, view_square, query_square, product;
    float weight;
} moments;

static void moments_add(moments *sums, const moments *part, float weight)
{
    sums->view += part->view * weight;
    sums->query += part->query * weight;
    sums->view_square += part->view_square * weight;
    sums->query_square += part->query_square * weight;
    sums->product += part->product * weight;
    sums->weight += part->weight * weight;
}

static moments moments_central(const moments *sums)
{
    moments means = {0};
    moments_add(&means, sums, 1 / sums->weight);
    means.view_square -= means.view * means.view;
    means.query_square -= means.query * means.query;
    means.product -= means.view * means.query;
    means.weight = sums->weight;
    return means;
}

/* A thumbnail laid over one level of a pyramid. */
typedef struct {
    const thumbnail *box;
    const pyramid_level *level;
    transform to_level; /* from the thumbnail's pixels to the level's */
} overlay;

/* The level is the one whose pixels are about as large as the thumbnail's. */
static overlay lay_over(const colour_pyramid *query, const keypoints *view,
                        const transform *placement)
{
    const keypoints_header *const header = &view->header;
    const point step = {(float)header->box_width / (float)header->columns,
                        (float)header->box_height / (float)header->rows};
    const point s = transform_similarity(placement, box_centre(header));
    const float pixel = step.x * sqrtf(s.x * s.x + s.y * s.y);
    const pyramid_level *level = query->levels;
    while (level + 1 < query->levels + query->count && pixel * level[1].scale.x > 0.9F)
        level++;
    const point scale = level->scale;
    const transform from_pixels = {{step.x, 0, (float)header->left + step.x / 2, 0, step.y,
                                    (float)header->top + step.y / 2, 0, 0, 1}};
    const transform to_pixels = {{scale.x, 0, -query->origin.x * scale.x - 0.5F, 0, scale.y,
                                  -query->origin.y * scale.y - 0.5F, 0, 0, 1}};
    const transform placed = transform_product(placement, &from_pixels);
    return (overlay){&view->box, level, transform_product(&to_pixels, &placed)};
}

static moments sum_block(const overlay *self, rectangle block)
{
    const pyramid_level *const level = self->level;
    const point last = {(float)(level->columns - 1), (float)(level->rows - 1)};
    moments sums = {0};
    for (uint32_t y = block.top; y < block.top + block.height; y++) {
        for (uint32_t x = block.left; x < block.left + block.width; x++) {
            const point at = transform_apply(&self->to_level, (point){(float)x, (float)y});
            if (!(at.x >= 0 && at.y >= 0 && at.x < last.x && at.y < last.y))
                continue;
            const int32_t left = (int32_t)at.x, top = (int32_t)at.y;
            const colour_sample *const upper = level->samples + (size_t)top * level->columns + left;
            const colour_sample *const lower = upper + level->columns;
            const colour_sample above = upper[0] + (upper[1] - upper[0]) * (at.x - (float)left);
            const colour_sample below = lower[0] + (lower[1] - lower[0]) * (at.x - (float)left);
            const colour_sample seen = above + (below - above) * (at.y - (float)top);
            const colour_sample own = thumbnail_at(self->box, x, y);
            moments_add(&sums, &(moments){own, seen, own * own, seen * seen, own * seen, 1}, 1);
        }
    }
    return sums;
}

/* The object is more likely in the middle of a box than at its edge; but less so if margins have
 * been trimmed, for then it fills the box. */
static float block_weight(const keypoints_header *header, rectangle block)
{
    const bool trimmed =
        10 * header->box_width * header->box_height < 9 * header->width * header->height;
    const float u = ((float)block.left + (float)block.width / 2) / (float)header->columns - 0.5F;
    const float v = ((float)block.top + (float)block.height / 2) / (float)header->rows - 0.5F;
    return expf((trimmed ? -2.8F : -5.6F) * (u * u + v * v));
}

static float chroma(colour_sample sample)
{
    return sample[1] + sample[2];
}

/* Blocks count by their contrast in either picture. Where there is little colour, luma stands in
 * for it, so that print in black and white can agree as well as any. */
static void correlate(agreement *out, const moments *whole, const moments *blocks, size_t count)
{
    const float brightness = (whole->query[0] + 30) / (whole->view[0] + 30);
    const float gain = brightness * brightness;
    float luma_weight = 0.02F * whole->weight, chroma_weight = 0, luma_sum = 0, chroma_sum = 0;
    for (const moments *block = blocks; block < blocks + count; block++) {
        float view = block->view_square[0], query = block->query_square[0] / gain;
        float weight = block->weight * MAX(view, query) / (MAX(view, query) + LUMA_CONTRAST);
        luma_sum +=
            weight * block->product[0] / sqrtf((view + LUMA_NOISE) * (query + LUMA_NOISE) * gain);
        luma_weight += weight;
        view = chroma(block->view_square), query = chroma(block->query_square);
        weight = block->weight * MAX(view, query) / (MAX(view, query) + CHROMA_CONTRAST);
        chroma_sum +=
            weight * chroma(block->product) / sqrtf((view + CHROMA_NOISE) * (query + CHROMA_NOISE));
        chroma_weight += weight;
    }
    out->detail = out->colour_detail = out->colour_layout = luma_sum / luma_weight;
    const float view = chroma(whole->view_square), query = chroma(whole->query_square);
    if (view + chroma(whole->view * whole->view) < MONOCHROME ||
        query + chroma(whole->query * whole->query) < MONOCHROME)
        return;
    const float stand_in = 0.1F * whole->weight;
    out->colour_detail = (chroma_sum + stand_in * out->detail) / (chroma_weight + stand_in);
    out->colour_layout = (chroma(whole->product) + CHROMA_CONTRAST * out->detail) /
                         sqrtf((view + CHROMA_CONTRAST) * (query + CHROMA_CONTRAST));
}

agreement agreement_measure(const colour_pyramid *query, const keypoints *view,
                            const transform *placement)
{
    const overlay pair = lay_over(query, view, placement);
    moments whole = {0}, blocks[MAX_BLOCKS];
    size_t count = 0;
    float total = 0;
    for (uint32_t top = 0; top < view->box.rows; top += BLOCK_SIDE) {
        for (uint32_t left = 0; left < view->box.columns; left += BLOCK_SIDE) {
            const rectangle block = {left, top, MIN(BLOCK_SIDE, view->box.columns - left),
                                     MIN(BLOCK_SIDE, view->box.rows - top)};
            if (block.width * block.height < LEAST_BLOCK_PIXELS)
                continue;
            const moments sums = sum_block(&pair, block);
            const float weight = block_weight(&view->header, block);
            total += weight * (float)(block.width * block.height);
            if (sums.weight < LEAST_BLOCK_PIXELS)
                continue;
            moments_add(&whole, &sums, weight);
            blocks[count] = moments_central(&sums);
            blocks[count++].weight *= weight;
        }
    }
    agreement result = {0};
    if (count >= 3) {
        whole = moments_central(&whole);
        result.visible = whole.weight / total;
        correlate(&result, &whole, blocks, count);
    }
    return result;
}
