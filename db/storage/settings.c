/* The stored form of settings, and whether one set of them serves another.
 *
 * Format 2 starts with its number. Format 1 started with the framing, which is 0 or 1, and listed
 * only each descriptor's name and version. docs/format.md has both. */
#include "db/storage/settings.h"

#include "descriptors/model/model_descriptor.h"

enum { SETTINGS_FORMAT = 2 };

void settings_write(buffer *out, const stored_settings *from)
{
    const descriptor_list *const list = &from->descriptors;
    buffer_put_u8(out, SETTINGS_FORMAT);
    buffer_put_u8(out, (uint8_t)from->frame);
    buffer_put_u8(out, (uint8_t)from->select);
    buffer_put_u8(out, (uint8_t)from->pivots);
    buffer_put_u8(out, from->keep_sources);
    buffer_put_u32(out, from->picture_version);
    buffer_put_u8(out, (uint8_t)list->count);
    for (const descriptor *one = list->at; one < list->at + list->count; one++) {
        buffer_put_text(out, one->type->name);
        buffer_put_u32(out, one->version);
        buffer_put_text(out, one->name);
        buffer_put_u32(out, one->size);
        buffer_put_u16(out, one->dimensions);
        buffer_put_u8(out, one->metric);
        buffer_put_u8(out, one->given);
        if (one->type == &model_descriptor)
            buffer_put(out, one->weights, sizeof one->weights);
    }
    buffer_put_u8(out, (uint8_t)from->keypoints);
    if (model_member(list))
        buffer_put_text(out, from->model_name);
}

/* The size of another version's values is taken on trust, since they are only ever skipped. */
static bool is_sound(const descriptor *one)
{
    enum { LARGEST_FORM = 1 << 20 };
    const descriptor usual = descriptor_of_type(one->type, one->dimensions);
    if (one->version == usual.version ? one->size != usual.size : one->size > LARGEST_FORM)
        return false;
    if (one->type->vector)
        return one->dimensions >= 1 && one->dimensions <= VECTOR_MAX_DIMENSIONS &&
               one->metric <= VECTOR_L2 && *one->name;
    return !one->dimensions && !one->metric && !one->given && strcmp(one->name, usual.name) == 0;
}

static status read_descriptor(descriptor_list *list, reader *in, bool format_1)
{
    const char *const type_name = reader_text(in);
    const descriptor_type *const type = descriptor_type_find(type_name, strlen(type_name));
    if (!type && !in->failed)
        return FAIL(STATUS_INCOMPATIBLE,
                    "this version of pivotdb has no descriptor '%.32s'; upgrade pivotdb",
                    type_name);
    if (!type)
        return STATUS_OK;
    descriptor one = descriptor_of_type(type, 0);
    one.version = reader_u32(in);
    if (!format_1) {
        const char *const name = reader_text(in);
        in->failed |= strlen(name) >= sizeof one.name;
        strncpy(one.name, name, sizeof one.name - 1);
        one.size = reader_u32(in);
        one.dimensions = reader_u16(in);
        one.metric = reader_u8(in);
        one.given = reader_u8(in);
        if (type == &model_descriptor)
            reader_copy(in, one.weights, sizeof one.weights);
    }
    if (!is_sound(&one) || descriptor_list_add(list, &one) != STATUS_OK)
        in->failed = true;
    return STATUS_OK;
}

status settings_read(stored_settings *out, reader *in)
{
    *out = (stored_settings){0};
    const uint8_t first = reader_u8(in);
    const bool format_1 = first < SETTINGS_FORMAT;
    out->frame = (framing)(format_1 ? first : reader_u8(in));
    out->select = (select_method)reader_u8(in);
    out->pivots = reader_u8(in);
    out->keep_sources = reader_u8(in);
    out->picture_version = reader_u32(in);
    for (uint32_t left = reader_u8(in); left > 0 && !in->failed; left--)
        TRY(read_descriptor(&out->descriptors, in, format_1));
    out->keypoints = format_1 ? KEYPOINTS_UNDECIDED : (keypoint_choice)reader_u8(in);
    const descriptor_list *const list = &out->descriptors;
    const char *const model = model_member(list) ? reader_text(in) : "";
    in->failed |= strlen(model) >= sizeof out->model_name;
    strncpy(out->model_name, model, sizeof out->model_name - 1);
    if (in->failed || first > SETTINGS_FORMAT || out->frame > FRAMING_NONE ||
        out->select > SELECT_CSS || !out->pivots || out->pivots > MAX_PIVOTS || !list->views ||
        out->keypoints > KEYPOINTS_UNDECIDED ||
        __builtin_popcount(list->given) > PVDB_MAX_VECTORS ||
        list->vectors & ~list->given & ~model_member(list))
        return FAIL(STATUS_DAMAGED, "the settings are damaged");
    return STATUS_OK;
}

status settings_check_current(const stored_settings *stored)
{
    static const char remedy[] = "`pivotdb reindex` describes the objects again";
    const descriptor_list *const list = &stored->descriptors;
    if (stored->picture_version != PICTURE_VERSION)
        return FAIL(STATUS_INCOMPATIBLE, "the views were framed by version %u, and this is %d; %s",
                    stored->picture_version, PICTURE_VERSION, remedy);
    for (const descriptor *one = list->at; one < list->at + list->count; one++)
        if (one->version != one->type->version)
            return FAIL(
                STATUS_INCOMPATIBLE,
                "the values of %s come from version %u of its extractor, and this is %u; %s",
                one->name, one->version, one->type->version, remedy);
    return STATUS_OK;
}

status settings_check_serves(const stored_settings *given, const stored_settings *stored,
                             descriptor_set needed)
{
    const descriptor_list *const list = &stored->descriptors;
    FOR_EACH_DESCRIPTOR (id, needed & ~descriptor_list_shared(list, needed, &given->descriptors)) {
        if (list->at[id].given)
            return FAIL(STATUS_INCOMPATIBLE,
                        "the vector '%s' of %u dimensions is missing; every object of this "
                        "database has it",
                        list->at[id].name, list->at[id].dimensions);
        if (model_member(list) >> id & 1 && model_member(&given->descriptors))
            return FAIL(STATUS_INCOMPATIBLE,
                        "the description was made with another model than "
                        "the database's, which is %s",
                        stored->model_name);
        return FAIL(STATUS_INCOMPATIBLE,
                    "the description has no %s; describe it again with the database's settings",
                    list->at[id].name);
    }
    if (given->frame != stored->frame && needed & list->views & ~list->vectors)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the description is framed differently from the "
                    "database; describe it again with the database's settings");
    return STATUS_OK;
}

bool settings_same_features(const stored_settings *a, const stored_settings *b)
{
    bool same = a->descriptors.count == b->descriptors.count && a->select == b->select &&
                a->pivots == b->pivots;
    for (uint32_t id = 0; same && id < a->descriptors.count; id++)
        same = descriptor_equal(&a->descriptors.at[id], &b->descriptors.at[id]);
    return same;
}

void settings_keep_only(stored_settings *self, descriptor_set members)
{
    const descriptor_list before = self->descriptors;
    self->descriptors = (descriptor_list){0};
    FOR_EACH_DESCRIPTOR (id, members & before.all)
        descriptor_list_add(&self->descriptors, &before.at[id]);
}

void settings_layout(feature_layout *out, const stored_settings *from, pvdb_kind kind)
{
    const descriptor_list *const list = &from->descriptors;
    layout_init(out, list,
                kind == PVDB_KIND_MESH      ? list->all
                : kind == PVDB_KIND_VECTORS ? list->given
                                            : list->views);
}
