/* pivotdb eval: how well searches find what the labels say they should. */
#include "cli/commands/eval.h"

#include "cli/groups.h"
#include "cli/output/pages/pages.h"
#include "cli/output/text.h"
#include "cli/shell/words.h"

enum { BY_OBJECT, BY_VIEW };

typedef struct {
    text_list compared;
    const char *pattern, *html, *csv, *matrix, *order;
    uint32_t by;
    bool classes, curve;
    search_values search;
} eval_values;

#define AT(member) offsetof(eval_values, member)

static const option protocol_rows[] = {
    {"compare", VALUE_LIST, AT(compared), "OPTIONS",
     .help = "also score with these Distance options added, as '--measure mean'; may be repeated"},
    {"by", VALUE_CHOICE, AT(by), "object|view",
     .help = "rank objects (default), or views, of which those of the query's object are relevant"},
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

static exit_status add_setting(evaluation *plan, const char *title, const search_values *search,
                               bool by_view)
{
    setting added = {.title = title};
    REQUIRE(search_options(&added.options, search));
    if (by_view && added.options.measure)
        return MISUSE("--measure compares objects, so it cannot be used with --by view");
    added.options.by_view = by_view;
    added.options.labelled_only |= plan->asks == ASK_OBJECTS;
    APPEND(&plan->settings, added);
    return EXIT_DONE;
}

static exit_status add_compared(evaluation *plan, const eval_values *values, const char *text)
{
    const split_line line = words_split(text);
    text_list words = {0};
    for (size_t index = 0; index < line.count; index++)
        APPEND(&words, line.items[index].text);
    search_values search = values->search;
    parsed_words parsed;
    const option_target targets[] = {{&distance_options, &search}, {0}};
    if (options_parse(&parsed, targets, words) || parsed.operands.count || !parsed.given.count ||
        line.open_quote)
        return MISUSE("--compare takes Distance options, as '--measure mean', not '%s'", text);
    return add_setting(plan, text, &search, values->by == BY_VIEW);
}

static const char *value_text(const option *row, const void *value)
{
    switch (row->type) {
    case VALUE_CHOICE:
        return choice_word(row->value, *(const uint32_t *)value - row->least);
    case VALUE_COUNT:
        return scratch_format("%u", *(const uint32_t *)value);
    case VALUE_NUMBER:
        return scratch_format("%g", *(const double *)value);
    default:
        return *(const char *const *)value;
    }
}

/* The Distance options that were given outside --compare. */
static const char *first_title(const parsed_words *parsed, const search_values *search)
{
    text_list words = {0};
    for (size_t index = 0; index < distance_options.count; index++) {
        const option *const row = &distance_options.options[index];
        if (!option_given(parsed, row->name))
            continue;
        APPEND(&words, option_spelling(row->name));
        if (row->type != VALUE_NONE)
            APPEND(&words, value_text(row, (const char *)search + row->offset));
    }
    return words.count ? texts_join(words, " ") : "default";
}

static exit_status make_plan(evaluation *out, invocation *call, const eval_values *values)
{
    const bool by_view = values->by == BY_VIEW;
    *out = (evaluation){.asks = call->parsed.operands.count ? ASK_IMAGES
                                : by_view                   ? ASK_VIEWS
                                                            : ASK_OBJECTS};
    if (values->pattern && out->asks != ASK_IMAGES)
        return MISUSE("--group needs images to ask with");
    if (values->matrix && out->asks != ASK_OBJECTS)
        return MISUSE("--matrix holds distances between stored objects, not of images or views");
    if (values->order && !values->matrix)
        return MISUSE("--order needs --matrix");
    REQUIRE(
        add_setting(out, first_title(&call->parsed, &values->search), &values->search, by_view));
    for (size_t index = 0; index < values->compared.count; index++)
        REQUIRE(add_compared(out, values, values->compared.items[index]));
    REQUIRE(out->asks == ASK_IMAGES ? eval_list_images(out, call, values->pattern)
                                    : eval_list_stored(out, call));
    if (values->matrix && out->mixed_kinds)
        return MISUSE(
            "--matrix needs --kind, since there are both photographed objects and meshes");
    return values->order ? eval_order_by(out, values->order) : EXIT_DONE;
}

static exit_status run(invocation *call, void *context)
{
    const eval_values *const values = context;
    evaluation plan;
    REQUIRE(make_plan(&plan, call, values));
    report_file csv = {0}, matrix = {0};
    page sheet;
    exit_status status = page_open(&sheet, values->html);
    if (status == EXIT_DONE)
        status = report_file_open(&csv, values->csv, EVAL_CSV_OPENING);
    if (status == EXIT_DONE)
        status = report_file_open(&matrix, values->matrix, NULL);
    if (status == EXIT_DONE)
        status = eval_run(&plan, call, matrix.stream);
    const bool scored = status == EXIT_DONE;
    if (scored && csv.stream)
        eval_write_csv(csv.stream, &plan);
    if (scored && page_wanted(&sheet))
        eval_page(&sheet, call, &plan);
    status = page_close(&sheet, report_file_close(&csv, report_file_close(&matrix, status)));
    if (scored && call->json)
        eval_print_json(&plan);
    else if (scored)
        eval_print(&plan, values->classes, values->curve);
    return plan.failures ? EXIT_FAILED : status;
}

const command eval_command = {
    .name = "eval",
    .summary = "Score the search against the stored labels, or on images of stored objects",
    .details =
        "Each labelled object is the query in turn and is left out of its own results; "
        "the others with its label are relevant. Objects without a label, or outside the "
        "filters, take no part. The scores are those of the Princeton Shape Benchmark.\n"
        "With PATH..., each image is a query, and the stored object that it shows is "
        "relevant. That object is named as by `add`: by the image's folder, or by --group.\n",
    .example = "eval shapes.db --compare --rerank --classes",
    .operands = {"[PATH...]", VALUE_PATH, 0, ANY_NUMBER},
    .groups = {{&protocol_options, 0},
               {&report_options, 0},
               {&distance_options, AT(search)},
               {&scope_options, AT(search)}},
    .values_size = sizeof(eval_values),
    .run = run,
};
