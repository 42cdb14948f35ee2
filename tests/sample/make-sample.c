/* make-sample DIR [OBJECTS [VIEWS]] writes the sample collection, with OBJECTS things in each
 * category (5) and VIEWS photos of each (12):
 *
 *   DIR/photos/mug/mug-1/030.png   photos from a turntable, named by their angle
 *   DIR/meshes/mug/mug-1.off       the same things as OFF, STL and OBJ files in turn
 *   DIR/queries/mug.jpg            mug-1 from a new angle, smaller and on another backdrop
 *   DIR/queries/mug.stl            a mug that is not in the collection
 *   DIR/photos.csv, meshes.csv     each object's name and its category
 *   DIR/catalogue/cocoa/front.png  a picture of each carton, and its price in DIR/catalogue.csv
 *   DIR/snapshots/table-1.jpg      the cocoa amid clutter; table-2.jpg has a carton that is not
 * there */
#include "tests/sample/sample.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *root;

/* Creates a file below the root, and the folders that lead to it. */
PRINTF_LIKE(1) static FILE *create(const char *format, ...)
{
    char name[NAME_MAX], path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    if (snprintf(path, sizeof path, "%s/%s", root, name) >= (int)sizeof path)
        errx(1, "%s: the path is too long", root);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            err(1, "%s", path);
        *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    if (!file)
        err(1, "%s", path);
    return file;
}

static void finish(FILE *file)
{
    if (ferror(file) || fclose(file) != 0)
        err(1, "cannot write in %s", root);
}

/* `made` is the outcome of making the picture, which is freed. */
static void write_picture(FILE *file, status made, image *picture,
                          status (*encode)(buffer *, const image *))
{
    buffer encoded = {0};
    if (made != STATUS_OK || encode(&encoded, picture) != STATUS_OK)
        errx(1, "%s", error_message());
    fwrite(encoded.data, 1, encoded.size, file);
    finish(file);
    buffer_free(&encoded);
    image_free(picture);
}

static void write_photo(FILE *file, const thing *subject, const camera *view,
                        status (*encode)(buffer *, const image *))
{
    image photo;
    write_picture(file, sample_photo(&photo, subject, view), &photo, encode);
}

static void write_cartons(void)
{
    image picture;
    FILE *const prices = create("catalogue.csv");
    fputs("name,price\n", prices);
    for (uint32_t carton = 0; carton < SAMPLE_CARTONS; carton++) {
        const char *const name = sample_carton_name(carton);
        write_picture(create("catalogue/%s/front.png", name), sample_carton(&picture, carton),
                      &picture, image_encode_png);
        fprintf(prices, "%s,%u.49\n", name, 1 + (carton + 3) * 5 % 7);
    }
    finish(prices);
    write_picture(create("snapshots/table-1.jpg"), sample_scene(&picture, 0), &picture,
                  image_encode_jpeg);
    write_picture(create("snapshots/table-2.jpg"), sample_scene(&picture, SAMPLE_CARTONS), &picture,
                  image_encode_jpeg);
}

/* OFF and OBJ differ in what starts a line, and in the number of the first vertex. */
static void write_lists(FILE *file, const thing *subject, const char *vertex, const char *face,
                        uint32_t first)
{
    for (uint32_t i = 0; i < subject->vertex_count; i++) {
        const point at = subject->positions[i];
        fprintf(file, "%s%.4f %.4f %.4f\n", vertex, at.x, at.y, at.z);
    }
    for (uint32_t i = 0; i < subject->triangle_count; i++) {
        const uint32_t *corners = subject->triangles[i];
        fprintf(file, "%s %u %u %u\n", face, corners[0] + first, corners[1] + first,
                corners[2] + first);
    }
    finish(file);
}

static void write_off(FILE *file, const thing *subject)
{
    fprintf(file, "OFF\n%u %u 0\n", subject->vertex_count, subject->triangle_count);
    write_lists(file, subject, "", "3", 0);
}

static void write_obj(FILE *file, const thing *subject)
{
    write_lists(file, subject, "v ", "f", 1);
}

static void write_stl(FILE *file, const thing *subject)
{
    const char header[80] = "pivotdb sample";
    fwrite(header, sizeof header, 1, file);
    fwrite(&subject->triangle_count, sizeof(uint32_t), 1, file);
    for (uint32_t i = 0; i < subject->triangle_count; i++) {
        float facet[13] = {0}; /* a normal, three corners and two spare bytes */
        for (size_t corner = 0; corner < 3; corner++) {
            const point at = subject->positions[subject->triangles[i][corner]];
            const float position[3] = {(float)at.x, (float)at.y, (float)at.z};
            memcpy(&facet[3 + 3 * corner], position, sizeof position);
        }
        fwrite(facet, 12 * sizeof(float) + 2, 1, file);
    }
    finish(file);
}

static const struct {
    const char *extension;
    void (*write)(FILE *file, const thing *subject);
} mesh_formats[] = {{"off", write_off}, {"stl", write_stl}, {"obj", write_obj}};

static uint32_t parse_count(const char *text)
{
    char *end;
    const long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > 360)
        errx(2, "%s: expected a number from 1 to 360", text);
    return (uint32_t)count;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 4 || argv[1][0] == '-' || !argv[1][0])
        errx(2, "usage: make-sample DIR [OBJECTS [VIEWS]]");
    root = argv[1];
    const uint32_t objects = argc > 2 ? parse_count(argv[2]) : 5;
    const uint32_t views = argc > 3 ? parse_count(argv[3]) : 12;

    static thing subject;
    FILE *photo_labels = create("photos.csv"), *mesh_labels = create("meshes.csv");
    fputs("name,label\n", photo_labels);
    fputs("name,label\n", mesh_labels);
    for (uint32_t category = 0; category < SAMPLE_CATEGORIES; category++) {
        const char *kind = sample_category(category);
        for (uint32_t number = 1; number <= objects; number++) {
            sample_thing(&subject, category, number);
            for (uint32_t view = 0; view < views; view++) {
                const uint32_t angle = 360 * view / views;
                const camera turntable = {angle, 20, 160, 0.94, {255, 255, 255}};
                write_photo(create("photos/%s/%s-%u/%03u.png", kind, kind, number, angle), &subject,
                            &turntable, image_encode_png);
            }
            const size_t format = (number - 1) % COUNT_OF(mesh_formats);
            const char *extension = mesh_formats[format].extension;
            mesh_formats[format].write(create("meshes/%s/%s-%u.%s", kind, kind, number, extension),
                                       &subject);
            fprintf(photo_labels, "%s/%s-%u,%s\n", kind, kind, number, kind);
            fprintf(mesh_labels, "%s/%s-%u.%s,%s\n", kind, kind, number, extension, kind);
        }
        const camera by_hand = {40, 24, 320, 0.7, {226, 224, 220}};
        sample_thing(&subject, category, 1);
        write_photo(create("queries/%s.jpg", kind), &subject, &by_hand, image_encode_jpeg);
        sample_thing(&subject, category, 0);
        write_stl(create("queries/%s.stl", kind), &subject);
    }
    finish(photo_labels);
    finish(mesh_labels);
    write_cartons();
    return 0;
}
