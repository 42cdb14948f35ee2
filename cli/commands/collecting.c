/* The options that steer pvdb_collect, and its notes as text and as JSON. */
#include "cli/commands/collecting.h"

#include "cli/output/text.h"

#include <sys/param.h>

enum { EXAMPLES = 3 };

#define AT(member) offsetof(collect_values, member)

static const option grouping_rows[] = {
    {"name", VALUE_OBJECT, AT(options.name), "NAME",
     .help = "make one object of all that is given"},
    {"group", VALUE_TEXT, AT(options.group), "REGEX",
     .help = "group images by the first capture in their file names, which is then the name"},
    {"each", VALUE_NONE, AT(options.each), .help = "make every image its own object"},
};
const option_group grouping_options = OPTION_GROUP("Grouping", grouping_rows);

static const option attribute_rows[] = {
    {"label", VALUE_TEXT, AT(options.add.attributes.label), "L",
     .help = "the label of all the objects"},
    {"labels", VALUE_PATH, AT(options.labels), "FILE",
     .help = "take labels from a CSV file with name and label, or from a Princeton .cla file"},
    {"label-by-folder", VALUE_NONE, AT(options.label_by_folder),
     .help = "label each object with the name of its parent folder"},
    {"tag", VALUE_LIST, AT(tags), "T", .help = "a tag of all the objects; may be repeated"},
    {"meta", VALUE_TEXT, AT(options.add.attributes.metadata), "JSON",
     .help = "the metadata of all the objects"},
    {"meta-csv", VALUE_PATH, AT(options.metadata_csv), "FILE",
     .help = "take each object's metadata from the columns of a CSV file with a header"},
};
const option_group attribute_options = OPTION_GROUP("Labels, tags and metadata", attribute_rows);

static exit_status check_metadata(const char *text)
{
    json_error_t error;
    json_t *const value =
        json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    if (!value)
        return MISUSE("--meta is not JSON: %s, at character %d", error.text, error.position);
    json_decref(value);
    return EXIT_DONE;
}

exit_status collect_options(pvdb_collect_options *out, const invocation *call,
                            const collect_values *values)
{
    const parsed_words *const parsed = &call->parsed;
    REQUIRE(
        options_exclusive(parsed, (const char *[]){"name", "group", "each", "by-folder", NULL}));
    REQUIRE(
        options_exclusive(parsed, (const char *[]){"label", "labels", "label-by-folder", NULL}));
    REQUIRE(options_exclusive(parsed, (const char *[]){"meta", "meta-csv", NULL}));
    *out = values->options;
    pvdb_attributes *const attributes = &out->add.attributes;
    if (attributes->metadata && *attributes->metadata)
        REQUIRE(check_metadata(attributes->metadata));
    /* --tag '' clears the tags, as '' does a label. */
    const bool no_tags = values->tags.count == 1 && !*values->tags.items[0];
    attributes->tags = values->tags.items;
    attributes->tag_count = no_tags ? 0 : values->tags.count;
    return EXIT_DONE;
}

void notes_print_errors(const pvdb_collection *found)
{
    for (const pvdb_note *note = found->notes; note < found->notes + found->note_count; note++)
        if (note->kind == PVDB_NOTE_UNSUPPORTED || note->kind == PVDB_NOTE_UNREADABLE ||
            note->kind == PVDB_NOTE_REFUSED)
            print_error("%s", note->message);
}

static void free_collection(void *found)
{
    pvdb_collection_free(found);
}

exit_status collect_operands(const pvdb_collection **out, const invocation *call,
                             const pvdb_collect_options *options)
{
    pvdb_collect_options with_progress = *options;
    with_progress.work = call_work(call, "Finding", "files");
    pvdb_collection *found;
    REQUIRE(check(pvdb_collect(&found, call->database->db, call->parsed.operands.items,
                               call->parsed.operands.count, &with_progress)));
    *out = scratch_own(found, free_collection);
    notes_print_errors(found);
    return EXIT_DONE;
}

