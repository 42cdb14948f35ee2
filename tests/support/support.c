/* Scratch folders and the paths of the optional data sets. */
#include "tests/support/support.h"

#include <ftw.h>
#include <limits.h>
#include <lmdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Leaks of other libraries: x265, with which tests write HEIC files, and an old LMDB, which loses
 * its list of the pages that a large transaction wrote early (its ITS#9155). */
const char *__lsan_default_suppressions(void);
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return MDB_VERSION_FULL < MDB_VERINT(0, 9, 25) ? "leak:libx265\nleak:mdb_midl_alloc\n"
                                                   : "leak:libx265\n";
}

static char scratch[PATH_MAX];
static pid_t scratch_owner;

static const char *join(const char *folder, const char *format, va_list arguments)
{
    static _Thread_local char paths[16][PATH_MAX];
    static _Thread_local size_t used;
    char *const path = paths[used++ % COUNT_OF(paths)];
    const int length = snprintf(path, PATH_MAX, "%s/", folder);
    vsnprintf(path + length, PATH_MAX - length, format, arguments);
    return path;
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)facts, (void)type, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *format, ...)
{
    if (!scratch_owner) {
        const char *const parent = getenv("TMPDIR");
        snprintf(scratch, sizeof scratch, "%s/pivotdb-test-XXXXXX", parent ? parent : P_tmpdir);
        assert_non_null(mkdtemp(scratch));
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    va_list arguments;
    va_start(arguments, format);
    const char *const path = join(scratch, format, arguments);
    va_end(arguments);
    return path;
}

const char *shared_path(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const folder = getenv("PIVOTDB_SHARED");
    const char *const path = join(folder ? folder : "../shared", format, arguments);
    va_end(arguments);
    if (access(path, R_OK) != 0) {
        print_message("skipped: %s is not there\n", path);
        skip();
    }
    return path;
}

void write_file(const char *path, span contents)
{
    FILE *const file = fopen(path, "wb");
    assert_non_null(file);
    if (contents.size)
        assert_int_equal(fwrite(contents.data, 1, contents.size, file), contents.size);
    assert_int_equal(fclose(file), 0);
}
