/* What compare.py calls through ctypes: pivotdb's side of each comparison, timed around the C API,
 * and the exact re-scoring that turns a peer's candidates into an answer.
 *
 * An answer is NEAREST object numbers. Candidates are a row of `width` for each query, likeliest
 * first; a negative one is none. Functions that return a double give seconds. */
#ifndef PIVOTDB_BENCH_NATIVE_H
#define PIVOTDB_BENCH_NATIVE_H

#include "tests/bench/catalogue/catalogue.h"

#pragma GCC visibility push(default)

enum { NEAREST = 10 };

/* ---- pivotdb (ours.c) ---- */

/* Sets of vectors under the Euclidean distance. Set i has the rows from starts[i] on. */
typedef struct {
    const float *rows;
    const int64_t *starts;
    int64_t count, dimensions;
} vector_sets;

pvdb_description **describe_sets(const vector_sets *sets, size_t first, size_t count);
pvdb_description **describe_catalogue(uint32_t seed, uint32_t views, size_t first, size_t count);
pvdb_description **describe_files(const char *const *paths, size_t count);
void descriptions_release(pvdb_description **descriptions, size_t count);

/* SigLIP 2's vector of a picture's file, or else of some words. */
enum { MODEL_FLOATS = 768 };
void model_vector(float *out, const char *path, const char *words);

/* `dimensions` is 0 for the catalogue. */
pvdb *database_open(const char *path, uint32_t dimensions);

/* Each is one durable transaction. Objects are named by their numbers. */
double database_add(pvdb *db, pvdb_description *const *objects, size_t first, size_t count);
void database_remove(pvdb *db, const int64_t *numbers, size_t count);

typedef struct {
    pvdb_description *const *queries;
    size_t count;
    uint64_t k;
    int32_t measure;
    bool batch;
    double recall;
    const char *where;
    uint32_t pruning;
    double radius; /* 0 for none */
} questions;

/* On one thread, in one snapshot, for names and distances alone. `out` has k for each query. */
double database_ask(int64_t *out, pvdb *db, const questions *asked);

/* ---- Re-scoring vectors (vectors.c) and the catalogue (catalogue.c) ---- */

typedef struct {
    const int64_t *objects;
    size_t width;
    int32_t measure;
} candidates;

double rescore_sets(int64_t *out, const vector_sets *stored, const vector_sets *queries,
                    const candidates *found);

/* CSD, SCD, the 150 bins of EHD's distance, and CLD, each divided by its scale. The L1 distance of
 * two such vectors is in proportion to pivotdb's, but for CLD, which it can only approximate. */
enum { VIEW_FLOATS = 256 + 64 + 150 + 12 };
void catalogue_vectors(float *out, pvdb_description *const *objects, size_t count);

/* Copies the objects' records of views side by side, and returns the size of one. */
size_t catalogue_records(uint8_t *out, pvdb_description *const *objects, size_t count);

/* By pivotdb's own kernels, on those records in memory. */
double rescore_catalogue(int64_t *out, const uint8_t *records, size_t record_size,
                         const questions *asked, const candidates *found);

#pragma GCC visibility pop

double seconds_now(void);

typedef struct {
    int64_t objects[NEAREST];
    double distances[NEAREST];
} nearest;

static inline nearest nearest_none(void)
{
    nearest none;
    for (size_t at = 0; at < NEAREST; at++)
        none.objects[at] = -1, none.distances[at] = 1e300;
    return none;
}

static inline bool nearest_has(const nearest *best, int64_t object)
{
    bool found = object < 0;
    for (size_t at = 0; at < NEAREST; at++)
        found |= best->objects[at] == object;
    return found;
}

static inline void nearest_offer(nearest *best, int64_t object, double distance)
{
    for (size_t at = NEAREST; at > 0 && distance < best->distances[at - 1]; at--) {
        if (at < NEAREST) {
            best->objects[at] = best->objects[at - 1];
            best->distances[at] = best->distances[at - 1];
        }
        best->objects[at - 1] = object;
        best->distances[at - 1] = distance;
    }
}

#endif
