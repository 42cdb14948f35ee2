/* The commands, and judging the state that they leave. */
#include "tests/faults/support/script.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

enum { BATCH = 3 };

static char path_of_database[PATH_MAX], path_of_copy[PATH_MAX], path_of_export[PATH_MAX];
static thing_pictures pictures[BATCH + 1];
static buffer photo;              /* a JPEG file */
static atomic_uint *acknowledged; /* objects of the batch */

static const pvdb_work alone = {.threads = 1};

static status close_with(pvdb *db, status result)
{
    pvdb_close(db);
    return result;
}

static status create(const char *path)
{
    pvdb *db;
    TRY(pvdb_open(&db, path, PVDB_OPEN_CREATE, &(pvdb_settings){.pivots = 2}));
    return close_with(db, STATUS_OK);
}

static void acknowledge(void *context, size_t index, const pvdb_outcome *outcome, status result,
                        const char *message)
{
    if (outcome)
        *acknowledged |= 1U << index;
}

/* Adds those of the batch whose bits are set. */
static status add_some(const char *path, uint32_t members)
{
    static const char *const names[BATCH] = {"a", "b", "c"}, *const tags[] = {"new"};
    pvdb_addition additions[BATCH];
    size_t count = 0;
    for (uint32_t index = 0; index < BATCH; index++)
        if (members >> index & 1)
            additions[count++] = (pvdb_addition){names[index], pictures[index].inputs, 3,
                                                 .options.attributes = {"toy", tags, 1, "[1]"}};
    pvdb *db;
    TRY(pvdb_open(&db, path, PVDB_OPEN_WRITE, NULL));
    return close_with(db, pvdb_add_many(db, additions, count,
                                        &(pvdb_bulk_options){alone, .report = acknowledge}));
}

static status add(const char *path)
{
    return add_some(path, (1U << BATCH) - 1);
}

/* Runs `change` in one transaction, with a description of `input` if there is one. */
static status transact(const char *path, const pvdb_input *input,
                       status (*change)(pvdb_txn *, const pvdb_description *))
{
    pvdb *db;
    pvdb_description *description = NULL;
    pvdb_txn *txn = NULL;
    TRY(pvdb_open(&db, path, PVDB_OPEN_WRITE, NULL));
    status result = input ? pvdb_describe(&description, db, input, 1, &alone) : STATUS_OK;
    if (result == STATUS_OK)
        result = pvdb_write_begin(&txn, db);
    if (result == STATUS_OK)
        result = change(txn, description);
    if (result == STATUS_OK)
        result = pvdb_txn_commit(txn);
    else
        pvdb_txn_end(txn);
    pvdb_description_free(description);
    return close_with(db, result);
}

static status store_mesh(pvdb_txn *txn, const pvdb_description *description)
{
    return pvdb_object_add(NULL, txn, "mesh", description, NULL);
}

static status add_mesh(const char *path)
{
    static const char file[] = "OFF\n4 4 0\n0 0 0\n1 0 0\n0 2 0\n0 0 3\n"
                               "3 0 2 1\n3 0 1 3\n3 0 3 2\n3 1 2 3\n";
    return transact(path, &(pvdb_input){.bytes = {(const uint8_t *)file, sizeof file - 1}},
                    store_mesh);
}

static status replace_and_append(pvdb_txn *txn, const pvdb_description *description)
{
    TRY(pvdb_object_add(NULL, txn, "a", description,
                        &(pvdb_add_options){.mode = PVDB_ADD_REPLACE}));
    return pvdb_object_add(NULL, txn, "b", description,
                           &(pvdb_add_options){.mode = PVDB_ADD_APPEND});
}

static status replace(const char *path)
{
    return transact(path, &(pvdb_input){.bytes = {photo.data, photo.size}}, replace_and_append);
}

static status remove_two(pvdb_txn *txn, const pvdb_description *unused)
{
    const status result = pvdb_object_remove(txn, "renamed");
    if (result == STATUS_OK)
        return pvdb_object_remove(txn, "a");
    return result == STATUS_NOT_FOUND ? STATUS_OK : result;
}

static status remove_objects(const char *path)
{
    return transact(path, NULL, remove_two);
}

/* Keeps what it finds in a label, so that a wrong answer is a wrong state. */
static status label_by_search(pvdb_txn *txn, const pvdb_description *query)
{
    pvdb_results *results;
    TRY(pvdb_search(
        &results, txn, query,
        &(pvdb_query_options){.kind = PVDB_KIND_ANY, .work = alone, .where = "views > 0"}));
    char label[256] = "";
    for (size_t index = 0; index < results->count; index++)
        snprintf(label + strlen(label), sizeof label - strlen(label), "%s %f ",
                 results->matches[index].name, results->matches[index].distance);
    pvdb_results_free(results);
    return pvdb_object_update(txn, "b", &(pvdb_attributes){.label = label});
}

