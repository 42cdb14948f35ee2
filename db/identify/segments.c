/* Reading, writing and checking the records of segments. */
#include "db/identify/segments.h"

#include "db/identify/keypoint_table.h"

#include <stdlib.h>

/* A key is a segment's number and a part, both big-endian. The list is part 0 of number 0. */
enum { PART_VIEWS, PART_LIVE, PART_FIRST_CHUNK };

typedef struct __attribute__((packed)) {
    uint64_t number;
    uint32_t part;
} part_key;

static span key_of(part_key *room, uint64_t number, uint32_t part)
{
    *room = (part_key){__builtin_bswap64(number), __builtin_bswap32(part)};
    return (span){(const uint8_t *)room, sizeof *room};
}

static size_t live_size(const segment *self)
{
    return (self->view_count + 7U) / 8;
}

status segments_load(buffer *out, const pvdb_txn *txn)
{
    part_key key;
    span stored;
    TRY(table_get(&stored, txn, TABLE_POSTINGS, key_of(&key, 0, 0)));
    buffer_put(out, stored.data, stored.size);
    TRY(buffer_status(out));
    bool sound = stored.size % sizeof(segment) == 0;
    for (size_t index = 0; index < segments_count(out); index++) {
        const segment *const one = (const segment *)out->data + index;
        sound &= one->number > 0 && one->view_count > 0 && one->view_count <= SEGMENT_VIEWS &&
                 one->live_count <= one->view_count;
    }
    return sound ? STATUS_OK : table_damaged(txn, TABLE_POSTINGS);
}

status segments_store(pvdb_txn *txn, const buffer *list)
{
    part_key key;
    TRY(buffer_status(list));
    return list->size ? table_put(txn, TABLE_POSTINGS, key_of(&key, 0, 0), buffer_span(list))
                      : table_delete(txn, TABLE_POSTINGS, key_of(&key, 0, 0));
}

status segment_read_views(segment_views *out, const pvdb_txn *txn, const segment *self)
{
    part_key key;
    span refs, live;
    TRY(table_require(&refs, txn, TABLE_POSTINGS, key_of(&key, self->number, PART_VIEWS)));
    TRY(table_require(&live, txn, TABLE_POSTINGS, key_of(&key, self->number, PART_LIVE)));
    if (refs.size != self->view_count * sizeof(view_ref) || live.size != live_size(self))
        return table_damaged(txn, TABLE_POSTINGS);
    *out = (segment_views){.refs = (const view_ref *)refs.data};
    memcpy(out->live, live.data, live.size);
    return STATUS_OK;
}

status segment_read_chunks(buffer *out, const pvdb_txn *txn, const segment *self)
{
    for (uint32_t index = 0; index < self->chunk_count; index++) {
        part_key key;
        span chunk;
        TRY(table_require(&chunk, txn, TABLE_POSTINGS,
                          key_of(&key, self->number, PART_FIRST_CHUNK + index)));
        buffer_put(out, &chunk, sizeof chunk);
    }
    return buffer_status(out);
}

status segment_list_live(buffer *out, const pvdb_txn *txn, const segment *self)
{
    segment_views views;
    TRY(segment_read_views(&views, txn, self));
    for (uint32_t place = 0; place < self->view_count; place++)
        if (bit_is_set(views.live, place))
            buffer_put(out, &views.refs[place], sizeof(view_ref));
    return buffer_status(out);
}

static int compare_refs(const void *first, const void *second)
{
    const view_ref *const a = first, *const b = second;
    return a->id != b->id ? (a->id < b->id ? -1 : 1) : a->view - b->view;
}

uint32_t segment_views_exclude(segment_views *views, const segment *self, view_ref first)
{
    uint32_t place = 0, cleared = 0;
    for (uint32_t end = self->view_count; place < end;) {
        const uint32_t middle = (place + end) / 2;
        if (compare_refs(&views->refs[middle], &first) < 0)
            place = middle + 1;
        else
            end = middle;
    }
    for (; place < self->view_count && views->refs[place].id == first.id; place++) {
        cleared += bit_is_set(views->live, place);
        views->live[place / 8] &= (uint8_t) ~(1U << place % 8);
    }
    return cleared;
}

