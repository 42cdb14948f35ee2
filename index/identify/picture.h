/* One picture of a query, unpacked for voting and verification. */
#ifndef PIVOTDB_PICTURE_H
#define PIVOTDB_PICTURE_H

#include "index/identify/agreement.h"
#include "index/identify/hamming.h"
#include "index/identify/palette.h"
#include "index/identify/postings.h"

typedef struct {
    signature_list signatures;
    keypoints source;
    keypoint_place places[KEYPOINTS_OF_QUERY];
    word_probe probes[KEYPOINTS_OF_QUERY * KEYPOINT_WORDS]; /* by word */
    size_t probe_count;
    colour_pyramid colours;
    palette middle;
} query_picture;

/* From a string of keypoints_extract, which must outlive the picture. One that was made for storing
 * will do, and finds less. */
status query_picture_create(query_picture **out, span string);
void query_picture_free(query_picture *self);

#endif
