/* pivotdb backup: a consistent, compacted copy of a database. */
#include "cli/command.h"

static exit_status run(invocation *call, void *values)
{
    (void)values;
    const char *const copy = call->parsed.operands.items[0];
    REQUIRE(check(connection_open(call->database, PVDB_OPEN_READ, NULL)));
    REQUIRE(check(pvdb_backup(call->database->db, copy)));
    if (call->json)
        print_json(json_named("backup", copy));
    else
        print_line("Copied %s to %s.", call->database->path, copy);
    return EXIT_DONE;
}

const command backup_command = {
    .name = "backup",
    .summary = "Copy a database, also while it is being written",
    .details = "The copy is a database of the last commit, without free space. It appears whole or "
               "not at all, and never in place of another file.\n",
    .example = "backup things.db things-monday.db",
    .operands = {"COPY", VALUE_PATH, 1, 1},
    .run = run,
};
