/* Fitting values into bytes. A coarse step loses by rounding, and a fine one by cutting off the
 * ends of the range. */
#include "tests/bench/sketches/learn.h"

enum { MAX_GAIN = 16, OFFSETS_TRIED = 16 };

/* One value at both ends of each pair. */
typedef struct {
    int32_t *first, *second;
    size_t count;
} pair_values;

typedef struct {
    int32_t low;
    double kept; /* the mean difference that is left within the window */
} window;

/* The best place for a window of this width. */
static window place_window(const pair_values *values, int32_t width)
{
    int32_t least = INT32_MAX, most = INT32_MIN;
    for (size_t i = 0; i < values->count; i++) {
        least = MIN(least, values->second[i]);
        most = MAX(most, values->second[i]);
    }
    const int32_t excess = most - least - width;
    window best = {.kept = -1};
    for (int32_t step = 0; step <= (excess > 0 ? OFFSETS_TRIED : 0); step++) {
        const int32_t low = least + (excess > 0 ? excess * step / OFFSETS_TRIED : excess / 2);
        const int64_t sum = learning_kernels()->apart_within(values->first, values->second,
                                                             values->count, low, low + width);
        if ((double)sum / (double)values->count > best.kept)
            best = (window){low, (double)sum / (double)values->count};
    }
    return best;
}

/* Column `column` of a matrix with a row for each view. The caller frees `first`. */
static pair_values gather(const int32_t *matrix, size_t width, size_t column,
                          const pair_list *pairs)
{
    int32_t *both = allocate(2 * pairs->count, sizeof *both);
    for (size_t i = 0; i < pairs->count; i++) {
        both[i] = matrix[pairs->first[i] * width + column];
        both[pairs->count + i] = matrix[pairs->second[i] * width + column];
    }
    return (pair_values){both, both + pairs->count, pairs->count};
}

/* ---- Groups ---- */

typedef struct {
    int32_t group;
    window at[MAX_GAIN + 1]; /* by gain; `kept` is in steps, and net of the slack */
    double need;             /* how much it gains from a coarse step over a fine one */
} fitting;

static int32_t slack_of(int32_t gain, const feature_table *table)
{
    return table->step_features == 1 ? gain - 1 : gain;
}

static int by_need(const void *a, const void *b)
{
    const fitting *left = a, *right = b;
    return left->need == right->need ? left->group - right->group
                                     : (left->need < right->need) - (left->need > right->need);
}

static void fit_group(fitting *out, const pair_values *sums, const feature_table *table)
{
    int32_t best = 1;
    for (int32_t gain = 1; gain <= MAX_GAIN; gain++) {
        window *at = &out->at[gain];
        *at = place_window(sums, UINT8_MAX * gain * table->step_features);
        at->kept = at->kept / table->step_features - slack_of(gain, table);
        best = at->kept > out->at[best].kept ? gain : best;
    }
    out->need = best + (out->at[best].kept - out->at[MAX(best - 1, 1)].kept) / 1000;
}

static int32_t best_gain(const fitting word[WORD_BYTES])
{
    double kept[MAX_GAIN + 1] = {0};
    int32_t best = 1;
    for (int32_t gain = 1; gain <= MAX_GAIN; gain++) {
        for (size_t byte = 0; byte < WORD_BYTES; byte++)
            kept[gain] += word[byte].at[gain].kept;
        best = kept[gain] > kept[best] ? gain : best;
    }
    return best;
}

