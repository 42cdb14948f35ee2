/* Which features to add together. A group keeps |sum of differences| out of the sum of
 * |differences|, so its members should be those whose differences agree in sign. */
#include "tests/bench/sketches/learn.h"

/* Each feature's difference over each pair, feature after feature. */
static int32_t *differences_of(const feature_table *table, const pair_list *pairs)
{
    enum { TILE = 64 };
    int32_t *columns = allocate(table->width * pairs->count, sizeof *columns);
    for (size_t start = 0; start < pairs->count; start += TILE)
        for (size_t i = 0; i < table->width; i++)
            for (size_t pair = start; pair < MIN(start + TILE, pairs->count); pair++)
                columns[i * pairs->count + pair] = features_of(table, pairs->first[pair])[i] -
                                                   features_of(table, pairs->second[pair])[i];
    return columns;
}

static int64_t magnitude(const int32_t *column, size_t count)
{
    return learning_kernels()->together(column, column, count) / 2;
}

typedef struct {
    int64_t change; /* in what is kept, leaving aside what the added column kept by itself */
    int32_t sign;
} joining;

static joining try_joining(const int32_t *group, int64_t kept, const int32_t *added, size_t count)
{
    const int64_t plus = learning_kernels()->together(group, added, count);
    const int64_t minus = learning_kernels()->apart(group, added, count);
    return (joining){MAX(plus, minus) - kept, plus >= minus ? 1 : -1};
}

/* A group goes by its first feature, whose column holds its sums. */
typedef struct {
    int32_t *columns;
    size_t width, count;
    size_t group[SKETCH_MAX_FEATURES];
    int32_t sign[SKETCH_MAX_FEATURES];
    int64_t kept[SKETCH_MAX_FEATURES];
    joining merges[SKETCH_MAX_FEATURES][SKETCH_MAX_FEATURES]; /* [a][b] for a < b */
} merger;

static void price_merge(merger *self, size_t a, size_t b)
{
    self->merges[a][b] = try_joining(self->columns + a * self->count, self->kept[a] + self->kept[b],
                                     self->columns + b * self->count, self->count);
}

static void merge_cheapest(merger *self)
{
    size_t into = 0, from = 0;
    for (size_t a = 0; a < self->width; a++)
        for (size_t b = a + 1; self->group[a] == a && b < self->width; b++)
            if (self->group[b] == b &&
                (!from || self->merges[a][b].change > self->merges[into][from].change))
                into = a, from = b;

    const joining best = self->merges[into][from];
    learning_kernels()->add(self->columns + into * self->count, self->columns + from * self->count,
                            self->count, best.sign);
    self->kept[into] += self->kept[from] + best.change;
    for (size_t i = 0; i < self->width; i++) {
        if (self->group[i] == from) {
            self->group[i] = into;
            self->sign[i] *= best.sign;
        }
        if (self->group[i] == i && i != into)
            price_merge(self, MIN(i, into), MAX(i, into));
    }
}

void groups_merge(sketch_grouping *out, const feature_table *table, const pair_list *pairs)
{
    merger *self = allocate(1, sizeof *self);
    self->columns = differences_of(table, pairs);
    self->width = table->width;
    self->count = pairs->count;
    for (size_t b = 0; b < table->width; b++) {
        self->group[b] = b;
        self->sign[b] = 1;
        self->kept[b] = magnitude(self->columns + b * pairs->count, pairs->count);
        for (size_t a = 0; a < b; a++)
            price_merge(self, a, b);
    }
    for (size_t left = table->width; left > table->words * WORD_BYTES; left--)
        merge_cheapest(self);

    int8_t next = 1;
    for (size_t i = 0; i < table->width; i++)
        out->groups[i] =
            (int8_t)(self->group[i] == i ? next++ : self->sign[i] * out->groups[self->group[i]]);
    free(self->columns);
    free(self);
}

double groups_refine(sketch_grouping *groups, const feature_table *table, const pair_list *pairs)
{
    const size_t count = pairs->count, bytes = table->words * WORD_BYTES;
    int32_t *columns = differences_of(table, pairs), *sums = allocate(bytes * count, sizeof *sums);
    int64_t kept[SKETCH_MAX_BYTES] = {0}, all = 0, all_kept = 0;
    for (size_t i = 0; i < table->width; i++) {
        learning_kernels()->add(sums + (abs(groups->groups[i]) - 1) * count, columns + i * count,
                                count, groups->groups[i] > 0 ? 1 : -1);
        all += magnitude(columns + i * count, count);
    }
    for (size_t byte = 0; byte < bytes; byte++)
        kept[byte] = magnitude(sums + byte * count, count);

    for (size_t i = 0; i < table->width; i++) {
        const int32_t *column = columns + i * count;
        size_t home = (size_t)abs(groups->groups[i]) - 1;
        learning_kernels()->add(sums + home * count, column, count, groups->groups[i] > 0 ? -1 : 1);
        kept[home] = magnitude(sums + home * count, count);
        joining best = {.change = -1};
        for (size_t byte = 0; byte < bytes; byte++) {
            const joining tried = try_joining(sums + byte * count, kept[byte], column, count);
            if (tried.change > best.change)
                best = tried, home = byte;
        }
        learning_kernels()->add(sums + home * count, column, count, best.sign);
        kept[home] += best.change;
        groups->groups[i] = (int8_t)(best.sign * (int32_t)(home + 1));
    }
    for (size_t byte = 0; byte < bytes; byte++)
        all_kept += kept[byte];
    free(columns);
    free(sums);
    return (double)all_kept / (double)all;
}

void groups_sum(int32_t out[SKETCH_MAX_BYTES], const sketch_grouping *groups,
                const feature_table *table, size_t view)
{
    const int32_t *features = features_of(table, view);
    memset(out, 0, SKETCH_MAX_BYTES * sizeof *out);
    for (size_t i = 0; i < table->width; i++)
        out[abs(groups->groups[i]) - 1] += groups->groups[i] > 0 ? features[i] : -features[i];
}
