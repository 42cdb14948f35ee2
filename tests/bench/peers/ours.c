/* pivotdb's side of the comparisons, through pivotdb.h alone. */
#include "tests/bench/peers/native.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static pvdb_settings settings_for(char text[32], uint32_t dimensions)
{
    snprintf(text, 32, "v:%u:l2", dimensions);
    return dimensions ? (pvdb_settings){.vectors = text} : catalogue_settings;
}

pvdb_description **describe_sets(const vector_sets *sets, size_t first, size_t count)
{
    char text[32];
    const pvdb_settings settings = settings_for(text, (uint32_t)sets->dimensions);
    pvdb_description **const made = allocate(count, sizeof(pvdb_description *));
    for (size_t i = 0; i < count; i++) {
        const int64_t *const start = &sets->starts[first + i];
        const pvdb_vectors rows = {sets->rows + *start * sets->dimensions,
                                   (uint32_t)(start[1] - *start), (uint32_t)sets->dimensions};
        MUST(pvdb_describe_with(&made[i], &settings, &(pvdb_input){.vectors = &rows}, 1, NULL));
    }
    return made;
}

pvdb_description **describe_catalogue(uint32_t seed, uint32_t views, size_t first, size_t count)
{
    return catalogue_read((catalogue){seed, views}, first, count);
}

pvdb_description **describe_files(const char *const *paths, size_t count)
{
    pvdb_description **const made = allocate(count, sizeof(pvdb_description *));
    for (size_t i = 0; i < count; i++)
        MUST(pvdb_describe_with(&made[i], &catalogue_settings, &(pvdb_input){.path = paths[i]}, 1,
                                NULL));
    return made;
}

void descriptions_release(pvdb_description **descriptions, size_t count)
{
    descriptions_free(descriptions, count);
}

void model_vector(float *out, const char *path, const char *words)
{
    static const pvdb_settings settings = {
        .descriptors = "cld", .no_sources = true, .model = "siglip2"};
    const pvdb_work work = {.threads = 1};
    pvdb_description *made;
    pvdb_vectors *vectors;
    static bool fetched;
    if (!fetched)
        MUST(pvdb_model_fetch(settings.model, &work));
    fetched = true;
    MUST(path ? pvdb_describe_with(&made, &settings, &(pvdb_input){.path = path}, 1, &work)
              : pvdb_describe_text_with(&made, &settings, words, &work));
    MUST(pvdb_description_vectors(&vectors, made, "model"));
    memcpy(out, vectors->values, MODEL_FLOATS * sizeof *out);
    pvdb_vectors_free(vectors);
    pvdb_description_free(made);
}

pvdb *database_open(const char *path, uint32_t dimensions)
{
    char text[32];
    const pvdb_settings settings = settings_for(text, dimensions);
    pvdb *db;
    MUST(pvdb_open(&db, path, PVDB_OPEN_CREATE, &settings));
    return db;
}

static const char *name_of(char out[24], size_t number)
{
    snprintf(out, 24, "%08zu", number);
    return out;
}

double database_add(pvdb *db, pvdb_description *const *objects, size_t first, size_t count)
{
    const double start = seconds_now();
    char name[24];
    pvdb_txn *txn;
    MUST(pvdb_write_begin(&txn, db));
    for (size_t i = 0; i < count; i++)
        MUST(pvdb_object_add(NULL, txn, name_of(name, first + i), objects[i], NULL));
    MUST(pvdb_txn_commit(txn));
    return seconds_now() - start;
}

void database_remove(pvdb *db, const int64_t *numbers, size_t count)
{
    char name[24];
    pvdb_txn *txn;
    MUST(pvdb_write_begin(&txn, db));
    for (size_t i = 0; i < count; i++)
        MUST(pvdb_object_remove(txn, name_of(name, (size_t)numbers[i])));
    MUST(pvdb_txn_commit(txn));
}

double database_ask(int64_t *out, pvdb *db, const questions *asked)
{
    const pvdb_query_options options = {.k = asked->k,
                                        .measure = (pvdb_measure)asked->measure,
                                        .brief = true,
                                        .pruning = asked->pruning,
                                        .work.threads = 1,
                                        .where = asked->where,
                                        .radius = asked->radius,
                                        .has_radius = asked->radius > 0,
                                        .recall = asked->recall};
    pvdb_results **const results = allocate(asked->count, sizeof(pvdb_results *));
    pvdb_txn *txn;
    MUST(pvdb_read_begin(&txn, db));
    const double start = seconds_now();
    if (asked->batch)
        MUST(pvdb_search_batch(results, txn, (const pvdb_description *const *)asked->queries,
                               asked->count, &options));
    for (size_t i = 0; i < asked->count; i++) {
        if (!asked->batch)
            MUST(pvdb_search(&results[i], txn, asked->queries[i], &options));
        for (size_t rank = 0; rank < asked->k; rank++)
            *out++ =
                rank < results[i]->count ? strtol(results[i]->matches[rank].name, NULL, 10) : -1;
        pvdb_results_free(results[i]);
    }
    const double seconds = seconds_now() - start;
    pvdb_txn_end(txn);
    free(results);
    return seconds;
}
