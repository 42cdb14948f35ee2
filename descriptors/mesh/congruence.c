/* Aligns two solids and measures how far their surfaces then lie apart.
 *
 * Each of their frames, with its axes in any order and direction, gives a first guess. The most
 * promising guesses are refined by point-to-plane ICP (Chen and Medioni), and then measured at
 * every triangle's corners and centre, both ways. Lengths are in radii of the second solid. */
#include "descriptors/mesh/congruence.h"

#include <stdlib.h>

enum {
    TURNS = 48,
    GUESSES = SOLID_FRAMES * TURNS,
    PROBES = 32,
    MOST_REFINED = 12,
    ICP_STEPS = 12,
    MOST_SPINS = 2048
};

/* What imperfect alignment may leave between two copies: cut alike, and cut otherwise. */
static const double PRECISION = 3e-4, RECUT_PRECISION = 1e-3;
static const double SAME_SIZE = 0.004; /* how much another tessellation may change the radius */
/* A variant lies this near on average. */
static const double VARIANT_MEAN = 0.02;

/* p becomes scale * (rows . p) + shift. The rows are orthonormal. */
typedef struct {
    vec3 rows[3], shift;
    double scale;
} motion;

typedef struct {
    motion move;
    double mean; /* distance of the probes */
} guess;

typedef struct {
    double deviation;
    bool changed, mirrored;
    motion move;
    vec3 worst; /* the corner of the first solid, once moved, that lies furthest from the second */
} verdict;

/* No point of a variant lies as far off as this. */
static const verdict UNRELATED = {.deviation = 0.3, .changed = true};

static vec3 apply(const motion *move, vec3 p)
{
    const vec3 turned = {
        {vec3_dot(move->rows[0], p), vec3_dot(move->rows[1], p), vec3_dot(move->rows[2], p)}};
    return vec3_add(move->shift, move->scale, turned);
}

static motion invert(const motion *move)
{
    motion back = {.scale = 1 / move->scale};
    for (size_t i = 0; i < 9; i++)
        back.rows[i / 3].at[i % 3] = move->rows[i % 3].at[i / 3];
    back.shift = vec3_times(apply(&back, move->shift), -1);
    return back;
}

static bool is_mirror(const motion *move)
{
    return vec3_dot(vec3_cross(move->rows[0], move->rows[1]), move->rows[2]) < 0;
}

/* Takes the axes `from`, ordered and reversed as `turn` says, to the axes `to`. */
static motion match_axes(const vec3 from[3], const vec3 to[3], size_t turn, double scale)
{
    motion move = {.scale = scale};
    for (size_t k = 0; k < 3; k++) {
        const vec3 source = from[(turn / 8 + (turn / 24 ? 3 - k : k)) % 3];
        for (size_t row = 0; row < 3; row++)
            move.rows[row] =
                vec3_add(move.rows[row], turn >> k & 1 ? -to[k].at[row] : to[k].at[row], source);
    }
    return move;
}

/* Gives up, with infinity, once the mean is sure to pass `most`. */
static double mean_distance(const prepared_solid *from, const prepared_solid *to,
                            const motion *move, size_t count, double most)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += bvh_nearest(&to->surface, apply(move, from->samples[i]), PRECISION / 4).distance;
        if (sum > most * (double)count)
            return INFINITY;
    }
    return sum / (double)count;
}

/* Solves six equations whose matrix is positive definite, leaving the answer in the last column. */
static void solve(double system[6][7])
{
    for (size_t pivot = 0; pivot < 6; pivot++)
        for (size_t row = 0; row < 6; row++) {
            const double factor = row == pivot ? 0 : system[row][pivot] / system[pivot][pivot];
            for (size_t k = 0; k < 7; k++)
                system[row][k] -= factor * system[pivot][k];
        }
    for (size_t row = 0; row < 6; row++)
        system[row][6] /= system[row][row];
}

/* Rodrigues' rotation about `spin`, by its length. */
static vec3 rotate(vec3 p, vec3 spin)
{
    const double angle = vec3_length(spin);
    const vec3 axis = vec3_unit(spin), across = vec3_cross(axis, p);
    return vec3_add(vec3_add(p, sin(angle), across), 1 - cos(angle), vec3_cross(axis, across));
}

static void turn_further(motion *move, vec3 spin)
{
    motion back = invert(move); /* its rows are the columns, which a further turn acts on */
    for (size_t k = 0; k < 3; k++)
        back.rows[k] = rotate(back.rows[k], spin);
    memcpy(move->rows, invert(&back).rows, sizeof move->rows);
    move->shift = rotate(move->shift, spin);
}

