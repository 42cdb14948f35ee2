/* Timed queries, each checked against the scan.
 *
 * Scanning a million objects for every query takes minutes, so the scans' answers are cached. The
 * first few are always done again, to time them, and if those differ then so are the rest. */
#include "tests/bench/speed/speed.h"

enum { TIMED_SCANS = 3 };

const workload workloads[WORKLOAD_COUNT] = {
    [WORKLOAD_HAUSDORFF] = {"Hausdorff", PVDB_MEASURE_HAUSDORFF, false},
    [WORKLOAD_MEAN] = {"mean", PVDB_MEASURE_MEAN, false},
    [WORKLOAD_PHOTO] = {"one photo", PVDB_MEASURE_MEAN, true}};

/* Frees the results. */
static answer answer_of(pvdb_results *results)
{
    answer found = {0};
    if (results->count != NEAREST)
        errx(1, "a query gave %zu results", results->count);
    for (size_t i = 0; i < NEAREST; i++) {
        found.indices[i] = strtoull(results->matches[i].name, NULL, 10);
        found.distances[i] = results->matches[i].distance;
    }
    pvdb_results_free(results);
    return found;
}

static bool answers_equal(const answer *a, const answer *b, size_t count)
{
    return span_equal((span){(const uint8_t *)a, count * sizeof *a},
                      (span){(const uint8_t *)b, count * sizeof *b});
}

static answer scan(const trial *self, pvdb_txn *txn, size_t query, uint32_t threads)
{
    pvdb_query_options how = self->options;
    how.pruning = PVDB_SCAN;
    how.work.threads = threads;
    pvdb_results *results;
    MUST(pvdb_search(&results, txn, self->queries[query], &how));
    return answer_of(results);
}

static bool recall_scans(trial *self, const file_path *path)
{
    buffer file = {0};
    const bool usable = buffer_read_file(&file, path->text, SIZE_MAX) == STATUS_OK &&
                        file.size == sizeof self->expected &&
                        answers_equal((const answer *)file.data, self->expected, TIMED_SCANS);
    if (usable)
        memcpy(self->expected, file.data, file.size);
    buffer_free(&file);
    return usable;
}

void trial_begin(trial *out, pvdb_txn *txn, collection cached, const workload *kind)
{
    const catalogue asking =
        catalogue_of_queries(cached.from.seed, kind->one_view ? 1 : cached.from.views);
    out->kind = kind;
    out->options = (pvdb_query_options){.k = NEAREST, .measure = kind->measure, .work.threads = 1};
    out->queries = catalogue_read(asking, 0, QUERY_COUNT);

    double seconds[TIMED_SCANS];
    for (size_t query = 0; query < TIMED_SCANS; query++) {
        const double start = now();
        out->expected[query] = scan(out, txn, query, 1);
        seconds[query] = now() - start;
    }
    out->scan_seconds = median(seconds, TIMED_SCANS);

    const file_path path = cache_path("scans/seed-%u-views-%u-%zu-%td", cached.from.seed,
                                      cached.from.views, cached.count, kind - workloads);
    if (cached.count && recall_scans(out, &path))
        return;
    for (size_t query = TIMED_SCANS; query < QUERY_COUNT; query++)
        out->expected[query] = scan(out, txn, query, 0);
    if (cached.count)
        cache_write(&path, (span){(const uint8_t *)out->expected, sizeof out->expected});
}

void trial_end(trial *self)
{
    descriptions_free(self->queries, QUERY_COUNT);
}

void trial_check(const trial *self, size_t query, pvdb_results *results)
{
    const answer found = answer_of(results);
    if (!answers_equal(&found, &self->expected[query], 1))
        errx(1, "%s query %zu: the answer is not that of the scan", self->kind->name, query);
}

timing trial_run(const trial *self, pvdb_txn *txn)
{
    double (*const clock)(void) = self->options.work.threads == 1 ? now : wall_clock;
    double seconds[2 * QUERY_COUNT];
    timing found = {0};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        pvdb_results *results;
        const double start = clock();
        MUST(pvdb_search(&results, txn, self->queries[i % QUERY_COUNT], &self->options));
        seconds[i] = clock() - start;
        if (i < QUERY_COUNT) {
            found.sketched += (double)results->stats.sketched / QUERY_COUNT;
            found.compared += (double)results->stats.compared / QUERY_COUNT;
            found.distances += (double)results->stats.distances / QUERY_COUNT;
        }
        trial_check(self, i % QUERY_COUNT, results);
    }
    found.median = median(seconds + QUERY_COUNT, QUERY_COUNT);
    found.p99 = percentile(seconds + QUERY_COUNT, QUERY_COUNT, 0.99);
    return found;
}
