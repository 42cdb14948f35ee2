/* Child processes and other helpers of the fault tests. */
#include "tests/faults/support/harness.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

uint32_t quick_or_long(uint32_t quick, uint32_t soak)
{
    return getenv("PIVOTDB_SOAK") ? soak : quick;
}

pid_t spawn(void)
{
    fflush(NULL);
    const pid_t child = fork();
    assert_int_not_equal(child, -1);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        signal(SIGSEGV, SIG_DFL);
        signal(SIGBUS, SIG_DFL);
        setvbuf(stdout, NULL, _IONBF, 0);
    }
    return child;
}

bool was_killed(pid_t child)
{
    int end;
    assert_int_equal(waitpid(child, &end, 0), child);
    if (WIFSIGNALED(end) && WTERMSIG(end) == SIGKILL)
        return true;
    assert_int_equal(end, 0);
    return false;
}

void *shared_memory(size_t size)
{
    void *const memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

void await_flag(const atomic_uint *flag, uint32_t least)
{
    enum { MOST_MILLISECONDS = 300000 };
    for (uint32_t waited = 0; *flag < least; waited++) {
        assert_true(waited < MOST_MILLISECONDS);
        usleep(1000);
    }
}

void become_ordinary_user(void)
{
    enum { NOBODY = 65534 };
    if (geteuid() == 0)
        assert_true(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void copy_file(const char *to, const char *from)
{
    buffer bytes = {0};
    assert_ok(buffer_read_file(&bytes, from, SIZE_MAX));
    write_file(to, buffer_span(&bytes));
    buffer_free(&bytes);
}

bool has_leftover(const char *path)
{
    char leftover[PATH_MAX];
    snprintf(leftover, sizeof leftover, "%s.pivotdb-tmp", path);
    return access(leftover, F_OK) == 0;
}

status add_one(pvdb *db, const char *name)
{
    thing_pictures pictures;
    thing_paint(&pictures, (thing){(uint8_t)*name + strlen(name), 0, 2});
    return pvdb_add_many(db, &(pvdb_addition){.name = name, pictures.inputs, 2}, 1,
                         &(pvdb_bulk_options){.work.threads = 1});
}

uint64_t count_objects(pvdb *db)
{
    pvdb_txn *const txn = begin_reading(db);
    const uint64_t count = txn->totals.photos + txn->totals.meshes;
    pvdb_txn_end(txn);
    return count;
}
