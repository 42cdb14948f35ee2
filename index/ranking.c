/* Hits are appended as they come, and sorted only when many have gathered. */
#include "index/ranking.h"

#include "base/heap.h"

#include <stdlib.h>

enum { SPARE_HITS = 1024 };

void ranking_init(ranking *out, uint64_t k, uint32_t radius)
{
    *out = (ranking){.k = k, .radius = radius, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void ranking_free(ranking *self)
{
    buffer_free(&self->hits);
    buffer_free(&self->nearest);
}

void ranking_restart(ranking *self)
{
    hit *hits;
    if (ranking_finish(&hits, self) == self->k)
        self->radius = hits[self->k - 1].distance;
    self->hits.size = self->nearest.size = 0;
}

static int order_hits(const void *left, const void *right)
{
    const hit *const a = left, *const b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    const int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : (int)a->view - (int)b->view;
}

size_t ranking_finish(hit **out, ranking *self)
{
    size_t count = self->hits.size / sizeof(hit);
    *out = (hit *)self->hits.data;
    if (count > 1)
        qsort(*out, count, sizeof(hit), order_hits);
    count = (size_t)MIN(count, self->k);
    self->hits.size = count * sizeof(hit);
    return count;
}

static status admit(ranking *self, const hit *found)
{
    if (found->distance > ranking_radius(self))
        return STATUS_OK;
    buffer_put(&self->hits, found, sizeof *found);
    TRY(buffer_status(&self->hits));
    TRY(heap_push(&self->nearest, ~(uint64_t)found->distance));
    if (heap_count(&self->nearest) > self->k)
        heap_pop(&self->nearest);
    if (heap_count(&self->nearest) == self->k)
        atomic_store_explicit(&self->radius, (uint32_t)~heap_least(&self->nearest),
                              memory_order_relaxed);
    const size_t count = self->hits.size / sizeof(hit);
    hit *sorted;
    if (count > SPARE_HITS && count / 2 > self->k)
        ranking_finish(&sorted, self);
    return STATUS_OK;
}

status ranking_offer(ranking *self, const hit *found)
{
    pthread_mutex_lock(&self->lock);
    const status result = admit(self, found);
    pthread_mutex_unlock(&self->lock);
    return result;
}
