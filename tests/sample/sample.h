/* A small collection that needs no download: household things made from a seed, as meshes and as
 * photos from a turntable, and printed cartons. The demo, the tests and the benchmarks use it. */
#ifndef PIVOTDB_SAMPLE_H
#define PIVOTDB_SAMPLE_H

#include "descriptors/image/resample.h"

enum { SAMPLE_CATEGORIES = 8, THING_MAX_VERTICES = 4096, THING_MAX_TRIANGLES = 8192 };

typedef struct {
    double x, y, z;
} point;

typedef struct {
    uint8_t red, green, blue;
} paint;

/* y is up. A triangle has the paint of its first vertex. */
typedef struct {
    point positions[THING_MAX_VERTICES];
    paint paints[THING_MAX_VERTICES];
    uint32_t triangles[THING_MAX_TRIANGLES][3];
    uint32_t vertex_count, triangle_count;
} thing;

typedef struct {
    double turn, elevation; /* degrees */
    uint32_t side;          /* pixels */
    double fill;            /* the share of the side that the thing's bounding sphere takes */
    paint backdrop;
} camera;

const char *sample_category(uint32_t category);

/* The seed decides the proportions and the colours. */
void sample_thing(thing *out, uint32_t category, uint64_t seed);

/* A shaded, anti-aliased RGB picture. */
status sample_photo(image *out, const thing *subject, const camera *view);

/* The first SAMPLE_CARTONS are in the catalogue, and the next is a stranger to it. */
enum { SAMPLE_CARTONS = 8 };

const char *sample_carton_name(uint32_t carton);

/* A carton's front, as a catalogue shows it. */
status sample_carton(image *out, uint32_t carton);

/* The carton on a table among other things: turned, in perspective, partly hidden and unevenly lit.
 */
status sample_scene(image *out, uint32_t carton);

#endif
