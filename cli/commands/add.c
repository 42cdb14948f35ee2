/* pivotdb add: stores the objects that pvdb_collect finds, and sums up what happened. The text
 * gives a few examples of each thing, and JSON all. */
#include "cli/commands/collecting.h"
#include "cli/commands/settings.h"
#include "cli/output/text.h"

#include <string.h>

enum { TWINS_SHOWN = 20 };

typedef struct {
    collect_values collect;
    settings_values settings;
    bool replace, append, dry_run;
} add_values;

#define AT(member) offsetof(add_values, member)

static const option storing_rows[] = {
    {"replace", VALUE_NONE, AT(replace), .help = "under a taken name, replace the views"},
    {"append", VALUE_NONE, AT(append), .help = "under a taken name, add the views that are new"},
    {"dry-run", VALUE_NONE, AT(dry_run), .help = "say what would happen, and change nothing"},
};
static const option_group storing_options = OPTION_GROUP("Storing", storing_rows);

static const struct {
    const char *key, *done, *planned;
} CHANGES[] = {
    [PVDB_ADDED] = {"added", "Added", "Would add"},
    [PVDB_REPLACED] = {"replaced", "Replaced", "Would replace"},
    [PVDB_APPENDED] = {"appended", "Extended", "Would extend"},
    [PVDB_UPDATED] = {"updated", "Changed the label, tags or metadata of",
                      "Would change the label, tags or metadata of"},
    [PVDB_UNCHANGED] = {"unchanged", "Already stored:", "Already stored:"},
};

typedef struct {
    const pvdb_collection *found;
    bool dry_run;
    struct {
        uint64_t objects, views;
    } changes[COUNT_OF(CHANGES)];
    text_list failed;
    size_t not_reached;
    text_list twins, twins_of; /* twins.items[i] has the same content as twins_of.items[i] */
} add_summary;

static void print_failure(const pvdb_addition *object, pvdb_status status, const char *message)
{
    const char *const path = object->inputs->path;
    if (status == PVDB_EXISTS)
        print_error("%s (--replace%s)", message,
                    strstr(message, "append to it") ? ", --append" : "");
    else if (path && strcmp(text_last_part(object->name), text_last_part(path)) == 0 &&
             strstr(message, path) == message)
        print_error("%s", message);
    else
        print_error("cannot add '%s': %s", object->name, message);
}

static void record_outcome(void *context, size_t index, const pvdb_outcome *outcome,
                           pvdb_status status, const char *message)
{
    add_summary *const self = context;
    const pvdb_addition *const object = &self->found->additions[index];
    self->not_reached--;
    if (!outcome) {
        print_failure(object, status, message);
        APPEND(&self->failed, object->name);
        return;
    }
    self->changes[outcome->change].objects++;
    self->changes[outcome->change].views += outcome->views;
    if (outcome->same_as) {
        APPEND(&self->twins, object->name);
        APPEND(&self->twins_of, scratch_format("%s", outcome->same_as));
    }
}

static exit_status store(add_summary *summary, const invocation *call, pvdb *db)
{
    pvdb_bulk_options options = {
        .work = call_work(call, summary->dry_run ? "Checking" : "Adding", "files"),
        .report = record_outcome,
        .dry_run = summary->dry_run,
    };
    options.work.context = summary;
    const size_t refused = summary->failed.count;
    summary->not_reached = summary->found->count;
    const pvdb_status status = pvdb_collection_add(db, summary->found, &options);
    /* If all were reached, the status only repeats the first failure. */
    if (summary->not_reached || summary->failed.count == refused)
        check(status);
    return status == PVDB_OK ? EXIT_DONE : EXIT_FAILED;
}

static void print_summary(const add_summary *self)
{
    bool any = false;
    for (size_t change = 0; change < COUNT_OF(CHANGES); change++) {
        const uint64_t objects = self->changes[change].objects, views = self->changes[change].views;
        if (objects)
            print_line("%s %s%s%s.", self->dry_run ? CHANGES[change].planned : CHANGES[change].done,
                       text_count(objects, "object"), views ? " with " : "",
                       views ? text_count(views, "view") : "");
        any |= objects > 0;
    }
    if (!any)
        print_line("%s nothing.", self->dry_run ? "Would add" : "Added");
    print_examples("Cannot add", "object", "", self->failed);
    if (self->not_reached)
        print_line("Stopped with %s to go. Run the same command again to finish.",
                   text_count(self->not_reached, "object"));
    for (size_t index = 0; index < self->twins.count && index < TWINS_SHOWN; index++)
        print_line("'%s' has the same content as '%s'.", self->twins.items[index],
                   self->twins_of.items[index]);
    if (self->twins.count > TWINS_SHOWN)
        print_line("In all, %s have the content of another.",
                   text_count(self->twins.count, "object"));
    notes_print(self->found);
}

