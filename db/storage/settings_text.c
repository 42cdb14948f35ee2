/* Settings as callers write them: lists of descriptors and of vectors, with their defaults. */
#include "db/storage/settings.h"

#include "db/reserved.h"
#include "descriptors/model/model_descriptor.h"
#include "descriptors/vector/vector.h"
#include "index/metric.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { DEFAULT_PIVOTS = 5 };
static const char usual_descriptors[] = "csd,scd,cld,ehd,depth,keypoints";
static const char keypoints_name[] = "keypoints";

static void append(char *text, size_t size, const char *separator, const char *item)
{
    const size_t used = strlen(text);
    snprintf(text + used, size - used, "%s%s", used ? separator : "", item);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static status refuse_name(const char *name, size_t length, const descriptor_list *own)
{
    char known[(2 * DESCRIPTOR_MAX) * DESCRIPTOR_NAME_SIZE] = "";
    for (uint32_t row = 0; row < descriptor_type_count; row++)
        if (!descriptor_types[row]->vector)
            append(known, sizeof known, ", ", descriptor_types[row]->name);
    FOR_EACH_DESCRIPTOR (id, own ? own->vectors : 0)
        append(known, sizeof known, ", ", own->at[id].name);
    if (!own)
        append(known, sizeof known, ", ", keypoints_name);
    return FAIL(STATUS_INVALID, "there is no descriptor '%.*s'; there are %s", (int)MIN(length, 80),
                name, known);
}

/* What a list of descriptors names. The types are bits of their rows. */
typedef struct {
    uint64_t views, shapes;
    bool keypoints;
} choice;

/* The names of `vectors` may stand in the list too, as they do in a database's description. */
static status parse_choice(choice *out, const char *list, const descriptor_list *vectors)
{
    *out = (choice){0};
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        const descriptor_type *const type = descriptor_type_find(list, length);
        uint32_t row = 0;
        while (type && descriptor_types[row] != type)
            row++;
        if (type && !type->vector)
            *(type->view ? &out->views : &out->shapes) |= UINT64_C(1) << row;
        else if (is_word(list, length, keypoints_name))
            out->keypoints = true;
        else if (type != &model_descriptor &&
                 descriptor_list_find(vectors, list, length) == DESCRIPTOR_NONE)
            return refuse_name(list, length, NULL);
    }
    return STATUS_OK;
}

static status parse_vector_name(descriptor *out, const char *text, size_t length)
{
    static const char allowed[] =
        "0123456789-_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (length == 0 || length >= DESCRIPTOR_NAME_SIZE || strspn(text, allowed) < length)
        return FAIL(STATUS_INVALID, "a name is 1 to %d letters, digits, '-' and '_'",
                    DESCRIPTOR_NAME_SIZE - 1);
    const descriptor_type *const type = descriptor_type_find(text, length);
    if ((type && type != &vector_descriptor) || is_word(text, length, keypoints_name))
        return FAIL(STATUS_INVALID, "that is the name of a built-in descriptor");
    memset(out->name, 0, sizeof out->name);
    memcpy(out->name, text, length);
    return STATUS_OK;
}

/* `text` is NAME:DIMENSIONS[:METRIC], and has a separator or its terminator at `end`. */
static status parse_vector(descriptor *out, const char *text, const char *end)
{
    const char *const colon = memchr(text, ':', (size_t)(end - text));
    const size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    const char *const rest = digits ? colon + 1 + digits : NULL;
    if (!rest || (rest != end && *rest != ':'))
        return FAIL(STATUS_INVALID, "write NAME:DIMENSIONS, or NAME:DIMENSIONS:l2");
    const unsigned long dimensions = strtoul(colon + 1, NULL, 10);
    if (dimensions < 1 || dimensions > VECTOR_MAX_DIMENSIONS)
        return FAIL(dimensions ? STATUS_LIMIT : STATUS_INVALID, "a vector has 1 to %d dimensions",
                    VECTOR_MAX_DIMENSIONS);
    *out = descriptor_of_type(&vector_descriptor, (uint32_t)dimensions);
    out->given = true;
    if (rest != end && is_word(rest + 1, (size_t)(end - rest - 1), vector_metric_name(VECTOR_L2)))
        out->metric = VECTOR_L2;
    else if (rest != end &&
             !is_word(rest + 1, (size_t)(end - rest - 1), vector_metric_name(VECTOR_COSINE)))
        return FAIL(STATUS_INVALID, "the metric is cosine or l2");
    return parse_vector_name(out, text, (size_t)(colon - text));
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(((const descriptor *)a)->name, ((const descriptor *)b)->name);
}

