/* The table of query options, and the refusal of unknown bits. */
#include "db/query/options.h"
#include "tests/support/support.h"

#include <math.h>

enum { SEARCH = PVDB_FOR_SEARCH };

static void each_interface_s_spelling_sets_the_same_member(void **state)
{
    const char *const tags[] = {"a", "b"};
    pvdb_query_options command = {0}, python = {0};
    static const char *const words[][2] = {
        {"-k", "7"},           {"--radius", "0.5"},   {"--by", "view"},
        {"--views", "pivots"}, {"--labelled", ""},    {"--scan", "yes"},
        {"--kind", "mesh"},    {"--measure", "mean"}, {"--measure", "default"},
        {"--adaptive", "none"}};
    for (size_t at = 0; at < COUNT_OF(words); at++)
        assert_ok(pvdb_option_set(&command, SEARCH, words[at][0], words[at][1]));
    assert_ok(pvdb_option_set_list(&command, SEARCH, "--tag", tags, 2));
    static const struct {
        const char *name;
        double value;
    } numbers[] = {{"k", 7},           {"radius", 0.5}, {"by_view", 1},   {"labelled_only", 1},
                   {"pivots_only", 1}, {"scan", 1},     {"no_pivots", 1}, {"no_pivots", 0}};
    for (size_t at = 0; at < COUNT_OF(numbers); at++)
        assert_ok(pvdb_option_set_number(&python, SEARCH, numbers[at].name, numbers[at].value));
    assert_ok(pvdb_option_set(&python, SEARCH, "kind", "mesh"));
    assert_ok(pvdb_option_set_list(&python, SEARCH, "tags", tags, 2));
    static pvdb_query_options expected = {.k = 7,
                                          .radius = 0.5,
                                          .has_radius = true,
                                          .by_view = true,
                                          .pivots_only = true,
                                          .labelled_only = true,
                                          .tag_count = 2,
                                          .pruning = PVDB_SCAN,
                                          .kind = PVDB_KIND_MESH};
    expected.tags = tags;
    assert_memory_equal(&command, &expected, sizeof expected);
    assert_memory_equal(&python, &expected, sizeof expected);
}

static void wrong_values_are_refused_and_change_nothing(void **state)
{
    static const char *const wrong[][3] = {{"-k", "0", "-k takes a whole number"},
                                           {"k", "1.5", "whole number"},
                                           {"k", "99999999999999999999", "whole number"},
                                           {"adaptive_depth", "4294967296", "up to 4294967295"},
                                           {"--radius", "1,5", "such as 1.5"},
                                           {"radius", "inf", "not negative"},
                                           {"radius", "", "not negative"},
                                           {"recall", "0", "above 0"},
                                           {"recall", "95", "up to 1"},
                                           {"scan", "maybe", "true or false"},
                                           {"measure", "mea", "hausdorff|directed|mean"},
                                           {"tag", "1", "list"}};
    pvdb_query_options options = {0};
    for (size_t at = 0; at < COUNT_OF(wrong); at++)
        assert_fails(pvdb_option_set(&options, SEARCH, wrong[at][0], wrong[at][1]), PVDB_INVALID,
                     wrong[at][2]);
    assert_fails(pvdb_option_set_number(&options, SEARCH, "radius", NAN), PVDB_INVALID, "number");
    assert_fails(pvdb_option_set_number(&options, SEARCH, "label", 1), PVDB_INVALID, "text");
    assert_fails(pvdb_option_set(&options, SEARCH, "kay", "1"), PVDB_NOT_FOUND, "unknown");
    assert_fails(pvdb_option_set(&options, PVDB_FOR_SELECT, "k", "1"), PVDB_NOT_FOUND, "no use");
    static const pvdb_query_options untouched;
    assert_memory_equal(&options, &untouched, sizeof options);
}

static void no_row_hides_another(void **state)
{
    const pvdb_option *row, *found;
    for (size_t at = 0; (row = pvdb_option_at(at)); at++) {
        for (uint32_t call = 1; call <= row->calls; call *= 2) {
            if (row->calls & call) {
                assert_ok(pvdb_option_find(&found, call, row->name));
                assert_ptr_equal(found, row);
            }
        }
    }
}

static void unknown_bits_are_refused(void **state)
{
    pvdb_query_options options = {.pruning = 8};
    assert_fails(query_options_check(&options), PVDB_INVALID, "pruning");
    options.pruning = 0;
    options.reserved[COUNT_OF(options.reserved) - 1] = 1;
    assert_fails(query_options_check(&options), PVDB_INVALID, "reserved");
    assert_fails(pvdb_options_check(&(pvdb_query_options){.where = "a <"}), PVDB_INVALID, "where");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_interface_s_spelling_sets_the_same_member),
        cmocka_unit_test(wrong_values_are_refused_and_change_nothing),
        cmocka_unit_test(no_row_hides_another), cmocka_unit_test(unknown_bits_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
