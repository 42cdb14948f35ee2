/* A C interface to Draco's decoder. */
#include "descriptors/formats/mesh/program/draco.h"

#include <cstdio>
#include <draco/compression/decode.h>

struct draco_mesh {
    std::unique_ptr<draco::PointCloud> points;
    const draco::Mesh *surface; /* the same object, or null for a point cloud */
};

draco_mesh *draco_decode(draco_facts *facts, const uint8_t *data, size_t size)
{
    *facts = {};
    try {
        draco::DecoderBuffer in;
        in.Init(reinterpret_cast<const char *>(data), size);
        auto result = draco::Decoder().DecodePointCloudFromBuffer(&in);
        if (!result.ok()) {
            snprintf(facts->failure, sizeof facts->failure, "%s", result.status().error_msg());
            return nullptr;
        }
        auto *const decoded = new draco_mesh{std::move(result).value(), nullptr};
        decoded->surface = dynamic_cast<const draco::Mesh *>(decoded->points.get());
        facts->point_count = decoded->points->num_points();
        facts->face_count = decoded->surface ? decoded->surface->num_faces() : 0;
        return decoded;
    } catch (const std::exception &) { /* Draco throws nothing of its own */
        facts->out_of_memory = true;
        return nullptr;
    }
}

void draco_free(draco_mesh *decoded)
{
    delete decoded;
}

void draco_faces(uint32_t *out, const draco_mesh *decoded)
{
    for (draco::FaceIndex i(0); decoded->surface && i < decoded->surface->num_faces(); ++i)
        for (const draco::PointIndex &corner : decoded->surface->face(i))
            *out++ = corner.value();
}

bool draco_attribute(double *out, size_t width, const draco_mesh *decoded, int64_t id)
{
    const draco::PointCloud &points = *decoded->points;
    const draco::PointAttribute *const found =
        id >= 0
            ? points.GetAttributeByUniqueId(static_cast<uint32_t>(id))
            : points.GetNamedAttribute(id == DRACO_POSITIONS ? draco::GeometryAttribute::POSITION
                                                             : draco::GeometryAttribute::COLOR);
    if (!found)
        return false;
    draco::GeometryAttribute plain = *found;
    plain.set_normalized(false);
    for (draco::PointIndex i(0); i < points.num_points(); ++i, out += width)
        if (!plain.ConvertValue(found->mapped_index(i), static_cast<int8_t>(width), out))
            return false;
    return true;
}
