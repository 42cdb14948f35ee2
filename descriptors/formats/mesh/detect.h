/* Which format a file has. Content outranks the name, which is often wrong. */
#ifndef PIVOTDB_MESH_DETECT_H
#define PIVOTDB_MESH_DETECT_H

#include "descriptors/formats/mesh/read.h"
#include "descriptors/formats/mesh/soup.h"

enum { EXTENSION_SIZE = 16 };

typedef struct {
    const char *name;       /* its usual extension */
    const char *extensions; /* each between spaces */
    bool (*detect)(span head);
    status (*read)(soup *out, const mesh_file *file); /* NULL if a worker reads it */
    mesh_up up;
    bool cad; /* the worker is the one with OpenCASCADE */
} mesh_format;

/* These return NULL if no format is certain. */
const mesh_format *format_by_content(span head);
const mesh_format *format_by_extension(const char *extension);

/* The up axis of a file of this format, which may be NULL. */
mesh_up format_up(const mesh_format *format, span bytes);

/* In lower case; empty if the name is NULL or has none. */
void extension_of(char out[EXTENSION_SIZE], const char *name);

/* `list` has each extension between spaces. */
bool extension_listed(const char *extension, const char *list);

/* Whether files with this extension are meshes as a rule. Assimp also reads some .xml, .raw and
 * the like, but most such files in a folder are something else. */
bool extension_means_mesh(const char *extension);

#endif
