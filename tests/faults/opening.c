/* Opening in awkward circumstances: twice, across a fork, without permission or address space, and
 * with files that are replaced or compacted meanwhile. */
#include "tests/faults/support/harness.h"

#include <fcntl.h>
#include <sys/resource.h>

/* Tests use short paths in a folder that the ordinary user can enter. */
static int enter_scratch(void **state)
{
    return chdir(scratch_path(".")) || chmod(".", 0755);
}

static pvdb *make(const char *path)
{
    pvdb *const db = store_open(path, PVDB_OPEN_NEW);
    assert_ok(add_one(db, "first"));
    return db;
}

/* Another process rewrites the database often enough to reuse every page that it may. */
static void assert_snapshot_is_protected(pvdb_txn *snapshot, const char *path)
{
    const pid_t child = spawn();
    if (child == 0) {
        pvdb *const db = store_open(path, PVDB_OPEN_WRITE);
        for (uint32_t round = 0; round < 5; round++)
            assert_ok(pvdb_reindex(db, &(pvdb_settings){.descriptors = "ehd"}, NULL));
        _exit(0);
    }
    assert_succeeds(child);
    pvdb_description *query;
    assert_ok(pvdb_description_load(&query, snapshot, "first"));
    assert_ok(store_search_all_ways(snapshot, query));
    pvdb_description_free(query);
    pvdb_txn_end(snapshot);
}

static void closing_a_second_handle_leaves_the_first_its_locks(void **state)
{
    pvdb *const db = make("twice.db");
    assert_int_equal(symlink("twice.db", "link.db"), 0);
    pvdb *const again = store_open("link.db", PVDB_OPEN_WRITE);
    pvdb_txn *const snapshot = begin_reading(db), *const writing = begin_writing(db), *second;
    assert_fails(pvdb_write_begin(&second, again), PVDB_BUSY, "open already");
    pvdb_txn_end(writing);
    pvdb_close(again);
    assert_snapshot_is_protected(snapshot, "link.db");
    pvdb_close(db);
}

static void reading_the_lock_file_loses_no_lock(void **state)
{
    pvdb *const db = make("walked.db");
    pvdb_txn *const snapshot = begin_reading(db);
    pvdb_file_type type;
    assert_ok(pvdb_file_identify(&type, NULL, "walked.db"));
    assert_ok(pvdb_file_identify(&type, NULL, "walked.db-lock"));
    assert_snapshot_is_protected(snapshot, "walked.db");
    pvdb_close(db);
}

static void a_forked_child_is_told_to_open_again_and_harms_nothing(void **state)
{
    pvdb *const db = make("forked.db");
    pvdb_txn *const snapshot = begin_reading(db), *const writing = begin_writing(db);
    assert_ok(pvdb_object_remove(writing, "first"));
    const pid_t child = spawn();
    if (child == 0) {
        pvdb *const own = store_open("forked.db", PVDB_OPEN_READ);
        pvdb_txn *txn;
        pvdb_object *object;
        assert_fails(pvdb_read_begin(&txn, db), PVDB_INVALID, "fork");
        assert_fails(pvdb_object_get(&object, snapshot, "first"), PVDB_INVALID, "fork");
        assert_fails(pvdb_backup(db, "never.db"), PVDB_INVALID, "fork");
        assert_fails(pvdb_txn_commit(writing), PVDB_INVALID, "fork");
        pvdb_txn_end(snapshot);
        pvdb_close(db);
        assert_int_equal(count_objects(own), 1);
        pvdb_close(own);
        _exit(0);
    }
    assert_succeeds(child);
    assert_ok(pvdb_txn_commit(writing));
    assert_snapshot_is_protected(snapshot, "forked.db");
    pvdb_close(db);
}

static void a_child_that_outlives_a_killed_writer_holds_no_lock(void **state)
{
    int alive[2];
    atomic_uint *const started = shared_memory(sizeof *started);
    pvdb_close(make("orphan.db"));
    assert_int_equal(pipe(alive), 0);
    const pid_t writer = spawn();
    if (writer == 0) {
        begin_writing(store_open("orphan.db", PVDB_OPEN_WRITE));
        close(alive[1]);
        if (fork() == 0) {
            ++*started;
            _exit((int)read(alive[0], &(char){0}, 1));
        }
        await_flag(started, 1);
        raise(SIGKILL);
    }
    assert_true(was_killed(writer));
    assert_ok(pvdb_compact("orphan.db"));
    pvdb *const db = store_open("orphan.db", PVDB_OPEN_WRITE);
    assert_ok(add_one(db, "second"));
    pvdb_close(db);
    close(alive[0]);
    close(alive[1]);
}

