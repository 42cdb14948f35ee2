/* Sharing the directories of a commit among its snapshots, and making each when it is first used.
 */
#include "db/storage/directory.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Each page of a directory costs a page fault, which a commit's first few searches would not repay.
 */
enum { UNUSED_OPENINGS = 512 };

/* Those of a few hundred searches. */
enum { BUSY_OPENINGS = 8192 };

struct directory_set {
    uint64_t commit;
    uint32_t generation; /* of what has been verified; see btree.h */
    atomic_uint users, openings;
    _Atomic uint64_t *_Atomic entries[DIRECTORY_COUNT];
    size_t sizes[DIRECTORY_COUNT];
};

directory_set *directory_set_share(directory_set **latest, uint64_t commit, uint32_t generation)
{
    if (!*latest || (*latest)->commit != commit || (*latest)->generation != generation) {
        directory_set_release(*latest);
        if (!(*latest = malloc(sizeof **latest)))
            return NULL;
        **latest = (directory_set){.commit = commit, .generation = generation, .users = 1};
    }
    (*latest)->users++;
    return *latest;
}

void directory_set_release(directory_set *self)
{
    if (!self || --self->users > 0)
        return;
    for (size_t which = 0; which < DIRECTORY_COUNT; which++)
        if (self->entries[which])
            munmap(self->entries[which], self->sizes[which]);
    free(self);
}

bool directory_set_is_busy(const directory_set *self)
{
    return self && self->openings >= BUSY_OPENINGS;
}

directory directory_open(directory_set *set, uint32_t which, uint64_t count, span file)
{
    if (!set || count > SIZE_MAX / sizeof(uint64_t))
        return (directory){0};
    if (set->openings < BUSY_OPENINGS && set->openings++ < UNUSED_OPENINGS)
        return (directory){0};
    _Atomic uint64_t *entries = set->entries[which];
    if (!entries) {
        const size_t size = count * sizeof *entries;
        _Atomic uint64_t *const made = mmap(NULL, size, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (made == MAP_FAILED)
            return (directory){0};
        if (atomic_compare_exchange_strong(&set->entries[which], &entries, made)) {
            set->sizes[which] = size;
            entries = made;
        } else {
            munmap(made, size);
        }
    }
    return (directory){entries, count, file};
}
