/* Keeping the keypoints and their inverted file in step with the objects.
 *
 * The views that a transaction adds become a segment before it commits, together with the views of
 * any smaller segments that they outweigh. So a view is indexed again a few times, in ever larger
 * segments, until its segment is at least half full; no commit rewrites more than that. A removal
 * only clears bits, and a segment that has lost a quarter of its views is built again. */
#include "db/identify/inverted_file.h"

#include "base/random.h"
#include "db/identify/keypoint_table.h"
#include "db/objects/catalogue.h"
#include "db/storage/child.h"

#include <stdlib.h>

enum {
    MERGE_RATIO = 3,   /* a segment joins this many times as many views */
    MAX_DEAD_SHARE = 4 /* one in this many views of a segment may have been removed */
};

typedef struct {
    buffer segments;
    buffer waiting; /* a view_ref for each stored view that is in no segment */
    uint64_t last_number;
    bool changed;
} writer;

static segment *segment_at(const writer *self, size_t index)
{
    return (segment *)self->segments.data + index;
}

static size_t waiting_count(const writer *self)
{
    return self->waiting.size / sizeof(view_ref);
}

static status writer_of(writer **out, const pvdb_txn *txn, void **state)
{
    if ((*out = *state))
        return STATUS_OK;
    writer *const self = *out = *state = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    TRY(segments_load(&self->segments, txn));
    for (size_t index = 0; index < segments_count(&self->segments); index++)
        self->last_number = MAX(self->last_number, segment_at(self, index)->number);
    return STATUS_OK;
}

static void writer_free(void *state)
{
    writer *const self = state;
    buffer_free(&self->segments);
    buffer_free(&self->waiting);
    free(self);
}

/* Drops a segment, and has its views wait for another. The last segment takes its place. */
static status dissolve(writer *self, pvdb_txn *txn, size_t index)
{
    TRY(segment_list_live(&self->waiting, txn, segment_at(self, index)));
    TRY(segment_drop(txn, segment_at(self, index)));
    self->segments.size -= sizeof(segment);
    *segment_at(self, index) = *segment_at(self, segments_count(&self->segments));
    return STATUS_OK;
}

/* Writes segments for as long as `least` views wait. */
static status write_waiting(writer *self, pvdb_txn *to, const pvdb_txn *from, size_t least)
{
    while (waiting_count(self) >= least) {
        const uint32_t count = (uint32_t)MIN(waiting_count(self), SEGMENT_VIEWS);
        segment made;
        self->waiting.size -= count * sizeof(view_ref);
        TRY(segment_write(&made, to, from, ++self->last_number,
                          (view_ref *)(self->waiting.data + self->waiting.size), count));
        buffer_put(&self->segments, &made, sizeof made);
        TRY(table_bound_memory(to));
    }
    return buffer_status(&self->segments);
}

static int compare_sizes(const void *first, const void *second)
{
    const segment *const a = first, *const b = second;
    return a->live_count != b->live_count ? b->live_count - a->live_count
                                          : (a->number < b->number ? -1 : 1);
}

/* Dissolves the smallest segments, as far as the largest that is worth merging. */
static status absorb_small_segments(writer *self, pvdb_txn *txn)
{
    size_t kept = segments_count(&self->segments), gathered = waiting_count(self);
    if (kept == 0 || gathered == 0)
        return STATUS_OK;
    qsort(self->segments.data, kept, sizeof(segment), compare_sizes);
    for (size_t index = kept; index-- > 0;) {
        const size_t own = segment_at(self, index)->live_count, total = gathered + own;
        if (total > SEGMENT_VIEWS)
            break;
        if (own * MERGE_RATIO <= gathered || (own <= gathered && total > SEGMENT_VIEWS / 2))
            kept = index;
        gathered = total;
    }
    while (segments_count(&self->segments) > kept)
        TRY(dissolve(self, txn, segments_count(&self->segments) - 1));
    return STATUS_OK;
}

static status flush(pvdb_txn *txn, void **state)
{
    writer *const self = *state;
    if (!self || !self->changed)
        return STATUS_OK;
    for (size_t index = segments_count(&self->segments); index-- > 0;) {
        const segment *const one = segment_at(self, index);
        if ((one->view_count - one->live_count) * MAX_DEAD_SHARE >= one->view_count)
            TRY(dissolve(self, txn, index));
    }
    TRY(write_waiting(self, txn, txn, SEGMENT_VIEWS));
    TRY(absorb_small_segments(self, txn));
    TRY(write_waiting(self, txn, txn, 1));
    self->changed = false;
    return segments_store(txn, &self->segments);
}

