/* The forward pass of a pre-norm transformer.
 *
 * Each thread takes a slice of the tokens. Only attention looks at other tokens, so the threads
 * meet once a layer: a stage finishes one layer for its slice, and then stores the slice's queries,
 * keys and values for the next. Two sets of those take turns. Only one token goes through the
 * end of the last layer, since it alone gives the vector. */
#include "descriptors/model/transformer.h"

#include "base/parallel.h"
#include "descriptors/model/kernels.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { LEAST_SLICE = 24 }; /* with fewer tokens, a thread only waits for the weights */
enum { EAGER_WAITS = 4000, NAP_MICROSECONDS = 200 };

/* Each array has a row for each token. A slice packs its rows of a product at the start of its
 * share of `bytes` and `sums`. */
typedef struct {
    const tower *weights;
    const struct tower_kernels *kernels;
    transformer_input input;
    uint32_t slices, slice_tokens;
    atomic_size_t finished;                                /* tasks: a stage of a slice each */
    atomic_uint begun[TOWER_MAX_TOKENS / LEAST_SLICE + 1]; /* the stages of each slice */
    atomic_bool failed;
    size_t most_inputs, most_outputs; /* of any linear layer */
    float *tokens, *attended, *scales;
    float *pooled; /* a row for each head */
    uint8_t *bytes;
    int32_t *sums;
    attention_head *heads[2];
    uint8_t *memory;
    size_t size;
} pass;

typedef struct {
    const pass *all;
    uint32_t first, count;
    float *scales;
    uint8_t *bytes;
    int32_t *sums;
} slice;

static slice slice_of(const pass *self, uint32_t first, uint32_t count)
{
    return (slice){self,
                   first,
                   count,
                   self->scales + first,
                   self->bytes + first * self->most_inputs,
                   self->sums + first * self->most_outputs};
}

static float *token_at(const slice *part, size_t row)
{
    return part->all->tokens + (part->first + row) * part->all->weights->config.width;
}

/* Makes the first `count` of `values` a row of the inputs of `next`. `values` is overwritten. */
static void set_inputs(const slice *part, const linear *next, size_t row, float *values,
                       size_t count)
{
    memset(values + count, 0, (next->inputs - count) * sizeof *values);
    part->scales[row] =
        part->all->kernels->quantise(part->bytes + row * next->inputs, values, next->inputs);
}

static status multiply(const slice *part, const linear *layer)
{
    return backend_status(
        backend->matrix_multiply(part->sums, layer->packed, part->bytes, part->count));
}

static product_row outputs_of(const slice *part, const linear *layer, size_t row)
{
    return (product_row){part->sums + row * layer->outputs, layer, part->scales[row]};
}

static void set_outputs(float *out, const slice *part, const linear *layer, size_t row)
{
    const product_row outputs = outputs_of(part, layer, row);
    memset(out, 0, layer->outputs * sizeof *out);
    part->all->kernels->add(out, &outputs);
}

/* Adds the outputs of `last`, if any, to the tokens, normalises them and multiplies by `next`. */
static status add_and_multiply(const slice *part, const linear *last, const linear *next)
{
    const tower_config *const config = &part->all->weights->config;
    _Alignas(CACHE_LINE) float values[TOWER_MAX_WIDTH];
    for (size_t row = 0; row < part->count; row++) {
        if (last) {
            const product_row outputs = outputs_of(part, last, row);
            part->all->kernels->add(token_at(part, row), &outputs);
        }
        part->all->kernels->normalise(values, token_at(part, row), &next->norm, config);
        set_inputs(part, next, row, values, config->width);
    }
    return multiply(part, next);
}

static status add_patches(const slice *part, const linear *by)
{
    const uint8_t *const pixels = part->all->input.patches + (size_t)part->first * by->inputs;
    TRY(backend_status(backend->matrix_multiply(part->sums, by->packed, pixels, part->count)));
    for (size_t row = 0; row < part->count; row++)
        part->all->kernels->add(token_at(part, row),
                                &(product_row){part->sums + row * by->outputs, by, 1});
    return STATUS_OK;
}

