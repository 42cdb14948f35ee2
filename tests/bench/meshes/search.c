/* Default queries among 100,000 hybrids, against the scan. Describing them takes minutes, so the
 * descriptions are kept in BENCH_DATA, in batches named after the first description's content. */
#include "base/parallel.h"
#include "tests/bench/meshes/hybrids.h"
#include "tests/bench/meshes/meshes.h"
#include "tests/support/things.h"

#include <xxhash.h>

enum { OBJECTS = 100000, BATCH = 1000, QUERIES = 200, RERANKED_QUERIES = 5 };

typedef struct {
    mesh_list parents;
    size_t first;
    pvdb_bytes encoded[BATCH];
} batch;

static pvdb_description *describe_hybrid(mesh_list parents, size_t number)
{
    mesh shape = hybrid_of(parents.meshes, parents.count, number);
    pvdb_description *const description = describe_triangles(&shape);
    mesh_free(&shape);
    return description;
}

static status encode_hybrid(void *context, size_t index, uint32_t worker)
{
    batch *const self = context;
    pvdb_description *const description = describe_hybrid(self->parents, self->first + index);
    const status result = pvdb_description_encode(&self->encoded[index], description, false);
    pvdb_description_free(description);
    return result;
}

static buffer encoded_batch(mesh_list parents, size_t first)
{
    batch job = {.parents = parents, .first = first};
    assert_ok(encode_hybrid(&job, 0, 0));
    const file_path path =
        cache_path("hybrids/%016llx",
                   (unsigned long long)XXH3_64bits(job.encoded[0].data, job.encoded[0].size));
    pvdb_bytes_free(&job.encoded[0]);

    buffer all = {0};
    if (file_exists(&path)) {
        assert_ok(buffer_read_file(&all, path.text, SIZE_MAX / 2));
        return all;
    }
    assert_ok(parallel_for(BATCH, parallel_threads(0), encode_hybrid, &job));
    for (size_t index = 0; index < BATCH; index++) {
        buffer_put_sized(&all, (span){job.encoded[index].data, job.encoded[index].size});
        pvdb_bytes_free(&job.encoded[index]);
    }
    assert_ok(buffer_status(&all));
    cache_write(&path, buffer_span(&all));
    return all;
}

static void add_batch(pvdb *db, mesh_list parents, size_t first)
{
    buffer all = encoded_batch(parents, first);
    reader in = {buffer_span(&all), false};
    pvdb_txn *const txn = begin_writing(db);
    for (size_t index = 0; index < BATCH; index++) {
        const span bytes = reader_sized(&in);
        pvdb_description *description;
        assert_ok(pvdb_description_decode(&description, (pvdb_bytes){bytes.data, bytes.size}));
        add_numbered(txn, first + index, description);
    }
    assert_ok(pvdb_txn_commit(txn));
    buffer_free(&all);
}

typedef struct {
    pvdb_results *results[QUERIES];
    double seconds, sketched, compared; /* means over the queries */
    double median;
} query_times;

/* Each query is timed on its second run through them all, when the map is warm. */
static query_times time_queries(pvdb_txn *txn, pvdb_description *const *queries, size_t count,
                                pvdb_query_options how)
{
    query_times out = {0};
    double seconds[QUERIES];
    how.work.threads = 1;
    for (size_t step = 0; step < 2 * count; step++) {
        const size_t index = step < count ? step : step - count;
        pvdb_results **const results = &out.results[index];
        pvdb_results_free(*results);
        const double start = seconds_used();
        assert_ok(pvdb_search(results, txn, queries[index], &how));
        seconds[index] = seconds_used() - start;
        if (step >= count) {
            out.seconds += seconds[index] / (double)count;
            out.sketched += (double)(*results)->stats.sketched / (double)count;
            out.compared += (double)(*results)->stats.compared / (double)count;
        }
    }
    out.median = median(seconds, count);
    return out;
}

static void print_timing(const char *name, query_times *measured, const query_times *scan)
{
    printf("| %s | %.2f | %.1f | %.2f | %.1f | %.0f | %.0f |\n", name, 1e3 * measured->seconds,
           scan->seconds / measured->seconds, 1e3 * measured->median,
           scan->median / measured->median, measured->sketched, measured->compared);
    for (size_t index = 0; index < QUERIES; index++)
        pvdb_results_free(measured->results[index]);
}

static double recall_of(const query_times *found, const query_times *exact)
{
    size_t common = 0, all = 0;
    for (size_t index = 0; index < QUERIES; index++) {
        const pvdb_results *const given = found->results[index], *const truth =
                                                                     exact->results[index];
        for (size_t rank = 0; rank < truth->count; rank++, all++)
            for (size_t other = 0; other < given->count; other++)
                common += strcmp(truth->matches[rank].name, given->matches[other].name) == 0;
    }
    return (double)common / (double)all;
}

static void run_queries(pvdb_txn *txn, mesh_list parents)
{
    pvdb_description *queries[QUERIES];
    for (size_t index = 0; index < QUERIES; index++)
        queries[index] = describe_hybrid(parents, OBJECTS + index);
    query_times scan =
        time_queries(txn, queries, QUERIES, (pvdb_query_options){.pruning = PVDB_SCAN});
    query_times pruned = time_queries(txn, queries, QUERIES, (pvdb_query_options){0});
    query_times reranked =
        time_queries(txn, queries, RERANKED_QUERIES, (pvdb_query_options){.rerank = true});
    for (size_t index = 0; index < QUERIES; index++)
        assert_same_matches(pruned.results[index], scan.results[index]);
    print_table(
        "Among 100,000 meshes",
        "Query | Mean, ms | Scan ÷ this | Median, ms | Scan ÷ this | Sketches read | Distances");
    print_timing("default", &pruned, &scan);
    print_timing("`--rerank`", &reranked, &scan);
    static const double recalls[] = {0.9, 0.95, 0.99};
    for (size_t index = 0; index < COUNT_OF(recalls); index++) {
        char name[64];
        query_times rough =
            time_queries(txn, queries, QUERIES, (pvdb_query_options){.recall = recalls[index]});
        snprintf(name, sizeof name, "`--recall %g`, giving %.3f", recalls[index],
                 recall_of(&rough, &scan));
        print_timing(name, &rough, &scan);
    }
    print_timing("`--scan`", &scan, &scan);
    for (size_t index = 0; index < QUERIES; index++)
        pvdb_description_free(queries[index]);
}

void section_search(mesh_list models)
{
    const mesh_list parents = {allocate(models.count, sizeof(mesh)), models.count};
    for (size_t index = 0; index < models.count; index++)
        parents.meshes[index] = hybrid_parent(&models.meshes[index]);
    pvdb *const db = thing_database("hybrids.db", &(pvdb_settings){.no_sources = true});
    for (size_t first = 0; first < OBJECTS; first += BATCH)
        add_batch(db, parents, first);

    pvdb_txn *const txn = begin_reading(db);
    run_queries(txn, parents);
    pvdb_txn_end(txn);
    pvdb_close(db);
    for (size_t index = 0; index < parents.count; index++)
        mesh_free(&parents.meshes[index]);
    free(parents.meshes);
}
