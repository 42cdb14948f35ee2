/* Options as tables. Parsing, --help and completion all read the same rows. */
#ifndef PIVOTDB_CLI_OPTIONS_H
#define PIVOTDB_CLI_OPTIONS_H

#include "cli/output/output.h"
#include "db/pivotdb.h"

#include <stdbool.h>
#include <stdint.h>

/* What an option's value is, and the type of the member that receives it. */
typedef enum {
    VALUE_NONE,   /* bool: the option was given */
    VALUE_TEXT,   /* const char * */
    VALUE_PATH,   /* const char *, completed as a file */
    VALUE_OBJECT, /* const char *, completed as a stored object */
    VALUE_LIST,   /* text_list: the option may be repeated */
    VALUE_COUNT,  /* uint32_t, from `least` to `most` */
    VALUE_NUMBER, /* only in the library's table */
    VALUE_CHOICE  /* an enum: `least` plus the word's place in `value`, which reads "a|b|c" */
} value_type;

typedef struct {
    const char *name; /* without dashes; a single letter makes a short option */
    value_type type;
    size_t offset;     /* of the member in the group's struct */
    const char *value; /* what --help calls the value */
    const char *help;
    uint32_t least, most;
} option;

typedef struct {
    const char *title;
    const option *options;
    size_t count;
    uint32_t call; /* for rows of the library's table: the PVDB_FOR_* that they are set for */
} option_group;

#define OPTION_GROUP(title, options)                                                               \
    {                                                                                              \
        (title), (options), COUNT_OF(options), 0                                                   \
    }

/* A group, and the struct that its offsets refer to. A list of them ends with a NULL group. */
typedef struct {
    const option_group *group;
    void *values;
} option_target;

/* What the rows of the library's table fill. */
typedef struct {
    pvdb_query_options options;
    text_list tags;
} query_values;

/* The options of the library's table that `call` takes, by their headings. Scratch memory. */
typedef struct {
    option_group *items;
    size_t count;
} group_list;
group_list library_options(uint32_t call);

typedef struct {
    text_list operands;
    text_list given, values; /* each option's name, and its value or NULL */
} parsed_words;

/* Options and operands may come in any order, and "--" ends the options. Members of options that
 * are not given stay as they are. An option that takes one value cannot be given two. */
exit_status options_parse(parsed_words *out, const option_target *targets, text_list words);

bool option_given(const parsed_words *parsed, const char *name);

/* Refuses more than one of the options in `names`, which ends with NULL. */
exit_status options_exclusive(const parsed_words *parsed, const char *const *names);

/* As "--radius" or "-k". Scratch memory, like the next two. */
const char *option_spelling(const char *name);

/* The words of "a|b|c". */
text_list choice_words(const char *choices);
const char *choice_word(const char *choices, uint32_t place);

#endif
