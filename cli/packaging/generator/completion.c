/* The commands, their operands and their options, as a bash function. */
#include "cli/command.h"
#include "cli/packaging/generator/generator.h"

/* What _pivotdb_value takes, and "" where there is no value. */
static const char *value_kind(value_type type, const char *choices)
{
    switch (type) {
    case VALUE_NONE:
        return "";
    case VALUE_PATH:
        return "path";
    case VALUE_OBJECT:
        return "object";
    case VALUE_CHOICE:
        return choices;
    default:
        return "text";
    }
}

static void print_case(const command *self)
{
    printf("    %s)\n        has_database='%s' operand='%s'\n        options=(\n", self->name,
           self->no_database ? "" : "yes", value_kind(self->operands.type, self->operands.usage));
    for (const option_group *const *group = command_groups(self); *group; group++)
        for (const option *row = (*group)->options; row < (*group)->options + (*group)->count;
             row++)
            printf("            [%s]='%s'\n", option_spelling(row->name),
                   value_kind(row->type, row->value));
    puts("        )\n        ;;");
}

void print_completion(void)
{
    fputs("_pivotdb_tables() {\n    commands=(", stdout);
    for (const command *const *row = commands; *row; row++)
        printf(" %s", (*row)->name);
    puts(" )\n    case $1 in");
    for (const command *const *row = commands; *row; row++)
        print_case(*row);
    puts("    esac\n}");
}
