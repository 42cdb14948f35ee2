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
static void a_database_that_outgrows_its_map_grows_on_when_opened_again(void **state)
{
    pvdb *db = thing_database("mapped.db", NULL);
    assert_int_equal(mdb_env_set_mapsize(db->shared->lmdb, 256 << 10), 0);
    const uint64_t count = add_until_it_fails(db, PVDB_LIMIT, "open it again");
    pvdb_close(db);
    db = store_open(scratch_path("mapped.db"), PVDB_OPEN_WRITE);
    assert_ok(add_one(db, "after"));
    assert_int_equal(count_objects(db), count + 1);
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
    assert_fails(pvdb_reindex(db, NULL, NULL), PVDB_SYSTEM, "No space left");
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
        cmocka_unit_test(a_database_that_outgrows_its_map_grows_on_when_opened_again),
        cmocka_unit_test(a_real_full_disk_loses_nothing),
    };
    return cmocka_run_group_tests(tests, script_learn, NULL);
}
