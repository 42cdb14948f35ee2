/* Fills a tower from the publisher's weights: finds each tensor by its name in `transformers`, and
 * transforms and rounds each matrix. */
#include "descriptors/model/tower.h"

#include "base/parallel.h"
#include "descriptors/model/kernels.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    tower *out;
    const model_config *config;
    const safetensors *weights;
} preparation;

/* A side of a matrix, in groups that are each padded with zeroes in the tower. A side has a group
 * for each head of attention, or else just one. */
typedef struct {
    uint32_t size, group, padded_group;
} side;

/* A linear layer as it was published: a row of weights for each output, and then the biases. */
typedef struct {
    float *weights, *biases;
    side inputs, outputs;
} float_linear;

static side plain_side(uint32_t size)
{
    return (side){size, size, size};
}

static side head_side(const tower *self, uint32_t repeats)
{
    const uint32_t width = self->config.width;
    return (side){repeats * width, width / self->config.heads, self->head_width};
}

static size_t padded_place(side along, size_t index)
{
    return index / along.group * along.padded_group + index % along.group;
}

static status read_floats(float *out, const preparation *job, const char *prefix, const char *name,
                          size_t count)
{
    tensor found;
    TRY(safetensors_find(&found, job->weights, prefix, name, count));
    return tensor_read(out, &found, 0, count);
}

/* Reads the tensors `prefix` + `name` + "weight" and + "bias". */
static status read_pair(float *weights, float *biases, const preparation *job, const char *prefix,
                        const char *name, size_t inputs, size_t outputs)
{
    char stem[NAME_MAX];
    snprintf(stem, sizeof stem, "%s%s", prefix, name);
    TRY(read_floats(weights, job, stem, "weight", inputs * outputs));
    return read_floats(biases, job, stem, "bias", outputs);
}

/* Processors without VNNI add the products of two neighbouring bytes in 16 bits, with saturation.
 * The scale keeps the sum of each such pair of weights within a byte as well, so that this never
 * saturates and every processor gets the exact result. Leaves the rounding errors in `row`. */
static void round_row(const linear *out, size_t output, float *row)
{
    float reach = 0;
    for (size_t i = 0; i < out->inputs; i += 2) {
        const float larger = MAX(fabsf(row[i]), fabsf(row[i + 1]));
        reach = MAX(reach, MAX(larger, fabsf(row[i] + row[i + 1])));
    }
    const float factor = INT8_MAX / (reach + TINY);
    int8_t *const weights = out->weights + output * out->inputs;
    int32_t sum = 0;
    for (size_t i = 0; i < out->inputs; i++) {
        weights[i] = (int8_t)((int32_t)(row[i] * factor + 128.5F) - 128);
        sum += weights[i];
        row[i] -= (float)weights[i] / factor;
    }
    out->offsets[output] = INPUT_ZERO * sum;
    out->scales[output] = 1 / factor;
}

static void quantise_linear(const linear *out, const float_linear *in)
{
    for (size_t output = 0; output < in->outputs.size; output++) {
        float row[TOWER_MAX_WIDTH];
        memset(row, 0, out->inputs * sizeof *row);
        for (size_t first = 0; first < in->inputs.size; first += in->inputs.group)
            memcpy(row + padded_place(in->inputs, first),
                   in->weights + output * in->inputs.size + first, in->inputs.group * sizeof *row);
        tower_kernels()->hadamard(row, out->inputs);
        const size_t place = padded_place(in->outputs, output);
        round_row(out, place, row);
        /* The two transforms together multiply the product by the size of their block. */
        out->scales[place] /= HADAMARD_BLOCK;
        out->biases[place] = in->biases[output];
    }
}

static status float_linear_create(float_linear *out, side inputs, side outputs)
{
    const size_t count = (size_t)inputs.size * outputs.size;
    *out = (float_linear){malloc((count + outputs.size) * sizeof(float)), NULL, inputs, outputs};
    if (!out->weights)
        return FAIL_MEMORY();
    out->biases = out->weights + count;
    return STATUS_OK;
}

