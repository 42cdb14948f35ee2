/* Memory is taken as bytes arrive, not as they are announced, so a stalled client holds little. */
#include "cli/server/upload.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static http_status check_size(request *asking, uint64_t size)
{
    return size <= MAX_UPLOAD ? HTTP_OK
                              : refuse(asking, HTTP_TOO_LARGE, "an upload may have at most %d MiB",
                                       MAX_UPLOAD >> 20);
}

http_status upload_begin(upload *out, request *asking, const char *content_length)
{
    *out = (upload){.declared = content_length ? strtoull(content_length, NULL, 10) : 0,
                    .began = seconds_now()};
    return check_size(asking, out->declared);
}

static http_status grow(upload *self, request *asking, size_t needed)
{
    const size_t most = self->declared >= needed ? self->declared : MAX_UPLOAD;
    const size_t capacity = MIN(2 * needed, most), more = capacity - self->capacity;
    atomic_size_t *const all = &asking->server->upload_bytes;
    uint8_t *const data = atomic_fetch_add(all, more) + more <= MAX_ALL_UPLOADS
                              ? realloc(self->data, capacity)
                              : NULL;
    if (!data) {
        atomic_fetch_sub(all, more);
        return refuse(asking, HTTP_UNAVAILABLE, "the server is busy with uploads; try again soon");
    }
    self->data = data;
    self->capacity = capacity;
    return HTTP_OK;
}

http_status upload_append(upload *self, request *asking, pvdb_bytes more, bool keep)
{
    const uint64_t size = self->size + more.size;
    PROCEED(check_size(asking, size));
    if (seconds_now() - self->began > PATIENCE_SECONDS + (time_t)(size / LEAST_UPLOAD_RATE))
        return refuse(asking, HTTP_TIMEOUT, "the upload is slower than %d KiB a second",
                      LEAST_UPLOAD_RATE >> 10);
    if (keep && size > self->capacity)
        PROCEED(grow(self, asking, size));
    if (keep)
        memcpy(self->data + self->size, more.data, more.size);
    self->size = size;
    return HTTP_OK;
}

void upload_free(upload *self, server *shared)
{
    atomic_fetch_sub(&shared->upload_bytes, self->capacity);
    free(self->data);
    *self = (upload){0};
}
