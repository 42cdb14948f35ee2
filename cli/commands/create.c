/* pivotdb create: an empty database with chosen settings. */
#include "cli/commands/settings.h"

static exit_status run(invocation *call, void *values)
{
    const pvdb_settings settings = settings_given(values);
    REQUIRE(settings_fetch_model(call, settings.model));
    REQUIRE(check(connection_open(call->database, PVDB_OPEN_NEW, &settings)));
    if (call->json)
        print_json(json_named("created", call->database->path));
    else
        print_line("Created %s.", call->database->path);
    return EXIT_DONE;
}

const command create_command = {
    .name = "create",
    .summary = "Create an empty database",
    .details = "The database keeps its settings, and describes every object and query by them. "
               "`add` also creates a database if there is none.\n",
    .example = "create parts.db --descriptors depth,lfd --pivots 8",
    .groups = {{&settings_options, 0}},
    .values_size = sizeof(settings_values),
    .run = run,
};
