/* Choosing an object's lead and ball, and weighing them for a query.
 *
 * Any choice gives safe bounds. Queries lie on the whole towards the typical sketch, so a lead or a
 * centre on the object's far side from it gives higher ones. */
#include "index/summary.h"

enum { SKETCH_BYTES = MAX_SKETCH_WORDS * WORD_BYTES, PULLS = 8, FAR_START_WEIGHT = 8 };

/* Weights are rounded down to 15 bits, which keeps the bound below the distance. */
void weigh_sketches(query_sketches *out, const metric *distance, const layout *stored,
                    sketch_tier tier)
{
    uint32_t greatest = 0;
    uint64_t slack = 0;
    for (const term *one = distance->terms; one < distance->terms + distance->view_terms; one++) {
        const sketch_form *const form = descriptors[one->id]->view->sketch_forms[tier];
        slack += (uint64_t)one->factor * form->slack;
        for (uint32_t word = 0; word < form->words; word++, out->word_count++) {
            out->positions[out->word_count] = stored->view_word[tier][one->id] + word;
            out->weights[out->word_count] = one->factor * form->gains[word];
            greatest = MAX(greatest, out->weights[out->word_count]);
        }
    }
    while (greatest >> out->shift > INT16_MAX)
        out->shift++;
    for (uint32_t word = 0; word < out->word_count; word++)
        out->weights[word] >>= out->shift;
    out->slack = (uint32_t)MIN(slack, UINT32_MAX);
}

void weigh_radii(query_sketches *out, const metric *distance, const layout *stored)
{
    metric joint;
    metric_initial(&joint, stored->views);
    uint64_t factors[DESCRIPTOR_MAX] = {0}, multiple = UINT64_MAX;
    for (const term *one = distance->terms; one < distance->terms + distance->view_terms; one++)
        factors[one->id] = (uint64_t)one->factor << RADIUS_WEIGHT_BITS;
    for (const term *one = joint.terms; one < joint.terms + joint.count; one++)
        multiple = MIN(multiple, factors[one->id] / one->factor);
    out->radius_weights[0] = multiple;
    out->radius_count = 1;
    for (uint32_t index = 0; index < joint.count; index++) {
        const term *const one = &joint.terms[index];
        out->radius_weights[1 + index] = factors[one->id] - multiple * one->factor;
        if (out->radius_weights[1 + index])
            out->radius_count = 2 + index;
    }
}

typedef struct {
    word_columns views;
    size_t size;          /* of a sketch */
    query_sketches ruler; /* measures from `point` */
    uint64_t point[MAX_SKETCH_WORDS];
} survey;

static const uint8_t *word_of(const survey *self, size_t byte, size_t place)
{
    return self->views.data + byte * self->views.count + place * WORD_BYTES;
}

static void copy_view(uint8_t *out, const survey *self, size_t place)
{
    for (size_t byte = 0; byte < self->size; byte += WORD_BYTES)
        memcpy(out + byte, word_of(self, byte, place), WORD_BYTES);
}

static size_t farthest(const survey *self, size_t among)
{
    uint32_t distances[MAX_VIEWS];
    bound_kernels()->leads(distances, &self->ruler, self->views, (span){0});
    size_t chosen = 0;
    for (size_t place = 1; place < among; place++)
        chosen = distances[place] > distances[chosen] ? place : chosen;
    return chosen;
}

/* Moves the point from the typical sketch to the views' mean and on, by half their range. */
static void start_far(survey *self)
{
    uint8_t *const point = (uint8_t *)self->point;
    const float share = 1.0F / (float)self->views.count;
    for (size_t byte = 0; byte < self->size; byte += WORD_BYTES) {
        int32_t sums[WORD_BYTES] = {0};
        uint8_t least[WORD_BYTES], most[WORD_BYTES] = {0};
        memset(least, UINT8_MAX, sizeof least);
        for (size_t place = 0; place < self->views.count; place++) {
            const uint8_t *const word = word_of(self, byte, place);
            for (size_t at = 0; at < WORD_BYTES; at++) {
                sums[at] += word[at];
                least[at] = MIN(least[at], word[at]);
                most[at] = MAX(most[at], word[at]);
            }
        }
        for (size_t at = 0; at < WORD_BYTES; at++) {
            const int32_t mean = (int32_t)((float)sums[at] * share + 0.5F);
            const int32_t far =
                mean + (mean < point[byte + at] ? -1 : 1) * (most[at] - least[at]) / 2;
            point[byte + at] = (uint8_t)MIN(MAX(far, 0), UINT8_MAX);
        }
    }
}

