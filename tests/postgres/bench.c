/* The same queries through SQL and through the C API, in turns. It runs under cluster.py, and
 * prints that cluster's rows of the table.
 *
 *     bench OBJECTS [PROGRAM...]
 *
 * Given a program, it only fills the shards and runs that, with the paths of some objects'
 * photos as further arguments. */
#include "tests/bench/speed/speed.h"

#include <libpq-fe.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { MAX_SHARDS = 16, TIMED = TURNS * QUERY_COUNT };

run_options options = {.seed = REPORTING_SEED};

static const pvdb_query_options one_thread = {.k = NEAREST, .work.threads = 1};
static uint32_t shard_count, filling;

static PGresult *checked(PGconn *server, PGresult *result)
{
    if (PQresultStatus(result) != PGRES_TUPLES_OK && PQresultStatus(result) != PGRES_COMMAND_OK)
        errx(1, "%s", PQerrorMessage(server));
    return result;
}

static PGconn *connect_to(const char *service)
{
    PGconn *const server =
        PQconnectdbParams((const char *[]){"service", NULL}, (const char *[]){service, NULL}, 0);
    if (PQstatus(server) != CONNECTION_OK)
        errx(1, "%s", PQerrorMessage(server));
    return server;
}

static PGconn *connect_to_shard(uint32_t number)
{
    char service[16];
    snprintf(service, sizeof service, "shard%u", number);
    return connect_to(service);
}

static bool belongs(size_t index)
{
    const object_name name = name_of(index);
    return XXH32(name.text, strlen(name.text), 0) % shard_count == filling;
}

/* Makes the shard anew with the catalogue's settings, and fills its file through the C API. */
static file_path fill_shard(uint32_t number, collection objects)
{
    char text[512];
    PGconn *const server = connect_to_shard(number);
    snprintf(text, sizeof text,
             "ALTER DATABASE postgres SET pivotdb.threads = 1; DELETE FROM pivotdb.shard;"
             "SELECT pivotdb.create(%u, %u, '%s', frame => 'none', sources => false);"
             "SELECT current_setting('data_directory') || '/' || file FROM pivotdb.info()",
             number, shard_count, catalogue_settings.descriptors);
    PGresult *const found = checked(server, PQexec(server, text));
    file_path path;
    snprintf(path.text, sizeof path.text, "%s", PQgetvalue(found, 0, 0));
    PQclear(found);
    PQfinish(server);
    pvdb *const db = open_writable(&path);
    filling = number;
    database_fill(db, objects.from, 0, objects.count, belongs);
    pvdb_close(db);
    return path;
}

static uint32_t count_shards(void)
{
    PGconn *const proxy = connect_to("proxy");
    PGresult *const rows = checked(proxy, PQexec(proxy, "SELECT FROM pivotdb.info()"));
    const uint32_t count = (uint32_t)PQntuples(rows);
    PQclear(rows);
    PQfinish(proxy);
    return count;
}

/* The processor clocks of the client, and of the servers' processes that work for it. */
typedef struct {
    clockid_t of[MAX_SHARDS + 2];
    size_t count;
} clocks;

static const clocks own_clock = {{CLOCK_PROCESS_CPUTIME_ID}, 1};

static void add_clock(clocks *all, pid_t process)
{
    if (clock_getcpuclockid(process, &all->of[all->count++]) != 0)
        errx(1, "cannot read the processor time of process %d", (int)process);
}

static void add_shard_clocks(clocks *all, PGconn *proxy)
{
    PQclear(checked(proxy, PQexec(proxy, "SELECT FROM pivotdb.info()")));
    for (uint32_t number = 0; number < shard_count; number++) {
        PGconn *const server = connect_to_shard(number);
        PGresult *const newest = checked(
            server, PQexec(server, "SELECT pid FROM pg_stat_activity WHERE usename = 'proxy' "
                                   "ORDER BY backend_start DESC"));
        add_clock(all, (pid_t)strtol(PQgetvalue(newest, 0, 0), NULL, 10));
        PQclear(newest);
        PQfinish(server);
    }
}

