/* A key has a set of four places, in which the entry that was used longest ago makes way. */
#include "cli/server/thumbnail_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SETS = 256, WAYS = 4, MAX_ENTRY = 64 << 10 }; /* 64 MiB at most */

typedef struct {
    uint64_t key, used;
    uint8_t *data;
    size_t size;
} entry;

static entry entries[SETS][WAYS];
static uint64_t uses;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint8_t *copy_of(const uint8_t *data, size_t size)
{
    uint8_t *const copy = malloc(size);
    return copy ? memcpy(copy, data, size) : NULL;
}

/* The key's entry, or else the one that it would replace. */
static entry *place_of(uint64_t key)
{
    entry *const set = entries[key % SETS], *oldest = set;
    for (entry *way = set; way < set + WAYS; way++) {
        if (way->key == key)
            return way;
        oldest = way->used < oldest->used ? way : oldest;
    }
    return oldest;
}

uint8_t *thumbnail_cache_find(size_t *size, uint64_t key)
{
    uint8_t *copy = NULL;
    pthread_mutex_lock(&lock);
    entry *const found = place_of(key);
    if (found->data && found->key == key) {
        found->used = ++uses;
        *size = found->size;
        copy = copy_of(found->data, found->size);
    }
    pthread_mutex_unlock(&lock);
    return copy;
}

void thumbnail_cache_put(uint64_t key, pvdb_bytes file)
{
    uint8_t *const copy = file.size <= MAX_ENTRY ? copy_of(file.data, file.size) : NULL;
    if (!copy)
        return;
    pthread_mutex_lock(&lock);
    entry *const place = place_of(key);
    free(place->data);
    *place = (entry){key, ++uses, copy, file.size};
    pthread_mutex_unlock(&lock);
}
