/* Recognition on COIL-100 and ETH-80, through the public API.
 *
 *     recognition [--tuning] [unframed] [framed] [faded] [cloth] [categories]
 *
 * Every object is always stored. Parameters are chosen with --tuning, which asks only about the
 * first, third, ... object and a sample of the COIL-100 views. The others are reported as held out.
 */
#include "db/pivotdb.h"
#include "descriptors/formats/image/codec.h"
#include "descriptors/image/resample.h"
#include "tests/support/support.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COIL_OBJECTS = 100, COIL_VIEWS = 72, TUNING_VIEW_STEP = 4, FADED_VIEW_STEP = 7 };
enum { ETH_OBJECTS = 80, ETH_VIEWS = 41, ETH_CLASS_SIZE = 10 };

static bool tuning;

typedef struct {
    double sum[2], count[2]; /* for the tuning objects and the held-out ones */
} score;

static void score_add(score *total, size_t object, double value)
{
    total->sum[object % 2] += value;
    total->count[object % 2]++;
}

static void score_print(const score *total, const char *what)
{
    const double count = total->count[0] + total->count[1];
    printf("%-64s %5.0f queries %6.2f%%", what, count,
           100 * (total->sum[0] + total->sum[1]) / count);
    if (!tuning)
        printf("  held out %6.2f%%", 100 * total->sum[1] / total->count[1]);
    putchar('\n');
    fflush(stdout);
}

static pvdb *create_database(const pvdb_settings *settings)
{
    static uint32_t made;
    pvdb *db;
    assert_ok(pvdb_open(&db, scratch_path("%u.db", made++), PVDB_OPEN_NEW, settings));
    return db;
}

static void store(pvdb *db, const pvdb_addition *object)
{
    assert_ok(pvdb_add_many(db, object, 1, NULL));
}

static bool recognises(pvdb *db, const pvdb_input *photo, const char *name)
{
    pvdb_description *query;
    pvdb_txn *txn;
    pvdb_results *results;
    assert_ok(pvdb_describe(&query, db, photo, 1, NULL));
    assert_ok(pvdb_read_begin(&txn, db));
    assert_ok(pvdb_search(&results, txn, query, &(pvdb_query_options){.k = 1, .brief = true}));
    const bool right = strcmp(results->matches[0].name, name) == 0;
    pvdb_results_free(results);
    pvdb_txn_end(txn);
    pvdb_description_free(query);
    return right;
}

/* ---- COIL-100 ---- */

/* How a query is changed before it is asked. */
typedef struct {
    const char *name;
    uint8_t background; /* a grey level, or 0 to keep the photo's own */
    struct {
        uint32_t left, top, right, bottom;
    } margins;            /* to add */
    uint32_t percent;     /* of its size; 0 to keep it */
    int32_t jpeg_quality; /* 0 for no compression */
    bool transparent;     /* the background is hidden by alpha */
    double fade;          /* the share of the light lost from one side to the other */
    double vignette;      /* the share lost from the middle to the corners */
} disguise;

static const disguise disguises[] = {
    {.name = "as photographed"},
    {"on white", .background = 255},
    {"on grey", .background = 128},
    {"transparent", .background = 131, .transparent = true},
    {"wide margins", .margins = {64, 64, 64, 64}},
    {"on white, wide margins", .background = 255, .margins = {32, 32, 32, 32}},
    {"on grey, uneven margins", .background = 128, .margins = {11, 70, 150, 5}},
    {"enlarged 3.3 times", .percent = 330},
    {"JPEG at quality 75", .jpeg_quality = 75},
    {"on white, JPEG", .background = 255, .jpeg_quality = 75},
    {"on white, uneven margins, enlarged, JPEG", .background = 255, .margins = {90, 7, 21, 40},
     .percent = 250, .jpeg_quality = 75},
};

#define ON_PAPER(level) .background = (level), .margins = {40, 24, 40, 24}, .jpeg_quality = 75
static const disguise fades[] = {
    {"on white paper, evenly lit", ON_PAPER(240)},
    {"on white paper, light fades by 17%", ON_PAPER(240), .fade = 0.17},
    {"on white paper, light fades by 35%", ON_PAPER(240), .fade = 0.35},
    {"on grey paper, light fades by 35%", ON_PAPER(150), .fade = 0.35},
    {"on white paper, fades by 35%, vignette of 15%", ON_PAPER(240), .fade = 0.35,
     .vignette = 0.15},
    {"on white, no margins, light fades by 35%", .background = 240, .jpeg_quality = 75,
     .fade = 0.35},
};

