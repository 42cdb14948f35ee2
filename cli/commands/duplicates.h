/* The words for duplicates, which the table and the page share. Scratch memory. */
#ifndef PIVOTDB_CLI_DUPLICATES_H
#define PIVOTDB_CLI_DUPLICATES_H

#include "cli/command.h"

/* What a member is to those before it, as "same bytes" or "mirrored". None for the first. */
text_list duplicate_relations(const pvdb_duplicate_group *group, size_t place);

const char *duplicates_summary(const pvdb_duplicates *found);

json_t *duplicate_group_json(const pvdb_duplicate_group *group);

#endif
