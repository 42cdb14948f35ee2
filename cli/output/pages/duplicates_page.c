/* Each group of duplicates, side by side. */
#include "cli/commands/duplicates.h"
#include "cli/output/pages/pages.h"
#include "cli/output/text.h"

#include <sys/param.h>

enum { MAX_CARDS = 600, GROUP_CARDS = 21 };

static void write_card(page *out, pvdb_txn *txn, const pvdb_duplicate_group *group, size_t place)
{
    const pvdb_duplicate *const member = &group->members[place];
    html(out, "<article class=\"card\">");
    page_picture(out, stored_picture(txn, member->name, 0), PICTURE_LARGE, member->name);
    html(out, "<div class=\"text\"><h3>%s</h3>", member->name);
    if (place)
        html(out, "<div class=\"line\"><b>%.3f</b></div>", member->distance);
    const text_list relations = duplicate_relations(group, place);
    for (size_t index = 0; index < relations.count; index++)
        page_chip(out, relations.items[index]);
    html(out, "</div></article>\n");
}

static void write_rest(page *out, const pvdb_duplicate_group *group, size_t first)
{
    html(out, "<details><summary>%s</summary><table>\n",
         first ? scratch_format("%zu more", group->count - first) : group->members->name);
    for (size_t place = first; place < group->count; place++) {
        const size_t mark = scratch_mark();
        html(out, "<tr><td class=\"left\">%s<td>%.3f<td class=\"left\">%s\n",
             group->members[place].name, group->members[place].distance,
             texts_join(duplicate_relations(group, place), ", "));
        scratch_release(mark);
    }
    html(out, "</table></details>");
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
    size_t room = MAX_CARDS;
    for (size_t index = 0; index < found->count; index++) {
        const pvdb_duplicate_group *const group = &found->groups[index];
        const size_t cards = MIN(MIN(group->count, GROUP_CARDS), room);
        room -= cards;
        html(out, "<section><h2>Group %zu <span>%s</span></h2><div class=\"cards\">\n", index + 1,
             text_count(group->count, "object"));
        for (size_t place = 0; place < cards; place++)
            write_card(out, call->txn, group, place);
        html(out, "</div>");
        if (cards < group->count)
            write_rest(out, group, cards);
        html(out, "</section>\n");
    }
    html(out, "</div>\n");
    page_end(out);
}
