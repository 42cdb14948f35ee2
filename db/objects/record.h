/* An object's record in the catalogue: its name, what users attached to it, and its manifest. */
#ifndef PIVOTDB_RECORD_H
#define PIVOTDB_RECORD_H

#include "db/objects/manifest.h"

/* A text that is absent is "". */
typedef struct {
    const char *label, *metadata;
    uint32_t tag_count;
    span tags; /* one after another, each with its terminator */
    const char *source, *folder;
} attributes;

#define NO_ATTRIBUTES ((attributes){.label = "", .metadata = "", .source = "", .folder = ""})

typedef struct {
    uint64_t id, block;
    const char *name;
    attributes attributes;
    span pivots; /* a uint16_t view number for each */
    manifest manifest;
    span bytes;
} record;

/* Neither the id, which is the record's key, nor `bytes` is written. */
void record_write(buffer *out, const record *from);
status record_read(record *out, uint64_t id, span bytes);

status name_check(const char *name);

/* Overwrites those attributes that `given` sets, after checking them. `tags` holds the new tags. */
status attributes_update(attributes *self, buffer *tags, const pvdb_attributes *given);

/* Where they came from is not compared. */
bool attributes_equal(const attributes *a, const attributes *b);
bool attributes_have_tag(const attributes *from, const char *tag);

/* A signature lets a search pass over most objects that a filter rejects without reading their
 * records. It has a hash of the label, never 0, and a Bloom filter of the tags. */
#define SIGNATURE_LABEL_MASK UINT64_C(0xffffff)
#define SIGNATURE_LABELLED UINT64_C(1)
uint64_t signature_of_label(const char *label);
uint64_t signature_of_tag(const char *tag);
uint64_t attributes_signature(const attributes *from);

#endif
