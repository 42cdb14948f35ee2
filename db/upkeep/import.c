/* Importing: the sources are stored as they come, and the objects are rebuilt as by a reindex. That
 * computes again whatever exact search relies on, so an export can be wrong but not misleading. The
 * new file is committed to in steps, which bounds the memory, and has no name until the end. */
#include "db/objects/catalogue.h"
#include "db/objects/sources.h"
#include "db/storage/open.h"
#include "db/storage/table.h"
#include "db/upkeep/rebuild.h"
#include "db/upkeep/stream.h"
#include "db/work.h"

#include <stdlib.h>

enum { STEP_BYTES = 16 << 20 };

typedef struct {
    stream in;
    frame_type type; /* of the frame that is to be taken next */
    span frame;
    pvdb *db;
    pvdb_txn *snapshot;
    uint64_t committed; /* the offset in the export at the last commit */
    rebuild objects;
    buffer copies; /* a buffer for the frame of each object in the batch */
    uint64_t last_id;
} importer;

static status next_frame(importer *self)
{
    return stream_read(&self->type, &self->frame, &self->in);
}

static status commit(importer *self)
{
    pvdb_txn *const txn = self->objects.to;
    pvdb_txn_end(self->snapshot);
    self->objects.to = self->snapshot = NULL;
    self->committed = self->in.offset;
    return txn ? pvdb_txn_commit(txn) : STATUS_OK;
}

static status next_step(importer *self)
{
    TRY(commit(self));
    TRY(pvdb_write_begin(&self->objects.to, self->db));
    TRY(pvdb_read_begin(&self->snapshot, self->db));
    self->objects.from = self->snapshot;
    return STATUS_OK;
}

static bool step_is_full(const importer *self)
{
    return self->in.offset - self->committed >= STEP_BYTES;
}

static status import_sources(importer *self)
{
    rebuild *const objects = &self->objects;
    for (pvdb_content_id last = {0}; self->type == FRAME_FILE; objects->done++) {
        const pvdb_content_id id = content_id_of(self->frame);
        TRY(work_report(&objects->options.work, objects->done, objects->total, objects->activity));
        if (!objects->before.keep_sources || memcmp(&id, &last, sizeof id) <= 0)
            return FAIL(STATUS_DAMAGED, "a source is out of place");
        last = id;
        TRY(sources_append(objects->to, content_key(&id), self->frame));
        if (step_is_full(self))
            TRY(next_step(self));
        TRY(next_frame(self));
    }
    return next_step(self);
}

/* By the rules for what users give. */
static status check_attributes(const attributes *given)
{
    const char *tags[PVDB_MAX_TAGS];
    reader in = {.rest = given->tags};
    for (uint32_t tag = 0; tag < MIN(given->tag_count, PVDB_MAX_TAGS); tag++)
        tags[tag] = reader_text(&in);
    attributes checked = *given;
    buffer space = {0};
    const status result =
        attributes_update(&checked, &space,
                          &(pvdb_attributes){given->label, tags, given->tag_count, given->metadata,
                                             given->source, given->folder});
    buffer_free(&space);
    return result;
}

static status check_sources(const importer *self, const manifest *listed)
{
    TRY(manifest_check(listed));
    reader in = {.rest = listed->entries};
    for (uint32_t index = 0; self->objects.before.keep_sources && index < listed->source_count;
         index++) {
        const manifest_entry entry = manifest_next(&in);
        span bytes;
        if (table_require_unverified(&bytes, self->snapshot, TABLE_SOURCES,
                                     content_key(&entry.id)) != STATUS_OK)
            return FAIL(STATUS_DAMAGED, "its source '%s' is missing", entry.name);
    }
    return STATUS_OK;
}

