/* pivotdb describe: the descriptor values of images, without a database. */
#include "cli/commands/collecting.h"
#include "cli/commands/settings.h"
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
static exit_status describe_batch(describer *self, const pvdb_input *inputs, uint32_t count)
{
    pvdb_description *description;
    const pvdb_status status =
        pvdb_describe_for(&description, PVDB_PURPOSE_SEARCH, NULL, self->settings, inputs, count,
                          &(pvdb_work){.threads = self->call->threads});
    if (status == PVDB_INVALID || (status != PVDB_OK && count == 1)) {
        self->failed = true;
        return check(status) == EXIT_USAGE ? EXIT_USAGE : EXIT_DONE;
    }
    exit_status result = EXIT_DONE;
    for (uint32_t index = 0; index < count && result == EXIT_DONE; index++)
        result = description ? print_view(self, inputs[index].path, description, index)
                             : describe_batch(self, &inputs[index], 1);
    pvdb_description_free(description);
    return result;
}

/* Returns how many there are. */
static size_t take_pictures(pvdb_input *out, describer *self, const pvdb_collection *found)
{
    size_t count = 0;
    for (size_t index = 0; index < found->count; index++) {
        const pvdb_input *const file = found->additions[index].inputs;
        pvdb_file_type type;
        pvdb_file_identify(&type, NULL, file->path);
        if (type == PVDB_FILE_MESH)
            print_error("%s: this is a mesh, and describe takes images", file->path);
        else
            out[count++] = *file;
    }
    self->failed |= count < found->count;
    return count;
}

static exit_status run(invocation *call, void *values)
{
    pvdb_settings *const settings = values;
    settings->no_sources = true;
    settings->pivots = 1;
    settings->select = PVDB_SELECT_KMEANS;
    const pvdb_collection *found;
    const invocation alone = {&(connection){0}, .parsed = call->parsed};
    REQUIRE(
        collect_operands(&found, &alone, &(pvdb_collect_options){.each = true, .queries = true}));
    describer self = {
        .call = call,
        .settings = settings,
        .names =
            descriptor_names(settings->descriptors ? settings->descriptors : "csd,scd,cld,ehd"),
        .failed = found->errors,
    };
    pvdb_input *const pictures = scratch_array(found->count, sizeof *pictures);
    const size_t total = take_pictures(pictures, &self, found);
    if (total == 0 && !self.failed)
        return FAILURE("found no image in %s", call->parsed.operands.items[0]);
    progress_begin("Describing", "files");
    for (size_t done = 0; done < total; done += BATCH) {
        if (!progress_update(NULL, done, total))
            return check(PVDB_CANCELLED);
        REQUIRE(describe_batch(&self, pictures + done,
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
