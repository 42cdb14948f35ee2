/* The table of query options, through which the command, Python and SQL all set them by name.
 * A new option is a member of pvdb_query_options and a row here. */
#include "db/query/options.h"

#include "db/decimal.h"
#include "db/filter/filter.h"
#include "db/reserved.h"

#include <math.h>
#include <stdio.h>

/* How a value is kept in its member of pvdb_query_options. */
typedef enum {
    AS_BOOL,
    AS_BIT,
    AS_U32,
    AS_U64,
    AS_DOUBLE,
    AS_RADIUS,
    AS_TEXT,
    AS_TAGS
} member_type;

typedef struct {
    pvdb_option shown;
    size_t offset;
    member_type member;
    uint32_t bit;  /* for AS_BIT */
    double most;   /* the greatest count or number, if that is less than the member holds */
    bool positive; /* a number may not be 0, which in the member means the default */
    /* A choice's word for the value 0, if the words that are shown count from 1. */
    const char *unset;
} option_row;

enum {
    SEARCH = PVDB_FOR_SEARCH,
    RANKING = SEARCH | PVDB_FOR_EVALUATE,
    PRUNING = RANKING | PVDB_FOR_DUPLICATES,
    FILTERING = PRUNING | PVDB_FOR_IDENTIFY | PVDB_FOR_SELECT,
    MAX_ADAPTIVE_POWER = 64
};

#define IN(name, type) .offset = offsetof(pvdb_query_options, name), .member = (type)

static const char results[] = "Results", distance[] = "Distance", filters[] = "Filters",
                  pruning[] = "Pruning";

