/* Adding many objects: workers describe them, and the calling thread stores them in order.
 *
 * The write lock is held only while a batch of finished descriptions goes in, so other writers get
 * their turn. Workers stay at most WINDOW objects and BUDGET bytes ahead of the last commit. */
#include "db/objects/bulk.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <time.h>

enum {
    WINDOW = 4096,
    BUDGET = 64 << 20,
    /* A batch is committed once it has this many bytes, half the window, or waited this long. */
    BATCH_BYTES = 16 << 20,
    BATCH_TICKS = 5,
    TICK_NANOSECONDS = 100000000 /* between calls of the progress function */
};

typedef struct {
    bulk_store store;
    size_t count;
    uint32_t inner_threads; /* for one object, when there are more threads than objects */
    bulk_job *jobs;         /* a ring of `window` */
    size_t window;

    pthread_mutex_t lock;
    pthread_cond_t space, batch;
    size_t stored, ready, started; /* the jobs below each of these, in rising order */
    size_t ready_bytes, held_bytes;
    atomic_bool stopping;
    atomic_ullong inputs_done;
    uint64_t input_count;
    bool gave_up; /* waiting for the write lock */
} pipeline;

static bulk_job *job_at(const pipeline *self, size_t index)
{
    return &self->jobs[index % self->window];
}

typedef struct {
    pipeline *line;
    uint64_t counted;
} job_progress;

static bool count_inputs(void *context, uint64_t done, uint64_t total)
{
    (void)total;
    job_progress *const self = context;
    if (done > self->counted) {
        self->line->inputs_done += done - self->counted;
        self->counted = done;
    }
    return !self->line->stopping;
}

static bool has_space(const pipeline *self)
{
    return self->started - self->stored < self->window && self->held_bytes < BUDGET;
}

static bool batch_is_due(const pipeline *self)
{
    return self->ready > self->stored &&
           (self->ready == self->count || self->ready_bytes >= BATCH_BYTES ||
            self->ready - self->stored >= WINDOW / 2 || self->held_bytes >= BUDGET);
}

/* With the lock held. */
static void finish_job(pipeline *self, bulk_job *job)
{
    job->finished = job->result != STATUS_CANCELLED;
    self->held_bytes += job->size;
    for (; self->ready < self->started && job_at(self, self->ready)->finished; self->ready++)
        self->ready_bytes += job_at(self, self->ready)->size;
    if (batch_is_due(self))
        pthread_cond_signal(&self->batch);
}

static void *describe_jobs(void *argument)
{
    pipeline *const self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping && self->started < self->count) {
        if (!has_space(self)) {
            pthread_cond_wait(&self->space, &self->lock);
            continue;
        }
        bulk_job *const job = job_at(self, self->started);
        *job = (bulk_job){.index = self->started++};
        pthread_mutex_unlock(&self->lock);
        job_progress progress = {self, 0};
        bulk_describe(job, &self->store,
                      &(pvdb_work){self->inner_threads, count_inputs, &progress});
        count_inputs(&progress, self->store.additions[job->index].input_count, 0);
        pthread_mutex_lock(&self->lock);
        finish_job(self, job);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static bool report_progress(void *context, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    const pipeline *const self = context;
    const pvdb_work *const work = &self->store.options.work;
    return !self->stopping &&
           (!work->progress || work->progress(work->context, self->inputs_done, self->input_count));
}

/* Stores the jobs that are ready, up to the end of the ring. */
static status store_ready(pipeline *self)
{
    pthread_mutex_lock(&self->lock);
    const size_t count =
        MIN(self->ready - self->stored, self->window - self->stored % self->window);
    pthread_mutex_unlock(&self->lock);
    if (count == 0)
        return STATUS_OK;
    bulk_job *const jobs = job_at(self, self->stored);
    const status result =
        bulk_store_batch(&self->store, jobs, count, &(pvdb_work){0, report_progress, self});
    self->gave_up = result == STATUS_CANCELLED;
    size_t size = 0;
    for (size_t index = 0; index < count; index++) {
        size += jobs[index].size;
        bulk_job_free(&jobs[index]);
    }
    pthread_mutex_lock(&self->lock);
    self->stored += count;
    self->ready_bytes -= size;
    self->held_bytes -= size;
    pthread_cond_broadcast(&self->space);
    pthread_mutex_unlock(&self->lock);
    return result;
}

static bool await_batch(pipeline *self)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += TICK_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&self->lock);
    while (!batch_is_due(self) && pthread_cond_timedwait(&self->batch, &self->lock, &until) == 0)
        ;
    const bool due = batch_is_due(self);
    pthread_mutex_unlock(&self->lock);
    return due;
}

static status store_jobs(pipeline *self)
{
    for (size_t index = 0; index < self->count; index++)
        self->input_count += self->store.additions[index].input_count;
    for (uint32_t ticks = 0;;) {
        const bool go_on = report_progress(self, 0, 0);
        if (self->stored == self->count)
            return STATUS_OK;
        if (!go_on)
            return STATUS_CANCELLED;
        if (await_batch(self) || ++ticks >= BATCH_TICKS) {
            TRY(store_ready(self));
            ticks = 0;
        }
    }
}

static status run(pipeline *self, uint32_t threads)
{
    pthread_t workers[PARALLEL_MAX_THREADS];
    uint32_t started = 0;
    int error = 0;
    while (started < threads && !(error = parallel_spawn(&workers[started], describe_jobs, self)))
        started++;
    status result = started ? store_jobs(self) : FAIL_ERRNO(error, "cannot start a thread");
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->space);
    pthread_mutex_unlock(&self->lock);
    while (started)
        pthread_join(workers[--started], NULL);
    if (result != STATUS_CANCELLED)
        return result;
    while (self->stored < self->ready && !self->gave_up)
        TRY(store_ready(self));
    return FAIL(STATUS_CANCELLED, "adding was cancelled");
}

status bulk_add(pvdb *db, const pvdb_addition *additions, size_t count,
                const pvdb_bulk_options *options, bulk_precondition *precondition)
{
    if (count == 0)
        return STATUS_OK;
    pipeline self = {.count = count,
                     .window = MIN(count, WINDOW),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .space = PTHREAD_COND_INITIALIZER};
    TRY(bulk_store_begin(&self.store, db, additions, options));
    self.store.precondition = precondition;
    const uint32_t threads = parallel_threads(self.store.options.work.threads);
    const uint32_t outer = (uint32_t)MIN(threads, count);
    self.inner_threads = (threads + outer - 1) / outer;
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&self.batch, &steady);
    self.jobs = calloc(self.window, sizeof *self.jobs);
    const status result = self.jobs ? run(&self, outer) : FAIL_MEMORY();
    for (size_t index = self.stored; index < self.started; index++)
        bulk_job_free(job_at(&self, index));
    free(self.jobs);
    pthread_cond_destroy(&self.batch);
    return bulk_store_end(&self.store, result);
}

pvdb_status pvdb_add_many(pvdb *db, const pvdb_addition *additions, size_t count,
                          const pvdb_bulk_options *options)
{
    return bulk_add(db, additions, count, options, NULL);
}
