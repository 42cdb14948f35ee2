/* Finds the files that ask, describes them in batches, and says which they are. */
#include "cli/commands/questions.h"

#include "cli/commands/collecting.h"
#include "cli/output/progress.h"

#include <sys/param.h>
#include <sys/stat.h>

exit_status questions_collect(const pvdb_collection **out, invocation *call, bool together)
{
    const pvdb_collect_options how = {
        .name = together ? "query" : NULL, .each = !together, .queries = true};
    REQUIRE(check(connection_open(call->database, PVDB_OPEN_READ, NULL)));
    REQUIRE(collect_operands(out, call, &how));
    const text_list textures = notes_subjects(*out, PVDB_NOTE_TEXTURE);
    if (textures.count)
        print_note("Passed over %zu of the images as a mesh's textures or thumbnails, such as %s.",
                   textures.count, textures.items[0]);
    if ((*out)->errors && (together || (*out)->count == 0))
        return EXIT_FAILED;
    return (*out)->count ? EXIT_DONE
                         : FAILURE("found no image or mesh in %s", call->parsed.operands.items[0]);
}

typedef struct {
    question_batch batch;
    size_t first, total;
} batch_job;

static void note_error(void *context, size_t index, pvdb_status status, const char *message)
{
    (void)status;
    ((batch_job *)context)->batch.errors[index] = scratch_format("%s", message);
}

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
    const batch_job *const job = context;
    return job->total == 1
               ? progress_update(NULL, done, total)
               : progress_update(NULL, job->first + MIN(done, job->batch.count), job->total);
}

exit_status questions_ask(const pvdb_collection *all, invocation *call, pvdb_purpose purpose,
                          exit_status (*answer)(void *context, const question_batch *batch),
                          void *context)
{
    progress_begin("Asking", "files");
    for (size_t first = 0; first < all->count; first += QUESTION_BATCH) {
        const size_t mark = scratch_mark();
        batch_job job = {{all->additions + first, .count = MIN(all->count - first, QUESTION_BATCH)},
                         first,
                         all->count};
        exit_status status = check(pvdb_describe_many(
            job.batch.descriptions, purpose, call->database->db, job.batch.questions,
            job.batch.count, note_error, &(pvdb_work){call->threads, show_progress, &job}));
        if (status == EXIT_DONE)
            status = call_read(call);
        if (status == EXIT_DONE)
            status = answer(context, &job.batch);
        call_end(call);
        for (size_t index = 0; index < job.batch.count; index++)
            pvdb_description_free(job.batch.descriptions[index]);
        scratch_release(mark);
        REQUIRE(status);
    }
    return EXIT_DONE;
}

const char *question_title(const pvdb_addition *question)
{
    const pvdb_input *const first = question->inputs;
    return first->path ? first->path : scratch_format("%s:%s", first->root, question->name);
}

json_t *question_json(const pvdb_addition *question)
{
    json_t *const line = json_named("path", input_path(question->inputs));
    if (!question->inputs->path)
        return json_join(line, json_named("key", question->name));
    if (question->input_count == 1)
        return line;
    json_t *const paths = json_array();
    for (size_t index = 0; index < question->input_count; index++)
        json_array_append_new(paths, json_text(question->inputs[index].path));
    json_object_set_new(line, "paths", paths);
    return line;
}

void question_print_error(const invocation *call, const pvdb_addition *question, const char *error)
{
    print_error("%s", error);
    if (call->json)
        print_json(
            json_join(question_json(question), json_pack("{so}", "error", json_text(error))));
}

static pvdb_bytes read_file(const char *path)
{
    struct stat about;
    FILE *const file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return (pvdb_bytes){0};
    uint8_t *const data = scratch_array((size_t)about.st_size, 1);
    const size_t size = fread(data, 1, (size_t)about.st_size, file);
    fclose(file);
    return (pvdb_bytes){data, size};
}

pvdb_bytes question_picture(const pvdb_addition *question, uint32_t view)
{
    for (size_t index = 0; index < question->input_count; index++) {
        const char *const path = question->inputs[index].path;
        pvdb_file_type type;
        if (path && pvdb_file_identify(&type, NULL, path) == PVDB_OK && type == PVDB_FILE_IMAGE &&
            view-- == 0)
            return read_file(path);
    }
    return (pvdb_bytes){0};
}
