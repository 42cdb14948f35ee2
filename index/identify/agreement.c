#include "index/identify/agreement.h"

#include <math.h>
#include <stdlib.h>

static colour_sample thumbnail_at(const thumbnail *from, size_t x, size_t y)
{
    const size_t pixels = (size_t)from->columns * from->rows;
    const uint8_t *const blue = from->planes + pixels + y / 2 * (from->columns / 2) + x / 2;
    return (colour_sample){from->planes[y * from->columns + x], (float)blue[0] - 128,
                           (float)blue[pixels / 4] - 128};
}

static void palette_of(float *out, const thumbnail *t)
{
    memset(out, 0, PALETTE * sizeof *out);
    float total = 0;
    for (size_t y = 0; y < t->rows; y += 2)
        for (size_t x = 0; x < t->columns; x += 2) {
            const colour_sample c = thumbnail_at(t, x, y);
            const float u = ((float)x + 1) / (float)t->columns - 0.5F,
                        v = ((float)y + 1) / (float)t->rows - 0.5F;
            const float w = expf(-(u * u + v * v) / (2 * 0.18F * 0.18F));
            float p[3] = {MIN(c[0] / 255 * 3, 2.99F), 0, 0};
            for (int k = 1; k < 3; k++) {
                float a = c[k] / (c[0] + 40);
                p[k] = 3.5F + 3.49F * a / (fabsf(a) + 0.12F);
            }
            for (int k = 0; k < 8; k++) {
                float s = w;
                int at = 0;
                for (int d = 0; d < 3; d++) {
                    int i = (int)p[d];
                    float f = p[d] - (float)i;
                    s *= k >> d & 1 ? f : 1 - f;
                    at = at * 8 + i + (k >> d & 1);
                }
                out[at] += s;
            }
            total += w;
        }
    for (size_t i = 0; i < PALETTE; i++)
        out[i] = sqrtf(out[i] / total);
}

float palettes_alike(const colour_pyramid *query, const keypoints *view)
{
    float own[PALETTE], sum = 0;
    palette_of(own, &view->box);
    for (size_t i = 0; i < PALETTE; i++)
        sum += own[i] * query->palette[i];
    return sum;
}

status colour_pyramid_create(colour_pyramid *out, const keypoints *query)
{
    const keypoints_header *const header = &query->header;
    const bool whole = query->whole.planes;
    const thumbnail *const from = whole ? &query->whole : &query->box;
    *out = (colour_pyramid){.origin = {whole ? 0 : header->left, whole ? 0 : header->top}};
    if (!from->planes)
        return STATUS_OK;
    colour_sample *next = malloc(2 * sizeof *next * from->columns * from->rows);
    if (!next)
        return FAIL_MEMORY();
    palette_of(out->palette, &query->box);
    point scale = {(float)from->columns / (whole ? header->width : header->box_width),
                   (float)from->rows / (whole ? header->height : header->box_height)};
    const colour_sample *finer = NULL;
    for (uint32_t columns = from->columns, rows = from->rows, stride = 0;
         out->count < PYRAMID_LEVELS && MIN(columns, rows) >= 2;
         stride = columns, columns /= 2, rows /= 2) {
        colour_sample *const samples = next;
        for (size_t y = 0; y < rows; y++) {
            for (size_t x = 0; x < columns; x++) {
                const colour_sample *const four = finer + 2 * (y * stride + x);
                *next++ = finer ? (four[0] + four[1] + four[stride] + four[stride + 1]) / 4
                                : thumbnail_at(from, x, y);
            }
        }
        out->levels[out->count].samples = samples;
        out->levels[out->count].columns = columns;
        out->levels[out->count].rows = rows;
        out->levels[out->count++].scale = scale;
        scale = (point){scale.x / 2, scale.y / 2};
        finer = samples;
    }
    return STATUS_OK;
}

void colour_pyramid_free(colour_pyramid *self)
{
    free(self->levels[0].samples);
}

static inline bool sample(colour_sample *out, const colour_pyramid *self, uint32_t level, point at)
{
    const uint32_t columns = self->levels[level].columns;
    const float x = (at.x - self->origin.x) * self->levels[level].scale.x - 0.5F;
    const float y = (at.y - self->origin.y) * self->levels[level].scale.y - 0.5F;
    if (!(x >= 0 && y >= 0 && x < (float)(columns - 1) &&
          y < (float)(self->levels[level].rows - 1)))
        return false;
    const int32_t left = (int32_t)x, top = (int32_t)y;
    const float right = x - (float)left, down = y - (float)top;
    const colour_sample *const four = self->levels[level].samples + (size_t)top * columns + left;
    const colour_sample above = four[0] + (four[1] - four[0]) * right;
    const colour_sample below = four[columns] + (four[columns + 1] - four[columns]) * right;
    *out = above + (below - above) * down;
    return true;
}

float colours_alike(const colour_pyramid *query, const keypoints *view, point from, point to)
{
    const keypoints_header *const h = &view->header;
    colour_sample q;
    if (!sample(&q, query, MIN(2, query->count - 1), to))
        return 0.5F;
    const float x = (from.x - h->left) * h->columns / h->box_width,
                y = (from.y - h->top) * h->rows / h->box_height;
    const colour_sample s = thumbnail_at(&view->box, (size_t)MIN(MAX(x, 0), h->columns - 1),
                                         (size_t)MIN(MAX(y, 0), h->rows - 1));
    const colour_sample a = q / (q[0] + 60), b = s / (s[0] + 60), d = a - b;
    const float size = a[1] * a[1] + a[2] * a[2] + b[1] * b[1] + b[2] * b[2];
    return expf(-(d[1] * d[1] + d[2] * d[2]) / (0.004F + 0.25F * size));
}