/* A few of Badoiu and Clarkson's steps towards the smallest enclosing ball: the point is the mean
 * of its start and of the views that were farthest from it in turn. */
static void pull_in(survey *self)
{
    uint8_t *const point = (uint8_t *)self->point;
    uint8_t view[SKETCH_BYTES];
    uint16_t sums[SKETCH_BYTES];
    const size_t size = self->size / WORD_BYTES * WORD_BYTES; /* lets the loops be vectorised */
    for (size_t at = 0; at < size; at++)
        sums[at] = (uint16_t)(FAR_START_WEIGHT * point[at]);
    for (uint32_t weight = FAR_START_WEIGHT + 1; weight <= FAR_START_WEIGHT + PULLS; weight++) {
        const uint16_t reciprocal = (uint16_t)(UINT16_MAX / weight), half = (uint16_t)(weight / 2);
        copy_view(view, self, farthest(self, self->views.count));
        for (size_t at = 0; at < size; at++) {
            sums[at] = (uint16_t)(sums[at] + view[at]);
            point[at] = (uint8_t)((uint32_t)(uint16_t)(sums[at] + half) * reciprocal >> 16);
        }
    }
}

static void measure_radii(uint8_t *out, survey *self, const metric *joint, const layout *shape)
{
    uint64_t radii[1 + DESCRIPTOR_MAX] = {0}, totals[MAX_VIEWS];
    memset(totals, 0, self->views.count * sizeof *totals);
    query_sketches *const ruler = &self->ruler;
    ruler->shift = 0;
    for (uint32_t index = 0; index < joint->count; index++) {
        const term *const one = &joint->terms[index];
        const sketch_form *const form = descriptors[one->id]->view->sketch_forms[COARSE];
        const uint32_t first = shape->view_word[COARSE][one->id];
        ruler->word_count = form->words;
        ruler->words = self->point + first;
        for (uint32_t word = 0; word < form->words; word++) {
            ruler->positions[word] = first + word;
            ruler->weights[word] = form->gains[word];
        }
        uint32_t distances[MAX_VIEWS];
        bound_kernels()->leads(distances, ruler, self->views, (span){0});
        for (size_t place = 0; place < self->views.count; place++) {
            totals[place] += (uint64_t)one->factor * distances[place];
            radii[0] = MAX(radii[0], totals[place]);
            radii[1 + index] = MAX(radii[1 + index], distances[place]);
        }
    }
    memcpy(out, radii, (1 + joint->count) * sizeof *radii);
}

void summarise_views(uint8_t *out, word_columns coarse, const features *object)
{
    const layout *const shape = object->layout;
    metric joint;
    metric_initial(&joint, shape->views);
    survey self = {.views = coarse, .size = (size_t)shape->view_words[COARSE] * WORD_BYTES};
    self.ruler = (query_sketches){.view_count = 1, .words = self.point};
    weigh_sketches(&self.ruler, &joint, shape, COARSE);
    self.ruler.slack = 0;
    FOR_EACH_DESCRIPTOR (id, shape->views) {
        const sketch_form *const form = descriptors[id]->view->sketch_forms[COARSE];
        memcpy(self.point + shape->view_word[COARSE][id], form->typical,
               (size_t)form->words * WORD_BYTES);
    }
    copy_view(out + SUMMARY_LEAD * self.size, &self, farthest(&self, object->pivot_count));
    start_far(&self);
    pull_in(&self);
    memcpy(out + SUMMARY_CENTRE * self.size, self.point, self.size);
    measure_radii(out + SUMMARY_RADII * self.size, &self, &joint, shape);
}
