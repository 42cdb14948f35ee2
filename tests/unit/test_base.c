/* Errors, buffers, readers and the parallel loop. */
#include "tests/support/support.h"

#include "base/parallel.h"

#include <sys/stat.h>

static void reader_returns_what_buffer_wrote_and_then_fails(void **state)
{
    (void)state;
    buffer out = {0};
    buffer_put_u8(&out, 7);
    buffer_put_u64(&out, 1ULL << 40);
    buffer_put_text(&out, "view");
    buffer_put(&out, "open", 4);
    reader in = {.rest = buffer_span(&out)};
    assert_int_equal(reader_u8(&in), 7);
    assert_int_equal(reader_u64(&in), 1ULL << 40);
    assert_string_equal(reader_text(&in), "view");
    assert_false(in.failed);
    assert_string_equal(reader_text(&in), "");
    assert_true(in.failed);
    assert_int_equal(reader_u8(&in), 0);
    buffer_free(&out);
}

static void only_regular_files_within_the_limit_are_read(void **state)
{
    (void)state;
    buffer out = {0};
    write_file(scratch_path("five"), (span){(const uint8_t *)"12345", 5});
    assert_ok(buffer_read_file(&out, scratch_path("five"), 5));
    assert_memory_equal(out.data, "12345", 5);
    assert_fails(buffer_read_file(&out, scratch_path("five"), 4), STATUS_LIMIT, "limit is 4");
    assert_fails(buffer_read_file(&out, scratch_path("none"), 4), STATUS_SYSTEM, "No such file");
    assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
    assert_fails(buffer_read_file(&out, scratch_path("pipe"), 4), STATUS_BAD_INPUT, "regular");
    buffer_free(&out);
}

static status fail_from_500(void *context, size_t index, uint32_t worker)
{
    (void)worker;
    ((uint8_t *)context)[index]++;
    return index < 500 ? STATUS_OK : FAIL(STATUS_INVALID, "index %zu", index);
}

static void parallel_loop_reports_its_lowest_failure(void **state)
{
    (void)state;
    uint8_t visits[1000] = {0};
    assert_fails(parallel_for(1000, 4, fail_from_500, visits), STATUS_INVALID, "index 500");
    for (size_t index = 0; index <= 500; index++)
        assert_int_equal(visits[index], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reader_returns_what_buffer_wrote_and_then_fails),
        cmocka_unit_test(only_regular_files_within_the_limit_are_read),
        cmocka_unit_test(parallel_loop_reports_its_lowest_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
