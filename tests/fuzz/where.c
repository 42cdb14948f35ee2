/* A filter expression. It gives the same answer from stored columns as from records. */
#include "db/filter/filter.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/things.h"

#include <stdio.h>

enum { OBJECTS = 4, WITH_COLUMNS = 20 };

static pvdb *databases[2];
static pvdb_txn *snapshots[2];

/* Only the first few objects have metadata, and a database of so few has no columns. */
static pvdb_txn *snapshot_of(pvdb *db, uint32_t count)
{
    static const char *const metadata[OBJECTS] = {
        "{\"a\": 1, \"b\": \"x\", \"c\": [1, \"2\", {\"d\": null}]}",
        "{\"a\": \"1.50\", \"b\": \"\\u00c9\u00e9_%\", \"c\": true}",
        "{\"a\": 18446744073709551615, \"b\": \"\", \"c\": {\"d\": -1e300}}", "[7]"};
    pvdb_txn *const txn = begin_writing(db);
    for (uint32_t index = 0; index < count; index++) {
        char name[16];
        snprintf(name, sizeof name, "o%u", index);
        thing_add(txn, db, name, (thing){1, 0, 1},
                  &(pvdb_add_options){
                      .attributes = {.label = index % 2 ? "cup" : NULL,
                                     .metadata = index < OBJECTS ? metadata[index] : NULL}});
    }
    assert_ok(pvdb_txn_commit(txn));
    return begin_reading(db);
}

void fuzz_seeds(void)
{
    databases[0] = thing_database("records.db", NULL);
    databases[1] = thing_database("columns.db", NULL);
    snapshots[0] = snapshot_of(databases[0], OBJECTS);
    snapshots[1] = snapshot_of(databases[1], WITH_COLUMNS);
    fuzz_add_text("a < 20 and label in ('cup', 'mug') or not (b like '%\u00e9_!%' escape '!')");
    fuzz_add_text("meta.\"c\".d is not null or a not between -1.5e3 and 18446744073709551615");
    fuzz_add_text("c is true and a <> c or \u2018x\u2019 in b or name ilike 'O%_' and 1 = '1'");
}

void fuzz_one(span input)
{
    char *const where = strndup(input.size ? (const char *)input.data : "", input.size);
    id_set from_records, from_columns;
    const status result = filter_where(&from_records, snapshots[0], where);
    FUZZ_REQUIRE(result == PVDB_OK || result == PVDB_INVALID || result == PVDB_LIMIT);
    FUZZ_REQUIRE(result == PVDB_OK || !strchr(error_message(), '\n'));
    FUZZ_REQUIRE(result == filter_where(&from_columns, snapshots[1], where));
    for (uint64_t id = 1; result == PVDB_OK && id <= OBJECTS; id++)
        FUZZ_REQUIRE(id_set_has(&from_records, id) == id_set_has(&from_columns, id));
    id_set_free(&from_records);
    id_set_free(&from_columns);
    free(where);
}
