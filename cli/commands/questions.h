/* The files that ask in `query` and `identify`. A question is the files of one object, and
 * questions are described a batch at a time, on all cores and with no snapshot held. */
#ifndef PIVOTDB_CLI_QUESTIONS_H
#define PIVOTDB_CLI_QUESTIONS_H

#include "cli/command.h"

/* All files of the call's operands as one question, or else each by itself. Each array of a .npz
 * file is a question either way. */
exit_status questions_collect(const pvdb_collection **out, invocation *call, bool together);

enum { QUESTION_BATCH = 64 };

typedef struct {
    const pvdb_addition *questions;
    size_t count;
    const char *errors[QUESTION_BATCH]; /* for each question, why it cannot be asked, or NULL */
    pvdb_description *descriptions[QUESTION_BATCH]; /* NULL where there is an error */
} question_batch;

/* Has `answer` answer each batch in turn, with `call->txn` set. Scratch memory is released between
 * batches. */
exit_status questions_ask(const pvdb_collection *all, invocation *call, pvdb_purpose purpose,
                          exit_status (*answer)(void *context, const question_batch *batch),
                          void *context);

/* The path of the question's first file, as it was given; for an array of a .npz file, with its
 * key. */
const char *question_title(const pvdb_addition *question);

/* "path", with "paths" if there are several files, and "key" for an array of a .npz file. */
json_t *question_json(const pvdb_addition *question);

/* Names the question's error on standard error, and with --json on standard output too. */
void question_print_error(const invocation *call, const pvdb_addition *question, const char *error);

/* The file of one of the question's pictures, or no bytes. Scratch memory. */
pvdb_bytes question_picture(const pvdb_addition *question, uint32_t view);

#endif
