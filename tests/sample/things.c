/* The sample's categories, each put together from turned parts, boxes and bent tubes. */
#include "tests/sample/sample.h"

#include "base/random.h"

#include <assert.h>
#include <math.h>

enum { AROUND = 24, TUBE_SIDES = 10, TUBE_STEPS = 14, CURVE_STEPS = 14 };

typedef struct {
    thing *out;
    uint64_t random;
    paint body, trim;
} workshop;

/* A corner of an outline that is turned about an axis. */
typedef struct {
    double radius, along;
} corner;

typedef enum { UPRIGHT, SIDEWAYS } axis;

static const paint rubber = {52, 52, 58}, glass = {150, 200, 225};

static double pick(workshop *shop, double low, double high)
{
    return random_between(&shop->random, low, high);
}

static paint paint_of(double hue, double saturation, double value)
{
    uint8_t channels[3];
    for (uint32_t i = 0; i < 3; i++) {
        const double sector = fmod(5.0 - 2 * i + hue * 6, 6);
        const double fade = fmax(0, fmin(1, fmin(sector, 4 - sector)));
        channels[i] = (uint8_t)(255 * value * (1 - saturation * fade));
    }
    return (paint){channels[0], channels[1], channels[2]};
}

/* ---- Parts ---- */

static void add_vertex(thing *out, point at, paint colour)
{
    assert(out->vertex_count < THING_MAX_VERTICES);
    out->paints[out->vertex_count] = colour;
    out->positions[out->vertex_count++] = at;
}

/* Covers the last rows * columns vertices with triangles. The last column joins the first. */
static void add_skin(thing *out, uint32_t rows, uint32_t columns)
{
    const uint32_t first = out->vertex_count - rows * columns;
    for (uint32_t cell = 0; cell < (rows - 1) * columns; cell++) {
        const uint32_t a = first + cell, b = a - cell % columns + (cell + 1) % columns;
        const uint32_t pair[2][3] = {{a, a + columns, b}, {b, a + columns, b + columns}};
        assert(out->triangle_count + 2 <= THING_MAX_TRIANGLES);
        memcpy(out->triangles[out->triangle_count], pair, sizeof pair);
        out->triangle_count += 2;
    }
}

static void add_ring(thing *out, point base, axis direction, corner at, paint colour)
{
    for (uint32_t step = 0; step < AROUND; step++) {
        const double angle = 2 * M_PI * step / AROUND;
        const double u = at.radius * cos(angle), v = at.radius * sin(angle);
        add_vertex(out,
                   direction == UPRIGHT ? (point){base.x + u, base.y + at.along, base.z + v}
                                        : (point){base.x + v, base.y + u, base.z + at.along},
                   colour);
    }
}

/* Each segment has vertices of its own, which keeps the corners sharp. */
static void add_turned(thing *out, point base, axis direction, paint colour, const corner *outline,
                       size_t count)
{
    for (size_t i = 0; i + 1 < count; i++) {
        add_ring(out, base, direction, outline[i], colour);
        add_ring(out, base, direction, outline[i + 1], colour);
        add_skin(out, 2, AROUND);
    }
}

#define TURN(shop, colour, ...)                                                                    \
    add_turned((shop)->out, (point){0, 0, 0}, UPRIGHT, (colour), (const corner[]){__VA_ARGS__},    \
               COUNT_OF(((const corner[]){__VA_ARGS__})))

static void add_rod(thing *out, point base, axis direction, corner size, paint colour)
{
    const corner outline[] = {{0, 0}, {size.radius, 0}, size, {0, size.along}};
    add_turned(out, base, direction, colour, outline, COUNT_OF(outline));
}

/* A smooth wall from one corner to another, which bulges by `belly` half way. */
static void add_wall(thing *out, corner from, corner to, double belly, paint colour)
{
    for (uint32_t step = 0; step <= CURVE_STEPS; step++) {
        const double t = (double)step / CURVE_STEPS;
        const corner at = {from.radius + t * (to.radius - from.radius) + belly * sin(M_PI * t),
                           from.along + t * (to.along - from.along)};
        add_ring(out, (point){0, 0, 0}, UPRIGHT, at, colour);
    }
    add_skin(out, CURVE_STEPS + 1, AROUND);
}