static status queue_object(importer *self)
{
    buffer *const copy = (buffer *)buffer_extend(&self->copies, sizeof *copy);
    if (!copy)
        return FAIL_MEMORY();
    *copy = (buffer){0};
    buffer_put(copy, self->frame.data, self->frame.size);
    TRY(buffer_status(copy));
    reader in = {.rest = buffer_span(copy)};
    stored_object old = {0};
    old.views = reader_sized(&in);
    old.shape = reader_sized(&in);
    if (self->objects.before.keypoints == KEYPOINTS_KEPT)
        old.keypoints = reader_sized(&in);
    if (in.failed || record_read(&old.object, ++self->last_id, in.rest) != STATUS_OK)
        return FAIL(STATUS_DAMAGED, "an object's record cannot be read");
    TRY(name_check(old.object.name));
    TRY(catalogue_blame(check_attributes(&old.object.attributes), old.object.name));
    TRY(catalogue_blame(check_sources(self, &old.object.manifest), old.object.name));
    return rebuild_add(&self->objects, &old);
}

static void free_copies(importer *self)
{
    for (; self->copies.size; self->copies.size -= sizeof(buffer))
        buffer_free((buffer *)(self->copies.data + self->copies.size) - 1);
}

static status import_objects(importer *self)
{
    while (self->type == FRAME_OBJECT) {
        TRY(queue_object(self));
        TRY(next_frame(self));
        if (self->type == FRAME_OBJECT && !rebuild_is_full(&self->objects) && !step_is_full(self))
            continue;
        TRY(rebuild_flush(&self->objects));
        free_copies(self);
        if (step_is_full(self))
            TRY(next_step(self));
    }
    return STATUS_OK;
}

static status import_all(importer *self)
{
    TRY(next_step(self));
    TRY(next_frame(self));
    TRY(import_sources(self));
    TRY(import_objects(self));
    if (self->type != FRAME_END || self->objects.done != self->objects.total)
        return FAIL(STATUS_DAMAGED, "its frames are not those that it announces");
    TRY(rebuild_sweep(&self->objects));
    return commit(self);
}

static status fill(pvdb *fresh, void *context)
{
    importer *const self = context;
    self->db = fresh;
    const status result = import_all(self);
    pvdb_txn_end(self->snapshot);
    pvdb_txn_end(self->objects.to);
    return result;
}

/* The database of a private export is private. Nothing is known of a pipe's. */
static mode_t mode_for(int input)
{
    struct stat facts;
    return fstat(input, &facts) == 0 && S_ISREG(facts.st_mode) ? (facts.st_mode & 0666) | 0600
                                                               : 0666;
}

static status run(importer *self, const char *path)
{
    TRY(stream_read_head(&self->in));
    TRY(next_frame(self));
    reader in = {.rest = self->frame};
    self->objects.total = reader_u64(&in);
    if (self->type != FRAME_SCHEMA || in.failed)
        return FAIL(STATUS_DAMAGED, "it does not start with its settings");
    schema exported, first;
    stored_settings current;
    TRY(schema_read(&exported, in.rest));
    TRY(settings_revise(&current, &exported.settings, NULL));
    current.keypoints = exported.settings.keypoints;
    rebuild_schema(&first, &exported, &current);
    self->objects.before = exported.settings;
    return database_create(path, mode_for(self->in.file), &first, fill, self);
}

pvdb_status pvdb_import(const char *path, int input, const pvdb_work *work)
{
    if (!path || !*path)
        return FAIL(STATUS_INVALID, "importing takes the path of a new database");
    importer self = {.in.file = input, .objects.activity = "importing"};
    if (work)
        self.objects.options.work = *work;
    self.objects.options.work.threads = work_threads(work);
    const status result = run(&self, path);
    rebuild_free(&self.objects);
    free_copies(&self);
    buffer_free(&self.copies);
    stream_free(&self.in);
    if (result == STATUS_DAMAGED || result == STATUS_INVALID)
        return FAIL_WITHIN(STATUS_BAD_INPUT, "the export is malformed");
    return result;
}