/* Sets the tokens to their positions plus their patches or words. */
static status embed(const slice *part)
{
    const tower *const weights = part->all->weights;
    const size_t width = weights->config.width, start = part->first * width;
    float *const tokens = token_at(part, 0);
    memcpy(tokens, weights->positions + start, part->count * width * sizeof *tokens);
    if (weights->kind == TOWER_PICTURE) {
        TRY(add_patches(part, &weights->projection));
        return add_patches(part, &weights->remainder);
    }
    for (size_t i = 0; i < part->count * width; i++)
        tokens[i] += part->all->input.words[start + i];
    return STATUS_OK;
}

static float *attended_at(const pass *self, size_t token)
{
    return self->attended + token * self->weights->layers->join.inputs;
}

static void attend(const slice *part, uint32_t index)
{
    const pass *const all = part->all;
    const size_t end = part->first + part->count;
    for (size_t head = 0; head < all->weights->config.heads; head++)
        for (size_t at = part->first - part->first % QUERY_BLOCK; at < end; at += QUERY_BLOCK)
            all->kernels->attend(attended_at(all, at) + head * all->weights->head_width,
                                 all->weights->layers->join.inputs, &all->heads[index % 2][head],
                                 at);
}

/* Runs the rest of a layer after its attention. The outputs of its last product are left to add. */
static status finish_layer(const slice *part, uint32_t index)
{
    const pass *const all = part->all;
    const tower_layer *const self = &all->weights->layers[index];
    for (size_t row = 0; row < part->count; row++)
        set_inputs(part, &self->join, row, attended_at(all, part->first + row),
                   (size_t)all->weights->config.heads * all->weights->head_width);
    TRY(multiply(part, &self->join));
    TRY(add_and_multiply(part, &self->join, &self->expand));
    for (size_t row = 0; row < part->count; row++) {
        _Alignas(CACHE_LINE) float values[TOWER_MAX_WIDTH];
        const product_row outputs = outputs_of(part, &self->expand, row);
        all->kernels->activate(values, &outputs);
        set_inputs(part, &self->contract, row, values, self->expand.outputs);
    }
    return multiply(part, &self->contract);
}

/* A few tokens at a time, so that a head's scattered keys are written while they are in the cache.
 */
static void distribute(const slice *part, const linear *split, const attention_head *heads)
{
    for (size_t first = 0; first < part->count; first += ROW_STEP) {
        for (size_t head = 0; head < part->all->weights->config.heads; head++) {
            for (size_t row = first; row < MIN(first + ROW_STEP, part->count); row++) {
                const product_row outputs = outputs_of(part, split, row);
                part->all->kernels->distribute(&heads[head], part->first + row, &outputs);
            }
        }
    }
}

static status run_stage(const pass *self, uint32_t stage, uint32_t first)
{
    const tower *const weights = self->weights;
    const slice part =
        slice_of(self, first, MIN(self->slice_tokens, weights->config.tokens - first));
    if (stage)
        attend(&part, stage - 1);
    TRY(stage ? finish_layer(&part, stage - 1) : embed(&part));
    const tower_layer *const next = &weights->layers[stage];
    TRY(add_and_multiply(&part, stage ? &next[-1].contract : NULL, &next->split));
    if (stage < weights->config.layers)
        distribute(&part, &next->split, self->heads[stage % 2]);
    for (size_t row = 0; stage == weights->config.layers && row < part.count; row++)
        set_outputs(attended_at(self, first + row), &part, &next->split, row);
    return STATUS_OK;
}

/* A slice that has not begun this stage. A thread keeps to its own, which is in its cache. */
static uint32_t claim_slice(pass *self, uint32_t stage, uint32_t worker)
{
    for (uint32_t place = worker;; place = (place + 1) % self->slices)
        if (atomic_compare_exchange_strong(&self->begun[place], &(uint32_t){stage}, stage + 1))
            return place;
}

