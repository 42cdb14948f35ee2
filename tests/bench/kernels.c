/* Times the MPEG-7 kernels at each level on the given PNG files: extraction, against libpng's time
 * to decode the same files from memory, and distances. A time is the best of several rounds. */
#include "base/simd/simd.h"
#include "descriptors/mpeg7/mpeg7.h"

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 9, MAX_FILES = 512, MAX_PROBES = 72, ROOM = 320, DISTANCE_REPEATS = 20 };

static struct {
    buffer file;
    image view;
    uint8_t stored[MPEG7_COUNT][ROOM];
} samples[MAX_FILES];
static size_t sample_count;
static _Alignas(PROBE_ALIGNMENT) uint8_t probes[MAX_PROBES * ROOM];

static void require(bool done, const char *cause)
{
    if (!done) {
        fprintf(stderr, "kernels: %s\n", cause);
        exit(1);
    }
}

typedef struct {
    const descriptor_type *row;
    uint32_t id;
    size_t count;
} comparison;

static void decode(size_t i, const comparison *unused)
{
    (void)unused;
    png_image png = {.version = PNG_IMAGE_VERSION};
    require(png_image_begin_read_from_memory(&png, samples[i].file.data, samples[i].file.size),
            png.message);
    png.format = PNG_FORMAT_RGB;
    if (!samples[i].view.pixels)
        require(image_create(&samples[i].view, png.width, png.height, 3) == STATUS_OK,
                error_message());
    require(png_image_finish_read(&png, NULL, samples[i].view.pixels, 0, NULL), png.message);
}

static void extract(size_t i, const comparison *unused)
{
    (void)unused;
    uint8_t *stored[DESCRIPTOR_MAX];
    FOR_EACH_DESCRIPTOR (id, MPEG7_SET)
        stored[id] = samples[i].stored[id];
    require(mpeg7_extract(stored, MPEG7_SET, &samples[i].view) == STATUS_OK, error_message());
}

static void frame(size_t i, const comparison *unused)
{
    (void)unused;
    const image *const photo = &samples[i].view;
    const raster pixels = {photo->pixels, photo->width, photo->height, photo->channels, 0};
    image framed;
    require(image_view_of_raster(&framed, &pixels, FRAMING_OBJECT) == STATUS_OK, error_message());
    image_free(&framed);
}

static void compare(size_t i, const comparison *what)
{
    uint32_t distances[MAX_PROBES];
    for (size_t repeat = 0; repeat < DISTANCE_REPEATS; repeat++)
        what->row->view->distances(distances, samples[i].stored[what->id], probes,
                                   ROUND_UP(what->row->probe_size, PROBE_ALIGNMENT), what->count);
}

static double cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double nanoseconds_each(void (*job)(size_t, const comparison *), const comparison *what)
{
    double best = INFINITY;
    for (size_t round = 0; round < ROUNDS; round++) {
        const double start = cpu_nanoseconds();
        for (size_t i = 0; i < sample_count; i++)
            job(i, what);
        best = fmin(best, cpu_nanoseconds() - start);
    }
    return best / (double)sample_count;
}

static void print_distance_times(size_t count)
{
    printf("%-9s %6zu", simd_level_name(simd_level), count);
    double total = 0;
    FOR_EACH_DESCRIPTOR (id, MPEG7_SET) {
        const comparison what = {descriptor_types[id], id, count};
        for (size_t i = 0; i < count; i++)
            what.row->prepare(probes + i * ROUND_UP(what.row->probe_size, PROBE_ALIGNMENT),
                              samples[i % sample_count].stored[id]);
        const double time = nanoseconds_each(compare, &what) / (double)(count * DISTANCE_REPEATS);
        printf(" %6.1f", time);
        total += time;
    }
    printf(" %6.1f\n", total);
}

int main(int argc, char **argv)
{
    require(argc > 1 && argc <= 1 + MAX_FILES, "give 1 to 512 PNG files");
    for (; sample_count + 1 < (size_t)argc; sample_count++)
        require(buffer_read_file(&samples[sample_count].file, argv[sample_count + 1], 1 << 26) ==
                    STATUS_OK,
                error_message());

    const double decoding = nanoseconds_each(decode, NULL);
    printf("Four descriptors of %zu images; libpng decodes one in %.0f us\n", sample_count,
           decoding / 1000);
    printf("level         us  of libpng  framing, us\n");
    for (simd_level = 0; simd_level_supported(simd_level); simd_level++) {
        const double time = nanoseconds_each(extract, NULL);
        printf("%-9s %6.1f  1/%-7.1f  %11.1f\n", simd_level_name(simd_level), time / 1000,
               decoding / time, nanoseconds_each(frame, NULL) / 1000);
    }

    printf("\nNanoseconds a pair, one stored view against several probes\n");
    printf("level     probes    csd    scd    cld    ehd    all\n");
    for (simd_level = 0; simd_level_supported(simd_level); simd_level++) {
        print_distance_times(1);
        print_distance_times(8);
        print_distance_times(MAX_PROBES);
    }
    return 0;
}
