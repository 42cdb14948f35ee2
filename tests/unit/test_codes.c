/* A fine code's bound, from both sides. */
#include "base/random.h"
#include "index/codes.h"
#include "tests/support/support.h"

#include <math.h>

enum { MOST_DIMENSIONS = 384 };

static void assert_distance_is_enclosed(const double *asked, const double *stored,
                                        uint32_t dimensions)
{
    uint8_t code[sizeof(code_head) + MOST_DIMENSIONS + CODE_PADDING] = {0};
    const size_t size = code_size(dimensions, FINE);
    query_codes query;
    double squares = 0;
    for (uint32_t at = 0; at < dimensions; at++)
        squares += (asked[at] - stored[at]) * (asked[at] - stored[at]);
    codes_write((uint8_t *[]){[FINE] = code}, stored, dimensions);
    assert_ok(query_codes_prepare(&query, asked, 1, dimensions, 1));
    const double bound =
        float_of_bits(code_kernels()->views(&query, code, size, 1, MEASURE_MEAN, DISTANCE_NONE));
    assert_true(bound <= sqrt(squares));
    assert_true(sqrt(squares) * CODE_MARGIN * CODE_MARGIN <=
                bound + query_codes_looseness(&query, code, size, 1));
    query_codes_free(&query);
}

/* Pairs lie from a millionth of their length apart to all of it. */
static void a_distance_lies_within_the_looseness_above_its_bound(void **state)
{
    static const uint32_t dimensions[] = {1, 2, 3, 8, 45, MOST_DIMENSIONS};
    static const double lengths[] = {1e-20, 1e-12, 1, 255, 1e13, 1e20};
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 36000; round++) {
        double asked[MOST_DIMENSIONS] = {0}, stored[MOST_DIMENSIONS] = {0};
        const uint32_t count = dimensions[round % COUNT_OF(dimensions)];
        const double length = lengths[round / COUNT_OF(dimensions) % COUNT_OF(lengths)];
        const double apart = pow(10, random_between(&seed, -6, 0));
        for (uint32_t at = 0; at < count; at++) {
            asked[at] = random_between(&seed, -1, 1) * length;
            stored[at] = asked[at] + random_between(&seed, -apart, apart) * length;
        }
        assert_distance_is_enclosed(asked, stored, count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_distance_lies_within_the_looseness_above_its_bound)};
    return cmocka_run_group_tests_name("codes", tests, NULL, NULL);
}
