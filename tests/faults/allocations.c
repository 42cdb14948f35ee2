/* Each allocation fails in turn, LMDB's and the codecs' too. AddressSanitizer finds the leaks. */
#include "tests/faults/support/script.h"

static void a_failed_allocation_is_a_clear_error(void **state)
{
    script_sweep(&(fault_sweep){FAULT_ALLOCATION,
                                "failed allocations",
                                quick_or_long(8, UINT32_MAX),
                                PVDB_NO_MEMORY,
                                {"out of memory", "insufficient memory"}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_failed_allocation_is_a_clear_error)};
    return cmocka_run_group_tests(tests, script_learn, NULL);
}
