/* The checks that every call with query options makes. */
#ifndef PIVOTDB_QUERY_OPTIONS_H
#define PIVOTDB_QUERY_OPTIONS_H

#include "base/error.h"
#include "db/pivotdb.h"

/* Refuses values out of range, unknown bits, and options that contradict each other. The text of
 * `where` is checked when it is applied. */
status query_options_check(const pvdb_query_options *options);

#endif
