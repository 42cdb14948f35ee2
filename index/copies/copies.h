/* Whether two pictures are copies of one picture: resized, recompressed, cropped, turned, mirrored,
 * framed or watermarked. Two views of one object are not, and nor are two objects that look alike.
 *
 * Prepare each picture once, and then compare pairs. In doubt the answer is no. */
#ifndef PIVOTDB_COPIES_H
#define PIVOTDB_COPIES_H

#include "descriptors/image/image.h"

typedef struct copy_picture copy_picture;

/* From a picture file, of which it keeps the pixels at a reduced size. */
status copy_picture_create(copy_picture **out, span file);
void copy_picture_free(copy_picture *self);

typedef struct {
    bool same;
    /* The rest holds only for copies. Arrays are for the first picture and the second. */
    bool mirrored, turned;
    float scale;    /* the second's resolution over the first's */
    float shown[2]; /* of what is inside its plain margins, the share that the other has too */
    bool framed[2]; /* it has plain margins beyond the other's edges */
    bool marked[2]; /* a small part differs as under a watermark, and more likely in this one */
} copy_verdict;

/* A picture gets its keypoints when they are first needed, so threads may not share it. */
status copies_compare(copy_verdict *out, copy_picture *first, copy_picture *second);

#endif
