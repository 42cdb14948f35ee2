/* Corrects light that falls off steadily across a white or grey background.
 *
 * The light is a plane fitted to the border's brightness. Its slopes and its height are medians, so
 * an object that touches the border does not tilt it. Light multiplies, so levelling divides. */
#include "descriptors/image/light.h"

#include "descriptors/image/border.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_PAPER = 80,        /* the brightness of the darkest paper */
    MOST_TINT = 56,          /* between the strongest and the weakest channel of paper */
    LEAST_FADE_PERCENT = 18, /* corner to corner; the backdrop's range of colours covers less */
    MOST_FADE_PERCENT = 70,  /* beyond this, levelling would mostly amplify noise */
    MOST_MISFIT_PERCENT = 10 /* of the fade: tells a slope from a step, as of table and wall */
};
enum { HALF = BORDER_SAMPLES / 2, TWO_THIRDS = 2 * BORDER_SAMPLES / 3 };

typedef enum { ACROSS, DOWN } direction;

/* The brightness in the middle of the picture, and its rise from there to the right and bottom. */
typedef struct {
    float middle, rise[2];
} plane;

/* The middle of cell `at` of `count`, on a scale from -1 to 1. */
static float centred(size_t at, size_t count)
{
    return (float)(2 * at + 1) / (float)count - 1;
}

static bool runs_along(size_t sample, direction way)
{
    return (sample % SIDES < SIDE_LEFT) == (way == ACROSS);
}

static float position(size_t sample, direction way)
{
    if (runs_along(sample, way))
        return centred(sample / SIDES, SAMPLES_A_SIDE);
    return sample % 2 ? 1 : -1;
}

static uint8_t to_byte(float value)
{
    return (uint8_t)lrintf(MIN(MAX(value, 0), UINT8_MAX));
}

/* Each sample is compared with the one half a side further on, or else with the one opposite. */
static float median_rise(const uint8_t brightness[BORDER_SAMPLES], direction way)
{
    enum { FLAT = 128 };
    uint8_t rises[BORDER_SAMPLES];
    for (size_t at = 0; at < BORDER_SAMPLES; at++) {
        const size_t other = runs_along(at, way) ? (at + HALF) % BORDER_SAMPLES : at ^ 1;
        const float run = position(other, way) - position(at, way);
        rises[at] = to_byte(FLAT + (float)(brightness[other] - brightness[at]) / run);
    }
    return (float)(border_ranked(rises, HALF) - FLAT);
}

/* Returns false unless the border is mostly white or grey, and not all of one brightness. */
static bool sample_paper(uint8_t brightness[BORDER_SAMPLES], const image *picture)
{
    colour samples[BORDER_SAMPLES];
    border_sample(samples, picture);
    size_t pale = 0;
    for (size_t at = 0; at < BORDER_SAMPLES; at++) {
        const uint8_t *const rgb = samples[at].rgb;
        const int32_t most = MAX(rgb[0], MAX(rgb[1], rgb[2]));
        const int32_t least = MIN(rgb[0], MIN(rgb[1], rgb[2]));
        pale += most - least <= MOST_TINT;
        brightness[at] = (uint8_t)((rgb[0] + rgb[1] + rgb[2] + 1) / 3);
    }
    return pale >= TWO_THIRDS && border_ranked(brightness, HALF) >= LEAST_PAPER &&
           border_ranked(brightness, HALF / 2) < border_ranked(brightness, 3 * HALF / 2);
}

/* Returns how near to the plane two thirds of the samples are. */
static float fit_plane(plane *out, const uint8_t brightness[BORDER_SAMPLES])
{
    *out = (plane){.rise = {median_rise(brightness, ACROSS), median_rise(brightness, DOWN)}};
    uint8_t heights[BORDER_SAMPLES], misfits[BORDER_SAMPLES];
    for (size_t at = 0; at < BORDER_SAMPLES; at++)
        heights[at] = to_byte((float)brightness[at] - out->rise[ACROSS] * position(at, ACROSS) -
                              out->rise[DOWN] * position(at, DOWN));
    const uint8_t middle = border_ranked(heights, HALF);
    for (size_t at = 0; at < BORDER_SAMPLES; at++)
        misfits[at] = (uint8_t)abs(heights[at] - middle);
    out->middle = middle;
    return border_ranked(misfits, TWO_THIRDS);
}

static void divide_by_light(image *picture, const plane *light, float target)
{
    enum { ONE = 4096 };
    const float step = 2 * light->rise[ACROSS] / (float)picture->width;
    const float left = light->middle + light->rise[ACROSS] * centred(0, picture->width);
    const uint32_t width = picture->width;
    for (size_t y = 0; y < picture->height; y++) {
        const float first = left + light->rise[DOWN] * centred(y, picture->height);
        uint8_t *byte = image_row(picture, y);
        for (uint32_t x = 0; x < width; x++) {
            const uint32_t gain = (uint32_t)(ONE * target / (first + step * (float)x));
            for (size_t channel = 0; channel < 3; channel++, byte++)
                *byte = (uint8_t)MIN((*byte * gain + ONE / 2) / ONE, UINT8_MAX);
        }
    }
}

void light_level(image *picture)
{
    uint8_t brightness[BORDER_SAMPLES];
    if (!sample_paper(brightness, picture))
        return;
    plane light;
    const float misfit = fit_plane(&light, brightness);
    const float fade = 2 * (fabsf(light.rise[ACROSS]) + fabsf(light.rise[DOWN]));
    const float brightest = light.middle + fade / 2;
    if (100 * fade > LEAST_FADE_PERCENT * brightest && 100 * fade < MOST_FADE_PERCENT * brightest &&
        100 * misfit <= MOST_MISFIT_PERCENT * fade)
        divide_by_light(picture, &light, MIN(brightest, UINT8_MAX));
}
