/* The questions of an evaluation: who asks, and what the right answer is. */
#ifndef PIVOTDB_EVALUATE_QUESTIONS_H
#define PIVOTDB_EVALUATE_QUESTIONS_H

#include "base/arena.h"
#include "db/pivotdb.h"

typedef enum {
    ASK_OBJECTS, /* each labelled object; the others with its label are relevant */
    ASK_VIEWS,   /* each stored view; the other views of its object are relevant */
    ASK_PICTURES /* each picture; the object that it shows is relevant, or that object's views */
} protocol;

typedef struct {
    const char *object;     /* the stored object that asks, or whose view does */
    const pvdb_input *file; /* or else the picture that asks */
    uint32_t view;
    const char *answer; /* the label or the name that makes a result relevant */
    size_t class_index; /* the answer's place in `classes` */
} question;

typedef LIST_OF(const char *) name_list;

/* Starts zeroed, with the first three members set. */
typedef struct {
    arena *memory;
    const pvdb_evaluate_options *options;
    protocol asks;
    LIST_OF(question) questions;
    name_list classes; /* the answers in order, each once */
    name_list names;   /* of the objects that take part, in order */
    size_t candidates; /* the most results that a question can have */
    bool mixed_kinds;
} question_list;

/* Lists the questions about the objects that pass `filter`, in the order of their names or of the
 * options' file `order`. */
status questions_list(question_list *self, pvdb_txn *txn, const pvdb_query_options *filter);

/* Describes the pictures that ask `count` questions. One that fails is reported, and is NULL. */
status questions_describe(pvdb_description **out, const question *asked, size_t count,
                          pvdb_purpose purpose, pvdb_txn *txn, const pvdb_evaluate_options *options,
                          const pvdb_work *work);

/* Sets `classes` from the questions' answers, and each question's place there. */
void questions_number_classes(question_list *self);

void names_sort_unique(name_list *list);

/* The place of `name` in a sorted list, or the list's count if it is not there. */
size_t names_find(const name_list *sorted, const char *name);

#endif
