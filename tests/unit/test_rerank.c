/* Re-ranking: its effect on a pool, and what the search calls promise about it. */
#include "index/rerank.h"
#include "tests/support/points.h"

#include <stdio.h>
#include <stdlib.h>

enum { MESHES = 130, PHOTOS = 24, OBJECTS = MESHES + PHOTOS };

/* Objects on a line: a crowd of 30 to the query's left, and a loose row of 10 that it belongs to.
 */
static void a_shared_neighbourhood_outweighs_a_shorter_distance(void **state)
{
    enum { CROWD = 30, COUNT = CROWD + 10 };
    neighbour_list lists[COUNT];
    const neighbour_list *pool_lists[COUNT];
    int32_t places[COUNT + 1]; /* by id; the query has none, and lies at 0 */
    for (int32_t id = 1; id <= COUNT; id++)
        places[id] = id <= CROWD ? -5000 - id : 700 * (id - CROWD);
    hit *pool = NULL;
    ranking nearest = {0};
    for (uint64_t from = 1; from <= COUNT + 1; from++) {
        ranking_free(&nearest);
        ranking_init(&nearest, COUNT, UINT32_MAX);
        for (uint64_t id = 1; id <= COUNT; id++) {
            const uint32_t apart = (uint32_t)abs(places[id] - (from > COUNT ? 0 : places[from]));
            if (id != from)
                assert_ok(ranking_offer(&nearest, &(hit){.distance = apart, .name = "", .id = id}));
        }
        ranking_finish(&pool, &nearest);
        for (size_t place = 0; from <= COUNT && place < RERANK_NEIGHBOURS; place++) {
            lists[from - 1].ids[place] = pool[place].id;
            lists[from - 1].distances[place] = pool[place].distance;
            lists[from - 1].count = RERANK_NEIGHBOURS;
        }
    }
    assert_true(pool[7].id <= CROWD);
    for (size_t member = 0; member < COUNT; member++)
        pool_lists[member] = &lists[pool[member].id - 1];
    assert_ok(rerank_pool(pool, pool_lists, COUNT, 0, &(metric){0}));
    ranking_finish(&pool, &nearest);
    for (size_t rank = 0; rank < COUNT; rank++) {
        const uint32_t plain = (uint32_t)abs(places[pool[rank].id]);
        assert_int_equal(pool[rank].id > CROWD, rank < COUNT - CROWD);
        assert_in_range(pool[rank].distance, plain / 5 - 1, plain);
    }
    ranking_free(&nearest);
}

static const char *name_of(uint32_t number)
{
    static char name[16];
    snprintf(name, sizeof name, "%u", number);
    return name;
}

typedef struct {
    pvdb *db;
    pvdb_description *objects[OBJECTS];
} fixture;

static void add(pvdb_txn *txn, const fixture *self, uint32_t number)
{
    const pvdb_add_options options = {.attributes.label = number % 3 ? "many" : "few"};
    assert_ok(pvdb_object_add(NULL, txn, name_of(number), self->objects[number], &options));
}

static int set_up(void **state)
{
    static fixture self;
    self.db = thing_database("rerank.db", &(pvdb_settings){.no_sources = true});
    pvdb_txn *const txn = begin_writing(self.db);
    for (uint32_t number = 0; number < OBJECTS; number++) {
        self.objects[number] = number < MESHES ? thing_describe_mesh(self.db, number)
                                               : thing_describe(self.db, (thing){number, 0, 3});
        add(txn, &self, number);
    }
    assert_ok(pvdb_txn_commit(txn));
    *state = &self;
    return 0;
}

static int tear_down(void **state)
{
    fixture *const self = *state;
    for (size_t number = 0; number < OBJECTS; number++)
        pvdb_description_free(self->objects[number]);
    pvdb_close(self->db);
    return 0;
}

static pvdb_results *reranked(pvdb_txn *txn, const pvdb_description *query,
                              pvdb_query_options options)
{
    pvdb_results *results;
    options.rerank = true;
    assert_ok(pvdb_search(&results, txn, query, &options));
    return results;
}

/* Frees `found`. */
static void assert_begins(const pvdb_results *all, pvdb_results *found, size_t count)
{
    assert_same_matches(found,
                        &(pvdb_results){.matches = all->matches, .count = MIN(count, all->count)});
    pvdb_results_free(found);
}

