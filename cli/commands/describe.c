/* pivotdb describe: the descriptor values of images, without a database. */
#include "cli/groups.h"
#include "cli/inputs/walk.h"
#include "cli/output/progress.h"

#include <inttypes.h>
#include <string.h>

/* Images are described together, as views of one object, so that all threads have work. */
enum { BATCH = 64 };

static const option rows[] = {
    {"frame", VALUE_CHOICE, offsetof(pvdb_settings, frame), FRAME_CHOICES,
     .help = "cut the object out of its background (default), or take the pixels as they are, "
             "which is reference MPEG-7"},
    {"descriptors", VALUE_TEXT, offsetof(pvdb_settings, descriptors), "LIST",
     .help = "descriptors of views, joined by commas (default: csd,scd,cld,ehd)"},
};
static const option_group options = OPTION_GROUP("Options", rows);

typedef struct {
    const invocation *call;
    const pvdb_settings *settings;
    text_list names;
    bool failed;
} describer;

static void put_values(json_t *line, const char *name, const int32_t *values, size_t count)
{
    if (line) {
        json_t *const array = json_array();
        for (size_t index = 0; index < count; index++)
            json_array_append_new(array, json_integer(values[index]));
        json_object_set_new(line, name, array);
        return;
    }
    printf("  %s", name);
    for (size_t index = 0; index < count; index++)
        printf(" %" PRId32, values[index]);
    putchar('\n');
}

static exit_status print_view(const describer *self, const char *path,
                              const pvdb_description *description, uint32_t view)
{
    json_t *const line = self->call->json ? json_named("path", path) : NULL;
    if (!line)
        print_line("%s", path);
    for (size_t index = 0; index < self->names.count; index++) {
        int32_t values[PVDB_MAX_VALUES];
        size_t count;
        const char *const name = self->names.items[index];
        if (pvdb_description_values(values, &count, description, view, name) != PVDB_OK) {
            json_decref(line);
            return MISUSE("%s", pvdb_error_message());
        }
        put_values(line, name, values, count);
    }
    if (line)
        print_json(line);
    return EXIT_DONE;
}

/* A bad file fails its batch, which is then tried file by file. Only wrong usage is returned. */
static exit_status describe_batch(describer *self, const found_file *files, uint32_t count)
{
    pvdb_input inputs[BATCH];
    for (uint32_t index = 0; index < count; index++)
        inputs[index] = walk_input(&files[index]);
    pvdb_description *description;
    const pvdb_status status = pvdb_describe_with(&description, self->settings, inputs, count,
                                                  &(pvdb_work){.threads = self->call->threads});
    if (status == PVDB_INVALID || (status != PVDB_OK && count == 1)) {
        self->failed = true;
        return check(status) == EXIT_USAGE ? EXIT_USAGE : EXIT_DONE;
    }
    exit_status result = EXIT_DONE;
    for (uint32_t index = 0; index < count && result == EXIT_DONE; index++)
        result = description ? print_view(self, files[index].path, description, index)
                             : describe_batch(self, &files[index], 1);
    pvdb_description_free(description);
    return result;
}

/* Returns how many are left. */
static size_t refuse_meshes(describer *self, found_file *files, size_t count)
{
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        if (files[index].mesh)
            print_error("%s: this is a mesh, and describe takes images", files[index].path);
        else
            files[kept++] = files[index];
    }
    self->failed |= kept < count;
    return kept;
}

static exit_status run(invocation *call, void *values)
{
    pvdb_settings *const settings = values;
    settings->no_sources = true;
    settings->pivots = 1;
    settings->select = PVDB_SELECT_KMEANS;
    findings found;
    REQUIRE(walk_paths(&found, call->parsed.operands));
    describer self = {
        .call = call,
        .settings = settings,
        .names =
            descriptor_names(settings->descriptors ? settings->descriptors : "csd,scd,cld,ehd"),
        .failed = walk_had_errors(&found),
    };
    const size_t total = refuse_meshes(&self, found.files.items, found.files.count);
    if (total == 0 && !self.failed)
        return FAILURE("found no image in %s", call->parsed.operands.items[0]);
    progress_begin("Describing", "files");
    for (size_t done = 0; done < total; done += BATCH) {
        if (!progress_update(NULL, done, total))
            return check(PVDB_CANCELLED);
        REQUIRE(describe_batch(&self, found.files.items + done,
                               (uint32_t)(total - done < BATCH ? total - done : BATCH)));
    }
    return self.failed ? EXIT_FAILED : EXIT_DONE;
}

const command describe_command = {
    .name = "describe",
    .summary = "Print the descriptors of images",
    .details = "The values are in the order of the MPEG-7 specification. Folders are walked.\n",
    .example = "describe photo.png --frame none --json",
    .no_database = true,
    .operands = {"FILE...", VALUE_PATH, 1, ANY_NUMBER},
    .groups = {{&options, 0}},
    .values_size = sizeof(pvdb_settings),
    .run = run,
};
