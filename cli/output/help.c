/* Prints --help from the tables of commands and options, wrapped for a terminal of 80 columns. */
#include "cli/output/help.h"

#include <string.h>

enum { LINE_WIDTH = 79, OPTION_INDENT = 26 };

const char *help_usage(const command *self, bool in_shell)
{
    const char *const operands = self->operands.usage;
    return scratch_format("%s%s%s%s%s [OPTION]...", in_shell ? "" : "pivotdb ", self->name,
                          in_shell || self->no_database ? "" : " DB", operands ? " " : "",
                          operands ? operands : "");
}

const char *help_option(const option *row)
{
    return scratch_format("%s%s%s", option_spelling(row->name), row->value ? " " : "",
                          row->value ? row->value : "");
}

/* Prints up to a newline, with the cursor at `indent` already. Returns what is left. */
static const char *print_paragraph(const char *text, int indent)
{
    for (int column = indent; *text && *text != '\n'; text += strspn(text, " ")) {
        const int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
    return text + (*text == '\n');
}

static void print_group(const option_group *group)
{
    printf("\n%s:\n", group->title);
    for (const option *row = group->options; row < group->options + group->count; row++) {
        const int used = printf("  %s", help_option(row));
        const bool fits = used + 2 <= OPTION_INDENT;
        printf("%s%*s", fits ? "" : "\n", OPTION_INDENT - (fits ? used : 0), "");
        print_paragraph(row->help, OPTION_INDENT);
    }
}

void help_command(const command *self, bool in_shell)
{
    printf("Usage: %s\n\n", help_usage(self, in_shell));
    print_paragraph(scratch_format("%s.", self->summary), 0);
    for (const char *rest = self->details; rest && *rest;) {
        putchar('\n');
        rest = print_paragraph(rest, 0);
    }
    for (const option_group *const *group = command_groups(self); *group; group++)
        print_group(*group);
    if (self->example && !in_shell)
        printf("\nExample:\n  pivotdb %s\n", self->example);
}

void help_overview(FILE *to, bool in_shell)
{
    if (!in_shell)
        fputs("Usage: pivotdb COMMAND DB [ARGUMENT]...\n\n"
              "Finds similar 3D objects, from photos or meshes, in the database file DB.\n\n",
              to);
    fputs("Commands:\n", to);
    for (const command *const *row = commands; *row; row++)
        fprintf(to, "  %-12s%s\n", (*row)->name, (*row)->summary);
    fputs(in_shell ? "\n`help COMMAND` describes one. `exit` or Ctrl-D leaves the shell.\n"
                   : "\n`pivotdb COMMAND --help` describes one. `pivotdb --version` prints the "
                     "version.\nExit status: 0 done, 1 something failed, 2 wrong usage.\n",
          to);
}
