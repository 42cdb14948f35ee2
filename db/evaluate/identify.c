/* pvdb_evaluate_identify asks about each picture twice: with the whole database, where the answer
 * should name its object, and with that object left out by a filter, where it should name none. */
#include "db/collect/paths.h"
#include "db/evaluate/questions.h"
#include "db/reserved.h"

enum { BATCH = 64, TOP = 5 };

/* How a class's name is found in a stored object, the surest way first. */
typedef enum { BY_NAME, BY_FOLDER_OR_FILE, BY_LABEL, WAYS } naming;

typedef struct {
    name_list names[WAYS];
    name_list *right;     /* those of the surest way that has any */
    const char *left_out; /* the filter that leaves them out */
} class_objects;

typedef struct {
    question_list plan;
    pvdb_txn *txn;
    pvdb_query_options filter;
    class_objects *classes;
    pvdb_identify_scores *by_class;
    size_t done;
} scorer;

static void offer(scorer *self, naming way, const char *class_name, const char *object)
{
    const size_t place = class_name ? names_find(&self->plan.classes, class_name) : SIZE_MAX;
    if (place < self->plan.classes.count)
        ARENA_APPEND(self->plan.memory, &self->classes[place].names[way],
                     arena_text(self->plan.memory, object));
}

static bool take_object(void *context, const pvdb_object *object)
{
    scorer *const self = context;
    arena scratch = {0};
    offer(self, BY_NAME, object->name, object->name);
    offer(self, BY_FOLDER_OR_FILE, path_parent(&scratch, object->name), object->name);
    offer(self, BY_FOLDER_OR_FILE, path_stem(&scratch, object->name), object->name);
    offer(self, BY_FOLDER_OR_FILE, path_stem(&scratch, path_last_part(object->name)), object->name);
    offer(self, BY_LABEL, object->label, object->name);
    self->plan.memory->failed |= scratch.failed;
    arena_free(&scratch);
    return !self->plan.memory->failed;
}

static void put_text(buffer *out, const char *text)
{
    buffer_put(out, text, strlen(text));
}

