/* pivotdb list: the stored objects, in the order of their names. */
#include "cli/groups.h"
#include "cli/object.h"
#include "cli/output/progress.h"
#include "cli/output/table.h"

#include <inttypes.h>

typedef struct {
    const char *prefix;
} list_values;

static const option rows[] = {
    {"prefix", VALUE_OBJECT, offsetof(list_values, prefix), "TEXT",
     .help = "only objects whose names start with TEXT"},
};
static const option_group options = OPTION_GROUP("Options", rows);

/* `context` is the table, or NULL for JSON. */
static bool print_object(void *context, const pvdb_object *object)
{
    table *const objects = context;
    const size_t mark = scratch_mark();
    if (objects) {
        table_cell(objects, "%s", object->name);
        table_cell(objects, "%s", kind_word(object->kind));
        table_cell(objects, "%" PRIu32, object->view_count);
        table_cell(objects, "%s", object->label ? object->label : "");
        table_cell(objects, "%s", object_tags(object));
    } else {
        print_json(object_json(object));
    }
    scratch_release(mark);
    return !interrupted() && !ferror(stdout);
}

static exit_status run(invocation *call, void *values)
{
    const char *const prefix = ((const list_values *)values)->prefix;
    REQUIRE(call_read(call));
    table objects = {0};
    if (!call->json) {
        table_column(&objects, ALIGN_LEFT, "name");
        table_column(&objects, ALIGN_LEFT, "kind");
        table_column(&objects, ALIGN_RIGHT, "views");
        table_column(&objects, ALIGN_LEFT, "label");
        table_column(&objects, ALIGN_LEFT, "tags");
    }
    const pvdb_status status =
        pvdb_object_list(call->txn, prefix, print_object, call->json ? NULL : &objects);
    table_end(&objects);
    return check(interrupted() ? PVDB_CANCELLED : status);
}

const command list_command = {
    .name = "list",
    .summary = "List the stored objects",
    .example = "list things.db --prefix kitchen/",
    .groups = {{&options, 0}},
    .values_size = sizeof(list_values),
    .run = run,
};
