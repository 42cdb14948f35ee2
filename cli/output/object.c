/* Describes a stored object for `list`, `show` and search results, as JSON and as text. */
#include "cli/output/object.h"

#include "cli/output/text.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_CELL = 60, PICTURE_SIDE = 256, MAX_DRAWN_TRIANGLES = 200000 };

const char *kind_word(pvdb_kind kind)
{
    return kind == PVDB_KIND_PHOTO ? "photo" : kind == PVDB_KIND_MESH ? "mesh" : "vectors";
}

json_t *dimensions_json(pvdb_kind kind, const double dimensions[3])
{
    return kind == PVDB_KIND_MESH
               ? json_pack("[ooo]", json_number(dimensions[0]), json_number(dimensions[1]),
                           json_number(dimensions[2]))
               : json_null();
}

const char *dimensions_text(pvdb_kind kind, const double dimensions[3])
{
    return kind == PVDB_KIND_MESH
               ? scratch_format("%.4g x %.4g x %.4g", dimensions[0], dimensions[1], dimensions[2])
               : "";
}

const char *metadata_text(const char *metadata)
{
    char text[MAX_CELL + 1];
    size_t size = 0;
    for (; metadata && *metadata && size < MAX_CELL; metadata++) {
        const bool blank = strchr(" \t\r\n", *metadata);
        if (!blank)
            text[size++] = *metadata;
        else if (size && text[size - 1] != ' ')
            text[size++] = ' ';
    }
    const bool cut = metadata && *metadata;
    while (cut && size && (text[--size] & 0xc0) == 0x80) /* never half of a character */
        ;
    return scratch_format("%.*s%s", (int)size, text, cut ? "..." : "");
}

json_t *object_json(const pvdb_object *object)
{
    return json_join(json_named("name", object->name),
                     json_pack("{so sI ss so so so so}", "label", json_text(object->label), "views",
                               (json_int_t)object->view_count, "kind", kind_word(object->kind),
                               "tags", json_texts(object->tags, object->tag_count), "metadata",
                               json_verbatim(object->metadata), "dimensions",
                               dimensions_json(object->kind, object->dimensions), "source",
                               json_text(object->source)));
}

static json_t *mesh_json(const pvdb_mesh *mesh)
{
    if (!mesh)
        return json_null();
    return json_pack("{so s[ooo] so so sI sI}", "file", json_text(mesh->file_name), "dimensions",
                     json_number(mesh->extent[0]), json_number(mesh->extent[1]),
                     json_number(mesh->extent[2]), "area", json_number(mesh->area), "radius",
                     json_number(mesh->radius), "vertices", (json_int_t)mesh->vertex_count,
                     "triangles", (json_int_t)mesh->triangle_count);
}

json_t *object_details_json(const pvdb_object *object, double pruning_power)
{
    json_t *const names = json_array(), *const pivots = json_array();
    for (uint32_t place = 0; place < object->pivot_count; place++)
        json_array_append_new(pivots, json_null());
    for (uint32_t index = 0; index < object->view_count; index++) {
        const pvdb_view *const view = &object->views[index];
        json_array_append_new(names, json_text(view->name));
        if (view->pivot >= 0)
            json_array_set_new(pivots, (size_t)view->pivot, json_integer(index));
    }
    return json_join(object_json(object),
                     json_pack("{so so so so}", "view_names", names, "pivots", pivots,
                               "pruning_power", json_number(pruning_power), "mesh",
                               mesh_json(object->mesh)));
}

static void free_vectors(void *vectors)
{
    pvdb_vectors_free(vectors);
}

exit_status object_vectors(vector_list *out, pvdb_txn *txn, const char *name)
{
    *out = (vector_list){0};
    pvdb_info *info;
    REQUIRE(check(pvdb_info_get(&info, txn)));
    char *rest = info->settings.vectors ? scratch_format("%s", info->settings.vectors) : NULL;
    pvdb_info_free(info);
    pvdb_description *description = NULL;
    pvdb_status status = rest ? pvdb_description_load(&description, txn, name) : PVDB_OK;
    for (char *entry; status == PVDB_OK && (entry = strsep(&rest, ","));) {
        const char *const vector = strsep(&entry, ":");
        pvdb_vectors *array;
        if ((status = pvdb_description_vectors(&array, description, vector)) == PVDB_OK)
            APPEND(out, (named_vectors){vector, scratch_own(array, free_vectors)});
    }
    pvdb_description_free(description);
    return check(status);
}

json_t *vectors_json(vector_list vectors)
{
    json_t *const object = json_object();
    for (const named_vectors *one = vectors.items; one < vectors.items + vectors.count; one++) {
        json_t *const rows = json_array();
        const float *value = one->array->values;
        for (uint32_t row = 0; row < one->array->rows; row++) {
            json_t *const numbers = json_array();
            for (uint32_t column = 0; column < one->array->dimensions; column++)
                json_array_append_new(numbers, json_number(*value++));
            json_array_append_new(rows, numbers);
        }
        json_object_set_new(object, one->name, rows);
    }
    return object;
}

static void free_bytes(void *bytes)
{
    pvdb_bytes_free(bytes);
}

static pvdb_bytes draw_upright(pvdb_txn *txn, const char *name)
{
    pvdb_bytes *const drawn = scratch_own(scratch_array(1, sizeof *drawn), free_bytes);
    pvdb_object *object;
    pvdb_triangles *triangles = NULL;
    if (pvdb_object_get(&object, txn, name) == PVDB_OK &&
        object->mesh->triangle_count <= MAX_DRAWN_TRIANGLES &&
        pvdb_object_triangles(&triangles, txn, name) == PVDB_OK)
        pvdb_mesh_thumbnail(drawn,
                            &(pvdb_input){.triangles = triangles, .name = object->mesh->file_name},
                            PICTURE_SIDE);
    pvdb_triangles_free(triangles);
    pvdb_object_free(object);
    return *drawn;
}

pvdb_bytes stored_picture(pvdb_txn *txn, const char *name, uint32_t view)
{
    pvdb_bytes file;
    const pvdb_status status = pvdb_object_source(&file, txn, name, view);
    if (status != PVDB_OK && status != PVDB_NOT_FOUND)
        print_error("%s", pvdb_error_message());
    return file;
}

pvdb_bytes object_picture(pvdb_txn *txn, const char *name, pvdb_kind kind, uint32_t view)
{
    if (kind != PVDB_KIND_MESH)
        return stored_picture(txn, name, view);
    const pvdb_bytes drawn = draw_upright(txn, name);
    return drawn.size ? drawn : stored_picture(txn, name, 0);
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
    add_field(&fields, "source", object->source);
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
