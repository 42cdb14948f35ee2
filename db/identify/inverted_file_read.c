/* Searching all segments for one picture. Views are numbered through the segments in turn. */
#include "db/identify/inverted_file.h"

#include "index/identify/votes.h"

#include <stdlib.h>

static const segment *segment_at(const inverted_file *self, size_t index)
{
    return (const segment *)self->segments.data + index;
}

/* Returns how many views pass. */
static uint32_t apply_filter(segment_views *views, const segment *self, const id_set *passing)
{
    uint32_t count = self->live_count;
    for (uint32_t place = 0; passing->bits && place < self->view_count; place++) {
        if (bit_is_set(views->live, place) && !id_set_has(passing, views->refs[place].id)) {
            views->live[place / 8] ^= (uint8_t)(1U << place % 8);
            count--;
        }
    }
    return count;
}

status inverted_file_open(inverted_file *out, pvdb_txn *txn, const id_set *passing)
{
    *out = (inverted_file){0};
    if (txn->writing)
        TRY(secondary_flush(txn));
    TRY(segments_load(&out->segments, txn));
    const size_t count = segments_count(&out->segments);
    if (!(out->views = malloc((count + 1) * sizeof *out->views)))
        return FAIL_MEMORY();
    for (size_t index = 0; index < count; index++) {
        const segment *const one = segment_at(out, index);
        TRY(segment_read_views(&out->views[index], txn, one));
        TRY(segment_read_chunks(&out->chunks, txn, one));
        out->view_count += one->view_count;
        out->passing_count += apply_filter(&out->views[index], one, passing);
    }
    return STATUS_OK;
}

void inverted_file_close(inverted_file *self)
{
    buffer_free(&self->segments);
    buffer_free(&self->chunks);
    free(self->views);
}

static status find_hits(buffer *hits, shortlist *list, const inverted_file *self)
{
    const span *chunk = (const span *)self->chunks.data;
    uint32_t first_view = 0;
    for (size_t index = 0; index < segments_count(&self->segments); index++) {
        const segment *const one = segment_at(self, index);
        segment_views wanted = self->views[index];
        if (list->excluded)
            segment_views_exclude(&wanted, one, (view_ref){list->excluded, 0});
        segment_search search = {.probes = list->picture->probes,
                                 .probe_count = list->picture->probe_count,
                                 .max_distance = MAX_HIT_DISTANCE,
                                 .wanted = wanted.live,
                                 .view_count = one->view_count,
                                 .first_view = first_view,
                                 .hits = hits};
        for (uint32_t left = one->chunk_count; left > 0; left--)
            TRY(postings_search(&search, *chunk++));
        list->postings += search.postings;
        first_view += one->view_count;
    }
    return STATUS_OK;
}

static view_ref view_by_number(const inverted_file *self, uint32_t number)
{
    size_t index = 0;
    for (; number >= segment_at(self, index)->view_count; index++)
        number -= segment_at(self, index)->view_count;
    return self->views[index].refs[number];
}

static void list_all(shortlist *list, const inverted_file *self)
{
    for (size_t index = 0; index < segments_count(&self->segments); index++) {
        const segment_views *const views = &self->views[index];
        for (uint32_t place = 0; place < segment_at(self, index)->view_count; place++)
            if (bit_is_set(views->live, place) && views->refs[place].id != list->excluded &&
                list->count < list->room)
                list->views[list->count++] = views->refs[place];
    }
}

status inverted_file_shortlist(shortlist *list, const inverted_file *self)
{
    list->count = 0;
    if (self->passing_count <= list->room) {
        list_all(list, self);
        return STATUS_OK;
    }
    buffer hits = {0};
    uint32_t *const numbers = malloc(list->room * sizeof *numbers), count = list->room;
    status result = numbers ? find_hits(&hits, list, self) : FAIL_MEMORY();
    if (result == STATUS_OK)
        result =
            votes_shortlist(numbers, &count, list->picture, buffer_span(&hits), self->view_count);
    for (; result == STATUS_OK && list->count < count; list->count++)
        list->views[list->count] = view_by_number(self, numbers[list->count]);
    free(numbers);
    buffer_free(&hits);
    return result;
}
