/* pivotdb beside FAISS, on the same descriptors and queries. Recall is against the exact answer. */
#include "tests/bench/speed/peer.h"

#include <dlfcn.h>
#include <math.h>

enum {
    MAX_SETTINGS = 12,
    FLAT_QUERIES = 5,
    GRAPH_BATCH = 10 * CATALOGUE_BATCH,
    GRAPH_INSERTED = 500
};

static const double wanted_recall = 0.95;

/* Returns the seconds that it took. */
static double graph_fill(const peer *self, catalogue from, size_t first, size_t count)
{
    pvdb_description **batch = catalogue_read(from, first, count);
    float *vectors = vectors_of(batch, count);
    const double start = now();
    self->faiss->add(self->index, vectors, count * USUAL_VIEWS);
    const double seconds = now() - start;
    free(vectors);
    descriptions_free(batch, count);
    return seconds;
}

static peer peer_open(const faiss_calls *faiss, collection objects)
{
    const file_path path = cache_path("graphs/seed-%u-%zu.faiss", objects.from.seed, objects.count);
    if (file_exists(&path))
        return (peer){faiss, faiss->read(path.text), objects.count};
    warnx("building %s", path.text);
    const peer built = {faiss, faiss->create(VIEW_FLOATS), objects.count};
    catalogue_prepare(objects.from, objects.count);
    for (size_t first = 0; first < objects.count; first += GRAPH_BATCH)
        graph_fill(&built, objects.from, first, MIN(GRAPH_BATCH, objects.count - first));
    faiss->write(built.index, cache_draft(&path).text);
    cache_publish(&path);
    return built;
}

typedef struct {
    const peer *rival;
    const trial *test;
    const float *vectors; /* of the trial's queries */
    size_t views;
} contest;

typedef struct {
    graph_setting setting; /* zero for the flat scan */
    double seconds, recall;
} score;

static score run_peer(const contest *match, graph_setting setting, size_t count)
{
    double seconds[QUERY_COUNT];
    size_t hits = 0;
    for (size_t i = 0; i < count; i++) {
        const peer_query query = {match->vectors + i * match->views * VIEW_FLOATS, match->views,
                                  match->test->kind->measure};
        const double start = now();
        const answer found = setting.probes ? peer_search(match->rival, &query, setting)
                                            : peer_scan(match->rival, &query);
        seconds[i] = now() - start;
        for (size_t pair = 0; pair < (size_t)NEAREST * NEAREST; pair++)
            hits +=
                found.indices[pair / NEAREST] == match->test->expected[i].indices[pair % NEAREST];
    }
    return (score){setting, median(seconds, count), (double)hits / (double)(count * NEAREST)};
}

/* For each number of probes, and each ratio of ef to the neighbours kept, ef rises in steps of a
 * fifth until the recall is reached or a much cheaper setting is known. Returns how many reach it.
 */
static size_t find_settings(score out[MAX_SETTINGS], const contest *match)
{
    size_t count = 0;
    double least = INFINITY;
    for (size_t probes = match->views; probes > 0; probes /= 2) {
        for (size_t ratio = 1; ratio <= 4; ratio *= 2) {
            score tried = {0};
            for (size_t ef = 8;
                 ef <= MAX_NEIGHBOURS && tried.seconds < 2 * least && tried.recall < wanted_recall;
                 ef += tried.recall < 0.8 ? ef : ef / 5)
                tried = run_peer(match, (graph_setting){probes, ef / ratio, ef}, QUERY_COUNT);
            if (tried.recall >= wanted_recall) {
                least = MIN(least, tried.seconds);
                out[count++] = tried;
            }
        }
    }
    if (count == 0)
        errx(1, "HNSW does not reach a recall of %.2f", wanted_recall);
    return count;
}

typedef struct {
    double ours;
    score flat, graph; /* the latter at its cheapest setting */
} standings;

