/* Loading an optional shared library: one that is there, one that is not, and one that is too old.
 */
#include "tests/support/support.h"

#include "base/optional_library.h"

#include <math.h>

double function_of_a_later_release(double);

#define OLD_FUNCTIONS(X) X(cbrt) X(hypot)
#define NEW_FUNCTIONS(X) X(cbrt) X(function_of_a_later_release)
OPTIONAL_LIBRARY(present, OLD_FUNCTIONS, "geometry", "libc6", "libm.so.99", "libm.so.6")
OPTIONAL_LIBRARY(absent, OLD_FUNCTIONS, "geometry", "libabsent1", "libabsent.so.1")
OPTIONAL_LIBRARY(outdated, NEW_FUNCTIONS, "geometry", "libc6", "libm.so.6")

static void the_first_file_that_loads_gives_the_functions(void **state)
{
    assert_ok(present_load());
    assert_ok(present_load());
    assert_true(present.cbrt(8) == 2 && present.hypot(3, 4) == 5);
}

static void a_failure_names_the_package_and_the_cause(void **state)
{
    assert_fails(absent_load(), STATUS_UNSUPPORTED, "apt install libabsent1");
    assert_fails(absent_load(), STATUS_UNSUPPORTED, "libabsent.so.1");
    assert_fails(outdated_load(), STATUS_UNSUPPORTED, "function_of_a_later_release");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_file_that_loads_gives_the_functions),
        cmocka_unit_test(a_failure_names_the_package_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
