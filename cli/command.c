/* Runs one command: finds it in the table, parses its words, opens the database when it asks, and
 * releases all that it used. The shell calls this once for each line. */
#include "cli/command.h"

#include "cli/output/help.h"
#include "cli/output/progress.h"
#include "cli/output/spool.h"

#include <errno.h>
#include <string.h>

enum { MAX_THREADS = 4096 };

static const option common_rows[] = {
    {"json", VALUE_NONE, offsetof(invocation, json), .help = "print one JSON object a line"},
    {"threads", VALUE_COUNT, offsetof(invocation, threads), "N",
     .help = "threads to use (default: one for each processor)", 0, MAX_THREADS},
    {"help", VALUE_NONE, offsetof(invocation, help), .help = "print this help"},
};
const option_group common_options = OPTION_GROUP("Common options", common_rows);

const command *command_find(const char *name)
{
    for (const command *const *row = commands; *row; row++)
        if (strcmp((*row)->name, name) == 0)
            return *row;
    return NULL;
}

static size_t own_group_count(const command *self)
{
    size_t count = 0;
    while (count < COMMAND_MAX_GROUPS && self->groups[count].group)
        count++;
    return count;
}

const option_group *const *command_groups(const command *self)
{
    const size_t own = own_group_count(self);
    const group_list shared = library_options(self->query_call);
    const option_group **const groups =
        scratch_array(own + shared.count + 2, sizeof(const option_group *));
    for (size_t index = 0; index < own + shared.count; index++)
        groups[index] = index < own ? self->groups[index].group : &shared.items[index - own];
    groups[own + shared.count] = &common_options;
    return groups;
}

exit_status check(pvdb_status status)
{
    if (status == PVDB_OK)
        return EXIT_DONE;
    print_error("%s", status == PVDB_CANCELLED ? "interrupted" : pvdb_error_message());
    return status == PVDB_INVALID ? EXIT_USAGE : EXIT_FAILED;
}

/* The library calls this only while it waits for a lock. */
static bool keep_waiting(void *shown, uint64_t done, uint64_t total)
{
    if (!*(bool *)shown)
        progress_begin("Waiting for another user of the database", NULL);
    *(bool *)shown = true;
    return progress_update(NULL, done, total);
}

#define WAITING (&(pvdb_work){.progress = keep_waiting, .context = &(bool){false}})

pvdb_status connection_open(connection *self, pvdb_open_mode mode, const pvdb_settings *settings)
{
    if (self->db && mode != PVDB_OPEN_NEW && (self->writable || mode == PVDB_OPEN_READ))
        return PVDB_OK;
    pvdb *db;
    const pvdb_status status = pvdb_open_with(&db, self->path, mode, settings, WAITING);
    if (status == PVDB_OK) {
        connection_close(self);
        self->db = db;
        self->writable = mode != PVDB_OPEN_READ;
    }
    return status;
}

void connection_close(connection *self)
{
    pvdb_close(self->db);
    self->db = NULL;
}

void call_end(invocation *call)
{
    pvdb_txn_end(call->txn);
    call->txn = NULL;
    spool_release();
}

exit_status call_read(invocation *call)
{
    call_end(call);
    REQUIRE(check(connection_open(call->database, PVDB_OPEN_READ, NULL)));
    spool_hold();
    return check(pvdb_read_begin_with(&call->txn, call->database->db, WAITING));
}

exit_status call_write(invocation *call)
{
    call_end(call);
    REQUIRE(check(connection_open(call->database, PVDB_OPEN_WRITE, NULL)));
    spool_hold();
    return check(pvdb_write_begin_with(&call->txn, call->database->db, WAITING));
}

exit_status call_commit(invocation *call)
{
    pvdb_txn *const txn = call->txn;
    call->txn = NULL;
    const exit_status status = check(pvdb_txn_commit(txn));
    spool_release();
    return status;
}