static json_t *summary_json(const add_summary *self)
{
    json_t *const summary = json_object(), *const twins = json_array();
    uint64_t views = 0;
    for (size_t change = 0; change < COUNT_OF(CHANGES); change++) {
        json_object_set_new(summary, CHANGES[change].key,
                            json_integer((json_int_t)self->changes[change].objects));
        views += self->changes[change].views;
    }
    for (size_t index = 0; index < self->twins.count; index++)
        json_array_append_new(twins, json_join(json_named("name", self->twins.items[index]),
                                               json_named("same_as", self->twins_of.items[index])));
    json_join(summary, json_pack("{sI so sI so sb}", "views", (json_int_t)views, "failed",
                                 json_texts(self->failed.items, self->failed.count), "not_reached",
                                 (json_int_t)self->not_reached, "same_content", twins, "dry_run",
                                 self->dry_run));
    return json_join(summary, notes_json(self->found));
}

static exit_status finish(const add_summary *summary, const invocation *call, exit_status status)
{
    if (call->json)
        print_json(summary_json(summary));
    else
        print_summary(summary);
    if (call->json && summary->found->hint)
        print_note("Hint: %s", summary->found->hint);
    return status == EXIT_DONE && summary->found->errors ? EXIT_FAILED : status;
}

static exit_status fail_as_empty(const add_summary *summary)
{
    if (summary->failed.count)
        return EXIT_FAILED;
    return FAILURE("%s", notes_subjects(summary->found, PVDB_NOTE_UNMATCHED).count
                             ? "--group matches no image's file name"
                             : "found no image or mesh to add");
}

static exit_status run(invocation *call, void *context)
{
    const add_values *const values = context;
    const pvdb_settings settings = settings_given(&values->settings);
    pvdb_collect_options how;
    REQUIRE(options_exclusive(&call->parsed, (const char *[]){"replace", "append", NULL}));
    REQUIRE(collect_options(&how, call, &values->collect));
    how.vectors = settings.vectors;
    how.add.mode = values->replace  ? PVDB_ADD_REPLACE
                   : values->append ? PVDB_ADD_APPEND
                                    : PVDB_ADD_NEW;
    bool exists;
    add_summary summary = {.dry_run = values->dry_run};
    REQUIRE(settings_open_existing(&exists, call, &settings));
    REQUIRE(collect_operands(&summary.found, call, &how));
    summary.failed = notes_subjects(summary.found, PVDB_NOTE_REFUSED);
    if (summary.found->count == 0)
        return finish(&summary, call, fail_as_empty(&summary));
    target_database target;
    const exit_status opened = target_open(&target, call, &settings, values->dry_run);
    const exit_status stored = opened == EXIT_DONE ? store(&summary, call, target.db) : opened;
    target_close(&target);
    return opened == EXIT_DONE ? finish(&summary, call, stored) : opened;
}

const command add_command = {
    .name = "add",
    .summary = "Add photos, meshes and vectors",
    .details = "Folders are walked. The images in one folder are one object, named by that "
               "folder's path below PATH. A mesh, a .npy file, or an image given by itself, is one "
               "object, named by its path below PATH or its file name. A .npz file holds one "
               "object for each key. A mesh's textures and thumbnails are passed over.\n"
               "The database is created if there is none. What is stored already is not described "
               "again, so a stopped `add` can simply be run again. A bad file fails its own "
               "object, and the rest goes on.\n",
    .example = "add coil.db coil-100 --group '^(obj[0-9]+)__'",
    .operands = {"PATH...", VALUE_PATH, 1, ANY_NUMBER},
    .groups = {{&grouping_options, AT(collect)},
               {&attribute_options, AT(collect)},
               {&storing_options, 0},
               {&settings_options, AT(settings)}},
    .values_size = sizeof(add_values),
    .run = run,
};
