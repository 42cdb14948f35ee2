/* pivotdb identify: which stored object each photo shows, if any. */
#include "cli/commands/identify_results.h"
#include "cli/commands/questions.h"
#include "cli/output/pages/pages.h"
#include "cli/output/progress.h"
#include "cli/output/text.h"

typedef struct {
    const char *html, *csv;
    picture_protocol pictures;
    bool together;
} identify_values;

#define AT(member) offsetof(identify_values, member)

static const option rows[] = {
    {"together", VALUE_NONE, AT(together),
     .help = "all the photos show one object; give one answer"},
    {"html", VALUE_PATH, AT(html), "FILE",
     .help = "write a page that shows where each object was found"},
    {"csv", VALUE_PATH, AT(csv), "FILE", .help = "write a row for each photo, for a spreadsheet"},
    {"pictures", VALUE_CHOICE, AT(pictures), PICTURES_CHOICES, .help = PICTURES_HELP},
};
static const option_group options = OPTION_GROUP("Options", rows);

typedef struct {
    invocation *call;
    identify_sheet sheet;
    report_file csv;
    picture_protocol pictures;
    bool in_full; /* the candidates are printed too */
    size_t matched, unmatched, failed;
    bool explained;
} identify_job;

/* `answer` is NULL if there is an error. */
static void give_answer(identify_job *job, const pvdb_addition *question,
                        const pvdb_identification *answer, const char *error)
{
    const invocation *const call = job->call;
    const size_t mark = scratch_mark();
    const char *const title = question_title(question);
    if (page_wanted(&job->sheet.out))
        identify_page_answer(&job->sheet, call->txn, question, answer, error);
    if (job->csv.stream)
        identification_csv(job->csv.stream, title, answer, error);
    if (!answer) {
        question_print_error(call, question, error);
    } else if (call->json) {
        print_json(json_join(question_json(question), identification_json(answer)));
    } else {
        if (job->in_full && job->matched + job->unmatched)
            putchar('\n');
        const size_t more = question->input_count - 1;
        identification_print(more ? scratch_format("%s and %zu more", title, more) : title, answer);
        if (job->in_full && answer->count)
            candidates_print(answer, job->pictures, call->txn);
    }
    if (answer && answer->count == 0 && !job->explained) {
        call_explain_empty(call);
        job->explained = true;
    }
    ++*(!answer ? &job->failed : answer->match ? &job->matched : &job->unmatched);
    scratch_release(mark);
}

/* A mesh among the files fails by itself, as a bad file does. */
static const char *error_of(const question_batch *batch, size_t index,
                            const pvdb_description *described)
{
    if (batch->errors[index] || pvdb_description_kind(described) == PVDB_KIND_PHOTO)
        return batch->errors[index];
    return scratch_format("%s: this is no picture; `query` takes meshes and vectors",
                          question_title(&batch->questions[index]));
}

static exit_status answer_batch(void *context, const question_batch *batch)
{
    identify_job *const job = context;
    const char *errors[QUESTION_BATCH];
    const pvdb_description *pictures[QUESTION_BATCH];
    size_t count = 0;
    for (size_t index = 0; index < batch->count; index++)
        if (!(errors[index] = error_of(batch, index, batch->descriptions[index])))
            pictures[count++] = batch->descriptions[index];
    pvdb_query_options how = job->call->query.options;
    how.work = (pvdb_work){job->call->threads, progress_go_on, NULL};
    pvdb_identification *answers[QUESTION_BATCH];
    if (count)
        REQUIRE(check(count == 1
                          ? pvdb_identify(answers, job->call->txn, *pictures, &how)
                          : pvdb_identify_batch(answers, job->call->txn, pictures, count, &how)));
    for (size_t index = 0, next = 0; index < batch->count; index++) {
        pvdb_identification *const answer = errors[index] ? NULL : answers[next++];
        give_answer(job, &batch->questions[index], answer, errors[index]);
        pvdb_identification_free(answer);
    }
    return EXIT_DONE;
}

static const char *summary(const identify_job *job)
{
    return scratch_format("%s: %zu identified, %zu " NO_MATCH "%s.",
                          text_count(job->matched + job->unmatched + job->failed, "photo"),
                          job->matched, job->unmatched,
                          job->failed ? scratch_format(", %zu failed", job->failed) : "");
}

static exit_status run(invocation *call, void *context)
{
    const identify_values *const values = context;
    const pvdb_collection *photos;
    REQUIRE(questions_collect(&photos, call, values->together));
    identify_job job = {call, .pictures = picture_protocol_choose(values->pictures),
                        .in_full = photos->count == 1 || option_given(&call->parsed, "k")};
    exit_status status = page_open(&job.sheet.out, values->html);
    if (status == EXIT_DONE)
        status = report_file_open(&job.csv, values->csv, IDENTIFY_CSV_OPENING);
    if (status == EXIT_DONE && page_wanted(&job.sheet.out))
        identify_page_begin(&job.sheet, call, photos);
    if (status == EXIT_DONE)
        status = questions_ask(photos, call, PVDB_PURPOSE_IDENTIFY, answer_batch, &job);
    if (status == EXIT_DONE && page_wanted(&job.sheet.out))
        identify_page_end(&job.sheet, photos->count > 1 ? summary(&job) : "");
    REQUIRE(page_close(&job.sheet.out, report_file_close(&job.csv, status)));
    if (!call->json && photos->count > 1) {
        putchar('\n');
        print_line("%s", summary(&job));
    }
    return job.failed || photos->errors ? EXIT_FAILED : EXIT_DONE;
}

const command identify_command = {
    .name = "identify",
    .summary = "Name the object in each photo, or say that it is not there",
    .details =
        "Each photo in PATH..., which may be folders, is answered by itself: with a name and "
        "the probability that it is right, or with \"" NO_MATCH "\". The background may be "
        "cluttered, and the object turned, small or partly hidden.\n"
        "A bad file gets its own error, and the others their answers.\n",
    .example = "identify shop.db photos/ --csv answers.csv",
    .operands = {"PATH...", VALUE_PATH, 1, ANY_NUMBER},
    .groups = {{&options, 0}},
    .values_size = sizeof(identify_values),
    .query_call = PVDB_FOR_IDENTIFY,
    .run = run,
};
