/* Whatever happens in a worker, the host program notices one failed file and nothing else. */
#include "base/parallel.h"
#include "descriptors/formats/worker/pool.h"
#include "descriptors/formats/worker/program/serve.h"
#include "tests/support/mesh_files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static status read_triangle(void *context, size_t index, uint32_t worker)
{
    char text[1024];
    sprintf(text, GLTF_TRIANGLE(GLTF_CORNERS, "{\"mesh\":0,\"scale\":[%zu,1,1]}"), index + 1);
    mesh shape;
    TRY(read_mesh_text(&shape, NULL, text));
    const bool right = shape.positions[3] == (float)(index + 1);
    mesh_free(&shape);
    return right ? STATUS_OK : FAIL(STATUS_INVALID, "got another file's mesh");
}

static status read_one(void)
{
    return read_triangle(NULL, 0, 0);
}

static uint32_t open_descriptors(void)
{
    uint32_t count = 0;
    for (int file = 0; file < 256; file++)
        count += fcntl(file, F_GETFD) >= 0;
    return count;
}

static uint32_t descriptors_at_start;

/* After every test: with the pool emptied, no child, living or not, and no descriptor remains. */
static int nothing_is_left(void **state)
{
    assert_ok(mesh_set_worker(NULL));
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    assert_int_equal(open_descriptors(), descriptors_at_start);
    return 0;
}

static const char *write_script(const char *text)
{
    const char *const path = scratch_path("worker");
    write_file(path, (span){(const uint8_t *)text, strlen(text)});
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

/* This program is a worker too, whose job misbehaves as its options say. */
static const worker_program SELF = {"test_mesh_worker", "build the tests", 100};

static status misbehave(buffer *reply, span options, span file)
{
    if (*options.data == 'c')
        raise(SIGABRT);
    for (volatile bool hanging = *options.data == 'h'; hanging;)
        continue;
    if (*options.data == 'm' && !buffer_extend(reply, (size_t)1 << 30))
        return FAIL_MEMORY();
    buffer_put(reply, file.data, file.size);
    return STATUS_OK;
}

static status call_self(const char *how)
{
    const span text = {(const uint8_t *)how, strlen(how)};
    buffer reply = {0};
    status result = worker_call(&reply, &SELF, text, text);
    if (result == STATUS_OK && !span_equal(buffer_span(&reply), text))
        result = FAIL(STATUS_INVALID, "got another reply");
    buffer_free(&reply);
    return result;
}

static void a_crash_fails_one_file(void **state)
{
    assert_fails(call_self("crash"), STATUS_BAD_INPUT, "the test crashed");
    assert_ok(call_self("echo"));
    assert_ok(read_one());
}

/* Workers inherit the host's lower limit, which makes the wait shorter. */
static void a_hang_fails_one_file(void **state)
{
    const pid_t host = fork();
    if (host == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){1, 60});
        const bool stopped =
            call_self("hang") == STATUS_LIMIT && strstr(error_message(), "took longer");
        _exit(!(stopped && call_self("echo") == STATUS_OK && mesh_set_worker(NULL) == STATUS_OK));
    }
    int ending = -1;
    assert_int_equal(waitpid(host, &ending, 0), host);
    assert_int_equal(ending, 0);
}

static void a_huge_claim_is_refused_in_little_memory(void **state)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* these allocators abort where the ordinary one fails */
#endif
    assert_fails(call_self("memory"), STATUS_LIMIT, "MB allowed");
    mesh shape;
    assert_fails(
        read_mesh_text(&shape, "a.gltf",
                       "{\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]}],"
                       "\"accessors\":[{\"componentType\":5126,\"count\":99000000}]}"),
        STATUS_LIMIT, "MB allowed");
    assert_ok(mesh_set_worker(NULL));
    struct rusage used;
    assert_int_equal(getrusage(RUSAGE_CHILDREN, &used), 0);
    assert_in_range(used.ru_maxrss, 1, 200000000 / 1024);
}

static void threads_share_a_few_workers(void **state)
{
    assert_ok(parallel_for(60, 4, read_triangle, NULL));
    assert_in_range(open_descriptors() - descriptors_at_start, 1, 4);
}

