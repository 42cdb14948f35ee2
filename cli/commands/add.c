/* pivotdb add: walks the paths, groups and labels the files, and hands them to pvdb_add_many. */
#include "cli/commands/add_summary.h"
#include "cli/groups.h"
#include "cli/inputs/labels.h"
#include "cli/output/progress.h"
#include "cli/output/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    grouping rule;
    const char *label, *labels_path, *metadata;
    text_list tags;
    bool label_by_folder, replace, append, dry_run;
    pvdb_settings settings;
} add_values;

#define AT(member) offsetof(add_values, member)

static const option grouping_rows[] = {
    {"name", VALUE_OBJECT, AT(rule.name), "NAME", .help = "make one object of all that is given"},
    {"group", VALUE_TEXT, AT(rule.pattern), "REGEX",
     .help = "group images by the first capture in their file names, which is then the name"},
    {"each", VALUE_NONE, AT(rule.each), .help = "make every image its own object"},
};
static const option_group grouping_options = OPTION_GROUP("Grouping", grouping_rows);

static const option storing_rows[] = {
    {"label", VALUE_TEXT, AT(label), "L", .help = "the label of all the objects"},
    {"labels", VALUE_PATH, AT(labels_path), "FILE",
     .help = "take labels from a CSV file with name and label, or from a Princeton .cla file"},
    {"label-by-folder", VALUE_NONE, AT(label_by_folder),
     .help = "label each object with the name of its parent folder"},
    {"tag", VALUE_LIST, AT(tags), "T", .help = "a tag of all the objects; may be repeated"},
    {"meta", VALUE_TEXT, AT(metadata), "JSON", .help = "the metadata of all the objects"},
    {"replace", VALUE_NONE, AT(replace), .help = "under a taken name, replace the views"},
    {"append", VALUE_NONE, AT(append), .help = "under a taken name, add the views that are new"},
    {"dry-run", VALUE_NONE, AT(dry_run), .help = "say what would happen, and change nothing"},
};
static const option_group storing_options = OPTION_GROUP("Storing", storing_rows);

typedef struct {
    addition_list objects;
    add_summary summary;
} add_job;

static exit_status check_usage(const parsed_words *parsed, const add_values *values)
{
    REQUIRE(options_exclusive(parsed, (const char *[]){"name", "group", "each", NULL}));
    REQUIRE(
        options_exclusive(parsed, (const char *[]){"label", "labels", "label-by-folder", NULL}));
    REQUIRE(options_exclusive(parsed, (const char *[]){"replace", "append", NULL}));
    if (values->metadata && *values->metadata) {
        json_error_t error;
        json_t *const metadata = metadata_parse(values->metadata, &error);
        if (!metadata)
            return MISUSE("--meta is not JSON: %s, at character %d", error.text, error.position);
        json_decref(metadata);
    }
    return grouping_check(&values->rule);
}

static bool is_one_file(const pvdb_addition *object)
{
    return object->input_count == 1 &&
           strcmp(text_last_part(object->name), text_last_part(object->inputs->path)) == 0;
}

/* The parent folder of an object that is a folder is the one above; of any other, its file's. */
static const char *parent_folder_name(const pvdb_addition *object, const grouping *rule)
{
    const pvdb_input *const first = object->inputs;
    const char *const holder = parent_path(first->path);
    if (is_one_file(object) || !first->root || rule->pattern)
        return folder_name(holder);
    const bool is_dots = !*(text_last_part(holder) + strspn(text_last_part(holder), "."));
    return folder_name(is_dots ? scratch_format("%s/..", holder) : parent_path(holder));
}

static const char *listed_label(label_list *labels, const pvdb_addition *object,
                                const grouping *rule)
{
    label_key key = {.name = object->name, .is_file = is_one_file(object)};
    if (key.is_file)
        key.path = object->inputs->path;
    else if (!rule->name && !rule->pattern)
        key.path = parent_path(object->inputs->path);
    const label_entry *const row = labels_find(labels, &key);
    return row ? row->label : NULL;
}

