/* STEP and IGES files to triangles, with OpenCASCADE, which has only a C++ interface. */
#ifndef PIVOTDB_MESH_TESSELLATE_H
#define PIVOTDB_MESH_TESSELLATE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { CAD_READ, CAD_UNREADABLE, CAD_NO_MEMORY } cad_outcome;

typedef struct {
    /* Is given each triangle's corners, in millimetres. */
    void (*add_triangle)(void *context, const double corners[3][3]);
    void *context;

    size_t face_count;
    size_t unbuilt_faces;   /* in the file, but not in the shape that OpenCASCADE made of it */
    double area, lost_area; /* of the triangles, and of the faces that got none */
} cad_result;

/* Loads what every file needs, so that the process for each starts with it. */
void cad_prepare(void);

/* With `thorough`, the shape is first repaired in every way that OpenCASCADE knows. */
cad_outcome cad_tessellate(cad_result *result, const char *path, bool iges, bool thorough);

#ifdef __cplusplus
}
#endif

#endif
