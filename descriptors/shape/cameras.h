/* The cameras of the Light Field Descriptor. A light field looks along the ten diagonals of a
 * regular dodecahedron; the fields are that dodecahedron in ten orientations. */
#ifndef PIVOTDB_CAMERAS_H
#define PIVOTDB_CAMERAS_H

#include <stdint.h>

enum { FIELD_COUNT = 10, FIELD_VIEWS = 10, FIELD_ROTATIONS = 60 };

typedef struct {
    /* For each camera, the directions of its picture's x and y and of its line of sight. */
    double turns[FIELD_VIEWS][FIELD_COUNT][3][3];
    /* The rotations of the dodecahedron onto itself: the view to which each takes each view. */
    uint8_t rotations[FIELD_ROTATIONS][FIELD_VIEWS];
} camera_rig;

/* Worked out at the first call. */
const camera_rig *camera_rig_get(void);

#endif
