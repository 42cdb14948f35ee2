/* What a command is, and what it is given when it runs.
 *
 * A command is one file in commands/ that defines `<name>_command`, and one row in command_table.c.
 * It then works from the command line and in the shell, with --help, --json and --threads. */
#ifndef PIVOTDB_CLI_COMMAND_H
#define PIVOTDB_CLI_COMMAND_H

#include "cli/options.h"

/* The database of one command, or of all the commands of a shell. It is opened on demand. */
typedef struct {
    const char *path;
    pvdb *db;
    bool writable;
} connection;

typedef struct {
    connection *database;
    pvdb_txn *txn;       /* from call_read or call_write; ended when the command returns */
    parsed_words parsed; /* the operands do not include DB */
    query_values query;  /* what the options of the library's table ask for */
    bool json, help;
    uint32_t threads;
} invocation;

enum { COMMAND_MAX_GROUPS = 4 };
#define ANY_NUMBER SIZE_MAX

typedef struct {
    const char *name;
    const char *summary; /* one line, without a full stop */
    const char *details; /* paragraphs, each ended by a newline */
    const char *example; /* what follows "pivotdb " */
    bool no_database;    /* otherwise DB is the first operand, except in the shell */
    struct {
        const char *usage; /* those after DB, as "PATH..." */
        value_type type;   /* for completion */
        size_t least, most;
    } operands;
    /* `run` gets a zeroed struct of `values_size` bytes, with each group's struct at its offset. */
    struct {
        const option_group *group;
        size_t offset;
    } groups[COMMAND_MAX_GROUPS];
    size_t values_size;
    uint32_t query_call; /* the PVDB_FOR_* whose options it takes from the library's table, or 0 */
    exit_status (*run)(invocation *call, void *values);
} command;

/* In the order of --help, and ended by NULL. */
extern const command *const commands[];

/* --json, --threads and --help. */
extern const option_group common_options;

const command *command_find(const char *name);

/* The command's groups, those from the library's table and then the common one, ended by NULL.
 * Scratch memory. */
const option_group *const *command_groups(const command *self);

/* Parses the words after a command's name into `call`, and into the values that `run` takes. */
exit_status command_parse(void **values, invocation *call, const command *self, text_list words);

/* Runs the command that the words name. `shell` is the call of the shell, whose database, --json
 * and
 * --threads it takes over, or NULL outside the shell. */
exit_status command_run(text_list words, const invocation *shell);

/* Prints the library's message after a failure. PVDB_INVALID counts as wrong usage. */
exit_status check(pvdb_status status);

/* Sets `self->db`, unless it is open in a mode that will do. */
pvdb_status connection_open(connection *self, pvdb_open_mode mode, const pvdb_settings *settings);
void connection_close(connection *self);

/* Open an existing database and set `call->txn`, in place of any earlier transaction. Ctrl-C ends
 * a wait for a lock. Until the transaction ends, output never waits for its reader. */
exit_status call_read(invocation *call);
exit_status call_write(invocation *call);

exit_status call_commit(invocation *call);

/* Ends `call->txn` early, so that no snapshot is held during a long step. */
void call_end(invocation *call);

/* From a snapshot of its own. The caller frees it. */
exit_status call_info(pvdb_info **out, invocation *call);

/* After an empty answer, says so if --where names a field that no object has. */
void call_explain_empty(const invocation *call);

/* Starts a progress bar (see progress_begin), and returns what ties a library call to it. */
pvdb_work call_work(const invocation *call, const char *activity, const char *unit);

#endif
