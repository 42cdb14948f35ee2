/* Object `n % SLOTS` has the pictures `n % VARIANTS` and the label n of its last commit. */
#include "tests/faults/support/ledger.h"

#include <inttypes.h>

enum { SLOTS = 8, VARIANTS = 11 };

static pvdb_description *variants[VARIANTS];

typedef struct {
    char name[8], label[24];
} entry;

static entry entry_of(uint64_t commit)
{
    entry made;
    snprintf(made.name, sizeof made.name, "slot-%u", (unsigned)(commit % SLOTS));
    snprintf(made.label, sizeof made.label, "%" PRIu64, commit);
    return made;
}

static void write_entry(pvdb_txn *txn, uint64_t commit)
{
    const entry made = entry_of(commit);
    const pvdb_add_options options = {.mode = PVDB_ADD_REPLACE, .attributes.label = made.label};
    assert_ok(pvdb_object_add(NULL, txn, made.name, variants[commit % VARIANTS], &options));
    assert_ok(pvdb_object_update(txn, "slot-0", &(pvdb_attributes){.metadata = made.label}));
}

void ledger_create(const char *path)
{
    pvdb *const db = store_open(path, PVDB_OPEN_NEW);
    for (uint32_t index = 0; index < VARIANTS && !variants[index]; index++)
        variants[index] = thing_describe(db, (thing){index, 0, 2 + index % 5});
    pvdb_txn *const txn = begin_writing(db);
    for (uint64_t commit = 0; commit < SLOTS; commit++)
        write_entry(txn, commit);
    assert_ok(pvdb_txn_commit(txn));
    pvdb_close(db);
}

static uint64_t read_counter(pvdb_txn *txn)
{
    pvdb_object *object;
    assert_ok(pvdb_object_get(&object, txn, "slot-0"));
    const uint64_t counter = strtoull(object->metadata, NULL, 10);
    pvdb_object_free(object);
    return counter;
}

uint64_t ledger_advance(pvdb *db)
{
    pvdb_txn *const txn = begin_writing(db);
    const uint64_t commit = read_counter(txn) + 1;
    write_entry(txn, commit);
    assert_ok(pvdb_txn_commit(txn));
    return commit;
}

uint64_t ledger_verify(pvdb_txn *txn, uint32_t threads)
{
    const uint64_t counter = read_counter(txn);
    const pvdb_description *queries[SLOTS];
    pvdb_results *results[SLOTS];
    for (uint32_t age = 0; age < SLOTS; age++)
        queries[age] = variants[(counter - age) % VARIANTS];
    assert_ok(pvdb_search_batch(
        results, txn, queries, SLOTS,
        &(pvdb_query_options){.k = 1, .measure = PVDB_MEASURE_HAUSDORFF, .work.threads = threads}));
    for (uint32_t age = 0; age < SLOTS; age++) {
        const entry expected = entry_of(counter - age);
        assert_true(results[age]->count == 1 && results[age]->stats.objects == SLOTS);
        assert_true(results[age]->matches[0].distance == 0);
        assert_string_equal(results[age]->matches[0].name, expected.name);
        assert_string_equal(results[age]->matches[0].label, expected.label);
        pvdb_results_free(results[age]);
    }
    return counter;
}

uint64_t ledger_read(pvdb *db)
{
    pvdb_txn *const txn = begin_reading(db);
    const uint64_t counter = ledger_verify(txn, 1);
    pvdb_txn_end(txn);
    return counter;
}
