/* Prints the answer about one photo as text, JSON or CSV: the match, if any, and the candidates. */
#include "cli/commands/identify_results.h"

#include "cli/output/object.h"
#include "cli/output/report_file.h"
#include "cli/output/table.h"

#include <inttypes.h>

const char *confidence_text(double confidence)
{
    return confidence >= 0.995  ? ">99%"
           : confidence < 0.005 ? "<1%"
                                : scratch_format("%.0f%%", 100 * confidence);
}

static json_t *outline_json(const pvdb_candidate *candidate)
{
    if (!candidate->located)
        return json_null();
    json_t *const corners = json_array();
    for (size_t corner = 0; corner < COUNT_OF(candidate->outline); corner++)
        json_array_append_new(corners, json_pack("[oo]", json_number(candidate->outline[corner][0]),
                                                 json_number(candidate->outline[corner][1])));
    return corners;
}

static json_t *candidate_json(const pvdb_candidate *one)
{
    json_t *const object = json_named("name", one->name);
    json_join(object, json_pack("{so so ss so}", "confidence", json_number(one->confidence),
                                "label", json_text(one->label), "kind", kind_word(one->kind),
                                "metadata", json_verbatim(one->metadata)));
    json_join(object, json_pack("{sI so sI so}", "view", (json_int_t)one->view, "view_name",
                                json_text(one->view_name), "query_view",
                                (json_int_t)one->query_view, "outline", outline_json(one)));
    return json_join(object,
                     json_pack("{so sI so so so}", "score", json_number(one->score), "inliers",
                               (json_int_t)one->inliers, "agreement", json_number(one->agreement),
                               "distance", json_number(one->distance), "similarity",
                               json_number(one->similarity)));
}

json_t *identification_json(const pvdb_identification *answer)
{
    json_t *const results = json_array();
    for (size_t index = 0; index < answer->count; index++)
        json_array_append_new(results, candidate_json(&answer->candidates[index]));
    return json_join(json_named("match", answer->match ? answer->match->name : NULL),
                     json_pack("{so}", "results", results));
}

void candidates_print(const pvdb_identification *answer, picture_protocol pictures, pvdb_txn *txn)
{
    putchar('\n');
    table rows = {0};
    table_column(&rows, ALIGN_RIGHT, "#");
    table_column(&rows, ALIGN_LEFT, "name");
    table_column(&rows, ALIGN_RIGHT, "confidence");
    table_optional_column(&rows, "label");
    table_optional_column(&rows, "best view");
    table_column(&rows, ALIGN_RIGHT, "keypoints");
    table_optional_column(&rows, "metadata");
    for (size_t index = 0; index < answer->count; index++) {
        const pvdb_candidate *const one = &answer->candidates[index];
        table_picture(&rows, pictures, txn, one->name, one->kind, one->view);
        table_cell(&rows, "%zu", index + 1);
        table_cell(&rows, "%s", one->name);
        table_cell(&rows, "%s", confidence_text(one->confidence));
        table_cell(&rows, "%s", one->label ? one->label : "");
        table_cell(&rows, "%s", one->view_name ? one->view_name : "");
        table_cell(&rows, "%" PRIu32, one->inliers);
        table_cell(&rows, "%s", metadata_text(one->metadata));
    }
    table_end(&rows);
}

void identification_print(const char *title, const pvdb_identification *answer)
{
    if (answer->match)
        print_line("%s: %s (%s)", title, answer->match->name,
                   confidence_text(answer->match->confidence));
    else
        print_line("%s: " NO_MATCH, title);
}

static void put_confidence(FILE *stream, const pvdb_candidate *candidate)
{
    if (candidate)
        fprintf(stream, "%.4f", candidate->confidence);
    putc(',', stream);
}

void identification_csv(FILE *stream, const char *title, const pvdb_identification *answer,
                        const char *error)
{
    const pvdb_candidate *const match = answer ? answer->match : NULL;
    const pvdb_candidate *const best = answer && answer->count ? answer->candidates : NULL;
    const pvdb_candidate *const second = best && answer->count > 1 ? best + 1 : NULL;
    csv_text(stream, title, ',');
    csv_text(stream, match ? match->name : NULL, ',');
    put_confidence(stream, best);
    csv_text(stream, match ? match->label : NULL, ',');
    csv_json(stream, match ? match->metadata : NULL, ',');
    csv_text(stream, best ? best->name : NULL, ',');
    csv_text(stream, second ? second->name : NULL, ',');
    put_confidence(stream, second);
    csv_text(stream, error, '\n');
}
