/* pivotdb duplicates: groups of copies with their variants, or with a radius of look-alikes. */
#include "cli/commands/duplicates.h"

#include "cli/output/object.h"
#include "cli/output/pages/pages.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

#include <math.h>

#define CSV_OPENING                                                                                \
    CSV_MARK "group,name,distance,same_bytes_as,scale,mirrored,variant_of_group,difference\n"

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

member_list duplicate_members(const pvdb_duplicates *found, size_t group)
{
    const pvdb_duplicate_group *const own = &found->groups[group];
    return (member_list){own->members, own->count, false, found->confirmed};
}

member_list duplicate_variants(const pvdb_duplicates *found, size_t group)
{
    const pvdb_duplicate_group *const own = &found->groups[group];
    return (member_list){own->variants, own->variant_count, true, found->confirmed};
}

/* The earlier entry with the same bytes, or NULL. */
static const char *twin_name(member_list list, size_t place)
{
    const size_t twin = list.entries[place].same_as;
    return twin == place ? NULL : list.entries[twin].name;
}

text_list duplicate_relations(member_list list, size_t place)
{
    const pvdb_duplicate *const member = &list.entries[place];
    const bool is_mesh = member->kind == PVDB_KIND_MESH;
    text_list words = {0};
    if (twin_name(list, place))
        APPEND(&words, member->same_as || list.are_variants
                           ? scratch_format("same bytes as %s", twin_name(list, place))
                           : "same bytes");
    else if (place && !list.are_variants)
        APPEND(&words, list.confirmed ? (is_mesh ? "same solid" : "same picture")
                                      : (is_mesh ? "similar shape" : "similar look"));
    if (is_scaled(member))
        APPEND(&words, is_mesh ? scratch_format("scaled by %.4g", member->scale)
                               : scratch_format("resized by %.2g", member->scale));
    const char *const others[] = {
        member->mirrored ? "mirrored" : NULL,
        member->turned ? "turned" : NULL,
        member->cropped ? "cropped" : NULL,
        member->framed ? "framed" : NULL,
        member->marked ? "watermarked or retouched" : NULL,
        member->changed ? scratch_format("changed by up to %.3g", member->deviation) : NULL};
    for (size_t at = 0; at < sizeof others / sizeof *others; at++)
        if (others[at])
            APPEND(&words, others[at]);
    return words;
}

const char *duplicates_summary(const pvdb_duplicates *found)
{
    size_t groups = 0, members = 0, twins = 0, variants = 0;
    for (size_t index = 0; index < found->count; index++) {
        const member_list list = duplicate_members(found, index);
        groups += list.count > 1;
        members += list.count > 1 ? list.count : 0;
        variants += found->groups[index].variant_count;
        for (size_t place = 0; place < list.count; place++)
            twins += twin_name(list, place) != NULL;
    }
    const char *const all =
        scratch_format("%s%s", text_count(found->objects, "object"),
                       found->confirmed ? "" : scratch_format(", within %g", found->photo_radius));
    const char *const apart =
        variants ? scratch_format(" Variants, which are not copies: %zu.", variants) : "";
    if (groups == 0)
        return scratch_format("No duplicates among %s.%s", all, apart);
    return scratch_format("%s, with %zu of %s. Exact copies among them: %zu.%s",
                          text_count(groups, "group"), members, all, twins, apart);
}

static json_t *list_json(member_list list)
{
    json_t *const entries = json_array();
    for (size_t place = 0; place < list.count; place++) {
        const pvdb_duplicate *const member = &list.entries[place];
        const text_list relations = duplicate_relations(list, place);
        json_t *const difference = json_array();
        for (size_t at = 0; at < relations.count; at++)
            json_array_append_new(difference, json_text(relations.items[at]));
        json_t *const details =
            json_pack("{ss so so so}", "kind", kind_word(member->kind), "distance",
                      json_number(member->distance), "same_bytes_as",
                      json_text(twin_name(list, place)), "difference", difference);
        if (member->kind == PVDB_KIND_MESH || list.confirmed)
            json_join(details,
                      json_pack("{so sb sb}", "scale", json_number(member->scale), "scaled",
                                is_scaled(member), "mirrored", member->mirrored));
        if (member->kind == PVDB_KIND_PHOTO && list.confirmed)
            json_join(details, json_pack("{sb sb sb sb}", "turned", member->turned, "cropped",
                                         member->cropped, "framed", member->framed, "marked",
                                         member->marked));
        if (list.are_variants)
            json_join(details, json_pack("{sb so}", "changed", member->changed, "deviation",
                                         json_number(member->deviation)));
        json_array_append_new(entries, json_join(json_named("name", member->name), details));
    }
    return entries;
}

