/* The classification files of the Princeton Shape Benchmark:
 *
 *     PSB 1
 *     <classes> <models>
 *     <class> <parent class> <members>, and then each member's number, for each class
 *
 * Model 12 is the file m12 with any extension. */
#include "cli/inputs/labels.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    char *rest;
    size_t line, next_line;
} scanner;

static exit_status next_word(const char **out, scanner *in)
{
    for (; isspace((uint8_t)*in->rest); in->rest++)
        in->next_line += *in->rest == '\n';
    if (!*in->rest)
        return FAILURE("%s: the classification is cut short after line %zu", in->path, in->line);
    in->line = in->next_line;
    *out = in->rest;
    in->rest += strcspn(in->rest, " \t\n\v\f\r");
    in->next_line += *in->rest == '\n';
    if (*in->rest)
        *in->rest++ = '\0';
    return EXIT_DONE;
}

static exit_status next_number(size_t *out, scanner *in)
{
    const char *word;
    char *end;
    REQUIRE(next_word(&word, in));
    *out = strtoul(word, &end, 10);
    if (!isdigit((uint8_t)*word) || *end)
        return FAILURE("%s: line %zu: expected a number, not '%.40s'", in->path, in->line, word);
    return EXIT_DONE;
}

static exit_status read_class(label_list *out, scanner *in)
{
    const char *name, *parent;
    size_t members, model;
    REQUIRE(next_word(&name, in));
    REQUIRE(next_word(&parent, in));
    REQUIRE(next_number(&members, in));
    for (; members; members--) {
        REQUIRE(next_number(&model, in));
        APPEND(out, (label_entry){scratch_format("m%zu", model), name, in->line, false});
    }
    return EXIT_DONE;
}

exit_status labels_parse_cla(label_list *out, const char *path, char *text)
{
    scanner in = {.path = path, .line = 1, .next_line = 1};
    in.rest = text;
    const char *signature;
    size_t version, classes, models;
    REQUIRE(next_word(&signature, &in));
    REQUIRE(next_number(&version, &in));
    REQUIRE(next_number(&classes, &in));
    REQUIRE(next_number(&models, &in));
    for (; classes; classes--)
        REQUIRE(read_class(out, &in));
    if (out->count != models)
        return FAILURE("%s: it announces %zu models, and its classes have %zu", path, models,
                       out->count);
    return EXIT_DONE;
}
