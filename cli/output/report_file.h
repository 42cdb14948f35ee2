/* A file that a command writes beside its output: a page, a CSV table or a matrix.
 *
 * It appears whole or not at all, and it takes the place of nothing but an empty file or an earlier
 * report of its kind. So a mistyped path cannot destroy a database, a picture or a file of labels.
 */
#ifndef PIVOTDB_CLI_REPORT_FILE_H
#define PIVOTDB_CLI_REPORT_FILE_H

#include "cli/output/output.h"

#include <stdio.h>

typedef struct {
    FILE *stream; /* NULL if no file was asked for */
    const char *path, *draft;
} report_file;

/* Does nothing if `path` is NULL. `opening` is the text that every report of this kind starts with;
 * it is written here. Without one, no earlier report can be recognised, and none is replaced. */
exit_status report_file_open(report_file *out, const char *path, const char *opening);

/* Puts the file in place if `so_far` is EXIT_DONE, and otherwise discards it. Returns the outcome.
 * Close after call_end, since a pipe's reader may be slow, and before printing, since a reader such
 * as `head` may end the program there. */
exit_status report_file_close(report_file *self, exit_status so_far);

/* A CSV field and the character after it. Text that a spreadsheet would take for a formula gets an
 * apostrophe in front. */
void csv_text(FILE *stream, const char *text, char end);

/* The same for JSON text, which may be NULL, on one line. */
void csv_json(FILE *stream, const char *json, char end);

/* The byte-order mark, without which Excel does not read CSV as UTF-8. */
#define CSV_MARK "\xef\xbb\xbf"

#endif
