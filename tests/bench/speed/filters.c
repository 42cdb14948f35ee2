/* Queries with a filter against the same queries without, on one thread. Each query's expression
 * differs from the one before, so it is parsed and evaluated anew. */
#include "tests/bench/speed/speed.h"

#include "base/random.h"

/* Each object draws a share from 0 to 999, from which all its fields follow. */
enum { SHARES = 1000, FILTER_TURNS = 3 };

static const char *finish_of(uint32_t share)
{
    return share < 1 ? "gilded" : share <= 100 ? "glazed" : "matte";
}

static void add_metadata(pvdb *db, size_t count)
{
    static const char *const things[] = {"cup", "Teapot", "salad bowl", "Vase", "dinner plate"};
    uint64_t seed = 1;
    pvdb_txn *txn;
    MUST(pvdb_write_begin(&txn, db));
    for (size_t index = 0; index < count; index++) {
        const uint64_t drawn = random_next(&seed);
        const uint32_t share = (uint32_t)(drawn % SHARES), rest = (uint32_t)(drawn >> 32);
        char json[256];
        snprintf(json, sizeof json,
                 "{\"price\": %u.%02u, \"finish\": \"%s\", \"brand\": \"brand-%u\", "
                 "\"title\": \"%s %06x, %s\", \"stock\": %s}",
                 share, rest % 100, finish_of(share), share, things[rest % COUNT_OF(things)],
                 rest >> 8, finish_of(share), rest >> 7 & 1 ? "true" : "false");
        MUST(pvdb_object_update(txn, name_of(index).text, &(pvdb_attributes){.metadata = json}));
    }
    MUST(pvdb_txn_commit(txn));
}

static file_path database_with_metadata(collection objects)
{
    file_path path = database_of(objects);
    const size_t length = strlen(path.text);
    snprintf(path.text + length, sizeof path.text - length, ".metadata");
    if (!file_exists(&path)) {
        const file_path copy = scratch_copy(objects);
        pvdb *const db = open_writable(&copy);
        add_metadata(db, objects.count);
        pvdb_close(db);
        if (rename(copy.text, path.text) != 0)
            err(1, "%s", path.text);
        database_delete(&copy);
    }
    return path;
}

/* Valid until the next call. */
static const char *brands_below(uint32_t count)
{
    static char text[16 * SHARES];
    char *next = text;
    for (uint32_t brand = 0; brand < count; brand++)
        next += sprintf(next, "%s'brand-%u'", brand ? ", " : "brand in (", brand);
    sprintf(next, ")");
    return text;
}

typedef struct {
    pvdb_txn *txn;
    pvdb_description **queries;
} bench;

static pvdb_results *ask(const bench *self, size_t query, const char *where, uint32_t pruning)
{
    pvdb_results *results;
    MUST(pvdb_search(&results, self->txn, self->queries[query],
                     &(pvdb_query_options){.k = NEAREST,
                                           .measure = PVDB_MEASURE_HAUSDORFF,
                                           .where = where,
                                           .pruning = pruning,
                                           .work.threads = 1}));
    return results;
}

/* `where` may be NULL. Otherwise it starts with a space, which every other query leaves out. */
static double median_seconds(const bench *self, const char *where)
{
    double seconds[QUERY_COUNT];
    for (size_t query = 0; query < QUERY_COUNT; query++) {
        const double start = now();
        pvdb_results_free(ask(self, query, where ? where + query % 2 : NULL, 0));
        seconds[query] = now() - start;
    }
    return median(seconds, QUERY_COUNT);
}

static void check_against_scan(const bench *self, const char *where)
{
    pvdb_results *const pruned = ask(self, 0, where, 0), *const scan =
                                                             ask(self, 0, where, PVDB_SCAN);
    bool same = pruned->count == scan->count;
    for (size_t place = 0; same && place < scan->count; place++)
        same = strcmp(pruned->matches[place].name, scan->matches[place].name) == 0;
    if (!same)
        errx(1, "%.40s: the answer is not that of the scan", where);
    pvdb_results_free(pruned);
    pvdb_results_free(scan);
}

static bool count_object(void *count, const pvdb_object *object)
{
    ++*(size_t *)count;
    return true;
}

static void print_row(const bench *self, const char *where)
{
    char spaced[16 * SHARES];
    snprintf(spaced, sizeof spaced, " %s", where);
    size_t count = 0;
    MUST(pvdb_object_select(self->txn, NULL, &(pvdb_query_options){.where = where}, count_object,
                            &count));
    check_against_scan(self, where);
    double plain[FILTER_TURNS], filtered[FILTER_TURNS];
    for (size_t turn = 0; turn < FILTER_TURNS; turn++) {
        plain[turn] = median_seconds(self, NULL);
        filtered[turn] = median_seconds(self, spaced);
    }
    const double without = median(plain, FILTER_TURNS), with = median(filtered, FILTER_TURNS);
    printf("| `%.40s%s` | %.1f%% | %.3f | %.3f | %.2f× |\n", where, strlen(where) > 40 ? "..." : "",
           100 * (double)count / (double)options.middle, 1e3 * with, 1e3 * without, with / without);
}

void section_filters(void)
{
    static const char *const expressions[] = {"price < 1",
                                              "price < 100",
                                              "price < 900",
                                              "finish = 'gilded'",
                                              "finish = 'glazed'",
                                              "finish != 'glazed'",
                                              "title like '%gild%'",
                                              "title like '%GLAZED'",
                                              "title like '%matte%'",
                                              "name like '000_1%'",
                                              "title not like '%gla%d'",
                                              "price < 200 and stock and label != '7'"};
    static const uint32_t brand_counts[] = {1, 100, 900};
    const file_path path = database_with_metadata(usual_collection(options.middle));
    snapshot view = reading_begin(&path);
    const bench self = {
        view.txn, catalogue_read(catalogue_of_queries(options.seed, USUAL_VIEWS), 0, QUERY_COUNT)};
    print_table("Filters", "Filter | Pass | With, ms | Without, ms | Ratio");
    for (size_t index = 0; index < COUNT_OF(expressions); index++)
        print_row(&self, expressions[index]);
    for (size_t index = 0; index < COUNT_OF(brand_counts); index++)
        print_row(&self, brands_below(brand_counts[index]));
    descriptions_free(self.queries, QUERY_COUNT);
    reading_end(&view);
}
