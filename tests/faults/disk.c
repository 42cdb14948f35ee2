/* Writes that fail: by injection at each call in turn, at a real limit, and on a real full disk. */
#include "tests/faults/support/script.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

static void a_failed_write_or_sync_is_a_clear_error(void **state)
{
    script_sweep(&(fault_sweep){FAULT_IO,
                                "failed writes and syncs",
                                quick_or_long(4, UINT32_MAX),
                                PVDB_SYSTEM,
                                {"Input/output error"}});
}

/* The disk is not really full here, so a torn write cannot be told from a failed one. */
static void running_out_of_space_is_a_clear_error(void **state)
{
    script_sweep(&(fault_sweep){FAULT_FULL_DISK,
                                "full disks",
                                quick_or_long(4, UINT32_MAX),
                                PVDB_SYSTEM,
                                {"No space left", "Input/output error"}});
}

/* Gives the number of objects then. */
static uint64_t add_until_it_fails(pvdb *db, status code, const char *words)
{
    for (uint64_t count = count_objects(db);; count++) {
        char name[32];
        snprintf(name, sizeof name, "%c-%lu", (char)('a' + count % 26), count);
        const status result = add_one(db, name);
        if (result == STATUS_OK)
            continue;
        assert_fails(result, code, words);
        assert_int_equal(count_objects(db), count);
        return count;
    }
}

static void limit_file_size(rlim_t size)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = MIN(size, limit.rlim_max);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void the_same_handle_works_again_above_a_limit_on_file_size(void **state)
{
    const char *const path = scratch_path("limited.db");
    const pid_t child = spawn();
    if (child == 0) {
        pvdb *const db = store_open(path, PVDB_OPEN_NEW);
        signal(SIGXFSZ, SIG_IGN);
        for (uint32_t round = 0; round < quick_or_long(4, 40); round++) {
            limit_file_size((rlim_t)file_length(path) + 30001);
            const uint64_t count = add_until_it_fails(db, PVDB_SYSTEM, "File too large");
            limit_file_size(RLIM_INFINITY);
            assert_sound(path);
            char name[32];
            snprintf(name, sizeof name, "after-%u", round);
            assert_ok(add_one(db, name));
            assert_int_equal(count_objects(db), count + 1);
        }
        _exit(0);
    }
    assert_succeeds(child);
}

/* As under `ulimit -v`, only sooner. */
static void a_transaction_that_outgrows_the_map_fails_alone(void **state)
{
    static const uint8_t large[4 << 20];
    pvdb *const db = thing_database("mapped.db", NULL);
    db->shared->growth = 1;
    pvdb_txn *const snapshot = begin_reading(db), *const txn = begin_writing(db);
    assert_fails(table_put(txn, TABLE_FOLDERS, (span){large, 1}, (span){large, sizeof large}),
                 PVDB_LIMIT, "smaller steps");
    pvdb_txn_end(txn);
    /* Both maps are replaced on the way, under the open snapshot. */
    db->shared->growth = 3 * sizeof large;
    for (uint8_t key = 0; key < 4; key++) {
        pvdb_txn *const next = begin_writing(db);
        assert_ok(table_put(next, TABLE_FOLDERS, (span){&key, 1}, (span){large, sizeof large}));
        assert_ok(pvdb_txn_commit(next));
    }
    span totals_record;
    assert_ok(table_require(&totals_record, snapshot, TABLE_META, (span){(uint8_t *)"totals", 6}));
    pvdb_txn_end(snapshot);
    assert_ok(add_one(db, "after"));
    assert_int_equal(count_objects(db), 1);
    pvdb_close(db);
}

static void fill_disk(const char *path)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    while (write(file, (char[4096]){0}, 4096) > 0)
        ;
    assert_int_equal(errno, ENOSPC);
    close(file);
}

static void live_on_a_small_disk(void)
{
    write_file("spare", (span){(uint8_t[400000]){0}, 400000});
    pvdb *db = store_open("full.db", PVDB_OPEN_NEW), *other;
    const uint64_t count = add_until_it_fails(db, PVDB_SYSTEM, "No space left");
    assert_true(count > 0);
    fill_disk("spare");
    /* The snapshot keeps pages that are freed from being used again. */
    pvdb_txn *const snapshot = begin_reading(db);
    status result = PVDB_OK;
    for (uint32_t round = 0; round < 20 && result == PVDB_OK; round++)
        result = pvdb_reindex(db, NULL, NULL);
    assert_fails(result, PVDB_SYSTEM, "No space left");
    pvdb_txn_end(snapshot);
    assert_fails(pvdb_backup(db, "copy.db"), PVDB_SYSTEM, "No space left");
    assert_fails(pvdb_open(&other, "new.db", PVDB_OPEN_NEW, NULL), PVDB_SYSTEM, "No space left");
    pvdb_close(db);
    assert_fails(pvdb_compact("full.db"), PVDB_SYSTEM, "No space left");
    assert_false(has_leftover("full.db") || has_leftover("copy.db") || has_leftover("new.db"));

    /* Reading needs no room, not even for a lock file. */
    unlink("full.db-lock");
    fill_disk("spare");
    assert_sound("full.db");
    assert_fails(pvdb_open(&db, "full.db", PVDB_OPEN_WRITE, NULL), PVDB_SYSTEM, "No space left");
    unlink("spare");
    db = store_open("full.db", PVDB_OPEN_WRITE);
    assert_ok(add_one(db, "after"));
    assert_int_equal(count_objects(db), count + 1);
    assert_sound("full.db");
}

/* The mount is in a namespace of the child's own, and ends with it. */
static void a_real_full_disk_loses_nothing(void **state)
{
    const char *const folder = scratch_path("disk");
    bool *const mounted = shared_memory(sizeof *mounted);
    assert_int_equal(mkdir(folder, 0700), 0);
    const pid_t child = spawn();
    if (child == 0) {
        *mounted = unshare(CLONE_NEWNS) == 0 &&
                   mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) == 0 &&
                   mount("none", folder, "tmpfs", 0, "size=1m") == 0 && chdir(folder) == 0;
        if (*mounted)
            live_on_a_small_disk();
        _exit(0);
    }
    assert_succeeds(child);
    if (!*mounted) {
        print_message("skipped: no right to mount a small file system\n");
        skip();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_write_or_sync_is_a_clear_error),
        cmocka_unit_test(running_out_of_space_is_a_clear_error),
        cmocka_unit_test(the_same_handle_works_again_above_a_limit_on_file_size),
        cmocka_unit_test(a_transaction_that_outgrows_the_map_fails_alone),
        cmocka_unit_test(a_real_full_disk_loses_nothing),
    };
    return cmocka_run_group_tests(tests, script_learn, NULL);
}
