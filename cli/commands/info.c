/* pivotdb info: a database's settings, counts and size. */
#include "cli/commands/info.h"

#include "cli/commands/settings.h"
#include "cli/output/object.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

#include <inttypes.h>
#include <string.h>

static json_t *numbers_json(const double *numbers, size_t count)
{
    json_t *const array = json_array();
    for (size_t index = 0; index < count; index++)
        json_array_append_new(array, json_number(numbers[index]));
    return array;
}

static json_t *descriptor_json(const pvdb_descriptor_info *descriptor)
{
    json_t *const object =
        json_pack("{ss sI sb so so}", "name", descriptor->name, "version",
                  (json_int_t)descriptor->version, "shape", descriptor->shape, "scales",
                  numbers_json(descriptor->scales, descriptor->scale_count), "means",
                  numbers_json(descriptor->means, descriptor->scale_count));
    if (descriptor->metric)
        json_join(object, json_pack("{sI ss}", "dimensions", (json_int_t)descriptor->dimensions,
                                    "metric", descriptor->metric));
    return object;
}

static bool has_keypoints(const pvdb_info *info)
{
    const text_list names = descriptor_names(info->settings.descriptors);
    bool found = false;
    for (size_t index = 0; index < names.count; index++)
        found |= strcmp(names.items[index], "keypoints") == 0;
    return found;
}

json_t *info_json(const pvdb_info *info)
{
    json_t *const descriptors = json_array();
    for (size_t index = 0; index < info->descriptor_count; index++)
        json_array_append_new(descriptors, descriptor_json(&info->descriptors[index]));
    json_t *const counts = json_pack(
        "{sI sI sI sI sI sI sI sI}", "objects", (json_int_t)info_objects(info), "photo_objects",
        (json_int_t)info->photo_objects, "mesh_objects", (json_int_t)info->mesh_objects,
        "vector_objects", (json_int_t)info->vector_objects, "views", (json_int_t)info->views,
        "sources", (json_int_t)info->sources, "file_bytes", (json_int_t)info->file_bytes,
        "used_bytes", (json_int_t)info->used_bytes);
    const pvdb_settings *const settings = &info->settings;
    json_join(counts, json_pack("{sb so so so}", "keypoints", has_keypoints(info), "vectors",
                                json_text(settings->vectors), "model", json_text(settings->model),
                                "model_id", json_text(info->model_id)));
    return json_join(counts,
                     json_pack("{sI ss ss sI sb so ss ss}", "format", (json_int_t)info->format,
                               "frame", choice_word(FRAME_CHOICES, settings->frame), "select",
                               choice_word(SELECT_CHOICES, settings->select), "pivots",
                               (json_int_t)settings->pivots, "keeps_sources", !settings->no_sources,
                               "descriptors", descriptors, "fingerprint",
                               scratch_format("%016" PRIx64, info->fingerprint), "simd",
                               pvdb_simd_level()));
}

static void print_descriptors(const pvdb_info *info)
{
    table descriptors = {0};
    table_column(&descriptors, ALIGN_LEFT, "descriptor");
    table_column(&descriptors, ALIGN_LEFT, "of");
    table_column(&descriptors, ALIGN_RIGHT, "version");
    table_column(&descriptors, ALIGN_LEFT, "scale");
    for (size_t index = 0; index < info->descriptor_count; index++) {
        const pvdb_descriptor_info *const descriptor = &info->descriptors[index];
        const char *scales = "";
        for (uint32_t level = 0; level < descriptor->scale_count; level++)
            scales =
                scratch_format("%s%s%.5g", scales, level ? " " : "", descriptor->scales[level]);
        table_cell(&descriptors, "%s", descriptor->name);
        table_cell(&descriptors, "%s", descriptor->shape ? "meshes" : "views");
        table_cell(&descriptors, "%" PRIu32, descriptor->version);
        table_cell(&descriptors, "%s", scales);
    }
    table_end(&descriptors);
}

static void print_info(const pvdb_info *info)
{
    const pvdb_settings *const settings = &info->settings;
    table fields = {0};
    table_field(&fields, "objects", "%" PRIu64 " (%" PRIu64 " photo, %" PRIu64 " mesh%s)",
                info_objects(info), info->photo_objects, info->mesh_objects,
                info->vector_objects ? scratch_format(", %" PRIu64 " vectors", info->vector_objects)
                                     : "");
    table_field(&fields, "views", "%" PRIu64, info->views);
    table_field(&fields, "sources", "%s",
                settings->no_sources ? "not kept" : text_count(info->sources, "file"));
    table_field(&fields, "size", "%s, of which %s in use", text_size(info->file_bytes),
                text_size(info->used_bytes));
    table_field(&fields, "keypoints", "%s", has_keypoints(info) ? "kept" : "none");
    if (settings->vectors)
        table_field(&fields, "vectors", "%s", settings->vectors);
    if (settings->model)
        table_field(&fields, "model", "%s (%s)", settings->model, info->model_id);
    table_field(&fields, "frame", "%s", choice_word(FRAME_CHOICES, settings->frame));
    table_field(&fields, "pivots", "%" PRIu32, settings->pivots);
    table_field(&fields, "select", "%s", choice_word(SELECT_CHOICES, settings->select));
    table_field(&fields, "format", "%" PRIu32, info->format);
    table_field(&fields, "fingerprint", "%016" PRIx64, info->fingerprint);
    table_field(&fields, "kernels", "%s", pvdb_simd_level());
    table_end(&fields);
    putchar('\n');
    print_descriptors(info);
}

static exit_status run(invocation *call, void *values)
{
    (void)values;
    pvdb_info *info;
    REQUIRE(call_info(&info, call));
    if (call->json)
        print_json(info_json(info));
    else
        print_info(info);
    pvdb_info_free(info);
    return EXIT_DONE;
}

const command info_command = {
    .name = "info",
    .summary = "Show a database's settings, counts and size",
    .details = "Distances from two databases can be compared if their fingerprints are equal.\n",
    .example = "info things.db",
    .run = run,
};
