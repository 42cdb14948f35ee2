/* The answer to a query, as a table or as JSON. */
#ifndef PIVOTDB_CLI_QUERY_RESULTS_H
#define PIVOTDB_CLI_QUERY_RESULTS_H

#include "cli/command.h"
#include "cli/output/inline_picture.h"

typedef struct {
    const pvdb_query_options *options;
    const pvdb_addition *files; /* those that ask, or NULL */
    const char *text;           /* the words that ask, or NULL */
    const char *object;         /* the stored object that asks, or NULL */
    uint32_t first_view;        /* the number there of the query's view 0 */
    const pvdb_description *description;
    const pvdb_results *results;
} query_answer;

/* `with_costs` adds the measure, the weights and what the search took. */
void query_results_print(const query_answer *answer, bool with_costs, picture_protocol pictures,
                         pvdb_txn *txn);
json_t *query_results_json(const query_answer *answer);

#define QUERY_CSV_OPENING                                                                          \
    CSV_MARK "query,rank,name,distance,label,kind,view_name,length,width,height,metadata,error\n"
void query_results_csv(FILE *stream, const query_answer *answer);
void query_failure_csv(FILE *stream, const char *query, const char *message);

/* What asks: the files' title, the stored object's name or the words. */
const char *query_title(const query_answer *answer);

/* For people. Scratch memory. */
const char *query_measure_text(const query_answer *answer);
const char *query_weights_text(const pvdb_results *results, const char *separator);

#endif
