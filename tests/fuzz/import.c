/* An export, with its checksums made right so that mutations get past them. Whatever is imported
 * can be exported. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/stores.h"

#include <unistd.h>
#include <xxhash.h>

enum { HEAD = 12, FRAME_HEAD = 5 };

/* No disk is waited for here. */
__attribute__((visibility("default"))) int fsync(int fd)
{
    return 0;
}

static void add_seed(pvdb *db)
{
    buffer bytes = store_export(db);
    fuzz_add_seed(buffer_span(&bytes));
    buffer_free(&bytes);
    pvdb_close(db);
}

void fuzz_seeds(void)
{
    pvdb *const db = thing_database("photo.db", &(pvdb_settings){.frame = PVDB_FRAME_NONE});
    pvdb_txn *const txn = begin_writing(db);
    thing_add(txn, db, "a", (thing){1, 0, 2}, NULL);
    assert_ok(pvdb_txn_commit(txn));
    add_seed(db);
    add_seed(
        store_make("bare.db", &(pvdb_settings){.descriptors = "cld", .no_sources = true}, 2, 1));
    add_seed(store_make("mesh.db", &(pvdb_settings){.descriptors = "cld"}, 0, 1));
}

static void seal(buffer *bytes)
{
    uint64_t checksum = 0;
    for (size_t at = HEAD; at + FRAME_HEAD <= bytes->size;) {
        const size_t size = load_u32(bytes->data + at + 1), end = at + FRAME_HEAD + size;
        if (end + sizeof checksum > bytes->size)
            return;
        checksum =
            XXH3_64bits_withSeed(bytes->data + at + FRAME_HEAD, size, checksum + bytes->data[at]);
        memcpy(bytes->data + end, &checksum, sizeof checksum);
        at = end + sizeof checksum;
    }
}

void fuzz_one(span input)
{
    const char *const path = scratch_path("imported.db");
    buffer sealed = {0};
    buffer_put(&sealed, input.data, input.size);
    seal(&sealed);
    const int file = file_of_bytes(buffer_span(&sealed));
    const status result = pvdb_import(path, file, &(pvdb_work){.threads = 1});
    FUZZ_REQUIRE(result != PVDB_SYSTEM && result != PVDB_NO_MEMORY && result != PVDB_DAMAGED);
    FUZZ_REQUIRE((store_digest_at(path) != 0) == (result == PVDB_OK));
    unlink(path);
    close(file);
    buffer_free(&sealed);
}
