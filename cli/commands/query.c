/* pivotdb query: the stored objects or views nearest to files, to words or to a stored object. */
#include "cli/commands/query_results.h"
#include "cli/commands/questions.h"
#include "cli/output/object.h"
#include "cli/output/pages/pages.h"
#include "cli/output/progress.h"

#include <unistd.h>

typedef struct {
    const char *object, *text, *html, *csv;
    uint32_t view;
    picture_protocol pictures;
    bool each;
} query_command_values;

#define AT(member) offsetof(query_command_values, member)

static const option rows[] = {
    {"object", VALUE_OBJECT, AT(object), "NAME",
     .help = "ask with a stored object, which is left out of the results"},
    {"view", VALUE_COUNT, AT(view), "N",
     .help = "ask with this one view of --object, numbered as by `show`, and leave nothing out", 0,
     PVDB_MAX_VIEWS - 1},
    {"text", VALUE_TEXT, AT(text), "WORDS", .help = "ask with words, in a database with a model"},
    {"each", VALUE_NONE, AT(each), .help = "ask with each file by itself"},
    {"html", VALUE_PATH, AT(html), "FILE", .help = "write a page that shows the query and results"},
    {"csv", VALUE_PATH, AT(csv), "FILE", .help = "write the results for a spreadsheet"},
    {"pictures", VALUE_CHOICE, AT(pictures), PICTURES_CHOICES, .help = PICTURES_HELP},
};
static const option_group query_options = OPTION_GROUP("Query", rows);

typedef struct {
    invocation *call;
    const query_command_values *values;
    const pvdb_collection *files; /* NULL if words or a stored object ask */
    page sheet;
    report_file csv;
    bool several; /* there is more than one answer, or could be */
    bool answered, failed;
    bool explained, advised; /* each hint is given once, however many queries there are */
} query_job;

static exit_status check_usage(const invocation *call, const query_command_values *values)
{
    if (!!values->object + !!values->text + !!call->parsed.operands.count != 1)
        return MISUSE("query needs either PATH..., --object NAME or --text WORDS");
    if (option_given(&call->parsed, "view") && !values->object)
        return MISUSE("--view needs --object");
    if (values->each && !call->parsed.operands.count)
        return MISUSE("--each needs PATH...");
    return EXIT_DONE;
}

static exit_status refuse_mixture(const pvdb_addition *question)
{
    size_t others = 0;
    const char *mesh = NULL;
    for (size_t index = 0; question->input_count > 1 && index < question->input_count; index++) {
        const char *const path = question->inputs[index].path;
        pvdb_file_type type = PVDB_FILE_ARRAY;
        if (path)
            pvdb_file_identify(&type, NULL, path);
        if (type == PVDB_FILE_MESH && !mesh)
            mesh = path;
        else
            others += type != PVDB_FILE_ARRAY;
    }
    return mesh && others
               ? MISUSE("%s: a query is one mesh, or images of one object, and %zu files "
                        "were given; --each asks with each",
                        mesh, question->input_count)
               : EXIT_DONE;
}

/* An object's name is often typed where a file belongs. */
static void suggest_object(const invocation *call, const char *name)
{
    pvdb_object *object = NULL;
    if (name && access(name, F_OK) != 0 && pvdb_object_get(&object, call->txn, name) == PVDB_OK)
        print_note("Hint: '%s' is a stored object. To ask with it, put --object before it.", name);
    pvdb_object_free(object);
}

static void explain(query_job *job, const query_answer *answer)
{
    const pvdb_results *const results = answer->results;
    if (!job->advised && pvdb_description_is_cluttered(answer->description)) {
        print_note("Hint: %s has no plain background, so the background counts too. To name the "
                   "object in it, use `identify`.",
                   query_title(answer));
        job->advised = true;
    }
    if (job->explained || results->count)
        return;
    job->explained = true;
    if (results->stats.objects == 0 && !answer->options->kind && !answer->options->where)
        print_note("The database has no %s objects. --kind any searches the other kind too.",
                   kind_word(pvdb_description_kind(answer->description)));
    call_explain_empty(job->call);
}

static void give_answer(query_job *job, const query_answer *answer)
{
    if (page_wanted(&job->sheet))
        query_page(&job->sheet, job->call, answer);
    if (job->csv.stream)
        query_results_csv(job->csv.stream, answer);
    if (job->call->json) {
        print_json(query_results_json(answer));
    } else {
        if (job->several && job->answered)
            putchar('\n');
        if (job->several)
            print_line("%s", query_title(answer));
        query_results_print(answer, !job->several, picture_protocol_choose(job->values->pictures),
                            job->call->txn);
    }
    explain(job, answer);
    job->answered = true;
}

static pvdb_query_options search_options(const query_job *job)
{
    pvdb_query_options options = job->call->query.options;
    options.brief &= !options.by_view;
    options.work = job->several ? (pvdb_work){job->call->threads, progress_go_on, NULL}
                                : call_work(job->call, "Searching", NULL);
    return options;
}

