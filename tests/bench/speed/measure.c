/* Clocks, percentiles and the heads of tables. */
#include "tests/bench/speed/speed.h"

#include <math.h>
#include <time.h>

static double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double wall_clock(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double now(void)
{
    return read_clock(options.cpu_time ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
}

static int ascending(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double percentile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, ascending);
    return values[(size_t)ceil(share * (double)count) - 1];
}

void print_table(const char *title, const char *columns)
{
    printf("\n### %s\n\n| %s |\n|---|", title, columns);
    for (const char *bar = strchr(columns, '|'); bar; bar = strchr(bar + 1, '|'))
        fputs("--:|", stdout);
    putchar('\n');
}
