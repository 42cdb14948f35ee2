/* Guesses how one picture might lie on the other, aligns the guesses, and judges on the pixels.
 *
 * Some guesses match the pictures' edges, or those of what is inside their plain margins, in each
 * of the eight orientations; these need no texture. The others come from matched keypoints, and
 * find crops and any angle. Aligning only turns, scales and shifts, so it cannot explain away a
 * change of viewpoint. */
#include "index/copies/copies.h"

#include "descriptors/image/overlay.h"
#include "descriptors/image/pixels.h"
#include "index/identify/verify.h"

#include <math.h>
#include <stdlib.h>

enum {
    ORIENTATIONS = 8,
    COARSE_SIDE = 24,
    MIDDLE_SIDE = 64,
    FINE_SIDE = 160,
    LEAST_DETAILED = 4 /* cells; pictures with less to compare are not called copies */
};

#define MOST_MISFIT 0.45F /* of a guess that is worth finer work */
#define MOST_NOISE 0.13F  /* see overlay_comparison */
#define MOST_NOISE_IF_MARKED 0.06F
#define WHOLLY_SHOWN 0.9F    /* one picture is all there in the other, */
#define LEAST_SHOWN 0.25F    /* and is at least this much of it */
#define STRAY_CHANGES 0.02F  /* changed cells for each detailed one that count as chance */
#define MOST_WATERMARK 0.75F /* the same, if they look like a watermark */

struct copy_picture {
    image pixels;
    rectangle box;     /* inside the plain margins */
    buffer strings[2]; /* the keypoints of the picture, and of its mirror image */
    query_picture *query;
};

static status reduce(image *out, const image *picture)
{
    image flat = *picture;
    if (picture->channels == 4) {
        TRY(image_create(&flat, picture->width, picture->height, 3));
        pixel_kernels()->flatten(flat.pixels, picture->pixels, (size_t)flat.width * flat.height,
                                 (colour){{255, 255, 255}});
    }
    const rectangle size = rectangle_shrink(image_bounds(picture), COPY_SIDE);
    status result = image_create(out, size.width, size.height, 3);
    if (result == STATUS_OK)
        result = image_draw(out, size, &flat, image_bounds(&flat));
    if (picture->channels == 4)
        image_free(&flat);
    return result;
}

static void mirror(image *picture)
{
    for (size_t y = 0; y < picture->height; y++) {
        uint8_t *left = image_row(picture, y), *right = image_row(picture, y + 1) - 3;
        for (uint8_t held[3]; left < right; left += 3, right -= 3) {
            memcpy(held, left, 3);
            memcpy(left, right, 3);
            memcpy(right, held, 3);
        }
    }
}

static status prepare(copy_picture *self, const image *picture)
{
    TRY(reduce(&self->pixels, picture));
    self->box = thumbnail_trim_margins(&self->pixels);
    for (size_t mirrored = 0; mirrored < 2; mirrored++) {
        TRY(keypoints_extract(&self->strings[mirrored], &self->pixels, !mirrored));
        TRY(buffer_status(&self->strings[mirrored]));
        mirror(&self->pixels);
    }
    return query_picture_create(&self->query, buffer_span(&self->strings[0]));
}

status copy_picture_create(copy_picture **out, const image *picture)
{
    *out = calloc(1, sizeof **out);
    const status result = *out ? prepare(*out, picture) : FAIL_MEMORY();
    if (result != STATUS_OK) {
        copy_picture_free(*out);
        *out = NULL;
    }
    return result;
}

void copy_picture_free(copy_picture *self)
{
    if (!self)
        return;
    query_picture_free(self->query);
    buffer_free(&self->strings[0]);
    buffer_free(&self->strings[1]);
    image_free(&self->pixels);
    free(self);
}

/* ---- Guesses ---- */

/* Bit 0 of `orientation` reverses x, bit 1 reverses y, and bit 2 then swaps the two. Returns false
 * if the rectangles differ in shape and may not be stretched. */
static bool guess_from_edges(affine *out, rectangle from, rectangle to, uint32_t orientation,
                             bool may_stretch)
{
    const bool swapped = orientation & 4;
    float across = (float)(swapped ? to.height : to.width) / (float)from.width;
    float down = (float)(swapped ? to.width : to.height) / (float)from.height;
    if (!may_stretch && fabsf(across / down - 1) > 0.08F)
        return false;
    if (!may_stretch)
        across = down = sqrtf(across * down);
    across *= orientation & 1 ? -1 : 1;
    down *= orientation & 2 ? -1 : 1;
    *out = swapped ? (affine){.xy = down, .yx = across} : (affine){.xx = across, .yy = down};
    const float x = (float)from.left + (float)from.width / 2,
                y = (float)from.top + (float)from.height / 2;
    out->x0 = (float)to.left + (float)to.width / 2 - out->xx * x - out->xy * y;
    out->y0 = (float)to.top + (float)to.height / 2 - out->yx * x - out->yy * y;
    return true;
}

static float pixels_per_unit(const copy_picture *self)
{
    return (float)MAX(self->pixels.width, self->pixels.height) / KEYPOINT_SPAN;
}

