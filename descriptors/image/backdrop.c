/* The background is a box in colour space around the border's median colour, with axes along
 * brightness, saturation and hue. Its sides come from quantiles, which an object that touches the
 * border does not move. */
#include "descriptors/image/backdrop.h"

#include <math.h>
#include <stdlib.h>

enum { BRIGHTNESS, SATURATION, HUE };
enum { SAMPLES_A_SIDE = 32, SAMPLES = 4 * SAMPLES_A_SIDE };

/* Lengths in colour space, where a step of 1 in one channel is 1 long. */
enum {
    CUBE_DIAGONAL = 442,
    COLOURED = 40,         /* the least distance of a coloured background from the greys */
    TIGHT = 5,             /* the tight box's reach beyond the border's noise */
    LOOSE_BRIGHTNESS = 32, /* the loose box's least reach */
    LOOSE_CHROMA = 14,
    PLAIN_BRIGHTNESS = 40, /* the greatest deviation of a plain border */
    PLAIN_CHROMA = 14
};
enum { NOISE_DEVIATIONS = 5, SLOPE_DEVIATIONS = 2 };

/* The shares of its saturation by which light and shade may pale or tint a coloured background. */
static const double PALING = 0.3, TINTING = 0.25;

static void sample_border(colour out[SAMPLES], const image *picture)
{
    for (size_t at = 0; at < SAMPLES_A_SIDE; at++) {
        const size_t x = (2 * at + 1) * picture->width / (2 * (size_t)SAMPLES_A_SIDE);
        const size_t y = (2 * at + 1) * picture->height / (2 * (size_t)SAMPLES_A_SIDE);
        memcpy(out++, image_row(picture, 0) + 3 * x, 3);
        memcpy(out++, image_row(picture, picture->height - 1) + 3 * x, 3);
        memcpy(out++, image_row(picture, y), 3);
        memcpy(out++, image_row(picture, y + 1) - 3, 3);
    }
}

/* The least value that `rank` of the values do not exceed. */
static uint8_t ranked(const uint8_t values[SAMPLES], uint32_t rank)
{
    uint8_t value = 0;
    for (uint8_t bit = 128; bit; bit >>= 1) {
        uint8_t below = 0;
        for (size_t at = 0; at < SAMPLES; at++)
            below = (uint8_t)(below + (values[at] < (uint8_t)(value | bit)));
        if (below < rank)
            value |= bit;
    }
    return value;
}

static colour median_colour(const colour samples[SAMPLES])
{
    colour median;
    for (size_t channel = 0; channel < 3; channel++) {
        uint8_t values[SAMPLES];
        for (size_t at = 0; at < SAMPLES; at++)
            values[at] = samples[at].rgb[channel];
        median.rgb[channel] = ranked(values, SAMPLES / 2);
    }
    return median;
}

/* Sets the axes from the centre, and returns the centre's distance from the greys. */
static double orient_axes(colour_box *box)
{
    const uint8_t *const rgb = box->centre.rgb;
    const double grey = (rgb[0] + rgb[1] + rgb[2]) / 3.0;
    double tint[3] = {rgb[0] - grey, rgb[1] - grey, rgb[2] - grey};
    const double chroma = sqrt(tint[0] * tint[0] + tint[1] * tint[1] + tint[2] * tint[2]);
    static const double orange[3] = {M_SQRT1_2, 0, -M_SQRT1_2};
    for (size_t channel = 0; channel < 3; channel++)
        tint[channel] = chroma < COLOURED ? orange[channel] : tint[channel] / chroma;
    for (size_t channel = 0; channel < 3; channel++) {
        const double across = tint[(channel + 1) % 3] - tint[(channel + 2) % 3];
        box->axes[BRIGHTNESS][channel] = (int16_t)lrint(AXIS_ONE / sqrt(3));
        box->axes[SATURATION][channel] = (int16_t)lrint(AXIS_ONE * tint[channel]);
        box->axes[HUE][channel] = (int16_t)lrint(AXIS_ONE * across / sqrt(3));
    }
    return chroma;
}

/* How far from the centre two thirds of the samples stay: for noise, its standard deviation. */
static double deviation(const colour samples[SAMPLES], const colour_box *box, size_t axis)
{
    uint8_t offsets[SAMPLES];
    for (size_t at = 0; at < SAMPLES; at++) {
        int32_t offset = 0;
        for (size_t channel = 0; channel < 3; channel++)
            offset +=
                box->axes[axis][channel] * (samples[at].rgb[channel] - box->centre.rgb[channel]);
        offsets[at] = (uint8_t)MIN((abs(offset) + AXIS_ONE / 2) / AXIS_ONE, UINT8_MAX);
    }
    return ranked(offsets, 2 * SAMPLES / 3);
}

static void set_reach(colour_box *box, size_t axis, double below, double above)
{
    box->low[axis] = (int16_t)(-AXIS_ONE * MIN(below, CUBE_DIAGONAL));
    box->high[axis] = (int16_t)(AXIS_ONE * MIN(above, CUBE_DIAGONAL));
}

/* Folds and shadows change the brightness of a coloured cloth far more than its colour. */
static void allow_for_shade(colour_box *box, double chroma)
{
    const double hue = MAX(TINTING * chroma, LOOSE_CHROMA);
    set_reach(box, BRIGHTNESS, CUBE_DIAGONAL, CUBE_DIAGONAL);
    set_reach(box, SATURATION, MAX(PALING * chroma, LOOSE_CHROMA), chroma);
    set_reach(box, HUE, hue, hue);
}

bool backdrop_estimate(backdrop *out, const image *picture)
{
    colour samples[SAMPLES];
    sample_border(samples, picture);
    colour_box box = {.centre = median_colour(samples)};
    const double chroma = orient_axes(&box);
    *out = (backdrop){.loose = box, .tight = box, .is_coloured = chroma >= COLOURED};

    double deviations[3];
    for (size_t axis = 0; axis < 3; axis++) {
        deviations[axis] = deviation(samples, &box, axis);
        /* A large deviation is a slope of light, which has no long tails as noise has. */
        const double noise = MIN(NOISE_DEVIATIONS * deviations[axis],
                                 SLOPE_DEVIATIONS * deviations[axis] + LOOSE_BRIGHTNESS);
        const double loose = MAX(noise, axis == BRIGHTNESS ? LOOSE_BRIGHTNESS : LOOSE_CHROMA);
        const double tight = MIN(loose, noise + TIGHT);
        set_reach(&out->loose, axis, loose, loose);
        set_reach(&out->tight, axis, tight, tight);
    }
    out->is_cloth = out->is_coloured && deviations[BRIGHTNESS] > 1;
    if (out->is_cloth) {
        allow_for_shade(&out->loose, chroma);
        out->tight = out->loose;
    }
    return (out->is_coloured || deviations[BRIGHTNESS] <= PLAIN_BRIGHTNESS) &&
           deviations[SATURATION] <= MAX(PALING * chroma, PLAIN_CHROMA) &&
           deviations[HUE] <= PLAIN_CHROMA;
}
