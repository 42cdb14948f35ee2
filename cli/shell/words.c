/* Splits a line of the shell into words, expands ~ and wildcards, and quotes words for completion.
 * Variables, pipes and redirections mean nothing here. */
#include "cli/shell/words.h"

#include <glob.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n";
static const char WILDCARDS[] = "*?[";

/* Where the next characters of the words and of their patterns go. */
typedef struct {
    char *text, *pattern;
    bool expands;
} writer;

static void put(writer *out, char character, bool quoted)
{
    if (quoted && strchr("*?[]\\~", character))
        *out->pattern++ = '\\';
    out->expands |= !quoted && strchr(WILDCARDS, character);
    *out->text++ = *out->pattern++ = character;
}

static bool is_escape(const char *at, char quote)
{
    if (*at != '\\' || quote == '\'' || !at[1] || at[1] == '\n' || at[1] == '\r')
        return false;
    return !quote || strchr("\"\\$`", at[1]);
}

/* Returns the end of the word. */
static const char *read_word(writer *out, char *quote, const char *at)
{
    for (out->expands = *at == '~'; *at && (*quote || !strchr(BLANKS, *at)); at++) {
        if (is_escape(at, *quote))
            put(out, *++at, true);
        else if (*at == *quote)
            *quote = 0;
        else if (!*quote && (*at == '\'' || *at == '"'))
            *quote = *at;
        else
            put(out, *at, *quote || *at == '\\');
    }
    *out->text++ = *out->pattern++ = '\0';
    return at;
}

split_line words_split(const char *line)
{
    const size_t size = strlen(line) + 1;
    writer out = {scratch_array(size, 1), scratch_array(size, 2), false};
    split_line split = {0};
    for (line += strspn(line, BLANKS); *line && *line != '#'; line += strspn(line, BLANKS)) {
        const writer start = out;
        line = read_word(&out, &split.open_quote, line);
        APPEND(&split, (word){start.text, out.expands ? start.pattern : NULL});
        split.ends_in_word = !*line;
    }
    return split;
}

void word_expand(text_list *out, const word *self)
{
    glob_t found = {0};
    /* Without a wildcard only ~ is left to expand, and the file need not exist. */
    const int flags = GLOB_TILDE | (strpbrk(self->text, WILDCARDS) ? 0 : GLOB_NOCHECK);
    if (!self->pattern || glob(self->pattern, flags, NULL, &found) != 0)
        APPEND(out, self->text);
    for (size_t index = 0; index < found.gl_pathc; index++)
        APPEND(out, scratch_format("%s", found.gl_pathv[index]));
    globfree(&found);
}

const char *word_quote(const char *text, char open_quote)
{
    char *const quoted = scratch_array(strlen(text) + 1, strlen("'\\''")), *end = quoted;
    const char *const special = open_quote == '"' ? "\"\\$`" : " \t'\"\\#*?[~";
    for (; *text; text++) {
        if (open_quote == '\'' && *text == '\'')
            end = stpcpy(end, "'\\'");
        else if (open_quote != '\'' && strchr(special, *text))
            *end++ = '\\';
        *end++ = *text;
    }
    return quoted;
}