static const option_row rows[] = {
    {{"k", PVDB_OPTION_COUNT, SEARCH, results, "N",
      "how many results (default: 10, or all within --radius)"},
     IN(k, AS_U64)},
    {{"k", PVDB_OPTION_COUNT, PVDB_FOR_IDENTIFY, results, "N", "how many results (default: 5)"},
     IN(k, AS_U64)},
    {{"radius", PVDB_OPTION_NUMBER, SEARCH, results, "R", "only results at most this far away"},
     IN(radius, AS_RADIUS)},
    {{"radius", PVDB_OPTION_NUMBER, PVDB_FOR_DUPLICATES, results, "R",
      "group look-alikes that a chain of steps this long joins (default: confirmed copies only)"},
     IN(radius, AS_RADIUS)},
    {{"by", PVDB_OPTION_CHOICE, RANKING, results, "object|view",
      "rank stored objects (default), or single views"},
     IN(by_view, AS_BOOL)},
    {{"by-view", PVDB_OPTION_FLAG, RANKING, .group = results}, IN(by_view, AS_BOOL)},
    {{"recall", PVDB_OPTION_NUMBER, RANKING, results, "R",
      "search only as much as finds this share of the true nearest, on average, as 0.95 (default: "
      "1, exact)"},
     IN(recall, AS_DOUBLE),
     .most = 1,
     .positive = true},
    {{"brief", PVDB_OPTION_FLAG, SEARCH, results, NULL,
      "skip the best view and the distance per descriptor"},
     IN(brief, AS_BOOL)},

    {{"measure", PVDB_OPTION_CHOICE, RANKING, distance, "hausdorff|directed|mean",
      "from each view's distance to the nearest on the other side: the greatest in both directions "
      "(default for stored objects and meshes), the greatest over the query's views, or their mean "
      "(default for images)"},
     IN(measure, AS_U32),
     .unset = "default"},
    {{"views", PVDB_OPTION_CHOICE, RANKING, distance, "all|pivots",
      "compare all views (default), or the selected ones alone"},
     IN(pivots_only, AS_BOOL)},
    {{"pivots-only", PVDB_OPTION_FLAG, RANKING, .group = distance}, IN(pivots_only, AS_BOOL)},
    {{"weights", PVDB_OPTION_TEXT, PRUNING, distance, "LIST",
      "as csd=1,ehd=2; descriptors left out weigh 0, and the sum is scaled to 1"},
     IN(weights, AS_TEXT)},
    {{"adaptive", PVDB_OPTION_CHOICE, RANKING, distance, "purity|purity-star",
      "weigh each descriptor by how many of its nearest objects share a label"},
     IN(adaptive, AS_U32),
     .unset = "none"},
    {{"adaptive-power", PVDB_OPTION_NUMBER, RANKING, distance, "N",
      "the power to which purity-star raises that number"},
     IN(adaptive_power, AS_DOUBLE),
     .most = MAX_ADAPTIVE_POWER},
    {{"adaptive-depth", PVDB_OPTION_COUNT, RANKING, distance, "T",
      "how many nearest objects --adaptive looks at"},
     IN(adaptive_depth, AS_U32),
     .most = UINT32_MAX},
    {{"parts", PVDB_OPTION_FLAG, SEARCH, distance, NULL,
      "also find the meshes that hold the query as one of their bodies, such as build plates"},
     IN(parts, AS_BOOL)},
    {{"same-size", PVDB_OPTION_FLAG, RANKING, distance, NULL,
      "rank meshes by their real size as well as their shape"},
     IN(same_size, AS_BOOL)},
    {{"rerank", PVDB_OPTION_FLAG, RANKING, distance, NULL,
      "refine the ranking from neighbourhoods in the collection"},
     IN(rerank, AS_BOOL)},

    {{"where", PVDB_OPTION_TEXT, FILTERING, filters, "EXPR",
      "only objects for which this is true, as \"price < 20 and label in ('cup', 'mug')\"; the "
      "fields are the metadata's keys, name, label, tag, kind, views, length, width and height"},
     IN(where, AS_TEXT)},
    {{"label", PVDB_OPTION_TEXT, FILTERING, filters, "L", "only objects with this label"},
     IN(label, AS_TEXT)},
    {{"labelled", PVDB_OPTION_FLAG, FILTERING, filters, NULL, "only objects that have a label"},
     IN(labelled_only, AS_BOOL)},
    {{"labelled-only", PVDB_OPTION_FLAG, FILTERING, .group = filters}, IN(labelled_only, AS_BOOL)},
    {{"tag", PVDB_OPTION_LIST, FILTERING, filters, "T",
      "only objects with this tag; may be repeated"},
     IN(tags, AS_TAGS)},
    {{"tags", PVDB_OPTION_LIST, FILTERING, filters, "T", NULL}, IN(tags, AS_TAGS)},
    {{"kind", PVDB_OPTION_CHOICE, RANKING, filters, "photo|mesh|any|vectors",
      "the kind of objects to search (default: the query's own)"},
     IN(kind, AS_U32),
     .unset = "default"},
    {{"kind", PVDB_OPTION_CHOICE, FILTERING & ~RANKING, filters, "photo|mesh|any|vectors",
      "only objects of this kind (default: any)"},
     IN(kind, AS_U32),
     .unset = "default"},

    {{"scan", PVDB_OPTION_FLAG, PRUNING, pruning, NULL,
      "compute every distance; the answer is the same"},
     IN(pruning, AS_BIT),
     .bit = PVDB_SCAN},
    {{"no-sketches", PVDB_OPTION_FLAG, PRUNING, pruning, NULL, "do not prune by sketches"},
     IN(pruning, AS_BIT),
     .bit = PVDB_NO_SKETCHES},
    {{"no-pivots", PVDB_OPTION_FLAG, PRUNING, pruning, NULL, "do not prune by pivots"},
     IN(pruning, AS_BIT),
     .bit = PVDB_NO_PIVOTS},
};

const pvdb_option *pvdb_option_at(size_t index)
{
    return index < COUNT_OF(rows) ? &rows[index].shown : NULL;
}

static bool is_spelling_of(const char *given, const char *name)
{
    given += strspn(given, "-");
    while (*name && (*given == '_' ? '-' : *given) == *name)
        given++, name++;
    return !*given && !*name;
}

