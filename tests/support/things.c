/* Painting, describing and adding made-up objects. */
#include "tests/support/things.h"

#include <math.h>
#include <stdio.h>

static void paint_discs(uint8_t *out, uint64_t seed, uint32_t count, double turn)
{
    for (uint32_t disc = 0; disc < count; disc++) {
        const uint64_t colour = random_next(&seed);
        const double angle = random_between(&seed, 0, 7) + turn;
        const double x = THING_SIDE * (0.5 + random_between(&seed, 0, 0.4) * sin(angle));
        const double y = random_between(&seed, 0, THING_SIDE);
        const double radius = random_between(&seed, 2, 7 + 2 * cos(angle));
        for (uint32_t row = 0; row < THING_SIDE; row++)
            for (uint32_t column = 0; column < THING_SIDE; column++)
                if ((column - x) * (column - x) + (row - y) * (row - y) < radius * radius)
                    memcpy(out + (size_t)(row * THING_SIDE + column) * 3, &colour, 3);
    }
}

void thing_paint(thing_pictures *out, thing which)
{
    assert_in_range(which.count, 0, THING_MAX_VIEWS);
    for (uint32_t index = 0; index < which.count; index++) {
        const uint32_t view = which.first + index;
        uint8_t *const bytes = memset(out->bytes[index], 0, sizeof out->bytes[index]);
        paint_discs(bytes, which.seed % 16, 5, view * 0.2);
        paint_discs(bytes, which.seed + 16, 2, view * 0.2);
        /* No two views have the same bytes. */
        memcpy(bytes, &(uint32_t[]){view, (uint32_t)which.seed}, 2 * sizeof(uint32_t));
        snprintf(out->names[index], sizeof out->names[index], "view-%u", view);
        out->pixels[index] = (pvdb_pixels){bytes, THING_SIDE, THING_SIDE, 3, 0};
        out->inputs[index] = (pvdb_input){.pixels = &out->pixels[index], .name = out->names[index]};
    }
}

pvdb_description *thing_describe(pvdb *db, thing which)
{
    thing_pictures pictures;
    pvdb_description *description;
    thing_paint(&pictures, which);
    assert_ok(
        pvdb_describe(&description, db, pictures.inputs, which.count, &(pvdb_work){.threads = 1}));
    return description;
}

pvdb_description *thing_describe_mesh(pvdb *db, uint64_t seed)
{
    enum { VERTICES = 18 };
    float positions[3 * VERTICES];
    uint32_t indices[VERTICES];
    uint64_t family = seed % 4;
    for (uint32_t at = 0; at < COUNT_OF(positions); at++)
        positions[at] = (float)(random_between(&family, -1, 1) + random_between(&seed, -0.3, 0.3));
    for (uint32_t at = 0; at < VERTICES; at++)
        indices[at] = at;
    const pvdb_triangles triangles = {positions, NULL, indices, VERTICES, VERTICES / 3};
    pvdb_description *description;
    assert_ok(pvdb_describe(&description, db, &(pvdb_input){.triangles = &triangles}, 1, NULL));
    return description;
}

pvdb_change thing_add(pvdb_txn *txn, pvdb *db, const char *name, thing which,
                      const pvdb_add_options *options)
{
    pvdb_description *const description = thing_describe(db, which);
    pvdb_outcome outcome;
    assert_ok(pvdb_object_add(&outcome, txn, name, description, options));
    pvdb_description_free(description);
    return outcome.change;
}

pvdb *thing_database(const char *name, const pvdb_settings *settings)
{
    pvdb *db;
    assert_ok(pvdb_open(&db, scratch_path("%s", name), PVDB_OPEN_NEW, settings));
    return db;
}

pvdb_txn *begin_reading(pvdb *db)
{
    pvdb_txn *txn;
    assert_ok(pvdb_read_begin(&txn, db));
    return txn;
}

pvdb_txn *begin_writing(pvdb *db)
{
    pvdb_txn *txn;
    assert_ok(pvdb_write_begin(&txn, db));
    return txn;
}

void assert_same_matches(const pvdb_results *found, const pvdb_results *expected)
{
    assert_int_equal(found->count, expected->count);
    for (size_t rank = 0; rank < found->count; rank++) {
        assert_string_equal(found->matches[rank].name, expected->matches[rank].name);
        assert_true(found->matches[rank].distance == expected->matches[rank].distance);
    }
}
