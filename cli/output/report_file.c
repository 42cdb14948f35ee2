/* Reports are written under a second name and then renamed. Pipes and devices are written to. */
#include "cli/output/report_file.h"

#include "cli/output/spool.h"
#include "cli/output/text.h"

#include <csv.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool starts_with(const char *path, const char *opening)
{
    FILE *const file = fopen(path, "re");
    if (!file)
        return false;
    while (*opening && getc(file) == (uint8_t)*opening)
        opening++;
    fclose(file);
    return !*opening;
}

exit_status report_file_open(report_file *out, const char *path, const char *opening)
{
    *out = (report_file){.path = path};
    if (!path)
        return EXIT_DONE;
    struct stat existing;
    const bool exists = stat(path, &existing) == 0;
    if (exists && (!S_ISREG(existing.st_mode) || existing.st_size == 0)) {
        const int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        out->stream = descriptor < 0 ? NULL : spool_open(descriptor, 0);
    } else if (exists && !(opening && starts_with(path, opening))) {
        return FAILURE("%s exists already%s; remove it or choose another name", path,
                       opening ? " and is not an earlier report of this kind" : "");
    } else {
        char *const real = exists ? realpath(path, NULL) : NULL;
        out->path = real ? scratch_adopt(real) : path;
        out->draft =
            scratch_format("%.*s.pivotdb-%d-%zu", (int)(text_last_part(out->path) - out->path),
                           out->path, getpid(), scratch_mark());
        out->stream = fopen(out->draft, "wxe");
    }
    if (!out->stream)
        return FAILURE("cannot write %s: %s", path, strerror(errno));
    fputs(opening ? opening : "", out->stream);
    return EXIT_DONE;
}

exit_status report_file_close(report_file *self, exit_status so_far)
{
    if (!self->stream)
        return so_far;
    const bool failed = ferror(self->stream);
    const bool written = fclose(self->stream) == 0 && !failed;
    self->stream = NULL;
    if (so_far == EXIT_DONE && (!written || (self->draft && rename(self->draft, self->path) != 0)))
        so_far = FAILURE("cannot write %s: %s", self->path, strerror(errno));
    if (so_far != EXIT_DONE && self->draft)
        unlink(self->draft);
    return so_far;
}

void csv_text(FILE *stream, const char *text, char end)
{
    const size_t mark = scratch_mark();
    const char *shown = scratch_adopt(text_printable(text ? text : ""));
    const char first = shown[strspn(shown, " ")];
    if (first && strchr("=+-@", first))
        shown = scratch_format("'%s", shown);
    csv_fwrite(stream, shown, strlen(shown));
    putc(end, stream);
    scratch_release(mark);
}

void csv_json(FILE *stream, const char *json, char end)
{
    char *const line = allocated(strdup(json ? json : ""));
    for (char *at = line; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    csv_text(stream, line, end);
    free(line);
}
