/* pivotdb reindex: changes a database's settings, renews its descriptors, or repairs it. */
#include "cli/commands/settings.h"
#include "cli/output/object.h"
#include "cli/output/spool.h"
#include "cli/output/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    pvdb_settings settings;
    bool drop_damaged, force;
} reindex_values;

#define AT(member) offsetof(reindex_values, member)

static const option rows[] = {
    {"descriptors", VALUE_TEXT, AT(settings.descriptors), "LIST",
     .help = "names joined by commas; if none is of views, or none of meshes, those stay as they "
             "are"},
    {"model", VALUE_PATH, AT(settings.model), "MODEL", .help = MODEL_HELP "; '' removes it"},
    {"frame", VALUE_CHOICE, AT(settings.frame), FRAME_CHOICES,
     .help = "cut the object out of its background, or take the pixels as they are"},
    {"pivots", VALUE_COUNT, AT(settings.pivots), "N", .help = "views to select from each object", 1,
     PVDB_MAX_PIVOTS},
    {"select", VALUE_CHOICE, AT(settings.select), SELECT_CHOICES, .help = "how to select them"},
    {"drop-damaged", VALUE_NONE, AT(drop_damaged),
     .help = "remove the objects that have damage beyond repair"},
    {"force", VALUE_NONE, AT(force),
     .help = "drop a descriptor even if there are no sources to compute it from again"},
};
static const option_group options = OPTION_GROUP("Changes", rows);

static exit_status keep_other_settings(pvdb_settings *settings, invocation *call)
{
    pvdb_info *info;
    REQUIRE(call_info(&info, call));
    if (!option_given(&call->parsed, "frame"))
        settings->frame = info->settings.frame;
    if (!option_given(&call->parsed, "select"))
        settings->select = info->settings.select;
    if (!settings->pivots)
        settings->pivots = info->settings.pivots;
    pvdb_info_free(info);
    return EXIT_DONE;
}

static void note_dropped(void *context, const char *object, const char *message)
{
    text_list *const dropped = context;
    print_note("Dropping %s: %s", object ? object : "an object", message);
    APPEND(dropped, object ? scratch_format("%s", object) : NULL);
}

static exit_status report(invocation *call, text_list dropped)
{
    pvdb_info *info;
    REQUIRE(call_info(&info, call));
    const pvdb_settings *const now = &info->settings;
    const uint64_t objects = info_objects(info);
    if (call->json)
        print_json(json_pack("{sI so}", "reindexed", (json_int_t)objects, "dropped",
                             json_texts(dropped.items, dropped.count)));
    else
        print_line("Reindexed %s: descriptors %s, frame %s, pivots %" PRIu32 ", select %s%s%s.",
                   text_count(objects, "object"), now->descriptors,
                   choice_word(FRAME_CHOICES, now->frame), now->pivots,
                   choice_word(SELECT_CHOICES, now->select), now->model ? ", model " : "",
                   now->model ? now->model : "");
    pvdb_info_free(info);
    return EXIT_DONE;
}

static exit_status run(invocation *call, void *given)
{
    reindex_values *const values = given;
    pvdb_settings *const settings = &values->settings;
    REQUIRE(check(connection_open(call->database, PVDB_OPEN_WRITE, NULL)));
    /* A plain repair reads nothing first, since that may be what is damaged. */
    const bool changing = settings->descriptors || settings->model || settings->pivots ||
                          option_given(&call->parsed, "frame") ||
                          option_given(&call->parsed, "select");
    if (changing)
        REQUIRE(keep_other_settings(settings, call));
    REQUIRE(settings_fetch_model(call, settings->model));
    text_list dropped = {0};
    pvdb_reindex_options how = {
        .work = call_work(call, "Reindexing", settings->model ? NULL : "objects"),
        .drop_damaged = values->drop_damaged,
        .dropped = note_dropped,
        .drop_descriptors = values->force};
    how.work.context = &dropped;
    spool_hold(); /* notes are printed inside its transaction */
    const pvdb_status status = pvdb_reindex(call->database->db, changing ? settings : NULL, &how);
    const exit_status result = check(status);
    if (status == PVDB_DAMAGED && !values->drop_damaged)
        print_note("Nothing was changed. Restore a backup, or use --drop-damaged.");
    if (status == PVDB_INCOMPATIBLE && strstr(pvdb_error_message(), "for good"))
        print_note("Nothing was changed. --force drops it all the same.");
    if (status == PVDB_CANCELLED && settings->model && *settings->model)
        print_note(
            "What the model has described so far is kept. The same command goes on from there.");
    return result == EXIT_DONE ? report(call, dropped) : result;
}

const command reindex_command = {
    .name = "reindex",
    .summary = "Change the settings, renew old descriptors, or repair the index",
    .details = "Builds all that can be derived anew from what the database stores, in one "
               "transaction. Settings that are not given stay. Queries go on meanwhile.\n"
               "New descriptors and another framing need the sources. A new --model is committed "
               "as it goes, so it can be stopped and resumed, and others may write meanwhile.\n",
    .example = "reindex things.db --select kmeans --pivots 10",
    .groups = {{&options, 0}},
    .values_size = sizeof(reindex_values),
    .run = run,
};
