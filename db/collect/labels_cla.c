/* The classification files of the Princeton Shape Benchmark:
 *
 *     PSB 1
 *     <classes> <models>
 *     <class> <parent class> <members>, and then each member's number, for each class
 *
 * Model 12 is the file m12 with any extension. */
#include "db/collect/name_table.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    arena *memory;
    const char *rest;
    size_t line; /* of the last word */
} scanner;

static status next_word(const char **out, scanner *in)
{
    size_t line = in->line;
    for (; isspace((uint8_t)*in->rest); in->rest++)
        line += *in->rest == '\n';
    if (!*in->rest)
        return FAIL(STATUS_BAD_INPUT, "the classification is cut short after line %zu", in->line);
    in->line = line;
    const size_t length = strcspn(in->rest, " \t\n\v\f\r");
    *out = arena_copy(in->memory, in->rest, length);
    in->rest += length;
    return arena_status(in->memory);
}

static status next_number(size_t *out, scanner *in)
{
    const char *word;
    char *end;
    TRY(next_word(&word, in));
    *out = strtoul(word, &end, 10);
    if (!isdigit((uint8_t)*word) || *end)
        return FAIL(STATUS_BAD_INPUT, "line %zu: expected a number, not '%.40s'", in->line, word);
    return STATUS_OK;
}

static status read_class(name_table *out, scanner *in)
{
    const char *name, *parent;
    size_t members, model;
    TRY(next_word(&name, in));
    TRY(next_word(&parent, in));
    TRY(next_number(&members, in));
    for (name = text_composed(out->memory, name); members; members--) {
        TRY(next_number(&model, in));
        ARENA_APPEND(out->memory, &out->entries,
                     (name_entry){arena_format(out->memory, "m%zu", model), name, in->line, false});
    }
    return STATUS_OK;
}

status labels_parse_cla(name_table *out, const char *text)
{
    scanner in = {out->memory, text, .line = 1};
    const char *signature;
    size_t version, classes, models;
    TRY(next_word(&signature, &in));
    TRY(next_number(&version, &in));
    TRY(next_number(&classes, &in));
    TRY(next_number(&models, &in));
    for (; classes; classes--)
        TRY(read_class(out, &in));
    if (out->entries.count != models)
        return FAIL(STATUS_BAD_INPUT, "it announces %zu models, and its classes have %zu", models,
                    out->entries.count);
    return STATUS_OK;
}
