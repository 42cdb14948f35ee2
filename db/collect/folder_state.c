/* Stores a folder's state under a hash of its path, as the grouping's kind in a byte, the pattern
 * with its terminator, and the stamp table. Also pvdb_collection_add, which first writes it. */
#include "db/collect/folder_state.h"

#include "db/objects/folders.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

enum { FACT_TRUE = 1 };

typedef struct {
    char text[2 * sizeof(XXH128_hash_t) + 1];
} folder_key;

static folder_key key_of(const char *folder)
{
    const XXH128_hash_t hash = XXH3_128bits(folder, strlen(folder));
    folder_key key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return key;
}

folder_state folder_state_of(const pvdb_collect_options *options)
{
    return (folder_state){options->name    ? GROUP_ALL
                          : options->group ? GROUP_BY_PATTERN
                          : options->each  ? GROUP_EACH
                                           : GROUP_BY_FOLDER,
                          .pattern = options->group ? options->group : ""};
}

bool folder_state_same_grouping(const folder_state *a, const folder_state *b)
{
    return a->kind == b->kind && strcmp(a->pattern, b->pattern) == 0;
}

/* In place, so it lasts as long as the transaction. */
static status read_state(folder_state *out, pvdb_txn *txn, const char *folder)
{
    const folder_key key = key_of(folder);
    reader in = {0};
    TRY(folder_state_get(&in.rest, txn, key.text));
    *out = (folder_state){.pattern = ""};
    if (in.rest.size == 0)
        return STATUS_OK;
    out->kind = reader_u8(&in);
    out->pattern = reader_text(&in);
    out->stamps = in.rest;
    out->known = true;
    return in.failed || out->kind > GROUP_ALL
               ? FAIL(STATUS_DAMAGED, "what the database remembers of %s is damaged", folder)
               : STATUS_OK;
}

status folder_state_load(folder_state *out, arena *memory, pvdb_txn *txn, const char *folder)
{
    TRY(read_state(out, txn, folder));
    out->pattern = arena_text(memory, out->pattern);
    out->stamps.data = (const uint8_t *)arena_copy(memory, out->stamps.data, out->stamps.size);
    return arena_status(memory);
}

status folder_state_save(pvdb_txn *txn, const char *folder, const folder_state *state)
{
    const folder_key key = key_of(folder);
    buffer bytes = {0};
    buffer_put_u8(&bytes, (uint8_t)state->kind);
    buffer_put_text(&bytes, state->pattern);
    buffer_put(&bytes, state->stamps.data, state->stamps.size);
    status result = buffer_status(&bytes);
    if (result == STATUS_OK)
        result = folder_state_put(txn, key.text, buffer_span(&bytes));
    buffer_free(&bytes);
    return result;
}

status folder_state_commit(pvdb *db, const char *folder, const folder_state *state,
                           const pvdb_work *work)
{
    pvdb_txn *txn;
    folder_state stored;
    TRY(pvdb_read_begin_with(&txn, db, work));
    const bool same = read_state(&stored, txn, folder) == STATUS_OK && stored.known &&
                      folder_state_same_grouping(&stored, state) &&
                      span_equal(stored.stamps, state->stamps);
    pvdb_txn_end(txn);
    if (same)
        return STATUS_OK;
    TRY(pvdb_write_begin_with(&txn, db, work));
    const status result = folder_state_save(txn, folder, state);
    if (result == STATUS_OK)
        return pvdb_txn_commit(txn);
    pvdb_txn_end(txn);
    return result;
}

static stamp content_stamp(const found_object *object, const pvdb_content_id *content)
{
    stamp joined = stamp_with_bytes(1, content, sizeof *content);
    for (size_t index = 0; index < object->file_count; index++)
        joined = stamp_join(joined, object->files[index]->state);
    return joined;
}

static stamp place_stamp(const found_object *object, const char *source)
{
    return stamp_with_bytes(object->files[0]->inode, source, strlen(source));
}

void object_remember(stamp_table *stamps, const found_object *object, const char *source,
                     const pvdb_content_id *content)
{
    stamp_remember(stamps, content_stamp(object, content), FACT_TRUE);
    stamp_remember(stamps, place_stamp(object, source), FACT_TRUE);
}

