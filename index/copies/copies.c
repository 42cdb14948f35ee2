/* Guesses how one picture might lie on the other, aligns the guesses, and judges on the pixels.
 *
 * Some guesses match the pictures' edges, or those of what is inside their plain margins, in each
 * of the eight orientations; these need no texture. The others come from matched keypoints, and
 * find crops and any angle. Aligning only turns, scales and shifts, so it cannot explain away a
 * change of viewpoint. */
#include "index/copies/copies.h"

#include "descriptors/image/overlay.h"
#include "descriptors/image/pixels.h"
#include "index/copies/grid.h"
#include "index/identify/verify.h"

#include <math.h>
#include <stdlib.h>

enum {
    COPY_SIDE = 384,
    EDGE_GUESSES = 3, /* that are aligned */
    COARSE_SIDE = 24,
    MIDDLE_SIDE = 64,
    FINE_SIDE = 160,
    LEAST_DETAILED = 4 /* cells; pictures with less to compare are not called copies */
};

#define MOST_GRID_DIFFERENCE 0.6F /* of a guess that is worth aligning */
#define MOST_MISFIT 0.45F         /* of a guess that is worth finer work */
#define MOST_NOISE 0.13F          /* see overlay_comparison */
#define MOST_NOISE_IF_MARKED 0.06F
#define WHOLLY_SHOWN 0.9F    /* one picture is all there in the other, */
#define LEAST_SHOWN 0.25F    /* and is at least this much of it */
#define STRAY_CHANGES 0.02F  /* changed cells for each detailed one that count as chance */
#define MOST_WATERMARK 0.75F /* the same, if they look like a watermark */

