/* Converting pixels to sRGB as their file's ICC profile or H.273 code points say, with Little CMS.
 *
 * A picture with neither never loads that library. A transform is built once for each profile and
 * kept, and one that changes no colour, as with the many variants of sRGB, is never run. */
#include "descriptors/formats/image/codec.h"

#include "base/optional_library.h"

#include <lcms2.h>
#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

/* clang-format off */
#define LCMS_FUNCTIONS(X)                                                                          \
    X(cmsOpenProfileFromMem) X(cmsCreateRGBProfile) X(cmsCreate_sRGBProfile) X(cmsCloseProfile)    \
    X(cmsGetColorSpace) X(cmsBuildTabulatedToneCurveFloat) X(cmsFreeToneCurve)                     \
    X(cmsCreateTransform) X(cmsDoTransform) X(cmsDeleteTransform)
/* clang-format on */
OPTIONAL_LIBRARY(lcms, LCMS_FUNCTIONS, "applying its colour profile", "liblcms2-2", "liblcms2.so.2")

/* ---- Profiles from code points ---- */

enum { GAMMA_22 = 4, GAMMA_28 = 5, LINEAR = 8, PQ = 16, HLG = 18 };

typedef struct {
    uint8_t code;
    cmsCIExyY white;
    cmsCIExyYTRIPLE corners;
} gamut;

static const gamut GAMUTS[] = {
    {1, {0.3127, 0.329, 1}, {{0.64, 0.33, 1}, {0.3, 0.6, 1}, {0.15, 0.06, 1}}},        /* sRGB */
    {9, {0.3127, 0.329, 1}, {{0.708, 0.292, 1}, {0.17, 0.797, 1}, {0.131, 0.046, 1}}}, /* BT.2020 */
    {11, {0.314, 0.351, 1}, {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}}},     /* DCI-P3 */
    {12, {0.3127, 0.329, 1}, {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}}}, /* Display P3 */
};

/* The other gamuts are those of old television, which are close to sRGB. */
static const gamut *gamut_of(uint8_t primaries)
{
    for (size_t row = 0; row < COUNT_OF(GAMUTS); row++)
        if (GAMUTS[row].code == primaries)
            return &GAMUTS[row];
    return GAMUTS;
}

/* HDR goes far above white. The upper half of the range takes in all of that, ever more
 * compressed. */
static double compress_highlights(double light)
{
    return light <= 0.5 ? light : 1 - 0.25 / light;
}

