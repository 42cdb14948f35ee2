/* Adding to a large database, and what many changes do to it. */
#include "tests/bench/speed/speed.h"

#include "base/random.h"

double insert_rate(const file_path *path, collection objects)
{
    pvdb *db = open_writable(path);
    const double seconds = database_fill(db, objects.from, objects.count, INSERTED, NULL);
    pvdb_close(db);
    return INSERTED / seconds;
}

/* All of the photos, as objects of the usual number of views. */
static void add_photo_files(const file_path *path)
{
    enum { PHOTOS = PHOTO_OBJECTS * PHOTO_VIEWS, OBJECTS = PHOTOS / USUAL_VIEWS };
    static pvdb_input inputs[PHOTOS];
    static pvdb_addition additions[OBJECTS];
    static object_name names[OBJECTS];
    for (uint32_t i = 0; i < PHOTOS; i++)
        inputs[i].path = strdup(photo_path(i / PHOTO_VIEWS, i % PHOTO_VIEWS).text);
    for (size_t i = 0; i < OBJECTS; i++) {
        snprintf(names[i].text, sizeof names[i].text, "photos-%zu", i);
        additions[i] = (pvdb_addition){
            .name = names[i].text, .inputs = inputs + i * USUAL_VIEWS, .input_count = USUAL_VIEWS};
    }
    pvdb *db = open_writable(path);
    MUST(pvdb_add_many(db, additions, OBJECTS, NULL));
    pvdb_close(db);
}

void section_insert(void)
{
    print_table("Inserts", "Objects before | Objects/s | Against the first row | "
                           "Private memory of a bulk add, MB");
    double first = 0;
    for (size_t i = 0; i < options.size_count; i++) {
        const collection objects = usual_collection(options.sizes[i]);
        const file_path copy = scratch_copy(objects);
        const double rate = insert_rate(&copy, objects);
        first = i ? first : rate;
        printf("| %zu | %.0f | %.2f× | %.1f |\n", objects.count, rate, rate / first,
               private_megabytes(add_photo_files, &copy));
        database_delete(&copy);
    }
}

/* One of each two neighbours, at random. */
static bool survives(size_t index)
{
    uint64_t state = index / 2;
    return random_below(&state, 2) == index % 2;
}

/* In an order that is scattered over the whole database. Returns the objects removed a second. */
static double remove_half(pvdb *db, size_t count)
{
    const size_t stride = 2654435761; /* a prime, so that every index comes once */
    const double start = now();
    for (size_t first = 0; first < count; first += (size_t)2 * CATALOGUE_BATCH) {
        pvdb_txn *txn;
        MUST(pvdb_write_begin(&txn, db));
        for (size_t step = first; step < first + (size_t)2 * CATALOGUE_BATCH; step++)
            if (!survives(step * stride % count))
                MUST(pvdb_object_remove(txn, name_of(step * stride % count).text));
        MUST(pvdb_txn_commit(txn));
    }
    return (double)count / 2 / (now() - start);
}

static void print_comparison(const char *what, double churned, double fresh)
{
    printf("| %s | %.3f | %.3f | %.2f× |\n", what, churned, fresh, churned / fresh);
}

/* The fresh database gets the objects that the churned one ends up with, and both must give the
 * answers of the churned one's scan. */
void section_churn(void)
{
    const collection objects = usual_collection(options.middle);
    const file_path paths[2] = {scratch_copy(objects), scratch_database()};
    pvdb *churned = open_writable(&paths[0]), *fresh = open_new(&paths[1]);
    const double removal_rate = remove_half(churned, objects.count);
    database_fill(churned, objects.from, objects.count, objects.count / 2, NULL);
    database_fill(fresh, objects.from, 0, objects.count, survives);
    database_fill(fresh, objects.from, objects.count, objects.count / 2, NULL);
    pvdb_close(churned);
    pvdb_close(fresh);

    char title[128];
    snprintf(title, sizeof title, "%zu objects, half of them removed (%.0f a second) and replaced",
             objects.count, removal_rate);
    print_table(title, "What | Churned | Fresh | Ratio");
    snapshot views[2] = {reading_begin(&paths[0]), reading_begin(&paths[1])};
    for (const workload *kind = workloads; kind < workloads + WORKLOAD_COUNT; kind++) {
        trial test;
        trial_begin(&test, views[0].txn, usual_collection(0), kind);
        snprintf(title, sizeof title, "%s query, ms", kind->name);
        double seconds[2][TURNS];
        for (size_t turn = 0; turn < TURNS; turn++)
            for (size_t i = 0; i < 2; i++)
                seconds[i][turn] = trial_run(&test, views[i].txn).median;
        print_comparison(title, 1e3 * median(seconds[0], TURNS), 1e3 * median(seconds[1], TURNS));
        trial_end(&test);
    }
    print_comparison("File, GB", (double)file_size(&paths[0]) / 1e9,
                     (double)file_size(&paths[1]) / 1e9);
    for (size_t i = 0; i < 2; i++) {
        reading_end(&views[i]);
        database_delete(&paths[i]);
    }
}
