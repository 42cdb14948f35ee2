/* A sync is killed at each of its writes, or fails at an allocation. Run again, it must leave what
 * an undisturbed one does, with the same labels. */
#include "descriptors/image/image.h"
#include "tests/faults/support/harness.h"
#include "tests/faults/support/inject.h"

#include <limits.h>
#include <sys/stat.h>

static char folder[PATH_MAX], before[PATH_MAX], working[PATH_MAX], sheet[PATH_MAX];

static void write_thing(const char *name, thing which)
{
    static thing_pictures pictures;
    thing_paint(&pictures, which);
    mkdir(scratch_path("in/%s", name), 0777);
    for (uint32_t view = 0; view < which.count; view++) {
        buffer file = {0};
        image picture;
        assert_ok(image_from_raster(&picture,
                                    &(raster){pictures.bytes[view], THING_SIDE, THING_SIDE, 3, 0}));
        assert_ok(image_encode_png(&file, &picture));
        write_file(scratch_path("in/%s/%u.png", name, which.first + view), buffer_span(&file));
        image_free(&picture);
        buffer_free(&file);
    }
}

static void move(const char *from, const char *to)
{
    assert_int_equal(rename(scratch_path("%s", from), scratch_path("%s", to)), 0);
}

/* Gives the first failure, of the call or of a step. */
static status sync_folder(pvdb *db, const char *labels)
{
    pvdb_sync_report *report;
    const pvdb_sync_options options = {
        .collect = {.labels = labels, .metadata_csv = sheet, .work.threads = 1}};
    status result = pvdb_sync(&report, db, folder, &options);
    for (size_t index = 0; report && index < report->count; index++)
        result = report->steps[index].action == PVDB_SYNC_FAILED ? STATUS_BAD_INPUT : result;
    result = report && report->found->errors ? STATUS_BAD_INPUT : result;
    pvdb_sync_report_free(report);
    return result;
}

static int prepare(void **state)
{
    static const char rows[] = "name,label\na,A\nb,B\nc,C\nd,D\ne,E\nf,F\nnew,N\n";
    snprintf(folder, PATH_MAX, "%s", scratch_path("in"));
    snprintf(before, PATH_MAX, "%s", scratch_path("before"));
    snprintf(working, PATH_MAX, "%s", scratch_path("working"));
    snprintf(sheet, PATH_MAX, "%s", scratch_path("sheet.csv"));
    write_file(sheet, (span){(const uint8_t *)rows, sizeof rows - 1});
    mkdir(folder, 0777);
    for (char name[] = "a"; *name <= 'f'; ++*name)
        write_thing(name, (thing){(uint64_t)*name, 0, 3});
    pvdb *const db = thing_database("before", &(pvdb_settings){.descriptors = "cld"});
    assert_ok(sync_folder(db, sheet));
    pvdb_close(db);

    move("in/a", "in/swap");
    move("in/b", "in/a");
    move("in/swap", "in/b");
    move("in/c", "deleted");
    move("in/d", "in/moved");
    write_thing("moved", (thing){'d', 3, 1});
    write_thing("e", (thing){'e', 3, 1});
    write_thing("new", (thing){1, 0, 2});
    usleep(50000); /* so that every run finds the files old enough to stamp */
    return 0;
}

/* Gives how many calls the fault could have hit. */
static uint64_t sync_with_fault(status *result, fault kind, uint64_t call)
{
    pvdb *const db = store_open(working, PVDB_OPEN_WRITE);
    fault_arm(kind, call);
    *result = sync_folder(db, NULL);
    const uint64_t calls = fault_disarm();
    pvdb_close(db);
    return calls;
}

static void sweep(fault kind, uint64_t most)
{
    status result;
    copy_file(working, before);
    const uint64_t calls = sync_with_fault(&result, kind, UINT64_MAX);
    assert_ok(result);
    const uint64_t expected = store_digest_at(working);
    assert_int_not_equal(expected, store_digest_at(before));
    uint64_t stopped = 0, tried = 0;
    for (uint64_t call = 1; call <= calls; call += calls / most + 1, tried++) {
        copy_file(working, before);
        const pid_t child = kind == FAULT_KILL ? spawn() : 0;
        if (child == 0)
            sync_with_fault(&result, kind, call);
        if (child == 0 && kind == FAULT_KILL)
            _exit(0);
        stopped += child ? was_killed(child) : result != STATUS_OK;
        sync_with_fault(&result, FAULT_NONE, 0);
        assert_ok(result);
        assert_int_equal(store_digest_at(working), expected);
    }
    assert_true(2 * stopped > tried);
    print_message("sync: stopped at %u of %u calls tried\n", (unsigned)stopped, (unsigned)tried);
}

static void a_killed_sync_is_finished_by_the_next(void **state)
{
    sweep(FAULT_KILL, quick_or_long(12, UINT32_MAX));
}

static void a_failed_allocation_loses_nothing(void **state)
{
    sweep(FAULT_ALLOCATION, quick_or_long(24, UINT32_MAX));
}

typedef struct {
    pvdb *db;
    uint64_t calls, due;
    pvdb_content_id written;
} intruder;

static pvdb_content_id content_of_e(pvdb_txn *txn)
{
    pvdb_object *object;
    assert_ok(pvdb_object_get(&object, txn, "e"));
    const pvdb_content_id content = object->content;
    pvdb_object_free(object);
    return content;
}

static bool replace_when_due(void *context, uint64_t done, uint64_t total)
{
    intruder *const self = context;
    if (self->calls++ != self->due)
        return true;
    pvdb_description *const other = thing_describe(self->db, (thing){77, 0, 2});
    const pvdb_add_options options = {PVDB_ADD_REPLACE, .attributes.folder = ""};
    pvdb_txn *const txn = begin_writing(self->db);
    assert_ok(pvdb_object_add(NULL, txn, "e", other, &options));
    self->written = content_of_e(txn);
    assert_ok(pvdb_txn_commit(txn));
    pvdb_description_free(other);
    return true;
}

/* The files of "e" have changed, and at some moment of the sync another writer takes that name. */
static void what_another_writer_stores_meanwhile_is_kept(void **state)
{
    for (uint64_t due = 0;; due++) {
        copy_file(working, before);
        intruder other = {store_open(working, PVDB_OPEN_WRITE), .due = due};
        pvdb_sync_report *report;
        const pvdb_sync_options options = {.collect.work = {1, replace_when_due, &other}};
        assert_ok(pvdb_sync(&report, other.db, folder, &options));
        pvdb_sync_report_free(report);
        pvdb_txn *const txn = begin_reading(other.db);
        const pvdb_content_id now = content_of_e(txn);
        pvdb_txn_end(txn);
        pvdb_close(other.db);
        if (other.calls <= due) {
            assert_true(due > 0);
            return;
        }
        assert_memory_equal(&now, &other.written, sizeof now);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_sync_is_finished_by_the_next),
        cmocka_unit_test(a_failed_allocation_loses_nothing),
        cmocka_unit_test(what_another_writer_stores_meanwhile_is_kept)};
    return cmocka_run_group_tests(tests, prepare, NULL);
}
