/* The parallel loop: workers draw indices from one counter. */
#include "base/parallel.h"

#include "base/bytes.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

typedef struct {
    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_uint workers;
    pthread_mutex_t lock; /* guards the failure */
    size_t failed_index;
    status failure;
    char message[ERROR_MESSAGE_SIZE];
} loop;

uint32_t parallel_threads(uint32_t requested)
{
    cpu_set_t allowed;
    if (requested == 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        requested = (uint32_t)CPU_COUNT(&allowed);
    return requested ? MIN(requested, PARALLEL_MAX_THREADS) : 1;
}

int parallel_spawn(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static void drain(loop *self, uint32_t worker)
{
    for (size_t index; (index = atomic_fetch_add(&self->next, 1)) < self->count;) {
        const status result = self->task(self->context, index, worker);
        if (result == STATUS_OK)
            continue;
        atomic_store(&self->next, self->count);
        pthread_mutex_lock(&self->lock);
        if (index < self->failed_index) {
            self->failed_index = index;
            self->failure = result;
            snprintf(self->message, sizeof self->message, "%s", error_message());
        }
        pthread_mutex_unlock(&self->lock);
    }
}

static void *assist(void *argument)
{
    loop *const self = argument;
    drain(self, atomic_fetch_add(&self->workers, 1));
    return NULL;
}

status parallel_for(size_t count, uint32_t threads, parallel_task *task, void *context)
{
    const size_t wanted = MIN(count, MIN(threads, PARALLEL_MAX_THREADS));
    if (wanted <= 1) {
        for (size_t index = 0; index < count; index++)
            TRY(task(context, index, 0));
        return STATUS_OK;
    }
    loop self = {.task = task,
                 .context = context,
                 .count = count,
                 .workers = 1,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .failed_index = SIZE_MAX};
    pthread_t assistants[PARALLEL_MAX_THREADS];
    size_t started = 0;
    while (started + 1 < wanted && parallel_spawn(&assistants[started], assist, &self) == 0)
        started++;
    drain(&self, 0);
    while (started)
        pthread_join(assistants[--started], NULL);
    return self.failure == STATUS_OK ? STATUS_OK : FAIL(self.failure, "%s", self.message);
}
