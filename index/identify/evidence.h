/* One score from all the evidence, and confidences from the scores of rivals.
 *
 * A score is a weighted sum of terms. The weights are fitted by tests/bench/keypoints/fit.py, so
 * that scores are log odds: against one another, and at 0 against "not in the database". */
#ifndef PIVOTDB_EVIDENCE_H
#define PIVOTDB_EVIDENCE_H

#include "index/identify/verify.h"

/* Beyond this distance, the view descriptors say nothing for a photographed object. */
#define EVIDENCE_RADIUS 3.0

/* All that is known of one stored view and one picture of the query. */
typedef struct {
    bool mesh;
    verification match; /* zeroed for a mesh */
    float distance;     /* of the object, at the descriptors' initial scales; NAN if it is far */

    /* By the model, if there is one; else `similarity` is NAN. Both are the object's. */
    float similarity; /* the cosine of its nearest view, or the mean of a mesh's nearest three */
    float lag;        /* how far it is behind the best object once their common part is taken out */
} evidence;

enum { RIVALS = 8 };

double evidence_score(const evidence *self);

/* The score of an object from that of its best view for each picture. */
double evidence_together(const double *scores, size_t count);

/* `scores` are falling. Returns whether the first names the object. */
bool evidence_confidences(double *out, const double *scores, size_t count);

#endif
