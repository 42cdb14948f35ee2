/* Comparing the list of free pages with the file's length and the tables' sizes. */
#include "db/pages.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

/* As mdb_stat(1) reads them: each record of the first lists pages, after their count. */
enum { FREE_LIST = 0, LIST_OF_TABLES = 1, HEADER_PAGES = 2 };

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
    uint64_t free, free_past_end;
    uint8_t *seen; /* a bit for each page */
} census;

/* LMDB tells the last page of the newest commit only. A snapshot is of an earlier one if a writer
 * is in the last step of its commit, or was killed there; the pages then cannot be added up. */
static status begin_newest(census *self)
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

static status count_free(census *self, MDB_val list)
{
    reader in = {.rest = {list.mv_data, list.mv_size}};
    uint64_t above = self->pages.total;
    for (uint64_t left = reader_u64(&in); left > 0; left--) {
        const uint64_t page = reader_u64(&in);
        if (page < HEADER_PAGES || page >= above || self->seen[page / 8] >> page % 8 & 1)
            return free_list_damaged();
        self->seen[page / 8] |= (uint8_t)(1U << page % 8);
        self->free++;
        self->free_past_end += page >= self->pages.in_file;
        above = page;
    }
    return in.failed ? free_list_damaged() : STATUS_OK;
}

static status walk_free_list(census *self)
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

static status judge_end(const census *self)
{
    const extent *const pages = &self->pages;
    if (pages->in_file + self->free_past_end < pages->total)
        return FAIL(STATUS_DAMAGED, "pages past the end of the file are in use");
    return STATUS_OK;
}

static status judge_all(const census *self)
{
    uint64_t counted = HEADER_PAGES + self->free;
    for (uint32_t index = 0; index <= LIST_OF_TABLES + TABLE_COUNT; index++) {
        MDB_stat facts;
        const MDB_dbi which =
            index <= LIST_OF_TABLES ? index : self->shared->tables[index - LIST_OF_TABLES - 1];
        TRY(lmdb_status(mdb_stat(self->txn, which, &facts), self->shared));
        counted += facts.ms_branch_pages + facts.ms_leaf_pages + facts.ms_overflow_pages;
    }
    if (counted != self->pages.total)
        return FAIL(STATUS_DAMAGED, "LMDB has %" PRIu64 " pages, and accounts for %" PRIu64,
                    self->pages.total, counted);
    return STATUS_OK;
}

static status take_census(environment *shared, status (*judge)(const census *))
{
    census self = {.shared = shared};
    TRY(begin_newest(&self));
    status result = walk_free_list(&self);
    if (result == STATUS_OK && mdb_txn_id(self.txn) == self.pages.commit)
        result = judge(&self);
    free(self.seen);
    environment_abort(shared, self.txn, false);
    return result;
}

status pages_check_end(environment *shared)
{
    return take_census(shared, judge_end);
}

status pages_check_all(environment *shared)
{
    return take_census(shared, judge_all);
}
