/* The descriptor `depth`: its invariance, its distance and its bounds. */
#include "descriptors/depth/depth.h"
#include "descriptors/depth/form.h"
#include "tests/support/solids.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

enum {
    EVERY_CHANGE = COPY_PLACED | COPY_MIRRORED | COPY_SUBDIVIDED | COPY_RESAVED,
    COPY_DISTANCE = 340 /* 0.2 as users see it */
};

/* Frees the mesh. */
static depth_form form_of(mesh shape)
{
    posed_mesh *subject;
    depth_form form;
    assert_ok(posed_mesh_create(&subject, &shape));
    assert_ok(depth_descriptor.shape->extract((uint8_t *)&form, subject));
    posed_mesh_free(subject);
    mesh_free(&shape);
    return form;
}

static _Alignas(PROBE_ALIGNMENT) uint8_t probe[sizeof(depth_probe)];

/* Leaves the probe of `a`. */
static uint32_t distance(const depth_form *a, const depth_form *b)
{
    depth_descriptor.prepare(probe, (const uint8_t *)a);
    return depth_descriptor.shape->distance(probe, (const uint8_t *)b, 0, UINT32_MAX);
}

static void copies_of_parts_stay_close(void **state)
{
    for (uint64_t seed = 0; seed < 12 * (uint64_t)PART_KINDS; seed++) {
        const mesh part = solid_part(seed % PART_KINDS, seed);
        const depth_form copy = form_of(solid_copy(&part, EVERY_CHANGE, seed)), own = form_of(part);
        const depth_form other = form_of(solid_part((seed + 4) % PART_KINDS, seed));
        if (distance(&copy, &own) > COPY_DISTANCE || distance(&copy, &other) < 2 * COPY_DISTANCE)
            FAIL_TEST("%s %u: %u from its copy, %u from another part",
                      part_names[seed % PART_KINDS], (uint32_t)seed, distance(&copy, &own),
                      distance(&copy, &other));
    }
}

/* The signs of the axes come out at random, so the copies go through the reversals. */
static void copies_of_uneven_shapes_stay_close(void **state)
{
    for (uint64_t seed = 0; seed < 64; seed++) {
        const mesh scrap = solid_scrap(seed);
        const uint32_t changes = EVERY_CHANGE ^ (seed % 2 ? COPY_MIRRORED : 0);
        const depth_form copy = form_of(solid_copy(&scrap, changes, seed)), own = form_of(scrap);
        assert_in_range(distance(&copy, &own), 0, COPY_DISTANCE / 2);
    }
}

/* The value for a place and direction in space, as the form's comments define it. `place` runs from
 * 0 to 3 on each axis, and on the axis that is looked along it is 3 for the front and 0 for the
 * back. */
static int32_t value_at(const depth_form *form, size_t frame, size_t axis, const size_t place[3],
                        const int32_t direction[3])
{
    static const uint8_t bins[3][3] = {{5, 6, 7}, {4, 0, 0}, {3, 2, 1}};
    const size_t u = (axis + 1) % 3, v = (axis + 2) % 3, right = place[u] / 2, lower = place[v] / 2;
    const size_t cell = 2 * MIN(place[v], 3 - place[v]) + MIN(place[u], 3 - place[u]);
    return form->corners[axis][(place[axis] == 0) | right << 1 | lower << 2]
        .bins[cell][frame][bins[1 + (lower ? -direction[v] : direction[v])]
                               [1 + (right ? -direction[u] : direction[u])]];
}