static void assert_readable_only(const char *path, const char *words)
{
    const pid_t child = spawn();
    if (child == 0) {
        pvdb *db;
        become_ordinary_user();
        assert_fails(pvdb_open(&db, path, PVDB_OPEN_WRITE, NULL), PVDB_SYSTEM, words);
        assert_fails(pvdb_compact(path), PVDB_SYSTEM, words);
        assert_int_equal(count_objects(store_open(path, PVDB_OPEN_READ)), 1);
        assert_sound(path);
        _exit(0);
    }
    assert_succeeds(child);
}

static void reading_needs_no_permission_to_write(void **state)
{
    assert_int_equal(mkdir("shelf", 0777), 0);
    pvdb_close(make("shelf/a.db"));
    assert_false(chmod("shelf/a.db", 0444) || chmod("shelf/a.db-lock", 0666));
    assert_readable_only("shelf/a.db", "a.db: Permission denied");
    assert_false(chmod("shelf/a.db", 0666) || chmod("shelf/a.db-lock", 0444));
    assert_readable_only("shelf/a.db", "a.db-lock: Permission denied");
    assert_false(unlink("shelf/a.db-lock") || chmod("shelf", 0555));
    assert_readable_only("shelf/a.db", "a.db-lock: Permission denied");
    assert_false(chmod("shelf/a.db", 0444) || chmod("shelf", 0777));
    assert_readable_only("shelf/a.db", "a.db: Permission denied");
    assert_int_equal(access("shelf/a.db-lock", F_OK), -1);
}

static void a_writer_waits_for_a_reader_without_the_lock_file(void **state)
{
    enum { READING = 1, WRITING, WRITTEN };
    atomic_uint *const stage = shared_memory(sizeof *stage);
    pvdb *const db = make("turns.db");
    assert_false(chmod("turns.db", 0644) || chmod("turns.db-lock", 0));
    const pid_t child = spawn();
    if (child == 0) {
        become_ordinary_user();
        pvdb *const own = store_open("turns.db", PVDB_OPEN_READ);
        pvdb_txn *const snapshot = begin_reading(own);
        *stage = READING;
        await_flag(stage, WRITING);
        usleep(200000);
        assert_int_equal(count_objects(own), 1);
        pvdb_txn_end(snapshot);
        await_flag(stage, WRITTEN);
        assert_int_equal(count_objects(own), 2);
        _exit(0);
    }
    await_flag(stage, READING);
    *stage = WRITING;
    assert_ok(add_one(db, "second"));
    *stage = WRITTEN;
    assert_succeeds(child);
    pvdb_close(db);
}

static void a_limit_on_address_space_is_lived_with(void **state)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    print_message("skipped: sanitizers need the whole address space\n");
    skip();
#endif
    const pid_t child = spawn();
    if (child == 0) {
        pvdb *db;
        assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){200 << 20, 200 << 20}), 0);
        pvdb *const first = make("small-1.db"), *const second = make("small-2.db");
        assert_sound("small-1.db");
        pvdb_close(first);
        pvdb_close(second);
        assert_int_equal(truncate("small-1.db", 1 << 30), 0);
        assert_fails(pvdb_open(&db, "small-1.db", PVDB_OPEN_READ, NULL), PVDB_NO_MEMORY,
                     "address space");
        _exit(0);
    }
    assert_succeeds(child);
}

static void a_handle_follows_a_file_that_another_process_makes_much_larger(void **state)
{
    static const uint8_t large[12 << 20];
    const span key = {large, 1};
    pvdb_close(make("grown.db"));
    pvdb *const db = store_open("grown.db", PVDB_OPEN_WRITE);
    pvdb_txn *const old = begin_reading(db);
    const pid_t child = spawn();
    if (child == 0) {
        pvdb_txn *const txn = begin_writing(store_open("grown.db", PVDB_OPEN_WRITE));
        assert_ok(table_put(txn, TABLE_FOLDERS, key, (span){large, sizeof large}));
        assert_ok(pvdb_txn_commit(txn));
        _exit(0);
    }
    assert_succeeds(child);
    pvdb_txn *const new = begin_reading(db);
    span value;
    assert_ok(table_require(&value, new, TABLE_FOLDERS, key));
    assert_int_equal(value.size, sizeof large);
    pvdb_txn_end(new);
    assert_ok(add_one(db, "second"));
    assert_snapshot_is_protected(old, "grown.db");
    pvdb_close(db);
}

