/* Weighing the evidence. */
#include "index/identify/evidence.h"

#include <math.h>

#define TOGETHER_SOFTNESS 1.5

double evidence_score(const evidence *self)
{
    const verification *const match = &self->match;
    const double near = isnan(self->distance) ? 0 : MAX(EVIDENCE_RADIUS - self->distance, 0);
    if (self->mesh)
        return -4 - 2 * (double)self->distance + near * near;
    const double trust = match->support / (match->support + 2);
    const agreement *const pictures = &match->pictures;
    return -12 + 2 * log1p(match->support) + 6.7 * match->palette + near * near +
           trust * 5 * (pictures->detail + pictures->colour_layout + pictures->colour_detail);
}

double evidence_together(const double *scores, size_t count)
{
    double best = -INFINITY, sum = 0;
    for (size_t index = 0; index < count; index++)
        best = MAX(best, scores[index]);
    for (size_t index = 0; index < count; index++)
        sum += exp((scores[index] - best) / TOGETHER_SOFTNESS);
    return best + TOGETHER_SOFTNESS * log(sum);
}

bool evidence_confidences(double *out, const double *scores, size_t count)
{
    if (count == 0)
        return false;
    const double best = scores[0], presence = 1 / (1 + exp(-best));
    double sum = 0;
    for (size_t index = 0; index < MIN(count, RIVALS); index++)
        sum += exp(scores[index] - best);
    for (size_t index = 0; index < count; index++)
        out[index] = presence * exp(scores[index] - best) / sum;
    return presence >= 0.5;
}
