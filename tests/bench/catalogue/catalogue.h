/* The catalogue: as many objects as a benchmark wants, each made from a seed.
 *
 * An object is one of 100 photographed things, recoloured, with a second one pasted over it at half
 * size, and turned by a multiple of 90 degrees. Its pixels go through the real extractor, once: the
 * descriptions are kept on disk. Every function here ends the program if it fails. */
#ifndef PIVOTDB_BENCH_CATALOGUE_H
#define PIVOTDB_BENCH_CATALOGUE_H

#include "base/bytes.h"
#include "db/pivotdb.h"

#include <err.h>
#include <limits.h>

#define MUST(call)                                                                                 \
    do {                                                                                           \
        if ((call) != PVDB_OK)                                                                     \
            errx(1, "%s: %s", #call, pvdb_error_message());                                        \
    } while (0)

/* Zeroed memory. */
void *allocate(size_t count, size_t size);

/* ---- The cache: the folder $BENCH_DATA ---- */

typedef struct {
    char text[PATH_MAX];
} file_path;

/* A path in the cache. What derives from COIL-100 is kept apart from what does not. */
file_path cache_path(const char *format, ...) PRINTF_LIKE(1);
bool file_exists(const file_path *path);

/* A file is made under its draft name and then published, so a stopped run leaves no half of it. */
file_path cache_draft(const file_path *path);
void cache_publish(const file_path *path);
void cache_write(const file_path *path, span contents);

/* ---- The photos: COIL-100, or without it 100 things of the sample generator ---- */

enum { PHOTO_OBJECTS = 100, PHOTO_VIEWS = 72, PHOTO_SIDE = 128 };

/* Whether this path exists below $PIVOTDB_SHARED, or else below ../shared. */
bool shared_find(file_path *out, const char *name);
bool photos_are_coil(void);

/* Objects and views count from 0. */
file_path photo_path(uint32_t object, uint32_t view);
file_path photos_folder(void);

/* ---- Objects ---- */

/* An endless sequence of objects. A smaller collection is the start of a larger one. */
typedef struct {
    uint32_t seed;
    uint32_t views; /* a divisor of PHOTO_VIEWS */
} catalogue;

/* Whatever is tuned is tuned on the first, and figures are reported on the second. */
enum { TUNING_SEED = 1, REPORTING_SEED = 2 };

/* Objects that are made in the same way, that are in no collection. */
static inline catalogue catalogue_of_queries(uint32_t seed, uint32_t views)
{
    return (catalogue){seed + 100, views};
}

enum { VIEW_BYTES = PHOTO_SIDE * PHOTO_SIDE * 3 };

/* Loads the photos. It must have been called before catalogue_draw. */
void catalogue_load_photos(void);

/* Draws an object's RGB views one after another. `out` has one byte to spare after them. */
void catalogue_draw(uint8_t *out, catalogue from, uint64_t index);

/* How the objects are described and stored. */
extern const pvdb_settings catalogue_settings;

enum { CATALOGUE_BATCH = 1000 };

/* Puts the first `count` descriptions in the cache. */
void catalogue_prepare(catalogue from, size_t count);

/* The descriptions from `first` on, which is a multiple of CATALOGUE_BATCH. */
pvdb_description **catalogue_read(catalogue from, size_t first, size_t count);
void descriptions_free(pvdb_description **descriptions, size_t count);

/* What the distance of one MPEG-7 descriptor is taken over, for the view in one place: its values,
 * or for EHD the shares in its probe. */
void description_features(int32_t *out, const pvdb_description *from, uint32_t place, uint32_t id);

#endif