status object_remember_stored(stamp_table *stamps, pvdb_txn *txn, const found_object *object,
                              const pvdb_addition *addition)
{
    const char *const source = addition->options.attributes.source;
    pvdb_object *stored;
    const status result = pvdb_object_get(&stored, txn, addition->name);
    if (result == STATUS_OK && stored->source && strcmp(stored->source, source) == 0)
        object_remember(stamps, object, source, &stored->content);
    pvdb_object_free(stored);
    return result == STATUS_NOT_FOUND ? STATUS_OK : result;
}

bool object_is_known(stamp_table *stamps, const found_object *object,
                     const pvdb_content_id *content)
{
    return stamp_recall(stamps, content_stamp(object, content));
}

bool object_was_at(stamp_table *stamps, const found_object *object, const char *source)
{
    return stamp_recall(stamps, place_stamp(object, source));
}

typedef struct {
    const found_collection *found;
    pvdb_bulk_options given;
    bool *stored; /* for each addition */
} adding;

static void pass_report(void *context, size_t index, const pvdb_outcome *outcome, pvdb_status cause,
                        const char *message)
{
    const adding *const self = context;
    self->stored[index] = outcome != NULL;
    if (self->given.report)
        self->given.report(self->given.work.context, index, outcome, cause, message);
}

static bool pass_progress(void *context, uint64_t done, uint64_t total)
{
    const pvdb_work *const work = &((const adding *)context)->given.work;
    return !work->progress || work->progress(work->context, done, total);
}

/* An object that was appended to may have other views as well, so its files do not tell its
 * content. */
static status stamp_objects(bool *any, stamp_table *stamps, const adding *self, pvdb *db,
                            const given_folder *root)
{
    const found_collection *const found = self->found;
    pvdb_txn *txn;
    status result = pvdb_read_begin(&txn, db);
    for (size_t index = 0; result == STATUS_OK && index < found->objects.count; index++) {
        const found_object *const object = &found->objects.items[index];
        if (!self->stored[index] || object_root(object) != root)
            continue;
        *any = true;
        if (found->options.add.mode != PVDB_ADD_APPEND)
            result = object_remember_stored(stamps, txn, object, &found->visible.additions[index]);
    }
    pvdb_txn_end(txn);
    return result;
}

static status remember_root(const adding *self, pvdb *db, const given_folder *root)
{
    stamp_table stamps = {.missed = false};
    folder_state state = folder_state_of(&self->found->options);
    bool any = false;
    buffer_put(&stamps.current, root->stamps.current.data, root->stamps.current.size);
    status result = stamp_objects(&any, &stamps, self, db, root);
    if (result == STATUS_OK)
        result = stamp_table_finish(&state.stamps, &stamps);
    if (result == STATUS_OK && any)
        result = folder_state_commit(db, root->absolute, &state, &self->given.work);
    buffer_free(&stamps.current);
    return result;
}

pvdb_status pvdb_collection_add(pvdb *db, const pvdb_collection *collection,
                                const pvdb_bulk_options *options)
{
    adding self = {(const found_collection *)collection,
                   options ? *options : (pvdb_bulk_options){.dry_run = false},
                   calloc(collection->count + 1, sizeof(bool))};
    if (!self.stored)
        return FAIL_MEMORY();
    pvdb_bulk_options own = self.given;
    own.report = pass_report;
    own.work = (pvdb_work){own.work.threads, pass_progress, &self};
    const status added = pvdb_add_many(db, collection->additions, collection->count, &own);
    char cause[ERROR_MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", error_message());
    /* Also after a failure, since the objects that were stored need their grouping. */
    status remembered = STATUS_OK;
    for (size_t index = 0; index < self.found->roots.count; index++)
        if (remembered == STATUS_OK && !own.dry_run)
            remembered = remember_root(&self, db, self.found->roots.items[index]);
    free(self.stored);
    return added == STATUS_OK ? remembered : FAIL(added, "%s", cause);
}
