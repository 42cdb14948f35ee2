/* The calls into FAISS. They are built as a module of their own, so that the benchmark runs without
 * FAISS, and with any build of it. All work on the calling thread alone, and the metric is L1. */
#ifndef PIVOTDB_BENCH_FAISS_H
#define PIVOTDB_BENCH_FAISS_H

#include <stddef.h>
#include <stdint.h>

/* An IndexHNSWFlat: a graph, and the vectors in the order in which they were added. */
typedef struct graph graph;

enum { GRAPH_LINKS = 16 }; /* HNSW's M */

typedef struct {
    const char *(*version)(void);

    graph *(*create)(size_t dimensions);
    graph *(*read)(const char *path);
    void (*write)(const graph *index, const char *path);
    void (*release)(graph *index);
    void (*add)(graph *index, const float *vectors, size_t count);
    const float *(*vectors)(const graph *index);

    /* The `k` neighbours that are found for each query, nearest first; -1 where there is none. */
    void (*search)(int64_t *neighbours, float *distances, graph *index, const float *queries,
                   size_t count, size_t k, size_t ef);

    float (*distance)(const float *a, const float *b, size_t dimensions);
    /* A row for each of `a`, and a column for each of `b`. */
    void (*all_distances)(float *out, const float *a, size_t a_count, const float *b,
                          size_t b_count, size_t dimensions);
} faiss_calls;

#endif