/* Shares nothing with the framing under test: a flood from the border over all that is within a
 * fixed distance of the border's commonest green level, since the backdrop is grey. */
static uint8_t backdrop_level(const image *photo)
{
    uint32_t counts[256] = {0}, commonest = 0;
    for (size_t y = 0; y < photo->height; y++) {
        counts[image_row(photo, y)[1]]++;
        counts[image_row(photo, y + 1)[-2]]++;
    }
    for (size_t x = 0; x < photo->width; x++)
        counts[photo->pixels[3 * x + 1]]++;
    for (uint32_t level = 0; level < 80; level++)
        commonest = counts[level] > counts[commonest] ? level : commonest;
    return (uint8_t)commonest;
}

static void flood(image *photo, uint32_t x, uint32_t y, uint8_t from, uint8_t to)
{
    enum { REACH = 24 };
    if (x >= photo->width || y >= photo->height)
        return;
    uint8_t *const rgb = image_row(photo, y) + 3 * x;
    if (abs(rgb[0] - from) > REACH || abs(rgb[1] - from) > REACH || abs(rgb[2] - from) > REACH)
        return;
    memset(rgb, to, 3);
    flood(photo, x + 1, y, from, to);
    flood(photo, x - 1, y, from, to);
    flood(photo, x, y + 1, from, to);
    flood(photo, x, y - 1, from, to);
}

static void hide_level(image *photo, uint8_t level)
{
    image hidden;
    assert_ok(image_create(&hidden, photo->width, photo->height, 4));
    for (size_t at = 0; at < (size_t)photo->width * photo->height; at++) {
        uint8_t *const rgba = memcpy(hidden.pixels + 4 * at, photo->pixels + 3 * at, 3);
        rgba[3] = rgba[0] == level && rgba[1] == level && rgba[2] == level ? 0 : 255;
    }
    image_free(photo);
    *photo = hidden;
}

/* Dims object and background alike, in a random direction, and adds a sensor's noise. */
static void dim(image *photo, const disguise *how, uint64_t *seed)
{
    const double angle = random_between(seed, 0, 2 * M_PI);
    const double across = cos(angle), down = sin(angle), reach = fabs(across) + fabs(down);
    for (size_t y = 0; y < photo->height; y++) {
        for (size_t x = 0; x < photo->width; x++) {
            const double u = 2.0 * (double)x / photo->width - 1;
            const double v = 2.0 * (double)y / photo->height - 1;
            const double light = (1 - how->fade * (1 + (u * across + v * down) / reach) / 2) *
                                 (1 - how->vignette * (u * u + v * v) / 2);
            const double noise = random_between(seed, -3, 3);
            uint8_t *const rgb = image_row(photo, y) + 3 * x;
            for (size_t channel = 0; channel < 3; channel++)
                rgb[channel] = (uint8_t)MIN(MAX(rgb[channel] * light + noise + 0.5, 0), 255);
        }
    }
}

static void apply_disguise(image *out, const image *photo, const disguise *how, uint64_t seed)
{
    const uint8_t level = backdrop_level(photo);
    assert_ok(image_create(out, how->margins.left + photo->width + how->margins.right,
                           how->margins.top + photo->height + how->margins.bottom, 3));
    memset(out->pixels, how->background ? how->background : level, 3 * out->width * out->height);
    const rectangle place = {how->margins.left, how->margins.top, photo->width, photo->height};
    assert_ok(image_draw(out, place, photo, image_bounds(photo)));
    for (uint32_t at = 0; how->background && at < photo->width; at++) {
        const uint32_t ends[] = {0, photo->width - 1};
        for (size_t end = 0; end < COUNT_OF(ends); end++) {
            flood(out, place.left + at, place.top + ends[end], level, how->background);
            flood(out, place.left + ends[end], place.top + at, level, how->background);
        }
    }
    if (how->fade > 0)
        dim(out, how, &seed);
    if (how->transparent)
        hide_level(out, how->background);
    if (how->percent)
        assert_ok(
            image_resize(out, out->width * how->percent / 100, out->height * how->percent / 100));
}

static bool recognises_in_disguise(pvdb *db, const image *photo, const disguise *how,
                                   const char *name, uint64_t seed)
{
    image changed;
    apply_disguise(&changed, photo, how, seed);
    const pvdb_pixels pixels = {changed.pixels, changed.width, changed.height, changed.channels, 0};
    pvdb_input input = {.pixels = &pixels};
    buffer file = {0};
    if (how->jpeg_quality) {
        assert_ok(codec_encode_jpeg(&file, &changed, how->jpeg_quality, false));
        input = (pvdb_input){.bytes = {file.data, file.size}};
    }
    const bool right = recognises(db, &input, name);
    buffer_free(&file);
    image_free(&changed);
    return right;
}

