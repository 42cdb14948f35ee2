/* The options of a database's settings, and those of a search. */
#include "cli/groups.h"

#include <string.h>

#define KIND_CHOICES "photo|mesh|any"
#define MEASURE_CHOICES "hausdorff|directed|mean"

enum { VIEWS_ALL, VIEWS_PIVOTS };

static const option settings_rows[] = {
    {"descriptors", VALUE_TEXT, offsetof(pvdb_settings, descriptors), "LIST",
     .help = "names joined by commas (default: csd,scd,cld,ehd for views, and depth for meshes)"},
    {"frame", VALUE_CHOICE, offsetof(pvdb_settings, frame), FRAME_CHOICES,
     .help = "cut the object out of its background (default), or take the pixels as they are"},
    {"pivots", VALUE_COUNT, offsetof(pvdb_settings, pivots), "N",
     "views to select from each object (default: 5)", 1, PVDB_MAX_PIVOTS},
    {"select", VALUE_CHOICE, offsetof(pvdb_settings, select), SELECT_CHOICES,
     .help = "select the views with the best bounds (default), those nearest the centres of "
             "clusters, or those whose outlines differ"},
    {"no-sources", VALUE_NONE, offsetof(pvdb_settings, no_sources),
     .help = "keep descriptors only, not the files that they came from"},
};
const option_group settings_options = OPTION_GROUP("Settings of the database", settings_rows);

text_list descriptor_names(const char *list)
{
    text_list names = {0};
    char *rest = scratch_format("%s", list);
    for (const char *name; (name = strtok_r(rest, ", ", &rest));)
        APPEND(&names, name);
    return names;
}

static bool has_descriptors(const pvdb_info *info, text_list names)
{
    size_t found = 0;
    for (size_t name = 0; name < names.count; name++)
        for (size_t index = 0; index < info->descriptor_count; index++)
            found += strcasecmp(names.items[name], info->descriptors[index].name) == 0;
    return found == names.count;
}

/* The first option that asks for what the database does not have, or NULL. */
static const char *conflicting_setting(const parsed_words *parsed, const pvdb_settings *given,
                                       const pvdb_info *info)
{
    const pvdb_settings *const stored = &info->settings;
    if (given->descriptors && !has_descriptors(info, descriptor_names(given->descriptors)))
        return "descriptors";
    if (option_given(parsed, "frame") && given->frame != stored->frame)
        return "frame";
    if (given->pivots && given->pivots != stored->pivots)
        return "pivots";
    if (option_given(parsed, "select") && given->select != stored->select)
        return "select";
    return given->no_sources && !stored->no_sources ? "no-sources" : NULL;
}

exit_status settings_require(invocation *call, const pvdb_settings *given)
{
    pvdb_info *info;
    REQUIRE(call_read(call));
    REQUIRE(check(pvdb_info_get(&info, call->txn)));
    call_end(call);
    const char *const conflict = conflicting_setting(&call->parsed, given, info);
    pvdb_info_free(info);
    return conflict ? FAILURE("%s was created with other settings than --%s asks for; `info` shows "
                              "them",
                              call->database->path, conflict)
                    : EXIT_DONE;
}

#define AT(member) offsetof(search_values, member)

static const option distance_rows[] = {
    {"measure", VALUE_CHOICE, AT(options.measure), MEASURE_CHOICES,
     "from each view's distance to the nearest on the other side: the greatest in both directions "
     "(default for stored objects and meshes), the greatest over the query's views, or their mean "
     "(default for images)",
     .least = PVDB_MEASURE_HAUSDORFF},
    {"views", VALUE_CHOICE, AT(views), "all|pivots",
     .help = "compare all views (default), or the selected ones alone"},
    {"weights", VALUE_TEXT, AT(options.weights), "LIST",
     .help = "as csd=1,ehd=2; descriptors left out weigh 0, and the sum is scaled to 1"},
    {"adaptive", VALUE_CHOICE, AT(options.adaptive), "purity|purity-star",
     "weigh each descriptor by how many of its nearest objects share a label",
     .least = PVDB_ADAPTIVE_PURITY},
    {"adaptive-power", VALUE_NUMBER, AT(options.adaptive_power), "N",
     .help = "the power to which purity-star raises that number"},
    {"adaptive-depth", VALUE_COUNT, AT(options.adaptive_depth), "T",
     "how many nearest objects --adaptive looks at", 1, UINT32_MAX},
    {"rerank", VALUE_NONE, AT(options.rerank),
     .help = "refine the ranking from neighbourhoods in the collection"},
};
const option_group distance_options = OPTION_GROUP("Distance", distance_rows);

static const option scope_rows[] = {
    {"label", VALUE_TEXT, AT(options.label), "L", .help = "only objects with this label"},
    {"labelled", VALUE_NONE, AT(options.labelled_only), .help = "only objects that have a label"},
    {"tag", VALUE_LIST, AT(tags), "T", .help = "only objects with this tag; may be repeated"},
    {"kind", VALUE_CHOICE, AT(options.kind), KIND_CHOICES,
     "the kind of objects to search (default: the query's own)", .least = PVDB_KIND_PHOTO},
    {"scan", VALUE_NONE, AT(scan), .help = "compute every distance; the answer is the same"},
    {"no-sketches", VALUE_NONE, AT(no_sketches), .help = "do not prune by sketches"},
    {"no-pivots", VALUE_NONE, AT(no_pivots), .help = "do not prune by pivots"},
};
const option_group scope_options = OPTION_GROUP("Filters and pruning", scope_rows);

exit_status search_options(pvdb_query_options *out, const search_values *values)
{
    *out = values->options;
    out->pivots_only = values->views == VIEWS_PIVOTS;
    out->tags = values->tags.items;
    out->tag_count = values->tags.count;
    out->pruning = (values->scan ? PVDB_SCAN : 0U) | (values->no_sketches ? PVDB_NO_SKETCHES : 0U) |
                   (values->no_pivots ? PVDB_NO_PIVOTS : 0U);
    if (out->adaptive_power > 0 && out->adaptive != PVDB_ADAPTIVE_PURITY_STAR)
        return MISUSE("--adaptive-power needs --adaptive purity-star");
    if (out->adaptive_depth && out->adaptive == PVDB_ADAPTIVE_NONE)
        return MISUSE("--adaptive-depth needs --adaptive");
    return EXIT_DONE;
}

const char *kind_word(pvdb_kind kind)
{
    return choice_word("default|" KIND_CHOICES, kind);
}

const char *measure_word(pvdb_measure measure)
{
    return choice_word("default|" MEASURE_CHOICES, measure);
}