static void add_box(thing *out, point low, point high, paint colour)
{
    static const uint8_t faces[6][4] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                        {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};
    for (size_t face = 0; face < COUNT_OF(faces); face++) {
        const uint32_t a = out->vertex_count;
        for (size_t i = 0; i < 4; i++) {
            const uint32_t bits = faces[face][i];
            add_vertex(out,
                       (point){bits & 1 ? high.x : low.x, bits & 2 ? high.y : low.y,
                               bits & 4 ? high.z : low.z},
                       colour);
        }
        const uint32_t pair[2][3] = {{a, a + 1, a + 2}, {a, a + 2, a + 3}};
        assert(out->triangle_count + 2 <= THING_MAX_TRIANGLES);
        memcpy(out->triangles[out->triangle_count], pair, sizeof pair);
        out->triangle_count += 2;
    }
}

/* A tube along an arc in the plane z = 0. Angles are in degrees. */
typedef struct {
    point centre;
    double radius, from, to, thickness;
} arc;

static void add_tube(thing *out, arc path, paint colour)
{
    for (uint32_t step = 0; step <= TUBE_STEPS; step++) {
        const double angle = (path.from + (path.to - path.from) * step / TUBE_STEPS) * M_PI / 180;
        for (uint32_t side = 0; side < TUBE_SIDES; side++) {
            const double around = 2 * M_PI * side / TUBE_SIDES;
            const double reach = path.radius + path.thickness * cos(around);
            add_vertex(out,
                       (point){path.centre.x + reach * cos(angle),
                               path.centre.y + reach * sin(angle), path.thickness * sin(around)},
                       colour);
        }
    }
    add_skin(out, TUBE_STEPS + 1, TUBE_SIDES);
}

/* Four legs under the corners of a rectangle of half-sides `reach.x` and `reach.z`. */
static void add_legs(workshop *shop, point reach, double thickness)
{
    for (uint32_t leg = 0; leg < 4; leg++) {
        const point foot = {leg & 1 ? reach.x : -reach.x, 0, leg & 2 ? reach.z : -reach.z};
        add_rod(shop->out, foot, UPRIGHT, (corner){thickness, reach.y}, shop->trim);
    }
}

/* ---- Categories ---- */

static void make_mug(workshop *shop)
{
    const double height = pick(shop, 1.8, 2.5), foot = pick(shop, 0.8, 1);
    const double band = pick(shop, 0.6, 0.8) * height, handle = pick(shop, 0.24, 0.3) * height;
    TURN(shop, shop->body, {0, 0}, {foot, 0}, {1, band});
    TURN(shop, shop->trim, {1, band}, {1, height}, {0.9, height}, {foot - 0.1, 0.1}, {0, 0.1});
    add_tube(shop->out, (arc){{1.05, height / 2, 0}, handle, -105, 100, 0.11}, shop->body);
}

static void make_bottle(workshop *shop)
{
    const double shoulder = pick(shop, 3, 4), neck = shoulder + pick(shop, 1, 1.8);
    const double top = neck + pick(shop, 0.5, 1.2), label = pick(shop, 0.5, 1.2);
    TURN(shop, shop->body, {0, 0}, {1, 0}, {1, label});
    TURN(shop, shop->trim, {1, label}, {1, shoulder - 0.5});
    TURN(shop, shop->body, {1, shoulder - 0.5}, {1, shoulder});
    add_wall(shop->out, (corner){1, shoulder}, (corner){0.36, neck}, 0.15, shop->body);
    TURN(shop, shop->body, {0.36, neck}, {0.34, top});
    add_rod(shop->out, (point){0, top, 0}, UPRIGHT, (corner){0.4, 0.4}, shop->trim);
}

static void make_teapot(workshop *shop)
{
    const double height = pick(shop, 1.3, 1.8), belly = pick(shop, 0.35, 0.55);
    TURN(shop, shop->body, {0, 0}, {0.7, 0});
    add_wall(shop->out, (corner){0.7, 0}, (corner){0.55, height}, belly, shop->body);
    add_wall(shop->out, (corner){0.6, height}, (corner){0, height + 0.2}, 0.1, shop->trim);
    add_wall(shop->out, (corner){0, height + 0.15}, (corner){0, height + 0.42}, 0.15, shop->trim);
    add_tube(shop->out, (arc){{0.7 + belly, height * 0.55, 0}, height * 0.3, -115, 135, 0.08},
             shop->trim);
    add_tube(shop->out, (arc){{-0.4 - belly, height, 0}, height * 0.65, 185, 270, 0.13},
             shop->body);
}

static void make_chair(workshop *shop)
{
    const double seat = pick(shop, 1.5, 2), top = seat + pick(shop, 1.8, 2.5);
    const double back = pick(shop, 0.6, 1.3), thickness = pick(shop, 0.09, 0.14);
    add_legs(shop, (point){0.85, seat, 0.85}, thickness);
    add_box(shop->out, (point){-1, seat, -1}, (point){1, seat + 0.25, 1}, shop->body);
    for (int32_t side = -1; side <= 1; side += 2)
        add_rod(shop->out, (point){0.85 * side, seat, -0.85}, UPRIGHT,
                (corner){thickness, top - seat - 0.1}, shop->trim);
    add_box(shop->out, (point){-1, top - back, -0.85}, (point){1, top, -0.65}, shop->body);
}

