/* The MPEG-7 descriptors of all of COIL-100, and their distances, against the reference software.
 */
#include "tests/support/support.h"

#include "descriptors/mpeg7/mpeg7.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { OBJECTS = 100, VIEWS = 72, PAIRS = 2000, ROOM = 320 };

static uint8_t described[OBJECTS * VIEWS][MPEG7_COUNT][ROOM];

static size_t index_of(const char *name)
{
    char *rest;
    const size_t object = strtoul(name + strlen("obj"), &rest, 10) - 1;
    const size_t index = object * VIEWS + strtoul(rest + strlen("__"), NULL, 10) / 5;
    assert_in_range(index, 0, OBJECTS * VIEWS - 1);
    return index;
}

/* `fields` holds "name=value value ..." for each descriptor. */
static void expect_values(const char *name, char *fields)
{
    for (uint32_t id = 0; id < MPEG7_COUNT; id++) {
        int32_t values[ROOM];
        descriptor_types[id]->view->values(values, described[index_of(name)][id]);
        fields = strchr(fields, '=') + 1;
        for (uint32_t i = 0; i < descriptor_types[id]->view->value_count; i++) {
            const long expected = strtol(fields, &fields, 10);
            if (values[i] != expected)
                FAIL_TEST("%s at level %s: %s[%u] is %d, not %ld", name,
                          simd_level_name(simd_level), descriptor_types[id]->name, i, values[i],
                          expected);
        }
    }
}

static void values_equal_the_reference_at_every_level(void **state)
{
    (void)state;
    (void)shared_path("data/coil-100");
    setenv("TABLE", shared_path("mpeg7/coil-100-descriptors.tsv.xz"), 1);
    FILE *const table = popen("xz -dc \"$TABLE\"", "r");
    assert_non_null(table);
    char line[4096];
    size_t count = 0;
    buffer file = {0};
    for (; fgets(line, sizeof line, table); count++) {
        char *fields = line;
        const char *const name = strsep(&fields, "\t");
        image view;
        assert_ok(buffer_read_file(&file, shared_path("data/coil-100/%s", name), 1 << 20));
        assert_ok(image_view_of_file(&view, buffer_span(&file), FRAMING_NONE));
        uint8_t(*const forms)[ROOM] = described[index_of(name)];
        uint8_t *const stored[DESCRIPTOR_MAX] = {forms[CSD], forms[SCD], forms[CLD], forms[EHD]};
        FOR_EACH_SIMD_LEVEL (level) {
            memset(forms, 0xff, sizeof described[0]);
            assert_ok(mpeg7_extract(stored, MPEG7_SET, &view));
            expect_values(name, fields);
        }
        image_free(&view);
    }
    buffer_free(&file);
    assert_int_equal(pclose(table), 0);
    assert_int_equal(count, OBJECTS * VIEWS);
}

/* The reference weighs CLD differently, so that one is left to test_mpeg7_distances.c. */
static void distances_are_within_a_hundredth_of_the_scale(void **state)
{
    (void)state;
    (void)shared_path("data/coil-100");
    FILE *const table = fopen(shared_path("mpeg7/coil-100-distances.tsv"), "r");
    assert_non_null(table);
    char line[256];
    size_t count = 0;
    for (; fgets(line, sizeof line, table); count++) {
        char *fields = line;
        const size_t a = index_of(strsep(&fields, "\t")), b = index_of(strsep(&fields, "\t"));
        for (uint32_t id = 0; id < MPEG7_COUNT; id++) {
            const descriptor_type *const row = descriptor_types[id];
            const double expected = strtod(strchr(fields, '=') + 1, &fields);
            _Alignas(PROBE_ALIGNMENT) uint8_t probe[ROOM];
            uint32_t distance;
            row->prepare(probe, described[b][id]);
            row->view->distances(&distance, described[a][id], probe, 0, 1);
            if (id != CLD && fabs(distance * row->unit - expected) > row->scales[0] / 100)
                FAIL_TEST("%s is %f, not %f", row->name, distance * row->unit, expected);
        }
    }
    fclose(table);
    assert_int_equal(count, PAIRS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_equal_the_reference_at_every_level),
        cmocka_unit_test(distances_are_within_a_hundredth_of_the_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
