/* Prints the answer to a query as a table, JSON or CSV: its matches, the measure behind them, and
 * what the search cost. */
#include "cli/commands/query_results.h"

#include "cli/commands/questions.h"
#include "cli/output/object.h"
#include "cli/output/report_file.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

static const char *measure_of(const query_answer *answer)
{
    return answer->options->by_view
               ? "view"
               : choice_word("default|hausdorff|directed|mean", answer->results->measure);
}

const char *query_title(const query_answer *answer)
{
    return answer->files  ? question_title(answer->files)
           : answer->text ? answer->text
                          : answer->object;
}

static json_t *by_descriptor(const pvdb_results *results, const double *numbers)
{
    json_t *const object = json_object();
    for (size_t index = 0; index < results->descriptor_count; index++)
        json_object_set_new(object, results->descriptors[index], json_number(numbers[index]));
    return object;
}

static json_t *part_json(const pvdb_part *part)
{
    return json_pack("{sI sI s[ooo] so}", "number", (json_int_t)part->number, "copies",
                     (json_int_t)part->copies, "centre", json_number(part->centre[0]),
                     json_number(part->centre[1]), json_number(part->centre[2]), "dimensions",
                     dimensions_json(PVDB_KIND_MESH, part->dimensions));
}

static const char *part_text(const pvdb_part *part)
{
    return part->number
               ? scratch_format("%u of body %u, at %.4g, %.4g, %.4g", part->copies, part->number,
                                part->centre[0], part->centre[1], part->centre[2])
               : "";
}

static json_t *match_json(const pvdb_results *results, const pvdb_match *match)
{
    json_t *const object =
        json_join(json_named("name", match->name),
                  json_pack("{so so ss}", "distance", json_number(match->distance), "label",
                            json_text(match->label), "kind", kind_word(match->kind)));
    json_join(object, json_pack("{so so so}", "source", json_text(match->source), "metadata",
                                json_verbatim(match->metadata), "dimensions",
                                dimensions_json(match->kind, match->dimensions)));
    if (match->part.number)
        json_object_set_new(object, "part", part_json(&match->part));
    if (match->view_name)
        json_join(object, json_pack("{sI so sI}", "view", (json_int_t)match->view, "view_name",
                                    json_text(match->view_name), "query_view",
                                    (json_int_t)match->query_view));
    if (match->descriptor_distances)
        json_object_set_new(object, "descriptors",
                            by_descriptor(results, match->descriptor_distances));
    return object;
}

json_t *query_results_json(const query_answer *answer)
{
    const pvdb_results *const results = answer->results;
    const pvdb_stats *const stats = &results->stats;
    json_t *const matches = json_array();
    for (size_t index = 0; index < results->count; index++)
        json_array_append_new(matches, match_json(results, &results->matches[index]));
    json_t *const asked = answer->files
                              ? question_json(answer->files)
                              : json_named(answer->text ? "text" : "object", query_title(answer));
    json_object_set_new(asked, "exact", json_boolean(results->exact));
    return json_join(
        asked,
        json_pack("{so ss so s{sI sI sI sI so}}", "results", matches, "measure", measure_of(answer),
                  "weights", by_descriptor(results, results->weights), "stats", "objects",
                  (json_int_t)stats->objects, "sketched", (json_int_t)stats->sketched, "compared",
                  (json_int_t)stats->compared, "distances", (json_int_t)stats->distances, "ms",
                  json_number(stats->milliseconds)));
}

void query_results_csv(FILE *stream, const query_answer *answer)
{
    for (size_t index = 0; index < answer->results->count; index++) {
        const pvdb_match *const match = &answer->results->matches[index];
        csv_text(stream, query_title(answer), ',');
        fprintf(stream, "%zu,", index + 1);
        csv_text(stream, match->name, ',');
        fprintf(stream, "%.9g,", match->distance);
        csv_text(stream, match->label, ',');
        csv_text(stream, kind_word(match->kind), ',');
        csv_text(stream, match->view_name, ',');
        for (size_t axis = 0; axis < COUNT_OF(match->dimensions); axis++)
            fprintf(stream, match->kind == PVDB_KIND_MESH ? "%.6g," : ",", match->dimensions[axis]);
        csv_json(stream, match->metadata, ',');
        putc('\n', stream);
    }
    if (answer->results->count == 0)
        query_failure_csv(stream, query_title(answer), NULL);
}

void query_failure_csv(FILE *stream, const char *query, const char *message)
{
    csv_text(stream, query, ',');
    fputs(",,,,,,,,,,", stream);
    csv_text(stream, message, '\n');
}

static void print_matches(const pvdb_results *results, picture_protocol pictures, pvdb_txn *txn)
{
    const size_t parts = results->matches->descriptor_distances ? results->descriptor_count : 0;
    table matches = {0};
    table_column(&matches, ALIGN_RIGHT, "#");
    table_column(&matches, ALIGN_LEFT, "name");
    table_column(&matches, ALIGN_RIGHT, "distance");
    table_optional_column(&matches, "label");
    table_optional_column(&matches, "dimensions");
    table_optional_column(&matches, "holds");
    table_optional_column(&matches, "best view");
    for (size_t part = 0; part < parts; part++)
        table_column(&matches, ALIGN_RIGHT, results->descriptors[part]);
    table_optional_column(&matches, "metadata");
    for (size_t index = 0; index < results->count; index++) {
        const pvdb_match *const match = &results->matches[index];
        table_picture(&matches, pictures, txn, match->name, match->kind, match->view);
        table_cell(&matches, "%zu", index + 1);
        table_cell(&matches, "%s", match->name);
        table_cell(&matches, "%.4f", match->distance);
        table_cell(&matches, "%s", match->label ? match->label : "");
        table_cell(&matches, "%s", dimensions_text(match->kind, match->dimensions));
        table_cell(&matches, "%s", part_text(&match->part));
        table_cell(&matches, "%s", match->view_name ? match->view_name : "");
        for (size_t part = 0; part < parts; part++)
            table_cell(&matches, "%.2f", match->descriptor_distances[part]);
        table_cell(&matches, "%s", metadata_text(match->metadata));
    }
    table_end(&matches);
}

const char *query_weights_text(const pvdb_results *results, const char *separator)
{
    text_list terms = {0};
    for (size_t index = 0; index < results->descriptor_count; index++)
        APPEND(&terms,
               scratch_format("%s=%.3g", results->descriptors[index], results->weights[index]));
    return texts_join(terms, separator);
}

const char *query_measure_text(const query_answer *answer)
{
    return scratch_format("%s%s%s%s%s", measure_of(answer),
                          answer->options->same_size ? ", plus the difference in size" : "",
                          answer->options->pivots_only ? ", pivots only" : "",
                          answer->options->rerank ? ", re-ranked" : "",
                          answer->results->exact ? "" : ", approximate");
}

void query_results_print(const query_answer *answer, bool with_costs, picture_protocol pictures,
                         pvdb_txn *txn)
{
    const pvdb_results *const results = answer->results;
    if (results->count)
        print_matches(results, pictures, txn);
    else
        print_line("No match.");
    if (!with_costs)
        return;
    putchar('\n');
    print_line("Measure: %s. Weights: %s.", query_measure_text(answer),
               query_weights_text(results, ","));
    print_line("Searched %s in %.2f ms, with %s.", text_count(results->stats.objects, "object"),
               results->stats.milliseconds, text_count(results->stats.distances, "full distance"));
}
