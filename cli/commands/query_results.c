/* Printing matches, the measure behind them, and what the search cost. */
#include "cli/commands/query_results.h"

#include "cli/groups.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

static const char *measure_of(const query_answer *answer)
{
    return answer->options->by_view ? "view" : measure_word(answer->results->measure);
}

static json_t *by_descriptor(const pvdb_results *results, const double *numbers)
{
    json_t *const object = json_object();
    for (size_t index = 0; index < results->descriptor_count; index++)
        json_object_set_new(object, results->descriptors[index], json_number(numbers[index]));
    return object;
}

static json_t *match_json(const pvdb_results *results, const pvdb_match *match)
{
    json_t *const object =
        json_join(json_named("name", match->name),
                  json_pack("{so so ss}", "distance", json_number(match->distance), "label",
                            json_text(match->label), "kind", kind_word(match->kind)));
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
    return json_pack("{so ss so s{sI sI sI sI so}}", "results", matches, "measure",
                     measure_of(answer), "weights", by_descriptor(results, results->weights),
                     "stats", "objects", (json_int_t)stats->objects, "sketched",
                     (json_int_t)stats->sketched, "compared", (json_int_t)stats->compared,
                     "distances", (json_int_t)stats->distances, "ms",
                     json_number(stats->milliseconds));
}

static void print_matches(const pvdb_results *results)
{
    bool labelled = false;
    for (size_t index = 0; index < results->count; index++)
        labelled |= results->matches[index].label != NULL;
    const bool has_views = results->matches->view_name != NULL;
    const size_t parts = results->matches->descriptor_distances ? results->descriptor_count : 0;
    table matches = {0};
    table_column(&matches, ALIGN_RIGHT, "#");
    table_column(&matches, ALIGN_LEFT, "name");
    table_column(&matches, ALIGN_RIGHT, "distance");
    if (labelled)
        table_column(&matches, ALIGN_LEFT, "label");
    if (has_views)
        table_column(&matches, ALIGN_LEFT, "best view");
    for (size_t part = 0; part < parts; part++)
        table_column(&matches, ALIGN_RIGHT, results->descriptors[part]);
    for (size_t index = 0; index < results->count; index++) {
        const pvdb_match *const match = &results->matches[index];
        table_cell(&matches, "%zu", index + 1);
        table_cell(&matches, "%s", match->name);
        table_cell(&matches, "%.4f", match->distance);
        if (labelled)
            table_cell(&matches, "%s", match->label ? match->label : "");
        if (has_views)
            table_cell(&matches, "%s", match->view_name);
        for (size_t part = 0; part < parts; part++)
            table_cell(&matches, "%.2f", match->descriptor_distances[part]);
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
    return scratch_format("%s%s%s", measure_of(answer),
                          answer->options->pivots_only ? ", pivots only" : "",
                          answer->options->rerank ? ", re-ranked" : "");
}

void query_results_print(const query_answer *answer)
{
    const pvdb_results *const results = answer->results;
    if (results->count)
        print_matches(results);
    else
        print_line("No match.");
    putchar('\n');
    print_line("Measure: %s. Weights: %s.", query_measure_text(answer),
               query_weights_text(results, ","));
    print_line("Searched %s in %.2f ms, with %s.", text_count(results->stats.objects, "object"),
               results->stats.milliseconds, text_count(results->stats.distances, "full distance"));
}
