/* Building the chunks of a segment, and looking words up in them. */
#include "index/identify/postings.h"

#include "base/random.h"
#include "index/identify/hamming.h"

#include <stdlib.h>

enum { WORDS = 1 << 16, POSTING_SIZE = 12, MAX_SHIFT = 8 };

/* How far prefetching runs ahead. */
enum { CHUNKS_AHEAD = 3, RUNS_AHEAD = 4, POSTINGS_AHEAD = 256 };

typedef struct __attribute__((packed)) {
    uint64_t signature;
    uint32_t tag;
    uint16_t word;
} posting;

/* A small segment has wide buckets, so that its directory stays small beside its postings. */
static uint32_t shift_for(uint32_t views)
{
    uint32_t shift = 0;
    while (shift < MAX_SHIFT && views << (shift + 1) <= SEGMENT_VIEWS / 2)
        shift++;
    return shift;
}

static posting posting_of(const keypoint *point, uint32_t view, uint32_t shift)
{
    const keypoint_place at = keypoint_place_of(point);
    const uint32_t place = at.x / 32 | at.y / 32 << 4 | at.size / 2 << 8 | at.angle / 8 << 13;
    const uint32_t tag = place << TAG_PLACE_SHIFT | view << shift | point->word % (1U << shift);
    return (posting){point->signature[0], tag, point->word};
}

/* A tiny chunk is padded, for vectors that read past its last signature. */
static size_t chunk_size(const chunk_header *header)
{
    const size_t buckets =
        (size_t)(header->last_word >> header->shift) - (header->first_word >> header->shift) + 1;
    const size_t rest = header->count * sizeof(uint32_t) + (buckets + 1) * sizeof(uint16_t);
    return sizeof *header + header->count * sizeof(uint64_t) + MAX(rest, CACHE_LINE);
}

/* As many of the postings as fit. A chunk's words are those of whole buckets. */
static chunk_header plan_chunk(const posting *postings, size_t count, uint32_t shift)
{
    const uint32_t open_bits = (1U << shift) - 1;
    chunk_header plan = {(uint16_t)(postings->word & ~open_bits), 0, 0, (uint16_t)shift};
    for (chunk_header longer = plan; longer.count < count; plan = longer) {
        longer.last_word = (uint16_t)(postings[longer.count++].word | open_bits);
        if (chunk_size(&longer) > CHUNK_SIZE)
            break;
    }
    return plan;
}

static void write_chunk(uint8_t *out, const chunk_header *header, const posting *postings)
{
    uint8_t *const signatures = mempcpy(out, header, sizeof *header);
    uint8_t *const tags = signatures + header->count * sizeof(uint64_t);
    uint8_t *starts = tags + header->count * sizeof(uint32_t);
    memset(tags, 0, CACHE_LINE);
    uint32_t next_word = header->first_word;
    for (uint16_t at = 0; at < header->count; at++) {
        const posting own = postings[at];
        memcpy(signatures + at * sizeof(uint64_t), &(uint64_t){own.signature}, sizeof(uint64_t));
        memcpy(tags + at * sizeof(uint32_t), &(uint32_t){own.tag}, sizeof(uint32_t));
        for (; next_word <= own.word; next_word += 1U << header->shift)
            starts = mempcpy(starts, &at, sizeof at);
    }
    memcpy(starts, &header->count, sizeof header->count);
}

/* A counting sort by bucket. `starts` is zeroed. */
static void sort_postings(posting *out, uint32_t *starts, const keypoint_list *views,
                          uint32_t count, uint32_t shift)
{
    for (const keypoint_list *view = views; view < views + count; view++)
        for (uint32_t index = 0; index < view->count; index++)
            starts[(view->points[index].word >> shift) + 1]++;
    for (uint32_t bucket = 0; bucket < (uint32_t)WORDS >> shift; bucket++)
        starts[bucket + 1] += starts[bucket];
    for (uint32_t view = 0; view < count; view++) {
        for (uint32_t index = 0; index < views[view].count; index++) {
            const keypoint *const point = &views[view].points[index];
            out[starts[point->word >> shift]++] = posting_of(point, view, shift);
        }
    }
}

