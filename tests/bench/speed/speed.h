/* What the sections of the speed benchmark share: options, clocks, databases and workloads. */
#ifndef PIVOTDB_BENCH_SPEED_H
#define PIVOTDB_BENCH_SPEED_H

#include "tests/bench/catalogue/catalogue.h"

#include <stdio.h>
#include <stdlib.h>

enum { NEAREST = 10, QUERY_COUNT = 100, MAX_SIZES = 8, USUAL_VIEWS = 8 };

typedef struct {
    uint32_t seed;
    size_t sizes[MAX_SIZES], size_count; /* objects, ascending */
    size_t middle;                       /* the size for the sections that take only one */
    bool turntable;                      /* also query the collection with many views */
    bool cpu_time;
    const char *command; /* the path of pivotdb */
} run_options;

extern run_options options;

/* ---- Sections: each prints Markdown ---- */

void section_prepare(void);
void section_queries(void);
void section_filters(void);
void section_threads(void);
void section_insert(void);
void section_churn(void);
void section_footprint(void);
void section_photos(void);
void section_operations(void);
void section_eval(void);
void section_duplicates(void);

/* ---- Measuring ---- */

/* Seconds on the wall clock, or with --cpu-time those that this thread has run. */
double now(void);
double wall_clock(void);

/* A shared machine's speed drifts from second to second, so the sides of a ratio take this many
 * turns, and each reports its median. */
enum { TURNS = 9 };

/* The least value that this share of them does not exceed. Sorts the values. */
double percentile(double *values, size_t count, double share);

static inline double median(double *values, size_t count)
{
    return percentile(values, count, 0.5);
}

/* Prints a heading and the head of a table whose columns are given as "a | b | c". */
void print_table(const char *title, const char *columns);

/* Runs the function in a process of its own, and ends the program if that fails. */
void run_apart(void (*run)(void));

/* The most private memory, in megabytes, that a process holds while it does this to a database. */
double private_megabytes(void (*run)(const file_path *path), const file_path *path);

/* Runs pivotdb with these arguments, which end with NULL, and with `input` as its standard input.
 * Its output is dropped, and it must succeed. Returns the seconds that it took. */
enum { MAX_ARGUMENTS = 16 };
double time_command(const char *const *arguments, span input);

/* ---- Collections ---- */

/* The first `count` objects of a catalogue. */
typedef struct {
    catalogue from;
    size_t count;
} collection;

static inline collection usual_collection(size_t count)
{
    return (collection){{options.seed, USUAL_VIEWS}, count};
}

/* Few objects, with many views each. */
static inline collection turntable_collection(void)
{
    return (collection){{options.seed, PHOTO_VIEWS}, 2000};
}

static inline collection largest_collection(void)
{
    return usual_collection(options.sizes[options.size_count - 1]);
}

typedef struct {
    char text[24];
} object_name;

/* A name is the object's index. One object in LABELS has the label "0". */
enum { LABELS = 100 };
object_name name_of(size_t index);

/* The collection's database in the cache, which is built if this build has not made it before. */
file_path database_of(collection objects);

/* A path at which no database is, until the caller makes one. */
file_path scratch_database(void);
/* A copy of the collection's database at that path, safely on disk. */
file_path scratch_copy(collection objects);
void database_delete(const file_path *path);
uint64_t file_size(const file_path *path);

pvdb *open_new(const file_path *path);
pvdb *open_writable(const file_path *path);
void database_add(pvdb_txn *txn, size_t index, const pvdb_description *description);

/* Adds objects `first` to `first + count` in durable batches: those that are `wanted`, or with NULL
 * all. Returns the seconds that it took, without those for reading the descriptions. */
double database_fill(pvdb *db, catalogue from, size_t first, size_t count,
                     bool (*wanted)(size_t index));

/* The objects a second at which the collection's database, at `path`, takes the next INSERTED. */
enum { INSERTED = 10000 };
double insert_rate(const file_path *path, collection objects);

typedef struct {
    pvdb *db;
    pvdb_txn *txn;
} snapshot;

snapshot reading_begin(const file_path *path);
void reading_end(snapshot *view);

/* ---- Workloads ---- */

typedef struct {
    const char *name;
    pvdb_measure measure;
    bool one_view; /* otherwise a query has as many views as the objects */
} workload;

enum { WORKLOAD_HAUSDORFF, WORKLOAD_MEAN, WORKLOAD_PHOTO, WORKLOAD_COUNT };
extern const workload workloads[WORKLOAD_COUNT];

/* The names and distances of an answer. */
typedef struct {
    uint64_t indices[NEAREST];
    double distances[NEAREST];
} answer;

/* QUERY_COUNT queries, with the answers that a scan gives. */
typedef struct {
    const workload *kind;
    pvdb_query_options options;
    pvdb_description **queries;
    answer expected[QUERY_COUNT];
    double scan_seconds; /* the median, on one thread */
} trial;

/* `cached` names the collection that the snapshot holds, so that its scans can be kept from run to
 * run. With a count of 0, only `cached.from` is used and all scans are done anew. */
void trial_begin(trial *out, pvdb_txn *txn, collection cached, const workload *kind);
void trial_end(trial *self);

/* Ends the program unless the results are those of the scan. Frees them. */
void trial_check(const trial *self, size_t query, pvdb_results *results);

typedef struct {
    double median, p99;                   /* seconds */
    double sketched, compared, distances; /* means over the queries */
} timing;

/* Times each query, after a round that warms the map, and checks each answer. */
timing trial_run(const trial *self, pvdb_txn *txn);

#endif
