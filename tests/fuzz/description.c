/* An encoded description. Whatever decodes can be stored and searched with, exactly. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/stores.h"

static pvdb *db;

static void add_seeds(pvdb_description *description)
{
    for (uint32_t with_sources = 0; with_sources < 2; with_sources++) {
        pvdb_bytes encoded;
        assert_ok(pvdb_description_encode(&encoded, description, with_sources));
        fuzz_add_seed((span){encoded.data, encoded.size});
        pvdb_bytes_free(&encoded);
    }
    pvdb_description_free(description);
}

void fuzz_seeds(void)
{
    pvdb *const richer = thing_database("richer.db", NULL);
    db = store_make("fuzz.db", &(pvdb_settings){.pivots = 2, .no_sources = true}, 3, 2);
    add_seeds(thing_describe(richer, (thing){1, 0, 1}));
    add_seeds(thing_describe(richer, (thing){2, 0, 3}));
    add_seeds(thing_describe_mesh(db, 3));
    pvdb_close(richer);
}

static void require_exact(pvdb_txn *txn, const pvdb_description *query)
{
    pvdb_results *pruned, *scanned;
    const status result = pvdb_search(&pruned, txn, query, &(pvdb_query_options){.k = 2});
    FUZZ_REQUIRE(result == pvdb_search(&scanned, txn, query,
                                       &(pvdb_query_options){.k = 2, .pruning = PVDB_SCAN}));
    FUZZ_REQUIRE(result != PVDB_OK || pruned->count == scanned->count);
    for (size_t index = 0; result == PVDB_OK && index < pruned->count; index++)
        FUZZ_REQUIRE(pruned->matches[index].distance == scanned->matches[index].distance);
    pvdb_results_free(pruned);
    pvdb_results_free(scanned);
}

void fuzz_one(span input)
{
    pvdb_description *description;
    const status result =
        pvdb_description_decode(&description, (pvdb_bytes){input.data, input.size});
    FUZZ_REQUIRE(result == PVDB_OK || result == PVDB_BAD_INPUT || result == PVDB_INCOMPATIBLE);
    if (result != PVDB_OK)
        return;
    pvdb_txn *const txn = begin_writing(db);
    const status added = pvdb_object_add(NULL, txn, "new", description, NULL);
    FUZZ_REQUIRE(added == PVDB_OK || added == PVDB_INCOMPATIBLE);
    require_exact(txn, description);
    pvdb_txn_end(txn);
    pvdb_description_free(description);
}
