/* The stored form of `depth`, its bounds, and the kernels that compare them.
 *
 * The distance is the least L1 distance over the two frames and the 48 ways to order and reverse a
 * frame's axes. The form is laid out so that reversing axes only renumbers its *corners*: the
 * quarter of one depth image that faces one corner of the cube, mirrored so that it reads from that
 * corner inwards. A probe therefore needs the 6 orders alone, and stays in the first-level cache.
 *
 * Both bounds rest on |sum of differences| <= sum of |differences|. Sums stop at 255, which can
 * only bring two of them closer. */
#ifndef PIVOTDB_DEPTH_FORM_H
#define PIVOTDB_DEPTH_FORM_H

#include "descriptors/descriptor.h"
#include "descriptors/image/gradient.h"

enum { DEPTH_ORDERS = 6, DEPTH_CORNERS = 8, CORNER_CELLS = 4 };

/* A word for each cell and frame, so that even lanes sum one frame and odd lanes the other. */
typedef struct {
    uint8_t bins[CORNER_CELLS][FRAME_COUNT][GRADIENT_BINS];
} depth_corner;

/* For each axis that is looked along. A corner's bit 0 is set for the back face, bit 1 for the
 * right half of the image, and bit 2 for its lower half. */
typedef struct {
    depth_corner corners[3][DEPTH_CORNERS];
} depth_form;

/* The sums of the front and the back, which look much alike. It has the bits 1 and 2 of a corner.
 */
typedef struct {
    depth_corner corners[3][DEPTH_CORNERS / 2];
} depth_sketch;

/* Of the sketch's four values in each place, the sum of the lower two and that of the higher two.
 * Reversing axes does not change them, and matching values in sorted order is the cheapest way to
 * match them, so no reversal comes closer. */
typedef struct {
    depth_corner corners[3][2];
} depth_summary;

typedef struct {
    depth_form forms[DEPTH_ORDERS];
    depth_sketch sketches[DEPTH_ORDERS];
    depth_summary summaries[DEPTH_ORDERS];
} depth_probe;

struct depth_kernels {
    uint32_t (*distance)(const depth_probe *probe, const depth_form *stored);
    uint32_t (*sketch_bound)(const depth_probe *probe, const depth_sketch *stored);
    void (*summary_bounds)(uint32_t *out, const depth_probe *probe, word_columns summaries,
                           span ahead);
    void (*sketch)(depth_sketch *out, const depth_form *stored);
    void (*summarise)(depth_summary *out, const depth_sketch *sketch);
};
SIMD_DECLARE(depth_kernels)

status depth_extract(uint8_t *stored, posed_mesh *subject);

#endif