static void *do_nothing(void *argument)
{
    return argument;
}

static void a_thousand_open_databases_leave_address_space(void **state)
{
    enum { COUNT = 1000, FILES_EACH = 5 };
    static pvdb *all[COUNT];
    struct rlimit files;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = MAX(files.rlim_cur, COUNT * FILES_EACH + 100);
    if (setrlimit(RLIMIT_NOFILE, &files) != 0) {
        print_message("skipped: the limit on open files is too low\n");
        skip();
    }
    pvdb_close(store_open("empty.db", PVDB_OPEN_NEW));
    for (uint32_t index = 0; index < COUNT; index++) {
        char path[32];
        snprintf(path, sizeof path, "many-%u.db", index);
        copy_file(path, "empty.db");
        all[index] = store_open(path, PVDB_OPEN_WRITE);
        pvdb_txn_end(begin_writing(all[index]));
    }
    size_t reserved = 0;
    for (uint32_t index = 0; index < COUNT; index++)
        reserved += all[index]->shared->lmdb_size;
    assert_in_range(reserved, 0, (size_t)1 << 45);
    assert_in_range(all[COUNT - 1]->shared->lmdb_size, 1 << 30, SIZE_MAX);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, do_nothing, NULL), 0);
    pthread_join(thread, NULL);
    assert_ok(add_one(all[COUNT - 1], "last"));
    for (uint32_t index = 0; index < COUNT; index++)
        pvdb_close(all[index]);
}

static bool give_up_soon(void *context, uint64_t done, uint64_t total)
{
    return ++*(uint32_t *)context % 4 != 0;
}

static void waiting_for_another_process_can_be_cancelled(void **state)
{
    enum { WRITING = 1, DONE };
    atomic_uint *const stage = shared_memory(sizeof *stage);
    pvdb_close(make("held.db"));
    const pid_t child = spawn();
    if (child == 0) {
        begin_writing(store_open("held.db", PVDB_OPEN_WRITE));
        *stage = WRITING;
        await_flag(stage, DONE);
        _exit(0);
    }
    await_flag(stage, WRITING);
    uint32_t calls = 0;
    const pvdb_work work = {1, give_up_soon, &calls};
    pvdb *db = store_open("held.db", PVDB_OPEN_WRITE);
    pvdb_txn *txn;
    thing_pictures pictures;
    thing_paint(&pictures, (thing){5, 0, 1});
    assert_fails(pvdb_write_begin_with(&txn, db, &work), PVDB_CANCELLED, "waiting");
    assert_fails(pvdb_reindex(db, NULL, &(pvdb_reindex_options){.work = work}), PVDB_CANCELLED,
                 "waiting");
    assert_fails(pvdb_add_many(db, &(pvdb_addition){.name = "second", pictures.inputs, 1}, 1,
                               &(pvdb_bulk_options){.work = work}),
                 PVDB_CANCELLED, "cancelled");
    assert_int_equal(chmod("held.db-lock", 0), 0);
    const pid_t reader = spawn();
    if (reader == 0) {
        become_ordinary_user();
        assert_fails(pvdb_open_with(&db, "held.db", PVDB_OPEN_READ, NULL, &work), PVDB_CANCELLED,
                     "waiting");
        _exit(0);
    }
    assert_succeeds(reader);
    *stage = DONE;
    assert_succeeds(child);
    assert_ok(add_one(db, "second"));
    pvdb_close(db);
}

static void assert_busy_elsewhere(const char *path, const char *words)
{
    const pid_t child = spawn();
    if (child == 0) {
        pvdb *db;
        assert_fails(pvdb_open(&db, path, PVDB_OPEN_WRITE, NULL), PVDB_BUSY, words);
        _exit(0);
    }
    assert_succeeds(child);
}