static void give_error(query_job *job, const pvdb_addition *question, const char *error)
{
    job->failed = true;
    if (job->several) {
        question_print_error(job->call, question, error);
    } else {
        print_error("%s", error);
        suggest_object(job->call, question->inputs->path);
    }
    if (job->csv.stream)
        query_failure_csv(job->csv.stream, question_title(question), error);
}

static exit_status answer_batch(void *context, const question_batch *batch)
{
    query_job *const job = context;
    const pvdb_query_options options = search_options(job);
    const pvdb_description *descriptions[QUESTION_BATCH] = {0};
    size_t count = 0;
    for (size_t index = 0; index < batch->count; index++)
        if (batch->descriptions[index])
            descriptions[count++] = batch->descriptions[index];
    pvdb_results *results[QUESTION_BATCH] = {0};
    if (count)
        REQUIRE(check(count == 1 ? pvdb_search(results, job->call->txn, *descriptions, &options)
                                 : pvdb_search_batch(results, job->call->txn, descriptions, count,
                                                     &options)));
    for (size_t index = 0, next = 0; index < batch->count; index++) {
        if (batch->errors[index] || !results[next]) {
            give_error(job, &batch->questions[index], batch->errors[index]);
            continue;
        }
        give_answer(job,
                    &(query_answer){&options, .files = &batch->questions[index],
                                    .description = descriptions[next], .results = results[next]});
        pvdb_results_free(results[next++]);
    }
    return EXIT_DONE;
}

static exit_status describe_words_or_object(pvdb_description **out, const query_job *job)
{
    invocation *const call = job->call;
    const query_command_values *const values = job->values;
    if (values->text) {
        const pvdb_work work = call_work(call, "Describing", NULL);
        REQUIRE(check(pvdb_describe_text(out, call->database->db, values->text, &work)));
        return call_read(call);
    }
    REQUIRE(call_read(call));
    return check(option_given(&call->parsed, "view")
                     ? pvdb_description_load_view(out, call->txn, values->object, values->view)
                     : pvdb_description_load(out, call->txn, values->object));
}

static exit_status ask_once(query_job *job)
{
    pvdb_description *description = NULL;
    pvdb_results *results = NULL;
    exit_status status = describe_words_or_object(&description, job);
    const pvdb_query_options options = search_options(job);
    if (status == EXIT_DONE)
        status = check(pvdb_search(&results, job->call->txn, description, &options));
    if (results)
        give_answer(job, &(query_answer){&options, NULL, job->values->text, job->values->object,
                                         job->values->view, description, results});
    call_end(job->call);
    pvdb_results_free(results);
    pvdb_description_free(description);
    return status;
}

static exit_status find_files(query_job *job)
{
    REQUIRE(questions_collect(&job->files, job->call, !job->values->each));
    job->several = job->values->each || job->files->count > 1;
    if (job->files->count > 1 && job->values->html)
        return MISUSE("--html shows one query, and there are %zu; --csv takes them all",
                      job->files->count);
    return refuse_mixture(job->files->additions);
}

static exit_status run(invocation *call, void *values)
{
    query_job job = {.call = call, .values = values};
    REQUIRE(check_usage(call, job.values));
    REQUIRE(check(connection_open(call->database, PVDB_OPEN_READ, NULL)));
    if (call->parsed.operands.count)
        REQUIRE(find_files(&job));
    exit_status status = page_open(&job.sheet, job.values->html);
    if (status == EXIT_DONE)
        status = report_file_open(&job.csv, job.values->csv, QUERY_CSV_OPENING);
    if (status == EXIT_DONE)
        status = job.files ? questions_ask(job.files, call, PVDB_PURPOSE_SEARCH, answer_batch, &job)
                           : ask_once(&job);
    if (status == EXIT_DONE && !job.answered)
        status = EXIT_FAILED;
    REQUIRE(page_close(&job.sheet, report_file_close(&job.csv, status)));
    return job.failed || (job.files && job.files->errors) ? EXIT_FAILED : EXIT_DONE;
}

const command query_command = {
    .name = "query",
    .summary = "Find the objects nearest to files, words or a stored object",
    .details = "The images in PATH..., which may be folders, are views of one object. The answer "
               "is exact, and ties go by name. Each result has the stored view that matched best, "
               "and each descriptor's distance there, in that descriptor's own units.\n"
               "To name the object in a photo with a cluttered background, use `identify`.\n",
    .example = "query coil.db photo.jpg -k 5",
    .operands = {"(PATH... | --object NAME | --text WORDS)", VALUE_PATH, 0, ANY_NUMBER},
    .groups = {{&query_options, 0}},
    .values_size = sizeof(query_command_values),
    .query_call = PVDB_FOR_SEARCH,
    .run = run,
};