static void set_options(add_job *job, const add_values *values, label_list *labels)
{
    /* --tag '' clears the tags, as '' does a label. */
    const bool no_tags = values->tags.count == 1 && !*values->tags.items[0];
    const pvdb_add_options common = {
        .mode = values->replace  ? PVDB_ADD_REPLACE
                : values->append ? PVDB_ADD_APPEND
                                 : PVDB_ADD_NEW,
        .attributes = {values->label, values->tags.items, no_tags ? 0 : values->tags.count,
                       values->metadata},
    };
    for (size_t index = 0; index < job->objects.count; index++) {
        pvdb_addition *const object = &job->objects.items[index];
        const char **const label = &object->options.attributes.label;
        object->options = common;
        if (values->label_by_folder)
            *label = parent_folder_name(object, &values->rule);
        if (values->labels_path && !(*label = listed_label(labels, object, &values->rule)))
            APPEND(&job->summary.unlabelled, object->name);
    }
    for (size_t index = 0; index < labels->count; index++)
        if (!labels->items[index].used)
            APPEND(&job->summary.unused_labels, labels->items[index].name);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Keeps the first object of each name, so that --replace cannot lose one to the next. */
static void drop_name_clashes(add_job *job)
{
    pvdb_addition *kept = job->objects.items;
    for (const pvdb_addition *next = kept + 1; next < job->objects.items + job->objects.count;
         next++) {
        if (strcmp(kept->name, next->name) != 0) {
            *++kept = *next;
        } else if (!is_same_file(kept->inputs->path, next->inputs->path)) {
            print_error("%s: the name '%s' goes to the object of %s already; give a folder above "
                        "both, or use --name or --append",
                        next->inputs->path, next->name, kept->inputs->path);
            APPEND(&job->summary.failed, next->name);
        }
    }
    job->objects.count = (size_t)(kept - job->objects.items) + 1;
}

static void record_outcome(void *context, size_t index, const pvdb_outcome *outcome,
                           pvdb_status status, const char *message)
{
    add_job *const job = context;
    add_summary *const summary = &job->summary;
    const pvdb_addition *const object = &job->objects.items[index];
    const char *const name = object->name;
    summary->not_reached--;
    if (!outcome) {
        if (status == PVDB_EXISTS)
            print_error("%s (--replace%s)", message,
                        strstr(message, "append to it") ? ", --append" : "");
        else if (is_one_file(object) && strstr(message, object->inputs->path) == message)
            print_error("%s", message);
        else
            print_error("cannot add '%s': %s", name, message);
        APPEND(&summary->failed, name);
        return;
    }
    summary->changes[outcome->change].objects++;
    summary->changes[outcome->change].views += outcome->views;
    if (outcome->same_as) {
        APPEND(&summary->twins, name);
        APPEND(&summary->twins_of, scratch_format("%s", outcome->same_as));
    }
}

static exit_status store(add_job *job, const invocation *call, pvdb *db)
{
    pvdb_bulk_options options = {
        .work = call_work(call, job->summary.dry_run ? "Checking" : "Adding", "files"),
        .report = record_outcome,
        .dry_run = job->summary.dry_run,
    };
    options.work.context = job;
    job->summary.not_reached = job->objects.count;
    const pvdb_status status = pvdb_add_many(db, job->objects.items, job->objects.count, &options);
    /* If all were reached, the status only repeats the first failure. */
    if (job->summary.not_reached)
        check(status);
    return status == PVDB_OK ? EXIT_DONE : EXIT_FAILED;
}

/* A dry run must not create the database, so it tries the objects on an empty one elsewhere. */
static exit_status store_in_stand_in(add_job *job, const invocation *call,
                                     const pvdb_settings *settings)
{
    const char *const parent = getenv("TMPDIR");
    char *const folder = scratch_format("%s/pivotdb-XXXXXX", parent && *parent ? parent : P_tmpdir);
    if (!mkdtemp(folder))
        return FAILURE("cannot create %s: %s", folder, strerror(errno));
    const char *const path = scratch_format("%s/db", folder);
    pvdb *db;
    exit_status status = check(pvdb_open(&db, path, PVDB_OPEN_NEW, settings));
    if (status == EXIT_DONE)
        status = store(job, call, db);
    pvdb_close(db);
    unlink(path);
    unlink(scratch_format("%s-lock", path));
    rmdir(folder);
    return status;
}

static exit_status open_database(bool *missing, invocation *call, const add_values *values)
{
    const pvdb_status status = connection_open(
        call->database, values->dry_run ? PVDB_OPEN_READ : PVDB_OPEN_CREATE, &values->settings);
    *missing = values->dry_run && status == PVDB_NOT_FOUND;
    if (*missing)
        return EXIT_DONE;
    REQUIRE(check(status));
    return settings_require(call, &values->settings);
}

static exit_status finish(const add_job *job, const invocation *call, exit_status status)
{
    if (call->json)
        print_json(add_summary_json(&job->summary));
    else
        add_summary_print(&job->summary);
    if (call->json && job->summary.hint)
        print_note("Hint: %s", job->summary.hint);
    const bool failed = job->summary.failed.count || walk_had_errors(job->summary.found);
    return status == EXIT_DONE && failed ? EXIT_FAILED : status;
}

static exit_status run(invocation *call, void *context)
{
    const add_values *const values = context;
    REQUIRE(check_usage(&call->parsed, values));
    label_list labels = {0};
    if (values->labels_path)
        REQUIRE(labels_read(&labels, values->labels_path));
    findings found;
    REQUIRE(walk_paths(&found, call->parsed.operands));
    if (found.unreadable && values->rule.name)
        return FAILURE("cannot add '%s' without all of its files", values->rule.name);
    add_job job = {.summary = {.dry_run = values->dry_run, .found = &found}};
    REQUIRE(grouping_apply(&job.objects, &found, &values->rule));
    if (job.objects.count == 0)
        return finish(&job, call,
                      FAILURE("%s", found.files.count ? "--group matches no image's file name"
                                                      : "found no image or mesh to add"));
    bool missing;
    REQUIRE(open_database(&missing, call, values));
    job.summary.hint = grouping_hint(&job.objects, &found, &values->rule);
    if (!values->append)
        drop_name_clashes(&job);
    set_options(&job, values, &labels);
    return finish(&job, call,
                  missing ? store_in_stand_in(&job, call, &values->settings)
                          : store(&job, call, call->database->db));
}

const command add_command = {
    .name = "add",
    .summary = "Add photos and meshes",
    .details = "Folders are walked. The images in one folder are one object, named by that "
               "folder's path below PATH. A mesh, or an image given by itself, is one object, "
               "named by its path below PATH or its file name. Images beside a mesh are taken for "
               "its textures.\n"
               "The database is created if there is none. What is stored already is not described "
               "again, so a stopped `add` can simply be run again. A bad file fails its own "
               "object, and the rest goes on.\n",
    .example = "add coil.db coil-100 --group '^(obj[0-9]+)__'",
    .operands = {"PATH...", VALUE_PATH, 1, ANY_NUMBER},
    .groups = {{&grouping_options, 0}, {&storing_options, 0}, {&settings_options, AT(settings)}},
    .values_size = sizeof(add_values),
    .run = run,
};
