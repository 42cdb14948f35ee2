/* The inverted file: for each visual word, the keypoints of stored views that have it.
 *
 * A segment indexes up to SEGMENT_VIEWS views, which it knows by their places in its list. Its
 * postings are sorted by word and cut into chunks, each of which can be searched by itself:
 *
 *     a chunk_header; a u64 for each posting, half of its signature; a u32 tag for each;
 *     for each bucket of 2^shift words, and once more at the end, the u16 place where it starts
 *
 * A tag has the view's place, the bits of the word that the bucket leaves open, and the keypoint's
 * rough position, size and angle. */
#ifndef PIVOTDB_POSTINGS_H
#define PIVOTDB_POSTINGS_H

#include "descriptors/keypoints/keypoints.h"

enum {
    SEGMENT_VIEWS = 8192,
    CHUNK_SIZE = 65536 - 64, /* at most; with a page header and a checksum it fills 16 pages */
    TAG_PLACE_SHIFT = 14
};

typedef struct {
    uint16_t first_word, last_word, count, shift;
} chunk_header;

typedef struct {
    const keypoint *points;
    uint32_t count;
} keypoint_list;

typedef status chunk_sink(void *context, span chunk);

/* Hands the chunks of a segment to `sink` in order, once it has read all of `views`. */
status postings_build(const keypoint_list *views, uint32_t count, chunk_sink *sink, void *context);

/* The middle of the range of places that a tag stands for. */
static inline keypoint_place tag_place(uint32_t tag)
{
    const uint32_t bits = tag >> TAG_PLACE_SHIFT;
    return (keypoint_place){(bits & 15) * 32 + 16, (bits >> 4 & 15) * 32 + 16, (bits >> 8 & 31) * 2,
                            (bits >> 13) * 8 + 4};
}

static inline bool bit_is_set(const uint8_t *bits, uint32_t place)
{
    return bits[place / 8] >> place % 8 & 1;
}

/* Adds to `sum` a hash of each posting of the views whose bit is set in `wanted`, which has
 * SEGMENT_VIEWS bits. The sum for a segment does not depend on how it was cut into chunks. */
status postings_digest(uint64_t *sum, span chunk, const uint8_t *wanted);

/* A query's keypoint, looking for one of its words. */
typedef struct {
    uint64_t signature;
    uint16_t word, point;
} word_probe;

/* A posting whose signature is near a probe's. */
typedef struct {
    uint32_t view, tag;
    uint16_t point, distance;
} posting_hit;

/* The search of one segment. */
typedef struct {
    const span *chunks; /* in order; they need not be trusted */
    size_t chunk_count;
    const word_probe *probes; /* by word */
    size_t probe_count;
    uint32_t max_distance;
    const uint8_t *wanted; /* a bit for each of the segment's views */
    uint32_t view_count;
    uint32_t first_view; /* is added to the places of views in hits */
    buffer *hits;
    uint64_t postings; /* that were read */
} segment_search;

status postings_search(segment_search *self);

/* Adds to each probe's length the postings that a search would read for it. Of `self`, only the
 * chunks and the probes need be set. */
status postings_count(uint32_t *lengths, const segment_search *self);

#endif