static status search(const char *path)
{
    return transact(path, pictures[BATCH].inputs, label_by_search);
}

/* Likewise for the two ways of comparing a collection with itself. */
static status label_by_join(pvdb_txn *txn, const pvdb_description *query)
{
    const pvdb_description *const queries[] = {query, query, query, query};
    pvdb_results *results[COUNT_OF(queries)];
    TRY(pvdb_search_batch(results, txn, queries, COUNT_OF(queries),
                          &(pvdb_query_options){.k = UINT64_MAX, .work = alone}));
    const size_t ranked = results[0]->count;
    for (size_t index = 0; index < COUNT_OF(queries); index++)
        pvdb_results_free(results[index]);
    pvdb_duplicates *found;
    TRY(pvdb_duplicates_find(
        &found, txn, &(pvdb_query_options){.has_radius = true, .radius = 100, .work = alone}));
    char label[64];
    snprintf(label, sizeof label, "%zu %zu %f", ranked, found->groups->count,
             found->groups->members[1].distance);
    pvdb_duplicates_free(found);
    return pvdb_object_update(txn, "b", &(pvdb_attributes){.label = label});
}

static status join(const char *path)
{
    return transact(path, pictures[BATCH].inputs, label_by_join);
}

static status rename_and_trim(pvdb_txn *txn, const pvdb_description *unused)
{
    const status result = pvdb_object_rename(txn, "c", "renamed");
    if (result == STATUS_OK)
        return pvdb_object_remove_view(txn, "renamed", 1);
    return result == STATUS_NOT_FOUND ? STATUS_OK : result;
}

static status rename_object(const char *path)
{
    return transact(path, NULL, rename_and_trim);
}

static status migrate(const char *path)
{
    return add_some(path, 1);
}

static status measure_scales(pvdb_txn *txn, const pvdb_description *unused)
{
    return pvdb_calibrate(txn, &alone);
}

static status calibrate(const char *path)
{
    return transact(path, NULL, measure_scales);
}

static status reindex(const char *path)
{
    const pvdb_settings settings = {.descriptors = "scd,ehd,gradient,keypoints",
                                    .select = PVDB_SELECT_KMEANS};
    pvdb *db;
    TRY(pvdb_open(&db, path, PVDB_OPEN_WRITE, NULL));
    return close_with(db, pvdb_reindex(db, &settings, &(pvdb_reindex_options){.work = alone}));
}

static status back_up(const char *path)
{
    pvdb *db;
    TRY(pvdb_open(&db, path, PVDB_OPEN_READ, NULL));
    const status result = close_with(db, pvdb_backup(db, path_of_copy));
    return result == STATUS_EXISTS ? STATUS_OK : result;
}