status postings_build(const keypoint_list *views, uint32_t count, chunk_sink *sink, void *context)
{
    const uint32_t shift = shift_for(count);
    size_t total = 0;
    for (uint32_t view = 0; view < count; view++)
        total += views[view].count;
    posting *const postings = malloc((total + 1) * sizeof *postings);
    uint32_t *const starts = calloc(((size_t)WORDS >> shift) + 1, sizeof *starts);
    uint8_t *const chunk = malloc(CHUNK_SIZE);
    status result = postings && starts && chunk ? STATUS_OK : FAIL_MEMORY();
    if (result == STATUS_OK)
        sort_postings(postings, starts, views, count, shift);
    for (size_t done = 0; result == STATUS_OK && done < total;) {
        const chunk_header header = plan_chunk(postings + done, total - done, shift);
        write_chunk(chunk, &header, postings + done);
        result = sink(context, (span){chunk, chunk_size(&header)});
        done += header.count;
    }
    free(chunk);
    free(starts);
    free(postings);
    return result;
}

typedef struct {
    chunk_header header;
    const uint8_t *signatures, *tags, *starts;
} chunk_parts;

typedef struct {
    uint32_t first, count;
} posting_run;

static status read_chunk(chunk_parts *out, span chunk)
{
    reader in = {.rest = chunk};
    reader_copy(&in, &out->header, sizeof out->header);
    out->signatures = reader_take(&in, out->header.count * sizeof(uint64_t));
    out->tags = reader_take(&in, out->header.count * sizeof(uint32_t));
    out->starts = in.rest.data;
    if (in.failed || out->header.shift > MAX_SHIFT || chunk.size > CHUNK_SIZE ||
        out->header.first_word > out->header.last_word || chunk_size(&out->header) != chunk.size)
        return FAIL(STATUS_DAMAGED, "a chunk of postings is cut short or changed");
    return STATUS_OK;
}

static posting_run find_run(const chunk_parts *chunk, uint32_t word)
{
    const chunk_header *const header = &chunk->header;
    const uint8_t *const start =
        chunk->starts + ((word - header->first_word) >> header->shift) * sizeof(uint16_t);
    const uint32_t end = MIN(load_u16(start + sizeof(uint16_t)), header->count);
    const uint32_t first = MIN(load_u16(start), end);
    return (posting_run){first, end - first};
}

status postings_digest(uint64_t *sum, span chunk, const uint8_t *wanted)
{
    chunk_parts parts;
    TRY(read_chunk(&parts, chunk));
    const uint32_t shift = parts.header.shift;
    for (uint32_t word = parts.header.first_word; word <= parts.header.last_word;
         word += 1U << shift) {
        const posting_run run = find_run(&parts, word);
        for (size_t at = run.first; at < run.first + run.count; at++) {
            const uint32_t tag = load_u32(parts.tags + at * sizeof(uint32_t));
            const uint32_t view = tag % (1U << TAG_PLACE_SHIFT) >> shift;
            uint64_t state = (uint64_t)word << 32 | tag;
            state = random_next(&state) ^ load_u64(parts.signatures + at * sizeof(uint64_t));
            if (view >= SEGMENT_VIEWS || bit_is_set(wanted, view))
                *sum += random_next(&state);
        }
    }
    return STATUS_OK;
}

/* The postings of one chunk for one probe. */
typedef struct {
    const uint8_t *signatures, *tags;
    const word_probe *probe;
    uint32_t count, shift;
} probe_run;

/* Appends the runs of one chunk. `next` is the first probe that it may answer, and moves on. */
static status list_chunk_runs(buffer *out, const word_probe **next, const word_probe *end,
                              span chunk)
{
    chunk_parts parts;
    TRY(read_chunk(&parts, chunk));
    while (*next < end && (*next)->word < parts.header.first_word)
        ++*next;
    const word_probe *last = *next;
    while (last < end && last->word <= parts.header.last_word)
        last++;
    if (last == *next)
        return STATUS_OK;
    probe_run *runs = (probe_run *)buffer_extend(out, (size_t)(last - *next) * sizeof *runs);
    if (!runs)
        return FAIL_MEMORY();
    for (const word_probe *probe = *next; probe < last; probe++) {
        const posting_run run = find_run(&parts, probe->word);
        *runs++ = (probe_run){parts.signatures + run.first * sizeof(uint64_t),
                              parts.tags + run.first * sizeof(uint32_t), probe, run.count,
                              parts.header.shift};
    }
    return STATUS_OK;
}

