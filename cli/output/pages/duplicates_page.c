/* Each group of duplicates, side by side. */
#include "cli/commands/duplicates.h"
#include "cli/output/pages/pages.h"
#include "cli/output/text.h"

#include <sys/param.h>

enum { MAX_CARDS = 600, GROUP_CARDS = 21 };

static void write_card(page *out, pvdb_txn *txn, member_list list, size_t place)
{
    const pvdb_duplicate *const member = &list.entries[place];
    html(out, "<article class=\"card\">");
    page_picture(out, stored_picture(txn, member->name, 0), PICTURE_LARGE, member->name);
    html(out, "<div class=\"text\"><h3>%s</h3>", member->name);
    if (place || list.are_variants)
        html(out, "<div class=\"line\"><b>%.3f</b></div>", member->distance);
    const text_list relations = duplicate_relations(list, place);
    for (size_t index = 0; index < relations.count; index++)
        page_chip(out, relations.items[index]);
    html(out, "</div></article>\n");
}

static void write_rest(page *out, member_list list, size_t first)
{
    html(out, "<details><summary>%s</summary><table>\n",
         first ? scratch_format("%zu more", list.count - first) : list.entries->name);
    for (size_t place = first; place < list.count; place++) {
        const size_t mark = scratch_mark();
        html(out, "<tr><td class=\"left\">%s<td>%.3f<td class=\"left\">%s\n",
             list.entries[place].name, list.entries[place].distance,
             texts_join(duplicate_relations(list, place), ", "));
        scratch_release(mark);
    }
    html(out, "</table></details>");
}

/* `left` is how many more cards the page may have. */
static void write_list(page *out, pvdb_txn *txn, member_list list, size_t *left)
{
    const size_t cards = MIN(MIN(list.count, GROUP_CARDS), *left);
    *left -= cards;
    html(out, "<div class=\"cards\">\n");
    for (size_t place = 0; place < cards; place++)
        write_card(out, txn, list, place);
    html(out, "</div>");
    if (cards < list.count)
        write_rest(out, list, cards);
}

void duplicates_page(page *out, const invocation *call, const pvdb_duplicates *found)
{
    page_begin(out, "duplicates",
               found->count ? scratch_format("%s of duplicates", text_count(found->count, "group"))
                            : "No duplicates",
               call->database->path);
    html(out, "<p>%s%s</p>\n<div class=\"groups\">\n", duplicates_summary(found),
         found->count ? " Distances, sizes and mirroring are against the first of each group."
                      : "");
    size_t left = MAX_CARDS;
    for (size_t index = 0; index < found->count; index++) {
        const member_list members = duplicate_members(found, index);
        const member_list variants = duplicate_variants(found, index);
        html(out, "<section><h2>Group %zu <span>%s</span></h2>", index + 1,
             text_count(members.count, "object"));
        write_list(out, call->txn, members, &left);
        if (variants.count) {
            html(out, "<h2>Not copies <span>%s</span></h2>", text_count(variants.count, "variant"));
            write_list(out, call->txn, variants, &left);
        }
        html(out, "</section>\n");
    }
    html(out, "</div>\n");
    page_end(out);
}
