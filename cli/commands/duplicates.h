/* The words for duplicates, which the table and the page share. Scratch memory. */
#ifndef PIVOTDB_CLI_DUPLICATES_H
#define PIVOTDB_CLI_DUPLICATES_H

#include "cli/command.h"

/* A group's members, or its variants. */
typedef struct {
    const pvdb_duplicate *entries;
    size_t count;
    bool are_variants, confirmed;
} member_list;

member_list duplicate_members(const pvdb_duplicates *found, size_t group);
member_list duplicate_variants(const pvdb_duplicates *found, size_t group);

/* What an entry is to those before it, as "same bytes" or "mirrored". None for the first member. */
text_list duplicate_relations(member_list list, size_t place);

const char *duplicates_summary(const pvdb_duplicates *found);

json_t *duplicate_group_json(const pvdb_duplicates *found, size_t group);

#endif
