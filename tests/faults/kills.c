/* SIGKILL in the middle of each command: in turn after a random time, and inside a random one of
 * the calls that change a file, which are too brief for a timer to hit often. */
#include "tests/faults/support/script.h"

#include <time.h>

typedef struct {
    uint32_t microseconds, calls;
} cost;

static uint64_t microseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static cost measure_cost(uint32_t step)
{
    script_rewind(step);
    const uint64_t start = microseconds_now();
    fault_arm(FAULT_KILL, UINT64_MAX);
    assert_ok(script[step].run(script_path()));
    return (cost){(uint32_t)(microseconds_now() - start), (uint32_t)fault_disarm()};
}

static void kill_after(uint32_t microseconds)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    const struct itimerspec when = {
        .it_value = {microseconds / 1000000, microseconds % 1000000 * 1000L + 1}};
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    assert_int_equal(timer_settime(timer, 0, &when, NULL), 0);
}

/* A bystander keeps the lock file in use, so that it is not set up afresh after the kill. */
static bool run_and_kill(uint32_t step, cost whole, uint64_t *random)
{
    const bool timed = random_below(random, 2), watched = random_below(random, 2);
    const uint32_t moment = random_below(random, timed ? whole.microseconds : whole.calls);
    script_rewind(step);
    pvdb *const bystander =
        watched && !script[step].alone ? store_open(script_path(), PVDB_OPEN_READ) : NULL;
    const pid_t child = spawn();
    if (child == 0) {
        if (timed)
            kill_after(moment);
        else
            fault_arm(FAULT_KILL, moment + 1);
        assert_ok(script[step].run(script_path()));
        _exit(0);
    }
    const bool killed = was_killed(child);
    script_recover(step, !killed);
    pvdb_close(bystander);
    return killed;
}

static void nothing_acknowledged_is_lost_and_nothing_is_half_done(void **state)
{
    const uint32_t each = quick_or_long(6, 150);
    uint64_t random = 1;
    for (uint32_t step = 0; step < script_length; step++) {
        const cost whole = measure_cost(step);
        for (uint32_t kills = 0; kills < each;)
            kills += run_and_kill(step, whole, &random);
    }
    print_message("kills: %u, %u in each of %u commands\n", each * script_length, each,
                  script_length);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_acknowledged_is_lost_and_nothing_is_half_done)};
    return cmocka_run_group_tests(tests, script_learn, NULL);
}