static status store_live(pvdb_txn *txn, const segment *self, const uint8_t *live)
{
    part_key key;
    return table_put(txn, TABLE_POSTINGS, key_of(&key, self->number, PART_LIVE),
                     (span){live, live_size(self)});
}

status segment_remove(segment *self, pvdb_txn *txn, view_ref first)
{
    if (first.id < self->first_id || first.id > self->last_id)
        return STATUS_OK;
    segment_views views;
    TRY(segment_read_views(&views, txn, self));
    const uint32_t cleared = segment_views_exclude(&views, self, first);
    if (cleared > self->live_count)
        return table_damaged(txn, TABLE_POSTINGS);
    self->live_count = (uint16_t)(self->live_count - cleared);
    return cleared ? store_live(txn, self, views.live) : STATUS_OK;
}

/* Builds the chunks of the views whose bit is set. The others keep their places, with no postings.
 */
static status build(const pvdb_txn *from, const segment_views *views, uint32_t count,
                    chunk_sink *sink, void *context)
{
    keypoint_list *const lists = calloc(count + 1, sizeof *lists);
    status result = lists ? STATUS_OK : FAIL_MEMORY();
    for (uint32_t place = 0; result == STATUS_OK && place < count; place++) {
        keypoints own = {0};
        if (bit_is_set(views->live, place))
            result =
                keypoint_table_read(&own, from, views->refs[place].id, views->refs[place].view);
        lists[place] = (keypoint_list){own.points, own.header.count};
    }
    if (result == STATUS_OK)
        result = postings_build(lists, count, sink, context);
    free(lists);
    return result;
}

typedef struct {
    pvdb_txn *txn;
    segment *made;
} chunk_writer;

static status write_chunk(void *context, span chunk)
{
    const chunk_writer *const self = context;
    part_key key;
    return table_put(self->txn, TABLE_POSTINGS,
                     key_of(&key, self->made->number, PART_FIRST_CHUNK + self->made->chunk_count++),
                     chunk);
}

status segment_write(segment *out, pvdb_txn *to, const pvdb_txn *from, uint64_t number,
                     view_ref *refs, uint32_t count)
{
    qsort(refs, count, sizeof *refs, compare_refs);
    *out = (segment){number, refs[0].id, refs[count - 1].id, (uint16_t)count, (uint16_t)count, 0};
    segment_views views = {.refs = refs};
    memset(views.live, 0xff, sizeof views.live);
    part_key key;
    TRY(table_put(to, TABLE_POSTINGS, key_of(&key, number, PART_VIEWS),
                  (span){(const uint8_t *)refs, count * sizeof *refs}));
    TRY(store_live(to, out, views.live));
    return build(from, &views, count, write_chunk, &(chunk_writer){to, out});
}

status segment_drop(pvdb_txn *txn, const segment *self)
{
    part_key key;
    for (uint32_t part = 0; part < PART_FIRST_CHUNK + self->chunk_count; part++)
        TRY(table_delete(txn, TABLE_POSTINGS, key_of(&key, self->number, part)));
    return STATUS_OK;
}

typedef struct {
    uint64_t sum;
    const uint8_t *live;
} digest;

static status digest_chunk(void *context, span chunk)
{
    digest *const self = context;
    return postings_digest(&self->sum, chunk, self->live);
}

status segment_audit(const pvdb_txn *txn, const segment *self)
{
    segment_views views;
    TRY(segment_read_views(&views, txn, self));
    bool sound =
        views.refs[0].id == self->first_id && views.refs[self->view_count - 1].id == self->last_id;
    uint32_t live = 0;
    for (uint32_t place = 0; place < self->view_count; place++) {
        live += bit_is_set(views.live, place);
        sound &= place == 0 || compare_refs(&views.refs[place - 1], &views.refs[place]) < 0;
    }
    digest stored = {0, views.live}, expected = stored;
    buffer chunks = {0};
    status result = segment_read_chunks(&chunks, txn, self);
    for (size_t index = 0; result == STATUS_OK && index < self->chunk_count; index++)
        result = digest_chunk(&stored, ((const span *)chunks.data)[index]);
    buffer_free(&chunks);
    TRY(result);
    TRY(build(txn, &views, self->view_count, digest_chunk, &expected));
    return sound && live == self->live_count && stored.sum == expected.sum
               ? STATUS_OK
               : table_damaged(txn, TABLE_POSTINGS);
}
