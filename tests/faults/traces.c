/* A compacted file and a backup hold no byte of what was removed or replaced. */
#include "tests/faults/support/harness.h"

enum { PIECE = 8 };

typedef struct {
    uint8_t bytes[PIECE];
} piece;

static int compare_pieces(const void *a, const void *b)
{
    return memcmp(a, b, PIECE);
}

/* Lists each run of PIECE bytes that has enough different ones not to occur by chance. */
static status list_pieces(void *context, span key, span value)
{
    for (size_t at = 0; at + PIECE <= value.size; at += 4) {
        uint64_t seen = 0;
        for (size_t index = 0; index < PIECE; index++)
            seen |= UINT64_C(1) << value.data[at + index] % 64;
        if (__builtin_popcountll(seen) >= PIECE - 1)
            buffer_put(context, value.data + at, PIECE);
    }
    return STATUS_OK;
}

static void sort_pieces(buffer *pieces)
{
    if (pieces->size)
        qsort(pieces->data, pieces->size / PIECE, PIECE, compare_pieces);
}

/* Lists those of the sorted pieces that the file has, at any offset. */
static void find_pieces(buffer *out, const buffer *pieces, const char *path)
{
    buffer file = {0};
    assert_ok(buffer_read_file(&file, path, SIZE_MAX));
    for (size_t at = 0; at + PIECE <= file.size; at++) {
        const piece *const match =
            bsearch(file.data + at, pieces->data, pieces->size / PIECE, PIECE, compare_pieces);
        if (match)
            buffer_put(out, match, PIECE);
    }
    buffer_free(&file);
}

/* The pieces of a table's records in a database that holds only the doomed objects. */
static buffer pieces_of(pvdb *db, table which)
{
    buffer pieces = {0};
    pvdb_txn *const txn = begin_reading(db);
    assert_ok(table_walk(txn, which, (span){0}, list_pieces, &pieces));
    pvdb_txn_end(txn);
    return pieces;
}

static void add(pvdb *db, const char *name, thing which, pvdb_attributes given)
{
    pvdb_description *const description = store_describe(db, which);
    pvdb_txn *const txn = begin_writing(db);
    assert_ok(pvdb_object_add(NULL, txn, name, description,
                              &(pvdb_add_options){.mode = PVDB_ADD_REPLACE, given}));
    assert_ok(pvdb_txn_commit(txn));
    pvdb_description_free(description);
}

static pvdb *make(const char *path, uint32_t count)
{
    pvdb *const db = thing_database(path, &(pvdb_settings){.vectors = STORE_VECTORS});
    for (uint32_t number = 0; number < count; number++)
        add(db, (char[2]){(char)('a' + number)}, (thing){number, 0, 4}, (pvdb_attributes){0});
    return db;
}

static void add_doomed(pvdb *db, const char *name, uint64_t seed)
{
    static const char *const tags[] = {"doomed-tag"};
    char metadata[6000];
    snprintf(metadata, sizeof metadata, "{\"doomed-key\": \"doomed-value\", \"x\": \"%*s\"}",
             seed % 2 ? 5000 : 10, "doomed-end");
    add(db, name, (thing){seed, 0, 6},
        (pvdb_attributes){"doomed-label", tags, 1, metadata, "/doomed/a", "/doomed"});
}

static void add_all_doomed(pvdb *db)
{
    add_doomed(db, "doomed-name", 1001);
    add_doomed(db, "doomed-too", 1002);
    add_doomed(db, "replaced", 1003);
}

static void replace(pvdb *db)
{
    add(db, "replaced", (thing){2000, 0, 2},
        (pvdb_attributes){.label = "", (const char *[]){0}, 0, ""});
    add(db, "later", (thing){2001, 0, 2}, (pvdb_attributes){0});
}

static bool has_text(const char *path, const char *text)
{
    buffer file = {0};
    assert_ok(buffer_read_file(&file, path, SIZE_MAX));
    const bool found = memmem(file.data, file.size, text, strlen(text));
    buffer_free(&file);
    return found;
}

/* How many of the pieces a file has, leaving out those that `innocent` has too. */
static size_t count_traces(buffer *pieces, const char *path, const char *innocent)
{
    buffer found = {0}, common = {0};
    find_pieces(&found, pieces, path);
    find_pieces(&common, pieces, innocent);
    sort_pieces(&common);
    size_t count = 0;
    for (size_t at = 0; at < found.size; at += PIECE)
        count += !common.size ||
                 !bsearch(found.data + at, common.data, common.size / PIECE, PIECE, compare_pieces);
    buffer_free(&found);
    buffer_free(&common);
    return count;
}

static void copies_hold_nothing_of_removed_and_replaced_objects(void **state)
{
    static const table traced[] = {TABLE_SOURCES,  TABLE_VIEWS, TABLE_BLOCKS, TABLE_KEYPOINTS,
                                   TABLE_POSTINGS, TABLE_CELLS, TABLE_POINTS};
    assert_int_equal(chdir(scratch_path(".")), 0);
    pvdb *const doomed = make("doomed.db", 0);
    add_all_doomed(doomed);
    pvdb *db = make("innocent.db", 20);
    replace(db);
    pvdb_close(db);

    db = make("used.db", 20);
    add_all_doomed(db);
    replace(db);
    pvdb_txn *const txn = begin_writing(db);
    assert_ok(pvdb_object_remove(txn, "doomed-name"));
    assert_ok(pvdb_object_remove(txn, "doomed-too"));
    assert_ok(pvdb_txn_commit(txn));
    assert_ok(pvdb_backup(db, "backup.db"));
    pvdb_close(db);
    copy_file("before.db", "used.db");
    assert_ok(pvdb_compact("used.db"));

    assert_true(has_text("before.db", "doomed"));
    assert_false(has_text("used.db", "doomed") || has_text("backup.db", "doomed"));
    for (size_t index = 0; index < COUNT_OF(traced); index++) {
        buffer pieces = pieces_of(doomed, traced[index]);
        sort_pieces(&pieces);
        const size_t before = count_traces(&pieces, "before.db", "innocent.db");
        const size_t after = count_traces(&pieces, "used.db", "innocent.db") +
                             count_traces(&pieces, "backup.db", "innocent.db");
        if (before == 0 || after > 0)
            FAIL_TEST("%s: %zu traces before, and %zu after", table_name(traced[index]), before,
                      after);
        buffer_free(&pieces);
    }
    pvdb_close(doomed);
    assert_sound("used.db");
    assert_int_equal(store_digest_at("used.db"), store_digest_at("innocent.db"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_hold_nothing_of_removed_and_replaced_objects)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
