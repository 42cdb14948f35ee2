/* Recipes from and to the public settings and their stored form. */
#include "db/storage/settings.h"

#include <stdio.h>

enum { DEFAULT_PIVOTS = 5 };

static status add_members(descriptor_set *members, const char *list)
{
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        uint32_t id;
        length = strcspn(list, ", ");
        TRY(descriptor_find(&id, list, length));
        *members |= 1U << id;
    }
    return STATUS_OK;
}

/* `usual` supplies the descriptors of views, or of shapes, if the settings name none. */
static status complete(stored_settings *out, const pvdb_settings *settings, descriptor_set usual)
{
    if ((uint32_t)settings->frame > PVDB_FRAME_NONE || (uint32_t)settings->select > PVDB_SELECT_CSS)
        return FAIL(STATUS_INVALID, "unknown framing or selection method");
    if (settings->pivots > PVDB_MAX_PIVOTS)
        return FAIL(STATUS_LIMIT, "%u pivots were asked for, and the limit is %d", settings->pivots,
                    PVDB_MAX_PIVOTS);
    if (settings->select == PVDB_SELECT_CSS && settings->no_sources)
        return FAIL(STATUS_INVALID,
                    "selection by css traces the pictures, so it needs the sources to be kept");
    *out = (stored_settings){.frame = (framing)settings->frame,
                             .select = (select_method)settings->select,
                             .pivots = settings->pivots ? settings->pivots : DEFAULT_PIVOTS,
                             .keep_sources = !settings->no_sources,
                             .picture_version = PICTURE_VERSION};
    TRY(add_members(&out->members, settings->descriptors ? settings->descriptors : ""));
    if (!descriptors_of_views(out->members))
        out->members |= descriptors_of_views(usual);
    if (!descriptors_of_shapes(out->members))
        out->members |= descriptors_of_shapes(usual);
    FOR_EACH_DESCRIPTOR (id, out->members)
        out->versions[id] = descriptors[id]->version;
    return STATUS_OK;
}

status settings_from_public(stored_settings *out, const pvdb_settings *settings)
{
    static const pvdb_settings defaults;
    descriptor_set usual = 0;
    TRY(add_members(&usual, "csd,scd,cld,ehd,depth"));
    return complete(out, settings ? settings : &defaults, usual);
}

status settings_revise(stored_settings *out, const stored_settings *before,
                       const pvdb_settings *settings)
{
    pvdb_settings chosen;
    char names[SETTINGS_NAMES_SIZE];
    settings_to_public(&chosen, names, before);
    if (settings)
        chosen = *settings;
    chosen.no_sources = !before->keep_sources;
    return complete(out, &chosen, before->members);
}

void settings_to_public(pvdb_settings *out, char names[SETTINGS_NAMES_SIZE],
                        const stored_settings *from)
{
    names[0] = '\0';
    FOR_EACH_DESCRIPTOR (id, from->members) {
        const size_t used = strlen(names);
        snprintf(names + used, SETTINGS_NAMES_SIZE - used, "%s%s", used ? "," : "",
                 descriptors[id]->name);
    }
    *out = (pvdb_settings){.descriptors = names,
                           .frame = (pvdb_frame)from->frame,
                           .select = (pvdb_select)from->select,
                           .pivots = from->pivots,
                           .no_sources = !from->keep_sources};
}

void settings_write(buffer *out, const stored_settings *from)
{
    buffer_put_u8(out, (uint8_t)from->frame);
    buffer_put_u8(out, (uint8_t)from->select);
    buffer_put_u8(out, (uint8_t)from->pivots);
    buffer_put_u8(out, from->keep_sources);
    buffer_put_u32(out, from->picture_version);
    buffer_put_u8(out, (uint8_t)__builtin_popcount(from->members));
    FOR_EACH_DESCRIPTOR (id, from->members) {
        buffer_put_text(out, descriptors[id]->name);
        buffer_put_u32(out, from->versions[id]);
    }
}

status settings_read(stored_settings *out, reader *in)
{
    *out = (stored_settings){0};
    out->frame = (framing)reader_u8(in);
    out->select = (select_method)reader_u8(in);
    out->pivots = reader_u8(in);
    out->keep_sources = reader_u8(in);
    out->picture_version = reader_u32(in);
    for (uint32_t left = reader_u8(in); left > 0 && !in->failed; left--) {
        uint32_t id;
        const char *const name = reader_text(in);
        if (descriptor_find(&id, name, strlen(name)) != STATUS_OK)
            return FAIL(STATUS_INCOMPATIBLE,
                        "this version of pivotdb has no descriptor '%.32s'; upgrade pivotdb", name);
        in->failed |= out->members >> id != 0; /* records rely on the table's order */
        out->members |= 1U << id;
        out->versions[id] = reader_u32(in);
    }
    if (in->failed || out->frame > FRAMING_NONE || out->select > SELECT_CSS || !out->pivots ||
        out->pivots > MAX_PIVOTS || !descriptors_of_views(out->members) ||
        !descriptors_of_shapes(out->members))
        return FAIL(STATUS_DAMAGED, "the settings are damaged");
    return STATUS_OK;
}

status settings_check_current(const stored_settings *stored)
{
    static const char remedy[] = "`pivotdb reindex` describes the objects again";
    if (stored->picture_version != PICTURE_VERSION)
        return FAIL(STATUS_INCOMPATIBLE, "the views were framed by version %u, and this is %d; %s",
                    stored->picture_version, PICTURE_VERSION, remedy);
    FOR_EACH_DESCRIPTOR (id, stored->members)
        if (stored->versions[id] != descriptors[id]->version)
            return FAIL(
                STATUS_INCOMPATIBLE,
                "the values of %s come from version %u of its extractor, and this is %u; %s",
                descriptors[id]->name, stored->versions[id], descriptors[id]->version, remedy);
    return STATUS_OK;
}

status settings_check_serves(const stored_settings *given, const stored_settings *stored,
                             descriptor_set needed)
{
    FOR_EACH_DESCRIPTOR (id, needed & ~given->members)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the description has no %s; describe it again with the database's settings",
                    descriptors[id]->name);
    if (given->frame != stored->frame && descriptors_of_views(needed))
        return FAIL(STATUS_INCOMPATIBLE,
                    "the description is framed differently from the "
                    "database; describe it again with the database's settings");
    return STATUS_OK;
}

void settings_layout(feature_layout *out, const stored_settings *from, pvdb_kind kind)
{
    layout_init(out, kind == PVDB_KIND_MESH ? from->members : descriptors_of_views(from->members));
}
