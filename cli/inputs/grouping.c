/* Naming each file's object, and gathering the files of each object. */
#include "cli/inputs/grouping.h"

#include "cli/output/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

enum {
    MANY_VIEWS = 360, /* more than a turntable gives */
    MANY_LONE_IMAGES = 4,
    LEAST_VIEWS_IN_GROUP = 3
};

/* File names that are not UTF-8 are matched byte by byte. */
typedef struct {
    pcre2_code *for_text, *for_bytes;
    pcre2_match_data *match;
} matcher;

typedef struct {
    const char *object;
    /* Files with the same `object` and `origin` are one object. */
    const char *origin;
    const found_file *file;
} member;

static void matcher_free(matcher *self)
{
    pcre2_code_free(self->for_text);
    pcre2_code_free(self->for_bytes);
    pcre2_match_data_free(self->match);
}

static exit_status matcher_init(matcher *out, const char *pattern)
{
    int code;
    size_t place;
    uint32_t captures = 0;
    const PCRE2_SPTR source = (PCRE2_SPTR)pattern;
    *out = (matcher){.match = allocated(pcre2_match_data_create(2, NULL))};
    out->for_bytes = pcre2_compile(source, PCRE2_ZERO_TERMINATED, 0, &code, &place, NULL);
    out->for_text =
        pcre2_compile(source, PCRE2_ZERO_TERMINATED,
                      text_is_utf8(pattern) ? PCRE2_UTF | PCRE2_UCP : 0, &code, &place, NULL);
    if (!out->for_text) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(code, cause, sizeof cause);
        return MISUSE("--group '%s': %s, at offset %zu", pattern, (const char *)cause, place);
    }
    pcre2_pattern_info(out->for_text, PCRE2_INFO_CAPTURECOUNT, &captures);
    if (captures == 0)
        return MISUSE("--group '%s' captures nothing; put the object's name in parentheses, as in "
                      "'^(.+)_'",
                      pattern);
    return EXIT_DONE;
}

/* The first capture, or NULL if there is none or it is empty. */
static const char *matcher_capture(const matcher *self, const char *name)
{
    const pcre2_code *const code = text_is_utf8(name) ? self->for_text : self->for_bytes;
    if (pcre2_match(code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, self->match, NULL) < 0)
        return NULL;
    const size_t *const capture = pcre2_get_ovector_pointer(self->match) + 2;
    return capture[1] > capture[0]
               ? scratch_adopt(strndup(name + capture[0], capture[1] - capture[0]))
               : NULL;
}

exit_status grouping_check(const grouping *rule)
{
    if (rule->name && !*rule->name)
        return MISUSE("--name must not be empty");
    matcher pattern = {0};
    const exit_status status = rule->pattern ? matcher_init(&pattern, rule->pattern) : EXIT_DONE;
    matcher_free(&pattern);
    return status;
}

static member place_file(const found_file *file, const grouping *rule, const matcher *pattern)
{
    if (rule->name)
        return (member){rule->name, NULL, file};
    if (rule->pattern && !file->mesh)
        return (member){matcher_capture(pattern, text_last_part(file->path)), NULL, file};
    if (file->mesh || rule->each || !file->folder)
        return (member){file->name, file->path, file};
    return (member){file->folder, file->folder, file};
}

/* Files of one origin are neighbours in the walk, so its order as the tie-break keeps them so. */
static int compare_members(const void *left, const void *right)
{
    const member *const a = left, *const b = right;
    const int order = a->object == b->object ? 0 : strverscmp(a->object, b->object);
    return order ? order : (a->file > b->file) - (a->file < b->file);
}

static void gather(addition_list *out, const member *members, size_t count)
{
    pvdb_input *const inputs = scratch_array(count, sizeof *inputs);
    *out = (addition_list){scratch_array(count, sizeof *out->items), 0};
    for (size_t index = 0; index < count; index++) {
        const member *const own = &members[index];
        inputs[index] = walk_input(own->file);
        if (!index || own[-1].origin != own->origin || strcmp(own[-1].object, own->object) != 0)
            out->items[out->count++] = (pvdb_addition){own->object, &inputs[index], 0, {0}};
        out->items[out->count - 1].input_count++;
    }
}

exit_status grouping_apply(addition_list *out, findings *found, const grouping *rule)
{
    matcher pattern = {0};
    const exit_status status = rule->pattern ? matcher_init(&pattern, rule->pattern) : EXIT_DONE;
    member *const members = scratch_array(found->files.count, sizeof *members);
    size_t count = 0;
    for (size_t index = 0; status == EXIT_DONE && index < found->files.count; index++) {
        members[count] = place_file(&found->files.items[index], rule, &pattern);
        if (members[count].object)
            count++;
        else
            APPEND(&found->passed[PASSED_UNMATCHED], found->files.items[index].path);
    }
    matcher_free(&pattern);
    qsort(members, count, sizeof *members, compare_members);
    gather(out, members, count);
    return status;
}

/* How many objects the views would make if named by what comes before `separator`, or 0 if that
 * is implausible. Views are in the order of their names, so equal beginnings are neighbours. */
static size_t count_groups(const pvdb_addition *object, const char *separator)
{
    size_t groups = 0;
    const char *previous = "";
    for (size_t index = 0; index < object->input_count; index++) {
        const char *const name = text_last_part(object->inputs[index].path);
        const char *const end = strstr(name + 1, separator);
        if (!end)
            return 0;
        groups += strncmp(name, previous, (size_t)(end - name) + strlen(separator)) != 0;
        previous = name;
    }
    return groups > 1 && groups * LEAST_VIEWS_IN_GROUP <= object->input_count ? groups : 0;
}

static const char *hint_for_folder(const pvdb_addition *object)
{
    static const char *const separators[] = {"__", "_", "-", " "};
    const char *advice = NULL;
    for (size_t index = 0; !advice && index < COUNT_OF(separators); index++) {
        const size_t groups = count_groups(object, separators[index]);
        if (groups)
            advice = scratch_format("Their names suggest %s, which --group '^(.+?)%s' would make.",
                                    text_count(groups, "object"), separators[index]);
    }
    if (!advice && object->input_count > MANY_VIEWS)
        advice = "If they show several, use --group REGEX, or --each for one object an image.";
    return advice ? scratch_format("The %s in '%s' count as views of one object. %s",
                                   text_count(object->input_count, "image"), object->name, advice)
                  : NULL;
}

const char *grouping_hint(const addition_list *objects, const findings *found, const grouping *rule)
{
    if (rule->name || rule->each)
        return NULL;
    const pvdb_addition *largest = NULL;
    for (size_t index = 0; index < objects->count; index++)
        if (!largest || objects->items[index].input_count > largest->input_count)
            largest = &objects->items[index];
    size_t images = 0, lone = 0;
    for (size_t index = 0; index < found->files.count; index++) {
        images += !found->files.items[index].mesh;
        lone += !found->files.items[index].mesh && !found->files.items[index].root;
    }
    if (!largest)
        return NULL;
    if (rule->pattern) {
        const size_t matched = images - found->passed[PASSED_UNMATCHED].count;
        return largest->input_count == 1 && matched >= MANY_LONE_IMAGES
                   ? "--group gives each image a name of its own. Its first capture should be the "
                     "part of the file name that an object's views share."
                   : NULL;
    }
    const char *const hint = hint_for_folder(largest);
    if (hint || lone < MANY_LONE_IMAGES)
        return hint;
    return scratch_format("Each of the %s that were given by name counts as an object. If they are "
                          "views, use --name NAME or --group REGEX.",
                          text_count(lone, "image"));
}
