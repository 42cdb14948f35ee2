/* pivotdb shell: many commands on one open database. Each ends its own snapshot, so the shell holds
 * none while it waits. */
#include "cli/output/progress.h"
#include "cli/shell/editor.h"
#include "cli/shell/words.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const invocation *call;
    editor *terminal; /* NULL when the lines come from a pipe or a file */
    char *buffer;
    size_t buffer_size;
    uint64_t line_number;
    struct stat file; /* the database, as last seen */
    exit_status worst;
} shell;

static void note_status(shell *self, exit_status status)
{
    self->worst = status > self->worst ? status : self->worst;
}

/* NULL at the end of the input. */
static const char *next_line(shell *self)
{
    if (self->terminal)
        return editor_read(self->terminal);
    const ssize_t length = getline(&self->buffer, &self->buffer_size, stdin);
    if (length < 0) {
        if (ferror(stdin))
            note_status(self, FAILURE("cannot read the commands: %s", strerror(errno)));
        return NULL;
    }
    self->line_number++;
    if (strlen(self->buffer) != (size_t)length) {
        note_status(self, MISUSE("line %" PRIu64 " has a zero byte; the commands must be in UTF-8",
                                 self->line_number));
        return NULL;
    }
    /* Read as one line, such a script would be one long command, or all a comment. */
    const char *const rest = self->buffer + strcspn(self->buffer, "\r");
    if (self->buffer[length - 1] != '\n' && rest[strspn(rest, "\r")]) {
        note_status(self, MISUSE("line %" PRIu64 " ends with CR alone; lines must end with LF or "
                                 "CRLF",
                                 self->line_number));
        return NULL;
    }
    const bool marked = self->line_number == 1 && strncmp(self->buffer, "\xef\xbb\xbf", 3) == 0;
    return self->buffer + (marked ? 3 : 0);
}

static text_list command_words(const split_line *line)
{
    text_list words = {0};
    APPEND(&words, line->items[0].text);
    for (size_t index = 1; index < line->count; index++)
        word_expand(&words, &line->items[index]);
    return words;
}

/* The file may have been deleted or replaced since the last line. The next command then opens
 * whatever has its path now. */
static void drop_if_replaced(shell *self)
{
    struct stat file = {0};
    if (stat(self->call->database->path, &file) != 0 || file.st_dev != self->file.st_dev ||
        file.st_ino != self->file.st_ino)
        connection_close(self->call->database);
    self->file = file;
}

/* False if the line ends the shell. */
static bool run_line(shell *self, const char *text)
{
    const split_line line = words_split(text);
    if (line.open_quote) {
        note_status(self, MISUSE("the quote %c is never closed", line.open_quote));
        return true;
    }
    if (line.count == 0)
        return true;
    const char *const first = line.items[0].text;
    if (strcmp(first, "exit") == 0 || strcmp(first, "quit") == 0)
        return false;
    drop_if_replaced(self);
    note_status(self, command_run(command_words(&line), self->call));
    return true;
}

static exit_status run_lines(shell *self)
{
    for (bool more = true; more;) {
        const size_t mark = scratch_mark();
        const char *const line = next_line(self);
        /* On a terminal Ctrl-C stops one command, and otherwise the script. */
        if (self->terminal)
            interrupt_reset();
        more = line && run_line(self, line) && (self->terminal || !interrupted());
        interrupt_release();
        scratch_release(mark);
    }
    return self->terminal ? EXIT_DONE : self->worst;
}

static exit_status run(invocation *call, void *values)
{
    (void)values;
    static bool running;
    if (running)
        return MISUSE("this is the shell already");
    shell self = {.call = call};
    drop_if_replaced(&self);
    const pvdb_status status = connection_open(call->database, PVDB_OPEN_READ, NULL);
    if (status == PVDB_NOT_FOUND)
        print_note("%s does not exist yet; `add` or `create` makes it.", call->database->path);
    else
        REQUIRE(check(status));
    if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO)) {
        print_note("pivotdb %s. `help` lists the commands, and Tab completes.", pvdb_version());
        self.terminal = editor_open(call->database);
    }
    running = true;
    const exit_status result = run_lines(&self);
    running = false;
    editor_close(self.terminal);
    free(self.buffer);
    return result;
}

const command shell_command = {
    .name = "shell",
    .summary = "Run many commands on one open database",
    .details = "The commands are the same, without DB, one a line. Quotes, backslashes, #, ~ and "
               "wildcards work as in sh. --json and --threads count for every command.\n"
               "On a terminal there is line editing, history and completion, and Ctrl-C stops the "
               "running command. From a pipe, a failed command does not stop the rest, and the "
               "exit status is the highest of any.\n",
    .example = "shell things.db --json < queries.txt",
    .run = run,
};
