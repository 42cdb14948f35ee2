/* Who asks, and what the right answer is, under each protocol. */
#include "cli/commands/eval.h"
#include "cli/inputs/grouping.h"
#include "cli/inputs/labels.h"
#include "cli/output/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    evaluation *plan;
    text_list names; /* of the objects that take part, in order */
    bool kinds[PVDB_KIND_ANY];
} listing;

static bool has_tag(const pvdb_object *object, const char *tag)
{
    for (size_t index = 0; index < object->tag_count; index++)
        if (strcmp(object->tags[index], tag) == 0)
            return true;
    return false;
}

static bool takes_part(const pvdb_object *object, const pvdb_query_options *filter)
{
    bool passes = filter->kind == PVDB_KIND_DEFAULT || filter->kind == PVDB_KIND_ANY ||
                  filter->kind == object->kind;
    passes &= object->label || !filter->labelled_only;
    passes &= !filter->label || (object->label && strcmp(object->label, filter->label) == 0);
    for (size_t index = 0; index < filter->tag_count; index++)
        passes &= has_tag(object, filter->tags[index]);
    return passes;
}

static bool note_object(void *context, const pvdb_object *object)
{
    listing *const self = context;
    evaluation *const plan = self->plan;
    const pvdb_query_options *const filter = &plan->settings.items->options;
    if (!takes_part(object, filter))
        return true;
    const char *const name = scratch_format("%s", object->name);
    APPEND(&self->names, name);
    self->kinds[object->kind] = true;
    plan->candidates += filter->by_view ? object->view_count : 1;
    if (plan->asks == ASK_OBJECTS)
        APPEND(&plan->questions,
               (question){.object = name, .answer = scratch_format("%s", object->label)});
    for (uint32_t view = 0; plan->asks == ASK_VIEWS && view < object->view_count; view++)
        APPEND(&plan->questions, (question){.object = name, .view = view, .answer = name});
    return true;
}

static exit_status list_objects(listing *out, evaluation *plan, invocation *call)
{
    *out = (listing){.plan = plan};
    REQUIRE(call_read(call));
    REQUIRE(check(pvdb_object_list(call->txn, NULL, note_object, out)));
    plan->mixed_kinds = out->kinds[PVDB_KIND_PHOTO] && out->kinds[PVDB_KIND_MESH] &&
                        plan->settings.items->options.kind == PVDB_KIND_DEFAULT;
    if (out->names.count == 0)
        return FAILURE("%s has no %s", call->database->path,
                       plan->asks == ASK_OBJECTS
                           ? "labelled object to score; `add --labels FILE` gives labels"
                           : "object to score");
    return EXIT_DONE;
}

static void number_classes(evaluation *self)
{
    text_list *const classes = &self->classes;
    for (size_t index = 0; index < self->questions.count; index++)
        APPEND(classes, self->questions.items[index].answer);
    texts_sort_unique(classes);
    for (size_t index = 0; index < self->questions.count; index++)
        self->questions.items[index].class_index =
            texts_find(classes, self->questions.items[index].answer);
}

exit_status eval_list_stored(evaluation *self, invocation *call)
{
    listing stored;
    REQUIRE(list_objects(&stored, self, call));
    number_classes(self);
    return EXIT_DONE;
}

exit_status eval_list_images(evaluation *self, invocation *call, const char *pattern)
{
    const grouping rule = {.pattern = pattern};
    listing stored;
    findings found;
    addition_list shown;
    REQUIRE(grouping_check(&rule));
    REQUIRE(list_objects(&stored, self, call));
    REQUIRE(walk_paths(&found, call->parsed.operands));
    REQUIRE(grouping_apply(&shown, &found, &rule));
    self->failures += walk_had_errors(&found);
    text_list strangers = found.passed[PASSED_UNMATCHED];
    for (const pvdb_addition *object = shown.items; object < shown.items + shown.count; object++) {
        const bool known = texts_find(&stored.names, object->name) < stored.names.count;
        for (const pvdb_input *file = object->inputs; file < object->inputs + object->input_count;
             file++) {
            if (known)
                APPEND(&self->questions, (question){.file = file, .answer = object->name});
            else
                APPEND(&strangers, file->path);
        }
    }
    if (strangers.count)
        print_note("Left out %s of no stored object, such as %s.",
                   text_count(strangers.count, "file"), strangers.items[0]);
    if (self->questions.count == 0)
        return FAILURE("no image shows a stored object; an image's folder names its object, as in "
                       "`add`, unless --group does");
    number_classes(self);
    return EXIT_DONE;
}

typedef struct {
    size_t row;
    question asked;
} placed_question;

static int compare_rows(const void *left, const void *right)
{
    const placed_question *const a = left, *const b = right;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
                            : strcmp(a->asked.object, b->asked.object);
}

exit_status eval_order_by(evaluation *self, const char *path)
{
    label_list rows;
    REQUIRE(labels_read(&rows, path));
    const size_t count = self->questions.count;
    placed_question *const placed = scratch_array(count, sizeof *placed);
    for (size_t index = 0; index < count; index++) {
        const question asked = self->questions.items[index];
        const label_entry *const entry =
            labels_find(&rows, &(label_key){.name = asked.object, .is_file = true});
        if (!entry)
            return FAILURE("%s does not list '%s', so it cannot order the matrix", path,
                           asked.object);
        placed[index] = (placed_question){entry->row, asked};
    }
    qsort(placed, count, sizeof *placed, compare_rows);
    for (size_t index = 0; index < count; index++)
        self->questions.items[index] = placed[index].asked;
    for (const label_entry *entry = rows.items; entry < rows.items + rows.count; entry++)
        if (!entry->used)
            print_note("The matrix has no row for '%s' of %s.", entry->name, path);
    return EXIT_DONE;
}
