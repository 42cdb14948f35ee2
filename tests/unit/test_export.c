/* Exports: they carry everything, and nothing but a whole one is imported. */
#include "db/upkeep/stream.h"
#include "tests/support/stores.h"

#include <stdio.h>
#include <unistd.h>

static status import_bytes(const char *path, span bytes)
{
    const int file = file_of_bytes(bytes);
    const status result = pvdb_import(path, file, &(pvdb_work){.threads = 1});
    close(file);
    assert_true(result == PVDB_EXISTS || (access(path, F_OK) == 0) == (result == PVDB_OK));
    return result;
}

static void assert_same_object(pvdb_txn *before, pvdb_txn *after, const char *name)
{
    pvdb_object *a, *b;
    assert_ok(pvdb_object_get(&a, before, name));
    assert_ok(pvdb_object_get(&b, after, name));
    assert_string_equal(a->label, b->label);
    assert_string_equal(a->metadata, b->metadata);
    assert_string_equal(a->tags[a->tag_count - 1], b->tags[b->tag_count - 1]);
    assert_memory_equal(&a->content, &b->content, sizeof a->content);
    pvdb_object_free(a);
    pvdb_object_free(b);
}

static void an_import_holds_what_was_exported(void **state)
{
    static const pvdb_settings cases[] = {
        {.descriptors = "cld,gradient", .pivots = 3, .select = PVDB_SELECT_CSS},
        {.frame = PVDB_FRAME_NONE, .no_sources = true},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        pvdb *const db = store_make(index ? "bare.db" : "full.db", &cases[index], 70, 3);
        pvdb_txn *const before = begin_writing(db);
        assert_ok(pvdb_calibrate(before, NULL));
        const int file = file_of_bytes((span){0});
        assert_ok(pvdb_export(before, file, NULL));
        const char *const path = scratch_path("imported-%zu.db", index);
        lseek(file, 0, SEEK_SET);
        assert_ok(pvdb_import(path, file, &(pvdb_work){.threads = 1}));
        close(file);
        pvdb *const imported = store_open(path, PVDB_OPEN_READ);
        pvdb_txn *const after = begin_reading(imported);
        assert_memory_equal(&before->schema.scales, &after->schema.scales, sizeof(part_values));
        assert_memory_equal(&before->schema.means, &after->schema.means, sizeof(part_values));
        assert_same_object(before, after, "photo-1");
        assert_same_object(before, after, "mesh-1");
        pvdb_txn_end(after);
        assert_ok(pvdb_txn_commit(before));
        assert_int_equal(store_digest(imported), store_digest(db));
        assert_sound(path);
        pvdb_close(imported);
        pvdb_close(db);
    }
}

/* Large metadata makes frames longer than the stream's buffer, and the import commit in steps. */
static void a_long_export_is_imported_in_steps(void **state)
{
    enum { SIZE = 3 << 20 };
    static char metadata[SIZE];
    memset(metadata, ' ', SIZE - 1);
    *metadata = '1';
    pvdb *const db = store_make("long.db", NULL, 8, 0);
    pvdb_txn *const txn = begin_writing(db);
    for (char name[] = "photo-0"; name[6] < '7'; name[6]++)
        assert_ok(pvdb_object_update(txn, name, &(pvdb_attributes){.metadata = metadata}));
    assert_ok(pvdb_txn_commit(txn));
    buffer bytes = store_export(db);
    assert_ok(import_bytes(scratch_path("steps.db"), buffer_span(&bytes)));
    assert_int_equal(store_digest_at(scratch_path("steps.db")), store_digest(db));
    assert_sound(scratch_path("steps.db"));
    buffer_free(&bytes);
    pvdb_close(db);
}