/* One step of ICP, which returns its length. Samples further than `*typical`, the mean distance at
 * the step before, count less, so that a changed feature does not pull the rest out of line. */
static double refine(motion *move, double *typical, const prepared_solid *from,
                     const prepared_solid *to)
{
    double system[6][7] = {{0}}, sum = 0;
    for (size_t i = 0; i < 6; i++)
        system[i][i] = 1e-3; /* a solid of revolution leaves a turn undecided */
    for (size_t i = 0; i < SOLID_SAMPLES; i++) {
        const vec3 p = apply(move, from->samples[i]);
        const bvh_hit hit = bvh_nearest(&to->surface, p, 0);
        const float(*const corners)[3] = hit.triangle->corners;
        const vec3 n = vec3_unit(
            vec3_normal(vec3_load(corners[0]), vec3_load(corners[1]), vec3_load(corners[2])));
        const vec3 lever = vec3_cross(p, n);
        const double row[7] = {lever.at[0],
                               lever.at[1],
                               lever.at[2],
                               n.at[0],
                               n.at[1],
                               n.at[2],
                               vec3_dot(vec3_minus(hit.point, p), n)};
        const double weight = 1 / (1 + pow(hit.distance / (2 * *typical + PRECISION), 2));
        for (size_t k = 0; k < 42; k++)
            system[k / 7][k % 7] += weight * row[k / 7] * row[k % 7];
        sum += hit.distance;
    }
    *typical = sum / SOLID_SAMPLES;
    solve(system);
    const vec3 spin = {{system[0][6], system[1][6], system[2][6]}},
               shift = {{system[3][6], system[4][6], system[5][6]}};
    turn_further(move, spin);
    move->shift = vec3_add(move->shift, 1, shift);
    return vec3_length(spin) + vec3_length(shift);
}

/* Adds the distances from `from` to `to`, until it is clear that `best` is better. Meshes with as
 * many triangles were presumably cut alike, and get no slack. */
static void measure(verdict *out, vec3 *worst, const prepared_solid *source,
                    const prepared_solid *target, const motion *move, const verdict *best)
{
    const bvh *const from = &source->surface, *const to = &target->surface;
    const bool recut = from->count != to->count;
    double furthest = 0;
    const double allowed =
        (recut ? RECUT_PRECISION : PRECISION) + source->rounding + target->rounding;
    for (size_t i = 0; i < from->count && !(out->changed && out->deviation >= best->deviation);
         i++) {
        const bvh_triangle *const own = &from->triangles[i];
        vec3 points[4] = {0};
        for (size_t k = 0; k < 3; k++) {
            points[k] = apply(move, vec3_load(own->corners[k]));
            points[3] = vec3_add(points[3], 1.0 / 3, points[k]);
        }
        for (size_t k = 0; k < 4; k++) {
            const double harmless = out->changed ? furthest : PRECISION;
            const bvh_hit hit = bvh_nearest(to, points[k], harmless);
            const double slack = recut ? own->slack + hit.triangle->slack : 0;
            out->changed |= hit.distance > allowed + slack;
            out->deviation = MAX(out->deviation, hit.distance);
            *worst = hit.distance > furthest ? points[k % 3] : *worst;
            furthest = MAX(furthest, hit.distance);
        }
    }
}

/* A mirror image must fit clearly better, as a symmetric solid is its own. */
static void try_guess(verdict *best, guess start, const prepared_solid *first,
                      const prepared_solid *second)
{
    motion *const move = &start.move;
    for (uint32_t step = 0;
         step < ICP_STEPS && refine(move, &start.mean, first, second) > PRECISION / 20; step++)
        continue;
    const motion back = invert(move);
    if (mean_distance(first, second, move, SOLID_SAMPLES, VARIANT_MEAN) > VARIANT_MEAN ||
        mean_distance(second, first, &back, SOLID_SAMPLES, VARIANT_MEAN) > VARIANT_MEAN)
        return;
    verdict found = {.mirrored = is_mirror(move), .move = *move}, bar = *best;
    bar.deviation =
        !best->changed ? 0 : best->deviation / (found.mirrored && !best->mirrored ? 2 : 1);
    bar.deviation = best->deviation == UNRELATED.deviation ? UNRELATED.deviation : bar.deviation;
    measure(&found, &found.worst, first, second, move, &bar);
    measure(&found, &(vec3){{0}}, second, first, &back, &bar);
    if (!found.changed || found.deviation < bar.deviation)
        *best = found;
}

