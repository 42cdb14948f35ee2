/* The row of `depth` in the table of descriptors, and its probe. */
#include "descriptors/depth/depth.h"

#include "descriptors/depth/form.h"

/* The corners of the same images with their rows and columns exchanged. */
static void transpose(depth_corner out[DEPTH_CORNERS], const depth_corner in[DEPTH_CORNERS])
{
    static const uint8_t corners[DEPTH_CORNERS] = {0, 1, 4, 5, 2, 3, 6, 7};
    static const uint8_t cells[CORNER_CELLS] = {0, 2, 1, 3};
    for (size_t corner = 0; corner < DEPTH_CORNERS; corner++)
        for (size_t cell = 0; cell < CORNER_CELLS; cell++)
            for (size_t frame = 0; frame < FRAME_COUNT; frame++)
                for (size_t bin = 0; bin < GRADIENT_BINS; bin++)
                    out[corner].bins[cell][frame][bin] =
                        in[corners[corner]]
                            .bins[cells[cell]][frame][(GRADIENT_BINS / 4 - bin) % GRADIENT_BINS];
}

/* Three orders rotate the axes. The other three also exchange two, which transposes every image. */
static void prepare(uint8_t *bytes, const uint8_t *stored)
{
    depth_probe *const probe = (depth_probe *)bytes;
    depth_form *const forms = probe->forms;
    memcpy(&forms[0], stored, sizeof forms[0]);
    for (size_t axis = 0; axis < 3; axis++)
        transpose(forms[3].corners[axis], forms[0].corners[2 - axis]);
    for (size_t order = 0; order < DEPTH_ORDERS; order++) {
        for (size_t axis = 0; axis < 3 && order % 3; axis++)
            memcpy(forms[order].corners[axis], forms[order - 1].corners[(axis + 1) % 3],
                   sizeof forms->corners[0]);
        depth_kernels()->sketch(&probe->sketches[order], &forms[order]);
        depth_kernels()->summarise(&probe->summaries[order], &probe->sketches[order]);
    }
}

static uint32_t distance(const uint8_t *probe, const uint8_t *stored, uint32_t part, uint32_t limit)
{
    (void)part, (void)limit;
    return depth_kernels()->distance((const depth_probe *)probe, (const depth_form *)stored);
}

static void sketch(uint8_t *out, const uint8_t *stored)
{
    depth_kernels()->sketch((depth_sketch *)out, (const depth_form *)stored);
}

static uint32_t sketch_bound(const uint8_t *probe, const uint8_t *stored, uint32_t limit)
{
    (void)limit;
    return depth_kernels()->sketch_bound((const depth_probe *)probe, (const depth_sketch *)stored);
}

static void summarise(uint8_t *out, const uint8_t *stored)
{
    depth_sketch sums;
    depth_kernels()->sketch(&sums, (const depth_form *)stored);
    depth_kernels()->summarise((depth_summary *)out, &sums);
}

static void summary_bounds(uint32_t *out, const uint8_t *probe, word_columns summaries, span ahead)
{
    depth_kernels()->summary_bounds(out, (const depth_probe *)probe, summaries, ahead);
}

static const shape_methods methods = {.distance = distance,
                                      .summary_words = sizeof(depth_summary) / WORD_BYTES,
                                      .summarise = summarise,
                                      .summary_bounds = summary_bounds,
                                      .sketch_size = sizeof(depth_sketch),
                                      .sketch = sketch,
                                      .sketch_bound = sketch_bound,
                                      .extract = depth_extract};

const descriptor_type depth_descriptor = {.name = "depth",
                                          .version = 1,
                                          .size = sizeof(depth_form),
                                          .probe_size = sizeof(depth_probe),
                                          .prepare = prepare,
                                          .parts = 1,
                                          .unit = 1.0 / 640,
                                          .scales = {2.64}, /* on the Princeton training half */
                                          .shape = &methods};