/* Sorts them by name, so that the order in which they were written does not matter. */
static status parse_vectors(descriptor_list *out, const char *list)
{
    *out = (descriptor_list){0};
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        descriptor vector;
        length = strcspn(list, ", ");
        const status result = parse_vector(&vector, list, list + length);
        if (result != STATUS_OK)
            return FAIL_WITHIN(result, "the vector '%.*s'", (int)MIN(length, 80), list);
        if (out->count == PVDB_MAX_VECTORS)
            return FAIL(STATUS_LIMIT, "a database has at most %d vectors", PVDB_MAX_VECTORS);
        TRY(descriptor_list_add(out, &vector));
    }
    qsort(out->at, out->count, sizeof *out->at, compare_names);
    return STATUS_OK;
}

/* The searches keep a query's terms and sketches in arrays of a fixed size. */
static status check_capacity(const descriptor_list *list)
{
    feature_layout all;
    layout_init(&all, list, list->all);
    uint32_t terms = 0;
    for (uint32_t id = 0; id < list->count; id++)
        terms += list->at[id].type->parts;
    if (terms > MAX_TERMS || MAX(all.view_words[COARSE], all.view_words[FINE]) > MAX_SKETCH_WORDS)
        return FAIL(STATUS_LIMIT, "these are too many descriptors for one database");
    return STATUS_OK;
}

static status list_descriptors(descriptor_list *out, choice chosen, const descriptor_list *vectors)
{
    for (uint32_t row = 0; row < descriptor_type_count; row++) {
        if ((chosen.views | chosen.shapes) >> row & 1) {
            const descriptor instance = descriptor_of_type(descriptor_types[row], 0);
            TRY(descriptor_list_add(out, &instance));
        }
    }
    for (uint32_t id = 0; id < vectors->count; id++)
        TRY(descriptor_list_add(out, &vectors->at[id]));
    return STATUS_OK;
}

/* `usual` supplies the descriptors of views, or of shapes, if the settings name none. */
static status complete(stored_settings *out, const pvdb_settings *settings, const char *usual)
{
    TRY(RESERVED_CHECK(settings));
    if ((uint32_t)settings->frame > PVDB_FRAME_NONE || (uint32_t)settings->select > PVDB_SELECT_CSS)
        return FAIL(STATUS_INVALID, "unknown framing or selection method");
    if (settings->pivots > PVDB_MAX_PIVOTS)
        return FAIL(STATUS_LIMIT, "%u pivots were asked for, and the limit is %d", settings->pivots,
                    PVDB_MAX_PIVOTS);
    if (settings->select == PVDB_SELECT_CSS && settings->no_sources)
        return FAIL(STATUS_INVALID,
                    "selection by css traces the pictures, so it needs the sources to be kept");
    descriptor_list vectors;
    choice chosen, fallback;
    TRY(parse_vectors(&vectors, settings->vectors ? settings->vectors : ""));
    TRY(parse_choice(&chosen, settings->descriptors ? settings->descriptors : "", &vectors));
    TRY(parse_choice(&fallback, usual, &vectors));
    chosen.keypoints |= !chosen.views && fallback.keypoints;
    chosen.views = chosen.views ? chosen.views : fallback.views;
    chosen.shapes = chosen.shapes ? chosen.shapes : fallback.shapes;
    *out = (stored_settings){.frame = (framing)settings->frame,
                             .select = (select_method)settings->select,
                             .pivots = settings->pivots ? settings->pivots : DEFAULT_PIVOTS,
                             .keep_sources = !settings->no_sources,
                             .picture_version = PICTURE_VERSION,
                             .keypoints = chosen.keypoints ? KEYPOINTS_KEPT : KEYPOINTS_NONE};
    return list_descriptors(&out->descriptors, chosen, &vectors);
}

/* A model that `before` has under this name need not be at hand, since its vectors are kept. */
static status add_model(stored_settings *out, const char *model, const stored_settings *before)
{
    const descriptor_set had = before ? model_member(&before->descriptors) : 0;
    if (model ? !*model : !had)
        return STATUS_OK;
    descriptor instance;
    const status found =
        model ? model_resolve(&instance, out->model_name, model) : STATUS_NOT_FOUND;
    if (found == STATUS_OK)
        return descriptor_list_add(&out->descriptors, &instance);
    if (!had || (model && strcmp(model, before->model_name) != 0))
        return found;
    instance = before->descriptors.at[__builtin_ctz(had)];
    instance.version = model_descriptor.version;
    memcpy(out->model_name, before->model_name, sizeof out->model_name);
    return descriptor_list_add(&out->descriptors, &instance);
}