static void a_lock_file_serves_one_database(void **state)
{
    pvdb *const old = make("replaced.db"), *db = make("other.db");
    pvdb_txn *txn;
    assert_ok(add_one(db, "second"));
    pvdb_close(db);
    assert_int_equal(rename("other.db", "replaced.db"), 0);
    assert_busy_elsewhere("replaced.db", "had this name before");
    assert_fails(pvdb_open(&db, "replaced.db", PVDB_OPEN_READ, NULL), PVDB_BUSY, "had this name");
    assert_fails(pvdb_write_begin(&txn, old), PVDB_NOT_FOUND, "deleted or replaced");
    assert_int_equal(count_objects(old), 1);
    pvdb_close(old);
    db = store_open("replaced.db", PVDB_OPEN_WRITE);
    assert_int_equal(count_objects(db), 2);

    assert_int_equal(link("replaced.db", "hard.db"), 0);
    assert_busy_elsewhere("hard.db", "under another name");
    assert_int_equal(unlink("replaced.db-lock"), 0);
    assert_busy_elsewhere("replaced.db", "since been deleted");
    pvdb_close(db);
    assert_fails(pvdb_compact("replaced.db"), PVDB_BUSY, "hard links");
    write_file("replaced.db-lock", (span){(const uint8_t *)"rubbish", 7});
    assert_sound("replaced.db");
}

static void compacting_needs_the_database_alone_and_keeps_its_permissions(void **state)
{
    pvdb *const db = store_make("loose.db", NULL, 20, 0);
    assert_ok(pvdb_reindex(db, NULL, NULL));
    const uint64_t digest = store_digest(db);
    assert_fails(pvdb_compact("loose.db"), PVDB_BUSY, "this process");
    const pid_t child = spawn();
    if (child == 0) {
        assert_fails(pvdb_compact("loose.db"), PVDB_BUSY, "another process");
        _exit(0);
    }
    assert_succeeds(child);
    pvdb_close(db);
    struct stat before, after;
    assert_false(chmod("loose.db", 0660) || symlink("loose.db", "via.db"));
    assert_false(geteuid() == 0 && chown("loose.db", 1234, 5678));
    assert_int_equal(stat("loose.db", &before), 0);
    assert_ok(pvdb_compact("via.db"));
    assert_int_equal(stat("loose.db", &after), 0);
    assert_true(after.st_mode == before.st_mode && after.st_uid == before.st_uid &&
                after.st_gid == before.st_gid && after.st_size < before.st_size * 3 / 4);
    assert_int_equal(store_digest_at("via.db"), digest);
}

static void processes_that_create_at_once_share_one_database(void **state)
{
    pid_t children[6];
    atomic_uint *const ready = shared_memory(sizeof *ready);
    for (size_t index = 0; index < COUNT_OF(children); index++) {
        children[index] = spawn();
        if (children[index] == 0) {
            ++*ready;
            await_flag(ready, COUNT_OF(children));
            assert_ok(add_one(store_open("race.db", PVDB_OPEN_CREATE), (char[2]){'a' + index}));
            _exit(0);
        }
    }
    for (size_t index = 0; index < COUNT_OF(children); index++)
        assert_succeeds(children[index]);
    pvdb *const db = store_open("race.db", PVDB_OPEN_READ);
    assert_int_equal(count_objects(db), COUNT_OF(children));
    assert_false(has_leftover("race.db"));
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_a_second_handle_leaves_the_first_its_locks),
        cmocka_unit_test(reading_the_lock_file_loses_no_lock),
        cmocka_unit_test(a_forked_child_is_told_to_open_again_and_harms_nothing),
        cmocka_unit_test(a_child_that_outlives_a_killed_writer_holds_no_lock),
        cmocka_unit_test(reading_needs_no_permission_to_write),
        cmocka_unit_test(a_writer_waits_for_a_reader_without_the_lock_file),
        cmocka_unit_test(a_limit_on_address_space_is_lived_with),
        cmocka_unit_test(a_handle_follows_a_file_that_another_process_makes_much_larger),
        cmocka_unit_test(a_thousand_open_databases_leave_address_space),
        cmocka_unit_test(waiting_for_another_process_can_be_cancelled),
        cmocka_unit_test(a_lock_file_serves_one_database),
        cmocka_unit_test(compacting_needs_the_database_alone_and_keeps_its_permissions),
        cmocka_unit_test(processes_that_create_at_once_share_one_database),
    };
    umask(022);
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
