/* The page of `show`: an object's attributes, and its views with the pivots marked. */
#include "cli/output/object.h"
#include "cli/output/pages/pages.h"
#include "cli/output/text.h"

/* Past this many views, only the pivots have pictures. */
enum { MAX_PICTURES = 720 };

static void write_facts(page *out, const pvdb_object *object, double pruning_power)
{
    const field_list fields = object_fields(object, pruning_power);
    html(out, "<div class=\"panel\"><dl>\n");
    for (const field *one = fields.items; one < fields.items + fields.count; one++)
        if (one->value != object->name && one->value != object->metadata)
            page_fact(out, one->term, one->value);
    html(out, "</dl>");
    if (object->metadata)
        html(out, "<details open><summary>metadata</summary><pre>%s</pre></details>",
             object->metadata);
    html(out, "</div>\n");
}

void show_page(page *out, const invocation *call, const pvdb_object *object, double pruning_power)
{
    page_begin(out, "show", object->name, call->database->path);
    write_facts(out, object, pruning_power);
    html(out,
         "<section><h2>%s <span>pivots are numbered in the order of their selection</span>"
         "</h2><div class=\"cards dense\">\n",
         text_count(object->view_count, "view"));
    for (uint32_t index = 0; index < object->view_count; index++) {
        const pvdb_view *const view = &object->views[index];
        html(out, "<article class=\"card%s\">", view->pivot >= 0 ? " marked" : "");
        if (view->pivot >= 0)
            html(out, "<span class=\"badge\">pivot %u</span>", (uint32_t)view->pivot + 1);
        if (view->pivot >= 0 || index < MAX_PICTURES)
            page_picture(out, stored_picture(call->txn, object->name, index), PICTURE_LARGE,
                         view->name);
        html(out, "<div class=\"text\"><small><b>%u</b> %s</small></div></article>\n", index,
             view->name);
    }
    html(out, "</div></section>\n");
    page_end(out);
}
