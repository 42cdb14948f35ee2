/* Prints a digest of what each group of kernels makes of seeded inputs, and fails if two levels of
 * this processor disagree. Builds for different architectures must print the same. */
#include "base/random.h"
#include "descriptors/depth/depth.h"
#include "descriptors/gradient/gradient.h"
#include "descriptors/mpeg7/mpeg7.h"
#include "descriptors/mpeg7/pixel_counts.h"
#include "descriptors/shape/lightfield.h"
#include "descriptors/shape/pairs.h"
#include "descriptors/vector/vector.h"
#include "index/bounds.h"
#include "index/cells/residuals.h"
#include "index/identify/hamming.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROOM = 1 << 20, PICTURES = 23, VIEW_ROOM = 1024 };

static uint64_t seed, digest;

static void absorb(const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        digest ^= ((const uint8_t *)data)[i];
        digest = random_next(&digest);
    }
}

/* A speckled patch on a plain ground, so that framing has something to find. */
static raster random_picture(void)
{
    static uint8_t pixels[ROOM];
    const uint32_t width = 8 + random_below(&seed, 450), height = 8 + random_below(&seed, 450);
    const uint32_t channels = 3 + random_below(&seed, 2), noise = 2 << random_below(&seed, 8);
    const uint64_t ground = random_next(&seed);
    for (uint32_t i = 0; i < width * height * channels; i++) {
        const uint32_t x = i / channels % width, y = i / channels / width, channel = i % channels;
        const bool inside = 5 * x / width % 4 != 0 && 5 * y / height % 4 != 0;
        pixels[i] = inside ? x * channel + y + random_below(&seed, noise) : ground >> 8 * channel;
    }
    return (raster){pixels, width, height, channels, 0};
}

static status all_colours(void)
{
    enum { RUN = 256 };
    for (uint32_t red = 0; red < 256; red++) {
        struct {
            pixel_cells cells[RUN];
            uint16_t sums[4][RUN];
        } out = {0};
        const row_tallies row = {out.cells, {out.sums[0], out.sums[1], out.sums[2]}, out.sums[3]};
        for (uint32_t green = 0; green < 256; green++) {
            uint8_t rgb[3 * RUN];
            for (uint32_t blue = 0; blue < RUN; blue++)
                memcpy(rgb + 3 * blue, (uint8_t[]){red, green, blue}, 3);
            pixel_count_kernels()->tally_row(&row, rgb, RUN, rgb + sizeof rgb);
            for (size_t i = 0; i < sizeof out.cells; i += sizeof digest)
                digest = digest * 31 + load_u64((uint8_t *)out.cells + i);
        }
        absorb(&out, sizeof out);
    }
    return STATUS_OK;
}

static status framing_of_pictures(void)
{
    for (size_t i = 0; i < PICTURES; i++) {
        const raster source = random_picture();
        image view;
        TRY(image_view_of_raster(&view, &source, FRAMING_OBJECT));
        absorb(view.pixels, (size_t)view.width * view.height * view.channels);
        image_free(&view);
    }
    return STATUS_OK;
}

/* Also matches each picture's signatures with themselves. */
static status keypoints_of_pictures(void)
{
    static signature_list halves;
    static uint32_t found[COUNT_OF(halves.halves[0]) + CACHE_LINE];
    for (size_t i = 0; i < 3; i++) {
        const raster source = random_picture();
        image picture;
        buffer string = {0};
        keypoints read;
        TRY(image_from_raster(&picture, &source));
        TRY(keypoints_extract(&string, &picture, true));
        TRY(keypoints_read(&read, buffer_span(&string)));
        absorb(string.data, string.size);
        for (halves.count = 0; halves.count < read.header.count; halves.count++) {
            halves.halves[0][halves.count] = read.points[halves.count].signature[1];
            halves.halves[1][halves.count] = read.points[halves.count].signature[0];
        }
        hamming_kernels()->nearest(found, &halves, read.points, read.header.count);
        absorb(found, halves.count * sizeof *found);
        const uint32_t near = hamming_kernels()->list_near(found, (const uint8_t *)halves.halves[0],
                                                           halves.count, halves.halves[0][0], 30);
        absorb(found, near * sizeof *found);
        buffer_free(&string);
        image_free(&picture);
    }
    return STATUS_OK;
}

