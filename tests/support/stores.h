/* Whole databases, for tests of upkeep and of faults: filling, comparing and damaging them. */
#ifndef PIVOTDB_TEST_STORES_H
#define PIVOTDB_TEST_STORES_H

#include "db/storage/table.h"
#include "tests/support/things.h"

/* A new database of "photo-0" and on, with 2 to 8 views and some sources in common, and of "mesh-0"
 * and on. Some have a label, tags and metadata. */
pvdb *store_make(const char *name, const pvdb_settings *settings, uint32_t photos, uint32_t meshes);

/* Adds a photographed object and removes it, so that no table is empty. */
void store_leave_gap(pvdb *db);

/* The description of a thing for a database with these vectors. They are noise from its seed. */
#define STORE_VECTORS "own:48"
pvdb_description *store_describe(pvdb *db, thing which);

pvdb *store_open(const char *path, pvdb_open_mode mode);

/* The caller frees it. */
buffer store_export(pvdb *db);

/* A file descriptor from which these bytes can be read. */
int file_of_bytes(span bytes);

/* A hash of the export, so of all that a database holds. 0 if there is no such file. */
uint64_t store_digest(pvdb *db);
uint64_t store_digest_at(const char *path);

/* What pvdb_check reports, a line "object: message" each. Valid until the next call. */
const char *store_problems(const char *path);

#define assert_sound(path) assert_string_equal(store_problems(path), "")

#define assert_problem(path, words)                                                                \
    do {                                                                                           \
        const char *const problems = store_problems(path);                                         \
        if (!strstr(problems, (words)))                                                            \
            FAIL_TEST("\"%s\" does not mention \"%s\"", problems, (words));                        \
    } while (0)

/* Copies the key and the value, with its checksum, of a table's record with this place. */
void store_record_at(buffer *key, buffer *value, const pvdb_txn *txn, table which, uint64_t place);

/* Inverts bits of one byte of a record, counted modulo its size. With `seal` its checksum is made
 * right again, as a fault in the writing code would leave it. */
typedef struct {
    table table;
    uint64_t place, byte;
    uint8_t bits;
    bool seal;
} record_change;

#define LAST_BYTE UINT64_MAX

void store_change_record(pvdb *db, record_change change);

/* Makes it look as if another version had extracted this descriptor, or with NULL had framed. */
void store_outdate(pvdb *db, const char *descriptor_name);

/* Runs searches of several kinds, and gives the first failure. */
status store_search_all_ways(pvdb_txn *txn, const pvdb_description *query);

off_t file_length(const char *path);

#endif