/* A line reads "<before> 3 <noun>s<after>: <examples>". */
static const struct {
    pvdb_note_kind kind;
    bool passed_over;
    const char *key, *before, *noun, *after;
} WORDINGS[] = {
    {PVDB_NOTE_OTHER, true, "other", "Passed over", "file", " (neither an image nor a mesh)"},
    {PVDB_NOTE_HIDDEN, true, "hidden", "Passed over", "item", " (hidden, or made by the system)"},
    {PVDB_NOTE_TEXTURE, true, "texture", "Passed over", "image",
     " (taken for a mesh's textures or thumbnails)"},
    {PVDB_NOTE_LINK, true, "link", "Passed over", "link", " (a loop, or a second way to a folder)"},
    {PVDB_NOTE_UNSUPPORTED, true, "unsupported", "Passed over", "image",
     " (in a format that is not read)"},
    {PVDB_NOTE_UNMATCHED, true, "unmatched", "Passed over", "image", " (not matched by --group)"},
    {PVDB_NOTE_UNLABELLED, false, "unlabelled", "The file of labels has none for", "object", ""},
    {PVDB_NOTE_UNUSED_LABEL, false, "unused_labels", "No object matches", "name",
     " in the file of labels"},
    {PVDB_NOTE_UNUSED_COLUMN, false, "unused_columns", "Left out", "column",
     " of the file of labels, which --meta-csv would store"},
    {PVDB_NOTE_NO_METADATA, false, "without_metadata", "The file of metadata has none for",
     "object", ""},
    {PVDB_NOTE_UNUSED_METADATA, false, "unused_metadata", "No object matches", "name",
     " in the file of metadata"},
    {PVDB_NOTE_TEXT_COLUMN, false, "text_columns", "Kept", "column", " of numbers as text"},
};

static text_list subjects(const pvdb_collection *found, pvdb_note_kind kind, bool with_causes)
{
    text_list names = {0};
    for (const pvdb_note *note = found->notes; note < found->notes + found->note_count; note++)
        if (note->kind == kind)
            APPEND(&names, with_causes && note->message && names.count < EXAMPLES
                               ? scratch_format("%s (%s)", note->subject, note->message)
                               : note->subject);
    return names;
}

text_list notes_subjects(const pvdb_collection *found, pvdb_note_kind kind)
{
    return subjects(found, kind, false);
}

void print_examples(const char *before, const char *noun, const char *after, text_list names)
{
    if (names.count)
        print_line("%s %s%s: %s%s", before, text_count(names.count, noun), after,
                   texts_join((text_list){names.items, MIN(names.count, EXAMPLES)}, ", "),
                   names.count > EXAMPLES ? ", ..." : "");
}

void notes_print(const pvdb_collection *found)
{
    for (size_t row = 0; row < COUNT_OF(WORDINGS); row++) {
        const pvdb_note_kind kind = WORDINGS[row].kind;
        print_examples(
            WORDINGS[row].before, WORDINGS[row].noun, WORDINGS[row].after,
            subjects(found, kind, kind == PVDB_NOTE_OTHER || kind == PVDB_NOTE_TEXT_COLUMN));
    }
    if (found->hint)
        print_line("Hint: %s", found->hint);
}

json_t *notes_json(const pvdb_collection *found)
{
    json_t *const passed = json_object();
    json_t *const notes = json_pack("{so}", "passed_over", passed);
    for (size_t row = 0; row < COUNT_OF(WORDINGS); row++) {
        const text_list names = notes_subjects(found, WORDINGS[row].kind);
        if (names.count || !WORDINGS[row].passed_over)
            json_object_set_new(WORDINGS[row].passed_over ? passed : notes, WORDINGS[row].key,
                                json_texts(names.items, names.count));
    }
    json_object_set_new(notes, "hint", json_text(found->hint));
    return notes;
}
