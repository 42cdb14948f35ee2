/* Query time at each size, against our own scan, with the work that each stage leaves. */
#include "tests/bench/speed/speed.h"

typedef struct {
    collection objects;
    snapshot view;
    trial test;
    timing last;
    double medians[TURNS], p99s[TURNS];
} row;

/* Returns the median time. `before` is that at the size before, or 0. */
static double print_row(row *self, double before)
{
    const double seconds = median(self->medians, TURNS), count = (double)self->objects.count;
    printf("| %s | %zu × %u | %.3f | %.3f | ", self->test.kind->name, self->objects.count,
           self->objects.from.views, 1e3 * seconds, 1e3 * median(self->p99s, TURNS));
    if (before > 0)
        printf("%.1f× ", seconds / before);
    printf("| %.1f | %.0f× | %.2f%% | %.3f%% | %.0f |\n", 1e3 * self->test.scan_seconds,
           self->test.scan_seconds / seconds, 100 * self->last.sketched / count,
           100 * self->last.compared / count, self->last.distances);
    return seconds;
}

static void print_rows(const workload *kind)
{
    static row rows[MAX_SIZES + 1];
    const size_t count = options.size_count + options.turntable;
    for (size_t i = 0; i < count; i++) {
        rows[i].objects =
            i < options.size_count ? usual_collection(options.sizes[i]) : turntable_collection();
        const file_path path = database_of(rows[i].objects);
        rows[i].view = reading_begin(&path);
        trial_begin(&rows[i].test, rows[i].view.txn, rows[i].objects, kind);
    }
    for (size_t turn = 0; turn < TURNS; turn++) {
        for (row *one = rows; one < rows + count; one++) {
            one->last = trial_run(&one->test, one->view.txn);
            one->medians[turn] = one->last.median;
            one->p99s[turn] = one->last.p99;
        }
    }
    double before = 0;
    for (size_t i = 0; i < count; i++) {
        before = print_row(&rows[i], i < options.size_count ? before : 0);
        trial_end(&rows[i].test);
        reading_end(&rows[i].view);
    }
}

void section_queries(void)
{
    print_table("Queries", "Query | Objects × views | Median, ms | p99, ms | Growth | Scan, ms | "
                           "Against the scan | Left by summaries | Left by sketches | "
                           "Full distances");
    for (const workload *kind = workloads; kind < workloads + WORKLOAD_COUNT; kind++)
        print_rows(kind);
}
