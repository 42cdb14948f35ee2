/* Reads config.json. The file omits each value that equals the default of the `transformers`
 * library, so those defaults are repeated here. */
#include "descriptors/model/config.h"

#include "descriptors/descriptor.h"
#include "descriptors/model/folder.h"

enum { MAX_LAYERS = 128, MAX_VOCABULARY = 1 << 24, WIDTH_STEP = 16 };

static status read_size(uint32_t *out, const json_t *section, const char *key, uint32_t usual,
                        uint32_t most)
{
    const json_t *const given = json_object_get(section, key);
    const json_int_t value = given && !json_is_null(given) ? json_integer_value(given) : usual;
    if (value < 1 || value > most)
        return FAIL(STATUS_UNSUPPORTED, "%s must be a whole number from 1 to %u", key, most);
    *out = (uint32_t)value;
    return STATUS_OK;
}

static status read_tower(tower_config *out, const json_t *section)
{
    TRY(read_size(&out->width, section, "hidden_size", 768, TOWER_MAX_WIDTH));
    TRY(read_size(&out->hidden, section, "intermediate_size", 3072, TOWER_MAX_WIDTH));
    TRY(read_size(&out->layers, section, "num_hidden_layers", 12, MAX_LAYERS));
    TRY(read_size(&out->heads, section, "num_attention_heads", 12, out->width));
    if (out->width % WIDTH_STEP || out->width % out->heads ||
        out->width / out->heads > TOWER_MAX_HEAD_WIDTH ||
        out->heads * ROUND_UP(out->width / out->heads, WIDTH_STEP) > TOWER_MAX_WIDTH)
        return FAIL(STATUS_UNSUPPORTED, "a width of %u with %u heads is not supported", out->width,
                    out->heads);
    const json_t *const epsilon = json_object_get(section, "layer_norm_eps");
    out->epsilon = epsilon ? (float)json_number_value(epsilon) : 1e-6F;
    const char *const activation = json_string_value(json_object_get(section, "hidden_act"));
    if (activation && strcmp(activation, "gelu_pytorch_tanh") != 0)
        return FAIL(STATUS_UNSUPPORTED, "the activation '%s' is not supported", activation);
    return STATUS_OK;
}

static status read_picture_tower(model_config *out, const json_t *section)
{
    tower_config *const tower = &out->towers[TOWER_PICTURE];
    TRY(read_tower(tower, section));
    TRY(read_size(&out->side, section, "image_size", 224, MODEL_MAX_SIDE));
    TRY(read_size(&out->patch, section, "patch_size", 16, out->side));
    tower->tokens = (out->side / out->patch) * (out->side / out->patch);
    if (tower->tokens > TOWER_MAX_TOKENS || 3 * out->patch * out->patch > TOWER_MAX_WIDTH)
        return FAIL(STATUS_UNSUPPORTED, "%u patches of side %u are not supported", tower->tokens,
                    out->patch);
    return STATUS_OK;
}

static status read_model(model_config *out, const json_t *root)
{
    const char *const type = json_string_value(json_object_get(root, "model_type"));
    if (type && strcmp(type, "siglip2") == 0)
        return FAIL(STATUS_UNSUPPORTED, "this is SigLIP 2 of variable resolution (NaFlex); take a "
                                        "size of fixed resolution, such as 'siglip2'");
    if (!type || strcmp(type, "siglip") != 0)
        return FAIL(STATUS_UNSUPPORTED,
                    "the model's type is '%s', and pivotdb runs SigLIP 2 only; add the output of "
                    "other models as vectors",
                    type ? type : "");
    TRY(read_picture_tower(out, json_object_get(root, "vision_config")));

    const json_t *const section = json_object_get(root, "text_config");
    tower_config *const text = &out->towers[TOWER_TEXT];
    TRY(read_tower(text, section));
    TRY(read_size(&text->tokens, section, "max_position_embeddings", 64, TOWER_MAX_TOKENS));
    TRY(read_size(&out->vocabulary, section, "vocab_size", 32000, MAX_VOCABULARY));
    TRY(read_size(&out->dimensions, section, "projection_size", text->width,
                  VECTOR_MAX_DIMENSIONS));
    if (out->dimensions != out->towers[TOWER_PICTURE].width)
        return FAIL(STATUS_BAD_INPUT, "texts and pictures have vectors of different lengths");
    return STATUS_OK;
}

status model_config_read(model_config *out, const char *folder)
{
    *out = (model_config){0};
    json_t *root;
    TRY(folder_read_json(&root, folder, MODEL_CONFIG_FILE));
    const status result = read_model(out, root);
    json_decref(root);
    return result == STATUS_OK ? result : FAIL_WITHIN(result, MODEL_CONFIG_FILE);
}
