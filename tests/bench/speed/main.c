/* The speed benchmark's command line. Each section runs in a process of its own, so that none
 * inherits another's memory or mappings. */
#include "tests/bench/speed/speed.h"

#include "base/parallel.h"

#include <getopt.h>

run_options options = {.seed = REPORTING_SEED,
                       .sizes = {10000, 100000, 1000000},
                       .size_count = 3,
                       .turntable = true,
                       .command = "build/pivotdb"};

static const struct section {
    const char *name, *summary;
    void (*run)(void);
} sections[] = {
    {"prepare", "extract the descriptions, and measure nothing", section_prepare},
    {"queries", "query time at each size, against the scan", section_queries},
    {"filters", "queries with `where` against those without, at the middle size", section_filters},
    {"threads", "two readers, a reader beside a writer, batches, threads on one query",
     section_threads},
    {"footprint", "opening, bytes a view and a query's memory, at each size", section_footprint},
    {"insert", "batched inserts and a bulk add's memory, at each size", section_insert},
    {"churn", "half of the objects replaced by new ones, at the middle size", section_churn},
    {"photos", "adding the 7,200 photos, and the distances that queries on them compute",
     section_photos},
    {"operations", "every operation through the C API, the command and the shell",
     section_operations},
    {"eval", "eval of 1,000 objects, against their distance matrix", section_eval},
    {"duplicates", "duplicates against all pairs, up to the middle size", section_duplicates},
};

void section_prepare(void)
{
    catalogue_prepare(catalogue_of_queries(options.seed, 1), QUERY_COUNT);
    catalogue_prepare(catalogue_of_queries(options.seed, USUAL_VIEWS), QUERY_COUNT);
    if (options.turntable) {
        catalogue_prepare(catalogue_of_queries(options.seed, PHOTO_VIEWS), QUERY_COUNT);
        catalogue_prepare(turntable_collection().from, turntable_collection().count);
    }
    catalogue_prepare(largest_collection().from, largest_collection().count + INSERTED);
}

static _Noreturn void usage(void)
{
    fputs("usage: speed [OPTION]... [SECTION]...\n\n"
          "  --sizes N,N,...  numbers of objects, in steps of 2000 (10000,100000,1000000)\n"
          "  --turntable      with --sizes: also query 2,000 objects of 72 views\n"
          "  --tuning         use the seed that is for tuning, not the one for reporting\n"
          "  --cpu-time       count one thread's time on the processor, for a busy machine\n"
          "  --command PATH   the pivotdb command (build/pivotdb)\n\n"
          "Sections (by default, all):\n",
          stderr);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        fprintf(stderr, "  %-16s %s\n", sections[i].name, sections[i].summary);
    exit(2);
}

static void parse_sizes(char *list)
{
    options.size_count = 0;
    for (size_t least = 1; list; least = options.sizes[options.size_count++] + 1) {
        char *end;
        const unsigned long size = strtoul(strsep(&list, ","), &end, 10);
        if (*end || size < least || size > UINT32_MAX || size % (2 * CATALOGUE_BATCH) ||
            options.size_count == MAX_SIZES)
            errx(2, "--sizes takes up to %d ascending multiples of %d", MAX_SIZES,
                 2 * CATALOGUE_BATCH);
        options.sizes[options.size_count] = size;
    }
}

static void parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"sizes", required_argument, NULL, 's'},   {"turntable", no_argument, NULL, 'v'},
        {"tuning", no_argument, NULL, 't'},        {"cpu-time", no_argument, NULL, 'c'},
        {"command", required_argument, NULL, 'p'}, {0}};
    bool turntable = false, sized = false;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (option) {
        case 's':
            parse_sizes(optarg);
            sized = true;
            break;
        case 'v':
            turntable = true;
            break;
        case 't':
            options.seed = TUNING_SEED;
            break;
        case 'c':
            options.cpu_time = true;
            break;
        case 'p':
            options.command = optarg;
            break;
        default:
            usage();
        }
    }
    options.turntable = turntable || !sized;
    options.middle = options.sizes[options.size_count / 2];
}

static const struct section *find_section(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (strcmp(sections[i].name, name) == 0)
            return &sections[i];
    usage();
}

int main(int argc, char **argv)
{
    parse_options(argc, argv);
    for (int i = optind; i < argc; i++)
        find_section(argv[i]);
    setlinebuf(stdout);
    printf("pivotdb %s, %s kernels, %u processors; %s, seed %u; %s time\n", pvdb_version(),
           pvdb_simd_level(), parallel_threads(0), photos_are_coil() ? "COIL-100" : "sample photos",
           options.seed, options.cpu_time ? "processor" : "wall-clock");
    for (int i = optind; i < argc; i++)
        run_apart(find_section(argv[i])->run);
    for (size_t i = 0; optind == argc && i < COUNT_OF(sections); i++)
        run_apart(sections[i].run);
    return 0;
}
