/* pivotdb compact: gives a database's free space back to the file system. */
#include "cli/command.h"
#include "cli/output/text.h"

#include <sys/stat.h>

static uint64_t file_size(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 ? (uint64_t)facts.st_size : 0;
}

static exit_status run(invocation *call, void *values)
{
    (void)values;
    const char *const path = call->database->path;
    const uint64_t before = file_size(path);
    /* A shell opens the new file at its next command. */
    connection_close(call->database);
    REQUIRE(check(pvdb_compact(path)));
    const uint64_t after = file_size(path);
    if (call->json)
        print_json(json_pack("{sI sI}", "bytes_before", (json_int_t)before, "bytes_after",
                             (json_int_t)after));
    else
        print_line("Compacted %s from %s to %s.", path, text_size(before), text_size(after));
    return EXIT_DONE;
}

const command compact_command = {
    .name = "compact",
    .summary = "Give a database's free space back to the file system",
    .details = "Needs room for a copy of what is in use. It refuses while another process has the "
               "database open, and one that opens it meanwhile waits.\n",
    .example = "compact things.db",
    .run = run,
};
