/* An evaluation's outcome, and its forms as tables, JSON and CSV. */
#ifndef PIVOTDB_CLI_EVAL_H
#define PIVOTDB_CLI_EVAL_H

#include "cli/command.h"

#include <stdio.h>

typedef struct {
    const char *key, *title, *meaning;
} score_name;

extern const score_name score_names[PVDB_SCORE_COUNT];

/* Who asks: each labelled object, each stored view, or each image file. */
typedef enum { ASK_OBJECTS, ASK_VIEWS, ASK_IMAGES } protocol;

typedef struct {
    protocol asks;
    text_list titles; /* of each setting: its options, as they were given */
    const pvdb_evaluation *scores;
} evaluation;

/* A setting's scores for one class, or overall if `class_index` is past the last. */
const pvdb_scores *eval_scores(const evaluation *self, size_t setting, size_t class_index);

/* A sentence on what was asked and what counted as right. */
const char *eval_summary(const evaluation *self);

void eval_print(const evaluation *self, bool classes, bool curve);
json_t *eval_json(const evaluation *self, size_t setting);

#define EVAL_CSV_OPENING CSV_MARK "setting,class,queries,"
void eval_write_csv(FILE *stream, const evaluation *self);

/* Scores `identify` in the call's snapshot, which it ends, and reports. `csv_path` may be NULL. */
exit_status eval_identify(invocation *call, const pvdb_evaluate_options *options,
                          const char *csv_path, bool classes);

#endif
