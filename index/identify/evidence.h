/* One score from all the evidence, and confidences from the scores of rivals.
 *
 * A score is a weighted sum of terms. The differences between scores are log odds, and a score
 * above 0 is more like those of right answers than those of wrong ones. `make fit-identify` fits
 * the weights, and docs/identify.md says on what. */
#ifndef PIVOTDB_EVIDENCE_H
#define PIVOTDB_EVIDENCE_H

#include "index/identify/verify.h"

/* Beyond this distance, the view descriptors say nothing for a photographed object. */
#define EVIDENCE_RADIUS 1.5

/* All that is known of one stored view and one picture of the query. */
typedef struct {
    bool mesh;
    verification match; /* zeroed for a mesh */
    float distance;     /* of the object, at the descriptors' initial scales; NAN if it is far */

    /* By the model, if there is one; else `similarity` is NAN. Both are the object's. */
    float similarity; /* the cosine of its nearest view, or the mean of a mesh's nearest three */
    float lag;        /* how far it is behind the best object once their common part is taken out */
} evidence;

typedef enum {
    TERM_PHOTO, /* 1 for a photographed object */
    TERM_SUPPORT,
    TERM_PALETTE,
    TERM_OVERLAY, /* how far there is a transform to trust, which also scales the next five */
    TERM_DETAIL,
    TERM_COLOUR_DETAIL,
    TERM_COLOUR_LAYOUT,
    TERM_OFF_CENTRE,
    TERM_OFF_TARGET,
    TERM_NEARNESS, /* by the view descriptors */
    TERM_MESH,     /* 1 for a mesh */
    TERM_MESH_DISTANCE,
    TERM_COUNT
} evidence_term;

/* The terms without the model's. */
void evidence_terms(double out[TERM_COUNT], const evidence *self);

double evidence_score(const evidence *self);

/* The score of an object from that of its best view for each picture. */
double evidence_together(const double *scores, size_t count);

enum { RIVALS = 8 };

/* `scores` are falling, and only the first RIVALS bear on the others' confidences. Returns whether
 * the first names the object. */
bool evidence_confidences(double *out, const double *scores, size_t count);

#endif
