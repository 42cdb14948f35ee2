/* pivotdb show: one object, with its views and pivots. */
#include "cli/commands/show_extract.h"
#include "cli/output/object.h"
#include "cli/output/pages/pages.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

#include <inttypes.h>
#include <math.h>

enum { VALUES_SHOWN = 6 };

typedef struct {
    const char *extract, *html;
} show_values;

static const option rows[] = {
    {"extract", VALUE_PATH, offsetof(show_values, extract), "DIR",
     .help = "write the stored files and vectors into DIR, overwriting nothing"},
    {"html", VALUE_PATH, offsetof(show_values, html), "FILE",
     .help = "write a page that shows all views"},
};
static const option_group options = OPTION_GROUP("Options", rows);

static const char *vectors_text(const pvdb_vectors *array)
{
    text_list first = {0};
    for (uint32_t column = 0; column < array->dimensions && column < VALUES_SHOWN; column++)
        APPEND(&first, scratch_format("%.6g", (double)array->values[column]));
    return scratch_format("%" PRIu32 " x %" PRIu32 ": %s%s", array->rows, array->dimensions,
                          texts_join(first, " "),
                          array->rows > 1 || array->dimensions > VALUES_SHOWN ? " ..." : "");
}

static void print_fields(const pvdb_object *object, double pruning_power, vector_list vectors)
{
    const field_list known = object_fields(object, pruning_power);
    table fields = {0};
    for (size_t index = 0; index < known.count; index++)
        table_field(&fields, known.items[index].term, "%s", known.items[index].value);
    for (const named_vectors *one = vectors.items; one < vectors.items + vectors.count; one++)
        table_field(&fields, scratch_format("vector %s", one->name), "%s",
                    vectors_text(one->array));
    table_end(&fields);
}

static void print_views(const pvdb_object *object)
{
    table views = {0};
    table_column(&views, ALIGN_RIGHT, "view");
    table_column(&views, ALIGN_LEFT, "name");
    table_column(&views, ALIGN_RIGHT, "pivot");
    for (uint32_t index = 0; index < object->view_count; index++) {
        const pvdb_view *const view = &object->views[index];
        table_cell(&views, "%" PRIu32, index);
        table_cell(&views, "%s", view->name);
        table_cell(&views, "%s", view->pivot < 0 ? "" : scratch_format("%d", view->pivot + 1));
    }
    table_end(&views);
}

static exit_status show(invocation *call, const show_values *values, const pvdb_object *object)
{
    /* Outdated descriptors must not keep anyone from their files. */
    double pruning_power = NAN;
    const pvdb_status status = pvdb_object_pruning_power(&pruning_power, call->txn, object->name);
    if (status != PVDB_INCOMPATIBLE)
        REQUIRE(check(status));
    vector_list vectors;
    REQUIRE(object_vectors(&vectors, call->txn, object->name));
    page sheet;
    REQUIRE(page_open(&sheet, values->html));
    if (page_wanted(&sheet))
        show_page(&sheet, call, object, pruning_power);
    text_list written = {0};
    const exit_status extracted =
        values->extract ? show_extract(&written, call->txn, object, vectors, values->extract)
                        : EXIT_DONE;
    call_end(call);
    REQUIRE(page_close(&sheet, extracted));
    if (call->json) {
        json_t *const line = object_details_json(object, pruning_power);
        if (vectors.count)
            json_object_set_new(line, "vectors", vectors_json(vectors));
        if (values->extract)
            json_object_set_new(line, "extracted", json_texts(written.items, written.count));
        print_json(line);
    } else if (values->extract) {
        print_line("Wrote %s to %s.", text_count(written.count, "file"), values->extract);
    } else {
        print_fields(object, pruning_power, vectors);
        putchar('\n');
        print_views(object);
    }
    return EXIT_DONE;
}

static exit_status run(invocation *call, void *values)
{
    pvdb_object *object;
    REQUIRE(call_read(call));
    REQUIRE(check(pvdb_object_get(&object, call->txn, call->parsed.operands.items[0])));
    const exit_status status = show(call, values, object);
    pvdb_object_free(object);
    return status;
}

const command show_command = {
    .name = "show",
    .summary = "Show one object, or get its files back",
    .details = "The pruning power is the mean of the pivots' lower bounds as a share of the true "
               "distances between the object's views. A mesh's dimensions and area are in the "
               "units of its file.\n",
    .example = "show things.db mug --extract mug-photos",
    .operands = {"NAME", VALUE_OBJECT, 1, 1},
    .groups = {{&options, 0}},
    .values_size = sizeof(show_values),
    .run = run,
};
