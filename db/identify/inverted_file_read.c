/* Searching all segments for one picture. Views are numbered through the segments in turn. */
#include "db/identify/inverted_file.h"

#include "index/identify/votes.h"

#include <math.h>
#include <stdlib.h>

enum { LONG_RUN = 2048 }; /* longer runs are taken all or none */

#define BUDGET_PER_ROOT 10000.0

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

/* The words that one picture looks up. */
typedef struct {
    word_probe probes[KEYPOINTS_OF_QUERY * KEYPOINT_WORDS];
    uint32_t lengths[KEYPOINTS_OF_QUERY * KEYPOINT_WORDS];
    size_t count;
} lookups;

/* How long each probe's run is in the largest segment, which stands for all. */
static status measure_runs(uint32_t *lengths, uint32_t *sample_views, const query_picture *picture,
                           const inverted_file *self)
{
    const span *chunks = (const span *)self->chunks.data, *sample_chunks = chunks;
    const segment *sample = segment_at(self, 0);
    for (size_t index = 0; index < segments_count(&self->segments); index++) {
        if (segment_at(self, index)->view_count > sample->view_count) {
            sample = segment_at(self, index);
            sample_chunks = chunks;
        }
        chunks += segment_at(self, index)->chunk_count;
    }
    *sample_views = sample->view_count;
    return postings_count(lengths, &(segment_search){.chunks = sample_chunks,
                                                     .chunk_count = sample->chunk_count,
                                                     .probes = picture->probes,
                                                     .probe_count = picture->probe_count});
}

/* The commonest words have the most postings and say the least. They are left out as far as it
 * takes to keep to a budget, which grows with the root of the number of views. */
static status choose_words(lookups *out, const query_picture *picture, const inverted_file *self)
{
    uint32_t longest = UINT32_MAX, sample_views;
    if (self->passing_count > SMALL_COLLECTION) {
        TRY(measure_runs(out->lengths, &sample_views, picture, self));
        uint64_t postings[LONG_RUN + 1] = {0};
        for (size_t index = 0; index < picture->probe_count; index++)
            postings[MIN(out->lengths[index], LONG_RUN)] += out->lengths[index];
        double left = BUDGET_PER_ROOT * sample_views / sqrt(self->passing_count);
        for (longest = 0; longest < LONG_RUN && left > 0;)
            left -= (double)postings[++longest];
    }
    for (size_t index = 0; index < picture->probe_count; index++)
        if (MIN(out->lengths[index], LONG_RUN) <= longest)
            out->probes[out->count++] = picture->probes[index];
    return STATUS_OK;
}

static status find_hits(buffer *hits, lookups *words, shortlist *list, const inverted_file *self)
{
    TRY(choose_words(words, list->picture, self));
    const span *chunk = (const span *)self->chunks.data;
    const bool small = self->passing_count <= SMALL_COLLECTION;
    uint32_t first_view = 0;
    for (size_t index = 0; index < segments_count(&self->segments); index++) {
        const segment *const one = segment_at(self, index);
        segment_views wanted = self->views[index];
        if (list->excluded)
            segment_views_exclude(&wanted, one, (view_ref){list->excluded, 0});
        segment_search search = {.chunks = chunk,
                                 .chunk_count = one->chunk_count,
                                 .probes = words->probes,
                                 .probe_count = words->count,
                                 .max_distance = small ? MAX_HIT_DISTANCE : HIT_DISTANCE,
                                 .wanted = wanted.live,
                                 .view_count = one->view_count,
                                 .first_view = first_view,
                                 .hits = hits};
        TRY(postings_search(&search));
        chunk += one->chunk_count;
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
    lookups *const words = calloc(1, sizeof *words);
    status result = numbers && words ? find_hits(&hits, words, list, self) : FAIL_MEMORY();
    if (result == STATUS_OK)
        result =
            votes_shortlist(numbers, &count, list->picture, buffer_span(&hits), self->view_count);
    for (; result == STATUS_OK && list->count < count; list->count++)
        list->views[list->count] = view_by_number(self, numbers[list->count]);
    free(words);
    free(numbers);
    buffer_free(&hits);
    return result;
}
