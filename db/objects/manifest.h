/* A manifest lists what an object was made from: a content id and a name for each source.
 *
 * The views come first. A mesh's views are its renders, and after them come its triangles and, if
 * it was read from one, its file. An object of vectors alone has no sources: its entries only
 * identify its views. */
#ifndef PIVOTDB_MANIFEST_H
#define PIVOTDB_MANIFEST_H

#include "db/pivotdb.h"
#include "descriptors/mesh/posed_mesh.h"

typedef struct {
    pvdb_content_id id;
    const char *name;
} manifest_entry;

typedef struct {
    pvdb_kind kind;
    bool of_format_1;
    uint32_t view_count, source_count;
    uint32_t entry_count; /* the greater of those two */
    mesh_facts facts;
    pvdb_content_id vectors; /* of all the caller's vectors; zeroes if there are none */
    span entries;
    span bytes; /* the whole of it */
} manifest;

pvdb_content_id content_id_of(span bytes);

static inline span content_key(const pvdb_content_id *id)
{
    return (span){id->bytes, sizeof id->bytes};
}

/* Writes the head, of which the kind, the counts and a mesh's facts count. Each entry is then put
 * in turn. */
void manifest_begin(buffer *out, const manifest *head);
void manifest_put(buffer *out, const manifest_entry *entry);

/* Sets the id of the caller's vectors in a manifest that has been written. */
void manifest_set_vectors(buffer *bytes, const pvdb_content_id *id);

/* Takes constant time, since the entries are only checked as they are read. */
status manifest_read(manifest *out, span bytes);

/* Reads every entry, for bytes that no checksum vouches for. */
status manifest_check(const manifest *from);

/* The next entry from a reader of `entries`. */
manifest_entry manifest_next(reader *in);
manifest_entry manifest_at(const manifest *from, uint32_t index);

/* Identifies the object's content, whatever the order and the names of its pictures. */
pvdb_content_id manifest_content(const manifest *from);

#endif
