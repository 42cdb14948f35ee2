/* The answer to one question of `identify`, as text, JSON and CSV. */
#ifndef PIVOTDB_CLI_IDENTIFY_RESULTS_H
#define PIVOTDB_CLI_IDENTIFY_RESULTS_H

#include "cli/command.h"
#include "cli/output/inline_picture.h"

#include <stdio.h>

#define NO_MATCH "not in the database"

/* "match" and "results"; the caller adds what asked. */
json_t *identification_json(const pvdb_identification *answer);

/* The verdict, on one line. */
void identification_print(const char *title, const pvdb_identification *answer);

void candidates_print(const pvdb_identification *answer, picture_protocol pictures, pvdb_txn *txn);

/* One row. `answer` is NULL if there is an error. */
#define IDENTIFY_CSV_OPENING                                                                       \
    CSV_MARK "path,match,confidence,label,metadata,best,second,second_confidence,error\n"
void identification_csv(FILE *stream, const char *title, const pvdb_identification *answer,
                        const char *error);

/* As "97%", and never a certain 100 or 0. Scratch memory. */
const char *confidence_text(double confidence);

#endif
