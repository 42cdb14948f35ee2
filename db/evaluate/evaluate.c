/* pvdb_evaluate asks the questions a batch at a time. Each is ranked against the whole collection,
 * scored and forgotten, so memory grows with the collection and not with its square. */
#include "db/evaluate/questions.h"
#include "db/evaluate/scores.h"
#include "db/reserved.h"
#include "db/work.h"

/* A batch holds about this many results. With re-ranking it is larger, because the queries of one
 * batch share their neighbours' lists. */
enum { BATCH_RESULTS = 1 << 16, RERANKED_RESULTS = 1 << 20, BATCH_LEAST = 16, BATCH_MOST = 1024 };

typedef struct {
    question_list plan;
    pvdb_txn *txn;
    pvdb_query_options *settings;
    size_t setting_count;
    pvdb_scores *overall, *by_class;
    size_t *ranks;
    size_t *columns; /* in the matrix, of each of the plan's names */
    float *row;
    uint64_t done; /* questions times settings */

    size_t count; /* in the current batch */
    const question *asked[BATCH_MOST];
    pvdb_description *descriptions[BATCH_MOST];
    pvdb_results *results[BATCH_MOST];
} scorer;

static void write_matrix_row(const scorer *self, const question *asked, const pvdb_results *results)
{
    const name_list *const names = &self->plan.names;
    memset(self->row, 0, names->count * sizeof *self->row);
    for (size_t index = 0; index < results->count; index++) {
        const size_t place = names_find(names, results->matches[index].name);
        if (place < names->count)
            self->row[self->columns[place]] = (float)results->matches[index].distance;
    }
    const pvdb_evaluate_options *const options = self->plan.options;
    options->matrix_row(options->work.context, asked->object, self->row, names->count);
}

static void score(const scorer *self, size_t setting, const question *asked,
                  const pvdb_results *results)
{
    const protocol asks = self->plan.asks;
    relevant_ranks found = {self->ranks, 0, 0};
    for (size_t index = 0; index < results->count; index++) {
        const pvdb_match *const match = &results->matches[index];
        const bool relevant =
            strcmp(asks == ASK_OBJECTS ? match->label : match->name, asked->answer) == 0;
        if (asks == ASK_VIEWS && relevant && match->view == asked->view)
            continue;
        found.length++;
        if (relevant)
            self->ranks[found.count++] = found.length;
    }
    if (found.count == 0)
        return;
    const pvdb_scores one = scores_of_ranking(found);
    scores_add(&self->overall[setting], &one);
    scores_add(&self->by_class[setting * self->plan.classes.count + asked->class_index], &one);
}

static bool report_progress(void *context, uint64_t done, uint64_t total)
{
    const scorer *const self = context;
    const pvdb_work *const work = &self->plan.options->work;
    return !work->progress ||
           work->progress(work->context, self->done + (total ? done * self->count / total : 0),
                          self->plan.questions.count * self->setting_count);
}

static status ask(scorer *self, size_t setting)
{
    TRY(pvdb_search_batch(self->results, self->txn,
                          (const pvdb_description *const *)self->descriptions, self->count,
                          &self->settings[setting]));
    for (size_t index = 0; index < self->count; index++) {
        score(self, setting, self->asked[index], self->results[index]);
        if (self->plan.options->matrix_row && setting == 0)
            write_matrix_row(self, self->asked[index], self->results[index]);
        pvdb_results_free(self->results[index]);
    }
    self->done += self->count;
    return STATUS_OK;
}

static status load_stored(scorer *self, const question *first, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        pvdb_description **const out = &self->descriptions[index];
        const question *const asked = &first[index];
        TRY(self->plan.asks == ASK_VIEWS
                ? pvdb_description_load_view(out, self->txn, asked->object, asked->view)
                : pvdb_description_load(out, self->txn, asked->object));
    }
    return STATUS_OK;
}

static status run_batch(scorer *self, const question *first, size_t count)
{
    memset(self->descriptions, 0, sizeof self->descriptions);
    self->count = 0;
    status result = first->file
                        ? questions_describe(self->descriptions, first, count, PVDB_PURPOSE_SEARCH,
                                             self->txn, self->plan.options, &self->settings->work)
                        : load_stored(self, first, count);
    for (size_t index = 0; index < count; index++) {
        self->asked[self->count] = &first[index];
        self->descriptions[self->count] = self->descriptions[index];
        self->count += self->descriptions[index] != NULL;
    }
    for (size_t setting = 0; result == STATUS_OK && setting < self->setting_count; setting++)
        result = ask(self, setting);
    while (self->count)
        pvdb_description_free(self->descriptions[--self->count]);
    return result;
}

