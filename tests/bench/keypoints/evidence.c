/* Serves fit.py: evidence DB. Reads the paths of pictures, a line each, and prints a line for each
 * view that is considered for each: the picture's number, the object's label or else its name, its
 * id, the model's similarity and lag, and the other terms. */
#include "db/identify/gather.h"
#include "db/objects/catalogue.h"

#include <stdio.h>

static status print_pairs(const findings *found, const pvdb_txn *txn, size_t number)
{
    const pair_evidence *const pairs = (const pair_evidence *)found->pairs.data;
    for (const pair_evidence *pair = pairs; pair < pairs + found->pairs.size / sizeof *pair;
         pair++) {
        record object;
        double terms[TERM_COUNT];
        TRY(catalogue_get(&object, txn, pair->id));
        evidence_terms(terms, &pair->known);
        printf("%zu %s %zu %g %g", number,
               *object.attributes.label ? object.attributes.label : object.name, (size_t)pair->id,
               pair->known.similarity, pair->known.lag);
        for (size_t term = 0; term < TERM_COUNT; term++)
            printf(" %g", terms[term]);
        printf("\n");
    }
    return STATUS_OK;
}

static status run(pvdb *db, const gatherer *from)
{
    char path[4096];
    for (size_t number = 0; fgets(path, sizeof path, stdin); number++) {
        path[strcspn(path, "\n")] = 0;
        pvdb_description *query;
        TRY(pvdb_describe_for(&query, PVDB_PURPOSE_IDENTIFY, db, NULL, &(pvdb_input){.path = path},
                              1, NULL));
        findings found = {.query = query};
        TRY(gather_neighbours(&found, from));
        TRY(gather_pairs(&found, from, NULL));
        TRY(print_pairs(&found, from->txn, number));
        findings_free(&found);
        pvdb_description_free(query);
    }
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    pvdb *db;
    pvdb_txn *txn;
    gatherer from;
    if (argc != 2 || pvdb_open(&db, argv[1], PVDB_OPEN_READ, NULL) || pvdb_read_begin(&txn, db) ||
        gatherer_open(&from, txn, NULL) || run(db, &from))
        return fprintf(stderr, "evidence: %s\n", error_message()), 1;
    return 0;
}
