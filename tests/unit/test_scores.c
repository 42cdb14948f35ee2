/* Picking the lowest of a growing list of scores, against sorting it. */
#include "base/random.h"
#include "index/cells/scores.h"
#include "index/metric.h"
#include "tests/support/things.h"

#include <stdlib.h>

enum { MOST = 6000 };

static int rising(const void *left, const void *right)
{
    const uint64_t a = load_u64(left), b = load_u64(right);
    return (a > b) - (a < b);
}

static void assert_picks_lowest(score_list *list, uint32_t wanted, bool ties)
{
    static uint64_t sorted[MOST];
    const uint32_t *const all = (const uint32_t *)list->list.data;
    uint32_t count = 0;
    for (uint32_t at = 0; at < scores_count(list); at++)
        if (all[at] != DISTANCE_NONE)
            sorted[count++] = all[at];
    qsort(sorted, count, sizeof *sorted, rising);
    scored_positions picked;
    assert_ok(score_kernels()->lowest(&picked, list, wanted));
    assert_in_range(picked.count, MIN(wanted, count), ties ? count : wanted + wanted / 10 + 1);
    if (picked.count == 0)
        return;
    const uint32_t highest = (uint32_t)sorted[picked.count - 1];
    assert_true(picked.count == count || sorted[picked.count] > highest);
    assert_int_equal(score_kernels()->rank(&picked, highest), picked.count);
    for (uint32_t at = 0; at < picked.count; at++) {
        assert_int_equal(picked.scores[at], all[picked.positions[at]]);
        assert_true(at == 0 || picked.positions[at - 1] < picked.positions[at]);
    }
}

static void the_lowest_are_picked_as_the_list_grows(void **state)
{
    static const uint32_t ranges[] = {1, 5, 1000, UINT32_MAX};
    uint64_t seed = 1;
    for (uint32_t level = 0; level < SIMD_LEVEL_COUNT; level++) {
        if (!simd_level_supported(level))
            continue;
        assert_ok(simd_force(simd_level_name(level)));
        for (uint32_t trial = 0; trial < 24; trial++) {
            const uint32_t range = ranges[trial % COUNT_OF(ranges)], rejected = trial % 3 * 5;
            score_list list = {0};
            while (scores_count(&list) < MOST - 300) {
                const size_t count = random_next(&seed) % 300;
                uint32_t *const added = scores_extend(&list, count, 0);
                for (size_t at = 0; at < count; at++)
                    added[at] = random_next(&seed) % 10 < rejected
                                    ? DISTANCE_NONE
                                    : (uint32_t)(random_next(&seed) % range);
                const uint32_t wanted = 1 + (uint32_t)(random_next(&seed) % (trial % 2 ? 20 : 400));
                assert_picks_lowest(&list, wanted, range < UINT32_MAX);
            }
            scores_free(&list);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_lowest_are_picked_as_the_list_grows)};
    return cmocka_run_group_tests_name("scores", tests, NULL, NULL);
}
