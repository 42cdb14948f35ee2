/* Turns pictures into patches and texts into tokens, as the model saw them in training. */
#include "descriptors/model/encoder.h"

#include "descriptors/model/transformer.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { MAX_TEXT_BYTES = 1 << 16 };

status encoder_open(encoder *out, const char *folder)
{
    *out = (encoder){0};
    TRY(model_config_read(&out->config, folder));
    TRY(safetensors_open(&out->weights, folder));
    return safetensors_find(
        &out->words, &out->weights, "text_model.", "embeddings.token_embedding.weight",
        (uint64_t)out->config.vocabulary * out->config.towers[TOWER_TEXT].width);
}

status encoder_load_tokenizer(encoder *self, const char *folder)
{
    char path[PATH_MAX];
    TRY(path_format(path, "%s/" MODEL_TOKENIZER_FILE, folder));
    TRY(backend_load());
    return backend->tokenizer_create(&self->tokenizer, path)
               ? FAIL(STATUS_BAD_INPUT,
                      MODEL_TOKENIZER_FILE " is cut short, or is not a SentencePiece model")
               : STATUS_OK;
}

void encoder_close(encoder *self)
{
    if (self->tokenizer)
        backend->tokenizer_free(self->tokenizer);
    for (tower_kind kind = 0; kind < TOWER_COUNT; kind++)
        tower_free(&self->towers[kind]);
    safetensors_close(&self->weights);
}

status encoder_run_picture(float *out, const encoder *self, const image *picture, uint32_t threads)
{
    const tower *const weights = &self->towers[TOWER_PICTURE];
    const size_t patch = self->config.patch, across = self->config.side / patch;
    const size_t stride = weights->projection.inputs, line = 3 * patch;
    uint8_t *const patches = calloc(weights->config.tokens, stride);
    if (!patches)
        return FAIL_MEMORY();
    for (size_t token = 0; token < weights->config.tokens; token++)
        for (size_t y = 0; y < patch; y++)
            memcpy(patches + token * stride + y * line,
                   image_row(picture, token / across * patch + y) + token % across * line, line);
    const status result = transformer_run(out, self->config.dimensions, weights,
                                          (transformer_input){.patches = patches}, threads);
    free(patches);
    return result;
}

static utf8proc_int32_t plain_letter(utf8proc_int32_t letter, void *unused)
{
    (void)unused;
    const utf8proc_category_t category = utf8proc_category(letter);
    const bool space = category == UTF8PROC_CATEGORY_CC ||
                       (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
    return space || letter == 0xfeff ? ' ' : utf8proc_tolower(letter);
}

/* In lower case, composed, and with single spaces between the words. The caller frees it. */
static status plain_text(char **out, const char *text)
{
    if (strnlen(text, MAX_TEXT_BYTES) == MAX_TEXT_BYTES)
        return FAIL(STATUS_LIMIT, "the text is too long: the model reads a sentence or two");
    utf8proc_uint8_t *plain;
    const utf8proc_ssize_t length =
        utf8proc_map_custom((const utf8proc_uint8_t *)text, 0, &plain,
                            UTF8PROC_NULLTERM | UTF8PROC_COMPOSE, plain_letter, NULL);
    if (length < 0)
        return length == UTF8PROC_ERROR_NOMEM ? FAIL_MEMORY()
                                              : FAIL(STATUS_INVALID, "the text is not UTF-8");
    size_t kept = 0;
    for (utf8proc_ssize_t at = 0; at < length; at++)
        if (plain[at] != ' ' || (kept && plain[at + 1] != ' ' && plain[at + 1]))
            plain[kept++] = plain[at];
    plain[kept] = '\0';
    *out = (char *)plain;
    return STATUS_OK;
}

static status tokenize(uint32_t out[TOWER_MAX_TOKENS], const encoder *self, const char *text)
{
    const uint32_t capacity = self->config.towers[TOWER_TEXT].tokens;
    char *plain;
    TRY(plain_text(&plain, text));
    size_t count = 0;
    const status result =
        backend_status(backend->tokenize(out, &count, capacity, self->tokenizer, plain));
    free(plain);
    TRY(result);
    if (count <= 1)
        return FAIL(STATUS_INVALID, "the text has no words");
    if (count > capacity)
        return FAIL(STATUS_LIMIT,
                    "the text has %zu words or parts of words, and the model reads %u", count - 1,
                    capacity - 1);
    return STATUS_OK;
}

status encoder_run_text(float *out, const encoder *self, const char *text, uint32_t threads)
{
    const tower *const weights = &self->towers[TOWER_TEXT];
    const size_t width = weights->config.width;
    uint32_t tokens[TOWER_MAX_TOKENS];
    TRY(tokenize(tokens, self, text));
    float *const words = malloc(weights->config.tokens * width * sizeof *words);
    status result = words ? STATUS_OK : FAIL_MEMORY();
    for (size_t at = 0; result == STATUS_OK && at < weights->config.tokens; at++)
        result = tokens[at] < self->config.vocabulary
                     ? tensor_read(words + at * width, &self->words, tokens[at] * width, width)
                     : FAIL(STATUS_BAD_INPUT, MODEL_TOKENIZER_FILE " belongs to another model");
    if (result == STATUS_OK)
        result = transformer_run(out, self->config.dimensions, weights,
                                 (transformer_input){.words = words}, threads);
    free(words);
    return result;
}
