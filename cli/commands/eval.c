/* pivotdb eval: how well searches find what the labels say they should. */
#include "cli/commands/eval.h"

#include "cli/commands/collecting.h"
#include "cli/output/pages/pages.h"
#include "cli/output/text.h"
#include "cli/shell/words.h"

#include <string.h>

typedef struct {
    text_list compared;
    const char *pattern, *html, *csv, *matrix, *order;
    bool identify, classes, curve;
} eval_values;

#define AT(member) offsetof(eval_values, member)

static const option protocol_rows[] = {
    {"compare", VALUE_LIST, AT(compared), "OPTIONS",
     .help = "also score with these Distance options added, as '--measure mean'; may be repeated"},
    {"identify", VALUE_NONE, AT(identify),
     .help = "score `identify` on the images: top 1, top 5, and with their objects left out"},
    {"group", VALUE_TEXT, AT(pattern), "REGEX",
     .help = "the first capture in an image's file name is the object that it shows"},
};
static const option_group protocol_options = OPTION_GROUP("Protocol", protocol_rows);

static const option report_rows[] = {
    {"classes", VALUE_NONE, AT(classes), .help = "print the scores of each class too"},
    {"curve", VALUE_NONE, AT(curve), .help = "print the precision-recall curve too"},
    {"html", VALUE_PATH, AT(html), "FILE", .help = "write a page with plots and all scores"},
    {"csv", VALUE_PATH, AT(csv), "FILE", .help = "write all scores and curves for a spreadsheet"},
    {"matrix", VALUE_PATH, AT(matrix), "FILE",
     .help = "write all distances as raw float32, for Princeton's tools"},
    {"order", VALUE_PATH, AT(order), "FILE",
     .help = "order the matrix as this .cla or CSV file of labels does (default: by name)"},
};
static const option_group report_options = OPTION_GROUP("Reports", report_rows);

typedef struct {
    evaluation outcome;
    struct {
        pvdb_query_options *items;
        size_t count;
    } settings;
    const char *order;
    FILE *matrix;
    text_list strangers; /* images of no stored object */
    bool failed;
} eval_job;

static const option_group *distance_options(void)
{
    const option_group *group = library_options(PVDB_FOR_EVALUATE).items;
    while (strcmp(group->title, "Distance") != 0)
        group++;
    return group;
}

/* The Distance options that were given outside --compare. */
static const char *first_title(const parsed_words *parsed)
{
    const option_group *const group = distance_options();
    text_list words = {0};
    for (const option *row = group->options; row < group->options + group->count; row++) {
        for (size_t index = 0; index < parsed->given.count; index++) {
            if (strcmp(parsed->given.items[index], row->name) != 0)
                continue;
            APPEND(&words, option_spelling(row->name));
            if (parsed->values.items[index])
                APPEND(&words, parsed->values.items[index]);
        }
    }
    return words.count ? texts_join(words, " ") : "default";
}

static exit_status add_compared(eval_job *job, query_values setting, const char *text)
{
    const split_line line = words_split(text);
    text_list words = {0};
    for (size_t index = 0; index < line.count; index++)
        APPEND(&words, line.items[index].text);
    parsed_words parsed;
    const option_target targets[] = {{distance_options(), &setting}, {0}};
    if (options_parse(&parsed, targets, words) || parsed.operands.count || !parsed.given.count ||
        line.open_quote)
        return MISUSE("--compare takes Distance options, as '--measure mean', not '%s'", text);
    APPEND(&job->outcome.titles, text);
    APPEND(&job->settings, setting.options);
    return check(pvdb_options_check(&setting.options));
}

static exit_status check_identify_usage(const parsed_words *parsed)
{
    if (parsed->operands.count == 0)
        return MISUSE("--identify needs images to ask with");
    for (size_t index = 0; index < parsed->given.count; index++) {
        const char *const name = parsed->given.items[index];
        const pvdb_option *row;
        if (pvdb_option_find(&row, PVDB_FOR_IDENTIFY, name) != PVDB_OK &&
            !strstr(" identify group classes csv json threads ", scratch_format(" %s ", name)))
            return MISUSE("%s cannot be used with --identify", option_spelling(name));
    }
    return EXIT_DONE;
}

static exit_status make_plan(eval_job *job, const invocation *call, const eval_values *values)
{
    const protocol asks = job->outcome.asks = call->parsed.operands.count   ? ASK_IMAGES
                                              : call->query.options.by_view ? ASK_VIEWS
                                                                            : ASK_OBJECTS;
    if (values->pattern && asks != ASK_IMAGES)
        return MISUSE("--group needs images to ask with");
    if (values->matrix && asks != ASK_OBJECTS)
        return MISUSE("--matrix holds distances between stored objects, not of images or views");
    if (values->order && !values->matrix)
        return MISUSE("--order needs --matrix");
    APPEND(&job->outcome.titles, first_title(&call->parsed));
    APPEND(&job->settings, call->query.options);
    for (size_t index = 0; index < values->compared.count; index++)
        REQUIRE(add_compared(job, call->query, values->compared.items[index]));
    return EXIT_DONE;
}