static void the_order_is_the_scans_for_any_k(void **state)
{
    const fixture *const self = *state;
    pvdb_txn *const txn = begin_reading(self->db);
    static const uint64_t counts[] = {1, 10, RERANK_POOL, RERANK_POOL + 1, 1000};
    for (uint32_t number = 3; number < OBJECTS; number += 45) {
        const pvdb_description *const query = self->objects[number];
        pvdb_results *const all =
            reranked(txn, query, (pvdb_query_options){.k = 1000, .pruning = PVDB_SCAN});
        assert_int_equal(all->count, number < MESHES ? MESHES : PHOTOS);
        assert_string_equal(all->matches[0].name, name_of(number));
        for (size_t index = 0; index < COUNT_OF(counts); index++)
            assert_begins(all, reranked(txn, query, (pvdb_query_options){.k = counts[index]}),
                          counts[index]);

        pvdb_results *plain;
        assert_ok(pvdb_search(&plain, txn, query, &(pvdb_query_options){.k = 1000}));
        assert_true(all->matches[1].distance < plain->matches[1].distance);
        for (size_t rank = RERANK_POOL; rank < all->count; rank++)
            assert_true(all->matches[rank].distance == plain->matches[rank].distance);
        pvdb_results_free(plain);
        pvdb_results_free(all);
    }
    pvdb_txn_end(txn);
}

/* It spans two rounds, and changes between meshes and photos. */
static void a_batch_equals_single_searches_for_less_work(void **state)
{
    enum { COUNT = 2 * OBJECTS };
    const fixture *const self = *state;
    pvdb_txn *const txn = begin_reading(self->db);
    const pvdb_description *queries[COUNT];
    pvdb_results *results[COUNT];
    for (size_t index = 0; index < COUNT; index++)
        queries[index] = self->objects[index % OBJECTS];
    assert_ok(pvdb_search_batch(results, txn, queries, COUNT,
                                &(pvdb_query_options){.rerank = true, .brief = true}));
    uint64_t distances = 0;
    for (size_t index = 0; index < COUNT; index++) {
        if (index % 23 == 0)
            assert_begins(results[index], reranked(txn, queries[index], (pvdb_query_options){0}),
                          10);
        distances += index < MESHES ? results[index]->stats.distances : 0;
        pvdb_results_free(results[index]);
    }
    assert_in_range(distances, 1, 2 * MESHES * MESHES);
    pvdb_txn_end(txn);
}

/* A stored query, and objects that a filter leaves out, are as if they had been removed. */
static void only_the_objects_that_take_part_matter(void **state)
{
    const fixture *const self = *state;
    pvdb_txn *const txn = begin_writing(self->db);
    pvdb_description *stored;
    assert_ok(pvdb_description_load(&stored, txn, "1"));
    pvdb_results *const whole = reranked(txn, stored, (pvdb_query_options){.k = 50});
    pvdb_results *const filtered =
        reranked(txn, stored, (pvdb_query_options){.k = 50, .label = "many"});

    assert_ok(pvdb_object_remove(txn, "1"));
    for (uint32_t number = 0; number < MESHES; number += 3)
        assert_ok(pvdb_object_remove(txn, name_of(number)));
    assert_begins(filtered, reranked(txn, self->objects[1], (pvdb_query_options){.k = 50}), 50);
    for (uint32_t number = 0; number < MESHES; number += 3)
        add(txn, self, number);
    assert_begins(whole, reranked(txn, self->objects[1], (pvdb_query_options){.k = 50}), 50);
    assert_begins(whole, reranked(txn, stored, (pvdb_query_options){.label = "none"}), 0);

    pvdb_results_free(whole);
    pvdb_results_free(filtered);
    pvdb_description_free(stored);
    pvdb_txn_end(txn);
}

static void a_large_collection_costs_one_search(void **state)
{
    pvdb *const db = thing_database("large.db", &point_settings);
    pvdb_txn *const txn = begin_writing(db);
    for (uint64_t seed = 0; seed < 2400; seed++)
        points_add(txn, seed, 1);
    pvdb_description *const query = points_describe(9999, 1);
    pvdb_results *const all = reranked(txn, query,
                                       (pvdb_query_options){.k = 500, .pruning = PVDB_SCAN}),
                        *plain;
    assert_in_range(all->stats.compared, 2400, 2400 + 100 * 200);
    assert_begins(all, reranked(txn, query, (pvdb_query_options){0}), 10);
    assert_ok(pvdb_search(&plain, txn, query, NULL));
    assert_true(all->matches[0].distance < plain->matches[0].distance);
    pvdb_results_free(plain);
    pvdb_results_free(all);
    pvdb_description_free(query);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_neighbourhood_outweighs_a_shorter_distance),
        cmocka_unit_test(the_order_is_the_scans_for_any_k),
        cmocka_unit_test(a_batch_equals_single_searches_for_less_work),
        cmocka_unit_test(only_the_objects_that_take_part_matter),
        cmocka_unit_test(a_large_collection_costs_one_search),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
