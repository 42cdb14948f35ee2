/* Fills in the model's vectors of views, for describing and for reindexing. Each function does
 * nothing if the settings have no model, and otherwise loads it. */
#ifndef PIVOTDB_EMBED_H
#define PIVOTDB_EMBED_H

#include "db/storage/settings.h"
#include "descriptors/model/encoder.h"
#include "descriptors/model/model_descriptor.h"

/* Where vectors go: the model's stored form in one view, and in those that follow it. */
typedef struct {
    const stored_settings *how;
    const descriptor *instance; /* NULL if there is no model */
    uint8_t *first;
    size_t stride;
} embed_target;

/* For `views`, which are laid out as `layout` has it. */
embed_target embed_target_of(uint8_t *views, const feature_layout *layout,
                             const stored_settings *how);

/* `picture` is as image_decode_for_view gives it: RGB or RGBA, and not framed. */
status embed_picture(embed_target out, const image *picture, uint32_t threads);
status embed_picture_file(embed_target out, span file, uint32_t threads);

/* Fills MESH_VIEW_COUNT views. `work` may cancel it, and its progress does not advance. */
status embed_mesh(embed_target out, const surface *skin, const pvdb_work *work);

#endif