static void prefetch(const uint8_t *start, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch(start + at);
    __builtin_prefetch(start + size);
}

static status list_runs(buffer *out, const segment_search *self)
{
    enum { DIRECTORY_SIZE = 384 }; /* about, in a full segment */
    const word_probe *next = self->probes;
    for (size_t index = 0; index < self->chunk_count; index++) {
        if (index + CHUNKS_AHEAD < self->chunk_count) {
            const span ahead = self->chunks[index + CHUNKS_AHEAD];
            const size_t tail = MIN(ahead.size, DIRECTORY_SIZE);
            __builtin_prefetch(ahead.data);
            prefetch(ahead.data + ahead.size - tail, tail);
        }
        TRY(list_chunk_runs(out, &next, self->probes + self->probe_count, self->chunks[index]));
    }
    return STATUS_OK;
}

/* The postings of a run whose signatures are near its probe's. */
typedef struct {
    const probe_run *run;
    uint32_t count, near[CHUNK_SIZE / POSTING_SIZE + CACHE_LINE];
} near_postings;

static const uint8_t *tag_of(const near_postings *self, uint32_t index)
{
    return self->run->tags + (self->near[index] >> DISTANCE_BITS) * sizeof(uint32_t);
}

static void find_near(near_postings *out, const probe_run *run, uint32_t max_distance)
{
    out->run = run;
    out->count = hamming_kernels()->list_near(out->near, run->signatures, run->count,
                                              run->probe->signature, max_distance);
    for (uint32_t index = 0; index < out->count; index++)
        __builtin_prefetch(tag_of(out, index));
}

static status take_hits(segment_search *self, const near_postings *found)
{
    if (found->count == 0)
        return STATUS_OK;
    posting_hit *hit = (posting_hit *)buffer_extend(self->hits, found->count * sizeof *hit);
    if (!hit)
        return FAIL_MEMORY();
    const word_probe *const probe = found->run->probe;
    const uint32_t shift = found->run->shift;
    for (uint32_t index = 0; index < found->count; index++) {
        const uint32_t tag = load_u32(tag_of(found, index));
        const uint32_t view = tag % (1U << TAG_PLACE_SHIFT) >> shift;
        *hit = (posting_hit){self->first_view + view, tag, probe->point,
                             (uint16_t)(found->near[index] % (1U << DISTANCE_BITS))};
        hit += ((tag ^ probe->word) & ((1U << shift) - 1)) == 0 && view < self->view_count &&
               bit_is_set(self->wanted, view);
    }
    self->hits->size = (size_t)((uint8_t *)hit - self->hits->data);
    return STATUS_OK;
}

/* Postings are seldom in a cache. So a run's signatures are asked for some turns before they are
 * compared, and its tags are read one turn after. */
static status search_runs(segment_search *self, const probe_run *runs, size_t count)
{
    near_postings found[2];
    found[1].count = 0;
    for (size_t index = 0; index < count; index++) {
        if (index + RUNS_AHEAD < count)
            prefetch(runs[index + RUNS_AHEAD].signatures,
                     MIN(runs[index + RUNS_AHEAD].count, POSTINGS_AHEAD) * sizeof(uint64_t));
        find_near(&found[index % 2], &runs[index], self->max_distance);
        TRY(take_hits(self, &found[(index + 1) % 2]));
        self->postings += runs[index].count;
    }
    return take_hits(self, &found[(count + 1) % 2]);
}

status postings_search(segment_search *self)
{
    buffer runs = {0};
    status result = list_runs(&runs, self);
    if (result == STATUS_OK)
        result = search_runs(self, (const probe_run *)runs.data, runs.size / sizeof(probe_run));
    buffer_free(&runs);
    return result;
}

status postings_count(uint32_t *lengths, const segment_search *self)
{
    buffer runs = {0};
    const status result = list_runs(&runs, self);
    for (size_t index = 0; index < runs.size / sizeof(probe_run); index++) {
        const probe_run *const run = (const probe_run *)runs.data + index;
        lengths[run->probe - self->probes] += run->count;
    }
    buffer_free(&runs);
    return result;
}
