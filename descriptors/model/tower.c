/* Lays a tower's arrays out in one block of memory, and hands its matrices to oneDNN. */
#include "descriptors/model/tower.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, LINEARS_IN_LAYER = 4 };

/* The next array of the block, or NULL while the block is only being measured. */
static void *take(tower *self, size_t size)
{
    uint8_t *const start = self->memory ? self->memory + self->size : NULL;
    self->size += ROUND_UP(size, CACHE_LINE);
    return start;
}

static void place_linear(linear *out, tower *self, uint32_t inputs, uint32_t outputs)
{
    out->inputs = ROUND_UP(inputs, HADAMARD_BLOCK);
    out->outputs = ROUND_UP(outputs, ROW_STEP);
    out->weights = take(self, (size_t)out->inputs * out->outputs);
    out->offsets = take(self, out->outputs * sizeof *out->offsets);
    out->scales = take(self, out->outputs * sizeof *out->scales);
    out->biases = take(self, out->outputs * sizeof *out->biases);
}

static void place_normalised(linear *out, tower *self, uint32_t outputs)
{
    place_linear(out, self, self->config.width, outputs);
    out->norm.gains = take(self, self->config.width * sizeof(float));
    out->norm.biases = take(self, self->config.width * sizeof(float));
}

static void place_arrays(tower *self, const model_config *config)
{
    const uint32_t width = self->config.width, all_heads = self->config.heads * self->head_width;
    self->size = 0;
    self->positions = take(self, (size_t)self->config.tokens * width * sizeof *self->positions);
    if (self->kind == TOWER_PICTURE) {
        place_linear(&self->projection, self, 3 * config->patch * config->patch, width);
        place_linear(&self->remainder, self, 3 * config->patch * config->patch, width);
        place_linear(&self->pooled_values, self, width, all_heads);
    } else {
        place_normalised(&self->projection, self, config->dimensions);
    }
    for (tower_layer *each = self->layers; each < self->layers + self->layer_count; each++) {
        const bool pooling = each == self->layers + self->config.layers;
        place_normalised(&each->split, self, pooling ? self->config.heads : 3 * all_heads);
        place_linear(&each->join, self, all_heads, width);
        place_normalised(&each->expand, self, self->config.hidden);
        place_linear(&each->contract, self, self->config.hidden, width);
    }
}

status tower_create(tower *out, const model_config *config, tower_kind kind)
{
    const tower_config *const sizes = &config->towers[kind];
    const uint32_t layer_count = sizes->layers + (kind == TOWER_PICTURE);
    *out = (tower){.kind = kind,
                   .config = *sizes,
                   .head_width = ROUND_UP(sizes->width / sizes->heads, ROW_STEP),
                   .layers = calloc(layer_count, sizeof *out->layers)};
    if (!out->layers)
        return FAIL_MEMORY();
    out->layer_count = layer_count;
    place_arrays(out, config);
    /* Every picture reads all of the block, which is faster from huge pages. */
    out->memory = aligned_alloc(HUGE_PAGE, ROUND_UP(out->size, HUGE_PAGE));
    if (!out->memory)
        return FAIL_MEMORY();
    (void)madvise(out->memory, out->size, MADV_HUGEPAGE);
    place_arrays(out, config);
    return STATUS_OK;
}

static size_t linear_count(const tower *self)
{
    return (size_t)self->layer_count * LINEARS_IN_LAYER + (self->kind == TOWER_PICTURE ? 3 : 1);
}

static linear *linear_at(tower *self, size_t index)
{
    linear *const others[] = {&self->projection, &self->remainder, &self->pooled_values};
    if (index / LINEARS_IN_LAYER == self->layer_count)
        return others[index % LINEARS_IN_LAYER];
    tower_layer *const in = &self->layers[index / LINEARS_IN_LAYER];
    linear *const all[LINEARS_IN_LAYER] = {&in->split, &in->join, &in->expand, &in->contract};
    return all[index % LINEARS_IN_LAYER];
}

static status pack_linear(void *context, size_t index, uint32_t worker)
{
    (void)worker;
    tower *const self = context;
    linear *const each = linear_at(self, index);
    return backend_status(backend->matrix_create(&each->packed, each->weights, each->outputs,
                                                 each->inputs, self->config.tokens));
}

status tower_pack(tower *self, uint32_t threads)
{
    TRY(backend_load());
    return parallel_for(linear_count(self), threads, pack_linear, self);
}

void tower_free(tower *self)
{
    for (size_t index = 0; index < linear_count(self); index++)
        if (linear_at(self, index)->packed)
            backend->matrix_free(linear_at(self, index)->packed);
    free(self->memory);
    free(self->layers);
    *self = (tower){0};
}
