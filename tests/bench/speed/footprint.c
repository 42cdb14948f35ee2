/* What a database costs to open, to keep and to query. */
#include "tests/bench/speed/speed.h"

enum { OPENINGS = 21 };

static pvdb_description **read_queries(void)
{
    return catalogue_read(catalogue_of_queries(options.seed, USUAL_VIEWS), 0, OPENINGS);
}

static void search(pvdb_txn *txn, const pvdb_description *query, pvdb_measure measure,
                   uint32_t threads)
{
    pvdb_results *results;
    MUST(pvdb_search(&results, txn, query,
                     &(pvdb_query_options){.measure = measure, .work.threads = threads}));
    pvdb_results_free(results);
}

static void search_in_every_way(const file_path *path)
{
    pvdb_description **queries = read_queries();
    snapshot view = reading_begin(path);
    for (size_t i = 0; i < OPENINGS; i++)
        search(view.txn, queries[i], i % 2 ? PVDB_MEASURE_MEAN : PVDB_MEASURE_HAUSDORFF, 0);
    reading_end(&view);
    descriptions_free(queries, OPENINGS);
}

static void print_row(collection objects)
{
    const file_path path = database_of(objects);
    const double megabytes = private_megabytes(search_in_every_way, &path);
    pvdb_description **queries = read_queries();
    double opening[OPENINGS], asking[OPENINGS];
    /* Apart from the queries, which empty the caches the more, the larger the collection is. */
    for (size_t i = 0; i < OPENINGS; i++) {
        const double start = now();
        snapshot view = reading_begin(&path);
        opening[i] = now() - start;
        reading_end(&view);
    }
    for (size_t i = 0; i < OPENINGS; i++) {
        const double start = now();
        snapshot view = reading_begin(&path);
        search(view.txn, queries[i], PVDB_MEASURE_HAUSDORFF, 1);
        reading_end(&view);
        asking[i] = now() - start;
    }
    printf("| %zu × %u | %.3f | %.2f | %.0f | %.1f |\n", objects.count, objects.from.views,
           1e3 * median(opening, OPENINGS), 1e3 * median(asking, OPENINGS),
           (double)file_size(&path) / (double)(objects.count * objects.from.views), megabytes);
    descriptions_free(queries, OPENINGS);
}

void section_footprint(void)
{
    print_table("Opening, space and memory",
                "Objects × views | Open, ms | Open, first query and close, ms | Bytes a view | "
                "Private memory of queries, MB");
    for (size_t i = 0; i < options.size_count; i++)
        print_row(usual_collection(options.sizes[i]));
    if (options.turntable)
        print_row(turntable_collection());
}
