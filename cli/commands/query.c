/* pivotdb query: the stored objects or views nearest to files, or to a stored object. */
#include "cli/commands/query_results.h"
#include "cli/groups.h"
#include "cli/inputs/walk.h"
#include "cli/output/pages/pages.h"
#include "cli/output/progress.h"

enum { BY_OBJECT, BY_VIEW };

typedef struct {
    const char *object, *html;
    uint32_t view, k, by;
    double radius;
    bool brief;
    search_values search;
} query_values;

#define AT(member) offsetof(query_values, member)

static const option rows[] = {
    {"object", VALUE_OBJECT, AT(object), "NAME",
     .help = "ask with a stored object, which is left out of the results"},
    {"view", VALUE_COUNT, AT(view), "N",
     "ask with this one view of --object, numbered as by `show`, and leave nothing out", 0,
     PVDB_MAX_VIEWS - 1},
    {"k", VALUE_COUNT, AT(k), "N", "how many results (default: 10, or all within --radius)", 1,
     UINT32_MAX},
    {"radius", VALUE_NUMBER, AT(radius), "R", .help = "only results at most this far away"},
    {"by", VALUE_CHOICE, AT(by), "object|view",
     .help = "rank stored objects (default), or single views"},
    {"brief", VALUE_NONE, AT(brief), .help = "skip the best view and the distance per descriptor"},
    {"html", VALUE_PATH, AT(html), "FILE", .help = "write a page that shows the query and results"},
};
static const option_group query_options = OPTION_GROUP("Query", rows);

static exit_status make_options(pvdb_query_options *out, const invocation *call,
                                const query_values *values)
{
    if (!values->object == !call->parsed.operands.count)
        return MISUSE("query needs either PATH... or --object NAME");
    if (option_given(&call->parsed, "view") && !values->object)
        return MISUSE("--view needs --object");
    if (values->by == BY_VIEW && option_given(&call->parsed, "measure"))
        return MISUSE("--measure compares objects, so it cannot be used with --by view");
    REQUIRE(search_options(out, &values->search));
    out->k = values->k;
    out->has_radius = option_given(&call->parsed, "radius");
    out->radius = values->radius;
    out->by_view = values->by == BY_VIEW;
    out->brief = values->brief && !out->by_view;
    return EXIT_DONE;
}

/* An object's name is often typed where a file belongs. */
static void suggest_object(invocation *call)
{
    const char *const name = call->parsed.operands.items[0];
    pvdb_object *object = NULL;
    if (call_read(call) == EXIT_DONE && pvdb_object_get(&object, call->txn, name) == PVDB_OK)
        print_note("Hint: '%s' is a stored object. To ask with it, put --object before it.", name);
    pvdb_object_free(object);
}

/* All that is given is one query. No snapshot is held while it is described. */
static exit_status describe_files(pvdb_description **out, text_list *paths, invocation *call)
{
    REQUIRE(check(connection_open(call->database, PVDB_OPEN_READ, NULL)));
    findings found;
    REQUIRE(walk_paths(&found, call->parsed.operands));
    if (found.unreadable && found.files.count == 0)
        suggest_object(call);
    if (walk_had_errors(&found))
        return EXIT_FAILED;
    if (found.files.count == 0)
        return FAILURE("found no image or mesh in %s", call->parsed.operands.items[0]);
    pvdb_input *const inputs = scratch_array(found.files.count, sizeof *inputs);
    for (size_t index = 0; index < found.files.count; index++) {
        const found_file *const file = &found.files.items[index];
        if (file->mesh && found.files.count > 1)
            return MISUSE("%s: a query is one mesh, or images of one object, and %zu files were "
                          "given",
                          file->path, found.files.count);
        inputs[index] = walk_input(file);
        APPEND(paths, file->path);
    }
    const pvdb_work work = call_work(call, "Describing", "files");
    REQUIRE(check(pvdb_describe(out, call->database->db, inputs, found.files.count, &work)));
    return call_read(call);
}

static exit_status load_object(pvdb_description **out, invocation *call, const query_values *values)
{
    REQUIRE(call_read(call));
    return check(option_given(&call->parsed, "view")
                     ? pvdb_description_load_view(out, call->txn, values->object, values->view)
                     : pvdb_description_load(out, call->txn, values->object));
}

static exit_status answer(const query_answer *asked, const invocation *call, page *sheet)
{
    const pvdb_description *const description = asked->description;
    pvdb_results *results;
    REQUIRE(check(pvdb_search(&results, call->txn, description, asked->options)));
    query_answer whole = *asked;
    whole.results = results;
    if (page_wanted(sheet))
        query_page(sheet, call, &whole);
    const exit_status status = page_close(sheet, EXIT_DONE);
    if (call->json)
        print_json(query_results_json(&whole));
    else
        query_results_print(&whole);
    const bool other_kind_only = results->stats.objects == 0 && !asked->options->kind;
    if (other_kind_only)
        print_note("The database has no %s objects. --kind any searches the other kind too.",
                   kind_word(pvdb_description_kind(description)));
    pvdb_results_free(results);
    return status;
}

static exit_status run(invocation *call, void *context)
{
    const query_values *const values = context;
    pvdb_query_options options;
    REQUIRE(make_options(&options, call, values));
    query_answer asked = {
        .options = &options, .object = values->object, .first_view = values->view};
    pvdb_description *description = NULL;
    exit_status status = values->object ? load_object(&description, call, values)
                                        : describe_files(&description, &asked.paths, call);
    options.work = call_work(call, "Searching", NULL);
    asked.description = description;
    page sheet = {0};
    if (status == EXIT_DONE)
        status = page_open(&sheet, values->html);
    if (status == EXIT_DONE)
        status = answer(&asked, call, &sheet);
    pvdb_description_free(description);
    return page_close(&sheet, status);
}

const command query_command = {
    .name = "query",
    .summary = "Find the objects nearest to photos, a mesh or a stored object",
    .details = "The images in PATH..., which may be folders, are views of one object. The answer "
               "is exact, and ties go by name. Each result has the stored view that matched best, "
               "and each descriptor's distance there, in that descriptor's own units.\n",
    .example = "query coil.db photo.jpg -k 5",
    .operands = {"(PATH... | --object NAME)", VALUE_PATH, 0, ANY_NUMBER},
    .groups = {{&query_options, 0}, {&distance_options, AT(search)}, {&scope_options, AT(search)}},
    .values_size = sizeof(query_values),
    .run = run,
};
