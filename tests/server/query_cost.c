/* query-cost DB PORT: what a query by object costs over HTTP beyond its cost through C, and the
 * rate that two clients get against one. PORT is that of `pivotdb serve DB` on 127.0.0.1.
 *
 * Both sides search on one thread, and the rounds alternate between them. */
#include "db/pivotdb.h"

#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { QUERIES = 200, ROUNDS = 7, REPLY_SIZE = 1 << 20 };

static pvdb *db;
static uint16_t port;
static char *names[QUERIES], *requests[QUERIES];
static size_t count, stride, seen;

static void must(pvdb_status status)
{
    if (status != PVDB_OK)
        errx(1, "%s", pvdb_error_message());
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + (double)now.tv_nsec / 1e6;
}

static bool take_name(void *unused, const pvdb_object *object)
{
    if (seen++ % stride)
        return true;
    size_t size;
    FILE *const request = open_memstream(&requests[count], &size);
    fputs("GET /api/query?object=", request);
    for (const char *at = object->name; *at; at++)
        fprintf(request, "%%%02x", (uint8_t)*at);
    fputs(" HTTP/1.1\r\nHost: localhost\r\n\r\n", request);
    fclose(request);
    names[count++] = strdup(object->name);
    return count < QUERIES;
}

static void *ask_library(void *unused)
{
    for (size_t index = 0; index < count; index++) {
        pvdb_txn *txn;
        pvdb_description *query;
        pvdb_results *results;
        must(pvdb_read_begin(&txn, db));
        must(pvdb_description_load(&query, txn, names[index]));
        must(pvdb_search(&results, txn, query, &(pvdb_query_options){.work.threads = 1}));
        pvdb_results_free(results);
        pvdb_description_free(query);
        pvdb_txn_end(txn);
    }
    return NULL;
}

/* On one connection. An answer ends with "}\n". */
static void *ask_server(void *unused)
{
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    char *const reply = malloc(REPLY_SIZE);
    if (!reply || connect(client, (const struct sockaddr *)&address, sizeof address) != 0)
        err(1, "connect");
    for (size_t index = 0; index < count; index++) {
        ssize_t size = 0, more = write(client, requests[index], strlen(requests[index]));
        while (more > 0 && (size < 2 || memcmp(reply + size - 2, "}\n", 2) != 0))
            size += more = read(client, reply + size, (size_t)(REPLY_SIZE - size));
        if (more <= 0 || memcmp(reply, "HTTP/1.1 200", 12) != 0)
            errx(1, "no answer for %s", names[index]);
    }
    free(reply);
    close(client);
    return NULL;
}

/* Milliseconds for each query, when this many threads ask them all. */
static double timed(void *(*ask)(void *), size_t threads)
{
    pthread_t started[2];
    const double start = now_ms();
    for (size_t thread = 0; thread < threads; thread++)
        pthread_create(&started[thread], NULL, ask, NULL);
    for (size_t thread = 0; thread < threads; thread++)
        pthread_join(started[thread], NULL);
    return (now_ms() - start) / (double)(threads * count);
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    pvdb_txn *txn;
    pvdb_info *info;
    if (argc != 3)
        errx(2, "usage: query-cost DB PORT");
    port = (uint16_t)strtoul(argv[2], NULL, 10);
    must(pvdb_open(&db, argv[1], PVDB_OPEN_READ, NULL));
    must(pvdb_read_begin(&txn, db));
    must(pvdb_info_get(&info, txn));
    const uint64_t objects = info->photo_objects + info->mesh_objects + info->vector_objects;
    stride = objects > QUERIES ? objects / QUERIES : 1;
    must(pvdb_object_list(txn, NULL, take_name, NULL));
    pvdb_txn_end(txn);

    /* Through C and then over HTTP, each with one and with two threads. */
    double times[4][ROUNDS], median[4];
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t way = 0; way < 4; way++)
            times[way][round] = timed(way < 2 ? ask_library : ask_server, 1 + way % 2);
    for (size_t way = 0; way < 4; way++) {
        qsort(times[way], ROUNDS, sizeof(double), by_size);
        median[way] = times[way][ROUNDS / 2];
    }
    printf("%lu objects: a query takes %.3f ms through C and %.3f over HTTP, %.3f more. Two get "
           "%.2f times the rate of one over HTTP, and %.2f through C.\n",
           (unsigned long)objects, median[0], median[2], median[2] - median[0],
           median[2] / median[3], median[0] / median[1]);
    return 0;
}