static status find_row(const option_row **out, uint32_t call, const char *name)
{
    if (!name)
        return FAIL(STATUS_INVALID, "an option needs a name");
    bool known = false;
    for (const option_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!is_spelling_of(name, row->shown.name))
            continue;
        known = true;
        if (row->shown.calls & call) {
            *out = row;
            return STATUS_OK;
        }
    }
    return FAIL(STATUS_NOT_FOUND, known ? "the option '%s' has no use here" : "unknown option '%s'",
                name);
}

pvdb_status pvdb_option_find(const pvdb_option **out, uint32_t call, const char *name)
{
    const option_row *row;
    *out = NULL;
    TRY(find_row(&row, call, name));
    *out = &row->shown;
    return STATUS_OK;
}

static double greatest(const option_row *row)
{
    if (row->most > 0)
        return row->most;
    return row->shown.type == PVDB_OPTION_COUNT ? 0x1p63 : INFINITY;
}

/* Says what the option takes, in place of `given`. */
static status refuse(const option_row *row, const char *name, const char *given)
{
    static const char *const wanted[] = {[PVDB_OPTION_FLAG] = "true or false",
                                         [PVDB_OPTION_COUNT] = "a whole number from 1",
                                         [PVDB_OPTION_NUMBER] =
                                             "a number that is not negative, such as 1.5",
                                         [PVDB_OPTION_TEXT] = "text",
                                         [PVDB_OPTION_LIST] = "a list of texts"};
    const pvdb_option_type type = row->shown.type;
    const char *const what = row->positive                ? "a number above 0, such as 0.95"
                             : type == PVDB_OPTION_CHOICE ? row->shown.value
                                                          : wanted[type];
    char limit[48] = "";
    if (row->most > 0)
        snprintf(limit, sizeof limit, ", up to %.0f", row->most);
    return FAIL(STATUS_INVALID, "%s takes %s%s, not '%.100s'", name, what, limit, given);
}

static bool takes_number(const option_row *row, double number)
{
    const bool in_range = number >= 0 && number <= greatest(row);
    switch (row->shown.type) {
    case PVDB_OPTION_FLAG:
        return number == 0 || number == 1;
    case PVDB_OPTION_COUNT:
        return in_range && number >= 1 && number == floor(number);
    case PVDB_OPTION_NUMBER:
        return in_range && (number > 0 || !row->positive);
    default:
        return false;
    }
}

static void store_number(pvdb_query_options *options, const option_row *row, double number)
{
    void *const member = (char *)options + row->offset;
    if (row->member == AS_BOOL)
        *(bool *)member = number > 0;
    else if (row->member == AS_BIT)
        *(uint32_t *)member = (*(uint32_t *)member & ~row->bit) | (number > 0 ? row->bit : 0);
    else if (row->member == AS_U32)
        *(uint32_t *)member = (uint32_t)number;
    else if (row->member == AS_U64)
        *(uint64_t *)member = (uint64_t)number;
    else
        *(double *)member = number;
    options->has_radius |= row->member == AS_RADIUS;
}

/* The place of `text` among the words of "a|b|c", or -1. */
static int32_t word_place(const char *words, const char *text)
{
    for (int32_t place = 0;; place++) {
        const size_t length = strcspn(words, "|");
        if (strlen(text) == length && strncmp(words, text, length) == 0)
            return place;
        if (!words[length])
            return -1;
        words += length + 1;
    }
}

/* The number that stands for `text` in the row's member, or a negative one if there is none. */
static double number_of_text(const option_row *row, const char *text)
{
    if (row->shown.type == PVDB_OPTION_FLAG)
        return word_place("false|true|no|yes|off|on|0|1|False|True", *text ? text : "true") % 2;
    if (row->shown.type == PVDB_OPTION_CHOICE) {
        if (row->unset && strcmp(text, row->unset) == 0)
            return 0;
        const int32_t place = word_place(row->shown.value, text);
        return place < 0 ? place : place + (row->unset != NULL);
    }
    char *end;
    const double number = decimal_read(text, &end);
    return end > text && !*end && isfinite(number) && takes_number(row, number) ? number : -1;
}

