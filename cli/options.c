/* Parsing words by tables of options. Unlike getopt_long it keeps no state between the shell's
 * lines, and takes no abbreviations, which each new option could break. */
#include "cli/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *option_spelling(const char *name)
{
    return scratch_format("%s%s", name[1] ? "--" : "-", name);
}

text_list choice_words(const char *choices)
{
    text_list words = {0};
    for (char *rest = scratch_format("%s", choices); rest;)
        APPEND(&words, strsep(&rest, "|"));
    return words;
}

const char *choice_word(const char *choices, uint32_t place)
{
    const text_list words = choice_words(choices);
    return place < words.count ? words.items[place] : "unknown";
}

group_list library_options(uint32_t call)
{
    static const value_type types[] = {
        [PVDB_OPTION_FLAG] = VALUE_NONE,     [PVDB_OPTION_COUNT] = VALUE_COUNT,
        [PVDB_OPTION_NUMBER] = VALUE_NUMBER, [PVDB_OPTION_CHOICE] = VALUE_CHOICE,
        [PVDB_OPTION_TEXT] = VALUE_TEXT,     [PVDB_OPTION_LIST] = VALUE_LIST};
    size_t total = 0;
    while (pvdb_option_at(total))
        total++;
    option *next = scratch_array(total, sizeof *next);
    group_list groups = {0};
    for (size_t index = 0; index < total; index++) {
        const pvdb_option *const row = pvdb_option_at(index);
        if (!(row->calls & call) || !row->help)
            continue;
        if (!groups.count || strcmp(groups.items[groups.count - 1].title, row->group) != 0)
            APPEND(&groups, (option_group){row->group, next, 0, call});
        *next++ = (option){row->name, types[row->type], 0, row->value, .help = row->help};
        groups.items[groups.count - 1].count++;
    }
    return groups;
}

static exit_status store_in_query(query_values *out, uint32_t call, const option *row,
                                  const char *text)
{
    const char *const name = option_spelling(row->name);
    if (row->type == VALUE_LIST)
        APPEND(&out->tags, text);
    const pvdb_status status =
        row->type == VALUE_LIST
            ? pvdb_option_set_list(&out->options, call, name, out->tags.items, out->tags.count)
            : pvdb_option_set(&out->options, call, name, text);
    return status == PVDB_OK ? EXIT_DONE : MISUSE("%s", pvdb_error_message());
}

static exit_status store_count(uint32_t *out, const option *row, const char *text)
{
    char *end;
    const uintmax_t count = strtoumax(text, &end, 10);
    if (!isdigit((uint8_t)*text) || *end || count < row->least || count > row->most)
        return MISUSE("%s takes a whole number from %" PRIu32 " to %" PRIu32 ", not '%s'",
                      option_spelling(row->name), row->least, row->most, text);
    *out = (uint32_t)count;
    return EXIT_DONE;
}

static exit_status store_choice(uint32_t *out, const option *row, const char *text)
{
    const text_list words = choice_words(row->value);
    for (uint32_t place = 0; place < words.count; place++) {
        if (strcmp(words.items[place], text) == 0) {
            *out = row->least + place;
            return EXIT_DONE;
        }
    }
    return MISUSE("%s takes %s, not '%s'", option_spelling(row->name), row->value, text);
}

static exit_status store(const option_target *target, const option *row, const char *text)
{
    if (target->group->call)
        return store_in_query(target->values, target->group->call, row, text);
    void *const member = (char *)target->values + row->offset;
    switch (row->type) {
    case VALUE_COUNT:
        return store_count(member, row, text);
    case VALUE_CHOICE:
        return store_choice(member, row, text);
    case VALUE_NONE:
        *(bool *)member = true;
        return EXIT_DONE;
    case VALUE_LIST:
        APPEND((text_list *)member, text);
        return EXIT_DONE;
    default:
        *(const char **)member = text;
        return EXIT_DONE;
    }
}

static const option *find(const option_target **holder, const option_target *targets,
                          const char *name, size_t length)
{
    for (const option_target *target = targets; target->group; target++) {
        for (size_t index = 0; index < target->group->count; index++) {
            const option *const row = &target->group->options[index];
            if (strncmp(row->name, name, length) == 0 && !row->name[length]) {
                *holder = target;
                return row;
            }
        }
    }
    return NULL;
}

static exit_status refuse_second_value(const parsed_words *parsed, const option *row,
                                       const char *value)
{
    for (size_t index = 0; value && row->type != VALUE_LIST && index < parsed->given.count; index++)
        if (strcmp(parsed->given.items[index], row->name) == 0 &&
            strcmp(parsed->values.items[index], value) != 0)
            return MISUSE("%s takes one value, and was given both '%s' and '%s'",
                          option_spelling(row->name), parsed->values.items[index], value);
    return EXIT_DONE;
}

/* Takes "--name", "--name=value", "--name value", "-k5" or "-k 5" from the words at `next`. */
static exit_status take_option(parsed_words *out, const option_target *targets, text_list words,
                               size_t *next)
{
    const char *const word = strcmp(words.items[*next], "-h") ? words.items[*next] : "--help";
    const bool is_long = word[1] == '-';
    const char *const name = word + 1 + is_long;
    const size_t length = is_long ? strcspn(name, "=") : 1;
    const option_target *holder;
    const option *const row = find(&holder, targets, name, length);
    if (!row)
        return MISUSE("unknown option '%s'", word);
    const char *value = name[length] ? name + length + (name[length] == '=') : NULL;
    ++*next;
    if (row->type == VALUE_NONE && value)
        return MISUSE("%s takes no value", option_spelling(row->name));
    if (row->type != VALUE_NONE && !value) {
        if (*next == words.count)
            return MISUSE("%s needs a value: %s", word, row->value);
        value = words.items[(*next)++];
    }
    REQUIRE(refuse_second_value(out, row, value));
    APPEND(&out->given, row->name);
    APPEND(&out->values, value);
    return store(holder, row, value ? value : "");
}

exit_status options_parse(parsed_words *out, const option_target *targets, text_list words)
{
    *out = (parsed_words){0};
    bool ended = false;
    for (size_t next = 0; next < words.count;) {
        const char *const word = words.items[next];
        if (ended || word[0] != '-' || !word[1]) {
            APPEND(&out->operands, word);
            next++;
        } else if (strcmp(word, "--") == 0) {
            ended = true;
            next++;
        } else {
            REQUIRE(take_option(out, targets, words, &next));
        }
    }
    return EXIT_DONE;
}

bool option_given(const parsed_words *parsed, const char *name)
{
    for (size_t index = 0; index < parsed->given.count; index++)
        if (strcmp(parsed->given.items[index], name) == 0)
            return true;
    return false;
}

exit_status options_exclusive(const parsed_words *parsed, const char *const *names)
{
    for (const char *first = NULL; *names; names++) {
        if (!option_given(parsed, *names))
            continue;
        if (first)
            return MISUSE("%s and %s cannot be used together", option_spelling(first),
                          option_spelling(*names));
        first = *names;
    }
    return EXIT_DONE;
}
