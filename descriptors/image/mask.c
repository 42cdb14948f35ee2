/* Segments the object from its background: marks the pixels that differ from the background, joins
 * them into pieces (connected components), fills the pieces' holes and drops specks. Pieces are
 * sets of runs, which are far fewer than pixels. */
#include "descriptors/image/mask.h"

#include "descriptors/image/backdrop.h"

#include <stdlib.h>

enum {
    VISIBLE_ALPHA = 16,
    CUT_OUT_SHARE = 64, /* a cut-out is transparent in at least one pixel of this many */
    SPECK_RATIO = 16,   /* a piece is a speck if the largest is this many times larger */
    INTRUDER_RATIO = 3, /* the same for a piece at the border of a cloth */
    LEAST_AREA = 12,    /* pixels in the largest piece; fewer are noise */
    FAINT_PERCENT = 140 /* a faint object: the tight box marks this % of the loose one's */
};

/* Equal marks from `start` up to `end` in one row. Runs form a union-find forest in which a parent
 * comes before its child. Run 0 stands for the background outside the picture. */
typedef struct {
    uint32_t y, start, end;
    uint32_t parent;
    uint32_t area; /* of the whole piece, at its root */
    bool marked;
    bool intrudes; /* at a root: the piece touches the border, so is likely not the object */
} run;

static uint32_t root_of(run *runs, uint32_t at)
{
    while (runs[at].parent != at)
        at = runs[at].parent = runs[runs[at].parent].parent;
    return at;
}

static void join(run *runs, uint32_t a, uint32_t b)
{
    a = root_of(runs, a);
    b = root_of(runs, b);
    runs[MAX(a, b)].parent = MIN(a, b);
}

static void find_runs(buffer *out, const mask *object)
{
    buffer_put(out, &(run){0}, sizeof(run));
    uint32_t count = 1;
    for (uint32_t y = 0; y < object->height; y++) {
        const uint8_t *const row = mask_row(object, y);
        for (uint32_t start = 0, end; start < object->width; start = end) {
            const uint8_t *const change = memchr(row + start, !row[start], object->width - start);
            end = change ? (uint32_t)(change - row) : object->width;
            run *const added = (run *)buffer_extend(out, sizeof(run));
            if (!added)
                return;
            *added = (run){y, start, end, .parent = count++, .marked = row[start]};
        }
    }
}

static bool touches_border(run part, const mask *object)
{
    return part.y == 0 || part.y == object->height - 1 || part.start == 0 ||
           part.end == object->width;
}

/* Rows are covered by their runs, so the run above a run's start is found by walking along. */
static void join_touching(run *runs, uint32_t count, const mask *object)
{
    uint32_t above = 1;
    for (uint32_t at = 1; at < count; at++) {
        const run here = runs[at];
        if (!here.marked && touches_border(here, object))
            join(runs, at, 0);
        for (bool more = here.y > 0; more;) {
            if (runs[above].marked == here.marked)
                join(runs, at, above);
            more = runs[above].end < here.end;
            above += runs[above].end <= here.end;
        }
    }
}

/* A hole's run does not reach the border, so it has a marked run on either side. */
static void fill_holes(run *runs, uint32_t count)
{
    for (uint32_t at = 1; at < count; at++)
        if (!runs[at].marked && root_of(runs, at) != 0) {
            runs[at].marked = true;
            join(runs, at, at - 1);
            join(runs, at, at + 1);
        }
}

