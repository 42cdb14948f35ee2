/* The search against an oracle. Random changes go to a database and to a plain array, and random
 * queries must get from every way of searching what nested loops over the array give. The loops
 * share nothing with the index but each descriptor's own distance, which has its own tests. */
#include "db/describe/description.h"
#include "tests/support/things.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_OBJECTS = 400, TERMS = 4, PROBE_ROOM = 4096 };

static const char *const term_names[TERMS] = {"csd", "scd", "cld", "ehd"};
static const char *const labels[] = {"", "cup", "car", "cow"};
static const char *const tags[] = {"red", "new", "sold"};

typedef struct {
    char name[16];
    thing views; /* none if the object is absent */
    uint32_t label, tags;
    pvdb_description *description;
} entry;

typedef struct {
    pvdb *db;
    uint64_t random;
    uint32_t size, most_views;
    entry entries[MAX_OBJECTS];
} world;

static uint32_t below(world *self, uint32_t bound)
{
    return random_below(&self->random, bound);
}

static size_t list_tags(const char *out[COUNT_OF(tags)], uint32_t bits)
{
    size_t count = 0;
    for (size_t tag = 0; tag < COUNT_OF(tags); tag++)
        if (bits >> tag & 1)
            out[count++] = tags[tag];
    return count;
}

static void change_at_random(world *self, pvdb_txn *txn)
{
    entry *const one = &self->entries[below(self, self->size)];
    const uint32_t choice = one->views.count ? below(self, 4) : 0;
    const char *names[COUNT_OF(tags)];
    one->label = below(self, COUNT_OF(labels));
    one->tags = below(self, 1 << COUNT_OF(tags));
    pvdb_add_options options = {
        .mode = PVDB_ADD_REPLACE,
        .attributes = {labels[one->label], names, list_tags(names, one->tags), NULL}};
    if (choice == 0) {
        /* Seeds repeat, so that there are ties. */
        one->views = (thing){below(self, self->size), 0, 1 + below(self, self->most_views)};
        thing_add(txn, self->db, one->name, one->views, &options);
    } else if (choice == 1 && one->views.count + 2 <= THING_MAX_VIEWS) {
        options.mode = PVDB_ADD_APPEND;
        const thing overlapping = {one->views.seed, one->views.count - 1, 3};
        assert_int_equal(thing_add(txn, self->db, one->name, overlapping, &options), PVDB_APPENDED);
        one->views.count += 2;
    } else if (choice == 2) {
        assert_ok(pvdb_object_remove(txn, one->name));
        one->views.count = 0;
    } else {
        assert_ok(pvdb_object_update(txn, one->name, &options.attributes));
    }
    pvdb_description_free(one->description);
    one->description = one->views.count ? thing_describe(self->db, one->views) : NULL;
}

/* ---- The oracle ---- */

typedef struct {
    const pvdb_description *query;
    const entry *own; /* the stored object that the query is, or NULL */
    pvdb_query_options options;
    uint32_t required_tags;
    double weights[TERMS];
    uint32_t factors[TERMS];
    double step;
} question;

typedef struct {
    const entry *object;
    uint64_t distance;
    uint32_t view, query_view; /* the closest pair */
} verdict;

/* The integer distance of docs/search.md. */
static void settle_factors(question *self)
{
    double total = 0, coefficients[TERMS];
    self->step = 0;
    for (uint32_t id = 0; id < TERMS; id++)
        total += self->weights[id];
    for (uint32_t id = 0; id < TERMS; id++) {
        coefficients[id] = self->weights[id] / total * descriptor_types[id]->unit /
                           descriptor_types[id]->scales[0];
        self->step += coefficients[id] / 65439;
    }
    for (uint32_t id = 0; id < TERMS; id++)
        self->factors[id] =
            self->weights[id] > 0 ? (uint32_t)fmax(round(coefficients[id] / self->step), 1) : 0;
}

static const uint8_t *stored_form(const pvdb_description *from, uint32_t view, uint32_t id)
{
    return features_view(&from->features, features_place(&from->features, view)) +
           from->layout.offset[id];
}

static uint32_t term_distance(const pvdb_description *query, uint32_t query_view,
                              const pvdb_description *object, uint32_t view, uint32_t id)
{
    _Alignas(PROBE_ALIGNMENT) uint8_t probe[PROBE_ROOM];
    uint32_t distance;
    descriptor_types[id]->prepare(probe, stored_form(query, query_view, id));
    descriptor_types[id]->view->distances(&distance, stored_form(object, view, id), probe, 0, 1);
    return distance;
}

static bool takes_part(const pvdb_description *from, uint32_t view, bool pivots_only)
{
    return !pivots_only || features_place(&from->features, view) < from->features.pivot_count;
}

