/* Asking the questions a batch at a time. Each is ranked against the whole collection, scored and
 * forgotten, so memory grows with the collection and not with its square. */
#include "cli/commands/eval.h"
#include "cli/output/progress.h"
#include "cli/output/text.h"

#include <endian.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

/* A batch holds about this many results. With --rerank it is larger, because the queries of one
 * batch share their neighbours' lists. */
enum { BATCH_RESULTS = 1 << 16, RERANKED_RESULTS = 1 << 20, BATCH_LEAST = 16, BATCH_MOST = 1024 };

typedef struct {
    FILE *stream;
    text_list names; /* sorted */
    size_t *columns; /* of each of `names` */
    uint32_t *row;
} matrix_writer;

typedef struct {
    evaluation *plan;
    invocation *call;
    matrix_writer matrix;
    size_t *ranks;
    uint64_t done; /* questions times settings */
    size_t count;
    const question *asked[BATCH_MOST];
    pvdb_description *descriptions[BATCH_MOST];
    pvdb_results *results[BATCH_MOST];
} batch;

static size_t thread_count(const invocation *call)
{
    return call->threads ? call->threads : (size_t)get_nprocs();
}

static matrix_writer matrix_begin(FILE *stream, const evaluation *plan)
{
    const size_t count = stream ? plan->questions.count : 0;
    matrix_writer self = {stream, .columns = scratch_array(count, sizeof *self.columns),
                          .row = scratch_array(count, sizeof *self.row)};
    for (size_t column = 0; column < count; column++)
        APPEND(&self.names, plan->questions.items[column].object);
    texts_sort_unique(&self.names);
    for (size_t column = 0; column < count; column++)
        self.columns[texts_find(&self.names, plan->questions.items[column].object)] = column;
    return self;
}

static void matrix_write_row(const matrix_writer *self, const pvdb_results *results)
{
    memset(self->row, 0, self->names.count * sizeof *self->row);
    for (size_t index = 0; index < results->count; index++) {
        const size_t place = texts_find(&self->names, results->matches[index].name);
        const float distance = (float)results->matches[index].distance;
        uint32_t bits;
        memcpy(&bits, &distance, sizeof bits);
        if (place < self->names.count)
            self->row[self->columns[place]] = htole32(bits);
    }
    fwrite(self->row, sizeof *self->row, self->names.count, self->stream);
}

static void score(setting *under, const batch *self, const question *asked,
                  const pvdb_results *results)
{
    const protocol asks = self->plan->asks;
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
    const scores one = scores_of_ranking(found);
    scores_add(&under->overall, &one);
    scores_add(&under->by_class[asked->class_index], &one);
}

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
    const batch *const self = context;
    const evaluation *const plan = self->plan;
    return progress_update(NULL, self->done + (total ? done * self->count / total : 0),
                           plan->questions.count * plan->settings.count);
}

static exit_status ask(batch *self, setting *under)
{
    pvdb_query_options options = under->options;
    options.k = UINT64_MAX;
    options.brief = true;
    options.work = (pvdb_work){self->call->threads, show_progress, self};
    REQUIRE(check(pvdb_search_batch(self->results, self->call->txn,
                                    (const pvdb_description *const *)self->descriptions,
                                    self->count, &options)));
    for (size_t index = 0; index < self->count; index++) {
        score(under, self, self->asked[index], self->results[index]);
        if (self->matrix.stream && under == self->plan->settings.items)
            matrix_write_row(&self->matrix, self->results[index]);
        pvdb_results_free(self->results[index]);
    }
    self->done += self->count;
    return EXIT_DONE;
}

typedef struct {
    batch *work;
    atomic_size_t next;
} image_queue;

static pvdb_status describe_image(batch *self, size_t index)
{
    return pvdb_describe(&self->descriptions[index], self->call->database->db,
                         self->asked[index]->file, 1, NULL);
}

