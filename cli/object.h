/* What the commands that print stored objects say alike. */
#ifndef PIVOTDB_CLI_OBJECT_H
#define PIVOTDB_CLI_OBJECT_H

#include "cli/command.h"

/* Name, label, number of views, kind and tags. */
json_t *object_json(const pvdb_object *object);

/* The tags, joined by commas. Scratch memory. */
const char *object_tags(const pvdb_object *object);

typedef struct {
    const char *term, *value;
} field;

typedef struct {
    field *items;
    size_t count;
} field_list;

/* All that `show` tells people of an object, but for its views. Scratch memory. */
field_list object_fields(const pvdb_object *object, double pruning_power);

#endif
