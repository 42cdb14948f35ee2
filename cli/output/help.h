/* --help, generated from the tables of commands and options. */
#ifndef PIVOTDB_CLI_HELP_H
#define PIVOTDB_CLI_HELP_H

#include "cli/command.h"

/* As "pivotdb add DB PATH... [OPTION]...". Scratch memory, like the next. */
const char *help_usage(const command *self, bool in_shell);

/* As "--radius R". */
const char *help_option(const option *row);

void help_overview(FILE *to, bool in_shell);
void help_command(const command *self, bool in_shell);

#endif
