/* Choosing an object's lead and ball, and weighing them for a query.
 *
 * Any choice gives safe bounds. Queries lie on the whole towards the typical sketch, so a lead or a
 * centre on the object's far side from it gives higher ones. `check` makes the choices again and
 * compares, so they are part of the format. */
#include "index/summary.h"

enum {
    SPREAD = 64, /* a query's bytes are taken to lie evenly within this of the typical ones */
    STEPS = 20,
    FIRST_SHARE = (1 << 16) / 8
};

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

/* One word of the centre on its way, in 1/SPREAD of a byte's step, and the views' box around it. */
typedef struct {
    int16_t exact[WORD_BYTES], typical[WORD_BYTES], least[WORD_BYTES], most[WORD_BYTES];
} climber;

/* How fast the distance from an average query grows with a byte of the centre, times SPREAD. */
static int16_t slope(int16_t byte, int16_t typical)
{
    return (int16_t)MIN(MAX((int16_t)(byte - typical), -SPREAD), SPREAD);
}

/* Moves a byte by `share` / 2^16 of push * range, within the box. */
static uint8_t advance(climber *word, size_t at, int16_t push, int16_t share)
{
    const int16_t full = (int16_t)(push * (word->most[at] - word->least[at]));
    const int16_t moved = (int16_t)(word->exact[at] + (full * share >> 16));
    word->exact[at] =
        MIN(MAX(moved, (int16_t)(word->least[at] * SPREAD)), (int16_t)(word->most[at] * SPREAD));
    return (uint8_t)((uint16_t)(word->exact[at] + SPREAD / 2) / SPREAD);
}

/* Starts from the views' mean, and up to half their range further from the typical sketch. */
static void start_climb(climber *out, survey *self, size_t word)
{
    uint8_t point[WORD_BYTES], least[WORD_BYTES], most[WORD_BYTES] = {0};
    uint32_t sums[WORD_BYTES] = {0};
    memcpy(point, &self->point[word], WORD_BYTES);
    memset(least, UINT8_MAX, sizeof least);
    for (size_t place = 0; place < self->views.count; place++) {
        const uint8_t *const view = word_of(self, word * WORD_BYTES, place);
        for (size_t at = 0; at < WORD_BYTES; at++) {
            sums[at] += view[at];
            least[at] = MIN(least[at], view[at]);
            most[at] = MAX(most[at], view[at]);
        }
    }
    for (size_t at = 0; at < WORD_BYTES; at++) {
        out->exact[at] = (int16_t)(sums[at] * SPREAD / (uint32_t)self->views.count);
        out->typical[at] = point[at];
        out->least[at] = least[at];
        out->most[at] = most[at];
        point[at] = advance(out, at, slope(out->exact[at] / SPREAD, point[at]), INT16_MAX);
    }
    memcpy(&self->point[word], point, WORD_BYTES);
}

static uint64_t climb(climber *restrict word, uint64_t point, uint64_t outermost, int16_t share)
{
    uint8_t bytes[WORD_BYTES], view[WORD_BYTES];
    memcpy(bytes, &point, WORD_BYTES);
    memcpy(view, &outermost, WORD_BYTES);
    for (size_t at = 0; at < WORD_BYTES; at++) {
        const int16_t inwards = (int16_t)((view[at] > bytes[at]) - (view[at] < bytes[at]));
        const int16_t push = (int16_t)(slope(bytes[at], word->typical[at]) + SPREAD * inwards);
        bytes[at] = advance(word, at, push, share);
    }
    return load_u64(bytes);
}

/* Takes the point from the typical sketch to a centre, by subgradient ascent with shrinking steps.
 * It maximises the bound that an average query gets: its distance to the centre, less the radius.
 */
static void find_centre(survey *self)
{
    const size_t words = self->size / WORD_BYTES;
    climber climbers[MAX_SKETCH_WORDS];
    for (size_t word = 0; word < words; word++)
        start_climb(&climbers[word], self, word);
    for (int32_t left = STEPS; left > 0; left--) {
        const size_t place = farthest(self, self->views.count);
        for (size_t word = 0; word < words; word++)
            self->point[word] = climb(&climbers[word], self->point[word],
                                      load_u64(word_of(self, word * WORD_BYTES, place)),
                                      (int16_t)(FIRST_SHARE * left / STEPS));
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
    find_centre(&self);
    memcpy(out + SUMMARY_CENTRE * self.size, self.point, self.size);
    measure_radii(out + SUMMARY_RADII * self.size, &self, &joint, shape);
}
