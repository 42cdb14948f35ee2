/* Building the chunks of a segment, and looking words up in them. */
#include "index/identify/postings.h"

#include "base/random.h"
#include "index/identify/hamming.h"

#include <stdlib.h>

enum { WORDS = 1 << 16, POSTING_SIZE = 12, MAX_SHIFT = 8, PROBES_AT_ONCE = 16 };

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

/* A run is seldom in a cache. Past its start, the processor sees for itself what comes next. */
static void prefetch_run(const chunk_parts *chunk, posting_run run)
{
    enum { LINES = 12 };
    const uint8_t *const start = chunk->signatures + run.first * sizeof(uint64_t);
    const size_t size = MIN(run.count * sizeof(uint64_t), (size_t)LINES * CACHE_LINE);
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch(start + at);
}

static status search_run(segment_search *self, const chunk_parts *chunk, const word_probe *probe,
                         posting_run run)
{
    uint32_t near[CHUNK_SIZE / POSTING_SIZE + CACHE_LINE];
    const uint32_t shift = chunk->header.shift;
    const uint32_t count =
        hamming_kernels()->list_near(near, chunk->signatures + run.first * sizeof(uint64_t),
                                     run.count, probe->signature, self->max_distance);
    self->postings += run.count;
    if (count == 0)
        return STATUS_OK;
    posting_hit *hit = (posting_hit *)buffer_extend(self->hits, count * sizeof *hit);
    if (!hit)
        return FAIL_MEMORY();
    for (uint32_t index = 0; index < count; index++) {
        const size_t place = run.first + (near[index] >> DISTANCE_BITS);
        const uint32_t tag = load_u32(chunk->tags + place * sizeof(uint32_t));
        const uint32_t view = tag % (1U << TAG_PLACE_SHIFT) >> shift;
        *hit = (posting_hit){self->first_view + view, tag, probe->point,
                             (uint16_t)(near[index] % (1U << DISTANCE_BITS))};
        hit += ((tag ^ probe->word) & ((1U << shift) - 1)) == 0 && view < self->view_count &&
               bit_is_set(self->wanted, view);
    }
    self->hits->size = (size_t)((uint8_t *)hit - self->hits->data);
    return STATUS_OK;
}

/* Finds the probes whose words are a chunk's, and returns their end. */
static const word_probe *probes_for(const word_probe **first, segment_search *self,
                                    const chunk_header *chunk)
{
    const word_probe *const last = self->probes + self->probe_count;
    while (self->passed < self->probe_count && self->probes[self->passed].word < chunk->first_word)
        self->passed++;
    const word_probe *end = *first = self->probes + self->passed;
    while (end < last && end->word <= chunk->last_word)
        end++;
    return end;
}

status postings_search(segment_search *self, span chunk)
{
    chunk_parts parts;
    TRY(read_chunk(&parts, chunk));
    const word_probe *probe, *const end = probes_for(&probe, self, &parts.header);
    while (probe < end) {
        posting_run runs[PROBES_AT_ONCE];
        const size_t count = MIN((size_t)(end - probe), PROBES_AT_ONCE);
        for (size_t index = 0; index < count; index++) {
            runs[index] = find_run(&parts, probe[index].word);
            prefetch_run(&parts, runs[index]);
        }
        for (size_t index = 0; index < count; index++)
            TRY(search_run(self, &parts, probe++, runs[index]));
    }
    return STATUS_OK;
}

status postings_count(uint32_t *lengths, segment_search *self, span chunk)
{
    chunk_parts parts;
    TRY(read_chunk(&parts, chunk));
    const word_probe *probe, *const end = probes_for(&probe, self, &parts.header);
    for (; probe < end; probe++)
        lengths[probe - self->probes] += find_run(&parts, probe->word).count;
    return STATUS_OK;
}