static double processor_time(const clocks *all)
{
    double seconds = 0;
    for (size_t index = 0; index < all->count; index++) {
        struct timespec time;
        if (clock_gettime(all->of[index], &time) != 0)
            err(1, "a server's process has ended");
        seconds += (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    }
    return seconds;
}

typedef struct {
    double elapsed, processor;
} cost;

static cost time_library(pvdb_results **out, pvdb *db, const pvdb_description *query)
{
    pvdb_txn *txn;
    const double used = processor_time(&own_clock), start = wall_clock();
    MUST(pvdb_read_begin(&txn, db));
    MUST(pvdb_search(out, txn, query, &one_thread));
    pvdb_txn_end(txn);
    const double elapsed = wall_clock() - start;
    return (cost){elapsed, processor_time(&own_clock) - used};
}

/* The rows must be the expected ones, to the last bit. */
static cost time_sql(PGconn *server, const clocks *all, const pvdb_description *query,
                     const pvdb_results *expected)
{
    pvdb_bytes bytes;
    const double used = processor_time(all), start = wall_clock();
    MUST(pvdb_description_encode(&bytes, query, false));
    PGresult *const rows =
        checked(server, PQexecPrepared(server, "search", 1, (const char *[]){(char *)bytes.data},
                                       (int[]){(int)bytes.size}, (int[]){1}, 0));
    const double elapsed = wall_clock() - start;
    const cost spent = {elapsed, processor_time(all) - used};
    bool same = (size_t)PQntuples(rows) == expected->count;
    for (int row = 0; same && row < PQntuples(rows); row++)
        same = strcmp(PQgetvalue(rows, row, 0), expected->matches[row].name) == 0 &&
               strtod(PQgetvalue(rows, row, 1), NULL) == expected->matches[row].distance;
    if (!same)
        errx(1, "SQL's answer differs from that of one database");
    PQclear(rows);
    pvdb_bytes_free(&bytes);
    return spent;
}

enum { WHOLE, SQL, ADDED, SHARDS_PROCESSOR, SQL_PROCESSOR, ADDED_PROCESSOR, COLUMNS };
static const char columns[] =
    "Servers | C API | SQL | Added | Processor: C API on each shard | SQL | Added";

/* Each side asks all queries before the next side does, or SQL would find in the caches what the C
 * API has just read from the same file. It asks them twice, and keeps the second times. */
static void take_turn(double times[COLUMNS][TIMED], size_t first, PGconn *server, const clocks *all,
                      pvdb *whole, pvdb *const *shards, pvdb_description *const *queries)
{
    enum { ASKED = 2 * QUERY_COUNT };
    pvdb_results *expected[ASKED], *part;
    for (size_t i = 0; i < ASKED; i++)
        times[WHOLE][first + i % QUERY_COUNT] =
            time_library(&expected[i], whole, queries[i % QUERY_COUNT]).elapsed;
    for (size_t i = 0; i < ASKED; i++) {
        double seconds = 0;
        for (uint32_t number = 0; number < shard_count; number++) {
            seconds += time_library(&part, shards[number], queries[i % QUERY_COUNT]).processor;
            pvdb_results_free(part);
        }
        times[SHARDS_PROCESSOR][first + i % QUERY_COUNT] = seconds;
    }
    for (size_t i = 0; i < ASKED; i++) {
        const size_t at = first + i % QUERY_COUNT;
        const cost sql = time_sql(server, all, queries[i % QUERY_COUNT], expected[i]);
        pvdb_results_free(expected[i]);
        times[SQL][at] = sql.elapsed;
        times[ADDED][at] = sql.elapsed - times[WHOLE][at];
        times[SQL_PROCESSOR][at] = sql.processor;
        times[ADDED_PROCESSOR][at] = sql.processor - times[SHARDS_PROCESSOR][at];
    }
}

static void print_row(const char *title, bool by_proxy, pvdb *whole, pvdb *const *shards,
                      pvdb_description *const *queries)
{
    static double times[COLUMNS][TIMED];
    PGconn *const server = by_proxy ? connect_to("proxy") : connect_to_shard(0);
    PQclear(
        checked(server, PQprepare(server, "search", "SELECT * FROM pivotdb.search($1)", 1, NULL)));
    clocks all = own_clock;
    add_clock(&all, PQbackendPID(server));
    if (by_proxy)
        add_shard_clocks(&all, server);
    for (size_t first = 0; first < TIMED; first += QUERY_COUNT)
        take_turn(times, first, server, &all, whole, shards, queries);
    PQfinish(server);
    printf("| %s |", title);
    for (size_t column = 0; column < COLUMNS; column++)
        printf(" %.2f |", 1e3 * median(times[column], TIMED));
    putchar('\n');
}

static _Noreturn void hand_over(char *const *program, size_t words, collection objects)
{
    enum { PHOTOS = 40 * USUAL_VIEWS };
    static file_path photos[PHOTOS];
    char **const arguments = allocate(words + PHOTOS + 1, sizeof *arguments);
    memcpy(arguments, program, words * sizeof *arguments);
    for (uint32_t i = 0; i < PHOTOS; i++) {
        photos[i] = photo_path(i / USUAL_VIEWS, i % USUAL_VIEWS * PHOTO_VIEWS / USUAL_VIEWS);
        arguments[words + i] = photos[i].text;
    }
    for (uint32_t number = 0; number < shard_count; number++)
        fill_shard(number, objects);
    execvp(arguments[0], arguments);
    err(1, "cannot run %s", arguments[0]);
}

int main(int count, char **arguments)
{
    if (count < 2 || !getenv("PGSERVICEFILE"))
        errx(2, "usage: cluster.py bench OBJECTS [PROGRAM...]");
    const collection objects = usual_collection(strtoul(arguments[1], NULL, 10));
    shard_count = MIN(count_shards(), MAX_SHARDS);
    if (count > 2)
        hand_over(arguments + 2, (size_t)count - 2, objects);
    const catalogue asked = catalogue_of_queries(options.seed, USUAL_VIEWS);
    catalogue_prepare(asked, QUERY_COUNT);
    pvdb_description **const queries = catalogue_read(asked, 0, QUERY_COUNT);
    const file_path whole_path = database_of(objects);
    pvdb *whole, *shards[MAX_SHARDS] = {0};
    MUST(pvdb_open(&whole, whole_path.text, PVDB_OPEN_READ, NULL));
    for (uint32_t number = 0; number < shard_count; number++) {
        const file_path path = fill_shard(number, objects);
        MUST(pvdb_open(&shards[number], path.text, PVDB_OPEN_READ, NULL));
    }
    char title[64];
    if (shard_count == 1) {
        snprintf(title, sizeof title, "Through PostgreSQL: %zu objects, ms", objects.count);
        print_table(title, columns);
        print_row("one, no proxy", false, whole, shards, queries);
    }
    snprintf(title, sizeof title, "proxy, %u shard%s", shard_count, shard_count > 1 ? "s" : "");
    print_row(title, true, whole, shards, queries);
    for (uint32_t number = 0; number < shard_count; number++)
        pvdb_close(shards[number]);
    pvdb_close(whole);
    descriptions_free(queries, QUERY_COUNT);
    return 0;
}