static void read_coil_view(buffer *out, size_t object, size_t view)
{
    const char *const path = shared_path("data/coil-100/obj%zu__%zu.png", object + 1, 5 * view);
    assert_ok(buffer_read_file(out, path, PVDB_MAX_FILE));
}

/* Stores evenly spaced views, and asks about every `step`th view in `kinds` disguises. */
static void coil(pvdb_frame frame, size_t stored, size_t step, const disguise *how, size_t kinds)
{
    pvdb *const db = create_database(&(pvdb_settings){.frame = frame, .no_sources = true});
    const size_t spacing = COIL_VIEWS / stored;
    char names[COIL_OBJECTS][16];
    buffer files[COIL_VIEWS] = {0};
    for (size_t object = 0; object < COIL_OBJECTS; object++) {
        pvdb_input inputs[COIL_VIEWS];
        for (size_t at = 0; at < stored; at++) {
            read_coil_view(&files[at], object, at * spacing);
            inputs[at] = (pvdb_input){.bytes = {files[at].data, files[at].size}};
        }
        snprintf(names[object], sizeof names[object], "obj%zu", object + 1);
        store(db, &(pvdb_addition){.name = names[object], .inputs = inputs, .input_count = stored});
    }

    score scores[COUNT_OF(disguises)] = {0};
    for (size_t object = 0; object < COIL_OBJECTS; object += tuning ? 2 : 1) {
        for (size_t view = 1; view < COIL_VIEWS;
             view += tuning ? MAX(step, TUNING_VIEW_STEP) : step) {
            if (view % spacing == 0)
                continue;
            image photo;
            read_coil_view(&files[0], object, view);
            assert_ok(image_decode(&photo, buffer_span(&files[0]), 0));
            for (size_t kind = 0; kind < kinds; kind++)
                score_add(&scores[kind], object,
                          recognises_in_disguise(db, &photo, &how[kind], names[object],
                                                 object * COIL_VIEWS + view));
            image_free(&photo);
        }
    }
    for (size_t kind = 0; kind < kinds; kind++) {
        char what[128];
        snprintf(what, sizeof what, "%s, %zu views: %s",
                 frame == PVDB_FRAME_NONE ? "unframed" : "framed", stored, how[kind].name);
        score_print(&scores[kind], what);
    }
    for (size_t at = 0; at < stored; at++)
        buffer_free(&files[at]);
    pvdb_close(db);
}

static void unframed(void)
{
    coil(PVDB_FRAME_NONE, 4, 1, disguises, 1);
    coil(PVDB_FRAME_NONE, 8, 1, disguises, 1);
    coil(PVDB_FRAME_NONE, 18, 1, disguises, 1);
}

static void framed(void)
{
    coil(PVDB_FRAME_OBJECT, 8, 1, disguises, COUNT_OF(disguises));
}

static void faded(void)
{
    coil(PVDB_FRAME_OBJECT, 8, FADED_VIEW_STEP, fades, COUNT_OF(fades));
}

/* ---- ETH-80 ---- */

typedef struct {
    pvdb *db;
    char names[ETH_OBJECTS][16], labels[ETH_OBJECTS][16];
} eth_collection;

static glob_t find_files(const char *folder, const char *pattern)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", shared_path("%s", folder), pattern);
    glob_t found;
    assert_int_equal(glob(path, 0, NULL, &found), 0);
    return found;
}

static const char *file_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

static bool has_file_name(const glob_t *files, const char *name)
{
    for (size_t at = 0; at < files->gl_pathc; at++)
        if (strcmp(file_name(files->gl_pathv[at]), name) == 0)
            return true;
    return false;
}