static void a_forked_child_starts_its_own(void **state)
{
    assert_ok(read_one());
    const pid_t child = fork();
    bool right = child != 0 || open_descriptors() == descriptors_at_start;
    for (size_t i = 0; i < 10; i++)
        right &= read_triangle(NULL, child ? i : 100 + i, 0) == STATUS_OK;
    if (child == 0)
        _exit(!right || mesh_set_worker(NULL) != STATUS_OK);
    int ending = -1;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(right && ending == 0);
}

static void the_host_may_ignore_children(void **state)
{
    signal(SIGCHLD, SIG_IGN);
    a_crash_fails_one_file(state);
    assert_ok(mesh_set_worker(NULL));
    signal(SIGCHLD, SIG_DFL);
}

/* The script notes its process number and becomes the real worker. */
static void a_killed_worker_is_replaced(void **state)
{
    assert_ok(mesh_set_worker(
        write_script("#!/bin/sh\necho $$ >\"$0.pid\"\n"
                     "exec \"$(dirname \"$(readlink /proc/$PPID/exe)\")/pivotdb-worker\"\n")));
    assert_ok(read_one());
    buffer noted = {0};
    assert_ok(buffer_read_file(&noted, scratch_path("worker.pid"), 32));
    buffer_put_u8(&noted, 0);
    const pid_t worker = (pid_t)strtol((const char *)noted.data, NULL, 10);
    buffer_free(&noted);
    assert_true(worker > 1 && kill(worker, SIGKILL) == 0);
    assert_int_equal(waitid(P_PID, worker, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    assert_ok(read_one());
}

/* SIGPIPE is at its default here, and would end the test. */
static void a_worker_that_quits_raises_no_signal(void **state)
{
    static char large[4000000] = "{";
    assert_ok(mesh_set_worker(write_script(
        "#!/bin/sh\nprintf '\\32\\0\\0\\0\\0\\0\\0\\0pivotdb-worker protocol 2\\0' >&0\n")));
    mesh shape;
    assert_fails(read_mesh_bytes(&shape, "a.gltf", (span){(const uint8_t *)large, sizeof large}),
                 STATUS_SYSTEM, "lost contact");
}

static void a_wrong_or_missing_worker_is_named(void **state)
{
    assert_fails(mesh_set_worker(scratch_path("absent")), STATUS_SYSTEM, "absent");
    setenv("PIVOTDB_WORKER", scratch_path("absent"), 1);
    assert_fails(read_one(), STATUS_SYSTEM, "absent");
    assert_ok(mesh_set_worker(write_script("#!/bin/sh\necho something else >&0\n")));
    assert_fails(read_one(), STATUS_SYSTEM, "did not start");
    unsetenv("PIVOTDB_WORKER");
    static const worker_program ABSENT = {"pivotdb-absent-worker", "make it so", 1};
    assert_fails(worker_call(&(buffer){0}, &ABSENT, (span){0}, (span){0}), STATUS_UNSUPPORTED,
                 "make it so");
}

#define TIDY_TEST(name) cmocka_unit_test_teardown(name, nothing_is_left)

int main(void)
{
    if (getenv("PIVOTDB_TEST_SERVE"))
        return worker_serve(misbehave, "the test");
    setenv("PIVOTDB_TEST_SERVE", "1", 1);
    descriptors_at_start = open_descriptors();
    const struct CMUnitTest tests[] = {TIDY_TEST(a_huge_claim_is_refused_in_little_memory),
                                       TIDY_TEST(a_crash_fails_one_file),
                                       TIDY_TEST(a_hang_fails_one_file),
                                       TIDY_TEST(threads_share_a_few_workers),
                                       TIDY_TEST(a_forked_child_starts_its_own),
                                       TIDY_TEST(the_host_may_ignore_children),
                                       TIDY_TEST(a_killed_worker_is_replaced),
                                       TIDY_TEST(a_worker_that_quits_raises_no_signal),
                                       TIDY_TEST(a_wrong_or_missing_worker_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
