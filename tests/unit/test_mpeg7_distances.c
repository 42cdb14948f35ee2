/* The MPEG-7 distances and sketches on arbitrary stored bytes, which is what damage leaves. */
#include "tests/support/support.h"

#include "descriptors/mpeg7/mpeg7.h"
#include "descriptors/mpeg7/sketches.h"

#include <math.h>
#include <stdlib.h>

enum { FORMS = 23, ROUNDS = 60, STRIDE = 384 };

static const double cld_weights[CLD_VALUES] = {2, 2, 2, 1, 1, 1, 2, 1, 1, 4, 2, 2};
static const int cld_channels[CLD_VALUES] = {0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2};

static double specified_cld(const int32_t *a, const int32_t *b)
{
    double sums[CHANNELS] = {0};
    for (int k = 0; k < CLD_VALUES; k++)
        sums[cld_channels[k]] += cld_weights[k] * (a[k] - b[k]) * (a[k] - b[k]);
    return sqrt(sums[0]) + sqrt(sums[1]) + sqrt(sums[2]);
}

static double specified_ehd(const int32_t *a, const int32_t *b)
{
#define FRACTION(millionths) ((millionths) / 1e6)
    static const double shares[EDGE_TYPES][EHD_CODES] = EHD_REPRESENTATIVES(FRACTION);
    static const int regions[] = {0x000f, 0x00f0, 0x0f00, 0xf000, 0x1111, 0x2222, 0x4444,
                                  0x8888, 0x0033, 0x00cc, 0x3300, 0xcc00, 0x0660};
    double distance = 0;
    for (int type = 0; type < EDGE_TYPES; type++) {
        double global = 0, semi_global[COUNT_OF(regions)] = {0};
        for (int part = 0; part < SUB_IMAGES; part++) {
            const int bin = EDGE_TYPES * part + type;
            const double difference = shares[type][a[bin]] - shares[type][b[bin]];
            distance += fabs(difference);
            global += difference / 16;
            for (size_t i = 0; i < COUNT_OF(regions); i++)
                semi_global[i] += (regions[i] >> part & 1) * difference / 4;
        }
        distance += 5 * fabs(global);
        for (size_t i = 0; i < COUNT_OF(regions); i++)
            distance += fabs(semi_global[i]);
    }
    return distance;
}

static double specified(uint32_t id, const uint8_t *first, const uint8_t *second)
{
    int32_t a[CSD_VALUES], b[CSD_VALUES];
    descriptor_types[id]->view->values(a, first);
    descriptor_types[id]->view->values(b, second);
    if (id == CLD || id == EHD)
        return id == CLD ? specified_cld(a, b) : specified_ehd(a, b);
    double sum = 0;
    for (uint32_t i = 0; i < descriptor_types[id]->view->value_count; i++)
        sum += abs(a[i] - b[i]);
    return id == CSD ? sum / 255 : sum;
}

/* Each stored form has an allocation of its own size, so that sanitizers see a read beyond it. */
typedef struct {
    uint32_t id;
    uint8_t *stored[FORMS];
    uint32_t distances[FORMS][FORMS];
} family;

/* Two extremes, and forms that each differ from the one before in a few bytes. Near pairs are where
 * rounding shows, and forms in a row make the triangle inequality tight. */
static void make_forms(family *out, uint64_t *seed)
{
    const uint32_t size = descriptor_types[out->id]->size;
    const uint32_t range = 1 << (1 + random_below(seed, 8)), changes = 1 << random_below(seed, 6);
    for (size_t i = 0; i < FORMS; i++) {
        uint8_t *const form = out->stored[i] = malloc(size);
        assert_non_null(form);
        for (uint32_t at = 0; at < size; at++)
            form[at] = i < 2    ? 255 * i
                       : i == 2 ? random_below(seed, range)
                                : out->stored[i - 1][at];
        for (uint32_t change = 0; i > 2 && change < changes; change++)
            form[random_below(seed, size)] += random_below(seed, 2) ? 1 : random_below(seed, range);
    }
}

/* Every level must agree, and so must every way of splitting the probes into calls. */
static void measure(family *out)
{
    static _Alignas(PROBE_ALIGNMENT) uint8_t probes[FORMS][STRIDE];
    const descriptor_type *const row = descriptor_types[out->id];
    FOR_EACH_SIMD_LEVEL (level) {
        memset(probes, 0xa5, sizeof probes);
        for (size_t i = 0; i < FORMS; i++)
            row->prepare(probes[i], out->stored[i]);
        for (size_t i = 0; i < FORMS; i++) {
            uint32_t found[FORMS];
            const size_t split = (i + level) % FORMS;
            row->view->distances(found + split, out->stored[i], probes[split], STRIDE,
                                 FORMS - split);
            row->view->distances(found, out->stored[i], probes[0], STRIDE, split);
            if (level == 0)
                memcpy(out->distances[i], found, sizeof found);
            assert_memory_equal(found, out->distances[i], sizeof found);
        }
    }
}