static void note_skipped(void *context, const char *subject, pvdb_status status,
                         const char *message)
{
    eval_job *const job = context;
    if (status != PVDB_NOT_FOUND)
        print_error("%s", message);
    else if (job->order)
        print_note("The matrix has no row for '%s' of %s.", subject, job->order);
    else
        APPEND(&job->strangers, subject);
    job->failed |= status != PVDB_NOT_FOUND;
}

static void write_matrix_row(void *context, const char *name, const float *distances, size_t count)
{
    (void)name;
    fwrite(distances, sizeof *distances, count, ((eval_job *)context)->matrix);
}

/* Lists the images, if there are any, and begins the snapshot. */
static exit_status prepare(pvdb_evaluate_options *out, eval_job *job, invocation *call,
                           const eval_values *values)
{
    *out = (pvdb_evaluate_options){
        job->settings.items, job->settings.count, .skipped = note_skipped,
        .matrix_row = values->matrix ? write_matrix_row : NULL, .order = values->order};
    if (job->outcome.asks == ASK_IMAGES) {
        const pvdb_collection *found;
        REQUIRE(check(connection_open(call->database, PVDB_OPEN_READ, NULL)));
        REQUIRE(collect_operands(
            &found, call,
            &(pvdb_collect_options){.group = values->pattern, .add.mode = PVDB_ADD_APPEND}));
        out->pictures = found->additions;
        out->picture_count = found->count;
        job->strangers = notes_subjects(found, PVDB_NOTE_UNMATCHED);
        job->failed = found->errors;
    }
    REQUIRE(call_read(call));
    out->work = call_work(call, "Scoring", "queries");
    out->work.context = job;
    return EXIT_DONE;
}

static exit_status score_search(eval_job *job, invocation *call, const eval_values *values,
                                const pvdb_evaluate_options *options)
{
    report_file csv = {0}, matrix = {0};
    page sheet;
    pvdb_evaluation *scores = NULL;
    exit_status status = page_open(&sheet, values->html);
    if (status == EXIT_DONE)
        status = report_file_open(&csv, values->csv, EVAL_CSV_OPENING);
    if (status == EXIT_DONE)
        status = report_file_open(&matrix, values->matrix, NULL);
    job->matrix = matrix.stream;
    if (status == EXIT_DONE)
        status = check(pvdb_evaluate(&scores, call->txn, options));
    call_end(call);
    job->outcome.scores = scores;
    if (scores && csv.stream)
        eval_write_csv(csv.stream, &job->outcome);
    if (scores && page_wanted(&sheet))
        eval_page(&sheet, call, &job->outcome);
    status = page_close(&sheet, report_file_close(&csv, report_file_close(&matrix, status)));
    for (size_t setting = 0; scores && call->json && setting < job->settings.count; setting++)
        print_json(eval_json(&job->outcome, setting));
    if (scores && !call->json)
        eval_print(&job->outcome, values->classes, values->curve);
    pvdb_evaluation_free(scores);
    return status;
}

static exit_status run(invocation *call, void *context)
{
    const eval_values *const values = context;
    eval_job job = {.order = values->order};
    pvdb_evaluate_options options;
    if (values->identify)
        REQUIRE(check_identify_usage(&call->parsed));
    REQUIRE(make_plan(&job, call, values));
    REQUIRE(prepare(&options, &job, call, values));
    const exit_status status = values->identify
                                   ? eval_identify(call, &options, values->csv, values->classes)
                                   : score_search(&job, call, values, &options);
    if (job.strangers.count)
        print_note("Left out %s of no stored object, such as %s.",
                   text_count(job.strangers.count, "file"), job.strangers.items[0]);
    return job.failed ? EXIT_FAILED : status;
}

const command eval_command = {
    .name = "eval",
    .summary = "Score `query` or `identify` against labels, or on images of stored objects",
    .details =
        "Each labelled object is the query in turn and is left out of its own results; "
        "the others with its label are relevant. Objects without a label, or outside the "
        "filters, take no part. The scores are those of the Princeton Shape Benchmark.\n"
        "With PATH..., each image is a query, and the stored object that it shows is "
        "relevant. That object is named as by `add`: by the image's folder, or by --group.\n",
    .example = "eval shapes.db --compare --rerank --classes",
    .operands = {"[PATH...]", VALUE_PATH, 0, ANY_NUMBER},
    .groups = {{&protocol_options, 0}, {&report_options, 0}},
    .query_call = PVDB_FOR_EVALUATE,
    .values_size = sizeof(eval_values),
    .run = run,
};
