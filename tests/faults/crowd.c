/* Many processes on one database, some of them killed. */
#include "tests/faults/support/ledger.h"

#include <inttypes.h>
#include <limits.h>

enum { WRITERS = 4, MAX_READERS_STARTED = 200 };

typedef struct {
    atomic_uint stop, started, commits, answers, backups, compactions;
    atomic_ullong acknowledged; /* the highest commit */
} board;

static board *shared;
static char path[PATH_MAX];

static int start_afresh(void **state)
{
    static uint32_t made;
    shared = shared_memory(sizeof *shared);
    snprintf(path, sizeof path, "%s", scratch_path("%u.db", made++));
    ledger_create(path);
    return 0;
}

static void write_once(pvdb *db)
{
    const unsigned long long commit = ledger_advance(db);
    for (unsigned long long seen = shared->acknowledged;
         seen < commit && !atomic_compare_exchange_weak(&shared->acknowledged, &seen, commit);)
        ;
    shared->commits++;
}

/* Holds its snapshot while others commit, and sees the same before and after. */
static void read_once(pvdb *db)
{
    const uint64_t least = shared->acknowledged;
    pvdb_txn *const txn = begin_reading(db);
    const uint64_t counter = ledger_verify(txn, 1);
    usleep(quick_or_long(10000, 500000));
    assert_true(counter >= least && ledger_verify(txn, 1) == counter);
    pvdb_txn_end(txn);
    shared->answers++;
}

static void back_up_once(pvdb *db)
{
    const char *const copy = scratch_path("backup.db");
    const uint64_t least = shared->acknowledged;
    unlink(copy);
    assert_ok(pvdb_backup(db, copy));
    assert_sound(copy);
    assert_sound(path);
    pvdb *const restored = store_open(copy, PVDB_OPEN_READ);
    assert_true(ledger_read(restored) >= least);
    pvdb_close(restored);
    shared->backups++;
}

/* Closes the database after every `stay` jobs, and leaves it closed for a while. */
static pid_t start(void (*job)(pvdb *), uint32_t stay)
{
    const pid_t child = spawn();
    if (child != 0)
        return child;
    for (uint64_t random = shared->started++; !shared->stop; usleep(random_below(&random, 30000))) {
        pvdb *const db = store_open(path, job == write_once ? PVDB_OPEN_WRITE : PVDB_OPEN_READ);
        for (uint32_t done = 0; done < stay && !shared->stop; done++)
            job(db);
        pvdb_close(db);
    }
    _exit(0);
}

/* Every commit has a number of its own, so their count shows a lost one. */
static void assert_all_commits_are_there(uint64_t first, uint32_t unacknowledged)
{
    pvdb *const db = store_open(path, PVDB_OPEN_WRITE);
    assert_in_range(ledger_read(db) - first, shared->commits, shared->commits + unacknowledged);
    ledger_advance(db);
    pvdb_close(db);
    assert_sound(path);
}

static uint64_t current_commit(void)
{
    pvdb *const db = store_open(path, PVDB_OPEN_READ);
    const uint64_t commit = ledger_read(db);
    pvdb_close(db);
    return commit;
}

static void every_answer_is_of_one_commit(void **state)
{
    const uint32_t count = WRITERS + quick_or_long(20, MAX_READERS_STARTED);
    const uint32_t kills = quick_or_long(20, 500);
    const uint64_t first = current_commit();
    pid_t children[WRITERS + MAX_READERS_STARTED] = {0};
    for (uint32_t index = 0; index < count; index++)
        children[index] = start(index < WRITERS ? write_once : read_once, 50);
    const pid_t keeper = start(back_up_once, 1);
    await_flag(&shared->started, count);
    uint64_t random = 1;
    for (uint32_t round = 0; round < kills; round++) {
        const uint32_t index = random_below(&random, round % 2 ? WRITERS : count);
        await_flag(&shared->commits, shared->commits + 2); /* so no lock is stuck */
        usleep(random_below(&random, 3000));
        assert_true(children[index] > 0 && kill(children[index], SIGKILL) == 0);
        assert_true(was_killed(children[index]));
        children[index] = start(index < WRITERS ? write_once : read_once, 50);
    }
    await_flag(&shared->backups, 1);
    await_flag(&shared->answers, count);
    shared->stop = true;
    for (uint32_t index = 0; index < count; index++)
        assert_succeeds(children[index]);
    assert_succeeds(keeper);
    assert_all_commits_are_there(first, kills);
    print_message("%d writers and %u readers, %u killed: %u commits, %u snapshots and %u backups "
                  "verified\n",
                  WRITERS, count - WRITERS, kills, shared->commits, shared->answers,
                  shared->backups);
}

static void compacting_races_with_opening(void **state)
{
    const uint64_t first = current_commit();
    const pid_t children[] = {start(write_once, 1), start(write_once, 1)};
    const uint32_t wanted = quick_or_long(10, 300);
    uint32_t refusals = 0;
    while (shared->compactions < wanted || shared->commits < wanted || !refusals) {
        const status result = pvdb_compact(path);
        if (result != PVDB_OK)
            assert_fails(result, PVDB_BUSY, "another process");
        shared->compactions += result == PVDB_OK;
        refusals += result != PVDB_OK;
        usleep(3000);
    }
    shared->stop = true;
    assert_succeeds(children[0]);
    assert_succeeds(children[1]);
    assert_all_commits_are_there(first, 0);
    print_message("compactions among %u commits: %u done, %u refused\n", shared->commits,
                  shared->compactions, refusals);
}

static off_t growth_over_commits(pvdb *db)
{
    const off_t before = file_length(path);
    for (uint32_t round = 0; round < 30; round++)
        ledger_advance(db);
    return file_length(path) - before;
}

static void a_dead_reader_does_not_make_the_file_grow(void **state)
{
    pvdb *const db = store_open(path, PVDB_OPEN_WRITE);
    growth_over_commits(db);
    const pid_t child = spawn();
    if (child == 0) {
        begin_reading(store_open(path, PVDB_OPEN_READ));
        raise(SIGKILL);
    }
    assert_true(was_killed(child));
    const off_t beside_dead = growth_over_commits(db);
    pvdb_txn *const live = begin_reading(db);
    assert_true(beside_dead < growth_over_commits(db) / 10);
    pvdb_txn_end(live);
    pvdb_close(db);
}

static void dead_readers_give_up_their_slots(void **state)
{
    pvdb *const db = store_open(path, PVDB_OPEN_READ);
    const pid_t child = spawn();
    if (child == 0) {
        pvdb *const own = store_open(path, PVDB_OPEN_READ);
        pvdb_txn *txn;
        for (uint32_t slot = 0; slot < MAX_READERS; slot++)
            begin_reading(own);
        assert_fails(pvdb_read_begin(&txn, own), PVDB_BUSY, "snapshots are in use");
        raise(SIGKILL);
    }
    assert_true(was_killed(child));
    ledger_read(db);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_answer_is_of_one_commit, start_afresh),
        cmocka_unit_test_setup(compacting_races_with_opening, start_afresh),
        cmocka_unit_test_setup(a_dead_reader_does_not_make_the_file_grow, start_afresh),
        cmocka_unit_test_setup(dead_readers_give_up_their_slots, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
