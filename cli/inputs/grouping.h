/* Making named objects of the files that a walk has found. */
#ifndef PIVOTDB_CLI_GROUPING_H
#define PIVOTDB_CLI_GROUPING_H

#include "cli/inputs/walk.h"

/* At most one is set. With none, the images of a folder are one object. */
typedef struct {
    const char *name;
    const char *pattern;
    bool each;
} grouping;

/* Scratch memory. */
typedef struct {
    pvdb_addition *items;
    size_t count;
} addition_list;

/* Refuses a pattern that cannot be used. */
exit_status grouping_check(const grouping *rule);

/* The objects come in the order of their names, and take time n log n. Two of them have the same
 * name if they come from different places. Images that the pattern does not match are noted in
 * `found`. */
exit_status grouping_apply(addition_list *out, findings *found, const grouping *rule);

/* A sentence on the option to use if the grouping looks unintended, or NULL. */
const char *grouping_hint(const addition_list *objects, const findings *found,
                          const grouping *rule);

#endif
