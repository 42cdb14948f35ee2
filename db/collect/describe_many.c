/* pvdb_describe_many: each object is described by one thread, and a lone object by all. */
#include "db/work.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    status result;
    char *message;
} failure;

typedef struct {
    pvdb_description **out;
    pvdb_purpose purpose;
    pvdb *db;
    const pvdb_addition *objects;
    size_t count;
    const pvdb_work *work;
    uint32_t threads_each;
    failure *failures;
    atomic_size_t done;
} describing;

static bool keep_going(void *context, uint64_t done, uint64_t total)
{
    const describing *const self = context;
    return self->count == 1 ? self->work->progress(self->work->context, done, total)
                            : self->work->progress(self->work->context, self->done, self->count);
}

static status describe_one(void *context, size_t index, uint32_t worker)
{
    describing *const self = context;
    const pvdb_addition *const object = &self->objects[index];
    const bool reports = worker == 0 && self->work && self->work->progress;
    const pvdb_work work = {self->threads_each, reports ? keep_going : NULL, self};
    const status result = pvdb_describe_for(&self->out[index], self->purpose, self->db, NULL,
                                            object->inputs, object->input_count, &work);
    if (result == STATUS_CANCELLED || result == STATUS_NO_MEMORY)
        return result;
    if (result != STATUS_OK) {
        self->failures[index] = (failure){result, strdup(error_message())};
        if (!self->failures[index].message)
            return FAIL_MEMORY();
    }
    self->done++;
    return worker == 0 ? work_report(self->work, self->done, self->count, "describing") : STATUS_OK;
}

pvdb_status pvdb_describe_many(pvdb_description **out, pvdb_purpose purpose, pvdb *db,
                               const pvdb_addition *objects, size_t count,
                               void (*failed)(void *context, size_t index, pvdb_status status,
                                              const char *message),
                               const pvdb_work *work)
{
    const uint32_t threads = work_threads(work);
    describing self = {out,
                       purpose,
                       db,
                       objects,
                       count,
                       work,
                       count && count < threads ? threads / (uint32_t)count : 1,
                       calloc(count + 1, sizeof(failure)),
                       0};
    for (size_t index = 0; index < count; index++)
        out[index] = NULL;
    if (!self.failures)
        return FAIL_MEMORY();
    const status result = parallel_for(count, threads, describe_one, &self);
    for (size_t index = 0; index < count; index++) {
        const failure *const own = &self.failures[index];
        if (result != STATUS_OK) {
            pvdb_description_free(out[index]);
            out[index] = NULL;
        } else if (own->message && failed) {
            failed(work ? work->context : NULL, index, own->result, own->message);
        }
        free(own->message);
    }
    free(self.failures);
    return result;
}