/* Takes an object's views from `first` on out of the index. */
static status unlist(writer *self, pvdb_txn *txn, const record *object, uint32_t first)
{
    if (first == object->manifest.view_count)
        return STATUS_OK;
    view_ref *const waiting = (view_ref *)self->waiting.data;
    size_t kept = 0;
    for (size_t index = 0; index < waiting_count(self); index++)
        if (waiting[index].id != object->id || waiting[index].view < first)
            waiting[kept++] = waiting[index];
    self->waiting.size = kept * sizeof *waiting;
    for (size_t index = 0; index < segments_count(&self->segments); index++)
        TRY(segment_remove(segment_at(self, index), txn, (view_ref){object->id, (uint16_t)first}));
    return STATUS_OK;
}

static bool is_indexed(const pvdb_txn *txn, const record *object)
{
    return object && keypoints_kept(&txn->schema.settings, object->manifest.kind);
}

static status replace(pvdb_txn *txn, void **state, const record *before,
                      const secondary_entry *entry)
{
    const record *const object = entry->object;
    if (!is_indexed(txn, before) && !is_indexed(txn, object))
        return STATUS_OK;
    writer *self;
    uint32_t unchanged;
    TRY(writer_of(&self, txn, state));
    self->changed = true;
    TRY(keypoint_table_store(&unchanged, txn, before, entry));
    if (is_indexed(txn, before))
        TRY(unlist(self, txn, before, unchanged));
    for (uint32_t view = unchanged; is_indexed(txn, object) && view < object->manifest.view_count;
         view++)
        buffer_put(&self->waiting, &(view_ref){object->id, (uint16_t)view}, sizeof(view_ref));
    TRY(buffer_status(&self->waiting));
    return write_waiting(self, txn, txn, SEGMENT_VIEWS);
}

static status insert(pvdb_txn *txn, void **state, const secondary_entry *entry)
{
    return replace(txn, state, NULL, entry);
}

static status remove_object(pvdb_txn *txn, void **state, const record *object)
{
    if (!is_indexed(txn, object))
        return STATUS_OK;
    writer *self;
    TRY(writer_of(&self, txn, state));
    self->changed = true;
    TRY(keypoint_table_remove(txn, object, 0));
    return unlist(self, txn, object, 0);
}

/* Removed views leave postings behind, so the copy is built anew, in full segments. */
static status copy(pvdb_txn *to, pvdb_txn *from)
{
    buffer old = {0};
    writer self = {0};
    status result = segments_load(&old, from);
    for (size_t index = 0; result == STATUS_OK && index < segments_count(&old); index++)
        result = segment_list_live(&self.waiting, from, (const segment *)old.data + index);
    if (result == STATUS_OK)
        result = write_waiting(&self, to, from, 1);
    if (result == STATUS_OK)
        result = segments_store(to, &self.segments);
    buffer_free(&old);
    buffer_free(&self.segments);
    buffer_free(&self.waiting);
    return result;
}

/* A set of views, as their number and the sum of their hashes. */
typedef struct {
    const pvdb_txn *txn;
    uint64_t count, sum;
} view_tally;

static void tally_view(view_tally *self, uint64_t id, uint32_t view)
{
    self->count++;
    self->sum += random_next(&(uint64_t){id * PVDB_MAX_VIEWS + view});
}

static status tally_object(void *context, const record *object)
{
    view_tally *const self = context;
    if (keypoints_kept(&self->txn->schema.settings, object->manifest.kind))
        for (uint32_t view = 0; view < object->manifest.view_count; view++)
            tally_view(self, object->id, view);
    return STATUS_OK;
}

static status audit(pvdb_txn *txn, void **state)
{
    writer *self;
    TRY(writer_of(&self, txn, state));
    const size_t count = segments_count(&self->segments);
    uint64_t records = count > 0, stored_records, stored_keypoints;
    view_tally indexed = {txn, 0, 0}, stored = indexed;
    for (size_t index = 0; index < count; index++) {
        const segment *const one = segment_at(self, index);
        child_pulse(1);
        TRY(segment_audit(txn, one));
        TRY(segment_list_live(&self->waiting, txn, one));
        for (; self->waiting.size > 0; self->waiting.size -= sizeof(view_ref)) {
            const view_ref *const last = (view_ref *)self->waiting.data + waiting_count(self) - 1;
            tally_view(&indexed, last->id, last->view);
        }
        records += 2 + (uint64_t)one->chunk_count;
    }
    TRY(catalogue_walk(txn, "", tally_object, &stored));
    TRY(table_count(&stored_records, txn, TABLE_POSTINGS));
    TRY(table_count(&stored_keypoints, txn, TABLE_KEYPOINTS));
    if (stored_keypoints != stored.count)
        return table_damaged(txn, TABLE_KEYPOINTS);
    return records == stored_records && indexed.count == stored.count && indexed.sum == stored.sum
               ? STATUS_OK
               : table_damaged(txn, TABLE_POSTINGS);
}

const secondary_index inverted_file_index = {.tables = TABLE_BIT(TABLE_POSTINGS),
                                             .insert = insert,
                                             .remove = remove_object,
                                             .replace = replace,
                                             .flush = flush,
                                             .free = writer_free,
                                             .audit = audit,
                                             .copy = copy};