/* Reads a linear layer that is called `name` below `prefix`. */
typedef status linear_reader(const float_linear *out, const preparation *job, const char *prefix,
                             const char *name);

static status read_linear(const float_linear *out, const preparation *job, const char *prefix,
                          const char *name)
{
    return read_pair(out->weights, out->biases, job, prefix, name, out->inputs.size,
                     out->outputs.size);
}

typedef struct {
    const linear *out;
    linear_reader *read;
    const char *name;
    side inputs, outputs;
    const char *norm_prefix, *norm_name; /* of the normalisation before it, if any */
} linear_plan;

static status prepare_linear(const preparation *job, const char *prefix, const linear_plan *plan)
{
    float_linear in;
    const layer_norm *const norm = &plan->out->norm;
    if (norm->gains)
        TRY(read_pair(norm->gains, norm->biases, job, plan->norm_prefix, plan->norm_name, 1,
                      plan->inputs.size));
    TRY(float_linear_create(&in, plan->inputs, plan->outputs));
    const status result = plan->read(&in, job, prefix, plan->name);
    if (result == STATUS_OK)
        quantise_linear(plan->out, &in);
    free(in.weights);
    return result;
}

/* The model takes a byte b as b / 127.5 - 1, which is (b - INPUT_ZERO + 0.5) / 127.5. The half goes
 * into the bias. Weights are published channel by channel, and put in the order of RGB pixels. */
static status prepare_patches(const preparation *job)
{
    const tower *const self = job->out;
    const uint32_t pixels = job->config->patch * job->config->patch, width = self->config.width;
    float_linear in;
    TRY(float_linear_create(&in, plain_side(3 * pixels), plain_side(width)));
    const status result = read_pair(in.weights, in.biases, job, "vision_model.",
                                    "embeddings.patch_embedding.", in.inputs.size, width);
    for (size_t output = 0; result == STATUS_OK && output < width; output++) {
        float row[TOWER_MAX_WIDTH] = {0};
        double sum = 0;
        for (size_t i = 0; i < in.inputs.size; i++)
            sum += row[i] = in.weights[(3 * output + i % 3) * pixels + i / 3] / 127.5F;
        self->projection.biases[output] = (float)(in.biases[output] + sum / 2);
        round_row(&self->projection, output, row);
        round_row(&self->remainder, output, row);
    }
    free(in.weights);
    return result;
}

static status read_split(const float_linear *out, const preparation *job, const char *prefix,
                         const char *name)
{
    static const char *const parts[] = {"q_proj.", "k_proj.", "v_proj."};
    char stem[NAME_MAX];
    snprintf(stem, sizeof stem, "%s%s", prefix, name);
    const size_t width = out->inputs.size;
    for (size_t part = 0; part < COUNT_OF(parts); part++)
        TRY(read_pair(out->weights + part * width * width, out->biases + part * width, job, stem,
                      parts[part], width, width));
    /* The keys' biases change no softmax, and would use up some of their bytes' range. */
    memset(out->biases + width, 0, width * sizeof *out->biases);
    return STATUS_OK;
}

/* The pooling head has the weights of its query, keys and values in one tensor. */
static status read_third(const float_linear *out, const preparation *job, const char *prefix,
                         size_t third)
{
    const size_t width = out->inputs.size;
    tensor found;
    TRY(safetensors_find(&found, job->weights, prefix, "attention.in_proj_weight",
                         3 * width * width));
    TRY(tensor_read(out->weights, &found, third * width * width, width * width));
    TRY(safetensors_find(&found, job->weights, prefix, "attention.in_proj_bias", 3 * width));
    return tensor_read(out->biases, &found, third * width, width);
}

static status read_pooled_values(const float_linear *out, const preparation *job,
                                 const char *prefix, const char *name)
{
    (void)name;
    return read_third(out, job, prefix, 2);
}