struct copy_picture {
    image pixels;
    float reduction;      /* the file's resolution over that of `pixels` */
    rectangle parts[2];   /* the whole, and the box: what is inside the plain margins */
    colour_grid grids[2]; /* of those */
    buffer strings[2];    /* the keypoints of the picture, and of its mirror image */
    query_picture *query; /* NULL until there are keypoints */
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

static status find_keypoints(copy_picture *self)
{
    status result = STATUS_OK;
    for (size_t mirrored = 0; !self->query && mirrored < 2; mirrored++) {
        self->strings[mirrored].size = 0;
        if (result == STATUS_OK)
            result = keypoints_extract(&self->strings[mirrored], &self->pixels, !mirrored);
        if (result == STATUS_OK)
            result = buffer_status(&self->strings[mirrored]);
        mirror(&self->pixels);
    }
    TRY(result);
    return self->query ? STATUS_OK : query_picture_create(&self->query, buffer_span(self->strings));
}

static status prepare(copy_picture *self, span file)
{
    image picture;
    uint32_t reduction;
    TRY(image_decode_reduced(&picture, &reduction, file, COPY_SIDE));
    const uint32_t full_side = reduction * MAX(picture.width, picture.height);
    const status result = reduce(&self->pixels, &picture);
    image_free(&picture);
    TRY(result);
    self->reduction = (float)full_side / (float)MAX(self->pixels.width, self->pixels.height);
    self->parts[0] = image_bounds(&self->pixels);
    self->parts[1] = thumbnail_trim_margins(&self->pixels);
    TRY(grid_of_picture(&self->grids[0], &self->pixels, self->parts[0]));
    return grid_of_picture(&self->grids[1], &self->pixels, self->parts[1]);
}

status copy_picture_create(copy_picture **out, span file)
{
    *out = calloc(1, sizeof **out);
    const status result = *out ? prepare(*out, file) : FAIL_MEMORY();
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

/* Returns false if the rectangles differ in shape and may not be stretched. */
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

typedef struct {
    const copy_picture *pictures[2];
    copy_verdict verdict;
    bool aligned; /* some guess has fitted, so that no other would change the verdict */
} comparison;

/* Returns whether that is enough for a copy, or within `slack` of it. */
static bool measure_shown(copy_verdict *out, affine map, const comparison *self, float slack)
{
    for (size_t side = 0; side < 2; side++, map = affine_inverse(map)) {
        const rectangle *const own = self->pictures[side]->parts,
                               other = self->pictures[!side]->parts[0];
        out->shown[side] = affine_share_inside(map, own[1], other);
        out->framed[side] = out->shown[side] >= WHOLLY_SHOWN &&
                            affine_share_inside(map, own[0], other) < WHOLLY_SHOWN;
    }
    return fmaxf(out->shown[0], out->shown[1]) >= WHOLLY_SHOWN - slack &&
           fminf(out->shown[0], out->shown[1]) >= LEAST_SHOWN - slack;
}

static status judge(comparison *self, const overlay *laid)
{
    overlay_comparison found;
    TRY(overlay_compare(&found, laid, FINE_SIDE));
    const affine map = laid->map;
    const float area = map.xx * map.yy - map.xy * map.yx;
    copy_verdict verdict = {.mirrored = area<0, .turned = fabsf(map.xy)> 0.01F * fabsf(map.xx) ||
                                        (map.xx < 0 && map.yy < 0),
                            .scale = sqrtf(fabsf(area)) * self->pictures[1]->reduction /
                                     self->pictures[0]->reduction};
    const bool unmarked = (float)found.changed <= STRAY_CHANGES * (float)found.detailed;
    const float *const signs = is_one_sided(found.gained, 3) ? found.gained : found.lifted;
    verdict.marked[signs[1] > signs[0]] = !unmarked;
    /* A faint, plain shape that is turned may well equal another thing. */
    const bool telling = verdict.turned || verdict.mirrored ? found.bold >= LEAST_DETAILED
                                                            : found.detailed >= LEAST_DETAILED;
    verdict.same = measure_shown(&verdict, map, self, 0) && telling && found.noise <= MOST_NOISE &&
                   (unmarked || looks_like_watermark(&found));
    const bool stretched = fabsf(hypotf(map.xx, map.yx) / hypotf(map.xy, map.yy) - 1) > 0.002F;
    self->aligned |= verdict.same || !stretched;
    if (verdict.same)
        self->verdict = verdict;
    return STATUS_OK;
}

static status try_guess(comparison *self, affine guess)
{
    static const uint32_t sides[] = {COARSE_SIDE, MIDDLE_SIDE, FINE_SIDE};
    overlay laid = {&self->pictures[0]->pixels, &self->pictures[1]->pixels, guess};
    for (size_t level = 0; level < COUNT_OF(sides); level++) {
        float misfit;
        if (self->verdict.same || !measure_shown(&(copy_verdict){0}, laid.map, self, 0.1F))
            return STATUS_OK;
        TRY(overlay_align(&laid, &misfit, sides[level]));
        if (misfit > MOST_MISFIT)
            return STATUS_OK;
    }
    return judge(self, &laid);
}

static bool has_margins(const copy_picture *self)
{
    return memcmp(&self->parts[0], &self->parts[1], sizeof(rectangle)) != 0;
}

/* Each orientation is tried once, for the rectangles whose grids agree best in it. */
static status try_edges(comparison *self)
{
    const copy_picture *const first = self->pictures[0], *const second = self->pictures[1];
    affine guesses[ORIENTATIONS], guess;
    float differences[ORIENTATIONS];
    for (uint32_t way = 0; way < ORIENTATIONS; way++) {
        differences[way] = MOST_GRID_DIFFERENCE;
        for (size_t own = 0; own <= has_margins(first); own++)
            for (size_t other = 0; other <= has_margins(second); other++) {
                const float difference =
                    grid_difference(&first->grids[own], &second->grids[other], way);
                if (difference < differences[way] &&
                    guess_from_edges(&guess, first->parts[own], second->parts[other], way,
                                     !own && !other)) {
                    differences[way] = difference;
                    guesses[way] = guess;
                }
            }
    }
    float worst = MOST_GRID_DIFFERENCE;
    for (size_t turn = 0; turn < EDGE_GUESSES; turn++) {
        size_t best = 0;
        for (size_t way = 1; way < ORIENTATIONS; way++)
            best = differences[way] < differences[best] ? way : best;
        if (differences[best] >= worst)
            break;
        worst = fminf(worst, 1.5F * differences[best] + 0.02F);
        differences[best] = INFINITY;
        TRY(try_guess(self, guesses[best]));
    }
    return STATUS_OK;
}

static status try_keypoints(comparison *self)
{
    affine guess;
    for (size_t mirrored = 0; mirrored < 2; mirrored++)
        for (size_t from = 0; from < 2 && !self->aligned; from++)
            if (guess_from_keypoints(&guess, self->pictures[from], self->pictures[!from], mirrored))
                TRY(try_guess(self, from ? affine_inverse(guess) : guess));
    return STATUS_OK;
}

static bool have_equal_pixels(const image *first, const image *second)
{
    return first->width == second->width && first->height == second->height &&
           memcmp(first->pixels, second->pixels, 3 * (size_t)first->width * first->height) == 0;
}

status copies_compare(copy_verdict *out, copy_picture *first, copy_picture *second)
{
    *out = (copy_verdict){.scale = second->reduction / first->reduction, .shown = {1, 1}};
    out->same = have_equal_pixels(&first->pixels, &second->pixels);
    if (out->same)
        return STATUS_OK;
    comparison self = {.pictures = {first, second}};
    TRY(try_edges(&self));
    if (!self.aligned) {
        TRY(find_keypoints(first));
        TRY(find_keypoints(second));
        TRY(try_keypoints(&self));
    }
    *out = self.verdict;
    return STATUS_OK;
}
