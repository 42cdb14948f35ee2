/* The page of `query`: the query beside its matches, with the views that matched and each
 * descriptor's distance. */
#include "cli/commands/questions.h"
#include "cli/output/object.h"
#include "cli/output/pages/pages.h"
#include "cli/output/text.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_CARDS = 200, MAX_STRIP = 12 };

typedef struct {
    page *out;
    pvdb_txn *txn;
    const query_answer *answer;
    double *greatest; /* distance in each descriptor, among the cards */
    /* Views played no part in the ranking. The closest pair then often shows little of the shape.
     */
    bool by_shape;
    bool insets; /* it is worth showing which of the query's views each match is closest to */
} query_sheet;

/* For a database without sources, a description does not keep its files either. */
static pvdb_bytes query_picture(const query_sheet *self, uint32_t view)
{
    const query_answer *const answer = self->answer;
    if (answer->object)
        return stored_picture(self->txn, answer->object, answer->first_view + view);
    pvdb_bytes file;
    if (pvdb_description_source(&file, answer->description, view) == PVDB_OK)
        return file;
    return pvdb_description_kind(answer->description) == PVDB_KIND_PHOTO
               ? question_picture(answer->files, view)
               : (pvdb_bytes){0};
}

static void write_query(const query_sheet *self)
{
    page *const out = self->out;
    const pvdb_results *const results = self->answer->results;
    const uint32_t views = pvdb_description_views(self->answer->description);
    const uint32_t lead = results->count && !self->by_shape ? results->matches->query_view : 0;
    const pvdb_bytes picture = query_picture(self, lead);
    html(out, "<aside><h2>Query <span>%s</span></h2><div class=\"panel\">\n",
         text_count(views, "view"));
    if (pvdb_description_kind(self->answer->description) != PVDB_KIND_VECTORS)
        page_picture(out, picture, PICTURE_LARGE, "the query");
    if (views > 1 && picture.size) {
        const uint32_t shown = MIN(views, MAX_STRIP);
        html(out, "<div class=\"strip\">");
        for (uint32_t place = 0; place < shown; place++)
            page_picture(out, query_picture(self, place * views / shown), PICTURE_SMALL,
                         "a view of the query");
        html(out, "</div>");
    }
    html(out, "<dl>");
    page_fact(out, "Measure", query_measure_text(self->answer));
    page_fact(out, "Weights", query_weights_text(results, ", "));
    page_fact(out, "Searched",
              scratch_format("%s in %.2f ms", text_count(results->stats.objects, "object"),
                             results->stats.milliseconds));
    page_fact(out, "Computed", text_count(results->stats.distances, "full distance"));
    html(out, "</dl></div></aside>\n");
}

static void write_bars(const query_sheet *self, const double *distances)
{
    const pvdb_results *const results = self->answer->results;
    html(self->out, "<div class=\"bars\">");
    for (size_t part = 0; part < results->descriptor_count; part++)
        html(self->out, "<span>%s</span><i style=\"width:%.0f%%\"></i><span>%.2f</span>",
             results->descriptors[part],
             distances[part] > 0 ? 100 * distances[part] / self->greatest[part] : 0,
             distances[part]);
    html(self->out, "</div>");
}

static void write_card(const query_sheet *self, size_t index)
{
    page *const out = self->out;
    const pvdb_match *const match = &self->answer->results->matches[index];
    const pvdb_bytes picture =
        self->by_shape || self->answer->text
            ? object_picture(self->txn, match->name, match->kind, match->view)
            : stored_picture(self->txn, match->name, match->view);
    html(out, "<article class=\"card\"><span class=\"badge\">%zu</span>", index + 1);
    if (match->kind == PVDB_KIND_VECTORS)
        html(out, "<span class=\"picture missing\">vectors</span>");
    else
        page_picture(out, picture, PICTURE_LARGE, match->name);
    if (picture.size && self->insets) {
        html(out, "<span class=\"inset\">");
        page_picture(out, query_picture(self, match->query_view), PICTURE_SMALL,
                     "the view of the query that it matches");
        html(out, "</span>");
    }
    html(out, "<div class=\"text\"><h3>%s</h3>", match->name);
    if (match->view_name && !self->by_shape)
        html(out, "<small>%s</small>", match->view_name);
    html(out, "<small>%s</small><small>%s</small>", dimensions_text(match->kind, match->dimensions),
         metadata_text(match->metadata));
    html(out, "<div class=\"line\"><b>%.3f</b>", match->distance);
    page_chip(out, match->label);
    html(out, "</div>");
    if (match->descriptor_distances)
        write_bars(self, match->descriptor_distances);
    html(out, "</div></article>\n");
}

static void write_rest(page *out, const pvdb_results *results)
{
    html(out,
         "<details><summary>%s</summary><div class=\"panel scroll\"><table>\n<tr><th>#"
         "<th class=\"left\">Name<th class=\"left\">Label<th class=\"left\">View<th>Distance\n",
         text_count(results->count - MAX_CARDS, "further result"));
    for (size_t index = MAX_CARDS; index < results->count; index++) {
        const pvdb_match *const match = &results->matches[index];
        html(out,
             "<tr><td>%zu<td class=\"left\">%s<td class=\"left\">%s<td class=\"left\">%s<td>%.4f\n",
             index + 1, match->name, match->label ? match->label : "",
             match->view_name ? match->view_name : "", match->distance);
    }
    html(out, "</table></div></details>\n");
}

static const char *title_of(const query_answer *answer)
{
    if (!answer->files)
        return query_title(answer);
    const char *const first = text_last_part(query_title(answer));
    const size_t more = answer->files->input_count - 1;
    return more ? scratch_format("%s and %zu more", first, more) : first;
}

/* A result lists the descriptors of views first. */
static bool is_ranked_by_shape(const pvdb_results *results, pvdb_txn *txn)
{
    pvdb_info *info;
    if (pvdb_info_get(&info, txn) != PVDB_OK)
        return false;
    bool by_views = false;
    for (size_t index = 0; index < info->descriptor_count; index++)
        by_views |= !info->descriptors[index].shape &&
                    strcmp(info->descriptors[index].name, results->descriptors[0]) == 0;
    pvdb_info_free(info);
    return !by_views;
}

void query_page(page *out, const invocation *call, const query_answer *answer)
{
    const pvdb_results *const results = answer->results;
    const size_t cards = MIN(results->count, MAX_CARDS);
    const bool explained = cards && results->matches->descriptor_distances;
    const bool by_shape = is_ranked_by_shape(results, call->txn);
    const query_sheet self = {
        out,
        call->txn,
        answer,
        scratch_array(results->descriptor_count, sizeof(double)),
        by_shape,
        .insets = explained && !by_shape && pvdb_description_views(answer->description) > 1};
    for (size_t index = 0; explained && index < cards; index++)
        for (size_t part = 0; part < results->descriptor_count; part++)
            self.greatest[part] =
                fmax(self.greatest[part], results->matches[index].descriptor_distances[part]);

    page_begin(out, "query", scratch_format("Nearest to %s", title_of(answer)),
               call->database->path);
    html(out, "<div class=\"split\">\n");
    write_query(&self);
    html(out, "<section><h2>%s <span>%s</span></h2><div class=\"cards\">\n",
         cards ? text_count(results->count, "result") : "No match",
         self.insets ? "each by its best view, with the query's matching view inset"
         : explained ? "shorter bars are nearer"
                     : "");
    for (size_t index = 0; index < cards; index++)
        write_card(&self, index);
    html(out, "</div>\n");
    if (results->count > cards)
        write_rest(out, results);
    html(out, "</section></div>\n");
    page_end(out);
}
