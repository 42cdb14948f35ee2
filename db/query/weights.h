/* Weights as users write them: "csd=1,ehd=2". A name alone weighs 1, and "mr-aad.3" is the third
 * level of a multiresolution descriptor. */
#ifndef PIVOTDB_WEIGHTS_H
#define PIVOTDB_WEIGHTS_H

#include "db/storage/settings.h"
#include "index/metric.h"

/* At least one of the weights is positive. */
status weights_parse(part_values *out, const stored_settings *stored, const char *text);

enum { TERM_NAME_SIZE = DESCRIPTOR_NAME_SIZE + 4 };
void term_name(char out[TERM_NAME_SIZE], const descriptor_list *list, const term *one);

#endif
