/* What the commands that take folders share: the options for grouping and attributes, and the words
 * for a collection's notes. */
#ifndef PIVOTDB_CLI_COLLECTING_H
#define PIVOTDB_CLI_COLLECTING_H

#include "cli/command.h"

typedef struct {
    pvdb_collect_options options;
    text_list tags;
} collect_values;

/* Each fills a collect_values. */
extern const option_group grouping_options, attribute_options;

/* What both groups ask for. */
exit_status collect_options(pvdb_collect_options *out, const invocation *call,
                            const collect_values *values);

/* Collects the call's operands, for its database if that is open, and prints the errors among the
 * notes. The collection lasts until the command ends. */
exit_status collect_operands(const pvdb_collection **out, const invocation *call,
                             const pvdb_collect_options *options);

void notes_print_errors(const pvdb_collection *found);

/* The subjects of one kind of note. Scratch memory. */
text_list notes_subjects(const pvdb_collection *found, pvdb_note_kind kind);

/* What was passed over, and what is amiss with labels and metadata: a few examples of each. */
void notes_print(const pvdb_collection *found);

/* The same with all examples, and the hint. */
json_t *notes_json(const pvdb_collection *found);

/* As "Cannot add 5 objects: a, b, c, ...", or nothing if there are no names. */
void print_examples(const char *before, const char *noun, const char *after, text_list names);

/* An input's path, or for an array of a .npz file that file's. */
static inline const char *input_path(const pvdb_input *input)
{
    return input->path ? input->path : input->root;
}

#endif
