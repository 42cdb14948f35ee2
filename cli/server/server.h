/* The state that all requests to one server share, and the server's limits.
 *
 * A request passes through http.c (connections and uploads), guard.c (who may ask), routes.c (the
 * table of paths) and one handler. Each connection has a thread, and each request a snapshot. */
#ifndef PIVOTDB_CLI_SERVER_H
#define PIVOTDB_CLI_SERVER_H

#include "db/pivotdb.h"

#include <semaphore.h>
#include <stdatomic.h>

/* docs/server.md states these. */
enum {
    MAX_UPLOAD = 256 << 20,      /* bytes in one request's body */
    MAX_ALL_UPLOADS = 1 << 30,   /* bytes in all bodies that are held at one time */
    MAX_CONNECTIONS = 256,       /* open at one time */
    MAX_RESULTS = 1000,          /* of a query, and objects on one page of a list */
    MAX_THUMBNAIL = 2048,        /* pixels on the longer side */
    MAX_TRIANGLES = 2000000,     /* of a mesh that is sent to be drawn */
    MAX_TOKEN = 128,             /* characters */
    PATIENCE_SECONDS = 20,       /* for a silent connection, and before an upload counts as slow */
    LEAST_UPLOAD_RATE = 16 << 10 /* bytes a second */
};

/* Work that takes much time or memory waits in a queue for its turn. There is one for each kind of
 * work, so that a large mesh holds up no thumbnail. */
typedef enum { QUEUE_DESCRIBE, QUEUE_THUMBNAIL, QUEUE_DUPLICATES, QUEUE_COUNT } work_queue;

typedef struct {
    pvdb *db;
    const char *title; /* the database's file name */
    bool writable;
    const char *token; /* NULL if none is needed, which is only so on a loopback address */
    uint16_t port;
    uint32_t threads; /* for describing an upload and for finding duplicates */
    sem_t turns[QUEUE_COUNT];
    atomic_size_t upload_bytes;
    atomic_bool asked; /* set by each request, and cleared now and then */
    atomic_bool stopping;
} server;

#endif