void groups_fit(sketch_grouping *groups, const feature_table *table, const pair_list *pairs)
{
    const size_t bytes = table->words * WORD_BYTES;
    int32_t *sums = allocate(table->view_count * SKETCH_MAX_BYTES, sizeof *sums);
    for (size_t view = 0; view < table->view_count; view++)
        groups_sum(sums + view * SKETCH_MAX_BYTES, groups, table, view);
    fitting fits[SKETCH_MAX_BYTES];
    for (size_t byte = 0; byte < bytes; byte++) {
        const pair_values values = gather(sums, SKETCH_MAX_BYTES, byte, pairs);
        fits[byte].group = (int32_t)byte + 1;
        fit_group(&fits[byte], &values, table);
        free(values.first);
    }
    free(sums);
    qsort(fits, bytes, sizeof *fits, by_need);

    int32_t moved_to[SKETCH_MAX_BYTES + 1], slack = 0;
    for (size_t byte = 0; byte < bytes; byte++) {
        const int32_t gain = best_gain(&fits[byte - byte % WORD_BYTES]);
        groups->form.gains[byte / WORD_BYTES] = (uint16_t)gain;
        groups->offsets[byte] = fits[byte].at[gain].low;
        moved_to[fits[byte].group] = (int32_t)byte + 1;
        slack += slack_of(gain, table);
    }
    for (size_t i = 0; i < table->width; i++)
        groups->groups[i] =
            (int8_t)((groups->groups[i] > 0 ? 1 : -1) * moved_to[abs(groups->groups[i])]);
    groups->form.words = table->words;
    groups->form.slack = (uint32_t)slack;
}

/* ---- CLD ----
 *
 * A byte is one code times a whole *length*. The bound is safe while the sum of
 * (gain * length)^2 / weight over a channel stays within CLD_STEPS^2: a knapsack. */

enum { CLD_GAIN = 4, MAX_LENGTH = 32, BUDGET = 4 * CLD_STEPS * CLD_STEPS / (CLD_GAIN * CLD_GAIN) };

static const int32_t cld_weights[CLD_VALUES] = {2, 2, 2, 1, 1, 1, 2, 1, 1, 4, 2, 2};

static bool starts_channel(size_t code)
{
    return code == 0 || code == 6 || code == 9;
}

/* The best lengths for the codes so far, given the bytes and the channel's budget used at most. */
typedef struct {
    double kept;
    uint8_t lengths[CLD_VALUES];
} choice;

static void add_code(choice best[][BUDGET + 1], size_t bytes, size_t code, const window *windows)
{
    for (size_t used = 0; starts_channel(code) && used <= bytes; used++)
        for (size_t budget = 0; budget < BUDGET; budget++)
            best[used][budget] = best[used][BUDGET];
    for (size_t used = bytes; used > 0; used--) {
        for (int32_t length = 1; length <= MAX_LENGTH; length++) {
            const int32_t cost = 4 * length * length / cld_weights[code];
            for (int32_t budget = cost; budget <= BUDGET; budget++) {
                choice tried = best[used - 1][budget - cost];
                tried.kept += length * windows[length].kept;
                tried.lengths[code] = (uint8_t)length;
                if (tried.kept > best[used][budget].kept)
                    best[used][budget] = tried;
            }
        }
    }
}

void projection_fit(sketch_projection *out, const feature_table *codes, const pair_list *pairs)
{
    const size_t bytes = codes->words * WORD_BYTES;
    choice(*best)[BUDGET + 1] = allocate(bytes + 1, sizeof *best);
    window windows[CLD_VALUES][MAX_LENGTH + 1];
    for (size_t code = 0; code < CLD_VALUES; code++) {
        const pair_values values = gather(codes->values, CLD_VALUES, code, pairs);
        for (int32_t length = 1; length <= MAX_LENGTH; length++)
            windows[code][length] = place_window(&values, UINT8_MAX / length);
        free(values.first);
        add_code(best, bytes, code, windows[code]);
    }

    *out = (sketch_projection){.form.words = codes->words};
    for (size_t word = 0; word < codes->words; word++)
        out->form.gains[word] = CLD_GAIN;
    for (size_t code = 0, byte = 0; code < CLD_VALUES; code++) {
        const int32_t length = best[bytes][BUDGET].lengths[code];
        if (length == 0)
            continue;
        out->rows[byte][code] = (int8_t)length;
        out->offsets[byte++] = length * windows[code][length].low;
    }
    free(best);
}
