/* Checking the file's headers, and sealing them. */
#include "db/storage/header.h"

#include <unistd.h>
#include <xxhash.h>

static const uint32_t LMDB_MAGIC = 0xBEEFC0DE, LMDB_FILE_VERSION = 1;

uint64_t commit_roots_checksum(const commit_roots *roots)
{
    return XXH3_64bits(roots, sizeof *roots);
}

static uint64_t seal_checksum(const commit_seal *seal)
{
    return XXH3_64bits(seal, offsetof(commit_seal, checksum));
}

static uint64_t sealed_commit(const header *self)
{
    return self->seal.checksum == seal_checksum(&self->seal) ? self->seal.commit : 0;
}

const commit_seal *header_seal(const header *self)
{
    return self->roots.commit && sealed_commit(self) == self->roots.commit ? &self->seal : NULL;
}

void header_write_seal(int file, uint32_t page_size, const commit_roots *roots, uint64_t tables,
                       uint64_t free_list)
{
    commit_seal seal = {roots->commit, commit_roots_checksum(roots), tables, free_list, 0};
    seal.checksum = seal_checksum(&seal);
    const off_t place = (off_t)(roots->commit % 2 * page_size + offsetof(header, seal));
    (void)!pwrite(file, &seal, sizeof seal, place);
}

/* The page size that the header gives, or 0 if it is none of LMDB 0.9's. */
static uint32_t read_header(header *out, int file, off_t offset)
{
    enum { LEAST_PAGE = 512, GREATEST_PAGE = 32768, KIND_AT = 10, KIND_HEADER = 8 };
    *out = (header){0};
    if (pread(file, out, sizeof *out, offset) != sizeof *out || out->magic != LMDB_MAGIC ||
        out->version != LMDB_FILE_VERSION || !(out->page_head[KIND_AT] & KIND_HEADER))
        return 0;
    const uint32_t size = load_u32(out->roots.free_list);
    return size >= LEAST_PAGE && size <= GREATEST_PAGE && !(size & (size - 1)) ? size : 0;
}

static bool headers_agree(const header both[2])
{
    const uint64_t most_pages = UINT64_C(1) << 32;
    const size_t place = both[0].roots.commit < both[1].roots.commit;
    const header *const newer = &both[place], *const older = &both[!place];
    const uint64_t commit = newer->roots.commit;
    if (commit % 2 != place || newer->roots.last_page >= most_pages ||
        MAX(sealed_commit(newer), sealed_commit(older)) > commit)
        return false;
    if (header_seal(newer))
        return newer->seal.roots == commit_roots_checksum(&newer->roots);
    return commit - older->roots.commit <= 1;
}

status headers_check(uint32_t *page_size, int file, const char *path)
{
    header both[2], earlier[2] = {0};
    /* A commit between or during the two reads may make them disagree, but not twice alike. */
    for (;; memcpy(earlier, both, sizeof both)) {
        *page_size = read_header(&both[0], file, 0);
        const bool paired = read_header(&both[1], file, *page_size) == *page_size && *page_size;
        if (*page_size && lseek(file, 0, SEEK_END) < HEADER_PAGES * (off_t)*page_size)
            return FAIL(STATUS_DAMAGED, "%s: the database is damaged: the file is cut short", path);
        /* LMDB 1.0 has eight more bytes in the head of a page. */
        if ((uint32_t)both[0].address == LMDB_MAGIC && !*page_size)
            return FAIL(STATUS_INCOMPATIBLE,
                        "%s: the file was written by LMDB 1.0, and pivotdb reads those of LMDB 0.9",
                        path);
        if (!paired)
            return FAIL(STATUS_DAMAGED, "%s: not a pivotdb database, or a damaged one", path);
        if (headers_agree(both))
            return STATUS_OK;
        if (memcmp(earlier, both, sizeof both) == 0)
            return FAIL(STATUS_DAMAGED, "%s: the database is damaged in its header", path);
    }
}