/* The query comes from a learned vector, `name`. A head's score of a token, as a power of 2, is
 * then one weighted sum of the token. */
static status read_pooling_scores(const float_linear *out, const preparation *job,
                                  const char *prefix, const char *name)
{
    const size_t width = out->inputs.size, head_width = width / out->outputs.size;
    float probe[TOWER_MAX_WIDTH], query[TOWER_MAX_WIDTH] = {0};
    float_linear part;
    TRY(read_floats(probe, job, prefix, name, width));
    TRY(float_linear_create(&part, out->inputs, out->inputs));
    status result = read_third(&part, job, prefix, 0);
    for (size_t row = 0; result == STATUS_OK && row < width; row++) {
        double sum = part.biases[row];
        for (size_t i = 0; i < width; i++)
            sum += part.weights[row * width + i] * probe[i];
        query[row] = (float)(sum * M_LOG2E / sqrt((double)head_width));
    }
    if (result == STATUS_OK)
        result = read_third(&part, job, prefix, 1);
    memset(out->weights, 0, (width + 1) * out->outputs.size * sizeof *out->weights);
    for (size_t row = 0; result == STATUS_OK && row < width; row++)
        for (size_t i = 0; i < width; i++)
            out->weights[row / head_width * width + i] +=
                query[row] * part.weights[row * width + i];
    free(part.weights);
    return result;
}

static const char *tower_prefix(const tower *self)
{
    return self->kind == TOWER_PICTURE ? "vision_model." : "text_model.";
}

static status prepare_layer(void *context, size_t index, uint32_t worker)
{
    (void)worker;
    const preparation *const job = context;
    const tower *const self = job->out;
    const tower_layer *const out = &self->layers[index];
    const side width = plain_side(self->config.width), hidden = plain_side(self->config.hidden);
    const bool pooling = index == self->config.layers;
    char prefix[64] = "vision_model.head.";
    if (!pooling)
        snprintf(prefix, sizeof prefix, "%sencoder.layers.%zu.", tower_prefix(self), index);

    const linear_plan plans[] = {
        pooling
            ? (linear_plan){&out->split, read_pooling_scores, "probe", width,
                            plain_side(self->config.heads), tower_prefix(self), "post_layernorm."}
            : (linear_plan){&out->split, read_split, "self_attn.", width, head_side(self, 3),
                            prefix, "layer_norm1."},
        {&out->join, read_linear, pooling ? "attention.out_proj." : "self_attn.out_proj.",
         head_side(self, 1), width, NULL, NULL},
        {&out->expand, read_linear, "mlp.fc1.", width, hidden, prefix,
         pooling ? "layernorm." : "layer_norm2."},
        {&out->contract, read_linear, "mlp.fc2.", hidden, width, NULL, NULL}};
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        TRY(prepare_linear(job, prefix, &plans[i]));
    const linear_plan values = {
        &self->pooled_values, read_pooled_values, NULL, width, head_side(self, 1), NULL, NULL};
    return pooling ? prepare_linear(job, prefix, &values) : STATUS_OK;
}

status tower_prepare(tower *self, const model_config *config, const safetensors *weights,
                     uint32_t threads)
{
    preparation job = {self, config, weights};
    const char *const prefix = tower_prefix(self);
    const side width = plain_side(self->config.width);
    memset(self->memory, 0, self->size);
    TRY(read_floats(self->positions, &job, prefix, "embeddings.position_embedding.weight",
                    (size_t)self->config.tokens * width.size));
    const linear_plan head = {
        &self->projection,  read_linear, "head.", width, plain_side(config->dimensions), prefix,
        "final_layer_norm."};
    TRY(self->kind == TOWER_PICTURE ? prepare_patches(&job) : prepare_linear(&job, prefix, &head));
    return parallel_for(self->layer_count, threads, prepare_layer, &job);
}
