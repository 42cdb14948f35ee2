/* A request's body as it arrives, within the limits on its size, its pace and all bodies' sum. */
#ifndef PIVOTDB_CLI_UPLOAD_H
#define PIVOTDB_CLI_UPLOAD_H

#include "cli/server/request.h"

#include <time.h>

typedef struct {
    uint8_t *data;
    size_t capacity;
    uint64_t size;     /* received so far */
    uint64_t declared; /* by Content-Length; 0 if there is none */
    time_t began;
} upload;

/* Refuses a declared size that is past the limit. */
http_status upload_begin(upload *out, request *asking, const char *content_length);

/* Takes the next bytes, or only counts them unless `keep` is set. */
http_status upload_append(upload *self, request *asking, pvdb_bytes more, bool keep);

void upload_free(upload *self, server *shared);

#endif