static status view_descriptors(void)
{
    static const descriptor_type *const rows[] = {&csd_descriptor, &scd_descriptor, &cld_descriptor,
                                                  &ehd_descriptor, &gradient_descriptor};
    static _Alignas(PROBE_ALIGNMENT) uint8_t probes[COUNT_OF(rows)][PICTURES][VIEW_ROOM];
    for (size_t i = 0; i < PICTURES; i++) {
        const raster source = random_picture();
        image view;
        TRY(image_view_of_raster(&view, &source, FRAMING_NONE));
        for (size_t id = 0; id < COUNT_OF(rows); id++) {
            uint8_t stored[VIEW_ROOM];
            uint32_t distances[PICTURES];
            TRY(rows[id]->view->extract(stored, &view));
            rows[id]->prepare(probes[id][i], stored);
            rows[id]->view->distances(distances, stored, probes[id][0], VIEW_ROOM, i + 1);
            absorb(stored, rows[id]->size);
            absorb(distances, (i + 1) * sizeof *distances);
        }
        image_free(&view);
    }
    return STATUS_OK;
}

static status random_mesh(mesh *out)
{
    enum { VERTICES = 40, TRIANGLES = 90 };
    float positions[3 * VERTICES];
    uint32_t corners[3 * TRIANGLES];
    for (size_t i = 0; i < COUNT_OF(positions); i++)
        positions[i] = (float)random_between(&seed, 0, (double)(1 + i % 3));
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        corners[i] = random_below(&seed, VERTICES);
    return mesh_from_arrays(out, &(mesh_arrays){positions, NULL, corners, VERTICES, TRIANGLES});
}

static status meshes(void)
{
    static _Alignas(PROBE_ALIGNMENT) uint8_t probe[ROOM], stored[ROOM];
    for (size_t i = 0; i < 5; i++) {
        mesh shape;
        posed_mesh *subject;
        image views[MESH_VIEW_COUNT];
        TRY(random_mesh(&shape));
        TRY(posed_mesh_create(&subject, &shape));
        TRY(posed_mesh_render_views(views, subject));
        for (size_t view = 0; view < MESH_VIEW_COUNT; view++) {
            absorb(views[view].pixels, 3 * IMAGE_FRAME_SIDE * IMAGE_FRAME_SIDE);
            image_free(&views[view]);
        }
        TRY(depth_descriptor.shape->extract(stored, subject));
        absorb(stored, depth_descriptor.size);
        if (i > 0)
            digest += depth_descriptor.shape->distance(probe, stored, 0, UINT32_MAX);
        depth_descriptor.prepare(probe, stored);
        posed_mesh_free(subject);
        mesh_free(&shape);
    }
    return STATUS_OK;
}

static status shape_descriptors(void)
{
    static _Alignas(PROBE_ALIGNMENT) uint8_t probe[LFD_PROBE_SIZE], stored[LFD_SIZE];
    static surflets points;
    mesh shape;
    posed_mesh *subject;
    TRY(random_mesh(&shape));
    TRY(posed_mesh_create(&subject, &shape));
    lightfield_extract(stored, subject);
    absorb(stored, sizeof stored);
    lightfield_prepare(probe, stored);
    surflets_sample(&points, &shape);
    pair_kernels()->sprh(stored, &points);
    pair_kernels()->aad(stored + HISTOGRAM_SIZE(SPRH_BINS), &points);
    absorb(stored, sizeof stored);
    digest += pair_kernels()->distance(probe, stored, HISTOGRAM_SIZE(SPRH_BINS));
    digest += lightfield_kernels()->distance(probe, stored);
    posed_mesh_free(subject);
    mesh_free(&shape);
    return STATUS_OK;
}

