/* Finds the volumes of a slicer's 3MF project that are not part of the model.
 *
 * PrusaSlicer joins an object's volumes into one mesh, and lists each as a range of triangles:
 *
 *     <object id><volume firstid lastid><metadata key="volume_type" value="SupportBlocker"/>
 *
 * Bambu Studio and OrcaSlicer make each a component, and list them in the same order:
 *
 *     <object id><part id subtype="support_blocker"> */
#include "descriptors/formats/mesh/program/three_mf.h"

typedef struct {
    three_mf_package *package;
    resource *object;
    size_t next_component;
    bool in_range, is_modifier;
    uint32_t first, last; /* triangles */
} config_reader;

bool slicers_key_marks_modifier(const char *key)
{
    static const char *const KEYS[] = {"anti_overhang_mesh", "cutting_mesh", "infill_mesh",
                                       "support_mesh"};
    key += strncmp(key, "cura:", 5) == 0 ? 5 : 0;
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (is_named(key, KEYS[i]))
            return true;
    return false;
}

static void take_component(config_reader *in, uint32_t id, bool is_modifier)
{
    scene_child *const components = (void *)in->object->node.children.data;
    const size_t count = in->object->node.children.size / sizeof *components;
    for (size_t tried = 0; tried < count; tried++) {
        scene_child *const each = &components[in->next_component++ % count];
        if (each->node && (uint32_t)resource_of(each->node)->key == id) {
            each->node = is_modifier ? NULL : each->node;
            return;
        }
    }
}

static status open_element(void *context, const char *name, const char **attributes)
{
    config_reader *const in = context;
    if (is_named(name, "object")) {
        in->next_component = 0;
        return resource_get(&in->object, &in->package->resources, in->package->root_part,
                            xml_attribute(attributes, "id"));
    }
    if (in->object && (is_named(name, "volume") || is_named(name, "part"))) {
        const char *const subtype = xml_attribute(attributes, "subtype");
        uint32_t id;
        in->is_modifier = *subtype && !is_named(subtype, "normal_part");
        in->in_range =
            xml_index(&in->first, xml_attribute(attributes, "firstid"), "id") == STATUS_OK &&
            xml_index(&in->last, xml_attribute(attributes, "lastid"), "id") == STATUS_OK;
        if (!in->in_range && xml_index(&id, xml_attribute(attributes, "id"), "id") == STATUS_OK)
            take_component(in, id, in->is_modifier);
    } else if (is_named(name, "metadata")) {
        const char *const key = xml_attribute(attributes, "key");
        const char *const value = xml_attribute(attributes, "value");
        in->is_modifier |= (is_named(key, "volume_type") && !is_named(value, "ModelPart")) ||
                           (is_named(key, "modifier") && is_named(value, "1"));
    }
    return STATUS_OK;
}

/* Ranges count the triangles as the file has them, so those that go are only marked at first. */
static status mark_triangles(soup *polygons, uint32_t first, uint32_t last)
{
    soup_face *const faces = (void *)polygons->faces.data;
    if (last >= soup_face_count(polygons))
        return FAIL(STATUS_BAD_INPUT, "a volume has triangles that its object lacks");
    for (size_t i = first; i <= last; i++)
        faces[i].corner_count = 0;
    return STATUS_OK;
}

static void remove_marked(soup *polygons)
{
    soup_face *const faces = (void *)polygons->faces.data;
    uint32_t(*const corners)[3] = (void *)polygons->corners.data;
    size_t kept = 0;
    for (size_t i = 0; i < soup_face_count(polygons) && !polygons->corners.failed; i++) {
        if (faces[i].corner_count) {
            faces[kept] = faces[i];
            memmove(corners[kept++], corners[i], sizeof *corners);
        }
    }
    polygons->faces.size = kept * sizeof *faces;
    polygons->corners.size = kept * sizeof *corners;
}

static status close_element(void *context, const char *name, const char *text)
{
    (void)text;
    config_reader *const in = context;
    if (!in->object)
        return STATUS_OK;
    if (is_named(name, "object")) {
        remove_marked(&in->object->node.polygons);
        in->object = NULL;
    } else if ((is_named(name, "volume") || is_named(name, "part")) && in->in_range &&
               in->is_modifier) {
        return mark_triangles(&in->object->node.polygons, in->first, in->last);
    }
    return STATUS_OK;
}

status slicers_remove_modifiers(three_mf_package *package)
{
    static const char *const CONFIGS[] = {"Metadata/Slic3r_PE_model.config",
                                          "Metadata/model_settings.config"};
    for (size_t i = 0; i < COUNT_OF(CONFIGS); i++) {
        const int64_t index = archive_find(package->archive, CONFIGS[i]);
        config_reader in = {.package = package};
        if (index >= 0)
            return xml_parse_member(package->archive, index,
                                    &(xml_handler){open_element, close_element, &in});
    }
    return STATUS_OK;
}
