/* What `add` counts while it runs, and says at the end. */
#ifndef PIVOTDB_CLI_ADD_SUMMARY_H
#define PIVOTDB_CLI_ADD_SUMMARY_H

#include "cli/inputs/grouping.h"

typedef struct {
    bool dry_run;
    struct {
        uint64_t objects, views;
    } changes[PVDB_UNCHANGED + 1];
    text_list failed;
    size_t not_reached;
    text_list twins, twins_of; /* twins.items[i] has the same content as twins_of.items[i] */
    text_list unlabelled, unused_labels;
    const findings *found;
    const char *hint;
} add_summary;

void add_summary_print(const add_summary *self);
json_t *add_summary_json(const add_summary *self);

#endif
