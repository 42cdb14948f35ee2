/* pivotdb remove: deletes objects, in one transaction. */
#include "cli/command.h"
#include "cli/output/text.h"

static exit_status run(invocation *call, void *values)
{
    (void)values;
    text_list names = call->parsed.operands;
    texts_sort_unique(&names);
    REQUIRE(call_write(call));
    exit_status result = EXIT_DONE;
    text_list removed = {0};
    for (size_t index = 0; index < names.count; index++) {
        const pvdb_status status = pvdb_object_remove(call->txn, names.items[index]);
        if (status == PVDB_OK)
            APPEND(&removed, names.items[index]);
        else if (status == PVDB_NOT_FOUND)
            result = check(status);
        else
            return check(status);
    }
    REQUIRE(call_commit(call));
    if (call->json)
        print_json(json_pack("{so}", "removed", json_texts(removed.items, removed.count)));
    else
        print_line("Removed %s.", text_count(removed.count, "object"));
    return result;
}

const command remove_command = {
    .name = "remove",
    .summary = "Remove objects",
    .details = "An unknown name is reported, and the others are removed. Later additions reuse the "
               "space.\n",
    .example = "remove things.db mug teapot",
    .operands = {"NAME...", VALUE_OBJECT, 1, ANY_NUMBER},
    .run = run,
};