static void keep_large_pieces(mask *object, run *runs, uint32_t count, bool on_cloth)
{
    uint32_t largest = 0;
    for (uint32_t at = 1; at < count; at++) {
        const uint32_t root = runs[at].parent = runs[runs[at].parent].parent;
        runs[root].area += runs[at].marked ? runs[at].end - runs[at].start : 0;
        runs[root].intrudes |= on_cloth && touches_border(runs[at], object);
        largest = runs[root].area > runs[largest].area ? root : largest;
    }
    if (runs[largest].area < LEAST_AREA)
        return;
    object->start_x = runs[largest].start;
    object->start_y = runs[largest].y;

    uint32_t left = UINT32_MAX, top = UINT32_MAX, right = 0, bottom = 0;
    for (uint32_t at = 1; at < count; at++) {
        const run here = runs[at];
        if (!here.marked)
            continue;
        const run piece = runs[here.parent];
        const bool kept =
            piece.area >= runs[largest].area / (piece.intrudes ? INTRUDER_RATIO : SPECK_RATIO);
        memset(mask_row(object, here.y) + here.start, kept, here.end - here.start);
        if (kept) {
            object->area += here.end - here.start;
            left = MIN(left, here.start), right = MAX(right, here.end);
            top = MIN(top, here.y), bottom = here.y + 1;
        }
    }
    object->bounds = (rectangle){left, top, right - left, bottom - top};
}

/* `plain` is NULL if the marks come from alpha. Objects often have white, grey or black parts, but
 * seldom a backdrop's colour, so holes are filled only on those. */
static status tidy(mask *object, const backdrop *plain)
{
    buffer list = {0};
    find_runs(&list, object);
    const status result = buffer_status(&list);
    if (result == STATUS_OK) {
        run *const runs = (run *)list.data;
        const uint32_t count = (uint32_t)(list.size / sizeof(run));
        join_touching(runs, count, object);
        if (plain && !plain->is_coloured)
            fill_holes(runs, count);
        keep_large_pieces(object, runs, count, plain && plain->is_cloth);
    }
    buffer_free(&list);
    return result;
}

static status mask_create(mask *out, uint32_t width, uint32_t height)
{
    *out = (mask){.marks = malloc((size_t)width * height), .width = width, .height = height};
    return out->marks ? STATUS_OK : FAIL_MEMORY();
}

status mask_from_colours(mask *out, const image *picture)
{
    *out = (mask){0};
    backdrop plain;
    if (!backdrop_estimate(&plain, picture))
        return STATUS_OK;
    TRY(mask_create(out, picture->width, picture->height));

    /* The loose box is right unless it swallows much of what differs from the background. */
    const struct pixel_kernels *const kernels = pixel_kernels();
    const size_t count = (size_t)picture->width * picture->height;
    const size_t faint = kernels->mark_outside(out->marks, picture->pixels, count, &plain.tight);
    const size_t clear = kernels->mark_outside(out->marks, picture->pixels, count, &plain.loose);
    if (100 * faint > FAINT_PERCENT * clear)
        kernels->mark_outside(out->marks, picture->pixels, count, &plain.tight);
    return tidy(out, &plain);
}

status mask_from_alpha(mask *out, const image *picture, uint32_t width, uint32_t height)
{
    TRY(mask_create(out, width, height));
    const uint64_t step = ((uint64_t)picture->width << 32) / width;
    size_t hidden = 0;
    for (uint64_t y = 0; y < height; y++) {
        const uint8_t *const alphas = image_row(picture, y * picture->height / height) + 3;
        uint8_t *const marks = mask_row(out, y);
        for (uint64_t x = 0; x < width; x++) {
            marks[x] = alphas[4 * (x * step >> 32)] >= VISIBLE_ALPHA;
            hidden += !marks[x];
        }
    }
    return hidden * CUT_OUT_SHARE < (size_t)width * height ? STATUS_OK : tidy(out, NULL);
}

status mask_trim(mask *object, uint32_t depth)
{
    if (object->area == 0)
        return STATUS_OK;
    const size_t width = object->width, count = width * object->bounds.height;
    uint8_t *const padded = calloc(count + 2 * width, 1);
    if (!padded)
        return FAIL_MEMORY();
    uint8_t *const marks = mask_row(object, object->bounds.top), *const before = padded + width;
    for (uint32_t step = 0; step < depth; step++) {
        memcpy(before, marks, count);
        if (4 * pixel_kernels()->erode(marks, before, count, width) < 3 * object->area) {
            memcpy(marks, before, count);
            break;
        }
    }
    free(padded);
    return STATUS_OK;
}

void mask_free(mask *object)
{
    free(object->marks);
    *object = (mask){0};
}