static void *describe_queued(void *context)
{
    image_queue *const queue = context;
    for (size_t index; (index = queue->next++) < queue->work->count && !interrupted();)
        describe_image(queue->work, index);
    return NULL;
}

/* An image that fails is tried again here, for its message. It is left out, and the rest goes on.
 */
static exit_status describe_images(batch *self)
{
    image_queue queue = {self, 0};
    pthread_t helpers[BATCH_MOST];
    size_t started = 0, kept = 0;
    while (started + 1 < MIN(thread_count(self->call), self->count) &&
           pthread_create(&helpers[started], NULL, describe_queued, &queue) == 0)
        started++;
    describe_queued(&queue);
    while (started)
        pthread_join(helpers[--started], NULL);
    if (interrupted())
        return check(PVDB_CANCELLED);
    for (size_t index = 0; index < self->count; index++) {
        if (!self->descriptions[index] && check(describe_image(self, index)) != EXIT_DONE) {
            self->plan->failures++;
            continue;
        }
        self->asked[kept] = self->asked[index];
        self->descriptions[kept++] = self->descriptions[index];
    }
    self->count = kept;
    return EXIT_DONE;
}

static exit_status load_stored(batch *self)
{
    pvdb_txn *const txn = self->call->txn;
    for (size_t index = 0; index < self->count; index++) {
        pvdb_description **const out = &self->descriptions[index];
        const question *const asked = self->asked[index];
        REQUIRE(check(self->plan->asks == ASK_VIEWS
                          ? pvdb_description_load_view(out, txn, asked->object, asked->view)
                          : pvdb_description_load(out, txn, asked->object)));
    }
    return EXIT_DONE;
}

static exit_status run_batch(batch *self, const question *first, size_t count)
{
    for (self->count = 0; self->count < count; self->count++) {
        self->asked[self->count] = &first[self->count];
        self->descriptions[self->count] = NULL;
    }
    exit_status status = first->file ? describe_images(self) : load_stored(self);
    for (size_t index = 0; status == EXIT_DONE && index < self->plan->settings.count; index++)
        status = ask(self, &self->plan->settings.items[index]);
    while (self->count)
        pvdb_description_free(self->descriptions[--self->count]);
    return status;
}

static exit_status take_means(setting *under, const evaluation *plan)
{
    if (under->overall.queries == 0)
        return FAILURE("no query has a relevant result to find%s",
                       plan->asks == ASK_OBJECTS ? ": no two objects of a kind share a label" : "");
    under->overall = scores_mean(under->overall);
    for (size_t index = 0; index < plan->classes.count; index++)
        under->by_class[index] = scores_mean(under->by_class[index]);
    return EXIT_DONE;
}

static size_t batch_size(const evaluation *plan, const invocation *call)
{
    size_t results = BATCH_RESULTS;
    for (size_t index = 0; index < plan->settings.count; index++)
        if (plan->settings.items[index].options.rerank)
            results = RERANKED_RESULTS;
    const size_t least = MAX(BATCH_LEAST, 4 * thread_count(call));
    return MIN(MAX(results / plan->candidates, least), BATCH_MOST);
}

exit_status eval_run(evaluation *self, invocation *call, FILE *matrix)
{
    batch *const work = scratch_array(1, sizeof *work);
    *work = (batch){.plan = self,
                    .call = call,
                    .matrix = matrix_begin(matrix, self),
                    .ranks = scratch_array(self->candidates, sizeof *work->ranks)};
    for (size_t index = 0; index < self->settings.count; index++)
        self->settings.items[index].by_class = scratch_array(self->classes.count, sizeof(scores));
    const size_t size = batch_size(self, call), total = self->questions.count;
    progress_begin("Scoring", "queries");
    for (size_t first = 0; first < total; first += size)
        REQUIRE(run_batch(work, self->questions.items + first, MIN(size, total - first)));
    for (size_t index = 0; index < self->settings.count; index++)
        REQUIRE(take_means(&self->settings.items[index], self));
    return EXIT_DONE;
}
