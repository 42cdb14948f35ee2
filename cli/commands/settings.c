/* Parses a database's settings, compares them with those of an existing one, and creates a new one.
 */
#include "cli/commands/settings.h"

#include "cli/output/progress.h"
#include "cli/output/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define AT(member) offsetof(settings_values, member)

static const option settings_rows[] = {
    {"descriptors", VALUE_TEXT, AT(settings.descriptors), "LIST",
     .help = "names joined by commas (default: csd,scd,cld,ehd,keypoints for views, and depth for "
             "meshes)"},
    {"vector", VALUE_LIST, AT(vectors), "NAME:DIMENSIONS[:cosine|l2]",
     .help =
         "a vector of your own that every object has, from .npy or .npz files; may be repeated"},
    {"model", VALUE_PATH, AT(settings.model), "MODEL", .help = MODEL_HELP},
    {"frame", VALUE_CHOICE, AT(settings.frame), FRAME_CHOICES,
     .help = "cut the object out of its background (default), or take the pixels as they are"},
    {"pivots", VALUE_COUNT, AT(settings.pivots), "N",
     .help = "views to select from each object (default: 5)", 1, PVDB_MAX_PIVOTS},
    {"select", VALUE_CHOICE, AT(settings.select), SELECT_CHOICES,
     .help = "select the views with the best bounds (default), those nearest the centres of "
             "clusters, or those whose outlines differ"},
    {"no-sources", VALUE_NONE, AT(settings.no_sources),
     .help = "keep descriptors only, not the files that they came from"},
};
const option_group settings_options = OPTION_GROUP("Settings of the database", settings_rows);

pvdb_settings settings_given(const settings_values *values)
{
    pvdb_settings settings = values->settings;
    settings.vectors = values->vectors.count ? texts_join(values->vectors, ",") : NULL;
    return settings;
}

exit_status settings_fetch_model(const invocation *call, const char *model)
{
    if (!model || !*model)
        return EXIT_DONE;
    const pvdb_work work = call_work(call, "Fetching the model", PROGRESS_BYTES);
    return check(pvdb_model_fetch(model, &work));
}

text_list descriptor_names(const char *list)
{
    text_list names = {0};
    char *rest = scratch_format("%s", list ? list : "");
    for (const char *name; (name = strtok_r(rest, ", ", &rest));)
        APPEND(&names, name);
    return names;
}

/* Whether each name in `wanted` is in `list`, as it is or with `suffix`. */
static bool has_all(const char *list, const char *wanted, const char *suffix)
{
    const text_list have = descriptor_names(list), names = descriptor_names(wanted);
    size_t found = 0;
    for (size_t name = 0; name < names.count; name++)
        for (size_t index = 0; index < have.count; index++)
            found +=
                !strcasecmp(have.items[index], names.items[name]) ||
                !strcasecmp(have.items[index], scratch_format("%s%s", names.items[name], suffix));
    return found == names.count;
}

/* A model is recorded by its full name on the hub, or by its absolute folder. */
static bool is_same_model(const char *given, const char *stored)
{
    char *const folder = realpath(given, NULL);
    const bool same =
        strcmp(stored, given) == 0 || (folder && strcmp(stored, folder) == 0) ||
        (!strcmp(given, "siglip2") && !strcmp(stored, "google/siglip2-base-patch16-224"));
    free(folder);
    return same;
}

/* The first option that asks for what the database does not have, or NULL. */
static const char *conflicting_setting(const parsed_words *parsed, const pvdb_settings *given,
                                       const pvdb_settings *stored)
{
    if (!has_all(stored->descriptors, given->descriptors, ""))
        return "descriptors";
    if (!has_all(stored->vectors, given->vectors, ":cosine"))
        return "vector";
    if (given->model && !(stored->model && is_same_model(given->model, stored->model)))
        return "model";
    if (option_given(parsed, "frame") && given->frame != stored->frame)
        return "frame";
    if (given->pivots && given->pivots != stored->pivots)
        return "pivots";
    if (option_given(parsed, "select") && given->select != stored->select)
        return "select";
    return given->no_sources && !stored->no_sources ? "no-sources" : NULL;
}

exit_status settings_open_existing(bool *exists, invocation *call, const pvdb_settings *given)
{
    const char *const path = call->database->path;
    struct stat facts;
    *exists = stat(path, &facts) == 0 && facts.st_size > 0;
    if (!*exists)
        return EXIT_DONE;
    pvdb_info *info;
    REQUIRE(call_info(&info, call));
    const char *const conflict = conflicting_setting(&call->parsed, given, &info->settings);
    pvdb_info_free(info);
    if (conflict && strcmp(conflict, "model") == 0)
        return FAILURE("%s does not have that model; `pivotdb reindex %s --model %s` gives it to "
                       "all objects",
                       path, path, given->model);
    return conflict ? FAILURE("%s was created with other settings than --%s asks for; `info` shows "
                              "them",
                              path, conflict)
                    : EXIT_DONE;
}

exit_status target_open(target_database *out, invocation *call, const pvdb_settings *given,
                        bool dry_run)
{
    *out = (target_database){0};
    REQUIRE(settings_fetch_model(call, given->model));
    const pvdb_status status =
        connection_open(call->database, dry_run ? PVDB_OPEN_READ : PVDB_OPEN_CREATE, given);
    if (!dry_run || status != PVDB_NOT_FOUND) {
        bool exists;
        REQUIRE(check(status));
        out->db = call->database->db;
        /* Another process may have created it since the caller looked. */
        return settings_open_existing(&exists, call, given);
    }
    char *const folder = scratch_format("%s/pivotdb-XXXXXX", temporary_folder());
    if (!mkdtemp(folder))
        return FAILURE("cannot create %s: %s", folder, strerror(errno));
    out->stand_in = folder;
    return check(pvdb_open(&out->db, scratch_format("%s/db", folder), PVDB_OPEN_NEW, given));
}

void target_close(target_database *self)
{
    if (!self->stand_in)
        return;
    pvdb_close(self->db);
    unlink(scratch_format("%s/db", self->stand_in));
    unlink(scratch_format("%s/db-lock", self->stand_in));
    rmdir(self->stand_in);
}
