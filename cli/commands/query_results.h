/* The answer to a query, as a table or as JSON. */
#ifndef PIVOTDB_CLI_QUERY_RESULTS_H
#define PIVOTDB_CLI_QUERY_RESULTS_H

#include "cli/command.h"

typedef struct {
    const pvdb_query_options *options;
    text_list paths;    /* the query's files, in the order of its views; none for a stored object */
    const char *object; /* the stored object that asks, or NULL */
    uint32_t first_view; /* the number there of the query's view 0 */
    const pvdb_description *description;
    const pvdb_results *results;
} query_answer;

void query_results_print(const query_answer *answer);
json_t *query_results_json(const query_answer *answer);

/* For people. Scratch memory. */
const char *query_measure_text(const query_answer *answer);
const char *query_weights_text(const pvdb_results *results, const char *separator);

#endif
