/* An evaluation: questions with known answers, put to the database under one or more settings.
 *
 * eval_questions.c lists the questions, eval_run.c asks and scores them, and eval_results.c prints
 * the outcome. All of it is scratch memory. */
#ifndef PIVOTDB_CLI_EVAL_H
#define PIVOTDB_CLI_EVAL_H

#include "cli/command.h"
#include "cli/commands/eval_scores.h"

#include <stdio.h>

typedef enum {
    ASK_OBJECTS, /* each labelled object; the others with its label are relevant */
    ASK_VIEWS,   /* each stored view; the other views of its object are relevant */
    ASK_IMAGES   /* each image file; the object that it shows is relevant, or that object's views */
} protocol;

typedef struct {
    const char *object;     /* the stored object that asks, or whose view does */
    const pvdb_input *file; /* or else the image that asks */
    uint32_t view;
    const char *answer; /* the label or the name that makes a result relevant */
    size_t class_index; /* the answer's place in `classes` */
} question;

typedef struct {
    const char *title; /* the options, as they were given */
    pvdb_query_options options;
    scores overall, *by_class; /* means; `queries` is 0 where nothing relevant could be found */
} setting;

typedef struct {
    protocol asks;
    struct {
        question *items;
        size_t count;
    } questions;
    text_list classes; /* the answers in order, each once */
    struct {
        setting *items;
        size_t count;
    } settings;        /* the first one's filter holds for all */
    size_t candidates; /* the most results that a question can have */
    bool mixed_kinds;  /* photographed objects and meshes are ranked apart */
    size_t failures;   /* images that could not be asked */
} evaluation;

/* Lists stored objects or views as the questions, in the order of their names. */
exit_status eval_list_stored(evaluation *self, invocation *call);

/* Lists the images in the call's operands. Their objects are named as by `add`, from their folders
 * or by `pattern` if that is not NULL. */
exit_status eval_list_images(evaluation *self, invocation *call, const char *pattern);

/* Puts the objects in the order of a file of labels. */
exit_status eval_order_by(evaluation *self, const char *path);

/* Fills the settings' scores. `matrix`, if not NULL, gets the first setting's distances. */
exit_status eval_run(evaluation *self, invocation *call, FILE *matrix);

/* A sentence on what was asked and what counted as right. */
const char *eval_summary(const evaluation *self);

void eval_print(const evaluation *self, bool classes, bool curve);
void eval_print_json(const evaluation *self);

#define EVAL_CSV_OPENING CSV_MARK "setting,class,queries,"
void eval_write_csv(FILE *stream, const evaluation *self);

#endif
