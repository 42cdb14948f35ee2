/* Small made-up objects and databases of them, for tests of the index and the storage. */
#ifndef PIVOTDB_TEST_THINGS_H
#define PIVOTDB_TEST_THINGS_H

#include "db/pivotdb.h"
#include "tests/support/support.h"

enum { THING_SIDE = 24, THING_MAX_VIEWS = 64 };

/* Views `first` to `first + count - 1` of the object with this seed. Neighbouring views look alike,
 * and so do objects whose seeds agree modulo 16. */
typedef struct {
    uint64_t seed;
    uint32_t first, count;
} thing;

typedef struct {
    uint8_t bytes[THING_MAX_VIEWS][THING_SIDE * THING_SIDE * 3];
    pvdb_pixels pixels[THING_MAX_VIEWS];
    char names[THING_MAX_VIEWS][16];
    pvdb_input inputs[THING_MAX_VIEWS];
} thing_pictures;

void thing_paint(thing_pictures *out, thing which);
pvdb_description *thing_describe(pvdb *db, thing which);

/* A mesh of a few random triangles. */
pvdb_description *thing_describe_mesh(pvdb *db, uint64_t seed);

/* `options` may be NULL. */
pvdb_change thing_add(pvdb_txn *txn, pvdb *db, const char *name, thing which,
                      const pvdb_add_options *options);

/* A new database in the scratch folder. `settings` may be NULL. */
pvdb *thing_database(const char *name, const pvdb_settings *settings);

pvdb_txn *begin_reading(pvdb *db);
pvdb_txn *begin_writing(pvdb *db);

/* The same names and distances, in the same order. */
void assert_same_matches(const pvdb_results *found, const pvdb_results *expected);

#endif
