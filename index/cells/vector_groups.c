/* Leader clustering: a vector joins the nearest group's first vector, or begins a group. */
#include "index/cells/vector_groups.h"

#include "index/codes.h"

#include <math.h>

/* `count` is a multiple of VECTOR_STEP. */
static void add_share(double *restrict sums, const double *restrict probe, size_t count,
                      double share)
{
    for (size_t first = 0; first < count; first += VECTOR_STEP)
        for (size_t at = 0; at < VECTOR_STEP; at++)
            sums[first + at] += probe[first + at] * share;
}

static const uint8_t *vector_at(const features *object, uint32_t place, uint32_t id)
{
    return features_view(object, place) + object->layout->offset[id];
}

static float distance_to(const double *probe, const uint8_t *stored, const descriptor *instance)
{
    uint32_t bits;
    instance->type->vector->distances(&bits, stored, probe, 1, instance);
    return float_of_bits(bits);
}

void vector_groups_find(vector_groups *out, const features *object, uint32_t id, float reach)
{
    const descriptor *const instance = &object->layout->list.at[id];
    static const double origin[VECTOR_MAX_DIMENSIONS];
    const uint8_t *leaders[MAX_VECTOR_GROUPS] = {vector_at(object, 0, id)};
    out->count = 1;
    out->of[0] = 0;
    for (uint32_t place = 1; place < object->view_count; place++) {
        const uint8_t *const stored = vector_at(object, place, id);
        double probe[VECTOR_MAX_DIMENSIONS];
        instance->type->vector->prepare(probe, stored, instance);
        float least = INFINITY;
        uint32_t nearest = 0;
        for (uint32_t group = 0; group < out->count; group++) {
            const float distance = distance_to(probe, leaders[group], instance);
            nearest = distance < least ? group : nearest;
            least = MIN(least, distance);
        }
        if (out->count < MAX_VECTOR_GROUPS && least > reach * distance_to(origin, stored, instance))
            leaders[nearest = out->count++] = stored;
        out->of[place] = (uint8_t)nearest;
    }
}

float vector_groups_mean(double *out, const vector_groups *groups, uint32_t group,
                         const features *object, uint32_t id)
{
    const descriptor *const instance = &object->layout->list.at[id];
    const size_t padded = ROUND_UP((size_t)instance->dimensions, VECTOR_STEP);
    uint32_t members = 0;
    for (uint32_t place = 0; place < object->view_count; place++)
        members += groups->of[place] == group;
    memset(out, 0, padded * sizeof *out);
    for (uint32_t place = 0; place < object->view_count; place++) {
        if (groups->of[place] != group)
            continue;
        double probe[VECTOR_MAX_DIMENSIONS];
        instance->type->vector->prepare(probe, vector_at(object, place, id), instance);
        add_share(out, probe, padded, 1.0 / members);
    }
    double squares = 0;
    for (uint32_t place = 0; members > 1 && place < object->view_count; place++) {
        const double distance = groups->of[place] == group
                                    ? distance_to(out, vector_at(object, place, id), instance)
                                    : 0;
        squares += distance * distance;
    }
    return (float)fmin(sqrt(squares / members), CODE_LONGEST);
}