static void put_literal(buffer *out, const char *text)
{
    buffer_put_u8(out, '\'');
    for (; *text; text++)
        buffer_put(out, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
    buffer_put_u8(out, '\'');
}

static const char *filter_without(scorer *self, const class_objects *objects,
                                  const char *class_name)
{
    const bool by_label = objects->right == &objects->names[BY_LABEL];
    buffer text = {0};
    if (self->filter.where)
        put_text(&text, arena_format(self->plan.memory, "(%s) and ", self->filter.where));
    put_text(&text, by_label ? "(label is null or label not in (" : "(name not in (");
    for (size_t index = 0; index < (by_label ? 1 : objects->right->count); index++) {
        put_text(&text, index ? ", " : "");
        put_literal(&text, by_label ? class_name : objects->right->items[index]);
    }
    put_text(&text, "))");
    self->plan.memory->failed |= text.failed;
    const char *const copy = arena_copy(self->plan.memory, text.data, text.size);
    buffer_free(&text);
    return copy;
}

static status prepare(scorer *self)
{
    question_list *const plan = &self->plan;
    const pvdb_evaluate_options *const options = plan->options;
    for (size_t index = 0; index < options->picture_count; index++) {
        const pvdb_addition *const shown = &options->pictures[index];
        const char *const answer = arena_text(plan->memory, shown->name);
        for (size_t file = 0; file < shown->input_count; file++)
            ARENA_APPEND(plan->memory, &plan->questions,
                         (question){.file = &shown->inputs[file], .answer = answer});
    }
    questions_number_classes(plan);
    self->classes = arena_array(plan->memory, plan->classes.count, sizeof *self->classes);
    self->by_class = arena_array(plan->memory, plan->classes.count, sizeof *self->by_class);
    TRY(arena_status(plan->memory));
    TRY(pvdb_object_select(self->txn, NULL, &self->filter, take_object, self));
    bool any = false;
    for (size_t index = 0; index < plan->classes.count; index++) {
        class_objects *const objects = &self->classes[index];
        objects->right = objects->names;
        while (objects->right->count == 0 && objects->right + 1 < objects->names + WAYS)
            objects->right++;
        names_sort_unique(objects->right);
        if (objects->right->count)
            objects->left_out = filter_without(self, objects, plan->classes.items[index]);
        any |= objects->right->count > 0;
    }
    TRY(arena_status(plan->memory));
    return any ? STATUS_OK
               : FAIL(STATUS_NOT_FOUND, "no image shows a stored object; an image's folder names "
                                        "its object or its label, unless --group does");
}

static void score(pvdb_identify_scores *out, const name_list *right,
                  const pvdb_identification *answer)
{
    if (!right) {
        out->absent++;
        out->absent_named += answer->match != NULL;
        return;
    }
    size_t rank = 0;
    while (rank < answer->count && names_find(right, answer->candidates[rank].name) == right->count)
        rank++;
    const bool first = rank == 0 && answer->count;
    out->stored++;
    out->top_1 += first;
    out->top_5 += rank < answer->count;
    out->named += answer->match && first;
    out->misnamed += answer->match && !first;
}

/* `right` is NULL if no answer is. */
static status ask(scorer *self, size_t class_index, pvdb_description *const *pictures, size_t count,
                  const char *where, const name_list *right)
{
    pvdb_query_options options = self->filter;
    options.where = where;
    pvdb_identification *answers[BATCH];
    TRY(pvdb_identify_batch(answers, self->txn, (const pvdb_description *const *)pictures, count,
                            &options));
    for (size_t index = 0; index < count; index++) {
        score(&self->by_class[class_index], right, answers[index]);
        pvdb_identification_free(answers[index]);
    }
    return STATUS_OK;
}

/* The questions are all of one class. */
static status run_batch(scorer *self, const question *first, size_t count)
{
    pvdb_description *pictures[BATCH];
    TRY(questions_describe(pictures, first, count, PVDB_PURPOSE_IDENTIFY, self->txn,
                           self->plan.options, &self->filter.work));
    size_t kept = 0;
    for (size_t index = 0; index < count; index++)
        if (pictures[index])
            pictures[kept++] = pictures[index];
    const class_objects *const objects = &self->classes[first->class_index];
    status result = kept ? ask(self, first->class_index, pictures, kept, self->filter.where,
                               objects->left_out ? objects->right : NULL)
                         : STATUS_OK;
    if (result == STATUS_OK && kept && objects->left_out)
        result = ask(self, first->class_index, pictures, kept, objects->left_out, NULL);
    while (kept)
        pvdb_description_free(pictures[--kept]);
    return result;
}

static bool report_progress(void *context, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    const scorer *const self = context;
    const pvdb_work *const work = &self->plan.options->work;
    return !work->progress || work->progress(work->context, self->done, self->plan.questions.count);
}

static pvdb_identify_scores sum(const pvdb_identify_scores *scores, size_t count)
{
    pvdb_identify_scores total = {0};
    for (const pvdb_identify_scores *one = scores; one < scores + count; one++) {
        total.stored += one->stored;
        total.top_1 += one->top_1;
        total.top_5 += one->top_5;
        total.named += one->named;
        total.misnamed += one->misnamed;
        total.absent += one->absent;
        total.absent_named += one->absent_named;
    }
    return total;
}

static status evaluate(pvdb_identify_evaluation *out, arena *memory, pvdb_txn *txn,
                       const pvdb_evaluate_options *options)
{
    TRY(RESERVED_CHECK(options));
    scorer self = {.plan = {memory, options, ASK_PICTURES, .candidates = 0}, .txn = txn};
    if (options->setting_count)
        self.filter = *options->settings;
    self.filter.k = TOP;
    self.filter.work = (pvdb_work){options->work.threads, report_progress, &self};
    TRY(prepare(&self));
    const size_t total = self.plan.questions.count;
    while (self.done < total) {
        const question *const first = self.plan.questions.items + self.done;
        size_t count = 1;
        while (count < MIN(BATCH, total - self.done) &&
               first[count].class_index == first->class_index)
            count++;
        TRY(run_batch(&self, first, count));
        self.done += count;
    }
    const name_list classes = self.plan.classes;
    *out = (pvdb_identify_evaluation){classes.items, classes.count,
                                      sum(self.by_class, classes.count), self.by_class};
    return STATUS_OK;
}

pvdb_status pvdb_evaluate_identify(pvdb_identify_evaluation **out, pvdb_txn *txn,
                                   const pvdb_evaluate_options *options)
{
    arena *memory;
    *out = arena_result_new(&memory, sizeof **out);
    const status result =
        *out ? evaluate(*out, memory, txn, options ? options : &(pvdb_evaluate_options){0})
             : FAIL_MEMORY();
    if (result != STATUS_OK) {
        pvdb_identify_evaluation_free(*out);
        *out = NULL;
    }
    return result;
}

void pvdb_identify_evaluation_free(pvdb_identify_evaluation *evaluation)
{
    arena_result_free(evaluation);
}
