/* Estimates which colours belong to a plain background, from samples of the picture's border.
 *
 * The background is a box in colour space around the border's median colour, with axes along
 * brightness, saturation and hue. Its sides come from quantiles, which an object that touches the
 * border does not move. */
#include "descriptors/image/backdrop.h"

#include "descriptors/image/border.h"

#include <math.h>
#include <stdlib.h>

enum { BRIGHTNESS, SATURATION, HUE };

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

static colour median_colour(const colour samples[BORDER_SAMPLES])
{
    colour median;
    for (size_t channel = 0; channel < 3; channel++) {
        uint8_t values[BORDER_SAMPLES];
        for (size_t at = 0; at < BORDER_SAMPLES; at++)
            values[at] = samples[at].rgb[channel];
        median.rgb[channel] = border_ranked(values, BORDER_SAMPLES / 2);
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
static double deviation(const colour samples[BORDER_SAMPLES], const colour_box *box, size_t axis)
{
    uint8_t offsets[BORDER_SAMPLES];
    for (size_t at = 0; at < BORDER_SAMPLES; at++) {
        int32_t offset = 0;
        for (size_t channel = 0; channel < 3; channel++)
            offset +=
                box->axes[axis][channel] * (samples[at].rgb[channel] - box->centre.rgb[channel]);
        offsets[at] = (uint8_t)MIN((abs(offset) + AXIS_ONE / 2) / AXIS_ONE, UINT8_MAX);
    }
    return border_ranked(offsets, 2 * BORDER_SAMPLES / 3);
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
    colour samples[BORDER_SAMPLES];
    border_sample(samples, picture);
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