/* Tasks are handed out in order, so those that this one waits for are running. The wait is mostly
 * shorter than it takes to wake a thread that sleeps. */
static status run_task(void *context, size_t index, uint32_t worker)
{
    pass *const self = context;
    const uint32_t stage = (uint32_t)index / self->slices, before = stage * self->slices;
    for (uint32_t waits = 0; !self->failed && self->finished < before; waits++)
        (void)(waits < EAGER_WAITS ? sched_yield() : usleep(NAP_MICROSECONDS));
    const status result =
        self->failed
            ? STATUS_OK
            : run_stage(self, stage, claim_slice(self, stage, worker) * self->slice_tokens);
    if (result != STATUS_OK)
        self->failed = true;
    self->finished++;
    return result;
}

static status scale_to_unit(float *vector, uint32_t dimensions)
{
    double square = 0;
    for (uint32_t i = 0; i < dimensions; i++)
        square += (double)vector[i] * vector[i];
    if (!isnormal(square))
        return FAIL(STATUS_BAD_INPUT, "the weights are damaged: they give no finite vector");
    for (uint32_t i = 0; i < dimensions; i++)
        vector[i] = (float)(vector[i] / sqrt(square));
    return STATUS_OK;
}

/* The pooling head's attention, from the scores in `attended` to its output in the first row there.
 * Each head takes the weighted mean of the tokens, and then its own share of that mean's values. */
static status attend_by_scores(const pass *self)
{
    const tower *const weights = self->weights;
    const tower_config *const config = &weights->config;
    const tower_layer *const head_layer = &weights->layers[config->layers];
    const slice heads = slice_of(self, 0, config->heads);
    const size_t stride = weights->pooled_values.inputs, head_width = weights->head_width;
    _Alignas(CACHE_LINE) float values[TOWER_MAX_WIDTH];
    self->kernels->share_out(self->attended, head_layer->join.inputs, config->tokens,
                             config->heads);
    for (size_t token = 0; token < config->tokens; token++) {
        self->kernels->normalise(values, token_at(&heads, token), &head_layer->split.norm, config);
        for (size_t head = 0; head < config->heads; head++)
            self->kernels->add_scaled(self->pooled + head * stride, values,
                                      attended_at(self, token)[head], config->width);
    }
    for (size_t head = 0; head < config->heads; head++)
        set_inputs(&heads, &weights->pooled_values, head, self->pooled + head * stride,
                   config->width);
    TRY(multiply(&heads, &weights->pooled_values));
    for (size_t head = 0, at = 0; head < config->heads; head++, at += head_width) {
        set_outputs(values, &heads, &weights->pooled_values, head);
        memcpy(self->attended + at, values + at, head_width * sizeof *values);
    }
    return STATUS_OK;
}

/* The pooling head has no residual connection around its attention, so its token starts at zero. */
static status pool_picture(float *out, const pass *self)
{
    const tower_config *const config = &self->weights->config;
    const slice only = slice_of(self, 0, 1);
    TRY(attend_by_scores(self));
    memset(self->tokens, 0, config->width * sizeof *self->tokens);
    TRY(finish_layer(&only, config->layers));
    set_outputs(out, &only, &self->weights->layers[config->layers].contract, 0);
    self->kernels->add_scaled(out, self->tokens, 1, config->width);
    return STATUS_OK;
}

static status pool_text(float *out, const pass *self)
{
    const tower *const weights = self->weights;
    const slice last = slice_of(self, weights->config.tokens - 1, 1);
    const uint32_t index = weights->layer_count - 1;
    attend(&last, index);
    TRY(finish_layer(&last, index));
    TRY(add_and_multiply(&last, &weights->layers[index].contract, &weights->projection));
    set_outputs(out, &last, &weights->projection, 0);
    return STATUS_OK;
}

