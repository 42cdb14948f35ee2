/* A stored object as JSON and as text. */
#include "cli/object.h"

#include "cli/groups.h"
#include "cli/output/text.h"

#include <inttypes.h>

json_t *object_json(const pvdb_object *object)
{
    return json_join(json_named("name", object->name),
                     json_pack("{so sI ss so}", "label", json_text(object->label), "views",
                               (json_int_t)object->view_count, "kind", kind_word(object->kind),
                               "tags", json_texts(object->tags, object->tag_count)));
}

const char *object_tags(const pvdb_object *object)
{
    text_list tags = {0};
    for (size_t index = 0; index < object->tag_count; index++)
        APPEND(&tags, object->tags[index]);
    return texts_join(tags, ", ");
}

static void add_field(field_list *out, const char *term, const char *value)
{
    if (value)
        APPEND(out, (field){term, value});
}

field_list object_fields(const pvdb_object *object, double pruning_power)
{
    const pvdb_mesh *const mesh = object->mesh;
    field_list fields = {0};
    add_field(&fields, "name", object->name);
    add_field(&fields, "kind", kind_word(object->kind));
    add_field(&fields, "label", object->label);
    add_field(&fields, "tags", object->tag_count ? object_tags(object) : NULL);
    add_field(&fields, "metadata", object->metadata);
    if (mesh) {
        add_field(&fields, "file", mesh->file_name);
        add_field(&fields, "dimensions",
                  scratch_format("%.6g x %.6g x %.6g", mesh->extent[0], mesh->extent[1],
                                 mesh->extent[2]));
        add_field(&fields, "area", scratch_format("%.6g", mesh->area));
        add_field(&fields, "vertices", scratch_format("%" PRIu32, mesh->vertex_count));
        add_field(&fields, "triangles", scratch_format("%" PRIu32, mesh->triangle_count));
    }
    add_field(&fields, "views", scratch_format("%" PRIu32, object->view_count));
    add_field(&fields, "pivots",
              scratch_format("%" PRIu32 ", with a pruning power of %.3f", object->pivot_count,
                             pruning_power));
    return fields;
}