static size_t batch_size(const scorer *self)
{
    size_t results = BATCH_RESULTS;
    for (size_t index = 0; index < self->setting_count; index++)
        if (self->settings[index].rerank)
            results = RERANKED_RESULTS;
    const size_t least = MAX(BATCH_LEAST, 4 * (size_t)work_threads(&self->plan.options->work));
    return MIN(MAX(results / self->plan.candidates, least), BATCH_MOST);
}

/* Every search ranks all that passes the first setting's filters. */
static status complete_settings(scorer *self)
{
    const pvdb_evaluate_options *const options = self->plan.options;
    self->setting_count = MAX(options->setting_count, 1);
    self->settings = arena_array(self->plan.memory, self->setting_count, sizeof *self->settings);
    TRY(arena_status(self->plan.memory));
    for (size_t index = 0; index < options->setting_count; index++)
        self->settings[index] = options->settings[index];
    const pvdb_query_options first = *self->settings;
    self->plan.asks = options->pictures ? ASK_PICTURES : first.by_view ? ASK_VIEWS : ASK_OBJECTS;
    for (pvdb_query_options *own = self->settings; own < self->settings + self->setting_count;
         own++) {
        own->where = first.where;
        own->label = first.label;
        own->tags = first.tags;
        own->tag_count = first.tag_count;
        own->kind = first.kind;
        own->labelled_only = first.labelled_only || self->plan.asks == ASK_OBJECTS;
        own->by_view = first.by_view;
        own->k = UINT64_MAX;
        own->has_radius = false;
        own->brief = true;
        own->work = (pvdb_work){options->work.threads, report_progress, self};
    }
    return STATUS_OK;
}

static status prepare(scorer *self, pvdb_txn *txn)
{
    question_list *const plan = &self->plan;
    const bool has_matrix = plan->options->matrix_row != NULL;
    self->txn = txn;
    TRY(complete_settings(self));
    if ((has_matrix || plan->options->order) && plan->asks != ASK_OBJECTS)
        return FAIL(STATUS_INVALID,
                    "a matrix holds distances between stored objects, not of images or views");
    TRY(questions_list(plan, txn, self->settings));
    if (has_matrix && plan->mixed_kinds)
        return FAIL(STATUS_INVALID, "a matrix needs --kind, since there are objects of several");
    self->overall = arena_array(plan->memory, self->setting_count, sizeof(pvdb_scores));
    self->by_class =
        arena_array(plan->memory, self->setting_count * plan->classes.count, sizeof(pvdb_scores));
    self->ranks = arena_array(plan->memory, plan->candidates, sizeof *self->ranks);
    self->columns = arena_array(plan->memory, plan->names.count, sizeof *self->columns);
    self->row = arena_array(plan->memory, plan->names.count, sizeof *self->row);
    TRY(arena_status(plan->memory));
    for (size_t column = 0; has_matrix && column < plan->questions.count; column++)
        self->columns[names_find(&plan->names, plan->questions.items[column].object)] = column;
    return STATUS_OK;
}

static status evaluate(pvdb_evaluation *out, arena *memory, pvdb_txn *txn,
                       const pvdb_evaluate_options *options)
{
    TRY(RESERVED_CHECK(options));
    scorer *const self = arena_array(memory, 1, sizeof *self);
    TRY(arena_status(memory));
    self->plan = (question_list){.memory = memory, .options = options};
    TRY(prepare(self, txn));
    const question_list *const plan = &self->plan;
    const size_t size = batch_size(self), total = plan->questions.count;
    for (size_t first = 0; first < total; first += size)
        TRY(run_batch(self, plan->questions.items + first, MIN(size, total - first)));
    if (self->overall->queries == 0)
        return FAIL(STATUS_NOT_FOUND, "no query has a relevant result to find%s",
                    plan->asks == ASK_OBJECTS ? ": no two objects of a kind share a label" : "");
    for (size_t index = 0; index < self->setting_count; index++)
        self->overall[index] = scores_mean(self->overall[index]);
    for (size_t index = 0; index < self->setting_count * plan->classes.count; index++)
        self->by_class[index] = scores_mean(self->by_class[index]);
    *out = (pvdb_evaluation){plan->classes.items, plan->classes.count, self->setting_count,
                             self->overall,       self->by_class,      total,
                             plan->mixed_kinds};
    return STATUS_OK;
}

pvdb_status pvdb_evaluate(pvdb_evaluation **out, pvdb_txn *txn,
                          const pvdb_evaluate_options *options)
{
    arena *memory;
    *out = arena_result_new(&memory, sizeof **out);
    const status result =
        *out ? evaluate(*out, memory, txn, options ? options : &(pvdb_evaluate_options){0})
             : FAIL_MEMORY();
    if (result != STATUS_OK) {
        pvdb_evaluation_free(*out);
        *out = NULL;
    }
    return result;
}

void pvdb_evaluation_free(pvdb_evaluation *evaluation)
{
    arena_result_free(evaluation);
}
