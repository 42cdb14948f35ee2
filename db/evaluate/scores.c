/* Every score follows from the ranks of the relevant results alone. */
#include "db/evaluate/scores.h"

#include <math.h>

enum { E_DEPTH = 32, AP_POINTS = 11 };

static double count_within(relevant_ranks found, size_t depth)
{
    size_t count = 0;
    while (count < found.count && found.ranks[count] <= depth)
        count++;
    return (double)count;
}

static double gain_at(size_t rank)
{
    return rank == 1 ? 1 : 1 / log2((double)rank);
}

static void draw_curve(double *curve, relevant_ranks found)
{
    double best = 0;
    size_t seen = found.count;
    for (size_t step = PVDB_CURVE_STEPS + 1; step-- > 0;) {
        for (; seen > 0 && seen * PVDB_CURVE_STEPS >= step * found.count; seen--)
            best = fmax(best, (double)seen / (double)found.ranks[seen - 1]);
        curve[step] = best;
    }
}

pvdb_scores scores_of_ranking(relevant_ranks found)
{
    pvdb_scores one = {.queries = 1};
    const double relevant = (double)found.count;
    const size_t depth = found.length < E_DEPTH ? found.length : E_DEPTH;
    one.of[PVDB_SCORE_NN] = count_within(found, 1);
    one.of[PVDB_SCORE_FIRST_TIER] = count_within(found, found.count) / relevant;
    one.of[PVDB_SCORE_SECOND_TIER] = count_within(found, 2 * found.count) / relevant;
    one.of[PVDB_SCORE_E] = 2 * count_within(found, depth) / ((double)depth + relevant);
    double gain = 0, ideal = 0;
    for (size_t index = 0; index < found.count; index++) {
        gain += gain_at(found.ranks[index]);
        ideal += gain_at(index + 1);
    }
    one.of[PVDB_SCORE_DCG] = gain / ideal;
    draw_curve(one.curve, found);
    for (size_t step = 0; step <= PVDB_CURVE_STEPS; step += PVDB_CURVE_STEPS / (AP_POINTS - 1))
        one.of[PVDB_SCORE_AP11] += one.curve[step];
    one.of[PVDB_SCORE_AP11] /= AP_POINTS;
    return one;
}

void scores_add(pvdb_scores *total, const pvdb_scores *more)
{
    total->queries += more->queries;
    for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
        total->of[score] += more->of[score];
    for (size_t step = 0; step <= PVDB_CURVE_STEPS; step++)
        total->curve[step] += more->curve[step];
}

pvdb_scores scores_mean(pvdb_scores total)
{
    if (total.queries == 0)
        return total;
    for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
        total.of[score] /= (double)total.queries;
    for (size_t step = 0; step <= PVDB_CURVE_STEPS; step++)
        total.curve[step] /= (double)total.queries;
    return total;
}