/* A verdict for each stored view that takes part: its distance to the query's nearest view. */
static size_t judge_views(verdict *out, uint64_t *row_minima, const question *asked,
                          const entry *object)
{
    size_t count = 0;
    for (uint32_t view = 0; view < object->views.count; view++) {
        if (!takes_part(object->description, view, asked->options.pivots_only))
            continue;
        verdict *const best = &out[count++];
        *best = (verdict){object, UINT64_MAX, view, 0};
        for (uint32_t row = 0; row < pvdb_description_views(asked->query); row++) {
            if (!takes_part(asked->query, row, asked->options.pivots_only && asked->own))
                continue;
            uint64_t distance = 0;
            for (uint32_t id = 0; id < TERMS; id++)
                if (asked->factors[id])
                    distance += (uint64_t)asked->factors[id] *
                                term_distance(asked->query, row, object->description, view, id);
            row_minima[row] = MIN(row_minima[row], distance);
            if (distance < best->distance)
                *best = (verdict){object, distance, view, row};
        }
    }
    return count;
}

static size_t judge(verdict *out, const question *asked, const entry *object)
{
    uint64_t rows[THING_MAX_VIEWS], sum = 0, directed = 0, backward = 0, row_count = 0;
    memset(rows, 0xff, sizeof rows);
    const size_t count = judge_views(out, rows, asked, object);
    if (asked->options.by_view)
        return count;
    for (size_t view = 0; view < count; view++) {
        backward = MAX(backward, out[view].distance);
        *out = out[view].distance < out->distance ? out[view] : *out;
    }
    for (uint32_t row = 0; row < THING_MAX_VIEWS; row++) {
        if (rows[row] != UINT64_MAX) {
            sum += rows[row];
            directed = MAX(directed, rows[row]);
            row_count++;
        }
    }
    pvdb_measure kind = asked->options.measure;
    if (kind == PVDB_MEASURE_DEFAULT)
        kind = asked->own ? PVDB_MEASURE_HAUSDORFF : PVDB_MEASURE_MEAN;
    out->distance = kind == PVDB_MEASURE_MEAN       ? sum / MAX(row_count, 1)
                    : kind == PVDB_MEASURE_DIRECTED ? directed
                                                    : MAX(directed, backward);
    return 1;
}

static int compare_verdicts(const void *left, const void *right)
{
    const verdict *const a = left, *const b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    const int by_name = strcmp(a->object->name, b->object->name);
    return by_name ? by_name : (int)a->view - (int)b->view;
}

static size_t rank_all(verdict *out, const world *self, const question *asked)
{
    const pvdb_query_options *const options = &asked->options;
    size_t count = 0;
    for (const entry *one = self->entries; one < self->entries + self->size; one++)
        if (one->views.count && one != asked->own &&
            (one->tags & asked->required_tags) == asked->required_tags &&
            (!options->label || options->label == labels[one->label]) &&
            (!options->labelled_only || one->label))
            count += judge(out + count, asked, one);
    qsort(out, count, sizeof *out, compare_verdicts);
    return count;
}

/* ---- Asking ---- */

static void check_results(const pvdb_results *results, const question *asked,
                          const verdict *expected, size_t count)
{
    assert_int_equal(results->count, count);
    for (size_t rank = 0; rank < count; rank++) {
        const pvdb_match *const match = &results->matches[rank];
        const verdict *const one = &expected[rank];
        assert_string_equal(match->name, one->object->name);
        assert_string_equal(match->label ? match->label : "", labels[one->object->label]);
        assert_int_equal(llround(match->distance / asked->step), one->distance);
        if (asked->options.brief)
            continue;
        assert_int_equal(match->view, one->view);
        assert_int_equal(match->query_view, one->query_view);
        for (uint32_t id = 0, shown = 0; id < TERMS; id++)
            if (asked->factors[id])
                assert_int_equal(
                    llround(match->descriptor_distances[shown++] / descriptor_types[id]->unit),
                    term_distance(asked->query, one->query_view, one->object->description,
                                  one->view, id));
    }
}

static void check_every_way(world *self, pvdb_txn *txn, const question *asked,
                            const verdict *expected, size_t count)
{
    static const uint32_t ways[] = {0, PVDB_SCAN, PVDB_NO_SKETCHES, PVDB_NO_PIVOTS};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        pvdb_query_options options = asked->options;
        options.pruning = ways[way];
        options.work.threads = 1 + below(self, 3);
        do
            simd_level = below(self, SIMD_LEVEL_COUNT);
        while (!simd_level_supported(simd_level));
        const pvdb_description *const queries[] = {asked->query, asked->query, asked->query};
        pvdb_results *results[COUNT_OF(queries)];
        const size_t batch = way ? 1 : 1 + below(self, COUNT_OF(queries));
        assert_ok(pvdb_search_batch(results, txn, queries, batch, &options));
        for (size_t index = 0; index < batch; index++) {
            check_results(results[index], asked, expected, count);
            pvdb_results_free(results[index]);
        }
    }
    FOR_EACH_SIMD_LEVEL (level)
        continue;
}