static void a_cut_changed_or_lengthened_export_is_refused(void **state)
{
    pvdb *const db = store_make("small.db", NULL, 2, 0);
    const char *const path = scratch_path("never.db");
    buffer bytes = store_export(db);
    for (size_t at = 1; at < bytes.size; at += at < 30 || at + 200 > bytes.size ? 1 : 151) {
        assert_fails(import_bytes(path, (span){bytes.data, at}), PVDB_BAD_INPUT, "cut short");
        bytes.data[at] ^= 0x10;
        assert_int_equal(import_bytes(path, buffer_span(&bytes)),
                         at >= 8 && at < 12 ? PVDB_INCOMPATIBLE : PVDB_BAD_INPUT);
        bytes.data[at] ^= 0x10;
    }
    assert_fails(import_bytes(path, (span){0}), PVDB_BAD_INPUT, "empty");
    assert_fails(import_bytes(db->shared->path, buffer_span(&bytes)), PVDB_EXISTS, "exists");
    buffer_put_u8(&bytes, '\n');
    assert_fails(import_bytes(path, buffer_span(&bytes)), PVDB_BAD_INPUT, "other bytes follow");
    buffer_free(&bytes);
    pvdb_close(db);
}

/* Imports the export with the first frame of a type written `times` times, and right checksums. */
static status import_with_frame(span exported, frame_type altered, uint32_t times)
{
    stream in = {.file = file_of_bytes(exported)}, out = {.file = file_of_bytes((span){0})};
    assert_ok(stream_read_head(&in));
    assert_ok(stream_write_head(&out));
    for (frame_type type = FRAME_SCHEMA; type != FRAME_END;) {
        span frame;
        assert_ok(stream_read(&type, &frame, &in));
        for (uint32_t left = type == altered ? times : 1; left > 0; left--)
            assert_ok(stream_write(&out, type, frame));
        times = type == altered ? 1 : times;
    }
    lseek(out.file, 0, SEEK_SET);
    const status result = pvdb_import(scratch_path("altered.db"), out.file, NULL);
    close(in.file);
    close(out.file);
    stream_free(&in);
    stream_free(&out);
    return result;
}

static void frames_must_fit_together(void **state)
{
    pvdb *const db = store_make("frames.db", NULL, 2, 0);
    buffer bytes = store_export(db);
    const span all = buffer_span(&bytes);
    assert_fails(import_with_frame(all, FRAME_SCHEMA, 0), PVDB_BAD_INPUT, "settings");
    assert_fails(import_with_frame(all, FRAME_FILE, 0), PVDB_BAD_INPUT, "is missing");
    assert_fails(import_with_frame(all, FRAME_FILE, 2), PVDB_BAD_INPUT, "out of place");
    assert_fails(import_with_frame(all, FRAME_OBJECT, 0), PVDB_BAD_INPUT, "announces");
    assert_fails(import_with_frame(all, FRAME_OBJECT, 2), PVDB_BAD_INPUT, "two objects");
    assert_ok(import_with_frame(all, FRAME_OBJECT, 1));
    buffer_free(&bytes);
    pvdb_close(db);
}

static void damage_is_not_exported_and_wrong_distances_are_not_imported(void **state)
{
    pvdb *const db = store_make("wrong.db", NULL, 2, 0);
    const uint64_t digest = store_digest(db);
    store_change_record(db, (record_change){TABLE_VIEWS, 1, LAST_BYTE, 1, true});
    buffer bytes = store_export(db);
    assert_ok(import_bytes(scratch_path("right.db"), buffer_span(&bytes)));
    assert_int_equal(store_digest_at(scratch_path("right.db")), digest);
    store_change_record(db, (record_change){TABLE_VIEWS, 1, 50, 1, false});
    pvdb_txn *const txn = begin_reading(db);
    const int file = file_of_bytes((span){0});
    assert_fails(pvdb_export(txn, file, NULL), PVDB_DAMAGED, "photo-1");
    close(file);
    pvdb_txn_end(txn);
    buffer_free(&bytes);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_import_holds_what_was_exported),
        cmocka_unit_test(a_long_export_is_imported_in_steps),
        cmocka_unit_test(a_cut_changed_or_lengthened_export_is_refused),
        cmocka_unit_test(frames_must_fit_together),
        cmocka_unit_test(damage_is_not_exported_and_wrong_distances_are_not_imported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
