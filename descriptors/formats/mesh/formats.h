/* The formats that are read without Assimp; docs/mesh-files.md says why. Each reader takes time and
 * memory in proportion to the bytes that are there, whatever the header claims. */
#ifndef PIVOTDB_MESH_FORMATS_H
#define PIVOTDB_MESH_FORMATS_H

#include "descriptors/formats/mesh/read.h"
#include "descriptors/formats/mesh/soup.h"

/* Whether a file starts as one of this format does. */
bool obj_detect(span head);
bool off_detect(span head);
bool ply_detect(span head);
bool stl_detect_text(span head);
/* Binary STL has no signature. Only the size of the whole file tells. */
bool stl_detect_binary(span bytes);

/* The file is not empty, and its text has been through scan_decode. */
status obj_read(soup *out, const mesh_file *file);
status off_read(soup *out, const mesh_file *file);
status ply_read(soup *out, const mesh_file *file);
status stl_read(soup *out, const mesh_file *file);

#endif