static status sketch_bounds(void)
{
    enum { WORDS = 9, MOST = 40, OBJECTS = 7, BYTES = (WORDS * MOST + WORD_LANES) * WORD_BYTES };
    for (uint32_t count = 1; count <= MOST; count++) {
        _Alignas(PROBE_ALIGNMENT) uint64_t words[WORDS * MOST + WORD_LANES];
        query_sketches query = {.word_count = WORDS, .view_count = 1 + count % 11, .words = words};
        query.reciprocal = UINT32_MAX / query.view_count;
        for (uint32_t word = 0; word < WORDS; word++) {
            query.positions[word] = word;
            query.weights[word] = random_below(&seed, 1000);
        }
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = random_next(&seed);
        uint8_t sketches[BYTES];
        uint64_t radii[MOST + WORD_LANES];
        for (size_t i = 0; i < BYTES; i++)
            sketches[i] = random_below(&seed, 256);
        for (size_t i = 0; i < COUNT_OF(radii); i++)
            radii[i] = random_next(&seed) >> (30 + i % 20);
        query.radius_count = 1;
        query.radius_weights[0] = random_below(&seed, 1 << RADIUS_WEIGHT_BITS);
        const word_columns items = {sketches, count}, reaches = {(const uint8_t *)radii, count};
        uint32_t bounds[MOST], band[MOST];
        sketched_views objects[OBJECTS];
        word_columns leads[OBJECTS];
        for (uint32_t at = 0; at < OBJECTS; at++) {
            objects[at] = (sketched_views){sketches + at, count, at < 4 ? count : 1 + at % count};
            leads[at] = (word_columns){sketches + at, 1 + at % count};
        }
        bound_kernels()->scattered_leads(bounds, &query, leads, OBJECTS);
        absorb(bounds, OBJECTS * sizeof *bounds);
        for (set_measure kind = MEASURE_HAUSDORFF; kind <= MEASURE_BY_VIEW; kind++) {
            bound_kernels()->views(bounds, &query, objects, OBJECTS, kind, DISTANCE_NONE);
            absorb(bounds, OBJECTS * sizeof *bounds);
            bound_kernels()->balls(bounds, &query, items, reaches, kind, (span){0});
            absorb(bounds, count * sizeof *bounds);
        }
        bound_kernels()->leads(bounds, &query, items, (span){0});
        absorb(bounds, count * sizeof *bounds);
        absorb(band, bound_kernels()->band(band, bounds, count, 0, bounds[0]) * sizeof *band);
    }
    return STATUS_OK;
}

/* The centroid lies between the first code and a view of the query. */
static void residuals(const query_codes *query, const uint8_t *fine, size_t items, uint32_t bits)
{
    enum { MOST = 304, ROOM = 2 * TILE_CODES };
    static uint8_t tiles[ROOM * MOST];
    const uint32_t count = code_values(query->dimensions, COARSE),
                   size = residual_size(count, bits);
    float centroid[MOST] = {0};
    uint32_t scores[ROOM];
    code_kernels()->add_code(centroid, fine, count, FINE, 0.5F);
    code_kernels()->add_view(centroid, query, 1, 0.5F);
    for (size_t item = 0; item < items; item++) {
        uint8_t code[MOST];
        const float radius =
            residual_kernels()->encode(code, fine + item * code_size(query->dimensions, FINE),
                                       (float)(item % 2), centroid, count, bits);
        absorb(&radius, sizeof radius);
        absorb(code, size);
        code_tiles_put(tiles, items, size, item, code);
    }
    const residual_tiles cell = {{tiles, items, size}, bits, (float)count};
    residual_kernels()->estimates(scores, query, cell, (extra_dimension){0.1F, 0.5F}, (span){0});
    absorb(scores, items * sizeof *scores);
    residual_kernels()->bounds(scores, query, cell, (span){0});
    absorb(scores, items * sizeof *scores);
}

