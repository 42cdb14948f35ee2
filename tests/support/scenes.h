/* Made-up printed cards, and photos of them, for tests of keypoints and of identification. */
#ifndef PIVOTDB_TEST_SCENES_H
#define PIVOTDB_TEST_SCENES_H

#include "descriptors/image/image.h"

/* Where a card lies in a photo. */
typedef struct {
    double x, y;  /* of its centre, as shares of the photo's side */
    double side;  /* likewise; 0 for no card */
    double angle; /* in radians, from growing x towards growing y */
} card_place;

typedef struct {
    uint64_t card;   /* the seed of its print */
    bool recoloured; /* red and blue have changed places, which keypoints hardly see */
    card_place place;
    uint64_t clutter; /* the seed of what lies around it */
    uint32_t side;    /* of the photo, in pixels */
} scene;

/* The card alone, filling the picture. */
static inline scene card_scan(uint64_t card, uint32_t side)
{
    return (scene){.card = card, .place = {0.5, 0.5, 1, 0}, .side = side};
}

/* The caller frees it. */
image scene_photograph(scene which);

#endif