static void weigh_at_random(world *self, question *asked, char text[128])
{
    const bool given = below(self, 2);
    const uint32_t sure = below(self, TERMS);
    text[0] = '\0';
    for (uint32_t id = 0; id < TERMS; id++) {
        static const double choices[] = {0, 0, 1, 2, 0.25, 1000};
        asked->weights[id] = given && id != sure ? choices[below(self, COUNT_OF(choices))] : 1;
        snprintf(text + strlen(text), 32, "%s=%g,", term_names[id], asked->weights[id]);
    }
    asked->options.weights = given ? text : NULL;
    settle_factors(asked);
}

static void ask_at_random(world *self, pvdb_txn *txn)
{
    static verdict expected[MAX_OBJECTS * THING_MAX_VIEWS];
    char weights[128];
    const char *names[COUNT_OF(tags)];
    question asked = {.own = &self->entries[below(self, self->size)]};
    pvdb_query_options *const options = &asked.options;
    pvdb_description *query;
    if (asked.own->views.count && below(self, 2)) {
        assert_ok(pvdb_description_load(&query, txn, asked.own->name));
    } else {
        const uint32_t views = 1 + below(self, below(self, 2) ? 2 : self->most_views);
        query =
            thing_describe(self->db, (thing){below(self, 2 * self->size), below(self, 3), views});
        asked.own = NULL;
    }
    asked.query = query;
    asked.required_tags = below(self, 3) ? 0 : below(self, 1 << COUNT_OF(tags));
    weigh_at_random(self, &asked, weights);
    options->k = below(self, 4) ? below(self, 12) : below(self, 2 * self->size);
    options->measure = (pvdb_measure)below(self, 4);
    options->pivots_only = !below(self, 4);
    options->by_view = !below(self, 5);
    options->label = below(self, 4) ? NULL : labels[below(self, COUNT_OF(labels))];
    options->labelled_only = !below(self, 6);
    options->brief = !below(self, 4);
    options->tags = names;
    options->tag_count = list_tags(names, asked.required_tags);

    size_t count = rank_all(expected, self, &asked);
    if (count && !below(self, 3)) {
        const uint64_t radius = expected[below(self, MIN(count, 30))].distance;
        options->has_radius = true;
        options->radius = ((double)radius + 0.5) * asked.step;
        while (expected[count - 1].distance > radius)
            count--;
    }
    if (options->k || !options->has_radius)
        count = MIN(count, options->k ? options->k : 10);
    check_every_way(self, txn, &asked, expected, count);
    pvdb_description_free(query);
}

static void run_world(uint64_t seed, uint32_t size, uint32_t most_views, uint32_t questions)
{
    static world self;
    self = (world){.random = seed, .size = size, .most_views = most_views};
    char name[32];
    snprintf(name, sizeof name, "world-%u.db", (uint32_t)seed);
    self.db = thing_database(name, &(pvdb_settings){.frame = PVDB_FRAME_NONE,
                                                    .select = (pvdb_select)(seed % 2),
                                                    .pivots = 1 + below(&self, 6),
                                                    .no_sources = true});
    for (uint32_t index = 0; index < size; index++)
        snprintf(self.entries[index].name, sizeof self.entries[index].name, "o%u", index);
    for (uint32_t round = 0; round < 3; round++) {
        pvdb_txn *txn = begin_writing(self.db);
        for (uint32_t step = 0; step < size; step++)
            change_at_random(&self, txn);
        ask_at_random(&self, txn);
        assert_ok(pvdb_txn_commit(txn));
        txn = begin_reading(self.db);
        for (uint32_t step = 0; step < questions; step++)
            ask_at_random(&self, txn);
        pvdb_txn_end(txn);
    }
    for (uint32_t index = 0; index < size; index++)
        pvdb_description_free(self.entries[index].description);
    pvdb_close(self.db);
}

static void tiny_collections(void **state)
{
    for (uint64_t seed = 1; seed <= 8; seed++)
        run_world(seed, (uint32_t)seed, 6, 12);
}

static void many_objects(void **state)
{
    run_world(101, MAX_OBJECTS, 10, 50);
}

static void many_views(void **state)
{
    run_world(201, 24, 50, 20);
    run_world(202, 24, 50, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tiny_collections),
                                       cmocka_unit_test(many_objects),
                                       cmocka_unit_test(many_views)};
    return cmocka_run_group_tests_name("search", tests, NULL, NULL);
}
