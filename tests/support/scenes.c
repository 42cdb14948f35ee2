/* A print is layers of square cells, each with a disc or a bar of its own colour. */
#include "tests/support/scenes.h"

#include "tests/support/support.h"

#include <math.h>

/* The colour at a point of the unit square, in the low three bytes. */
static uint64_t print_at(uint64_t seed, double x, double y)
{
    static const double cells[] = {13, 7, 3};
    uint64_t bits = 0;
    for (size_t layer = 0; layer < COUNT_OF(cells); layer++) {
        const double u = x * cells[layer], v = y * cells[layer];
        uint64_t state = seed << 32 | layer << 16 | (uint64_t)u << 8 | (uint64_t)v;
        bits = random_next(&state);
        const double du = u - floor(u) - 0.3 - (double)(bits >> 24 & 15) / 40.0;
        const double dv = v - floor(v) - 0.3 - (double)(bits >> 28 & 15) / 40.0;
        const double radius = 0.12 + (double)(bits >> 32 & 15) / 50.0;
        if (bits >> 36 & 1 ? du * du + dv * dv < radius * radius
                           : fabs(du + dv * (double)(bits >> 37 & 1)) < radius && fabs(dv) < 0.2)
            break;
    }
    return bits;
}

image scene_photograph(scene which)
{
    image photo;
    assert_ok(image_create(&photo, which.side, which.side, 3));
    const card_place at = which.place;
    const double cosine = cos(at.angle), sine = sin(at.angle);
    for (size_t pixel = 0; pixel < (size_t)which.side * which.side; pixel++) {
        const size_t row = pixel / which.side, column = pixel % which.side;
        const double x = ((double)column + 0.5) / which.side, y = ((double)row + 0.5) / which.side;
        const double u = (cosine * (x - at.x) + sine * (y - at.y)) / MAX(at.side, 1e-9) + 0.5;
        const double v = (cosine * (y - at.y) - sine * (x - at.x)) / MAX(at.side, 1e-9) + 0.5;
        const bool on_card = u >= 0 && u < 1 && v >= 0 && v < 1;
        const uint64_t bits = on_card ? print_at(which.card, u, v) : print_at(~which.clutter, x, y);
        for (size_t channel = 0; channel < 3; channel++)
            photo.pixels[3 * pixel + channel] =
                (uint8_t)(bits >> 8 * (on_card && which.recoloured ? 2 - channel : channel));
    }
    return photo;
}