static uint32_t turned_distance(const depth_form *a, const depth_form *b, size_t frame,
                                size_t order, size_t flips)
{
    static const int32_t steps[8] = {1, 1, 0, -1, -1, -1, 0, 1};
    size_t to[3];
    for (size_t i = 0; i < 3; i++)
        to[i] = (order + (order < 3 ? i : 3 - i)) % 3;
    uint32_t sum = 0;
    for (size_t value = 0; value < 6 * (size_t)GRADIENT_VALUES; value++) {
        const size_t axis = value / 256, u = (axis + 1) % 3, v = (axis + 2) % 3;
        size_t place[3], turned_place[3];
        int32_t direction[3] = {0}, turned_direction[3];
        place[axis] = value / 128 % 2 * 3, place[u] = value / 32 % 4, place[v] = value / 8 % 4;
        direction[u] = steps[value % 8], direction[v] = steps[(value + 2) % 8];
        for (size_t i = 0; i < 3; i++) {
            turned_place[to[i]] = flips >> i & 1 ? 3 - place[i] : place[i];
            turned_direction[to[i]] = flips >> i & 1 ? -direction[i] : direction[i];
        }
        sum += (uint32_t)abs(value_at(a, frame, axis, place, direction) -
                             value_at(b, frame, to[axis], turned_place, turned_direction));
    }
    return sum;
}

static void the_distance_is_the_least_over_frames_and_turns(void **state)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        const depth_form a = form_of(solid_scrap(seed)), b = form_of(solid_scrap(seed + 100));
        uint32_t least = UINT32_MAX;
        for (size_t turn = 0; turn < 48 * (size_t)FRAME_COUNT; turn++) {
            const uint32_t sum = turned_distance(&a, &b, turn / 48, turn / 8 % 6, turn % 8);
            least = MIN(least, sum);
        }
        FOR_EACH_SIMD_LEVEL (level) {
            assert_int_equal(distance(&a, &b), least);
            assert_int_equal(distance(&b, &a), least);
        }
    }
}

/* Shims are flat, so their values are large enough for the sums to stop at 255. */
static void the_bounds_are_safe_and_close(void **state)
{
    enum { COUNT = 37, WORDS = sizeof(depth_summary) / WORD_BYTES };
    const shape_methods *const methods = depth_descriptor.shape;
    static depth_form forms[COUNT];
    static uint8_t sketches[COUNT][sizeof(depth_sketch)],
        columns[WORDS * COUNT + WORD_LANES][WORD_BYTES];
    for (size_t index = 0; index < COUNT; index++) {
        forms[index] =
            form_of(index % 2 ? solid_scrap(index) : solid_part(index % PART_KINDS, index));
        uint8_t summary[WORDS][WORD_BYTES];
        methods->sketch(sketches[index], (const uint8_t *)&forms[index]);
        methods->summarise(summary[0], (const uint8_t *)&forms[index]);
        for (size_t word = 0; word < WORDS; word++)
            memcpy(columns[word * COUNT + index], summary[word], WORD_BYTES);
    }
    FOR_EACH_SIMD_LEVEL (level) {
        double by_summaries = 0, by_sketches = 0, whole = 0;
        for (size_t from = 0; from < COUNT; from++) {
            uint32_t bounds[ROUND_UP(COUNT, WORD_LANES)];
            assert_int_equal(distance(&forms[from], &forms[from]), 0);
            methods->summary_bounds(bounds, probe, (word_columns){columns[0], COUNT}, (span){0});
            for (size_t to = 0; to < COUNT; to++) {
                const uint32_t full = distance(&forms[from], &forms[to]);
                const uint32_t bound = methods->sketch_bound(probe, sketches[to], UINT32_MAX);
                assert_in_range(bound, bounds[to], full);
                by_summaries += bounds[to], by_sketches += bound, whole += full;
            }
        }
        assert_true(by_summaries > 0.7 * whole && by_sketches > 0.9 * whole);
    }
}

static void every_level_extracts_the_same(void **state)
{
    for (part_kind kind = 0; kind < PART_KINDS; kind++) {
        mesh part = solid_part(kind, 2);
        const depth_form expected = form_of(solid_copy(&part, EVERY_CHANGE, 2));
        FOR_EACH_SIMD_LEVEL (level) {
            const depth_form form = form_of(solid_copy(&part, EVERY_CHANGE, 2));
            assert_memory_equal(&form, &expected, sizeof form);
        }
        mesh_free(&part);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_of_parts_stay_close),
        cmocka_unit_test(copies_of_uneven_shapes_stay_close),
        cmocka_unit_test(the_distance_is_the_least_over_frames_and_turns),
        cmocka_unit_test(the_bounds_are_safe_and_close),
        cmocka_unit_test(every_level_extracts_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
