/* Reading a commit's list of tables and its list of free pages. */
#include "db/storage/snapshot.h"

#include <stdlib.h>
#include <xxhash.h>

static bool lacks_pages(const snapshot *self)
{
    return self->pages.count <= self->head.roots.last_page;
}

static status damaged(const snapshot *self, const char *where)
{
    if (lacks_pages(self))
        return FAIL(STATUS_DAMAGED, "%s: the database is damaged: the file is cut short",
                    self->path);
    return FAIL(STATUS_DAMAGED, "%s: the database is damaged in its %s", self->path, where);
}

static uint64_t add_to_checksum(uint64_t sum, const btree_cursor *at)
{
    return XXH3_64bits_withSeed(at->value.data, at->value.size,
                                XXH3_64bits_withSeed(at->key.data, at->key.size, sum));
}

/* Sets `found` to the tables that the file has, and bit TABLE_COUNT if it has others. */
static status read_tables(table_set *found, snapshot *self)
{
    btree_cursor at;
    for (table which = TABLE_META; which < TABLE_COUNT; which++)
        self->tables[which] =
            (btree){.file = &self->pages, .integer_keys = table_has_integer_keys(which)};
    TRY(btree_read(&self->free_list, &self->pages, self->head.roots.free_list, true));
    TRY(btree_read(&self->table_list, &self->pages, self->head.roots.table_list, false));
    TRY(btree_seek(&at, NULL, &self->table_list, (span){0}));
    for (self->tables_checksum = 0; at.key.data;) {
        const table which = table_named(at.key.data, at.key.size);
        *found |= TABLE_BIT(which);
        self->tables_checksum = add_to_checksum(self->tables_checksum, &at);
        if (which < TABLE_COUNT)
            TRY(at.value.size != BTREE_RECORD_SIZE
                    ? STATUS_DAMAGED
                    : btree_read(&self->tables[which], &self->pages, at.value.data,
                                 table_has_integer_keys(which)));
        TRY(btree_next(&at));
    }
    return STATUS_OK;
}

status snapshot_open(snapshot *self)
{
    table_set found = 0;
    if (read_tables(&found, self) != STATUS_OK)
        return damaged(self, "list of tables");
    const span format = btree_find(&self->tables[TABLE_META],
                                   (span){(const uint8_t *)FORMAT_KEY, sizeof FORMAT_KEY - 1});
    self->format = format.size == sizeof(uint32_t) ? load_u32(format.data) : 0;
    if (self->head.roots.commit == 0)
        return STATUS_OK;
    if (self->format == 0 && !lacks_pages(self))
        return FAIL(STATUS_DAMAGED, "%s: not a pivotdb database, or a damaged one", self->path);
    if (self->format > FORMAT_VERSION)
        return FAIL(STATUS_INCOMPATIBLE,
                    "%s: the database has format %u, and this version of pivotdb reads up to "
                    "format %d; upgrade pivotdb",
                    self->path, self->format, FORMAT_VERSION);
    const commit_seal *const seal = header_seal(&self->head);
    const table_set needed = TABLE_BIT(FORMAT_1_TABLES) - 1;
    if (self->format == 0 || (found & needed) != needed || found & TABLE_BIT(TABLE_COUNT) ||
        (seal && (seal->tables != self->tables_checksum ||
                  seal->roots != commit_roots_checksum(&self->head.roots))))
        return damaged(self, "list of tables");
    if (seal || self->free_list.depth == 0)
        return STATUS_OK;
    /* Each commit lists the pages that it has freed under its number, which vouches for that. */
    btree_cursor after, last;
    const uint64_t beyond = UINT64_MAX;
    if (btree_seek(&after, &last, &self->free_list, (span){(const uint8_t *)&beyond, 8}) ==
            STATUS_OK &&
        last.key.data && load_u64(last.key.data) != self->head.roots.commit)
        return damaged(self, "header");
    return STATUS_OK;
}

typedef struct {
    uint8_t *seen; /* a bit for each page; NULL if only the checksum is wanted */
    uint64_t checksum, count, past_end;
} free_pages;

/* A record has a count, then that many pages in falling order. */
static status mark_free(free_pages *out, const snapshot *self, span list)
{
    reader in = {.rest = list};
    uint64_t above = self->head.roots.last_page + 1;
    for (uint64_t left = reader_u64(&in); left > 0; left--) {
        const uint64_t page = reader_u64(&in);
        if (page < HEADER_PAGES || page >= above || !page_mark(out->seen, page))
            return STATUS_DAMAGED;
        out->count++;
        out->past_end += page >= self->pages.count;
        above = page;
    }
    return in.failed ? STATUS_DAMAGED : STATUS_OK;
}

static status walk_free_list(free_pages *out, const snapshot *self)
{
    btree_cursor at;
    TRY(btree_seek(&at, NULL, &self->free_list, (span){0}));
    while (at.key.data) {
        out->checksum = add_to_checksum(out->checksum, &at);
        if (out->seen)
            TRY(mark_free(out, self, at.value));
        TRY(btree_next(&at));
    }
    return STATUS_OK;
}

static status check_account(const snapshot *self, free_pages *found, bool every_tree)
{
    const commit_seal *const seal = header_seal(&self->head);
    const uint64_t total = self->head.roots.last_page + 1;
    if (walk_free_list(found, self) != STATUS_OK || (seal && seal->free_list != found->checksum) ||
        btree_check_pages(&self->free_list, found->seen) != STATUS_OK ||
        btree_check_pages(&self->table_list, found->seen) != STATUS_OK ||
        self->pages.count + found->past_end != total)
        return damaged(self, "list of free pages");
    uint64_t used = HEADER_PAGES + self->free_list.pages + self->table_list.pages;
    for (table which = TABLE_META; which < TABLE_COUNT; which++) {
        used += self->tables[which].pages;
        if (every_tree && btree_check_pages(&self->tables[which], found->seen) != STATUS_OK)
            return FAIL(STATUS_DAMAGED, "%s: LMDB's own pages are damaged, in the table '%s'",
                        self->path, table_name(which));
    }
    return used + found->count == total ? STATUS_OK : damaged(self, "count of pages");
}

static status account(const snapshot *self, bool every_tree)
{
    free_pages found = {.seen = calloc(self->head.roots.last_page / 8 + 1, 1)};
    const status result = found.seen ? check_account(self, &found, every_tree) : FAIL_MEMORY();
    free(found.seen);
    return result;
}

status snapshot_check_free_list(const snapshot *self)
{
    return account(self, false);
}

status snapshot_check_pages(const snapshot *self)
{
    return account(self, true);
}

void snapshot_seal(const snapshot *self, int file)
{
    free_pages found = {0};
    if (walk_free_list(&found, self) == STATUS_OK)
        header_write_seal(file, self->pages.size, &self->head.roots, self->tables_checksum,
                          found.checksum);
}
