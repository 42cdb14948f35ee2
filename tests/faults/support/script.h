/* A database's life as a list of commands, each of which opens it, does one job and closes it, and
 * the states that it goes through when nothing goes wrong. */
#ifndef PIVOTDB_FAULTS_SCRIPT_H
#define PIVOTDB_FAULTS_SCRIPT_H

#include "tests/faults/support/harness.h"
#include "tests/faults/support/inject.h"

typedef struct {
    const char *name;
    /* Uses nothing of cmocka's, which allocates. It is done if it was done before. */
    status (*run)(const char *path);
    bool alone;        /* no other process can have the database open */
    const char *start; /* the database that it starts from, if not what the last command left */
} command;

extern const command script[];
extern const uint32_t script_length;

/* Runs the script once without faults, to learn its states. A cmocka group's set-up. */
int script_learn(void **state);

/* The database that the commands work on. */
const char *script_path(void);

/* Puts it in the state before a command. */
void script_rewind(uint32_t step);

/* After a command was stopped: the database is sound, and has all that the command acknowledged and
 * nothing by halves. The command then finishes the job, and leaves nothing behind. */
void script_recover(uint32_t step, bool succeeded);

/* Runs each command with the fault at each of its calls in turn, or at about `most` of them. A
 * command must succeed, or fail with `code` and these words. Prints the counts. */
typedef struct {
    fault kind;
    const char *name;
    uint32_t most;
    status code;
    const char *words[2]; /* either */
} fault_sweep;

void script_sweep(const fault_sweep *sweep);

#endif
