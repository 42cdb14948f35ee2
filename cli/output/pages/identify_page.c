/* The page of `identify`: each photo with an outline around what was found, beside its candidates.
 * It is written as the answers come. */
#include "cli/commands/identify_results.h"
#include "cli/commands/questions.h"
#include "cli/output/object.h"
#include "cli/output/pages/pages.h"
#include "cli/output/text.h"

#include <sys/param.h>

enum { MAX_PHOTOS = 200, MAX_CANDIDATES = 5 };

void identify_page_begin(identify_sheet *self, const invocation *call,
                         const pvdb_collection *photos)
{
    page_begin(&self->out, "identify",
               photos->count == 1 ? text_last_part(question_title(photos->additions))
                                  : "What the photos show",
               call->database->path);
}

/* The drawing is stretched over the photo, so its coordinates are percentages of that. */
static void write_photo(page *out, const pvdb_addition *question, const pvdb_identification *answer)
{
    const pvdb_candidate *const match = answer->match;
    html(out, "<figure class=\"photo\">");
    page_picture(out, question_picture(question, match ? match->query_view : 0), PICTURE_PHOTO,
                 question_title(question));
    if (match && match->located) {
        html(out, "<svg role=\"img\" aria-label=\"where it was found\" viewBox=\"0 0 100 100\" "
                  "preserveAspectRatio=\"none\"><polygon points=\"");
        for (size_t corner = 0; corner < COUNT_OF(match->outline); corner++)
            html(out, "%.1f,%.1f ", 100 * match->outline[corner][0],
                 100 * match->outline[corner][1]);
        html(out, "\"/></svg>");
    }
    html(out, "</figure>");
}

static void write_candidate(page *out, pvdb_txn *txn, const pvdb_candidate *one, bool is_match)
{
    html(out, "<article class=\"card%s\">", is_match ? " marked" : "");
    page_picture(out, object_picture(txn, one->name, one->kind, one->view),
                 is_match ? PICTURE_LARGE : PICTURE_MEDIUM, one->name);
    html(out, "<div class=\"text\"><h3>%s</h3><div class=\"line\"><b>%s</b>", one->name,
         confidence_text(one->confidence));
    page_chip(out, one->label);
    html(out, "</div><small>%s</small><small>%s</small></div></article>\n",
         one->inliers ? text_count(one->inliers, "keypoint") : "", metadata_text(one->metadata));
}

void identify_page_answer(identify_sheet *self, pvdb_txn *txn, const pvdb_addition *question,
                          const pvdb_identification *answer, const char *error)
{
    page *const out = &self->out;
    const pvdb_candidate *const match = answer ? answer->match : NULL;
    const char *const verdict = match ? match->name : answer ? NO_MATCH : error;
    if (self->answers++ == MAX_PHOTOS)
        html(out, "<div class=\"panel scroll\"><table>\n<tr><th class=\"left\">Further photos"
                  "<th class=\"left\">Answer<th>Confidence\n");
    if (self->answers > MAX_PHOTOS) {
        html(out, "<tr><td class=\"left\">%s<td class=\"left\">%s<td>%s\n",
             question_title(question), verdict, match ? confidence_text(match->confidence) : "");
        return;
    }
    html(out, "<section class=\"answer\"><h2>%s <span>%s</span></h2>", answer ? verdict : "error",
         answer ? question_title(question) : error);
    if (answer) {
        html(out, "<div class=\"split wide\">");
        write_photo(out, question, answer);
        html(out, "<div class=\"cards dense\">\n");
        for (size_t index = 0; index < MIN(answer->count, MAX_CANDIDATES); index++)
            write_candidate(out, txn, &answer->candidates[index], match && index == 0);
        html(out, "</div></div>");
    }
    html(out, "</section>\n");
}

void identify_page_end(identify_sheet *self, const char *summary)
{
    if (self->answers > MAX_PHOTOS)
        html(&self->out, "</table></div>\n");
    if (*summary)
        html(&self->out, "<p class=\"summary\">%s</p>\n", summary);
    page_end(&self->out);
}
