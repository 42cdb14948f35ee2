/* The closing summary of `add`. The text gives a few examples of each thing, and JSON all. */
#include "cli/commands/add_summary.h"

#include "cli/output/text.h"

enum { EXAMPLES = 3, TWINS_SHOWN = 20 };

static const struct {
    const char *key, *done, *planned;
} CHANGES[] = {
    [PVDB_ADDED] = {"added", "Added", "Would add"},
    [PVDB_REPLACED] = {"replaced", "Replaced", "Would replace"},
    [PVDB_APPENDED] = {"appended", "Extended", "Would extend"},
    [PVDB_UPDATED] = {"updated", "Changed the label, tags or metadata of",
                      "Would change the label, tags or metadata of"},
    [PVDB_UNCHANGED] = {"unchanged", "Already stored:", "Already stored:"},
};

static const struct {
    const char *key, *noun, *why;
} REASONS[PASSED_REASONS] = {
    [PASSED_OTHER] = {"other", "file", "neither an image nor a mesh"},
    [PASSED_HIDDEN] = {"hidden", "item", "hidden, or made by the system"},
    [PASSED_TEXTURE] = {"texture", "image", "beside a mesh, so taken for textures or thumbnails"},
    [PASSED_LINK] = {"link", "link", "a loop, or a second way to a folder"},
    [PASSED_UNSUPPORTED] = {"unsupported", "image", "not PNG or JPEG"},
    [PASSED_UNMATCHED] = {"unmatched", "image", "not matched by --group"},
};

static const char *examples(text_list names)
{
    const char *text = names.items[0];
    for (size_t index = 1; index < names.count && index < EXAMPLES; index++)
        text = scratch_format("%s, %s", text, names.items[index]);
    return names.count > EXAMPLES ? scratch_format("%s, ...", text) : text;
}

static void print_changes(const add_summary *self)
{
    bool any = false;
    for (size_t change = 0; change < COUNT_OF(CHANGES); change++) {
        const uint64_t objects = self->changes[change].objects, views = self->changes[change].views;
        if (objects)
            print_line("%s %s%s%s.", self->dry_run ? CHANGES[change].planned : CHANGES[change].done,
                       text_count(objects, "object"), views ? " with " : "",
                       views ? text_count(views, "view") : "");
        any |= objects > 0;
    }
    if (!any)
        print_line("%s nothing.", self->dry_run ? "Would add" : "Added");
}

static void print_names(const char *before, const char *noun, const char *after, text_list names)
{
    if (names.count)
        print_line("%s %s%s: %s", before, text_count(names.count, noun), after, examples(names));
}

void add_summary_print(const add_summary *self)
{
    print_changes(self);
    print_names("Cannot add", "object", "", self->failed);
    if (self->not_reached)
        print_line("Stopped with %s to go. Run the same command again to finish.",
                   text_count(self->not_reached, "object"));
    for (size_t reason = 0; reason < PASSED_REASONS; reason++)
        if (self->found->passed[reason].count)
            print_names("Passed over", REASONS[reason].noun,
                        scratch_format(" (%s)", REASONS[reason].why), self->found->passed[reason]);
    for (size_t index = 0; index < self->twins.count && index < TWINS_SHOWN; index++)
        print_line("'%s' has the same content as '%s'.", self->twins.items[index],
                   self->twins_of.items[index]);
    if (self->twins.count > TWINS_SHOWN)
        print_line("In all, %s have the content of another.",
                   text_count(self->twins.count, "object"));
    print_names("The file of labels has none for", "object", "", self->unlabelled);
    print_names("No object matches", "name", " in the file of labels", self->unused_labels);
    if (self->hint)
        print_line("Hint: %s", self->hint);
}

static json_t *list_json(text_list names)
{
    return json_texts(names.items, names.count);
}

json_t *add_summary_json(const add_summary *self)
{
    json_t *const summary = json_object(), *const passed = json_object();
    json_t *const twins = json_array();
    uint64_t views = 0;
    for (size_t change = 0; change < COUNT_OF(CHANGES); change++) {
        json_object_set_new(summary, CHANGES[change].key,
                            json_integer((json_int_t)self->changes[change].objects));
        views += self->changes[change].views;
    }
    for (size_t reason = 0; reason < PASSED_REASONS; reason++)
        if (self->found->passed[reason].count)
            json_object_set_new(passed, REASONS[reason].key,
                                list_json(self->found->passed[reason]));
    for (size_t index = 0; index < self->twins.count; index++)
        json_array_append_new(twins, json_join(json_named("name", self->twins.items[index]),
                                               json_named("same_as", self->twins_of.items[index])));
    return json_join(summary,
                     json_pack("{sI so sI so so so so so sb}", "views", (json_int_t)views, "failed",
                               list_json(self->failed), "not_reached",
                               (json_int_t)self->not_reached, "passed_over", passed, "same_content",
                               twins, "unlabelled", list_json(self->unlabelled), "unused_labels",
                               list_json(self->unused_labels), "hint", json_text(self->hint),
                               "dry_run", self->dry_run));
}
