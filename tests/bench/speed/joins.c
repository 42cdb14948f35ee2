/* The commands that compare a collection with itself, against computing every distance. */
#include "tests/bench/speed/speed.h"

#include <math.h>
#include <sys/resource.h>

enum { EVAL_OBJECTS = 1000, EVAL_ROUNDS = 5, SCANNED_SAMPLE = 32 };

/* With --cpu-time, the time of all threads and finished commands. */
static double total_clock(void)
{
    if (!options.cpu_time)
        return wall_clock();
    struct rusage used[2];
    getrusage(RUSAGE_SELF, &used[0]);
    getrusage(RUSAGE_CHILDREN, &used[1]);
    double seconds = 0;
    for (const struct rusage *one = used; one < used + 2; one++)
        seconds += (double)(one->ru_utime.tv_sec + one->ru_stime.tv_sec) +
                   1e-6 * (double)(one->ru_utime.tv_usec + one->ru_stime.tv_usec);
    return seconds;
}

/* The first rows of the distance matrix, on all cores. With k = 1 nothing is kept or sorted. */
static double time_rows(const file_path *path, size_t count)
{
    snapshot view = reading_begin(path);
    pvdb_description **queries = allocate(count, sizeof(pvdb_description *));
    pvdb_results **results = allocate(count, sizeof(pvdb_results *));
    for (size_t i = 0; i < count; i++)
        MUST(pvdb_description_load(&queries[i], view.txn, name_of(i).text));
    const double start = total_clock();
    MUST(pvdb_search_batch(results, view.txn, (const pvdb_description *const *)queries, count,
                           &(pvdb_query_options){.k = 1, .brief = true, .pruning = PVDB_SCAN}));
    const double seconds = total_clock() - start;
    for (size_t i = 0; i < count; i++)
        pvdb_results_free(results[i]);
    free(results);
    descriptions_free(queries, count);
    reading_end(&view);
    return seconds;
}

static double time_whole(const char *name, const file_path *path, const char *option)
{
    const double start = total_clock();
    time_command((const char *[]){name, path->text, option, NULL}, (span){0});
    return total_clock() - start;
}

static void print_eval(collection objects, size_t rounds)
{
    const file_path path = database_of(objects);
    double matrix = INFINITY, eval = INFINITY;
    for (size_t round = 0; round < rounds; round++) {
        matrix = fmin(matrix, time_rows(&path, objects.count));
        eval = fmin(eval, time_whole("eval", &path, NULL));
    }
    printf("| %zu × %u | %.2f | %.2f | %.2f× |\n", objects.count, objects.from.views, eval, matrix,
           eval / matrix);
}

void section_eval(void)
{
    print_table("Scoring", "Objects × views | `eval`, s | Its distance matrix, s | Ratio");
    print_eval(usual_collection(EVAL_OBJECTS), EVAL_ROUNDS);
    if (options.turntable)
        print_eval((collection){turntable_collection().from, EVAL_OBJECTS}, 1);
}

static void find_duplicates(const file_path *path)
{
    snapshot view = reading_begin(path);
    pvdb_duplicates *found;
    MUST(pvdb_duplicates_find(
        &found, view.txn, &(pvdb_query_options){.has_radius = true, .radius = PVDB_PHOTO_RADIUS}));
    pvdb_duplicates_free(found);
    reading_end(&view);
}

/* Comparing each pair once is half of a row for each object. */
void section_duplicates(void)
{
    print_table("Duplicates", "Objects | `duplicates`, s | Private memory, MB | "
                              "All pairs, s, extrapolated from 32 scans | Against all pairs");
    for (size_t i = 0; i < options.size_count && options.sizes[i] <= options.middle; i++) {
        const size_t count = options.sizes[i];
        const file_path path = database_of(usual_collection(count));
        const double megabytes = private_megabytes(find_duplicates, &path);
        const double seconds = time_whole("duplicates", &path, "--radius=0.5");
        const double rows =
            fmin(time_rows(&path, SCANNED_SAMPLE), time_rows(&path, SCANNED_SAMPLE));
        const double all_pairs = rows / SCANNED_SAMPLE * (double)count / 2;
        printf("| %zu | %.2f | %.0f | %.0f | %.0f× |\n", count, seconds, megabytes, all_pairs,
               all_pairs / seconds);
    }
}
