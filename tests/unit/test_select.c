/* Selecting pivots: odd objects, repeatability, and the criterion that the method maximises. */
#include "db/describe/description.h"
#include "tests/support/things.h"

static pvdb_description *describe_by(pvdb_select method, uint32_t pivots, const pvdb_input *inputs,
                                     size_t count)
{
    pvdb_description *description;
    const pvdb_settings settings = {.frame = PVDB_FRAME_NONE, .select = method, .pivots = pivots};
    assert_ok(pvdb_describe_with(&description, &settings, inputs, count, NULL));
    return description;
}

static double power_of(pvdb_select method, uint32_t pivots, const pvdb_input *inputs, size_t count)
{
    pvdb_description *const description = describe_by(method, pivots, inputs, count);
    double power;
    assert_ok(select_pruning_power(&power, &description->features));
    pvdb_description_free(description);
    return power;
}

static void there_are_no_more_pivots_than_different_views(void **state)
{
    static thing_pictures pictures;
    thing_paint(&pictures, (thing){3, 0, 12});
    pvdb_input repeated[12];
    for (size_t different = 1; different <= 3; different++) {
        for (size_t index = 0; index < COUNT_OF(repeated); index++)
            repeated[index] = pictures.inputs[index % different * 5];
        for (pvdb_select method = PVDB_SELECT_PIVOT; method <= PVDB_SELECT_CSS; method++) {
            for (size_t count = different; count <= COUNT_OF(repeated); count *= 4) {
                pvdb_description *const description = describe_by(method, 5, repeated, count);
                assert_in_range(description->features.pivot_count,
                                method == PVDB_SELECT_CSS ? 1 : different, different);
                pvdb_description_free(description);
            }
        }
    }
}

static void the_choice_is_the_same_at_every_level(void **state)
{
    static thing_pictures pictures;
    thing_paint(&pictures, (thing){4, 0, 30});
    for (pvdb_select method = PVDB_SELECT_PIVOT; method <= PVDB_SELECT_CSS; method++) {
        pvdb_description *const first = describe_by(method, 5, pictures.inputs, 30);
        FOR_EACH_SIMD_LEVEL (level) {
            pvdb_description *const again = describe_by(method, 5, pictures.inputs, 30);
            assert_true(span_equal(first->features.record, again->features.record));
            pvdb_description_free(again);
        }
        pvdb_description_free(first);
    }
}

static void pivots_bound_better_than_cluster_centres(void **state)
{
    static thing_pictures pictures;
    double by_pivots = 0, by_centres = 0;
    for (uint64_t seed = 0; seed < 12; seed++) {
        thing_paint(&pictures, (thing){seed, 0, 30});
        /* One cluster makes every view a candidate, its centre included. */
        assert_true(power_of(PVDB_SELECT_PIVOT, 1, pictures.inputs, 30) >=
                    power_of(PVDB_SELECT_KMEANS, 1, pictures.inputs, 30));
        assert_true(power_of(PVDB_SELECT_PIVOT, 30, pictures.inputs, 30) == 1);
        by_pivots += power_of(PVDB_SELECT_PIVOT, 5, pictures.inputs, 30);
        by_centres += power_of(PVDB_SELECT_KMEANS, 5, pictures.inputs, 30);
    }
    assert_true(by_pivots > by_centres);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_are_no_more_pivots_than_different_views),
        cmocka_unit_test(the_choice_is_the_same_at_every_level),
        cmocka_unit_test(pivots_bound_better_than_cluster_centres)};
    return cmocka_run_group_tests_name("select", tests, NULL, NULL);
}
