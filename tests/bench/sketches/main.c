/* learn-sketches [PHOTO]... prints descriptors/mpeg7/sketches.c. It learns from the catalogue's
 * tuning seed, mixed with the given photos, framed.
 *
 * It starts from the pairs that are truly closest. Each round then takes the hard pairs of the
 * tables so far, and improves the tables on them. */
#include "tests/bench/sketches/learn.h"

#include "base/random.h"

#include <math.h>
#include <stdio.h>

enum {
    CATALOGUE_VIEWS = 10000, /* one of each object */
    CATALOGUE_PAIRS = 42000,
    PHOTO_PAIRS = 6000,
    RIVALS = 64, /* a hard pair is the closest of this many random ones with the same first view */
    ROUNDS = 6
};

static feature_table tables[MPEG7_COUNT] = {
    [CSD] = {.width = CSD_VALUES, .step_features = 1},
    [SCD] = {.width = SCD_VALUES, .step_features = 1},
    [CLD] = {.width = CLD_VALUES, .step_features = 1},
    [EHD] = {.width = EHD_PROBE_SIZE / sizeof(uint16_t), .step_features = EHD_STEP_SHARES}};

static const uint32_t words[SKETCH_TIERS][MPEG7_COUNT] = {
    [COARSE] = {[CSD] = 2, [SCD] = 3, [CLD] = 1, [EHD] = 2},
    [FINE] = {[CSD] = 6, [SCD] = 4, [CLD] = 2, [EHD] = 5}};

static sketch_tier tier; /* the one that is being learnt */
static sketch_grouping groupings[MPEG7_COUNT][SKETCH_TIERS];
static sketch_projection projections[SKETCH_TIERS];

static void take_view(const pvdb_description *from, uint32_t place)
{
    for (uint32_t id = 0; id < MPEG7_COUNT; id++)
        description_features(tables[id].values + tables[id].view_count++ * tables[id].width, from,
                             place, id);
}

static void load_views(char **photos, size_t count)
{
    for (uint32_t id = 0; id < MPEG7_COUNT; id++)
        tables[id].values = allocate((CATALOGUE_VIEWS + count) * tables[id].width, sizeof(int32_t));
    pvdb_description **objects = catalogue_read((catalogue){TUNING_SEED, 8}, 0, CATALOGUE_VIEWS);
    for (uint32_t i = 0; i < CATALOGUE_VIEWS; i++)
        take_view(objects[i], i % 8);
    descriptions_free(objects, CATALOGUE_VIEWS);
    for (size_t i = 0; i < count; i++) {
        pvdb_description *photo;
        MUST(pvdb_describe_with(&photo, NULL, &(pvdb_input){.path = photos[i]}, 1, NULL));
        take_view(photo, 0);
        pvdb_description_free(photo);
    }
}

/* Writes a view's coordinates in a space whose L1 distance is the bound so far, or before there are
 * any groups nearly the true distance. Returns their number. */
static size_t place_view(int32_t *out, size_t view, bool grouped)
{
    size_t count = 0;
    for (uint32_t id = 0; id < MPEG7_COUNT; id++) {
        const feature_table *table = &tables[id];
        const size_t width = grouped ? table->words * WORD_BYTES : table->width;
        const int32_t *values = features_of(table, view);
        int32_t sums[SKETCH_MAX_BYTES];
        if (grouped && id == CLD) {
            uint8_t sketch[SKETCH_MAX_BYTES];
            sketch_by_projection(sketch, &projections[tier], values);
            for (size_t i = 0; i < width; i++)
                sums[i] = sketch[i] * projections[tier].form.gains[i / WORD_BYTES];
        } else if (grouped) {
            groups_sum(sums, &groupings[id][tier], table, view);
        }
        const double factor = 1e4 * descriptor_types[id]->unit / descriptor_types[id]->scales[0] /
                              table->step_features * (!grouped && id == CLD ? CLD_STEPS : 1);
        for (size_t i = 0; i < width; i++)
            out[count++] = (int32_t)lround(factor * (grouped ? sums[i] : values[i]));
    }
    return count;
}

/* Adds `wanted` hard pairs among the views from `first` to `end`. */
static void mine(pair_list *out, size_t first, size_t end, size_t wanted, uint64_t round)
{
    int32_t scratch[MPEG7_COUNT * SKETCH_MAX_FEATURES];
    const size_t width = place_view(scratch, 0, round > 0);
    const uint32_t count = (uint32_t)(end - first);
    int32_t *points = allocate(count * width, sizeof *points);
    for (size_t i = 0; i < count; i++)
        place_view(points + i * width, first + i, round > 0);
    for (uint64_t random = round; count > 1 && wanted > 0; wanted--, out->count++) {
        const uint32_t query = random_below(&random, count);
        int64_t least = INT64_MAX;
        for (size_t i = 0; i < RIVALS; i++) {
            const uint32_t rival = (query + 1 + random_below(&random, count - 1)) % count;
            const int64_t bound =
                learning_kernels()->apart(points + query * width, points + rival * width, width);
            if (bound < least)
                least = bound, out->second[out->count] = (uint32_t)first + rival;
        }
        out->first[out->count] = (uint32_t)first + query;
    }
    free(points);
}

