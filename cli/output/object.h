/* What the commands that print stored objects say alike. */
#ifndef PIVOTDB_CLI_OBJECT_H
#define PIVOTDB_CLI_OBJECT_H

#include "cli/command.h"

static inline uint64_t info_objects(const pvdb_info *info)
{
    return info->photo_objects + info->mesh_objects + info->vector_objects;
}

const char *kind_word(pvdb_kind kind);

/* A mesh's length, width and height; otherwise null, or "" as text. Scratch memory. */
json_t *dimensions_json(pvdb_kind kind, const double dimensions[3]);
const char *dimensions_text(pvdb_kind kind, const double dimensions[3]);

/* Metadata for a cell of a table: on one line, and cut short if it is long. Scratch memory. */
const char *metadata_text(const char *metadata);

/* The line of `list`. */
json_t *object_json(const pvdb_object *object);

typedef struct {
    const char *name;
    const pvdb_vectors *array;
} named_vectors;

typedef struct {
    named_vectors *items;
    size_t count;
} vector_list;

/* The caller's own vectors of an object, as they were given. Scratch memory. */
exit_status object_vectors(vector_list *out, pvdb_txn *txn, const char *name);

/* Each name with its rows. */
json_t *vectors_json(vector_list vectors);

/* The line of `show`, but for the vectors. */
json_t *object_details_json(const pvdb_object *object, double pruning_power);

/* The file of a stored view, or no bytes if the database does not have it. */
pvdb_bytes stored_picture(pvdb_txn *txn, const char *name, uint32_t view);

/* The same, but a mesh is drawn upright, which people know it by better than by any stored view. */
pvdb_bytes object_picture(pvdb_txn *txn, const char *name, pvdb_kind kind, uint32_t view);

/* The tags, joined by commas. Scratch memory. */
const char *object_tags(const pvdb_object *object);

typedef struct {
    const char *term, *value;
} field;

typedef struct {
    field *items;
    size_t count;
} field_list;

/* All that `show` tells people of an object, but for its views. Scratch memory. */
field_list object_fields(const pvdb_object *object, double pruning_power);

#endif
