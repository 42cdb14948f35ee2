/* A picture's keypoints: local features that survive clutter, rotation, scale and partial view.
 *
 * keypoints_extract turns a picture into a string of bytes, which descriptions carry and databases
 * store. keypoints_read points into such a string. Its first part is all that is stored:
 *
 *     a keypoints_header, the strongest keypoints, a thumbnail of the header's box
 *
 * A query goes on with:
 *
 *     u16 count, that many weaker keypoints, further words for each keypoint of both lists,
 *     a larger thumbnail of the whole picture
 *
 * Every machine makes the same bytes. docs/identify.md has the method. */
#ifndef PIVOTDB_KEYPOINTS_H
#define PIVOTDB_KEYPOINTS_H

#include "descriptors/keypoints/thumbnail.h"

enum {
    KEYPOINTS_VERSION = 2,  /* of the extractor and its tables */
    KEYPOINTS_STORED = 260, /* with the thumbnail, they fill two pages of 4 KB */
    KEYPOINTS_OF_QUERY = 1024,
    KEYPOINT_WORDS = 8,        /* the nearest visual words, which a query looks up */
    KEYPOINT_SPAN = 512,       /* the picture's longer side, in the units of positions */
    KEYPOINT_SIZE_STEPS = 8,   /* for each doubling of the size */
    KEYPOINT_ANGLE_STEPS = 256 /* in a turn, from growing x towards growing y */
};

typedef struct __attribute__((packed, may_alias)) {
    uint64_t signature[2]; /* keypoints that look alike differ in few of these bits */
    uint16_t word;         /* the nearest of 65,536 visual words */
    uint32_t place;        /* from the lowest bit: 9 of x, 9 of y, 6 of size, 8 of angle */
} keypoint;

typedef struct {
    uint32_t x, y, size, angle;
} keypoint_place;

static inline keypoint_place keypoint_place_of(const keypoint *point)
{
    const uint32_t bits = point->place;
    return (keypoint_place){bits & 511, bits >> 9 & 511, bits >> 18 & 63, bits >> 24};
}

/* Lengths are in the units of positions. */
typedef struct {
    uint16_t version, count;
    uint16_t width, height;
    /* The box: the part of the picture inside its plain margins, if it has any. */
    uint16_t left, top, box_width, box_height;
    uint8_t columns, rows; /* of the thumbnail */
} keypoints_header;

typedef struct {
    keypoints_header header;
    uint32_t weaker_count;
    const keypoint *points; /* strongest first */
    thumbnail box;
    span stored; /* the first part of the string */

    /* A stored view has none of these. */
    const keypoint *weaker;       /* weaker_count of them */
    const uint8_t *further_words; /* KEYPOINT_WORDS - 1 times a u16 for each keypoint */
    thumbnail whole;
} keypoints;

/* Appends the string of an RGB or RGBA picture of any size. */
status keypoints_extract(buffer *out, const image *picture, bool for_query);

/* The bytes need not be trusted. An empty string has no keypoints and no thumbnail. */
status keypoints_read(keypoints *out, span bytes);

#endif
