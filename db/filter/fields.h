/* Collecting the fields of objects from their records, as entries for columns.
 *
 * A field is one of the built-in names below, or "meta" and a path of keys, as "meta.size.unit". An
 * array gives its field several values. Stored columns are collected within limits, so that no
 * object costs much; a filter collects just the fields that it needs, in full. */
#ifndef PIVOTDB_FILTER_FIELDS_H
#define PIVOTDB_FILTER_FIELDS_H

#include "db/filter/column.h"
#include "db/objects/record.h"

enum {
    MAX_FIELD_NAME = 255, /* bytes; a longer path cannot be named in a filter */
    MAX_FIELDS = 1024     /* in one set, and so in one range's columns or one expression */
};

#define FIELD_METADATA "meta"
#define FIELD_TAG "tag"
#define FIELD_LABEL "label"
/* Has an entry for each object that has fields which no column holds. */
#define FIELD_INCOMPLETE "?"

/* Ends with NULL. */
extern const char *const built_in_fields[];

static inline bool field_is_metadata(const char *name)
{
    return strncmp(name, FIELD_METADATA, strlen(FIELD_METADATA)) == 0;
}

typedef struct {
    char name[MAX_FIELD_NAME + 1];
    buffer entries;
    /* The last object that had the field, where its entries start, and whether they were dropped.
     */
    uint64_t object;
    size_t object_start;
    bool omitted;
} field;

/* Starts zeroed, or from field_set_open. */
typedef struct {
    buffer fields;                  /* of `field` */
    uint16_t slots[4 * MAX_FIELDS]; /* a hash table of their places, plus 1 */
    bool open;                      /* takes in any field that it meets, within the limits */
    bool has_metadata;
    uint64_t objects; /* collected so far */
    size_t bytes;     /* of all entries */
    buffer folded;
} field_set;

static inline uint32_t field_set_count(const field_set *self)
{
    return (uint32_t)(self->fields.size / sizeof(field));
}

/* Valid until the set gains a field. */
static inline field *field_set_at(const field_set *self, uint32_t place)
{
    return (field *)self->fields.data + place;
}

status field_set_open(field_set *out);

/* Finds or adds a field. Its place is MAX_FIELDS if the set is full or the name too long. */
status field_set_add(uint32_t *place, field_set *self, span name);

/* Adds the object's values to the entries of the fields, under its row. */
status field_set_collect(field_set *set, const record *object);

/* Drops the entries, and keeps the fields. */
void field_set_clear(field_set *self);
void field_set_free(field_set *self);

#endif
