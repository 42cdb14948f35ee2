/* What the sections of the mesh benchmark share. Each prints Markdown, and ends the program if a
 * call or a check fails. */
#ifndef PIVOTDB_BENCH_MESHES_H
#define PIVOTDB_BENCH_MESHES_H

#include "tests/bench/speed/speed.h"
#include "tests/support/solids.h"
#include "tests/support/support.h"

typedef struct {
    mesh *meshes;
    size_t count;
} mesh_list;

void section_steps(mesh_list models);
void section_copies(mesh_list models);
void section_search(mesh_list models);
void section_large(mesh_list unused);

/* The processor time of this process. */
double seconds_used(void);

/* With the default descriptors, and no sources. */
pvdb_description *describe_triangles(const mesh *shape);

/* Adds the description under its number, and frees it. */
void add_numbered(pvdb_txn *txn, size_t number, pvdb_description *description);

#endif
