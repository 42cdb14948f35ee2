/* Ranking objects by their best pairs, and copying the candidates out of the transaction. */
#include "db/identify/answer.h"

#include "db/objects/catalogue.h"

#include <math.h>

_Static_assert((int)PVDB_RIVALS == (int)RIVALS, "shards send the scores that confidences need");

typedef struct {
    pvdb_identification answer;
    pvdb_candidate candidates[];
} owned_answer;

typedef struct {
    const pair_evidence *best;
    double score;
    record object;
} contender;

static int compare_contenders(const void *first, const void *second)
{
    const contender *const a = first, *const b = second;
    return a->score != b->score ? (a->score > b->score ? -1 : 1)
                                : strcmp(a->object.name, b->object.name);
}

/* Takes the pairs of one object, and returns the first of the next. `scores` is scratch memory. */
static const pair_evidence *score_object(contender *out, double *scores, const pair_evidence *pair,
                                         const pair_evidence *end)
{
    const pair_evidence *const first = pair;
    size_t pictures = 0;
    double best = -INFINITY;
    out->best = first;
    for (; pair < end && pair->id == first->id; pair++) {
        if (pair == first || pair->picture != pair[-1].picture)
            scores[pictures++] = -INFINITY;
        const double score = evidence_score(&pair->known);
        scores[pictures - 1] = MAX(scores[pictures - 1], score);
        if (score > best) {
            best = score;
            out->best = pair;
        }
    }
    out->score = evidence_together(scores, pictures);
    return pair;
}

static status rank_objects(contender *out, size_t *count, double *scores, const findings *found,
                           const pvdb_txn *txn)
{
    const size_t pair_count = found->pairs.size / sizeof(pair_evidence);
    if (pair_count == 0)
        return STATUS_OK;
    const pair_evidence *pair = (const pair_evidence *)found->pairs.data;
    for (const pair_evidence *const end = pair + pair_count; pair < end; ++*count) {
        TRY(catalogue_get(&out[*count].object, txn, pair->id));
        if (pair->view >= out[*count].object.manifest.view_count)
            return table_damaged(txn, TABLE_POSTINGS);
        pair = score_object(&out[*count], scores, pair, end);
    }
    qsort(out, *count, sizeof *out, compare_contenders);
    return STATUS_OK;
}

/* Empty text becomes NULL, unless it is `needed`. */
static status own_text(const char **out, const char *text, bool needed)
{
    *out = *text || needed ? strdup(text) : NULL;
    return *out || !(*text || needed) ? STATUS_OK : FAIL_MEMORY();
}

static status fill_candidate(pvdb_candidate *out, const contender *from, double confidence)
{
    const pair_evidence *const pair = from->best;
    const record *const object = &from->object;
    *out = (pvdb_candidate){.kind = object->manifest.kind,
                            .confidence = confidence,
                            .score = from->score,
                            .view = pair->view,
                            .query_view = pair->picture,
                            .inliers = pair->known.match.inliers,
                            .agreement = MAX(pair->known.match.pictures.detail, 0),
                            .distance = pair->shown_distance,
                            .similarity = pair->known.similarity,
                            .located = pair->located};
    for (size_t corner = 0; corner < 4; corner++) {
        out->outline[corner][0] = pair->outline[corner].x;
        out->outline[corner][1] = pair->outline[corner].y;
    }
    TRY(own_text(&out->name, object->name, true));
    TRY(own_text(&out->view_name, manifest_at(&object->manifest, pair->view).name, true));
    TRY(own_text(&out->label, object->attributes.label, false));
    return own_text(&out->metadata, object->attributes.metadata, false);
}

static status publish(pvdb_identification **out, const contender *ranked, size_t count,
                      double *scores, uint64_t k)
{
    owned_answer *const self = calloc(1, sizeof *self + MIN(count, k) * sizeof(pvdb_candidate));
    if (!self)
        return FAIL_MEMORY();
    *out = &self->answer;
    self->answer.candidates = self->candidates;
    self->answer.count = MIN(count, k);
    for (size_t index = 0; index < count; index++)
        scores[index] = ranked[index].score;
    double *const confidences = scores + count;
    if (evidence_confidences(confidences, scores, count))
        self->answer.match = self->candidates;
    for (size_t index = 0; index < self->answer.count; index++)
        TRY(fill_candidate(&self->candidates[index], &ranked[index], confidences[index]));
    return STATUS_OK;
}

status answer_create(pvdb_identification **out, const findings *found, const gatherer *from)
{
    const size_t most = found->pairs.size / sizeof(pair_evidence) + 1;
    contender *const ranked = malloc(most * sizeof *ranked);
    double *const scores = calloc(2 * most, sizeof *scores);
    size_t count = 0;
    status result =
        ranked && scores ? rank_objects(ranked, &count, scores, found, from->txn) : FAIL_MEMORY();
    if (result == STATUS_OK)
        result = publish(out, ranked, count, scores, from->options.k);
    if (result == STATUS_OK) {
        (*out)->postings = found->postings;
        (*out)->verified = found->verified;
    }
    free(scores);
    free(ranked);
    return result;
}

void pvdb_identification_free(pvdb_identification *identification)
{
    for (size_t index = 0; identification && index < identification->count; index++) {
        const pvdb_candidate *const one = &identification->candidates[index];
        free(unconst(one->name));
        free(unconst(one->label));
        free(unconst(one->metadata));
        free(unconst(one->view_name));
    }
    free(identification);
}

bool pvdb_confidences(double *out, const double *scores, size_t count)
{
    return evidence_confidences(out, scores, count);
}
