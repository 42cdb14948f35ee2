/* Reads the shell's lines through libedit, with history and completion. The prompt goes to standard
 * error, so that results can be redirected. */
#include "cli/shell/editor.h"

#include "cli/output/progress.h"
#include "cli/output/text.h"
#include "cli/shell/complete.h"

#include <fcntl.h>
#include <histedit.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HISTORY_SIZE = 1000, LIST_WIDTH = 80, LIST_GAP = 2 };

struct editor {
    EditLine *line;
    FILE *screen; /* libedit needs a stream with a descriptor, which a spool is not */
    History *past;
    const char *history_path;
    connection *database;
};

static const char *prompt(EditLine *line)
{
    (void)line;
    return "pivotdb> ";
}

static void list_candidates(const completion *found)
{
    size_t width = 0;
    for (size_t index = 0; index < found->candidates.count; index++)
        if (text_width(found->candidates.items[index]) > width)
            width = text_width(found->candidates.items[index]);
    const size_t columns = width + LIST_GAP < LIST_WIDTH ? LIST_WIDTH / (width + LIST_GAP) : 1;
    size_t padding = 0;
    for (size_t index = 0; index < found->candidates.count; index++) {
        const char *const candidate = found->candidates.items[index];
        const bool first = index % columns == 0;
        fprintf(stderr, "%s%*s%s", first ? "\n" : "", first ? 0 : (int)padding, "", candidate);
        padding = width + LIST_GAP - text_width(candidate);
    }
    if (found->total > found->candidates.count)
        fprintf(stderr, "\nand %zu more", found->total - found->candidates.count);
    fputc('\n', stderr);
}

/* Types as much as is certain, and lists the candidates if that is nothing. */
static unsigned char complete_at_cursor(EditLine *line, int key)
{
    (void)key;
    editor *self;
    el_get(line, EL_CLIENTDATA, &self);
    const LineInfo *const state = el_line(line);
    const split_line words =
        words_split(scratch_format("%.*s", (int)(state->cursor - state->buffer), state->buffer));
    const completion found = complete(&words, self->database);
    if (found.total == 0)
        return CC_REFRESH_BEEP;
    const size_t typed = strlen(found.typed);
    if (found.total > 1 && found.shared <= typed) {
        list_candidates(&found);
        return CC_REDISPLAY;
    }
    const char *const first = found.candidates.items[0];
    el_insertstr(line,
                 word_quote(scratch_format("%.*s", (int)(found.shared - typed), first + typed),
                            words.open_quote));
    if (found.total == 1 && first[found.shared - 1] != '/')
        el_insertstr(line, words.open_quote ? scratch_format("%c ", words.open_quote) : " ");
    return CC_REFRESH;
}

static const char *history_path(void)
{
    const char *const chosen = getenv("PIVOTDB_HISTORY"), *const home = getenv("HOME");
    return chosen ? chosen : home ? scratch_format("%s/.pivotdb_history", home) : "";
}

editor *editor_open(connection *database)
{
    editor *const self = allocated(malloc(sizeof *self));
    FILE *const screen = allocated(fdopen(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "w"));
    setbuf(screen, NULL);
    *self = (editor){allocated(el_init("pivotdb", stdin, screen, screen)), screen,
                     allocated(history_init()), history_path(), database};
    HistEvent event;
    history(self->past, &event, H_SETSIZE, HISTORY_SIZE);
    history(self->past, &event, H_SETUNIQUE, 1);
    history(self->past, &event, H_LOAD, self->history_path);
    el_set(self->line, EL_CLIENTDATA, self);
    el_set(self->line, EL_EDITOR, "emacs");
    el_set(self->line, EL_SIGNAL, 1);
    el_set(self->line, EL_PROMPT, prompt);
    el_set(self->line, EL_HIST, history, self->past);
    /* The narrow form of this call leaks its two strings. */
    el_wset(self->line, EL_ADDFN, L"complete", L"Complete the word", complete_at_cursor);
    el_set(self->line, EL_BIND, "^I", "complete", NULL);
    el_set(self->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(self->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(self->line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    el_source(self->line, NULL);
    return self;
}

const char *editor_read(editor *self)
{
    int count;
    interrupt_reset();
    const char *const text = el_gets(self->line, &count);
    if (!text) {
        fputc('\n', stderr);
        return interrupted() ? "" : NULL;
    }
    if (text[strspn(text, " \t\n")]) {
        HistEvent event;
        history(self->past, &event, H_ENTER, text);
        history(self->past, &event, H_SAVE, self->history_path);
    }
    return text;
}

void editor_close(editor *self)
{
    if (!self)
        return;
    el_end(self->line);
    fclose(self->screen);
    history_end(self->past);
    free(self);
}