static status vectors_of_size(uint32_t dimensions)
{
    enum { MOST = 304, ITEMS = 21, VIEWS = 13, STRIDE = 2 * TILE_CODES };
    static double points[ITEMS * MOST];
    static uint8_t tiles[ITEMS * MOST], fine[ITEMS * 2 * MOST];
    const descriptor vector = {.dimensions = (uint16_t)dimensions};
    const size_t sizes[] = {code_size(dimensions, COARSE), code_size(dimensions, FINE)};
    for (size_t item = 0; item < ITEMS; item++) {
        float values[MOST];
        uint8_t stored[sizeof(double) + sizeof values], coarse[MOST];
        uint32_t distances[ITEMS];
        double *const point = points + item * ROUND_UP(dimensions, VECTOR_STEP);
        for (uint32_t at = 0; at < dimensions; at++)
            values[at] = (float)random_between(&seed, -1, 2);
        TRY(float_vector_methods.store(stored, &vector, values));
        float_vector_methods.prepare(point, stored, &vector);
        float_vector_methods.distances(distances, stored, points, item + 1, &vector);
        absorb(distances, (item + 1) * sizeof *distances);
        codes_write((uint8_t *[]){coarse, fine + item * sizes[FINE]}, point, dimensions);
        code_tiles_put(tiles, ITEMS, sizes[COARSE], item, coarse);
    }
    query_codes query;
    uint32_t entries[(VIEWS + 1) * STRIDE] = {0};
    const code_bounds bounds = {entries, STRIDE, 0, VIEWS};
    const status result = query_codes_prepare(&query, points, VIEWS, dimensions, 1);
    if (result == STATUS_OK) {
        code_kernels()->coarse(bounds, &query, (code_tiles){tiles, ITEMS, sizes[COARSE]}, 0,
                               &(span){0});
        code_kernels()->estimates(entries + (size_t)VIEWS * STRIDE, &query,
                                  (code_tiles){tiles, ITEMS, sizes[COARSE]},
                                  (extra_dimension){0.1F, 0.5F}, (span){0});
        code_kernels()->fine(bounds, &query, fine, sizes[FINE], ITEMS);
        residuals(&query, fine, ITEMS, 1);
        residuals(&query, fine, ITEMS, 2);
        for (set_measure measure = MEASURE_HAUSDORFF; measure <= MEASURE_BY_VIEW; measure++) {
            const uint32_t bound =
                code_kernels()->views(&query, fine + VIEWS * sizes[FINE], sizes[FINE],
                                      ITEMS - VIEWS - 1, measure, DISTANCE_NONE - 1);
            absorb(&bound, sizeof bound);
        }
    }
    for (size_t view = 0; view <= VIEWS; view++)
        absorb(entries + view * STRIDE, ITEMS * sizeof *entries);
    query_codes_free(&query);
    return result;
}

static status vectors(void)
{
    for (uint32_t dimensions = 1; dimensions < 300; dimensions += 21)
        TRY(vectors_of_size(dimensions));
    return STATUS_OK;
}

static const struct {
    const char *name;
    status (*run)(void);
} cases[] = {
    {"colours", all_colours},
    {"framing", framing_of_pictures},
    {"view descriptors", view_descriptors},
    {"keypoints", keypoints_of_pictures},
    {"meshes", meshes},
    {"shape descriptors", shape_descriptors},
    {"bounds", sketch_bounds},
    {"vectors", vectors},
};

int main(void)
{
    int exit_status = EXIT_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t portable = 0;
        for (simd_level = 0; simd_level_supported(simd_level); simd_level++) {
            seed = digest = 0;
            const status result = cases[i].run();
            portable = simd_level == 0 ? digest : portable;
            if (result != STATUS_OK || digest != portable) {
                fprintf(stderr, "%s at level %s: %s\n", cases[i].name, simd_level_name(simd_level),
                        result != STATUS_OK ? error_message() : "differs from portable");
                exit_status = EXIT_FAILURE;
            }
        }
        printf("%016" PRIx64 " %s\n", portable, cases[i].name);
    }
    return exit_status;
}
