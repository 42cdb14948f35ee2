/* Takes a thing's picture: an orthographic z-buffer at twice the size, with smooth shading and a
 * highlight, averaged down. */
#include "tests/sample/sample.h"

#include <math.h>
#include <stdlib.h>

enum { OVERSAMPLE = 2 };

typedef struct {
    float depth; /* greater is nearer */
    paint colour;
} fragment;

typedef struct {
    point positions[THING_MAX_VERTICES]; /* in pixels, with y down */
    point normals[THING_MAX_VERTICES];
    uint32_t side;
    fragment fragments[];
} studio;

static point minus(point a, point b)
{
    return (point){a.x - b.x, a.y - b.y, a.z - b.z};
}

static point plus_scaled(point a, point b, double factor)
{
    return (point){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static double dot(point a, point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static point cross(point a, point b)
{
    return (point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static void project(studio *set, const thing *subject, const camera *view)
{
    point low = subject->positions[0], high = low;
    for (uint32_t i = 0; i < subject->vertex_count; i++) {
        const point at = subject->positions[i];
        low = (point){fmin(low.x, at.x), fmin(low.y, at.y), fmin(low.z, at.z)};
        high = (point){fmax(high.x, at.x), fmax(high.y, at.y), fmax(high.z, at.z)};
    }
    const point centre = plus_scaled(low, minus(high, low), 0.5);
    double radius = 0;
    for (uint32_t i = 0; i < subject->vertex_count; i++) {
        const point out = minus(subject->positions[i], centre);
        radius = fmax(radius, sqrt(dot(out, out)));
    }

    const double turn = view->turn * M_PI / 180, tilt = view->elevation * M_PI / 180;
    const point right = {cos(turn), 0, -sin(turn)};
    const point towards = {sin(turn) * cos(tilt), sin(tilt), cos(turn) * cos(tilt)};
    const point down = cross(right, towards);
    const double middle = set->side / 2.0, scale = middle * view->fill / radius;
    for (uint32_t i = 0; i < subject->vertex_count; i++) {
        const point out = minus(subject->positions[i], centre);
        set->positions[i] = (point){middle + scale * dot(out, right),
                                    middle + scale * dot(out, down), scale * dot(out, towards)};
    }
}

static void find_normals(studio *set, const thing *subject)
{
    for (uint32_t i = 0; i < subject->triangle_count; i++) {
        const uint32_t *corners = subject->triangles[i];
        const point a = set->positions[corners[0]];
        const point normal =
            cross(minus(set->positions[corners[1]], a), minus(set->positions[corners[2]], a));
        const double length = sqrt(dot(normal, normal));
        for (size_t corner = 0; corner < 3 && length > 1e-9; corner++)
            set->normals[corners[corner]] =
                plus_scaled(set->normals[corners[corner]], normal, 1 / length);
    }
    for (uint32_t i = 0; i < subject->vertex_count; i++) {
        const double length = sqrt(dot(set->normals[i], set->normals[i]));
        set->normals[i] = plus_scaled((point){0, 0, 0}, set->normals[i], 1 / (length + 1e-9));
    }
}

static paint shade(paint colour, point normal)
{
    static const point lamp = {-0.45, -0.6, 0.66}, halfway = {-0.247, -0.329, 0.911};
    const double unit = copysign(1 / sqrt(dot(normal, normal) + 1e-9), normal.z);
    const double diffuse = 0.3 + 0.18 * normal.z * unit + 0.58 * fmax(0, dot(normal, lamp) * unit);
    double highlight = fmax(0, dot(normal, halfway) * unit);
    for (size_t squaring = 0; squaring < 5; squaring++)
        highlight *= highlight;
    return (paint){(uint8_t)fmin(255, colour.red * diffuse + 60 * highlight),
                   (uint8_t)fmin(255, colour.green * diffuse + 60 * highlight),
                   (uint8_t)fmin(255, colour.blue * diffuse + 60 * highlight)};
}

static uint32_t clamp_to_picture(const studio *set, double coordinate)
{
    return (uint32_t)fmin(set->side, fmax(0, coordinate));
}

static void draw(studio *set, const uint32_t corners[3], paint colour)
{
    const point a = set->positions[corners[0]], b = set->positions[corners[1]],
                c = set->positions[corners[2]];
    const point ab = minus(b, a), ac = minus(c, a);
    const double area = cross(ab, ac).z;
    if (fabs(area) < 1e-9)
        return;
    const uint32_t left = clamp_to_picture(set, fmin(a.x, fmin(b.x, c.x)));
    const uint32_t right = clamp_to_picture(set, fmax(a.x, fmax(b.x, c.x)) + 1);
    const uint32_t top = clamp_to_picture(set, fmin(a.y, fmin(b.y, c.y)));
    const uint32_t bottom = clamp_to_picture(set, fmax(a.y, fmax(b.y, c.y)) + 1);
    for (uint32_t y = top; y < bottom; y++) {
        for (uint32_t x = left; x < right; x++) {
            const point from_a = {x + 0.5 - a.x, y + 0.5 - a.y, 0};
            const double u = cross(from_a, ac).z / area, v = cross(ab, from_a).z / area;
            fragment *pixel = &set->fragments[y * set->side + x];
            const float depth = (float)(a.z + u * ab.z + v * ac.z);
            if (u < -1e-9 || v < -1e-9 || u + v > 1 + 1e-9 || depth <= pixel->depth)
                continue;
            point normal = plus_scaled((point){0, 0, 0}, set->normals[corners[0]], 1 - u - v);
            normal = plus_scaled(normal, set->normals[corners[1]], u);
            normal = plus_scaled(normal, set->normals[corners[2]], v);
            *pixel = (fragment){depth, shade(colour, normal)};
        }
    }
}

static void develop(image *out, const studio *set)
{
    enum { SAMPLES = OVERSAMPLE * OVERSAMPLE };
    uint8_t *pixel = out->pixels;
    for (uint32_t y = 0; y < set->side; y += OVERSAMPLE) {
        for (uint32_t x = 0; x < set->side; x += OVERSAMPLE) {
            uint32_t sums[3] = {0};
            for (uint32_t i = 0; i < SAMPLES; i++) {
                const paint colour =
                    set->fragments[(y + i / OVERSAMPLE) * set->side + x + i % OVERSAMPLE].colour;
                sums[0] += colour.red;
                sums[1] += colour.green;
                sums[2] += colour.blue;
            }
            for (size_t channel = 0; channel < 3; channel++)
                *pixel++ = (uint8_t)(sums[channel] / SAMPLES);
        }
    }
}

status sample_photo(image *out, const thing *subject, const camera *view)
{
    const uint32_t side = view->side * OVERSAMPLE;
    studio *set = calloc(1, sizeof *set + sizeof(fragment) * side * side);
    if (!set)
        return FAIL_MEMORY();
    set->side = side;
    for (uint32_t i = 0; i < side * side; i++)
        set->fragments[i] = (fragment){-INFINITY, view->backdrop};

    project(set, subject, view);
    find_normals(set, subject);
    for (uint32_t i = 0; i < subject->triangle_count; i++)
        draw(set, subject->triangles[i], subject->paints[subject->triangles[i][0]]);

    const status result = image_create(out, view->side, view->side, 3);
    if (result == STATUS_OK)
        develop(out, set);
    free(set);
    return result;
}