exit_status call_info(pvdb_info **out, invocation *call)
{
    REQUIRE(call_read(call));
    const exit_status status = check(pvdb_info_get(out, call->txn));
    call_end(call);
    return status;
}

void call_explain_empty(const invocation *call)
{
    const char *const where = call->query.options.where;
    if (where && pvdb_where_check(call->txn, where) == PVDB_NOT_FOUND)
        print_note("Hint: %s", pvdb_error_message());
}

pvdb_work call_work(const invocation *call, const char *activity, const char *unit)
{
    progress_begin(activity, unit);
    return (pvdb_work){.threads = call->threads, .progress = progress_update};
}

static exit_status take_operands(invocation *call, const command *self)
{
    text_list *const operands = &call->parsed.operands;
    if (!self->no_database && !call->database->path) {
        if (operands->count == 0)
            return MISUSE("%s needs a database", self->name);
        call->database->path = *operands->items++;
        operands->count--;
    }
    if (operands->count < self->operands.least)
        return MISUSE("%s needs %s", self->name, self->operands.usage);
    if (operands->count > self->operands.most)
        return MISUSE("%s does not take '%s'", self->name, operands->items[self->operands.most]);
    return EXIT_DONE;
}

exit_status command_parse(void **values, invocation *call, const command *self, text_list words)
{
    char *const base = scratch_array(1, self->values_size);
    *values = base;
    struct {
        option_target *items;
        size_t count;
    } targets = {0};
    const size_t own = own_group_count(self);
    for (const option_group *const *group = command_groups(self); *group; group++) {
        void *const target = targets.count < own         ? base + self->groups[targets.count].offset
                             : *group == &common_options ? (void *)call
                                                         : &call->query;
        APPEND(&targets, (option_target){*group, target});
    }
    APPEND(&targets, (option_target){0});
    REQUIRE(options_parse(&call->parsed, targets.items, words));
    return self->query_call ? check(pvdb_options_check(&call->query.options)) : EXIT_DONE;
}

static exit_status parse_and_run(invocation *call, const command *self, text_list words,
                                 bool in_shell)
{
    void *values;
    exit_status status = command_parse(&values, call, self, words);
    if (status == EXIT_DONE && call->help) {
        help_command(self, in_shell);
        return EXIT_DONE;
    }
    if (status == EXIT_DONE)
        status = take_operands(call, self);
    if (status == EXIT_DONE)
        return self->run(call, values);
    print_note("Usage: %s (--help says more)", help_usage(self, in_shell));
    return status;
}

static exit_status dispatch(invocation *call, text_list words, bool in_shell)
{
    const char *const first = words.items[0];
    if (strcmp(first, "--version") == 0) {
        print_line("pivotdb %s (%s)", pvdb_version(), pvdb_simd_level());
        return EXIT_DONE;
    }
    const bool help = !strcmp(first, "help") || !strcmp(first, "--help") || !strcmp(first, "-h");
    if (help && words.count == 1) {
        help_overview(stdout, in_shell);
        return EXIT_DONE;
    }
    const command *const chosen = command_find(words.items[help]);
    if (!chosen)
        return MISUSE("unknown command '%s'; `%shelp` lists them", words.items[help],
                      in_shell ? "" : "pivotdb ");
    call->help = help;
    const size_t used = help ? 2 : 1;
    return parse_and_run(call, chosen, (text_list){words.items + used, words.count - used},
                         in_shell);
}

exit_status command_run(text_list words, const invocation *shell)
{
    const size_t mark = scratch_mark();
    connection own = {0};
    invocation call = {.database = &own};
    if (shell)
        call = (invocation){shell->database, .json = shell->json, .threads = shell->threads};
    exit_status status = dispatch(&call, words, shell != NULL);
    call_end(&call);
    connection_close(&own);
    progress_erase();
    if (fflush(stdout) != 0 || ferror(stdout) || spool_failed()) {
        status = FAILURE("cannot write the output: %s", strerror(errno));
        clearerr(stdout);
    }
    scratch_release(mark);
    return status;
}
