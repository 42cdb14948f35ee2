/* Whether two pictures are copies of one picture: resized, recompressed, cropped, turned, mirrored,
 * framed or watermarked. Two views of one object are not, and nor are two objects that look alike.
 *
 * Prepare each picture once, and then compare pairs. In doubt the answer is no. */
#ifndef PIVOTDB_COPIES_H
#define PIVOTDB_COPIES_H

#include "descriptors/image/image.h"

/* Decoding with this `least_side` loses nothing that the comparison uses. */
enum { COPY_SIDE = 384 };

typedef struct copy_picture copy_picture;

/* From an RGB or RGBA picture, of which it keeps a reduced copy. */
status copy_picture_create(copy_picture **out, const image *picture);
void copy_picture_free(copy_picture *self);

typedef struct {
    bool same;
    /* The rest holds only for copies. */
    bool mirrored, turned;
    float shown[2]; /* of each picture inside its plain margins, the share that the other has too */
    bool marked;    /* whether a small part differs, in the way of a watermark */
} copy_verdict;

/* The pictures do not change, so threads may share them. */
status copies_compare(copy_verdict *out, const copy_picture *first, const copy_picture *second);

#endif