static void learn_round(pair_list *pairs, uint32_t round)
{
    pairs->count = 0;
    mine(pairs, 0, CATALOGUE_VIEWS, CATALOGUE_PAIRS, round);
    mine(pairs, CATALOGUE_VIEWS, tables[0].view_count, PHOTO_PAIRS, round);
    projection_fit(&projections[tier], &tables[CLD], pairs);
    fprintf(stderr, "round %2u keeps", round);
    FOR_EACH_DESCRIPTOR (id, MPEG7_SET & ~(1U << CLD)) {
        if (round == 0)
            groups_merge(&groupings[id][tier], &tables[id], pairs);
        fprintf(stderr, " %.1f%% of %s",
                100 * groups_refine(&groupings[id][tier], &tables[id], pairs),
                descriptor_types[id]->name);
    }
    fputc('\n', stderr);
}

static void find_typical(uint32_t id)
{
    const feature_table *table = &tables[id];
    sketch_form *form = id == CLD ? &projections[COARSE].form : &groupings[id][COARSE].form;
    size_t sums[SKETCH_MAX_BYTES] = {0};
    for (size_t view = 0; view < table->view_count; view++) {
        uint8_t sketch[SKETCH_MAX_BYTES] = {0};
        if (id == CLD)
            sketch_by_projection(sketch, &projections[COARSE], features_of(table, view));
        else
            sketch_by_groups(sketch, &groupings[id][COARSE], features_of(table, view), table->width,
                             table->step_features);
        for (size_t byte = 0; byte < SKETCH_MAX_BYTES; byte++)
            sums[byte] += sketch[byte];
    }
    for (size_t byte = 0; byte < SKETCH_MAX_BYTES; byte++)
        form->typical[byte] = (uint8_t)(sums[byte] / MAX(table->view_count, 1));
}

#define PRINT_LIST(before, values, count)                                                          \
    do {                                                                                           \
        printf("%s{", (before));                                                                   \
        for (size_t item = 0; item < (count); item++)                                              \
            printf("%s%d", item ? ", " : "", (int)(values)[item]);                                 \
        putchar('}');                                                                              \
    } while (0)

static void print_head(const sketch_form *form, const int32_t *offsets, bool coarse)
{
    printf("\n{.form = {.words = %u, .slack = %u", form->words, form->slack);
    PRINT_LIST(", .gains = ", form->gains, form->words);
    if (coarse)
        PRINT_LIST(",\n.typical = ", form->typical, form->words * WORD_BYTES);
    PRINT_LIST("},\n.offsets = ", offsets, form->words * WORD_BYTES);
}

static void print_groupings(uint32_t id)
{
    printf("\nconst sketch_grouping %s_groupings[SKETCH_TIERS] = {", descriptor_types[id]->name);
    for (const sketch_grouping *table = groupings[id]; table <= &groupings[id][FINE]; table++) {
        print_head(&table->form, table->offsets, table == groupings[id]);
        PRINT_LIST(",\n.groups = ", table->groups, tables[id].width);
        puts("},");
    }
    puts("};");
}

static void print_projections(void)
{
    printf("\nconst sketch_projection cld_projections[SKETCH_TIERS] = {");
    for (const sketch_projection *table = projections; table <= &projections[FINE]; table++) {
        print_head(&table->form, table->offsets, table == projections);
        for (size_t byte = 0; byte < table->form.words * WORD_BYTES; byte++)
            PRINT_LIST(byte ? ",\n" : ",\n.rows = {", table->rows[byte], CLD_VALUES);
        puts("}},");
    }
    puts("};");
}

int main(int argc, char **argv)
{
    static uint32_t ends[2][CATALOGUE_PAIRS + PHOTO_PAIRS];
    pair_list pairs = {ends[0], ends[1], 0};
    load_views(argv + 1, (size_t)argc - 1);
    for (tier = COARSE; tier < SKETCH_TIERS; tier++) {
        for (uint32_t id = 0; id < MPEG7_COUNT; id++)
            tables[id].words = words[tier][id];
        for (uint32_t round = 0; round < ROUNDS; round++)
            learn_round(&pairs, round);
        FOR_EACH_DESCRIPTOR (id, MPEG7_SET & ~(1U << CLD))
            groups_fit(&groupings[id][tier], &tables[id], &pairs);
    }
    FOR_EACH_DESCRIPTOR (id, MPEG7_SET)
        find_typical(id);

    puts(
        "/* The sketches' tables, as `make learn-sketches` prints them. sketches.h explains their\n"
        " * layout. */\n"
        "#include \"descriptors/mpeg7/sketches.h\"");
    FOR_EACH_DESCRIPTOR (id, MPEG7_SET & ~(1U << CLD))
        print_groupings(id);
    print_projections();
    return 0;
}
