/* The diffuse colours in an OBJ file's material libraries. */
#ifndef PIVOTDB_MESH_MATERIALS_H
#define PIVOTDB_MESH_MATERIALS_H

#include "descriptors/formats/mesh/read.h"
#include "descriptors/formats/mesh/soup.h"

/* Starts zeroed. */
typedef struct {
    buffer entries;
    bool sorted;
    span last_names;
    size_t bytes_read;
} materials;

/* Takes what follows `mtllib`. The shape is whole without its colours, so a library that is
 * missing, malformed or out of bounds is passed over. */
status materials_load(materials *out, const mesh_file *file, span names);

/* Adds the materials in the text of one library. */
status materials_parse(materials *out, span text);

/* 0 if there is no such material. For use after the last load. */
soup_colour materials_find(materials *in, span name);

void materials_free(materials *in);

#endif
