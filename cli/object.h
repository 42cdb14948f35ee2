/* What the commands that print stored objects say alike. */
#ifndef PIVOTDB_CLI_OBJECT_H
#define PIVOTDB_CLI_OBJECT_H

#include "cli/command.h"

/* Name, label, number of views, kind and tags. */
json_t *object_json(const pvdb_object *object);

/* The tags, joined by commas. Scratch memory. */
const char *object_tags(const pvdb_object *object);

#endif