pvdb_status pvdb_option_set(pvdb_query_options *options, uint32_t call, const char *name,
                            const char *text)
{
    const option_row *row;
    TRY(find_row(&row, call, name));
    if (!text)
        return FAIL(STATUS_INVALID, "%s needs a value", name);
    if (row->member == AS_TEXT) {
        *(const char **)((char *)options + row->offset) = text;
        return STATUS_OK;
    }
    const double number = number_of_text(row, text);
    if (number < 0)
        return refuse(row, name, text);
    store_number(options, row, number);
    return STATUS_OK;
}

pvdb_status pvdb_option_set_number(pvdb_query_options *options, uint32_t call, const char *name,
                                   double number)
{
    const option_row *row;
    TRY(find_row(&row, call, name));
    if (!takes_number(row, number)) {
        char spelled[32];
        snprintf(spelled, sizeof spelled, "%.15g", number);
        return refuse(row, name, spelled);
    }
    store_number(options, row, number);
    return STATUS_OK;
}

static status check_tags(const char *const *tags, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (!tags || !tags[index])
            return FAIL(STATUS_INVALID, "a tag of the filter is missing");
    return STATUS_OK;
}

pvdb_status pvdb_option_set_list(pvdb_query_options *options, uint32_t call, const char *name,
                                 const char *const *items, size_t count)
{
    const option_row *row;
    TRY(find_row(&row, call, name));
    if (row->member != AS_TAGS)
        return FAIL(STATUS_INVALID, "%s takes one value, not a list", name);
    TRY(check_tags(items, count));
    options->tags = items;
    options->tag_count = count;
    return STATUS_OK;
}

status query_options_check(const pvdb_query_options *options)
{
    TRY(RESERVED_CHECK(options));
    if (options->pruning & ~(uint32_t)(PVDB_NO_SKETCHES | PVDB_NO_PIVOTS | PVDB_SCAN))
        return FAIL(STATUS_INVALID, "`pruning` has unknown bits: %#x", options->pruning);
    if ((uint32_t)options->measure > PVDB_MEASURE_MEAN ||
        (uint32_t)options->kind > PVDB_KIND_VECTORS ||
        (uint32_t)options->adaptive > PVDB_ADAPTIVE_PURITY_STAR)
        return FAIL(STATUS_INVALID, "unknown measure, kind or adaptive weighting");
    if (options->has_radius && !(options->radius >= 0))
        return FAIL(STATUS_INVALID, "the radius must be a number that is not negative");
    if (!(options->adaptive_power >= 0 && options->adaptive_power <= MAX_ADAPTIVE_POWER))
        return FAIL(STATUS_INVALID, "the power of the purity must be from 0 to %d",
                    MAX_ADAPTIVE_POWER);
    if (!(options->recall >= 0 && options->recall <= 1))
        return FAIL(STATUS_INVALID, "the recall must be from 0 to 1");
    if (options->by_view && (options->rerank || options->adaptive))
        return FAIL(STATUS_INVALID, "re-ranking and adaptive weights rank objects, not views");
    if ((options->parts || options->same_size) &&
        (options->by_view || options->pivots_only || options->rerank || options->adaptive))
        return FAIL(STATUS_INVALID,
                    "a search for parts or for the same size compares whole shapes, "
                    "with fixed weights and no re-ranking");
    if (options->rerank && options->has_radius)
        return FAIL(STATUS_INVALID, "re-ranked distances depend on the collection, so a radius "
                                    "cannot be set for them");
    return check_tags(options->tags, options->tag_count);
}

pvdb_status pvdb_options_check(const pvdb_query_options *options)
{
    if (!options)
        return STATUS_OK;
    if (options->by_view && options->measure)
        return FAIL(STATUS_INVALID,
                    "--measure compares objects, so it cannot be used with --by view");
    if (options->adaptive_power > 0 && options->adaptive != PVDB_ADAPTIVE_PURITY_STAR)
        return FAIL(STATUS_INVALID, "--adaptive-power needs --adaptive purity-star");
    if (options->adaptive_depth && options->adaptive == PVDB_ADAPTIVE_NONE)
        return FAIL(STATUS_INVALID, "--adaptive-depth needs --adaptive");
    TRY(query_options_check(options));
    return filter_check_syntax(options->where);
}
