/* pivotdb sync: makes the objects that came from a folder match it, and says what that took. */
#include "cli/commands/collecting.h"
#include "cli/commands/settings.h"
#include "cli/output/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A dry run lists every step, and a real one this many of each kind. */
enum { STEPS_SHOWN = 20 };

typedef struct {
    collect_values collect;
    settings_values settings;
    pvdb_sync_options options;
} sync_values;

#define AT(member) offsetof(sync_values, member)

static const option rows[] = {
    {"dry-run", VALUE_NONE, AT(options.dry_run), .help = "show the plan, and change nothing"},
    {"force", VALUE_NONE, AT(options.force),
     .help = "go ahead even if most of the folder's objects would be removed"},
    {"by-folder", VALUE_NONE, AT(options.by_folder),
     .help = "group images by their folders again, in place of a remembered grouping"},
};
static const option_group sync_options = OPTION_GROUP("Syncing", rows);

static const struct {
    const char *key, *verb;
} ACTIONS[] = {
    [PVDB_SYNC_ADDED] = {"added", "add"},       [PVDB_SYNC_CHANGED] = {"changed", "change"},
    [PVDB_SYNC_MOVED] = {"moved", "move"},      [PVDB_SYNC_UPDATED] = {"updated", "update"},
    [PVDB_SYNC_ADOPTED] = {"adopted", "adopt"}, [PVDB_SYNC_REMOVED] = {"removed", "remove"},
    [PVDB_SYNC_FAILED] = {"failed", NULL},
};

typedef struct {
    const pvdb_sync_report *report;
    bool dry_run;
    size_t counts[COUNT_OF(ACTIONS)];
} sync_summary;

static void print_summary(const sync_summary *self)
{
    const pvdb_sync_report *const report = self->report;
    text_list totals = {0};
    for (pvdb_sync_action action = 0; action < COUNT_OF(ACTIONS); action++) {
        const char *const word = self->dry_run ? ACTIONS[action].verb : ACTIONS[action].key;
        size_t shown = 0;
        for (const pvdb_sync_step *step = report->steps; step < report->steps + report->count;
             step++)
            if (step->action == action && action != PVDB_SYNC_FAILED &&
                (self->dry_run || shown++ < STEPS_SHOWN))
                print_line("%-8s %s%s%s", word, step->detail ? step->detail : "",
                           step->detail ? " -> " : "", step->name);
        if (shown > STEPS_SHOWN)
            print_line("%-8s ... and %zu more", word, shown - STEPS_SHOWN);
        if (self->counts[action])
            APPEND(&totals, scratch_format("%zu %s", self->counts[action], ACTIONS[action].key));
    }
    APPEND(&totals, scratch_format("%" PRIu64 " unchanged", report->unchanged));
    print_line("%s: %s.", self->dry_run ? "Would be" : "Objects", texts_join(totals, ", "));
    notes_print(report->found);
}

static json_t *summary_json(const sync_summary *self)
{
    const pvdb_sync_report *const report = self->report;
    json_t *const line = json_object(), *const steps = json_array();
    for (size_t action = 0; action < COUNT_OF(ACTIONS); action++)
        json_object_set_new(line, ACTIONS[action].key,
                            json_integer((json_int_t)self->counts[action]));
    for (const pvdb_sync_step *step = report->steps; step < report->steps + report->count; step++) {
        json_t *const one = json_join(json_pack("{ss}", "action", ACTIONS[step->action].key),
                                      json_named("name", step->name));
        if (step->detail)
            json_join(one,
                      json_named(step->action == PVDB_SYNC_MOVED ? "from" : "error", step->detail));
        json_array_append_new(steps, one);
    }
    json_join(line, json_pack("{sI so sb}", "unchanged", (json_int_t)report->unchanged, "steps",
                              steps, "dry_run", self->dry_run));
    return json_join(line, notes_json(report->found));
}

static exit_status finish(const invocation *call, const pvdb_sync_report *report,
                          const pvdb_sync_options *options)
{
    sync_summary summary = {report, options->dry_run, {0}};
    notes_print_errors(report->found);
    for (const pvdb_sync_step *step = report->steps; step < report->steps + report->count; step++) {
        summary.counts[step->action]++;
        if (step->action == PVDB_SYNC_FAILED)
            print_error("'%s': %s", step->name, step->detail);
    }
    if (call->json)
        print_json(summary_json(&summary));
    else
        print_summary(&summary);
    const size_t *const counts = summary.counts;
    const size_t staying = report->unchanged + counts[PVDB_SYNC_CHANGED] + counts[PVDB_SYNC_MOVED] +
                           counts[PVDB_SYNC_UPDATED] + counts[PVDB_SYNC_FAILED];
    if (options->dry_run && !options->force && counts[PVDB_SYNC_REMOVED] > staying)
        print_note("That removes most of the folder's objects, so it needs --force.");
    return counts[PVDB_SYNC_FAILED] || report->found->errors ? EXIT_FAILED : EXIT_DONE;
}

static exit_status run(invocation *call, void *context)
{
    sync_values *const values = context;
    pvdb_sync_options *const options = &values->options;
    const pvdb_settings settings = settings_given(&values->settings);
    const char *const folder = call->parsed.operands.items[0];
    REQUIRE(collect_options(&options->collect, call, &values->collect));
    struct stat facts;
    if (stat(folder, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return FAILURE("%s: %s", folder, strerror(access(folder, F_OK) ? errno : ENOTDIR));
    bool exists;
    REQUIRE(settings_open_existing(&exists, call, &settings));
    target_database target;
    pvdb_sync_report *report = NULL;
    exit_status status = target_open(&target, call, &settings, options->dry_run);
    options->collect.work = call_work(call, "Syncing", "files");
    if (status == EXIT_DONE)
        status = check(pvdb_sync(&report, target.db, folder, options));
    target_close(&target);
    if (report)
        status = finish(call, report, options);
    pvdb_sync_report_free(report);
    return status;
}

const command sync_command = {
    .name = "sync",
    .summary = "Make the objects that came from a folder match it",
    .details = "Adds what is new, replaces what has changed, renames what has moved and removes "
               "what is gone. A move keeps the label, tags and metadata. Unchanged files are not "
               "read, and objects from elsewhere are not touched. A stopped `sync` can simply be "
               "run again.\n"
               "The grouping of the last `add` or `sync` of FOLDER is remembered. Removing more "
               "than half of its objects needs --force.\n",
    .example = "sync parts.db ~/prints --dry-run",
    .operands = {"FOLDER", VALUE_PATH, 1, 1},
    .groups = {{&sync_options, 0},
               {&grouping_options, AT(collect)},
               {&attribute_options, AT(collect)},
               {&settings_options, AT(settings)}},
    .values_size = sizeof(sync_values),
    .run = run,
};
