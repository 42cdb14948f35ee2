/* Files that are cut short, emptied, foreign, or changed in LMDB's own pages. */
#include "tests/faults/support/harness.h"

#include "db/storage/child.h"

#include <fcntl.h>
#include <limits.h>

enum { PAGE = 4096 };

static char path[PATH_MAX];
static buffer original;
static uint64_t digest;

/* Several commits, so that the file has free pages and a list of them. */
static int make_original(void **state)
{
    snprintf(path, sizeof path, "%s", scratch_path("damaged.db"));
    pvdb *const db = store_make("original.db", &(pvdb_settings){.frame = PVDB_FRAME_NONE}, 30, 1);
    assert_ok(add_one(db, "later"));
    assert_ok(add_one(db, "last"));
    digest = store_digest(db);
    pvdb_close(db);
    assert_ok(buffer_read_file(&original, scratch_path("original.db"), SIZE_MAX));
    return 0;
}

static void assert_refused_and_untouched(span contents, const char *words)
{
    pvdb *db;
    buffer after = {0};
    write_file(path, contents);
    assert_fails(pvdb_open(&db, path, PVDB_OPEN_CREATE, NULL), PVDB_DAMAGED, words);
    assert_fails(pvdb_compact(path), PVDB_DAMAGED, words);
    assert_problem(path, words);
    assert_ok(buffer_read_file(&after, path, SIZE_MAX));
    assert_true(span_equal(buffer_span(&after), contents));
    buffer_free(&after);
}

static void empty_and_foreign_files_are_never_taken_for_new(void **state)
{
    static const uint8_t zeros[3 * PAGE];
    pvdb *db;
    assert_refused_and_untouched((span){0}, "empty");
    assert_refused_and_untouched((span){(const uint8_t *)"name,label\n", 11}, "not a pivotdb");
    assert_refused_and_untouched((span){zeros, sizeof zeros}, "not a pivotdb");
    assert_int_equal(access(scratch_path("damaged.db-lock"), F_OK), -1);
    assert_fails(pvdb_open(&db, scratch_path("."), PVDB_OPEN_CREATE, NULL), PVDB_DAMAGED, "folder");
    assert_int_equal(mkfifo(scratch_path("fifo"), 0600), 0);
    assert_fails(pvdb_open(&db, scratch_path("fifo"), PVDB_OPEN_READ, NULL), PVDB_DAMAGED,
                 "special");

    MDB_env *other;
    buffer bytes = {0};
    assert_int_equal(mdb_env_create(&other), 0);
    assert_int_equal(mdb_env_open(other, scratch_path("other.mdb"), MDB_NOSUBDIR, 0600), 0);
    mdb_env_close(other);
    assert_ok(buffer_read_file(&bytes, scratch_path("other.mdb"), SIZE_MAX));
    assert_refused_and_untouched(buffer_span(&bytes), "not a pivotdb");
    buffer_free(&bytes);
}

static void a_newer_format_says_so(void **state)
{
    write_file(path, buffer_span(&original));
    pvdb *db = store_open(path, PVDB_OPEN_WRITE);
    store_change_record(db, (record_change){TABLE_META, 0, 0, 1, false});
    pvdb_close(db);
    assert_fails(pvdb_open(&db, path, PVDB_OPEN_READ, NULL), PVDB_INCOMPATIBLE, "has format 3");
}

static void a_file_of_lmdb_1_says_so(void **state)
{
    pvdb *db;
    buffer moved = {0};
    buffer_put_u64(&moved, 0);
    buffer_put(&moved, original.data, original.size - moved.size);
    write_file(path, buffer_span(&moved));
    assert_fails(pvdb_open(&db, path, PVDB_OPEN_CREATE, NULL), PVDB_INCOMPATIBLE, "LMDB 1.0");
    buffer_free(&moved);
}

static void a_cut_file_is_reported_on_opening(void **state)
{
    uint32_t refused = 0, cuts = 0;
    const size_t step = quick_or_long(12 * PAGE + 512, 512);
    for (size_t size = original.size - 1; size < original.size; size -= step, cuts++) {
        pvdb *db;
        write_file(path, (span){original.data, size});
        const status result = pvdb_open(&db, path, PVDB_OPEN_CREATE, NULL);
        if (result == PVDB_OK) /* only free pages were lost */
            assert_int_equal(store_digest(db), digest);
        else
            assert_fails(result, PVDB_DAMAGED, "cut short");
        refused += result != PVDB_OK;
        pvdb_close(db);
    }
    assert_true(refused > cuts * 9 / 10);
    print_message("cut files: %u reported, and %u that lost free pages alone opened whole\n",
                  refused, cuts - refused);
}

static void a_file_cut_while_open_is_reported_by_the_next_transaction(void **state)
{
    write_file(path, buffer_span(&original));
    pvdb *const db = store_open(path, PVDB_OPEN_WRITE);
    pvdb_txn *txn;
    assert_int_equal(truncate(path, 0), 0);
    assert_fails(pvdb_read_begin(&txn, db), PVDB_DAMAGED, "cut short");
    assert_fails(pvdb_write_begin(&txn, db), PVDB_DAMAGED, "cut short");
    assert_fails(pvdb_backup(db, scratch_path("backup.db")), PVDB_DAMAGED, "cut short");
    pvdb_close(db);
}

/* Commits pages that are taken and freed again. Without `extend`, as a writer does that is killed
 * right after its commit. */
