/* pivotdb remove: deletes objects, or one view of an object, in one transaction. */
#include "cli/command.h"
#include "cli/output/text.h"

#include <inttypes.h>

typedef struct {
    const char *prefix;
    uint32_t view;
    bool dry_run;
} remove_values;

#define AT(member) offsetof(remove_values, member)

static const option rows[] = {
    {"view", VALUE_COUNT, AT(view), "N",
     .help = "remove only this view of NAME, numbered as by `show`", 0, PVDB_MAX_VIEWS - 1},
    {"prefix", VALUE_OBJECT, AT(prefix), "TEXT",
     .help = "remove the objects whose names start with TEXT"},
    {"dry-run", VALUE_NONE, AT(dry_run), .help = "name the objects, and change nothing"},
};
static const option_group options = OPTION_GROUP("Options", rows);

static exit_status check_usage(const invocation *call, const remove_values *values)
{
    const pvdb_query_options *const filter = &call->query.options;
    const bool selects = values->prefix || filter->where || filter->label || filter->tag_count ||
                         filter->labelled_only || filter->kind;
    const size_t names = call->parsed.operands.count;
    if (selects == (names > 0))
        return MISUSE("remove needs either NAME..., or --prefix or a filter such as --where");
    /* An unset variable in a script must not remove everything. */
    if ((values->prefix && !*values->prefix) || (filter->label && !*filter->label))
        return MISUSE("--%s must not be empty",
                      values->prefix && !*values->prefix ? "prefix" : "label");
    if (option_given(&call->parsed, "view") && names != 1)
        return MISUSE("--view needs exactly one NAME");
    return options_exclusive(&call->parsed, (const char *[]){"view", "dry-run", NULL});
}

static exit_status remove_view(invocation *call, const char *name, uint32_t view)
{
    REQUIRE(call_write(call));
    REQUIRE(check(pvdb_object_remove_view(call->txn, name, view)));
    REQUIRE(call_commit(call));
    if (call->json)
        print_json(json_join(json_named("name", name),
                             json_pack("{sI}", "removed_view", (json_int_t)view)));
    else
        print_line("Removed view %" PRIu32 " of '%s'.", view, name);
    return EXIT_DONE;
}

static bool take_name(void *names, const pvdb_object *object)
{
    APPEND((text_list *)names, scratch_format("%s", object->name));
    return true;
}

static pvdb_status look_up(pvdb_txn *txn, const char *name)
{
    pvdb_object *object;
    const pvdb_status status = pvdb_object_get(&object, txn, name);
    pvdb_object_free(object);
    return status;
}

static void report(const invocation *call, text_list removed, bool dry_run)
{
    if (call->json) {
        json_t *const line = json_pack("{so}", "removed", json_texts(removed.items, removed.count));
        print_json(dry_run ? json_join(line, json_pack("{sb}", "dry_run", true)) : line);
        return;
    }
    for (size_t index = 0; dry_run && index < removed.count; index++)
        print_line("%s", removed.items[index]);
    print_line("%s %s.", dry_run ? "Would remove" : "Removed", text_count(removed.count, "object"));
}

static exit_status run(invocation *call, void *context)
{
    const remove_values *const values = context;
    text_list names = call->parsed.operands, removed = {0};
    REQUIRE(check_usage(call, values));
    if (option_given(&call->parsed, "view"))
        return remove_view(call, names.items[0], values->view);
    REQUIRE(values->dry_run ? call_read(call) : call_write(call));
    if (names.count == 0) {
        names = (text_list){0};
        REQUIRE(check(pvdb_object_select(call->txn, values->prefix, &call->query.options, take_name,
                                         &names)));
    }
    if (names.count == 0)
        call_explain_empty(call);
    texts_sort_unique(&names);
    exit_status result = EXIT_DONE;
    for (size_t index = 0; index < names.count; index++) {
        const char *const name = names.items[index];
        const pvdb_status status =
            values->dry_run ? look_up(call->txn, name) : pvdb_object_remove(call->txn, name);
        if (status == PVDB_OK)
            APPEND(&removed, name);
        else if (status == PVDB_NOT_FOUND)
            result = check(status);
        else
            return check(status);
    }
    REQUIRE(call_commit(call));
    report(call, removed, values->dry_run);
    return result;
}

const command remove_command = {
    .name = "remove",
    .summary = "Remove objects, or one view",
    .details = "The objects are those named, or all that pass --prefix and the filters. An unknown "
               "name is reported, and the others are removed.\n"
               "Later additions reuse the space. Until then the removed data can be found in the "
               "file; `compact` erases it.\n",
    .example = "remove things.db --where 'stock = 0' --dry-run",
    .operands = {"[NAME...]", VALUE_OBJECT, 0, ANY_NUMBER},
    .groups = {{&options, 0}},
    .values_size = sizeof(remove_values),
    .query_call = PVDB_FOR_SELECT,
    .run = run,
};
