/* The stored form of a schema: the settings, then a scale and a mean for each part of each member.
 */
#include "db/storage/schema.h"

#include <math.h>

void schema_init(schema *out, const stored_settings *from)
{
    out->settings = *from;
    out->means = (part_values){0};
    scales_initial(&out->scales, &from->descriptors);
    settings_layout(&out->photos, from, PVDB_KIND_PHOTO);
    settings_layout(&out->meshes, from, PVDB_KIND_MESH);
    settings_layout(&out->vectors, from, PVDB_KIND_VECTORS);
}

void schema_write(buffer *out, const schema *from)
{
    settings_write(out, &from->settings);
    FOR_EACH_DESCRIPTOR (id, from->settings.descriptors.all) {
        for (uint32_t part = 0; part < from->settings.descriptors.at[id].type->parts; part++) {
            buffer_put_f64(out, from->scales.of[id][part]);
            buffer_put_f64(out, from->means.of[id][part]);
        }
    }
}

bool schema_accepts(double scale, double mean)
{
    return scale > 1e-12 && scale < 1e12 && isfinite(mean);
}

status schema_read(schema *out, span record)
{
    reader in = {.rest = record};
    stored_settings stored;
    TRY(settings_read(&stored, &in));
    schema_init(out, &stored);
    FOR_EACH_DESCRIPTOR (id, stored.descriptors.all) {
        for (uint32_t part = 0; part < stored.descriptors.at[id].type->parts; part++) {
            const double scale = out->scales.of[id][part] = reader_f64(&in);
            const double mean = out->means.of[id][part] = reader_f64(&in);
            in.failed |= !schema_accepts(scale, mean);
        }
    }
    return in.failed || in.rest.size ? FAIL(STATUS_DAMAGED, "the scales are damaged") : STATUS_OK;
}