/* Stores the cut-out views, except those that have a namesake in `left_out`. */
static void store_eth(eth_collection *out, const char *descriptors, const glob_t *left_out)
{
    out->db = create_database(&(pvdb_settings){.descriptors = descriptors, .no_sources = true});
    glob_t files = find_files("data/eth-80", "*/*.jpg");
    assert_int_equal(files.gl_pathc, ETH_OBJECTS * ETH_VIEWS);
    for (size_t object = 0; object < ETH_OBJECTS; object++) {
        char *const *const paths = files.gl_pathv + object * ETH_VIEWS;
        assert_int_equal(sscanf(file_name(paths[0]), "%15[^-]", out->names[object]), 1);
        assert_int_equal(sscanf(file_name(paths[0]), "%15[a-z]", out->labels[object]), 1);
        pvdb_input inputs[ETH_VIEWS];
        pvdb_addition addition = {.name = out->names[object],
                                  .inputs = inputs,
                                  .options.attributes.label = out->labels[object]};
        for (size_t view = 0; view < ETH_VIEWS; view++)
            if (!has_file_name(left_out, file_name(paths[view])))
                inputs[addition.input_count++] = (pvdb_input){.path = paths[view]};
        store(out->db, &addition);
    }
    globfree(&files);
}

static void cloth(void)
{
    glob_t photos = find_files("data/eth-80-cloth", "*.jpg");
    eth_collection eth;
    store_eth(&eth, NULL, &photos);
    score on_cloth = {0}, cut_out = {0};
    for (size_t object = 0; object < ETH_OBJECTS; object += tuning ? 2 : 1) {
        const char *const name = eth.names[object];
        for (size_t at = 0; at < photos.gl_pathc; at++) {
            const char *const file = file_name(photos.gl_pathv[at]);
            if (strncmp(file, name, strlen(name)) != 0 || file[strlen(name)] != '-')
                continue;
            const pvdb_input photo = {.path = photos.gl_pathv[at]};
            const pvdb_input masked = {.path = shared_path("data/eth-80/%s/%s", name, file)};
            score_add(&on_cloth, object, recognises(eth.db, &photo, name));
            score_add(&cut_out, object, recognises(eth.db, &masked, name));
        }
    }
    score_print(&on_cloth, "ETH-80: on cloth");
    score_print(&cut_out, "ETH-80: the same views, cut out by the data set's masks");
    pvdb_close(eth.db);
    globfree(&photos);
}

static void search_categories(const eth_collection *eth, const char *weights, pvdb_measure measure)
{
    const pvdb_query_options options = {
        .k = ETH_CLASS_SIZE - 1, .measure = measure, .weights = weights, .brief = true};
    score nearest = {0}, first_tier = {0};
    pvdb_txn *txn;
    assert_ok(pvdb_read_begin(&txn, eth->db));
    for (size_t object = 0; object < ETH_OBJECTS; object += tuning ? 2 : 1) {
        pvdb_description *query;
        pvdb_results *results;
        assert_ok(pvdb_description_load(&query, txn, eth->names[object]));
        assert_ok(pvdb_search(&results, txn, query, &options));
        double relevant = 0;
        for (size_t rank = 0; rank < results->count; rank++) {
            relevant += strcmp(results->matches[rank].label, eth->labels[object]) == 0;
            if (rank == 0)
                score_add(&nearest, object, relevant);
        }
        score_add(&first_tier, object, relevant / (double)options.k);
        pvdb_results_free(results);
        pvdb_description_free(query);
    }
    pvdb_txn_end(txn);
    printf("ETH-80 categories: %s, %s\n", weights,
           measure == PVDB_MEASURE_MEAN ? "mean" : "hausdorff");
    score_print(&nearest, "  nearest neighbour");
    score_print(&first_tier, "  first tier");
}

static void categories(void)
{
    static const char *const mixtures[] = {"csd=1,scd=1,cld=1,ehd=1", "gradient=1",
                                           "gradient=8,csd=1,ehd=1"};
    eth_collection eth;
    store_eth(&eth, "csd,scd,cld,ehd,gradient", &(glob_t){0});
    for (size_t at = 0; at < COUNT_OF(mixtures); at++) {
        search_categories(&eth, mixtures[at], PVDB_MEASURE_HAUSDORFF);
        search_categories(&eth, mixtures[at], PVDB_MEASURE_MEAN);
    }
    pvdb_close(eth.db);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"unframed", unframed},
                 {"framed", framed},
                 {"faded", faded},
                 {"cloth", cloth},
                 {"categories", categories}};
    tuning = count > 1 && strcmp(arguments[1], "--tuning") == 0;
    size_t ran = 0;
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        bool wanted = count == 1 + tuning;
        for (int at = 1 + tuning; at < count; at++)
            wanted |= strcmp(arguments[at], parts[part].name) == 0;
        if (wanted)
            parts[part].run();
        ran += wanted;
    }
    if (ran == 0)
        fputs("usage: recognition [--tuning] [unframed] [framed] [faded] [cloth] [categories]\n",
              stderr);
    return ran ? 0 : 2;
}