static status export_and_import(const char *path)
{
    pvdb *db;
    pvdb_txn *txn;
    TRY(pvdb_open(&db, path, PVDB_OPEN_READ, NULL));
    const int file = open(path_of_export, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    status result = pvdb_read_begin(&txn, db);
    if (result == STATUS_OK)
        result = pvdb_export(txn, file, &alone);
    pvdb_txn_end(txn);
    if (result == STATUS_OK && lseek(file, 0, SEEK_SET) == 0)
        result = pvdb_import(path_of_copy, file, &alone);
    close(file);
    return close_with(db, result == STATUS_EXISTS ? STATUS_OK : result);
}

const command script[] = {
    {.name = "create", create, .alone = true},
    {.name = "add", add},
    {.name = "add a mesh", add_mesh},
    {.name = "replace", replace},
    {.name = "search", search},
    {.name = "join", join},
    {.name = "rename", rename_object},
    {.name = "calibrate", calibrate},
    {.name = "reindex", reindex},
    {.name = "remove", remove_objects},
    {.name = "compact", pvdb_compact, .alone = true},
    {.name = "backup", back_up},
    {.name = "import", export_and_import},
    {.name = "migrate", migrate, .start = "tests/fixtures/format-1.db"},
};
const uint32_t script_length = COUNT_OF(script);

static uint64_t before[COUNT_OF(script)], after[COUNT_OF(script)]; /* each step's digests */
static uint64_t batch_digests[1 << BATCH]; /* with each subset of the batch */

const char *script_path(void)
{
    return path_of_database;
}

void script_rewind(uint32_t step)
{
    *acknowledged = 0;
    unlink(path_of_copy);
    unlink(path_of_database);
    if (step > 0)
        copy_file(path_of_database,
                  script[step].start ? script[step].start : scratch_path("before-%u", step));
}

static void make_inputs(void)
{
    for (uint32_t index = 0; index < COUNT_OF(pictures); index++)
        thing_paint(&pictures[index], (thing){index, 0, 3});
    image picture;
    assert_ok(image_from_raster(&picture,
                                &(raster){pictures[BATCH].bytes[1], THING_SIDE, THING_SIDE, 3, 0}));
    assert_ok(image_encode_jpeg(&photo, &picture));
    image_free(&picture);
}

int script_learn(void **state)
{
    snprintf(path_of_database, PATH_MAX, "%s", scratch_path("script.db"));
    snprintf(path_of_copy, PATH_MAX, "%s", scratch_path("copy.db"));
    snprintf(path_of_export, PATH_MAX, "%s", scratch_path("export"));
    acknowledged = shared_memory(sizeof *acknowledged);
    make_inputs();
    for (uint32_t step = 0; step < script_length; step++) {
        for (uint32_t members = 0; script[step].run == add && members < 1 << BATCH; members++) {
            script_rewind(step);
            assert_ok(add_some(path_of_database, members));
            batch_digests[members] = store_digest_at(path_of_database);
        }
        script_rewind(step);
        before[step] = store_digest_at(path_of_database);
        assert_ok(script[step].run(path_of_database));
        after[step] = store_digest_at(path_of_database);
        copy_file(scratch_path("before-%u", step + 1), path_of_database);
    }
    return 0;
}

static bool state_is_allowed(uint32_t step, bool succeeded)
{
    const uint64_t digest = store_digest_at(path_of_database);
    if (digest == after[step] || succeeded)
        return digest == after[step];
    for (uint32_t members = 0; script[step].run == add && members < 1 << BATCH; members++)
        if (digest == batch_digests[members])
            return (members & *acknowledged) == *acknowledged;
    return digest == before[step];
}

static void check_copy(uint32_t step, bool succeeded)
{
    const uint64_t digest = store_digest_at(path_of_copy);
    if (digest ||
        (succeeded && (script[step].run == back_up || script[step].run == export_and_import))) {
        assert_int_equal(digest, before[step]);
        assert_sound(path_of_copy);
    }
}

void script_recover(uint32_t step, bool succeeded)
{
    if (access(path_of_database, F_OK) == 0)
        assert_sound(path_of_database);
    if (!state_is_allowed(step, succeeded))
        FAIL_TEST("%s left a state that it may not", script[step].name);
    check_copy(step, succeeded);
    if (!succeeded) {
        assert_ok(script[step].run(path_of_database));
        script_recover(step, true);
    }
    assert_false(has_leftover(path_of_database) || has_leftover(path_of_copy));
}

static uint32_t count_open_files(void)
{
    DIR *const folder = opendir("/proc/self/fd");
    uint32_t count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static bool run_with_fault(const fault_sweep *sweep, uint32_t step, uint64_t call)
{
    script_rewind(step);
    const uint32_t files = count_open_files();
    fault_arm(sweep->kind, call);
    const status result = script[step].run(path_of_database);
    fault_disarm();
    bool clear = false;
    for (size_t index = 0; index < COUNT_OF(sweep->words) && sweep->words[index]; index++)
        clear |= result == sweep->code && strcasestr(error_message(), sweep->words[index]);
    if (result != STATUS_OK && !clear)
        FAIL_TEST("%s, at call %" PRIu64 ": status %d, %s", script[step].name, call, result,
                  error_message());
    assert_int_equal(count_open_files(), files);
    assert_false(has_leftover(path_of_database) || has_leftover(path_of_copy));
    script_recover(step, result == STATUS_OK);
    return result != STATUS_OK;
}

void script_sweep(const fault_sweep *sweep)
{
    uint64_t all = 0, tried = 0, failed = 0, random = 1;
    for (uint32_t step = 0; step < script_length; step++) {
        script_rewind(step);
        fault_arm(sweep->kind, UINT64_MAX);
        const status result = script[step].run(path_of_database);
        const uint32_t calls = (uint32_t)fault_disarm();
        assert_ok(result);
        const uint32_t stride = calls / sweep->most + 1;
        const uint64_t failed_before = failed;
        for (uint32_t call = 1 + random_below(&random, stride); call <= calls;
             call += stride, tried++)
            failed += run_with_fault(sweep, step, call);
        assert_true(failed > failed_before);
        all += calls;
    }
    print_message("%s: at %" PRIu64 " of %" PRIu64 " calls; %" PRIu64
                  " commands failed clearly, and the others succeeded\n",
                  sweep->name, tried, all, failed);
}
