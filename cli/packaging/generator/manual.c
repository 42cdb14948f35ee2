/* The text of --help for every command, in roff. */
#include "cli/output/help.h"
#include "cli/packaging/generator/generator.h"

/* Prints `before` as it is, then `text` so that it reads as typed, with a paragraph for each of its
 * lines. */
static void print_text(const char *before, const char *text)
{
    printf("%s\\&", before);
    for (; *text; text++) {
        switch (*text) {
        case '\\':
            fputs("\\e", stdout);
            break;
        case '-':
            fputs("\\-", stdout);
            break;
        case '\'':
            fputs("\\(aq", stdout);
            break;
        case '`':
            fputs("\\(ga", stdout);
            break;
        case '\n':
            fputs(text[1] ? "\n.PP\n\\&" : "", stdout);
            break;
        default:
            putchar(*text);
        }
    }
    putchar('\n');
}

static void print_options(const option_group *group)
{
    for (const option *row = group->options; row < group->options + group->count; row++) {
        print_text(".TP\n.B\n", help_option(row));
        print_text("", row->help);
    }
}

static void print_command(const command *self)
{
    print_text(".SS\n", help_usage(self, false));
    print_text("", scratch_format("%s.", self->summary));
    if (self->details)
        print_text(".PP\n", self->details);
    for (const option_group *const *group = command_groups(self); *group != &common_options;
         group++) {
        print_text(".PP\n", scratch_format("%s:", (*group)->title));
        print_options(*group);
    }
    if (self->example) {
        print_text(".PP\nExample:\n.IP\n", scratch_format("pivotdb %s", self->example));
    }
}

void print_manual(void)
{
    puts(".TH PIVOTDB 1 \"\" \"pivotdb " PVDB_VERSION "\"\n"
         ".nh\n"
         ".ad l\n"
         ".SH NAME\n"
         "pivotdb \\- find similar 3D objects, from photos or meshes\n"
         ".SH SYNOPSIS\n"
         ".B pivotdb\n"
         "\\fICOMMAND DB\\fR [\\fIARGUMENT\\fR]...\n"
         ".SH DESCRIPTION\n"
         "Stores objects in the database file \\fIDB\\fR, and finds those nearest to a query.");
    for (const command *const *row = commands; *row; row++) {
        print_text(".TP 14\n.B\n", (*row)->name);
        print_text("", (*row)->summary);
    }
    puts(".SH OPTIONS\n"
         "Options may stand anywhere after the command, and \\-\\- ends them. "
         "Every command takes these:");
    print_options(&common_options);
    puts(".SH COMMANDS");
    for (const command *const *row = commands; *row; row++)
        print_command(*row);
}
