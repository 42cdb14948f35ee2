/* Hausdorff queries with more than one thread or more than one query. All times are wall-clock. */
#include "tests/bench/speed/speed.h"

#include "base/parallel.h"

#include <stdatomic.h>

enum { REWRITTEN = 100 };

typedef struct {
    pvdb *db;
    trial test;
    collection objects;
    atomic_bool reading;
    size_t commits;
} stage;

/* Each query takes a snapshot of its own, as a server's would. */
static status read_all(void *context, size_t reader_number, uint32_t worker)
{
    (void)worker;
    const stage *self = context;
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        const size_t query = (i + reader_number * QUERY_COUNT / 2) % QUERY_COUNT;
        pvdb_txn *txn;
        pvdb_results *results;
        MUST(pvdb_read_begin(&txn, self->db));
        MUST(pvdb_search(&results, txn, self->test.queries[query], &self->test.options));
        pvdb_txn_end(txn);
        trial_check(&self->test, query, results);
    }
    return STATUS_OK;
}

static void one_reader(stage *self)
{
    read_all(self, 0, 0);
}

static void two_readers(stage *self)
{
    MUST(parallel_for(2, 2, read_all, self));
}

static void two_threads_a_query(stage *self)
{
    self->test.options.work.threads = 2;
    one_reader(self);
    self->test.options.work.threads = 1;
}

static void one_batch(stage *self)
{
    pvdb_txn *txn;
    pvdb_results *results[QUERY_COUNT];
    MUST(pvdb_read_begin(&txn, self->db));
    MUST(pvdb_search_batch(results, txn, (const pvdb_description *const *)self->test.queries,
                           QUERY_COUNT, &self->test.options));
    pvdb_txn_end(txn);
    for (size_t query = 0; query < QUERY_COUNT; query++)
        trial_check(&self->test, query, results[query]);
}

/* Each commit removes some objects and adds them again, so the right answers stay the same. */
static void *write_while_reading(void *context)
{
    stage *self = context;
    pvdb_description **objects = catalogue_read(self->objects.from, 0, REWRITTEN);
    for (; self->reading; self->commits++) {
        pvdb_txn *txn;
        MUST(pvdb_write_begin(&txn, self->db));
        for (size_t i = 0; i < REWRITTEN; i++) {
            MUST(pvdb_object_remove(txn, name_of(i).text));
            database_add(txn, i, objects[i]);
        }
        MUST(pvdb_txn_commit(txn));
    }
    descriptions_free(objects, REWRITTEN);
    return NULL;
}

/* Queries a second, if `run` does `passes` passes over the queries. */
static double rate_of(stage *self, void (*run)(stage *self), size_t passes)
{
    const double start = wall_clock();
    run(self);
    return (double)(passes * QUERY_COUNT) / (wall_clock() - start);
}

static void print_row(const stage *self, const char *how, double rate, double alone)
{
    printf("| %s | %zu | %.0f | %.2f× |\n", how, self->objects.count, rate, rate / alone);
}

static void print_beside_writer(stage *self, double alone)
{
    pthread_t writer;
    self->reading = true;
    if (parallel_spawn(&writer, write_while_reading, self) != 0)
        errx(1, "cannot start a thread");
    const double start = wall_clock();
    double rates[TURNS];
    for (size_t turn = 0; turn < TURNS; turn++)
        rates[turn] = rate_of(self, one_reader, 1);
    self->reading = false;
    pthread_join(writer, NULL);
    char how[128];
    snprintf(how, sizeof how, "One reader, beside a writer that replaces %.0f objects a second",
             (double)(self->commits * REWRITTEN) / (wall_clock() - start));
    print_row(self, how, median(rates, TURNS), alone);
}

static const struct {
    const char *how;
    void (*run)(stage *self);
    size_t passes;
} ways[] = {{"One reader", one_reader, 1},
            {"Two readers", two_readers, 2},
            {"Two threads on each query", two_threads_a_query, 1},
            {"All queries in one batch, one thread", one_batch, 1}};

static void print_rows(collection objects, bool with_writer)
{
    const file_path path = with_writer ? scratch_copy(objects) : database_of(objects);
    stage self = {.objects = objects};
    pvdb_txn *txn;
    MUST(pvdb_open(&self.db, path.text, with_writer ? PVDB_OPEN_WRITE : PVDB_OPEN_READ, NULL));
    MUST(pvdb_read_begin(&txn, self.db));
    trial_begin(&self.test, txn, objects, &workloads[WORKLOAD_HAUSDORFF]);
    pvdb_txn_end(txn);

    double rates[COUNT_OF(ways)][TURNS];
    for (size_t turn = 0; turn < TURNS; turn++)
        for (size_t i = 0; i < COUNT_OF(ways); i++)
            rates[i][turn] = rate_of(&self, ways[i].run, ways[i].passes);
    const double alone = median(rates[0], TURNS);
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        print_row(&self, ways[i].how, median(rates[i], TURNS), alone);
    if (with_writer)
        print_beside_writer(&self, alone);
    trial_end(&self.test);
    pvdb_close(self.db);
    if (with_writer)
        database_delete(&path);
}

void section_threads(void)
{
    print_table("Threads and batches", "How | Objects | Queries/s | Against one reader");
    print_rows(usual_collection(options.middle), true);
    if (largest_collection().count > options.middle)
        print_rows(largest_collection(), false);
}
