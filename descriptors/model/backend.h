/* The interface of pivotdb-model.so, the plug-in that links oneDNN and SentencePiece. The library
 * loads it when a model is first used, and so builds, starts and runs without either.
 *
 * A function that can fail returns NULL, or a message that is valid until the thread's next call.
 */
#ifndef PIVOTDB_BACKEND_H
#define PIVOTDB_BACKEND_H

#include <stddef.h>
#include <stdint.h>

typedef struct backend_matrix backend_matrix;
typedef struct backend_tokenizer backend_tokenizer;

typedef struct {
    /* `weights` has a row of `inputs` bytes for each output. The matrix rearranges them in place
     * for this processor, so they must outlive it. `usual_rows` is a hint for that. */
    const char *(*matrix_create)(backend_matrix **out, int8_t *weights, uint32_t outputs,
                                 uint32_t inputs, uint32_t usual_rows);
    /* out[r][o] is the sum over i of in[r][i] * weights[o][i]. It runs on the calling thread alone,
     * and many threads may use one matrix at once. */
    const char *(*matrix_multiply)(int32_t *out, backend_matrix *matrix, const uint8_t *in,
                                   uint32_t rows);
    void (*matrix_free)(backend_matrix *matrix);

    const char *(*tokenizer_create)(backend_tokenizer **out, const char *path);
    /* Fills `capacity` tokens: those of the text, the end token, and padding. `count` is how many
     * the text and the end token need, even if that is more. */
    const char *(*tokenize)(uint32_t *out, size_t *count, size_t capacity,
                            const backend_tokenizer *tokenizer, const char *text);
    void (*tokenizer_free)(backend_tokenizer *tokenizer);
} backend_functions;

#ifdef __cplusplus
extern "C" __attribute__((visibility("default"))) const backend_functions pivotdb_backend_1;
#else
#include "base/error.h"

/* Loads the plug-in, once. Fails with STATUS_UNSUPPORTED if it or its libraries are missing. */
status backend_load(void);

/* Valid after backend_load has succeeded. */
extern const backend_functions *backend;

/* The status for what a function of the plug-in has returned. */
static inline status backend_status(const char *message)
{
    return message ? FAIL(STATUS_SYSTEM, "the model cannot be run: %s", message) : STATUS_OK;
}
#endif

#endif
