/* Makes a sketch from one of the tables in sketches.c. */
#include "descriptors/mpeg7/sketches.h"

static uint8_t saturate(int32_t value)
{
    return (uint8_t)MIN(MAX(value, 0), UINT8_MAX);
}

void sketch_by_groups(uint8_t *out, const sketch_grouping *table, const int32_t *features,
                      size_t count, int32_t step_features)
{
    int32_t by_group[2 * SKETCH_MAX_BYTES + 1] = {0};
    int32_t *const sums = by_group + SKETCH_MAX_BYTES;
    for (size_t i = 0; i < count; i++)
        sums[table->groups[i]] += features[i];
    for (int32_t word = 0; word < (int32_t)table->form.words; word++) {
        /* Dividing takes far longer. The half keeps a whole quotient from falling just short. */
        const double reciprocal = 1.0 / (table->form.gains[word] * step_features);
        for (int32_t byte = word * WORD_BYTES; byte < (word + 1) * WORD_BYTES; byte++) {
            const int32_t sum = sums[byte + 1] - sums[-(byte + 1)] - table->offsets[byte];
            out[byte] = saturate((int32_t)((sum + 0.5) * reciprocal));
        }
    }
}

void sketch_by_projection(uint8_t *out, const sketch_projection *table, const int32_t *codes)
{
    for (size_t byte = 0; byte < (size_t)table->form.words * WORD_BYTES; byte++) {
        int32_t sum = -table->offsets[byte];
        for (size_t k = 0; k < CLD_VALUES; k++)
            sum += table->rows[byte][k] * codes[k];
        out[byte] = saturate(sum);
    }
}
