/* Weighing the evidence. */
#include "index/identify/evidence.h"

#include <math.h>

/* As `make fit-identify` prints them. */
static const double weights[TERM_COUNT] = {-16.81, 1.50,  4.98,  6.57, 4.05, 9.26,
                                           2.86,   -9.60, -9.80, 6.44, 7.13, -2.67};

/* With a model, for photographed objects and for meshes. */
static const struct {
    double constant, others, similarity, lag;
} model_weights[2] = {{-6.19, 0.56, 9.27, -14.46}, {-53.47, 0.00, 76.03, 0.00}};

/* The log odds that the object is among the candidates at all. */
static const struct {
    double constant, best, rival;
} presence = {-0.75, 0.53, -0.55};

/* A rival's score counts between these: below, it is none, and above, it is surely in the picture
 * too, or is a copy of the best. */
#define LEAST_RIVAL (-4.0)
#define MOST_RIVAL 8.0

/* The first is named if it is twice as likely right as wrong, or if the object is all but surely
 * there and only its name is in doubt. */
#define NAMING_CONFIDENCE (2.0 / 3)
#define NAMING_PRESENCE 0.97

/* Each doubling of equally good pictures adds this times log 2. They share their object's
 * look-alikes, so they are far from independent. */
#define TOGETHER_SOFTNESS 1.5

static double clamp(double value, double least, double most)
{
    return MIN(MAX(value, least), most);
}

void evidence_terms(double out[TERM_COUNT], const evidence *self)
{
    memset(out, 0, TERM_COUNT * sizeof *out);
    const double distance = isnan(self->distance) ? EVIDENCE_RADIUS : self->distance;
    out[TERM_NEARNESS] = MAX(log((EVIDENCE_RADIUS + 0.1) / (distance + 0.1)), 0);
    if (self->mesh) {
        out[TERM_MESH] = 1;
        out[TERM_MESH_DISTANCE] = distance;
        return;
    }
    const verification *const match = &self->match;
    const double trust = match->support / (match->support + 2);
    const double overlay = trust * sqrtf(match->pictures.visible);
    out[TERM_PHOTO] = 1;
    out[TERM_SUPPORT] = log1pf(match->support);
    out[TERM_PALETTE] = match->palette;
    out[TERM_OVERLAY] = overlay;
    out[TERM_DETAIL] = overlay * match->pictures.detail;
    out[TERM_COLOUR_DETAIL] = overlay * match->pictures.colour_detail;
    out[TERM_COLOUR_LAYOUT] = overlay * match->pictures.colour_layout;
    /* Of two objects in one picture, the one in the middle is meant. */
    out[TERM_OFF_CENTRE] = overlay * clamp(match->off_centre - 0.25, 0, 0.4);
    out[TERM_OFF_TARGET] = overlay * clamp(match->off_target - 0.6, 0, 0.5);
}

double evidence_score(const evidence *self)
{
    double terms[TERM_COUNT], score = 0;
    evidence_terms(terms, self);
    for (size_t term = 0; term < TERM_COUNT; term++)
        score += weights[term] * terms[term];
    if (isnan(self->similarity))
        return score;
    return model_weights[self->mesh].constant + model_weights[self->mesh].others * score +
           model_weights[self->mesh].similarity * self->similarity +
           model_weights[self->mesh].lag * self->lag;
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

/* An object that is missing leaves its look-alikes with scores that are fair and close together, so
 * the best score is held against the next. An equal one is the same pictures under another name. */
bool evidence_confidences(double *out, const double *scores, size_t count)
{
    if (count == 0)
        return false;
    const double best = scores[0];
    double sum = 0, ties = 0, rival = LEAST_RIVAL;
    for (size_t index = 0; index < MIN(count, RIVALS); index++) {
        sum += exp(scores[index] - best);
        ties += scores[index] == best;
        if (scores[index] < best)
            rival = MAX(rival, MIN(scores[index], MOST_RIVAL));
    }
    const double odds = presence.constant + presence.best * best + presence.rival * rival;
    const double present = 1 / (1 + exp(-odds));
    for (size_t index = 0; index < count; index++)
        out[index] = present * exp(scores[index] - best) / sum;
    return ties * out[0] >= NAMING_CONFIDENCE || present >= NAMING_PRESENCE;
}