static void for_each_pair(void (*check)(const family *, size_t, size_t))
{
    uint64_t seed = 7;
    for (uint32_t round = 0; round < ROUNDS * MPEG7_COUNT; round++) {
        family forms = {.id = round % MPEG7_COUNT};
        make_forms(&forms, &seed);
        measure(&forms);
        for (size_t a = 0; a < FORMS; a++)
            for (size_t b = 0; b <= a; b++)
                check(&forms, a, b);
        for (size_t i = 0; i < FORMS; i++)
            free(forms.stored[i]);
    }
}

static void check_metric(const family *forms, size_t a, size_t b)
{
    const uint32_t distance = forms->distances[a][b];
    assert_in_range(distance, 0, a == b ? 0 : DISTANCE_MAX);
    assert_int_equal(distance, forms->distances[b][a]);
    for (size_t c = 0; c < FORMS; c++)
        assert_true(distance <= forms->distances[a][c] + forms->distances[c][b]);
}

static void distances_are_metrics(void **state)
{
    (void)state;
    for_each_pair(check_metric);
}

/* Extraction fills the second byte of a wide coefficient only once the first is full. */
static bool could_be_extracted(uint32_t id, const uint8_t *stored)
{
    for (size_t k = 0; id == SCD && k < SCD_WIDE; k++)
        if (stored[SCD_VALUES + k] != 0 && stored[k] != UINT8_MAX)
            return false;
    return true;
}

static void check_accuracy(const family *forms, size_t a, size_t b)
{
    const descriptor_type *const row = descriptor_types[forms->id];
    const uint8_t *const first = forms->stored[a], *const second = forms->stored[b];
    const double found = forms->distances[a][b] * row->unit;
    const double expected = specified(forms->id, first, second);
    if (could_be_extracted(forms->id, first) && could_be_extracted(forms->id, second) &&
        fabs(found - expected) > row->scales[0] / 100)
        FAIL_TEST("%s is %f, not %f", row->name, found, expected);
}

static void distances_are_within_a_hundredth_of_the_scale(void **state)
{
    (void)state;
    for_each_pair(check_accuracy);
}

static void check_bound(const family *forms, size_t a, size_t b)
{
    const view_methods *const methods = descriptor_types[forms->id]->view;
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++) {
        const sketch_form *const form = methods->sketch_forms[tier];
        uint8_t first[SKETCH_MAX_BYTES], second[SKETCH_MAX_BYTES];
        methods->sketch(first, forms->stored[a], tier);
        methods->sketch(second, forms->stored[b], tier);
        uint32_t bound = 0;
        for (uint32_t i = 0; i < form->words * WORD_BYTES; i++)
            bound += form->gains[i / WORD_BYTES] * abs(first[i] - second[i]);
        assert_in_range(bound, 0, forms->distances[a][b] + form->slack);
    }
}

static void sketches_bound_distances_from_below(void **state)
{
    (void)state;
    for_each_pair(check_bound);
}

/* Random pairs seldom meet the worst case, so the conditions in sketches.h are checked as well. */
static void check_slack(const sketch_grouping *table, uint32_t spared)
{
    assert_in_range(table->form.words, 1, SKETCH_MAX_WORDS);
    uint32_t needed = 0;
    for (uint32_t word = 0; word < table->form.words; word++)
        needed += WORD_BYTES * (table->form.gains[word] - spared);
    assert_int_equal(table->form.slack, needed);
    for (size_t i = 0; i < SKETCH_MAX_FEATURES; i++)
        assert_in_range(abs(table->groups[i]), 0, table->form.words * WORD_BYTES);
}

static void slack_covers_the_rounding_of_every_group(void **state)
{
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++) {
        check_slack(&csd_groupings[tier], 1);
        check_slack(&scd_groupings[tier], 1);
        check_slack(&ehd_groupings[tier], 0);
    }
}

static void check_projection(const sketch_projection *table)
{
    const size_t bytes = table->form.words * WORD_BYTES;
    for (uint32_t signs = 0; signs < 1U << (bytes - 1); signs++) {
        double squares[CHANNELS] = {0};
        for (size_t k = 0; k < CLD_VALUES; k++) {
            int32_t sum = 0;
            for (size_t b = 0; b < bytes; b++)
                sum += (signs >> b & 1 ? -1 : 1) * table->form.gains[b / WORD_BYTES] *
                       table->rows[b][k];
            squares[cld_channels[k]] += (double)sum * sum / cld_weights[k];
        }
        for (size_t channel = 0; channel < CHANNELS; channel++)
            assert_true(squares[channel] <= CLD_STEPS * CLD_STEPS);
    }
}

static void no_signed_sum_of_projections_is_longer_than_a_unit(void **state)
{
    check_projection(&cld_projections[COARSE]);
    check_projection(&cld_projections[FINE]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_are_metrics),
        cmocka_unit_test(distances_are_within_a_hundredth_of_the_scale),
        cmocka_unit_test(sketches_bound_distances_from_below),
        cmocka_unit_test(slack_covers_the_rounding_of_every_group),
        cmocka_unit_test(no_signed_sum_of_projections_is_longer_than_a_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