#ifndef P_BLOCK
#define P_BLOCK 6
#endif
#ifndef P_CENTRE
#define P_CENTRE 0.3F
#endif
#ifndef P_NOISE
#define P_NOISE 30.0F
#endif
typedef struct {
    colour_sample s, q, ss, qq, sq;
    float n;
} moments;
static inline void add(moments *m, const moments *o, float w)
{
    m->s += o->s * w;
    m->q += o->q * w;
    m->ss += o->ss * w;
    m->qq += o->qq * w;
    m->sq += o->sq * w;
    m->n += o->n * w;
}
static inline moments central(const moments *m)
{
    moments c = {m->s / m->n, m->q / m->n, m->ss / m->n, m->qq / m->n, m->sq / m->n, m->n};
    c.ss -= c.s * c.s;
    c.qq -= c.q * c.q;
    c.sq -= c.s * c.q;
    return c;
}

agreement agreement_measure(const colour_pyramid *query, const keypoints *view,
                            const transform *placement)
{
    const keypoints_header *const h = &view->header;
    const point step = {(float)h->box_width / h->columns, (float)h->box_height / h->rows};
    const point s = transform_similarity(
        placement, (point){h->left + h->box_width / 2.0F, h->top + h->box_height / 2.0F});
    const float scale = hypotf(s.x, s.y);
    uint32_t level = 0;
    while (level + 1 < query->count && scale * step.x * query->levels[level + 1].scale.x > 0.9F)
        level++;
    enum { B = P_BLOCK };
    moments all = {0}, blocks[512];
    float weights[512], total = 0;
    size_t count = 0;
    const bool trimmed = h->box_width * h->box_height < 0.9 * h->width * h->height;
    for (uint32_t top = 0; top < h->rows; top += B)
        for (uint32_t left = 0; left < h->columns; left += B) {
            moments m = {0};
            const uint32_t bottom = MIN(top + B, h->rows), right = MIN(left + B, h->columns);
            for (uint32_t y = top; y < bottom; y++)
                for (uint32_t x = left; x < right; x++) {
                    colour_sample q;
                    if (!sample(&q, query, level,
                                transform_apply(placement,
                                                (point){h->left + ((float)x + 0.5F) * step.x,
                                                        h->top + ((float)y + 0.5F) * step.y})))
                        continue;
                    const colour_sample t = thumbnail_at(&view->box, x, y);
                    m.s += t;
                    m.q += q;
                    m.ss += t * t;
                    m.qq += q * q;
                    m.sq += t * q;
                    m.n++;
                }
            const float u = (float)(left + right) / 2 / h->columns - 0.5F,
                        v = (float)(top + bottom) / 2 / h->rows - 0.5F;
            const float w =
                expf(-(u * u + v * v) / (2 * P_CENTRE * P_CENTRE) * (trimmed ? 0.5F : 1));
            total += w * (float)((bottom - top) * (right - left));
            if (m.n < 8)
                continue;
            add(&all, &m, w);
            weights[count] = w * m.n;
            blocks[count++] = central(&m);
        }
    agreement out = {0};
    if (count < 3)
        return out;
    const moments g = central(&all);
    out.visible = all.n / total;
    out.area = scale * scale * h->box_width * h->box_height / (512.0F * 512);
    out.global = g.sq[0] / sqrtf((g.ss[0] + 30) * (g.qq[0] + 30));
    out.chroma_corr =
        (g.sq[1] + g.sq[2] + 10) / sqrtf((g.ss[1] + g.ss[2] + 10) * (g.qq[1] + g.qq[2] + 10));
    const colour_sample bias = g.q / (g.q[0] + 30) - g.s / (g.s[0] + 30);
    out.chroma_bias = hypotf(bias[1], bias[2]);
    float tw = 0, cw = 0;
    const float gain = (g.q[0] + 30) / (g.s[0] + 30);
    const float bl = MIN(1, 0.08F / (out.chroma_bias + 1e-6F));
    for (size_t i = 0; i < count; i++) {
        const moments *b = &blocks[i];
        const float vs = b->ss[0], vq = b->qq[0] / (gain * gain);
        const float v = MAX(vs, vq), w = weights[i] * v / (v + 150);
        const float r = b->sq[0] / sqrtf((b->ss[0] + P_NOISE) * (b->qq[0] + P_NOISE * gain * gain));
        out.local += w * r;
        out.local_sq += w * (r > 0 ? r * r * r : 0);
        tw += w;
        const float cs = b->ss[1] + b->ss[2], cq = b->qq[1] + b->qq[2], cv = MAX(cs, cq),
                    w2 = weights[i] * cv / (cv + 30);
        out.chroma_local += w2 * (b->sq[1] + b->sq[2]) / sqrtf((cs + 5) * (cq + 5));
        cw += w2;
        const colour_sample a = b->q / (b->q[0] + 30) - bias * bl, c = b->s / (b->s[0] + 30),
                            d = a - c;
        const float e = (d[1] * d[1] + d[2] * d[2]) /
                        (0.003F + 0.15F * (a[1] * a[1] + a[2] * a[2] + c[1] * c[1] + c[2] * c[2]));
        out.chroma_err += weights[i] * MIN(sqrtf(e), 3);
        out.good_colour += w * MAX(r, 0) * expf(-e / 2);
        out.worst += w * MAX(r, 0) * MIN(sqrtf(e), 3);
        out.resid += w * MAX(r, 0);
    }
    out.worst = (out.worst + 0.02F * all.n) / (out.resid + 0.02F * all.n);
    out.resid = tw / all.n;
    tw += 0.02F * all.n;
    cw += 0.02F * all.n;
    out.local /= tw;
    out.local_sq /= tw;
    out.good_colour /= tw;
    out.chroma_local /= cw;
    out.chroma_err /= all.n;
    return out;
}
