/* From the evidence for pairs of views to the answer: objects, ranked, with their confidences. */
#ifndef PIVOTDB_ANSWER_H
#define PIVOTDB_ANSWER_H

#include "db/identify/gather.h"

/* The caller frees the answer, also after a failure. */
status answer_create(pvdb_identification **out, const findings *found, const gatherer *from);

#endif
