/* What is stored of a mesh's bodies. It follows the mesh's own shape descriptors, in the same
 * record, so it goes wherever they go: into descriptions, exports and copies.
 *
 *     u32 bodies, and for each: its body_facts, its shape descriptors
 *
 * A record that ends without this is of a mesh that has not been split: one of format 1, or one
 * that was described for a search. */
#ifndef PIVOTDB_BODY_RECORDS_H
#define PIVOTDB_BODY_RECORDS_H

#include "descriptors/mesh/bodies.h"
#include "index/features.h"

/* In the units of the mesh. */
typedef struct {
    double extent[3], area, radius, handedness; /* as in mesh_facts */
    double centre[3];
    uint64_t copies;
} body_facts;

typedef struct {
    const feature_layout *layout;
    bool split;
    uint32_t count;
    const uint8_t *bytes;
} body_records;

/* From features whose shape has been read. */
status body_records_read(body_records *out, const features *whole);

body_facts body_records_facts(const body_records *from, uint32_t body);
const uint8_t *body_records_shape(const body_records *from, uint32_t body);

/* Splits the mesh, and appends the records of its bodies. Without a mesh, those of one solid. */
status body_records_describe(buffer *out, const feature_layout *layout, const mesh *whole);

/* Appends the records in another layout, all of whose shape descriptors they have. */
status body_records_copy(buffer *out, const feature_layout *layout, const body_records *from);

/* Computes the layout's shape descriptors that are in `members`. */
status shape_describe(uint8_t *stored, const feature_layout *layout, descriptor_set members,
                      posed_mesh *subject);

#endif