json_t *duplicate_group_json(const pvdb_duplicates *found, size_t group)
{
    const member_list members = duplicate_members(found, group);
    json_t *const names = json_array();
    bool identical = members.count > 1;
    for (size_t place = 0; place < members.count; place++) {
        identical &= members.entries[place].same_as == 0;
        json_array_append_new(names, json_text(members.entries[place].name));
    }
    return json_pack("{so sb so so}", "names", names, "identical", identical, "members",
                     list_json(members), "variants", list_json(duplicate_variants(found, group)));
}

static void print_list(table *lines, member_list list, size_t group)
{
    for (size_t place = 0; place < list.count; place++) {
        const pvdb_duplicate *const member = &list.entries[place];
        const bool is_first = place == 0 && !list.are_variants;
        table_cell(lines, "%s",
                   is_first            ? scratch_format("%zu", group + 1)
                   : list.are_variants ? "variant"
                                       : "");
        table_cell(lines, "%s", member->name);
        table_cell(lines, "%s", is_first ? "" : scratch_format("%.4f", member->distance));
        table_cell(lines, "%s", texts_join(duplicate_relations(list, place), ", "));
    }
}

static void print_groups(const pvdb_duplicates *found)
{
    table lines = {0};
    table_column(&lines, ALIGN_RIGHT, "group");
    table_column(&lines, ALIGN_LEFT, "name");
    table_column(&lines, ALIGN_RIGHT, "distance");
    table_column(&lines, ALIGN_LEFT, "against the first");
    for (size_t index = 0; index < found->count; index++) {
        print_list(&lines, duplicate_members(found, index), index);
        print_list(&lines, duplicate_variants(found, index), index);
    }
    table_end(&lines);
    putchar('\n');
}

/* A variant's `group` is empty, since it is not a member. */
static void write_rows(FILE *stream, member_list list, size_t group)
{
    for (size_t place = 0; place < list.count; place++) {
        const pvdb_duplicate *const member = &list.entries[place];
        const char *const number = scratch_format("%zu", group + 1);
        fprintf(stream, "%s,", list.are_variants ? "" : number);
        csv_text(stream, member->name, ',');
        fprintf(stream, "%.6f,", member->distance);
        csv_text(stream, twin_name(list, place), ',');
        fprintf(stream, "%.6g,%s,%s,", member->scale, member->mirrored ? "yes" : "no",
                list.are_variants ? number : "");
        csv_text(stream, texts_join(duplicate_relations(list, place), ", "), '\n');
    }
}

static void write_csv(FILE *stream, const pvdb_duplicates *found)
{
    for (size_t index = 0; index < found->count; index++) {
        write_rows(stream, duplicate_members(found, index), index);
        write_rows(stream, duplicate_variants(found, index), index);
    }
}

static void print_found(const pvdb_duplicates *found, bool json)
{
    for (size_t index = 0; json && index < found->count; index++)
        print_json(duplicate_group_json(found, index));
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
    .summary = "Find the copies among the objects",
    .details =
        "A group holds copies of its first member, which is the best: the same picture, also "
        "resized, recompressed, cropped, turned, mirrored, framed or watermarked, or the same "
        "solid in any format or pose. Mirrored, scaled and slightly changed parts are listed "
        "apart, as variants. With --radius, groups are look-alikes instead, joined by chains "
        "of steps within it. Nothing is deleted.\n",
    .example = "duplicates things.db --html duplicates.html",
    .groups = {{&duplicates_options, 0}},
    .query_call = PVDB_FOR_DUPLICATES,
    .values_size = sizeof(duplicates_values),
    .run = run,
};
