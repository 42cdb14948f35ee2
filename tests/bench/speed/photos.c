/* The 7,200 photos themselves, with the default settings: how fast `add` takes them, and how many
 * full distances each kind of bound saves when every object is the query in turn. */
#include "tests/bench/speed/speed.h"

#include "base/parallel.h"
#include "descriptors/image/image.h"

enum { PHOTOS = PHOTO_OBJECTS * PHOTO_VIEWS, ROUNDS = 3 };

static status decode_photo(void *context, size_t index, uint32_t worker)
{
    (void)worker;
    char *const *paths = context;
    buffer file = {0};
    image picture;
    MUST(buffer_read_file(&file, paths[index], PVDB_MAX_FILE));
    MUST(image_decode(&picture, buffer_span(&file), 0));
    image_free(&picture);
    buffer_free(&file);
    return STATUS_OK;
}

/* Leaves the database at `path`. */
static void print_add(const file_path *path)
{
    static char *paths[PHOTOS];
    for (uint32_t i = 0; i < PHOTOS; i++)
        paths[i] = strdup(photo_path(i / PHOTO_VIEWS, i % PHOTO_VIEWS).text);
    const file_path folder = photos_folder();
    const char *const add[] = {"add", path->text, folder.text, "--group", "^(obj[0-9]+)__", NULL};

    double decoding[ROUNDS], adding[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        const double start = wall_clock();
        MUST(parallel_for(PHOTOS, parallel_threads(0), decode_photo, paths));
        decoding[round] = wall_clock() - start;
        database_delete(path);
        adding[round] = time_command(add, (span){0});
    }
    print_table("Adding 7,200 photos", "Threads | `add`, s | Decoding alone, s | Ratio");
    const double added = median(adding, ROUNDS), decoded = median(decoding, ROUNDS);
    printf("| %u | %.2f | %.2f | %.2f× |\n", parallel_threads(0), added, decoded, added / decoded);
}

static const struct {
    const char *name;
    uint32_t pruning;
} ways[] = {{"None: the scan", PVDB_SCAN},
            {"Pivots alone", PVDB_NO_SKETCHES},
            {"Sketches alone", PVDB_NO_PIVOTS},
            {"Sketches and pivots", 0}};

static void check_same(const pvdb_results *found, const pvdb_results *scanned)
{
    bool same = found->count == scanned->count;
    for (size_t i = 0; same && i < found->count; i++)
        same = found->matches[i].distance == scanned->matches[i].distance &&
               strcmp(found->matches[i].name, scanned->matches[i].name) == 0;
    if (!same)
        errx(1, "an answer is not that of the scan");
}

static void print_distances(const file_path *path)
{
    double distances[COUNT_OF(ways)] = {0}, seconds[COUNT_OF(ways)][PHOTO_OBJECTS];
    snapshot view = reading_begin(path);
    for (uint32_t object = 0; object < PHOTO_OBJECTS; object++) {
        char name[16];
        snprintf(name, sizeof name, "obj%u", object + 1);
        pvdb_description *query;
        pvdb_results *results[COUNT_OF(ways)];
        MUST(pvdb_description_load(&query, view.txn, name));
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            const pvdb_query_options how = {.pruning = ways[way].pruning, .work.threads = 1};
            const double start = now();
            MUST(pvdb_search(&results[way], view.txn, query, &how));
            seconds[way][object] = now() - start;
            distances[way] += (double)results[way]->stats.distances / PHOTO_OBJECTS;
            check_same(results[way], results[0]);
        }
        for (size_t way = 0; way < COUNT_OF(ways); way++)
            pvdb_results_free(results[way]);
        pvdb_description_free(query);
    }
    reading_end(&view);

    print_table("`--object` queries on those photos",
                "Bounds | Full distances | Fewer than the scan | Median, ms");
    for (size_t way = 0; way < COUNT_OF(ways); way++)
        printf("| %s | %.0f | %.1f× | %.3f |\n", ways[way].name, distances[way],
               distances[0] / distances[way], 1e3 * median(seconds[way], PHOTO_OBJECTS));
}

void section_photos(void)
{
    const file_path path = scratch_database();
    print_add(&path);
    print_distances(&path);
    database_delete(&path);
}