static void waste_pages(pvdb *db, size_t size, bool extend)
{
    const span key = {(const uint8_t *)"waste", 5};
    pvdb_txn *const txn = begin_writing(db);
    assert_ok(table_put(txn, TABLE_SOURCES, key, (span){original.data, size}));
    assert_ok(table_delete(txn, TABLE_SOURCES, key));
    if (extend) {
        assert_ok(pvdb_txn_commit(txn));
        return;
    }
    assert_int_equal(mdb_txn_commit(txn->lmdb), 0);
    txn->lmdb = NULL;
    db->shared->writer = 0;
    db->shared->map_is_writers = false;
    locks_end_turn(&db->shared->locks, true);
    locks_release_writer(&db->shared->locks);
    pvdb_txn_end(txn);
}

static bool lacks_pages(pvdb *db)
{
    MDB_envinfo last;
    assert_int_equal(mdb_env_info(db->shared->lmdb, &last), 0);
    return (size_t)file_length(path) / PAGE <= last.me_last_pgno;
}

static void a_healthy_file_may_be_short(void **state)
{
    for (uint32_t extend = 0; extend < 2; extend++) {
        uint32_t short_files = 0;
        write_file(path, buffer_span(&original));
        for (size_t round = 1; round <= 6; round++) {
            pvdb *const db = store_open(path, PVDB_OPEN_WRITE);
            assert_int_equal(store_digest(db), digest);
            waste_pages(db, original.size * round / 6, extend);
            short_files += lacks_pages(db);
            pvdb_close(db);
        }
        assert_int_equal(short_files == 0, extend);
        assert_sound(path);
        assert_int_equal(store_digest_at(path), digest);
    }
}

static bool is_reported(void)
{
    const status result = pvdb_check(NULL, path, &(pvdb_check_options){.work.threads = 1});
    if (result == PVDB_DAMAGED || result == PVDB_INCOMPATIBLE)
        return true;
    assert_ok(result);
    assert_int_equal(store_digest_at(path), digest);
    assert_ok(pvdb_compact(path));
    assert_int_equal(store_digest_at(path), digest);
    return false;
}

/* A third of the changes go anywhere, a third to the heads of pages, and a third wipe a sector. */
static void changed_pages_are_reported_or_harmless(void **state)
{
    const uint32_t rounds = quick_or_long(45, 3000);
    uint32_t reported = 0;
    uint64_t random = 1;
    buffer changed = {0};
    for (uint32_t round = 0; round < rounds; round++) {
        changed.size = 0;
        buffer_put(&changed, original.data, original.size);
        const size_t page = random_below(&random, (uint32_t)(original.size / PAGE));
        const size_t at = page * PAGE + random_below(&random, round % 3 == 1 ? 32 : PAGE);
        if (round % 3 == 2)
            memset(changed.data + at / 512 * 512, 0, 512);
        else
            changed.data[at] ^= (uint8_t)(1 + random_below(&random, 255));
        write_file(path, buffer_span(&changed));
        reported += is_reported();
    }
    buffer_free(&changed);
    assert_true(reported > rounds / 5);
    print_message("changed pages: %u reported, and %u that leave all data as it was\n", reported,
                  rounds - reported);
}

static void wild_offsets_in_a_page_are_a_finding(void **state)
{
    write_file(path, buffer_span(&original));
    const uint8_t *const name = memmem(original.data, original.size, "photo-29\x1e", 9);
    assert_non_null(name);
    /* Every copy of the page of names keeps its first bytes, and gets wild offsets to its keys. */
    const int file = open(path, O_WRONLY);
    uint8_t wild[64];
    memset(wild, 0xFE, sizeof wild);
    for (size_t page = 0; page < original.size; page += PAGE)
        if (memmem(original.data + page, PAGE, name, 9))
            assert_int_equal(pwrite(file, wild, sizeof wild, (off_t)page + 12), sizeof wild);
    close(file);
    assert_problem(path, "LMDB's own pages are damaged, in the table 'names'");
}

static status crash(const child *self, void *context)
{
    return raise(*(const int *)context);
}

static status spin(const child *self, void *context)
{
    for (volatile uint64_t turns = 0;; turns++)
        ;
    return STATUS_OK;
}

static void the_child_may_crash_or_loop(void **state)
{
    assert_fails(child_run(crash, NULL, &(int){SIGSEGV}), CHILD_CRASHED, "crashes");
    assert_fails(child_run(crash, NULL, &(int){SIGBUS}), CHILD_CRASHED, "crashes");
    assert_fails(child_run(crash, NULL, &(int){SIGKILL}), PVDB_SYSTEM, "killed");
    if (quick_or_long(false, true))
        assert_fails(child_run(spin, NULL, NULL), CHILD_CRASHED, "does not end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_and_foreign_files_are_never_taken_for_new),
        cmocka_unit_test(a_newer_format_says_so),
        cmocka_unit_test(a_file_of_lmdb_1_says_so),
        cmocka_unit_test(a_cut_file_is_reported_on_opening),
        cmocka_unit_test(a_file_cut_while_open_is_reported_by_the_next_transaction),
        cmocka_unit_test(a_healthy_file_may_be_short),
        cmocka_unit_test(changed_pages_are_reported_or_harmless),
        cmocka_unit_test(wild_offsets_in_a_page_are_a_finding),
        cmocka_unit_test(the_child_may_crash_or_loop),
    };
    return cmocka_run_group_tests(tests, make_original, NULL);
}