static bool guess_from_keypoints(affine *out, const copy_picture *from, const copy_picture *to,
                                 bool mirrored)
{
    keypoints view;
    verification found = {0};
    if (keypoints_read(&view, buffer_span(&from->strings[mirrored])) == STATUS_OK)
        verify(&found, to->query, &view);
    if (found.inliers < 2)
        return false;
    const point middle = {(float)view.header.width / 2, (float)view.header.height / 2};
    const point place = transform_apply(&found.placement, middle);
    const point turn = transform_similarity(&found.placement, middle);
    const float scale = pixels_per_unit(to) / pixels_per_unit(from), sign = mirrored ? -1 : 1;
    *out = (affine){sign * scale * turn.x, -scale * turn.y, 0,
                    sign * scale * turn.y, scale * turn.x,  0};
    const float x = (float)from->pixels.width / 2, y = (float)from->pixels.height / 2;
    out->x0 = place.x * pixels_per_unit(to) - out->xx * x - out->xy * y;
    out->y0 = place.y * pixels_per_unit(to) - out->yx * x - out->yy * y;
    return hypotf(turn.x, turn.y) > 0.1F;
}

/* ---- Judging ---- */

static bool is_one_sided(const float sums[2], float ratio)
{
    return fmaxf(sums[0], sums[1]) > ratio * fminf(sums[0], sums[1]);
}

/* A watermark adds strokes to one picture, or only lightens or only darkens it, and leaves most of
 * it alone. A different label or part brings detail of its own to each picture, or changes only a
 * colour. */
static bool looks_like_watermark(const overlay_comparison *found)
{
    return (float)found->changed <= MOST_WATERMARK * (float)found->detailed &&
           4 * found->changed <= found->cells && 6 * found->recoloured <= found->changed &&
           (is_one_sided(found->gained, 3) || is_one_sided(found->lifted, 20)) &&
           found->noise <= MOST_NOISE_IF_MARKED;
}

static bool measure_shown(copy_verdict *out, affine map, const copy_picture *first,
                          const copy_picture *second, float slack)
{
    out->shown[0] = affine_share_inside(map, first->box, image_bounds(&second->pixels));
    out->shown[1] =
        affine_share_inside(affine_inverse(map), second->box, image_bounds(&first->pixels));
    return fmaxf(out->shown[0], out->shown[1]) >= WHOLLY_SHOWN - slack &&
           fminf(out->shown[0], out->shown[1]) >= LEAST_SHOWN - slack;
}

static status try_guess(copy_verdict *out, const copy_picture *first, const copy_picture *second,
                        affine guess)
{
    static const uint32_t sides[] = {COARSE_SIDE, MIDDLE_SIDE, FINE_SIDE};
    overlay laid = {&first->pixels, &second->pixels, guess};
    copy_verdict verdict = {0};
    for (size_t level = 0; level < COUNT_OF(sides); level++) {
        float misfit;
        if (!measure_shown(&verdict, laid.map, first, second, 0.1F))
            return STATUS_OK;
        TRY(overlay_align(&laid, &misfit, sides[level]));
        if (misfit > MOST_MISFIT)
            return STATUS_OK;
    }
    overlay_comparison found;
    TRY(overlay_compare(&found, &laid, FINE_SIDE));
    const bool unmarked = (float)found.changed <= STRAY_CHANGES * (float)found.detailed;
    verdict.same = measure_shown(&verdict, laid.map, first, second, 0) &&
                   found.detailed >= LEAST_DETAILED && found.noise <= MOST_NOISE &&
                   (unmarked || looks_like_watermark(&found));
    const affine map = laid.map;
    verdict.mirrored = map.xx * map.yy < map.xy * map.yx;
    verdict.turned = fabsf(map.xy) > 0.01F * fabsf(map.xx) || (map.xx < 0 && map.yy < 0);
    verdict.marked = !unmarked;
    /* A faint, plain shape that is turned may well equal another thing. */
    if (verdict.same && (found.bold >= LEAST_DETAILED || (!verdict.turned && !verdict.mirrored)))
        *out = verdict;
    return STATUS_OK;
}

static bool has_margins(const copy_picture *self)
{
    return self->box.width < self->pixels.width || self->box.height < self->pixels.height;
}

status copies_compare(copy_verdict *out, const copy_picture *first, const copy_picture *second)
{
    *out = (copy_verdict){0};
    const rectangle from[] = {image_bounds(&first->pixels), first->box};
    const rectangle to[] = {image_bounds(&second->pixels), second->box};
    affine guess;
    for (uint32_t orientation = 0; orientation < ORIENTATIONS; orientation++)
        for (size_t own = 0; own <= has_margins(first); own++)
            for (size_t other = 0; other <= has_margins(second) && !out->same; other++)
                if (guess_from_edges(&guess, from[own], to[other], orientation, !own && !other))
                    TRY(try_guess(out, first, second, guess));
    for (size_t mirrored = 0; mirrored < 2 && !out->same; mirrored++) {
        if (guess_from_keypoints(&guess, first, second, mirrored))
            TRY(try_guess(out, first, second, guess));
        if (!out->same && guess_from_keypoints(&guess, second, first, mirrored))
            TRY(try_guess(out, first, second, affine_inverse(guess)));
    }
    return STATUS_OK;
}