static double hlg_scene_light(double signal)
{
    return signal <= 0.5 ? signal * signal / 3
                         : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

/* White is 1. For HDR that is the reference white of ITU-R BT.2408: 203 cd/m², or 75% in HLG. The
 * curves of television count as sRGB's, since files that name them are shown that way. */
static double linear_light(uint8_t transfer, double signal)
{
    switch (transfer) {
    case GAMMA_22:
        return pow(signal, 2.2);
    case GAMMA_28:
        return pow(signal, 2.8);
    case LINEAR:
        return signal;
    case PQ: {
        const double root = pow(signal, 1 / 78.84375);
        const double ratio = fmax(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root);
        return compress_highlights(pow(ratio, 1 / 0.1593017578125) * 10000 / 203);
    }
    case HLG:
        return compress_highlights(pow(hlg_scene_light(signal) / hlg_scene_light(0.75), 1.2));
    default:
        return signal <= 0.04045 ? signal / 12.92 : pow((signal + 0.055) / 1.055, 2.4);
    }
}

static bool code_points_mean_srgb(picture_tags tags)
{
    enum { SRGB = 13 };
    return gamut_of(tags.primaries) == GAMUTS &&
           linear_light(tags.transfer, 0.5) == linear_light(SRGB, 0.5);
}

static cmsHPROFILE profile_from_code_points(picture_tags tags)
{
    float levels[256];
    for (size_t level = 0; level < COUNT_OF(levels); level++)
        levels[level] = (float)linear_light(tags.transfer, (double)level / 255);
    cmsToneCurve *const curve =
        lcms.cmsBuildTabulatedToneCurveFloat(NULL, COUNT_OF(levels), levels);
    if (!curve)
        return NULL;
    const gamut *const range = gamut_of(tags.primaries);
    cmsHPROFILE profile = lcms.cmsCreateRGBProfile(&range->white, &range->corners,
                                                   (cmsToneCurve *[]){curve, curve, curve});
    lcms.cmsFreeToneCurve(curve);
    return profile;
}

/* ---- Transforms ---- */

/* How Little CMS is to read the pixels for a profile of this colour space; 0 if it does not fit. */
static uint32_t input_format(const stored_picture *stored, cmsColorSpaceSignature space)
{
    const uint32_t channels = stored->picture.channels;
    if (stored->tags.model == SAMPLES_CMYK)
        return space == cmsSigCmykData ? TYPE_CMYK_8_REV : 0;
    if (space == cmsSigGrayData && stored->tags.model == SAMPLES_GREY)
        return TYPE_GRAY_8 | EXTRA_SH(channels - 1);
    return space == cmsSigRgbData ? TYPE_RGB_8 | EXTRA_SH(channels - 3) : 0;
}

/* Whether it moves no colour on a grid by more than the rounding in sRGB profiles explains. */
static bool changes_nothing(cmsHTRANSFORM transform, const stored_picture *stored)
{
    enum { STEPS = 8, COUNT = STEPS * STEPS * STEPS, TOLERANCE = 2 };
    static const uint8_t levels[STEPS] = {0, 12, 40, 80, 128, 170, 215, 255};
    const size_t channels = stored->picture.channels;
    const size_t shift = stored->tags.model == SAMPLES_GREY ? 0 : 3;
    uint8_t before[COUNT * 4] = {0}, after[COUNT * 4] = {0};
    for (size_t at = 0; at < COUNT; at++)
        for (size_t channel = 0; channel < 3; channel++)
            before[at * channels + channel] = levels[(at >> shift * channel) % STEPS];
    lcms.cmsDoTransform(transform, before, after, COUNT);
    for (size_t at = 0; at < sizeof before; at++)
        if (abs(before[at] - after[at]) > TOLERANCE)
            return false;
    return true;
}

/* NULL if there is nothing to apply. The transform works in place, and leaves alpha alone. */
static cmsHTRANSFORM build_transform(const stored_picture *stored)
{
    const bool inks = stored->tags.model == SAMPLES_CMYK;
    cmsHPROFILE from =
        stored->profile.size
            ? lcms.cmsOpenProfileFromMem(stored->profile.data, (uint32_t)stored->profile.size)
            : profile_from_code_points(stored->tags);
    cmsHPROFILE to = lcms.cmsCreate_sRGBProfile();
    const uint32_t input = from && to ? input_format(stored, lcms.cmsGetColorSpace(from)) : 0;
    const uint32_t output = stored->picture.channels == 4 && !inks ? TYPE_RGBA_8 : TYPE_RGB_8;
    cmsHTRANSFORM transform =
        input ? lcms.cmsCreateTransform(from, input, to, output, INTENT_PERCEPTUAL, 0) : NULL;
    lcms.cmsCloseProfile(from);
    lcms.cmsCloseProfile(to);
    if (!transform || inks || !changes_nothing(transform, stored))
        return transform;
    lcms.cmsDeleteTransform(transform);
    return NULL;
}

/* The transforms of the first profiles that the process meets. A slot is claimed, filled and then
 * published, and never changes again, so that readers need no lock. */
static struct {
    atomic_bool published;
    uint64_t key;
    cmsHTRANSFORM transform;
} cache[64];
static atomic_size_t slots_claimed;

static uint64_t cache_key(const stored_picture *stored)
{
    const picture_tags tags = stored->tags;
    const uint8_t rest[4] = {tags.model, tags.primaries, tags.transfer,
                             (uint8_t)stored->picture.channels};
    return XXH3_64bits_withSeed(stored->profile.data, stored->profile.size, load_u32(rest));
}

/* `kept` tells whether the transform belongs to the cache. */
static cmsHTRANSFORM find_transform(bool *kept, const stored_picture *stored)
{
    const uint64_t key = cache_key(stored);
    *kept = true;
    for (size_t slot = 0; slot < COUNT_OF(cache); slot++)
        if (cache[slot].published && cache[slot].key == key)
            return cache[slot].transform;
    cmsHTRANSFORM transform = build_transform(stored);
    const size_t slot = slots_claimed++;
    *kept = slot < COUNT_OF(cache);
    if (*kept) {
        cache[slot].key = key;
        cache[slot].transform = transform;
        cache[slot].published = true;
    }
    return transform;
}

static void multiply_inks(uint8_t *pixels, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        const uint32_t light = pixels[4 * at + 3];
        for (size_t channel = 0; channel < 3; channel++)
            pixels[3 * at + channel] = (uint8_t)((pixels[4 * at + channel] * light + 127) / 255);
    }
}

status colour_convert_to_srgb(stored_picture *stored)
{
    image *const picture = &stored->picture;
    const uint32_t count = picture->width * picture->height;
    cmsHTRANSFORM transform = NULL;
    bool kept = true;
    if (stored->profile.size || !code_points_mean_srgb(stored->tags)) {
        TRY(lcms_load());
        transform = find_transform(&kept, stored);
    }
    if (transform)
        lcms.cmsDoTransform(transform, picture->pixels, picture->pixels, count);
    else if (stored->tags.model == SAMPLES_CMYK)
        multiply_inks(picture->pixels, count);
    if (transform && !kept)
        lcms.cmsDeleteTransform(transform);
    if (stored->tags.model == SAMPLES_CMYK)
        picture->channels = 3;
    return STATUS_OK;
}
