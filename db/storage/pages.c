/* Comparing the list of free pages with the file's length and with the pages in use. */
#include "db/storage/pages.h"

#include "db/storage/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* As mdb_stat(1) reads them: each record of the free list has pages, after their count. */
enum { FREE_LIST = 0, HEADER_PAGES = 2 };

typedef struct {
    uint64_t page_size, total, in_file;
    size_t commit;
} extent;

/* The file is measured last, since a writer adds pages to it before it counts them. */
static extent measure_file(const environment *shared)
{
    MDB_envinfo last;
    MDB_stat facts;
    struct stat file = {0};
    mdb_env_info(shared->lmdb, &last);
    mdb_env_stat(shared->lmdb, &facts);
    fstat(environment_file(shared), &file);
    return (extent){facts.ms_psize, last.me_last_pgno + 1, (uint64_t)file.st_size / facts.ms_psize,
                    last.me_last_txnid};
}

bool pages_missing(const environment *shared)
{
    const extent pages = measure_file(shared);
    return pages.in_file < pages.total;
}

/* Unlike ftruncate, this cannot shorten what the next writer has added meanwhile. */
void pages_extend(const environment *shared)
{
    const extent pages = measure_file(shared);
    if (pages.in_file < pages.total)
        fallocate(environment_file(shared), 0, (off_t)(pages.total * pages.page_size - 1), 1);
}

typedef struct {
    environment *shared;
    MDB_txn *txn;
    extent pages;
    bool exact; /* the snapshot is of the commit that `pages` describes */
    uint64_t free_past_end;
    uint8_t *seen; /* a bit for each page */
} pixel_counts;

/* LMDB tells the last page of the newest commit only. A snapshot is of an earlier one if a writer
 * is in the last step of its commit, or was killed there; the pages then cannot be added up. */
static status begin_newest(pixel_counts *self)
{
    enum { ATTEMPTS = 8 };
    for (uint32_t attempt = 1;; attempt++) {
        TRY(environment_begin(&self->txn, self->shared, false));
        self->pages = measure_file(self->shared);
        if (mdb_txn_id(self->txn) == self->pages.commit || attempt == ATTEMPTS)
            return STATUS_OK;
        environment_abort(self->shared, self->txn, false);
    }
}

static status free_list_damaged(void)
{
    return FAIL(STATUS_DAMAGED, "LMDB's list of free pages is damaged");
}

static status count_free(pixel_counts *self, MDB_val list)
{
    reader in = {.rest = {list.mv_data, list.mv_size}};
    uint64_t above = self->pages.total;
    for (uint64_t left = reader_u64(&in); left > 0; left--) {
        const uint64_t page = reader_u64(&in);
        if (page < HEADER_PAGES || page >= above || self->seen[page / 8] >> page % 8 & 1)
            return free_list_damaged();
        self->seen[page / 8] |= (uint8_t)(1U << page % 8);
        self->free_past_end += page >= self->pages.in_file;
        above = page;
    }
    return in.failed ? free_list_damaged() : STATUS_OK;
}

static status walk_free_list(pixel_counts *self)
{
    MDB_cursor *cursor;
    MDB_val key, list;
    self->seen = calloc(self->pages.total / 8 + 1, 1);
    if (!self->seen)
        return FAIL_MEMORY();
    TRY(lmdb_status(mdb_cursor_open(self->txn, FREE_LIST, &cursor), self->shared));
    status result = STATUS_OK;
    int code = MDB_SUCCESS;
    while (result == STATUS_OK && !(code = mdb_cursor_get(cursor, &key, &list, MDB_NEXT)))
        result = count_free(self, list);
    mdb_cursor_close(cursor);
    return result == STATUS_OK && code != MDB_NOTFOUND ? free_list_damaged() : result;
}

static status count_pixels(pixel_counts *self)
{
    TRY(begin_newest(self));
    const status result = walk_free_list(self);
    self->exact = mdb_txn_id(self->txn) == self->pages.commit;
    free(self->seen);
    environment_abort(self->shared, self->txn, false);
    return result;
}

status pages_check_end(environment *shared)
{
    pixel_counts self = {.shared = shared};
    TRY(count_pixels(&self));
    if (self.exact && self.pages.in_file + self.free_past_end < self.pages.total)
        return FAIL(STATUS_DAMAGED, "pages past the end of the file are in use");
    return STATUS_OK;
}

/* A compacting copy visits every page in use, and fails unless they add up. */
status pages_check_all(environment *shared)
{
    enum { PAGES_PER_PULSE = 1 << 18 };
    pixel_counts self = {.shared = shared};
    TRY(count_pixels(&self));
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0)
        return FAIL_ERRNO(errno, "/dev/null");
    child_pulse((uint32_t)(1 + self.pages.in_file / PAGES_PER_PULSE));
    const int code = environment_copy(shared, nowhere);
    close(nowhere);
    if (code < 0 || code == EFAULT)
        return FAIL(STATUS_DAMAGED, "LMDB's own pages are damaged: they do not add up");
    return lmdb_status(code, shared);
}
