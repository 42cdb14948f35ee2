/* The page of each command. However large the answer, a page holds a bounded number of pictures or
 * plots, and gives the rest as text. */
#ifndef PIVOTDB_CLI_PAGES_H
#define PIVOTDB_CLI_PAGES_H

#include "cli/commands/eval.h"
#include "cli/commands/query_results.h"
#include "cli/output/pages/page.h"

void query_page(page *out, const invocation *call, const query_answer *answer);
void show_page(page *out, const invocation *call, const pvdb_object *object, double pruning_power);
void eval_page(page *out, const invocation *call, const evaluation *outcome);
void duplicates_page(page *out, const invocation *call, const pvdb_duplicates *found);

typedef struct {
    page out;
    size_t answers; /* so far */
} identify_sheet;

void identify_page_begin(identify_sheet *self, const invocation *call,
                         const pvdb_collection *photos);
/* `answer` is NULL if there is an error. */
void identify_page_answer(identify_sheet *self, pvdb_txn *txn, const pvdb_addition *question,
                          const pvdb_identification *answer, const char *error);
void identify_page_end(identify_sheet *self, const char *summary);

#endif
