/* Lists the questions of an evaluation under each protocol, and describes their pictures. */
#include "db/evaluate/questions.h"

#include "db/collect/name_table.h"
#include "db/storage/txn.h"

#include <stdlib.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort_unique(name_list *list)
{
    if (list->count == 0)
        return;
    qsort(list->items, list->count, sizeof *list->items, compare_names);
    size_t kept = 1;
    for (size_t index = 1; index < list->count; index++)
        if (strcmp(list->items[kept - 1], list->items[index]) != 0)
            list->items[kept++] = list->items[index];
    list->count = kept;
}

size_t names_find(const name_list *sorted, const char *name)
{
    const char **const found =
        sorted->count ? bsearch(&name, sorted->items, sorted->count, sizeof name, compare_names)
                      : NULL;
    return found ? (size_t)(found - sorted->items) : sorted->count;
}

static void skip(const pvdb_evaluate_options *options, const char *subject, status cause,
                 const char *message)
{
    if (options->skipped)
        options->skipped(options->work.context, subject, cause, message);
}

static const char *input_subject(const pvdb_input *input)
{
    return input->path ? input->path : input->name ? input->name : "";
}

typedef struct {
    question_list *out;
    bool by_view;
    uint32_t kinds; /* a bit for each that was seen */
} listing;

static bool take_object(void *context, const pvdb_object *object)
{
    listing *const self = context;
    question_list *const out = self->out;
    const char *const name = arena_text(out->memory, object->name);
    ARENA_APPEND(out->memory, &out->names, name);
    self->kinds |= 1U << object->kind;
    out->candidates += self->by_view ? object->view_count : 1;
    if (out->asks == ASK_OBJECTS)
        ARENA_APPEND(out->memory, &out->questions,
                     (question){.object = name, .answer = arena_text(out->memory, object->label)});
    for (uint32_t view = 0; out->asks == ASK_VIEWS && view < object->view_count; view++)
        ARENA_APPEND(out->memory, &out->questions,
                     (question){.object = name, .view = view, .answer = name});
    return !out->memory->failed;
}

static status list_pictures(question_list *self)
{
    const pvdb_evaluate_options *const options = self->options;
    for (size_t index = 0; index < options->picture_count; index++) {
        const pvdb_addition *const shown = &options->pictures[index];
        const size_t place = names_find(&self->names, shown->name);
        for (const pvdb_input *file = shown->inputs; file < shown->inputs + shown->input_count;
             file++) {
            if (place < self->names.count)
                ARENA_APPEND(self->memory, &self->questions,
                             (question){.file = file, .answer = self->names.items[place]});
            else
                skip(options, input_subject(file), STATUS_NOT_FOUND, "it shows no stored object");
        }
    }
    TRY(arena_status(self->memory));
    return self->questions.count
               ? STATUS_OK
               : FAIL(STATUS_NOT_FOUND, "no image shows a stored object; an image's folder names "
                                        "its object, as in `add`, unless --group does");
}

static int compare_rows(const void *left, const void *right)
{
    const question *const a = left, *const b = right;
    return a->class_index != b->class_index
               ? (a->class_index > b->class_index) - (a->class_index < b->class_index)
               : strcmp(a->object, b->object);
}

/* The classes are not numbered yet, so `class_index` holds each object's row while they are sorted.
 */
static status order_by_file(question_list *self, const char *path)
{
    name_table rows = {.memory = self->memory};
    TRY(name_table_read(&rows, path, labels_parse));
    for (size_t index = 0; index < self->questions.count; index++) {
        question *const asked = &self->questions.items[index];
        const name_entry *const entry =
            name_table_find(&rows, &(name_key){.name = asked->object, .is_file = true});
        TRY(arena_status(self->memory));
        if (!entry)
            return FAIL(STATUS_NOT_FOUND, "%s does not list '%s', so it cannot order the matrix",
                        path, asked->object);
        asked->class_index = entry->row;
    }
    qsort(self->questions.items, self->questions.count, sizeof(question), compare_rows);
    for (size_t index = 0; index < rows.entries.count; index++)
        if (!rows.entries.items[index].used)
            skip(self->options, rows.entries.items[index].name, STATUS_NOT_FOUND,
                 "the matrix has no row for it");
    return STATUS_OK;
}

void questions_number_classes(question_list *self)
{
    question *const questions = self->questions.items;
    for (size_t index = 0; index < self->questions.count; index++)
        ARENA_APPEND(self->memory, &self->classes, questions[index].answer);
    names_sort_unique(&self->classes);
    for (size_t index = 0; index < self->questions.count; index++)
        questions[index].class_index = names_find(&self->classes, questions[index].answer);
}

status questions_list(question_list *self, pvdb_txn *txn, const pvdb_query_options *filter)
{
    listing stored = {self, filter->by_view, 0};
    TRY(pvdb_object_select(txn, NULL, filter, take_object, &stored));
    TRY(arena_status(self->memory));
    if (self->names.count == 0)
        return FAIL(STATUS_NOT_FOUND, "there is no %s",
                    self->asks == ASK_OBJECTS
                        ? "labelled object to score; `add --labels FILE` gives labels"
                        : "object to score");
    names_sort_unique(&self->names);
    self->mixed_kinds = (stored.kinds & (stored.kinds - 1)) && filter->kind == PVDB_KIND_DEFAULT;
    if (self->asks == ASK_PICTURES)
        TRY(list_pictures(self));
    if (self->options->order)
        TRY(order_by_file(self, self->options->order));
    questions_number_classes(self);
    return arena_status(self->memory);
}

typedef struct {
    const question *asked;
    const pvdb_evaluate_options *options;
    const pvdb_work *work;
} picture_batch;

static void skip_picture(void *context, size_t index, pvdb_status cause, const char *message)
{
    const picture_batch *const self = context;
    skip(self->options, input_subject(self->asked[index].file),
         cause == STATUS_NOT_FOUND ? STATUS_BAD_INPUT : cause, message);
}

static bool pass_progress(void *context, uint64_t done, uint64_t total)
{
    const pvdb_work *const work = ((const picture_batch *)context)->work;
    return !work->progress || work->progress(work->context, done, total);
}

status questions_describe(pvdb_description **out, const question *asked, size_t count,
                          pvdb_purpose purpose, pvdb_txn *txn, const pvdb_evaluate_options *options,
                          const pvdb_work *work)
{
    pvdb_addition *const pictures = calloc(count, sizeof *pictures);
    if (!pictures)
        return FAIL_MEMORY();
    for (size_t index = 0; index < count; index++)
        pictures[index] = (pvdb_addition){.inputs = asked[index].file, .input_count = 1};
    pvdb handle = {.shared = txn->shared};
    picture_batch batch = {asked, options, work};
    const status result = pvdb_describe_many(out, purpose, &handle, pictures, count, skip_picture,
                                             &(pvdb_work){work->threads, pass_progress, &batch});
    free(pictures);
    return result;
}
