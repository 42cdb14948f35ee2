/* pivotdb export: a whole database as a portable stream. */
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static exit_status write_export(invocation *call, int file)
{
    const pvdb_work work = call_work(call, "Exporting", NULL);
    return check(pvdb_export(call->txn, file, &work));
}

static exit_status export_to_file(invocation *call, const char *path)
{
    /* The export of a private database is private. */
    struct stat database;
    const mode_t shared = stat(call->database->path, &database) == 0 ? database.st_mode & 0666 : 0;
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, shared | 0600);
    if (file < 0)
        return FAILURE("cannot create %s: %s", path, strerror(errno));
    exit_status result = write_export(call, file);
    if (result == EXIT_DONE && fsync(file) != 0)
        result = FAILURE("cannot write %s: %s", path, strerror(errno));
    close(file);
    if (result != EXIT_DONE)
        unlink(path);
    return result;
}

static exit_status run(invocation *call, void *values)
{
    (void)values;
    const char *const path = call->parsed.operands.items[0];
    const bool piping = strcmp(path, "-") == 0;
    if (piping && isatty(STDOUT_FILENO))
        return MISUSE("an export is not text; give a file, or redirect the output");
    REQUIRE(call_read(call));
    if (piping)
        return write_export(call, STDOUT_FILENO);
    REQUIRE(export_to_file(call, path));
    if (call->json)
        print_json(json_named("exported", path));
    else
        print_line("Exported %s to %s.", call->database->path, path);
    return EXIT_DONE;
}

const command export_command = {
    .name = "export",
    .summary = "Write a whole database in a portable form",
    .details = "The export has the settings, scales, objects and sources of one commit. FILE must "
               "not exist; - is standard output.\n",
    .example = "export things.db - | gzip > things.export.gz",
    .operands = {"FILE", VALUE_PATH, 1, 1},
    .run = run,
};
