/* pivotdb export: a whole database as a portable stream. */
#include "cli/command.h"
#include "cli/output/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 1 << 16, PATIENCE_MS = 1000 };

static exit_status write_export(invocation *call, int file)
{
    const pvdb_work work = call_work(call, "Exporting", NULL);
    return check(pvdb_export(call->txn, file, &work));
}

typedef struct {
    int from;
    FILE *to;
} relay;

static void *relay_all(void *context)
{
    const relay *const self = context;
    static char data[COPY_SIZE];
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(self->from, data, sizeof data))) > 0;)
        fwrite(data, 1, (size_t)size, self->to);
    return NULL;
}

/* The library writes to a descriptor, so a thread passes the export on to a spool. */
static exit_status export_to_output(invocation *call)
{
    struct stat output;
    int ends[2];
    if (fstat(STDOUT_FILENO, &output) != 0 ||
        !(S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode)))
        return write_export(call, STDOUT_FILENO);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAILURE("cannot make a pipe: %s", strerror(errno));
    relay through = {ends[0], spool_open(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), PATIENCE_MS)};
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, relay_all, &through);
    exit_status status = error ? EXIT_FAILED : write_export(call, ends[1]);
    if (error)
        print_error("cannot start a thread: %s", strerror(error));
    close(ends[1]);
    if (!error)
        pthread_join(thread, NULL);
    close(ends[0]);
    call_end(call);
    const bool failed = ferror(through.to);
    if (fclose(through.to) != 0 || failed)
        status = FAILURE("cannot write the export: %s", strerror(errno));
    return status;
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
        return export_to_output(call);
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
