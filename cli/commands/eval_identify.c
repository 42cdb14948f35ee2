/* pivotdb eval --identify: the scores of `identify`, as a table, JSON and CSV. */
#include "cli/commands/eval.h"
#include "cli/output/report_file.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

#include <inttypes.h>
#include <math.h>

#define CSV_OPENING CSV_MARK "class,queries,absent,"
#define AT(member) offsetof(pvdb_identify_scores, member)

/* Each score is one count as a share of another. */
static const struct {
    const char *key, *title;
    size_t count, of;
} SCORES[] = {
    {"top_1", "top 1", AT(top_1), AT(stored)},
    {"top_5", "top 5", AT(top_5), AT(stored)},
    {"named", "named", AT(named), AT(stored)},
    {"misnamed", "misnamed", AT(misnamed), AT(stored)},
    {"absent_named", "named if absent", AT(absent_named), AT(absent)},
};

/* NaN if there were no such pictures. */
static double share(const pvdb_identify_scores *scores, size_t row)
{
    const uint64_t count = *(const uint64_t *)((const char *)scores + SCORES[row].count);
    const uint64_t of = *(const uint64_t *)((const char *)scores + SCORES[row].of);
    return of ? (double)count / (double)of : NAN;
}

static json_t *scores_json(const pvdb_identify_scores *scores)
{
    json_t *const object = json_pack("{sI sI}", "queries", (json_int_t)scores->stored, "absent",
                                     (json_int_t)scores->absent);
    for (size_t row = 0; row < COUNT_OF(SCORES); row++)
        json_object_set_new(object, SCORES[row].key, json_number(share(scores, row)));
    return object;
}

static json_t *evaluation_json(const pvdb_identify_evaluation *all)
{
    json_t *const classes = json_array();
    for (size_t index = 0; index < all->class_count; index++)
        json_array_append_new(classes, json_join(json_named("class", all->classes[index]),
                                                 scores_json(&all->by_class[index])));
    json_t *const line = json_join(json_named("setting", "identify"), scores_json(&all->overall));
    json_object_set_new(line, "classes", classes);
    return line;
}

static void put_cells(table *out, const char *title, const pvdb_identify_scores *scores)
{
    table_cell(out, "%s", title);
    table_cell(out, "%" PRIu64, scores->stored);
    for (size_t row = 0; row < COUNT_OF(SCORES); row++)
        table_cell(out, isnan(share(scores, row)) ? "-" : "%.1f", 100 * share(scores, row));
}

static void print_evaluation(const pvdb_identify_evaluation *all, bool classes)
{
    table rows = {0};
    table_column(&rows, ALIGN_LEFT, "object");
    table_column(&rows, ALIGN_RIGHT, "images");
    for (size_t row = 0; row < COUNT_OF(SCORES); row++)
        table_column(&rows, ALIGN_RIGHT, SCORES[row].title);
    for (size_t index = 0; classes && index < all->class_count; index++)
        put_cells(&rows, all->classes[index], &all->by_class[index]);
    put_cells(&rows, "all", &all->overall);
    table_end(&rows);
    putchar('\n');
    const uint64_t strangers = all->overall.absent - all->overall.stored;
    print_line("Percentages. %s of stored objects, each asked again with its object left out%s.",
               text_count(all->overall.stored, "image"),
               strangers ? scratch_format(", and %" PRIu64 " of others", strangers) : "");
}

static void write_row(FILE *stream, const char *title, const pvdb_identify_scores *scores)
{
    csv_text(stream, title, ',');
    fprintf(stream, "%" PRIu64 ",%" PRIu64, scores->stored, scores->absent);
    for (size_t row = 0; row < COUNT_OF(SCORES); row++)
        fprintf(stream, isnan(share(scores, row)) ? "," : ",%.6f", share(scores, row));
    putc('\n', stream);
}

static void write_csv(FILE *stream, const pvdb_identify_evaluation *all)
{
    for (size_t row = 0; row < COUNT_OF(SCORES); row++)
        fprintf(stream, "%s%c", SCORES[row].key, row + 1 < COUNT_OF(SCORES) ? ',' : '\n');
    write_row(stream, "", &all->overall);
    for (size_t index = 0; index < all->class_count; index++)
        write_row(stream, all->classes[index], &all->by_class[index]);
}

exit_status eval_identify(invocation *call, const pvdb_evaluate_options *options,
                          const char *csv_path, bool classes)
{
    report_file csv;
    pvdb_identify_evaluation *all;
    REQUIRE(report_file_open(&csv, csv_path, CSV_OPENING));
    exit_status status = check(pvdb_evaluate_identify(&all, call->txn, options));
    call_end(call);
    if (all && csv.stream)
        write_csv(csv.stream, all);
    status = report_file_close(&csv, status);
    if (all && call->json)
        print_json(evaluation_json(all));
    else if (all)
        print_evaluation(all, classes);
    pvdb_identify_evaluation_free(all);
    return status;
}
