/* Groups of options that several commands share, and the words for the library's enums. */
#ifndef PIVOTDB_CLI_GROUPS_H
#define PIVOTDB_CLI_GROUPS_H

#include "cli/command.h"

#define FRAME_CHOICES "object|none"
#define SELECT_CHOICES "pivot|kmeans|css"

/* Fills a pvdb_settings. */
extern const option_group settings_options;

/* Refuses those of the settings that were given as options and that the database does not have. */
exit_status settings_require(invocation *call, const pvdb_settings *given);

/* The names in a list that is joined by commas. Scratch memory. */
text_list descriptor_names(const char *list);

/* The next two groups fill one search_values, so a command lists both at the same offset. */
typedef struct {
    pvdb_query_options options;
    uint32_t views;
    text_list tags;
    bool scan, no_sketches, no_pivots;
} search_values;

/* How distances are measured: --measure, --views, --weights, --adaptive, --rerank. */
extern const option_group distance_options;

/* Which objects are searched, and how: --label, --tag, --kind, --scan and the like. */
extern const option_group scope_options;

/* What both groups ask for. The caller adds `k`, the radius and `work`. */
exit_status search_options(pvdb_query_options *out, const search_values *values);

const char *kind_word(pvdb_kind kind);
const char *measure_word(pvdb_measure measure);

#endif
