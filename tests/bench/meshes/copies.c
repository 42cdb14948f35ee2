/* Whether an altered copy finds its original, among the models and among generated machine parts.
 */
#include "descriptors/mesh/posed_mesh.h"
#include "tests/bench/meshes/meshes.h"
#include "tests/support/things.h"

enum { PARTS_OF_A_KIND = 100, PARTS = PARTS_OF_A_KIND * PART_KINDS };

typedef struct {
    double own, other; /* the distances to the original, and to the nearest that is not */
    bool first;
    bool handed, reversed; /* the original has a handedness; the copy has the opposite */
} outcome;

static double handedness_of(const mesh *shape)
{
    posed_mesh *subject;
    assert_ok(posed_mesh_create(&subject, shape));
    const double handedness = posed_mesh_measure(subject)->handedness;
    posed_mesh_free(subject);
    return handedness;
}

/* An original that only ties with another object counts as first: the benchmark has twins. */
static outcome query_copy(pvdb_txn *txn, mesh_list originals, size_t number)
{
    mesh copy = solid_copy(&originals.meshes[number],
                           COPY_PLACED | COPY_MIRRORED | COPY_SUBDIVIDED | COPY_RESAVED, number);
    pvdb_description *const query = describe_triangles(&copy);
    pvdb_results *results;
    assert_ok(pvdb_search(&results, txn, query,
                          &(pvdb_query_options){.k = originals.count, .brief = true}));
    const double handedness = handedness_of(&originals.meshes[number]);
    outcome out = {.handed = handedness != 0, .reversed = handedness * handedness_of(&copy) < 0};
    for (size_t rank = results->count; rank-- > 0;) {
        const pvdb_match *const match = &results->matches[rank];
        *(strtoul(match->name, NULL, 10) == number ? &out.own : &out.other) = match->distance;
    }
    out.first = out.own <= out.other;
    pvdb_results_free(results);
    pvdb_description_free(query);
    mesh_free(&copy);
    return out;
}

static void print_row(const char *name, const outcome *outcomes, size_t count)
{
    double *const own = allocate(2 * count, sizeof *own), *const other = own + count;
    size_t first = 0, handed = 0, reversed = 0;
    for (size_t index = 0; index < count; index++) {
        own[index] = outcomes[index].own;
        other[index] = outcomes[index].other;
        first += outcomes[index].first;
        handed += outcomes[index].handed;
        reversed += outcomes[index].reversed;
    }
    printf("| %s | %zu of %zu | %.3f | %.3f | %.2f | %.2f | %zu of %zu |\n", name, first, count,
           median(own, count), percentile(own, count, 0.99), percentile(other, count, 0.1),
           median(other, count), reversed, handed);
    free(own);
}

static outcome *query_copies(const char *name, mesh_list originals)
{
    pvdb *const db = thing_database(name, &(pvdb_settings){.no_sources = true});
    pvdb_txn *const txn = begin_writing(db);
    for (size_t number = 0; number < originals.count; number++)
        add_numbered(txn, number, describe_triangles(&originals.meshes[number]));
    outcome *const outcomes = allocate(originals.count, sizeof *outcomes);
    for (size_t number = 0; number < originals.count; number++)
        outcomes[number] = query_copy(txn, originals, number);
    pvdb_txn_end(txn);
    pvdb_close(db);
    return outcomes;
}

void section_copies(mesh_list models)
{
    print_table("Altered copies", "Originals | Found first | Distance: median | 99th percentile | "
                                  "Nearest other: 10th percentile | Median | Handedness reversed");
    outcome *outcomes = query_copies("models.db", models);
    print_row("models", outcomes, models.count);
    free(outcomes);

    /* Seeds below 1,000 were used in tuning. */
    static mesh parts[PARTS];
    for (size_t number = 0; number < PARTS; number++)
        parts[number] = solid_part((part_kind)(number / PARTS_OF_A_KIND), 1000 + number);
    outcomes = query_copies("parts.db", (mesh_list){parts, PARTS});
    print_row("all parts", outcomes, PARTS);
    for (size_t kind = 0; kind < PART_KINDS; kind++)
        print_row(part_names[kind], outcomes + kind * PARTS_OF_A_KIND, PARTS_OF_A_KIND);
    free(outcomes);
    for (size_t number = 0; number < PARTS; number++)
        mesh_free(&parts[number]);
}