/* The next array of the pass's memory, or NULL while that is only being measured. */
static void *take(pass *self, size_t count, size_t item, bool cleared)
{
    uint8_t *const start = self->memory ? self->memory + self->size : NULL;
    self->size += ROUND_UP(count * item, CACHE_LINE);
    return start && cleared ? memset(start, 0, count * item) : start;
}

static attention_head place_head(pass *self, uint32_t index)
{
    const tower_config *const config = &self->weights->config;
    const uint32_t width = self->weights->head_width,
                   tokens = ROUND_UP(config->tokens + 1, ROW_STEP);
    const uint32_t true_width = config->width / config->heads;
    attention_head head = {.tokens = config->tokens,
                           .padded_tokens = tokens,
                           .width = width,
                           .first = index * width,
                           .stride = config->heads * width,
                           .sharpness = (float)(M_LOG2E / sqrt(true_width))};
    head.queries = take(self, (size_t)tokens * width, sizeof *head.queries, true);
    head.keys = take(self, (size_t)tokens * width / 4, sizeof *head.keys, false);
    if (head.keys)
        memset(head.keys, INPUT_ZERO, (size_t)tokens * width);
    head.values = take(self, (size_t)tokens * width / 4, sizeof *head.values, false);
    head.query_scales = take(self, tokens, sizeof(float), true);
    head.key_scales = take(self, tokens, sizeof(float), true);
    head.value_scales = take(self, tokens, sizeof(float), true);
    return head;
}

static void place_arrays(pass *self)
{
    const tower_config *const config = &self->weights->config;
    const size_t rows = ROUND_UP(MAX(config->tokens, config->heads), QUERY_BLOCK);
    self->size = 0;
    self->tokens = take(self, rows * config->width, sizeof *self->tokens, false);
    self->attended = take(self, rows * self->weights->layers->join.inputs, sizeof(float), false);
    self->pooled = take(self, (size_t)config->heads * self->weights->pooled_values.inputs,
                        sizeof(float), true);
    self->scales = take(self, rows, sizeof *self->scales, false);
    self->bytes = take(self, rows * self->most_inputs, sizeof *self->bytes, false);
    self->sums = take(self, rows * self->most_outputs, sizeof *self->sums, false);
    for (size_t set = 0; set < COUNT_OF(self->heads); set++) {
        self->heads[set] = take(self, config->heads, sizeof(attention_head), false);
        for (uint32_t index = 0; index < config->heads; index++) {
            const attention_head head = place_head(self, index);
            if (self->memory)
                self->heads[set][index] = head;
        }
    }
}

status transformer_run(float *out, uint32_t dimensions, const tower *weights,
                       transformer_input input, uint32_t threads)
{
    const uint32_t tokens = weights->config.tokens;
    const uint32_t share = MAX((tokens + threads - 1) / threads, LEAST_SLICE);
    const tower_layer *const any = weights->layers;
    pass self = {.weights = weights,
                 .kernels = tower_kernels(),
                 .input = input,
                 .slice_tokens = ROUND_UP(share, QUERY_BLOCK),
                 .most_inputs = MAX(any->join.inputs, any->contract.inputs),
                 .most_outputs = MAX(MAX(any->split.outputs, any->expand.outputs), dimensions)};
    place_arrays(&self);
    self.memory = aligned_alloc(CACHE_LINE, self.size);
    if (!self.memory)
        return FAIL_MEMORY();
    place_arrays(&self);

    self.slices = (tokens + self.slice_tokens - 1) / self.slice_tokens;
    status result =
        parallel_for((size_t)weights->layer_count * self.slices, self.slices, run_task, &self);
    if (result == STATUS_OK)
        result = (weights->kind == TOWER_PICTURE ? pool_picture : pool_text)(out, &self);
    free(self.memory);
    TRY(result);
    return scale_to_unit(out, dimensions);
}
