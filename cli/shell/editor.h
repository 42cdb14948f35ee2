/* Reading lines from a terminal through libedit, with history and completion. */
#ifndef PIVOTDB_CLI_EDITOR_H
#define PIVOTDB_CLI_EDITOR_H

#include "cli/command.h"

typedef struct editor editor;

/* Completes names from `database`. The history is kept in $PIVOTDB_HISTORY, or else in
 * ~/.pivotdb_history. */
editor *editor_open(connection *database);

/* Valid until the next call. Ctrl-C gives an empty line, and the end of the input NULL. */
const char *editor_read(editor *self);

/* Accepts NULL. */
void editor_close(editor *self);

#endif
