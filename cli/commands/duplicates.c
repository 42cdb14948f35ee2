/* pivotdb duplicates: groups of objects that are the same, or look it. */
#include "cli/commands/duplicates.h"

#include "cli/output/object.h"
#include "cli/output/pages/pages.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

#include <math.h>

#define CSV_OPENING CSV_MARK "group,name,distance,same_bytes_as,scale,mirrored\n"

/* A change of size below this may come from rounded coordinates alone. */
static const double least_scaling = 1e-3;

typedef struct {
    const char *html, *csv;
} duplicates_values;

#define AT(member) offsetof(duplicates_values, member)

static const option rows[] = {
    {"html", VALUE_PATH, AT(html), "FILE", .help = "write a page that shows the groups"},
    {"csv", VALUE_PATH, AT(csv), "FILE", .help = "write the groups for a spreadsheet"},
};
static const option_group duplicates_options = OPTION_GROUP("Reports", rows);

static bool is_scaled(const pvdb_duplicate *member)
{
    return fabs(member->scale - 1) > least_scaling;
}

/* The earlier member with the same bytes, or NULL. */
static const char *twin_name(const pvdb_duplicate_group *group, size_t place)
{
    const size_t twin = group->members[place].same_as;
    return twin == place ? NULL : group->members[twin].name;
}

text_list duplicate_relations(const pvdb_duplicate_group *group, size_t place)
{
    const pvdb_duplicate *const member = &group->members[place];
    text_list words = {0};
    if (twin_name(group, place))
        APPEND(&words, member->same_as ? scratch_format("same bytes as %s", twin_name(group, place))
                                       : "same bytes");
    else if (place)
        APPEND(&words, member->kind == PVDB_KIND_MESH ? "similar shape" : "similar look");
    if (is_scaled(member))
        APPEND(&words, scratch_format("scaled by %.4g", member->scale));
    if (member->mirrored)
        APPEND(&words, "mirrored");
    return words;
}

const char *duplicates_summary(const pvdb_duplicates *found)
{
    size_t members = 0, twins = 0;
    for (const pvdb_duplicate_group *group = found->groups; group < found->groups + found->count;
         group++) {
        members += group->count;
        for (size_t place = 0; place < group->count; place++)
            twins += twin_name(group, place) != NULL;
    }
    const char *const within = found->photo_radius == found->mesh_radius
                                   ? scratch_format("within %g", found->photo_radius)
                                   : scratch_format("within %g for photos and %g for meshes",
                                                    found->photo_radius, found->mesh_radius);
    const char *const all = text_count(found->objects, "object");
    if (found->count == 0)
        return scratch_format("No duplicates among %s, %s.", all, within);
    return scratch_format("%s, with %zu of %s, %s. Exact copies among them: %zu.",
                          text_count(found->count, "group"), members, all, within, twins);
}

json_t *duplicate_group_json(const pvdb_duplicate_group *group)
{
    json_t *const names = json_array(), *const members = json_array();
    bool identical = true;
    for (size_t place = 0; place < group->count; place++) {
        const pvdb_duplicate *const member = &group->members[place];
        identical &= member->same_as == 0;
        json_t *const details = json_pack("{ss so so}", "kind", kind_word(member->kind), "distance",
                                          json_number(member->distance), "same_bytes_as",
                                          json_text(twin_name(group, place)));
        if (member->kind == PVDB_KIND_MESH)
            json_join(details,
                      json_pack("{so sb sb}", "scale", json_number(member->scale), "scaled",
                                is_scaled(member), "mirrored", member->mirrored));
        json_array_append_new(names, json_text(member->name));
        json_array_append_new(members, json_join(json_named("name", member->name), details));
    }
    return json_pack("{so sb so}", "names", names, "identical", identical, "members", members);
}

static void print_groups(const pvdb_duplicates *found)
{
    table lines = {0};
    table_column(&lines, ALIGN_RIGHT, "group");
    table_column(&lines, ALIGN_LEFT, "name");
    table_column(&lines, ALIGN_RIGHT, "distance");
    table_column(&lines, ALIGN_LEFT, "against the first");
    for (size_t index = 0; index < found->count; index++) {
        const pvdb_duplicate_group *const group = &found->groups[index];
        for (size_t place = 0; place < group->count; place++) {
            const pvdb_duplicate *const member = &group->members[place];
            table_cell(&lines, "%s", place ? "" : scratch_format("%zu", index + 1));
            table_cell(&lines, "%s", member->name);
            table_cell(&lines, "%s", place ? scratch_format("%.4f", member->distance) : "");
            table_cell(&lines, "%s", texts_join(duplicate_relations(group, place), ", "));
        }
    }
    table_end(&lines);
    putchar('\n');
}

static void write_csv(FILE *stream, const pvdb_duplicates *found)
{
    for (size_t index = 0; index < found->count; index++) {
        const pvdb_duplicate_group *const group = &found->groups[index];
        for (size_t place = 0; place < group->count; place++) {
            const pvdb_duplicate *const member = &group->members[place];
            fprintf(stream, "%zu,", index + 1);
            csv_text(stream, member->name, ',');
            fprintf(stream, "%.6f,", member->distance);
            csv_text(stream, twin_name(group, place), ',');
            fprintf(stream, "%.6g,%s\n", member->scale, member->mirrored ? "yes" : "no");
        }
    }
}

static void print_found(const pvdb_duplicates *found, bool json)
{
    for (size_t index = 0; json && index < found->count; index++)
        print_json(duplicate_group_json(&found->groups[index]));
    if (json)
        return;
    if (found->count)
        print_groups(found);
    print_line("%s", duplicates_summary(found));
}

static exit_status run(invocation *call, void *context)
{
    const duplicates_values *const values = context;
    pvdb_query_options options = call->query.options;
    REQUIRE(call_read(call));
    page sheet;
    report_file csv = {0};
    exit_status status = page_open(&sheet, values->html);
    if (status == EXIT_DONE)
        status = report_file_open(&csv, values->csv, CSV_OPENING);
    pvdb_duplicates *found = NULL;
    options.work = call_work(call, "Comparing", "objects");
    if (status == EXIT_DONE)
        status = check(pvdb_duplicates_find(&found, call->txn, &options));
    if (found && csv.stream)
        write_csv(csv.stream, found);
    if (found && page_wanted(&sheet))
        duplicates_page(&sheet, call, found);
    call_end(call);
    status = page_close(&sheet, report_file_close(&csv, status));
    if (found)
        print_found(found, call->json);
    pvdb_duplicates_free(found);
    return status;
}

const command duplicates_command = {
    .name = "duplicates",
    .summary = "Find groups of objects that are the same, or look it",
    .details = "Two objects are in one group if a chain of steps within the radius joins them. "
               "The groups are exact. Each member is compared with the first: the same bytes or "
               "only similar, and for meshes scaled or mirrored. Nothing is deleted.\n",
    .example = "duplicates things.db --html duplicates.html",
    .groups = {{&duplicates_options, 0}},
    .query_call = PVDB_FOR_DUPLICATES,
    .values_size = sizeof(duplicates_values),
    .run = run,
};
