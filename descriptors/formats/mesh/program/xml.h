/* XML, by itself or in a ZIP archive, as a stream of elements. For 3MF and AMF. */
#ifndef PIVOTDB_MESH_XML_H
#define PIVOTDB_MESH_XML_H

#include "base/bytes.h"

#include <zip.h>

/* Names come without their namespace prefix. `text` is what the element holds after its last
 * child. `close` may be NULL. */
typedef struct {
    status (*open)(void *context, const char *name, const char **attributes);
    status (*close)(void *context, const char *name, const char *text);
    void *context;
} xml_handler;

status xml_parse(span text, const xml_handler *handler);

status archive_open(zip_t **out, span bytes);
/* The index of a member, whatever its case and percent-encoding, or -1. */
int64_t archive_find(zip_t *archive, const char *path);
/* A failure's message starts with the member's name. */
status xml_parse_member(zip_t *archive, int64_t index, const xml_handler *handler);

/* The value of the attribute of this name, under any prefix, or "". */
const char *xml_attribute(const char **attributes, const char *name);

/* Read the start of a value. The first takes numbers between white space. */
status xml_numbers(double *out, size_t count, const char *text, const char *what);
status xml_index(uint32_t *out, const char *text, const char *what);

/* A unit as 3MF and AMF spell it, in millimetres. The empty name is the millimetre. */
status xml_unit(double *out, const char *name);

static inline bool is_named(const char *name, const char *wanted)
{
    return *name == *wanted && strcmp(name, wanted) == 0;
}

#endif
