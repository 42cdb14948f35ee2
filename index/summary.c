/* Choosing an object's lead and ball, and weighing them for a query.
 *
 * Any choice gives safe bounds. Queries lie on the whole towards the typical sketch, so a lead or a
 * centre on the object's far side from it gives higher ones. */
#include "index/summary.h"

enum {
    SKETCH_BYTES = MAX_SKETCH_WORDS * WORD_BYTES,
    SPREAD = 64, /* a query's bytes are taken to lie evenly within this of the typical ones */
    STEPS = 20,
    FIRST_SHARE = (1 << 16) / 8
};

/* Weights are rounded down to 15 bits, which keeps the bound below the distance. */
void weigh_sketches(query_sketches *out, const metric *distance, const feature_layout *stored,
                    sketch_tier tier)
{
    uint32_t greatest = 0;
    uint64_t slack = 0;
    for (const term *one = distance->terms; one < distance->terms + distance->sketch_terms; one++) {
        const sketch_form *const form = one->type->view->sketch_forms[tier];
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

void weigh_radii(query_sketches *out, const metric *distance, const feature_layout *stored)
{
    metric joint;
    metric_initial(&joint, &stored->list, layout_sketched(stored));
    uint64_t factors[DESCRIPTOR_MAX] = {0}, multiple = UINT64_MAX;
    for (const term *one = distance->terms; one < distance->terms + distance->sketch_terms; one++)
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

/* The state of the search for a centre, which stays within the bounding box of the views. */
typedef struct {
    int16_t exact[SKETCH_BYTES]; /* in 1/SPREAD */
    uint8_t point[SKETCH_BYTES], typical[SKETCH_BYTES], least[SKETCH_BYTES], most[SKETCH_BYTES];
    uint8_t outermost[SKETCH_BYTES]; /* the view that sets the radius */
} climber;

/* Starts at the views' mean, where no view holds the point back yet. */
static void start_climb(climber *out, const survey *self)
{
    memcpy(out->typical, self->point, self->size);
    for (size_t byte = 0; byte < self->size; byte += WORD_BYTES) {
        uint8_t least[WORD_BYTES], most[WORD_BYTES] = {0};
        uint32_t sums[WORD_BYTES] = {0};
        memset(least, UINT8_MAX, sizeof least);
        for (size_t place = 0; place < self->views.count; place++) {
            const uint8_t *const word = word_of(self, byte, place);
            for (size_t at = 0; at < WORD_BYTES; at++) {
                sums[at] += word[at];
                least[at] = MIN(least[at], word[at]);
                most[at] = MAX(most[at], word[at]);
            }
        }
        memcpy(out->least + byte, least, WORD_BYTES);
        memcpy(out->most + byte, most, WORD_BYTES);
        for (size_t at = 0; at < WORD_BYTES; at++) {
            const uint32_t mean = sums[at] * SPREAD / (uint32_t)MAX(self->views.count, 1);
            out->exact[byte + at] = (int16_t)mean;
            out->point[byte + at] = out->outermost[byte + at] = (uint8_t)(mean / SPREAD);
        }
    }
}

static int16_t within(int16_t value, int16_t low, int16_t high)
{
    const int16_t raised = (int16_t)MAX(value, low);
    return (int16_t)MIN(raised, high);
}

/* Moves each byte away from the average query and towards the outermost view. A slope of SPREAD
 * moves it by `share` / 2^16 of the views' range. */
static void climb(climber *self, survey *out, int16_t share)
{
    const size_t size = out->size / WORD_BYTES * WORD_BYTES; /* lets the loop be vectorised */
    for (size_t at = 0; at < size; at++) {
        const int16_t byte = self->point[at], least = self->least[at], most = self->most[at];
        const int16_t outwards = within((int16_t)(byte - self->typical[at]), -SPREAD, SPREAD);
        const int16_t inwards = within((int16_t)(self->outermost[at] - byte), -1, 1);
        const int16_t full = (int16_t)((outwards + inwards * SPREAD) * (most - least));
        self->exact[at] = within((int16_t)(self->exact[at] + (full * share >> 16)),
                                 (int16_t)(least * SPREAD), (int16_t)(most * SPREAD));
        self->point[at] = (uint8_t)((uint16_t)(self->exact[at] + SPREAD / 2) / SPREAD);
    }
    memcpy(out->point, self->point, size);
}

/* Takes the point from the typical sketch to a centre, by subgradient ascent with shrinking steps.
 * It maximises the bound that an average query gets: its distance to the centre, less the radius.
 */
static void find_centre(survey *self)
{
    climber centre = {0};
    start_climb(&centre, self);
    climb(&centre, self, INT16_MAX);
    for (int32_t left = STEPS; left > 0; left--) {
        copy_view(centre.outermost, self, farthest(self, self->views.count));
        climb(&centre, self, (int16_t)(FIRST_SHARE * left / STEPS));
    }
}

static void measure_radii(uint8_t *out, survey *self, const metric *joint,
                          const feature_layout *layout)
{
    uint64_t radii[1 + DESCRIPTOR_MAX] = {0}, totals[MAX_VIEWS];
    memset(totals, 0, self->views.count * sizeof *totals);
    query_sketches *const ruler = &self->ruler;
    ruler->shift = 0;
    for (uint32_t index = 0; index < joint->count; index++) {
        const term *const one = &joint->terms[index];
        const sketch_form *const form = one->type->view->sketch_forms[COARSE];
        const uint32_t first = layout->view_word[COARSE][one->id];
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

static void start_survey(survey *out, metric *joint, word_columns coarse,
                         const feature_layout *layout)
{
    metric_initial(joint, &layout->list, layout_sketched(layout));
    *out = (survey){.views = coarse, .size = (size_t)layout->view_words[COARSE] * WORD_BYTES};
    out->ruler = (query_sketches){.view_count = 1, .words = out->point};
    weigh_sketches(&out->ruler, joint, layout, COARSE);
    out->ruler.slack = 0;
}

void summary_typical(uint64_t *out, const feature_layout *layout)
{
    FOR_EACH_DESCRIPTOR (id, layout_sketched(layout)) {
        const sketch_form *const form = layout_type(layout, id)->view->sketch_forms[COARSE];
        memcpy(out + layout->view_word[COARSE][id], form->typical,
               (size_t)form->words * WORD_BYTES);
    }
}

void summarise_views(uint8_t *out, word_columns coarse, const features *object)
{
    const feature_layout *const layout = object->layout;
    if (!layout_sketched(layout)) {
        memset(out, 0, WORD_BYTES); /* the joint radius */
        return;
    }
    metric joint;
    survey self;
    start_survey(&self, &joint, coarse, layout);
    summary_typical(self.point, layout);
    copy_view(out + SUMMARY_LEAD * self.size, &self, farthest(&self, object->pivot_count));
    find_centre(&self);
    memcpy(out + SUMMARY_CENTRE * self.size, self.point, self.size);
    measure_radii(out + SUMMARY_RADII * self.size, &self, &joint, layout);
}

bool summary_is_safe(const uint8_t *summary, word_columns coarse, const features *object)
{
    if (!layout_sketched(object->layout))
        return true;
    metric joint;
    survey self;
    start_survey(&self, &joint, coarse, object->layout);
    bool safe = false;
    for (uint32_t place = 0; place < object->pivot_count && !safe; place++) {
        uint8_t pivot[SKETCH_BYTES];
        copy_view(pivot, &self, place);
        safe = memcmp(pivot, summary + SUMMARY_LEAD * self.size, self.size) == 0;
    }
    uint8_t needed[(1 + DESCRIPTOR_MAX) * WORD_BYTES];
    memcpy(self.point, summary + SUMMARY_CENTRE * self.size, self.size);
    measure_radii(needed, &self, &joint, object->layout);
    for (size_t at = 0; at <= (size_t)joint.count * WORD_BYTES; at += WORD_BYTES) {
        const uint64_t radius = load_u64(summary + SUMMARY_RADII * self.size + at);
        const uint64_t least = load_u64(needed + at);
        /* A radius that is far too large could overflow the kernels' sums. */
        safe &= radius >= least && radius - least <= least + UINT8_MAX;
    }
    return safe;
}
