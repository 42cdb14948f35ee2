/* Mapping a database file for reading, and advising the kernel on what to read ahead. */
#include "db/storage/mapping.h"

#include <stdlib.h>
#include <sys/mman.h>

static void destroy(mapping *self)
{
    if (self->bytes != MAP_FAILED)
        munmap(unconst(self->bytes), self->size);
    if (self->verified != MAP_FAILED)
        munmap(self->verified, self->verified_size);
    free(self);
}

mapping *mapping_create(int file, size_t length, size_t page_size)
{
    enum { STEP = 4 << 20 };
    mapping *const self = malloc(sizeof *self);
    if (!self)
        return NULL;
    const size_t size = ROUND_UP(length + length / 4 + 1, STEP);
    const size_t verified_size = size / page_size * sizeof(uint64_t);
    *self = (mapping){.bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0),
                      .size = size,
                      .verified = mmap(NULL, verified_size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                      .verified_size = verified_size,
                      .users = 1};
    if (self->bytes == MAP_FAILED || self->verified == MAP_FAILED) {
        destroy(self);
        return NULL;
    }
    madvise(unconst(self->bytes), size, MADV_RANDOM);
    return self;
}

void mapping_release(mapping *self)
{
    if (self && --self->users == 0)
        destroy(self);
}

void mapping_stream(mapping *self, bool begin)
{
    if (begin ? self->streamers++ == 0 : --self->streamers == 0)
        madvise(unconst(self->bytes), self->size, begin ? MADV_NORMAL : MADV_RANDOM);
}
