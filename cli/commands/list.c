/* pivotdb list: the stored objects, in the order of their names. */
#include "cli/output/object.h"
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

typedef struct {
    table *rows; /* NULL for JSON */
    uint64_t count;
} listing;

static bool print_object(void *context, const pvdb_object *object)
{
    listing *const self = context;
    table *const objects = self->rows;
    self->count++;
    const size_t mark = scratch_mark();
    if (objects) {
        table_cell(objects, "%s", object->name);
        table_cell(objects, "%s", kind_word(object->kind));
        table_cell(objects, "%" PRIu32, object->view_count);
        table_cell(objects, "%s", object->label ? object->label : "");
        table_cell(objects, "%s", object_tags(object));
        table_cell(objects, "%s", dimensions_text(object->kind, object->dimensions));
        table_cell(objects, "%s", metadata_text(object->metadata));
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
        table_optional_column(&objects, "dimensions");
        table_optional_column(&objects, "metadata");
    }
    listing all = {call->json ? NULL : &objects, 0};
    const pvdb_status status =
        pvdb_object_select(call->txn, prefix, &call->query.options, print_object, &all);
    table_end(&objects);
    REQUIRE(check(interrupted() ? PVDB_CANCELLED : status));
    if (all.count == 0)
        call_explain_empty(call);
    return EXIT_DONE;
}

const command list_command = {
    .name = "list",
    .summary = "List the stored objects",
    .example = "list things.db --prefix kitchen/ --where 'price < 20'",
    .groups = {{&options, 0}},
    .values_size = sizeof(list_values),
    .query_call = PVDB_FOR_SELECT,
    .run = run,
};
