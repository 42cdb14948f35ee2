/* Query time at each size, against our own scan, with the work that each stage leaves. */
#include "tests/bench/speed/speed.h"

/* Returns the median time. `before` is that at the size before, or 0. */
static double print_row(collection objects, const workload *kind, double before)
{
    const file_path path = database_of(objects);
    snapshot view = snapshot_open(&path);
    trial test;
    trial_begin(&test, view.txn, objects, kind);
    const timing found = trial_run(&test, view.txn);
    printf("| %s | %zu × %u | %.3f | %.3f | ", kind->name, objects.count, objects.from.views,
           1e3 * found.median, 1e3 * found.p99);
    if (before > 0)
        printf("%.1f× ", found.median / before);
    printf("| %.1f | %.0f× | %.2f%% | %.3f%% | %.0f |\n", 1e3 * test.scan_seconds,
           test.scan_seconds / found.median, 100 * found.sketched / (double)objects.count,
           100 * found.compared / (double)objects.count, found.distances);
    trial_end(&test);
    snapshot_close(&view);
    return found.median;
}

void section_queries(void)
{
    print_table("Queries", "Query | Objects × views | Median, ms | p99, ms | Growth | Scan, ms | "
                           "Against the scan | Left by summaries | Left by sketches | "
                           "Full distances");
    for (const workload *kind = workloads; kind < workloads + WORKLOAD_COUNT; kind++) {
        double before = 0;
        for (size_t i = 0; i < options.size_count; i++)
            before = print_row(usual_collection(options.sizes[i]), kind, before);
        if (options.turntable)
            print_row(turntable_collection(), kind, 0);
    }
}