/* Facets and small features hardly decide the pose of a round solid, so the best alignment may be
 * off by a turn about its axis. This tries the turns that take the worst corner on to one of the
 * other solid's, at the same height and distance from the axis. */
static void try_spins(verdict *best, const prepared_solid *first, const prepared_solid *second,
                      vec3 axis)
{
    const vec3 from = best->worst;
    const double height = vec3_dot(from, axis);
    guess chosen = {best->move, VARIANT_MEAN};
    for (size_t i = 0, tried = 0; i < 3 * second->surface.count && tried < MOST_SPINS; i++) {
        const vec3 to = vec3_load(second->surface.triangles[i / 3].corners[i % 3]);
        if (fabs(vec3_dot(to, axis) - height) > VARIANT_MEAN / 2 ||
            fabs(vec3_length(to) - vec3_length(from)) > VARIANT_MEAN / 2)
            continue;
        motion spun = best->move;
        const double angle = atan2(vec3_dot(vec3_cross(from, to), axis),
                                   vec3_dot(from, to) - height * vec3_dot(to, axis));
        turn_further(&spun, vec3_times(axis, angle));
        const double mean = fabs(angle) < VARIANT_MEAN
                                ? INFINITY
                                : mean_distance(first, second, &spun, PROBES, chosen.mean);
        chosen = mean < chosen.mean ? (guess){spun, mean} : chosen;
        tried++;
    }
    if (chosen.mean < VARIANT_MEAN)
        try_guess(best, chosen, first, second);
}

static int by_mean(const void *a, const void *b)
{
    const double left = ((const guess *)a)->mean, right = ((const guess *)b)->mean;
    return (left > right) - (left < right);
}

static bool repeats(const guess *guesses, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        double trace = 0;
        for (size_t row = 0; row < 3; row++)
            trace += vec3_dot(guesses[i].move.rows[row], guesses[index].move.rows[row]);
        if (trace > 2.9999)
            return true;
    }
    return false;
}

static verdict align(const prepared_solid *first, const prepared_solid *second, double scale)
{
    guess guesses[GUESSES];
    double worth_trying = 4 * VARIANT_MEAN;
    for (size_t i = 0; i < GUESSES; i++) {
        guesses[i].move =
            match_axes(first->frames[i / TURNS], second->frames[i / TURNS], i % TURNS, scale);
        guesses[i].mean = mean_distance(first, second, &guesses[i].move, PROBES, worth_trying);
        worth_trying = fmin(worth_trying, 3 * guesses[i].mean + VARIANT_MEAN / 4);
    }
    qsort(guesses, GUESSES, sizeof *guesses, by_mean);
    verdict best = UNRELATED;
    for (uint32_t mirrored = 0; mirrored < 2; mirrored++) {
        for (size_t i = 0, tried = 0;
             i < GUESSES && guesses[i].mean <= worth_trying && tried < MOST_REFINED && best.changed;
             i++)
            if (is_mirror(&guesses[i].move) == mirrored && !repeats(guesses, i)) {
                try_guess(&best, guesses[i], first, second);
                tried++;
            }
        for (size_t k = 0; k < 3 && best.changed && best.deviation < UNRELATED.deviation; k++)
            try_spins(&best, first, second, second->frames[1 + FRAME_OF_POINTS][k]);
    }
    return best;
}

/* A changed feature moves the radius too, so solids of nearly one size are tried both ways. */
congruence congruence_find(const prepared_solid *first, const prepared_solid *second)
{
    const double ratio = second->radius / first->radius, apart = fabs(log(ratio));
    verdict best = UNRELATED;
    bool scaled = false;
    if (apart < UNRELATED.deviation / 2)
        best = align(first, second, 1 / ratio);
    if (best.changed && apart > SAME_SIZE) {
        const verdict resized = align(first, second, 1);
        scaled = !resized.changed || resized.deviation < best.deviation / 2 ||
                 best.deviation == UNRELATED.deviation;
        best = scaled ? resized : best;
    }
    return (congruence){.related = best.deviation < UNRELATED.deviation,
                        .mirrored = best.mirrored,
                        .scaled = scaled,
                        .changed = best.changed,
                        .scale = scaled ? ratio : 1,
                        .deviation = best.deviation * second->radius};
}
