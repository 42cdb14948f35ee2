/* pivotdb check: tests a database for damage. */
#include "cli/command.h"
#include "cli/output/spool.h"
#include "cli/output/text.h"

static void print_problem(void *context, const char *object, const char *message)
{
    const invocation *const call = context;
    if (call->json)
        print_json(json_join(json_named("name", object),
                             json_pack("{so}", "problem", json_text(message))));
    else if (object)
        print_line("%s: %s", object, message);
    else
        print_line("%s", message);
}

static void print_summary(const pvdb_check_summary *found, bool json)
{
    if (json)
        print_json(json_pack("{sb sI sI sI sI sb}", "ok", found->problems == 0, "problems",
                             (json_int_t)found->problems, "objects", (json_int_t)found->objects,
                             "views", (json_int_t)found->views, "sources",
                             (json_int_t)found->sources, "outdated", found->outdated));
    else if (found->problems == 0)
        print_line("No damage in %s, %s and %s.", text_count(found->objects, "object"),
                   text_count(found->views, "view"), text_count(found->sources, "source"));
    if (found->outdated)
        print_note("The descriptors are another version's, so their bounds were not checked. "
                   "`pivotdb reindex` renews them.");
}

static exit_status run(invocation *call, void *values)
{
    (void)values;
    pvdb_check_options options = {.work = call_work(call, "Checking", "objects"),
                                  .report = print_problem};
    options.work.context = call;
    pvdb_check_summary found;
    spool_hold(); /* the check has a snapshot of its own */
    const pvdb_status status = pvdb_check(&found, call->database->path, &options);
    if (status == PVDB_OK || status == PVDB_DAMAGED)
        print_summary(&found, call->json);
    const exit_status result = check(status);
    if (status == PVDB_DAMAGED && found.objects)
        print_note("Restore a backup if there is one. Otherwise copy the file, then let `pivotdb "
                   "reindex` repair descriptors and the index.");
    return result;
}

const command check_command = {
    .name = "check",
    .summary = "Test a database for damage",
    .details = "Tests every checksum and reference, computes every stored bound again, and names "
               "the objects affected. It changes nothing, and others may write meanwhile.\n",
    .example = "check things.db",
    .run = run,
};
