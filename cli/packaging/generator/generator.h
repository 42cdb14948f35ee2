/* What is printed from the tables of commands and options when pivotdb is installed. */
#ifndef PIVOTDB_CLI_GENERATOR_H
#define PIVOTDB_CLI_GENERATOR_H

/* The manual page, up to the sections of manual-end.roff. */
void print_manual(void);

/* The function that completion.bash takes its words from. */
void print_completion(void);

#endif