static void make_table(workshop *shop)
{
    const double length = pick(shop, 1.4, 2), height = pick(shop, 1.2, 1.7);
    add_legs(shop, (point){length - 0.25, height, 0.78}, pick(shop, 0.08, 0.14));
    add_box(shop->out, (point){0.2 - length, height - 0.25, -0.8},
            (point){length - 0.2, height, 0.8}, shop->trim);
    add_box(shop->out, (point){-length, height, -1}, (point){length, height + 0.15, 1}, shop->body);
}

static void make_lamp(workshop *shop)
{
    const double stem = pick(shop, 1.4, 2.1), top = stem + pick(shop, 1, 1.4);
    const double opening = pick(shop, 0.4, 0.7);
    TURN(shop, shop->trim, {0, 0}, {0.62, 0}, {0.6, 0.12}, {0.1, 0.22});
    add_wall(shop->out, (corner){0.1, 0.2}, (corner){0.06, stem + 0.2}, pick(shop, 0.02, 0.3),
             shop->trim);
    TURN(shop, shop->body, {1.1, stem}, {opening, top}, {0, top - 0.1});
}

static void make_rocket(workshop *shop)
{
    const double hull = pick(shop, 2.6, 3.6), fin = pick(shop, 1, 1.4), rise = pick(shop, 0.7, 1.2);
    TURN(shop, rubber, {0, -0.3}, {0.42, -0.3}, {0.25, 0}, {0.42, 0});
    add_wall(shop->out, (corner){0.42, 0}, (corner){0.5, hull}, pick(shop, 0.15, 0.3), shop->body);
    add_wall(shop->out, (corner){0.5, hull}, (corner){0, hull + 1.1}, 0.08, shop->trim);
    add_box(shop->out, (point){-fin, -0.1, -0.05}, (point){fin, rise, 0.05}, shop->trim);
    add_box(shop->out, (point){-0.05, -0.1, -fin}, (point){0.05, rise, fin}, shop->trim);
    add_rod(shop->out, (point){0, hull * 0.7, 0}, SIDEWAYS, (corner){0.27, 0.76}, glass);
}

static void make_truck(workshop *shop)
{
    const double tail = -pick(shop, 1.6, 2.4), load = pick(shop, 1.2, 2.1);
    const double wheel = pick(shop, 0.36, 0.48);
    add_box(shop->out, (point){tail, 0.5, -0.8}, (point){0.5, load, 0.8}, shop->trim);
    add_box(shop->out, (point){0.5, 0.4, -0.75}, (point){2, 1.05, 0.75}, shop->body);
    add_box(shop->out, (point){0.62, 1.05, -0.7}, (point){1.45, 1.5, 0.7}, glass);
    add_box(shop->out, (point){0.58, 1.5, -0.75}, (point){1.5, 1.62, 0.75}, shop->body);
    for (uint32_t i = 0; i < 4; i++)
        add_rod(shop->out, (point){i & 1 ? 1.35 : tail + 0.7, 0.35, i & 2 ? 0.6 : -0.9}, SIDEWAYS,
                (corner){wheel, 0.3}, rubber);
}

static const struct {
    const char *name;
    void (*make)(workshop *shop);
} categories[SAMPLE_CATEGORIES] = {
    {"bottle", make_bottle}, {"chair", make_chair}, {"lamp", make_lamp},     {"mug", make_mug},
    {"rocket", make_rocket}, {"table", make_table}, {"teapot", make_teapot}, {"truck", make_truck}};

const char *sample_category(uint32_t category)
{
    return categories[category].name;
}

void sample_thing(thing *out, uint32_t category, uint64_t seed)
{
    out->vertex_count = out->triangle_count = 0;
    workshop shop = {.out = out, .random = seed * SAMPLE_CATEGORIES + category};
    /* Things of one kind lean towards one hue, as real ones do. */
    const double hue = 0.375 * category + pick(&shop, 0, 0.16);
    const double saturation = pick(&shop, 0.55, 0.85), value = pick(&shop, 0.7, 0.95);
    shop.body = paint_of(hue, saturation, value);
    const double trim_hue = hue + pick(&shop, 0.06, 0.3), trim_value = pick(&shop, 0.45, 0.85);
    shop.trim = paint_of(trim_hue, 0.5, trim_value);
    categories[category].make(&shop);
}
