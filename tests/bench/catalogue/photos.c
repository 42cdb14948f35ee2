/* The 7,200 photos that the benchmarks start from. Without COIL-100, the sample generator's things
 * are written to the cache under the same names and on a like backdrop. */
#include "tests/bench/catalogue/catalogue.h"
#include "tests/sample/sample.h"

#include <stdio.h>
#include <stdlib.h>

#define PHOTO_NAME "obj%u__%u.png"

enum { DEGREES_APART = 360 / PHOTO_VIEWS };

bool shared_find(file_path *out, const char *name)
{
    const char *shared = getenv("PIVOTDB_SHARED");
    snprintf(out->text, sizeof out->text, "%s/%s", shared ? shared : "../shared", name);
    return file_exists(out);
}

bool photos_are_coil(void)
{
    file_path folder;
    return shared_find(&folder, "data/coil-100");
}

static void write_sample_photos(uint32_t object)
{
    thing *subject = allocate(1, sizeof *subject);
    sample_thing(subject, object % SAMPLE_CATEGORIES, object);
    for (uint32_t angle = 0; angle < 360; angle += DEGREES_APART) {
        const camera turntable = {angle, 20, PHOTO_SIDE, 1.1, {24, 24, 24}};
        const file_path path = cache_path("photos/" PHOTO_NAME, object + 1, angle);
        image photo;
        buffer file = {0};
        MUST(sample_photo(&photo, subject, &turntable));
        MUST(image_encode_png(&file, &photo));
        cache_write(&path, buffer_span(&file));
        buffer_free(&file);
        image_free(&photo);
    }
    free(subject);
}

file_path photos_folder(void)
{
    file_path folder;
    if (shared_find(&folder, "data/coil-100"))
        return folder;
    const file_path last = cache_path("photos/" PHOTO_NAME, PHOTO_OBJECTS, 360 - DEGREES_APART);
    for (uint32_t object = 0; !file_exists(&last); object++)
        write_sample_photos(object);
    return cache_path("photos");
}

file_path photo_path(uint32_t object, uint32_t view)
{
    const file_path folder = photos_folder();
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/" PHOTO_NAME, folder.text, object + 1,
             view * DEGREES_APART);
    return path;
}
