/* pivotdb import: a new database from an export. */
#include "cli/output/object.h"
#include "cli/output/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static exit_status report(invocation *call)
{
    pvdb_info *info;
    REQUIRE(call_info(&info, call));
    const uint64_t objects = info_objects(info);
    pvdb_info_free(info);
    if (call->json)
        print_json(json_pack("{sI}", "imported", (json_int_t)objects));
    else
        print_line("Imported %s into %s.", text_count(objects, "object"), call->database->path);
    return EXIT_DONE;
}

static exit_status run(invocation *call, void *values)
{
    (void)values;
    const char *const path = call->parsed.operands.items[0];
    const bool piping = strcmp(path, "-") == 0;
    if (piping && isatty(STDIN_FILENO))
        return MISUSE("an export is not text; give a file, or redirect the input");
    const int file = piping ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAILURE("%s: %s", path, strerror(errno));
    const pvdb_work work = call_work(call, "Importing", NULL);
    const exit_status result = check(pvdb_import(call->database->path, file, &work));
    if (!piping)
        close(file);
    return result == EXIT_DONE ? report(call) : result;
}

const command import_command = {
    .name = "import",
    .summary = "Make a new database from an export",
    .details = "DB must not exist, and appears only once the whole export has been read and "
               "checked. A FILE of - is standard input.\n",
    .example = "import restored.db things.export",
    .operands = {"FILE", VALUE_PATH, 1, 1},
    .run = run,
};
