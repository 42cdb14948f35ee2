/* pivotdb rename: gives an object another name. */
#include "cli/command.h"

static exit_status run(invocation *call, void *values)
{
    (void)values;
    const char *const name = call->parsed.operands.items[0];
    const char *const new_name = call->parsed.operands.items[1];
    REQUIRE(call_write(call));
    REQUIRE(check(pvdb_object_rename(call->txn, name, new_name)));
    REQUIRE(call_commit(call));
    if (call->json)
        print_json(json_join(json_named("renamed", name), json_named("name", new_name)));
    else
        print_line("Renamed '%s' to '%s'.", name, new_name);
    return EXIT_DONE;
}

const command rename_command = {
    .name = "rename",
    .summary = "Give an object another name",
    .details = "All else stays, and `sync` keeps the new name. NEW must not be taken.\n",
    .example = "rename things.db IMG_2041.jpg 'blue mug'",
    .operands = {"OLD NEW", VALUE_OBJECT, 2, 2},
    .run = run,
};