static standings take_turns(const contest *match, pvdb_txn *txn)
{
    score graphs[MAX_SETTINGS], flat;
    const size_t count = find_settings(graphs, match);
    double of_ours[TURNS], of_flat[TURNS], of_graphs[MAX_SETTINGS][TURNS];
    for (size_t turn = 0; turn < TURNS; turn++) {
        of_ours[turn] = trial_run(match->test, txn).median;
        for (size_t i = 0; i < count; i++) {
            run_peer(match, graphs[i].setting, QUERY_COUNT); /* warms the caches, as ours are */
            of_graphs[i][turn] = run_peer(match, graphs[i].setting, QUERY_COUNT).seconds;
        }
        flat = run_peer(match, (graph_setting){0}, FLAT_QUERIES);
        of_flat[turn] = flat.seconds;
    }
    flat.seconds = median(of_flat, TURNS);
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        graphs[i].seconds = median(of_graphs[i], TURNS);
        best = graphs[i].seconds < graphs[best].seconds ? i : best;
    }
    return (standings){median(of_ours, TURNS), flat, graphs[best]};
}

static void compare_queries(const peer *rival, collection objects, const workload *kind)
{
    const file_path path = database_of(objects);
    snapshot view = reading_begin(&path);
    trial test;
    trial_begin(&test, view.txn, objects, kind);
    float *vectors = vectors_of(test.queries, QUERY_COUNT);
    const contest match = {rival, &test, vectors, pvdb_description_views(test.queries[0])};

    const standings found = take_turns(&match, view.txn);
    const score graph_search = found.graph, flat = found.flat;
    const double ours = found.ours;
    printf("| %s | %zu | %.3f | %.1f | %.0f× | %.3f | %.2f× | %.3f | %zu, %zu, %zu |\n", kind->name,
           objects.count, 1e3 * ours, 1e3 * flat.seconds, flat.seconds / ours,
           1e3 * graph_search.seconds, graph_search.seconds / ours, graph_search.recall,
           graph_search.setting.probes, graph_search.setting.neighbours, graph_search.setting.ef);
    if (flat.recall < 0.8)
        errx(1, "the flat scan finds only %.2f of the exact answer", flat.recall);
    free(vectors);
    trial_end(&test);
    reading_end(&view);
}

/* The first batch makes FAISS move its vectors to a larger array, and is not counted. */
static double graph_insert_rate(const peer *rival, collection objects)
{
    graph_fill(rival, objects.from, objects.count, 1);
    return GRAPH_INSERTED /
           graph_fill(rival, objects.from, objects.count + CATALOGUE_BATCH, GRAPH_INSERTED);
}

void section_peers(void)
{
    if (!options.faiss) {
        puts("\nThe peers were skipped: FAISS was not found. See docs/performance.md.");
        return;
    }
    void *module = dlopen(options.faiss, RTLD_NOW);
    const faiss_calls *faiss = module ? dlsym(module, "faiss_module") : NULL;
    if (!faiss)
        errx(1, "%s", dlerror());

    char title[128];
    snprintf(title, sizeof title, "Against FAISS %s", faiss->version());
    print_table(title, "Query | Objects | pivotdb, ms | Flat, ms | Against flat | HNSW, ms | "
                       "Against HNSW | Its recall | Its probes, k, ef");
    double graph_rates[MAX_SIZES];
    size_t sizes = 0;
    for (; sizes < options.size_count && options.sizes[sizes] <= options.middle; sizes++) {
        const collection objects = usual_collection(options.sizes[sizes]);
        const peer rival = peer_open(faiss, objects);
        for (size_t kind = 0; kind < WORKLOAD_COUNT; kind++)
            compare_queries(&rival, objects, &workloads[kind]);
        graph_rates[sizes] = graph_insert_rate(&rival, objects);
        faiss->release(rival.index);
    }

    print_table("Inserts against HNSW",
                "Objects | pivotdb, objects/s | HNSW, objects/s | Against HNSW");
    for (size_t i = 0; i < sizes; i++) {
        const file_path copy = scratch_copy(usual_collection(options.sizes[i]));
        const double rate = insert_rate(&copy, usual_collection(options.sizes[i]));
        printf("| %zu | %.0f | %.0f | %.0f× |\n", options.sizes[i], rate, graph_rates[i],
               rate / graph_rates[i]);
        database_delete(&copy);
    }
}