static status complete_with_model(stored_settings *out, const pvdb_settings *settings,
                                  const char *usual, const stored_settings *before)
{
    TRY(complete(out, settings, usual));
    TRY(add_model(out, settings->model, before));
    return check_capacity(&out->descriptors);
}

status settings_from_public(stored_settings *out, const pvdb_settings *settings)
{
    static const pvdb_settings defaults;
    return complete_with_model(out, settings ? settings : &defaults, usual_descriptors, NULL);
}

static bool has_all(const descriptor_list *list, descriptor_set set, const descriptor_list *other)
{
    return descriptor_list_shared(list, set, other) == set;
}

status settings_revise(stored_settings *out, const stored_settings *before,
                       const pvdb_settings *settings)
{
    pvdb_settings current;
    settings_texts texts;
    settings_to_public(&current, &texts, before);
    pvdb_settings chosen = settings ? *settings : current;
    chosen.no_sources = current.no_sources;
    chosen.vectors = chosen.vectors ? chosen.vectors : current.vectors;
    chosen.model = settings ? settings->model : NULL;
    TRY(complete_with_model(out, &chosen, texts.descriptors, before));
    const descriptor_list *const old = &before->descriptors, *const now = &out->descriptors;
    if (!has_all(old, old->given, now) || !has_all(now, now->given, old))
        return FAIL(STATUS_INCOMPATIBLE,
                    "a database keeps the vectors that it was created with, which are %s",
                    current.vectors ? current.vectors : "none");
    const bool same_views = has_all(old, old->views & ~old->vectors, now);
    if (before->keypoints == KEYPOINTS_UNDECIDED && before->keep_sources && same_views)
        out->keypoints = KEYPOINTS_KEPT;
    return STATUS_OK;
}

void settings_to_public(pvdb_settings *out, settings_texts *texts, const stored_settings *from)
{
    const descriptor_list *const list = &from->descriptors;
    texts->descriptors[0] = texts->vectors[0] = '\0';
    FOR_EACH_DESCRIPTOR (id, list->all & ~list->vectors)
        append(texts->descriptors, sizeof texts->descriptors, ",", list->at[id].name);
    if (from->keypoints == KEYPOINTS_KEPT)
        append(texts->descriptors, sizeof texts->descriptors, ",", keypoints_name);
    FOR_EACH_DESCRIPTOR (id, list->given) {
        char one[2 * DESCRIPTOR_NAME_SIZE];
        snprintf(one, sizeof one, "%s:%u:%s", list->at[id].name, list->at[id].dimensions,
                 vector_metric_name(list->at[id].metric));
        append(texts->vectors, sizeof texts->vectors, ",", one);
    }
    memcpy(texts->model, from->model_name, sizeof texts->model);
    *out = (pvdb_settings){.descriptors = texts->descriptors,
                           .frame = (pvdb_frame)from->frame,
                           .select = (pvdb_select)from->select,
                           .pivots = from->pivots,
                           .no_sources = !from->keep_sources,
                           .vectors = list->given ? texts->vectors : NULL,
                           .model = model_member(list) ? texts->model : NULL};
}

status settings_find(uint32_t *id, const stored_settings *from, const char *name, size_t length)
{
    *id = descriptor_list_find(&from->descriptors, name, length);
    if (*id != DESCRIPTOR_NONE)
        return STATUS_OK;
    const descriptor_type *const type = descriptor_type_find(name, length);
    if (is_word(name, length, keypoints_name))
        return FAIL(STATUS_INVALID, "keypoints have no distance; `pivotdb identify` uses them");
    if (type == &model_descriptor)
        return FAIL(STATUS_INCOMPATIBLE, "the database has no model; " MODEL_REMEDY);
    if (!type || type->vector)
        return refuse_name(name, length, &from->descriptors);
    pvdb_settings current;
    settings_texts texts;
    settings_to_public(&current, &texts, from);
    return FAIL(STATUS_INCOMPATIBLE,
                "the database has no descriptor %s; add it with `pivotdb reindex DB "
                "--descriptors %s,%s`",
                type->name, texts.descriptors, type->name);
}
