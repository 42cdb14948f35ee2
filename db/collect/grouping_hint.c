/* Notices a grouping that the user is unlikely to have meant, and names the option that helps. */
#include "db/collect/collection.h"

enum {
    MANY_VIEWS = 360, /* more than a turntable gives */
    MANY_LONE_PICTURES = 4,
    LEAST_VIEWS_IN_GROUP = 3
};

/* How many objects the views would make if named by what comes before `separator`, or 0 if that
 * is implausible. Views are in the order of their names, so equal beginnings are neighbours. */
static size_t count_groups(const found_object *object, const char *separator)
{
    size_t groups = 0;
    const char *previous = "";
    for (size_t index = 0; index < object->file_count; index++) {
        const char *const name = path_last_part(object->files[index]->path);
        const char *const end = *name ? strstr(name + 1, separator) : NULL;
        if (!end)
            return 0;
        groups += strncmp(name, previous, (size_t)(end - name) + strlen(separator)) != 0;
        previous = name;
    }
    return groups > 1 && groups * LEAST_VIEWS_IN_GROUP <= object->file_count ? groups : 0;
}

static const char *hint_for_folder(arena *memory, const found_object *object)
{
    static const char *const separators[] = {"__", "_", "-", " "};
    const char *advice = NULL;
    for (size_t index = 0; !advice && index < COUNT_OF(separators); index++) {
        const size_t groups = count_groups(object, separators[index]);
        if (groups)
            advice = arena_format(
                memory, "Their names suggest %zu objects, which --group '^(.+?)%s' would make.",
                groups, separators[index]);
    }
    if (!advice && object->file_count > MANY_VIEWS)
        advice = "If they show several, use --group REGEX, or --each for one object an image.";
    return advice ? arena_format(memory, "The %zu images in '%s' count as views of one object. %s",
                                 object->file_count, object->name, advice)
                  : NULL;
}

const char *grouping_hint(found_collection *self)
{
    if (self->options.name || self->options.each || self->objects.count == 0)
        return NULL;
    const found_object *largest = self->objects.items;
    size_t pictures = 0, lone = 0;
    for (size_t index = 0; index < self->objects.count; index++) {
        const found_object *const object = &self->objects.items[index];
        largest = object->file_count > largest->file_count ? object : largest;
        if (object->files[0]->type == FILE_PICTURE) {
            pictures += object->file_count;
            lone += !object->files[0]->root;
        }
    }
    if (self->options.group)
        return largest->file_count == 1 && pictures >= MANY_LONE_PICTURES
                   ? "--group gives each image a name of its own. Its first capture should be the "
                     "part of the file name that an object's views share."
                   : NULL;
    const char *const hint = hint_for_folder(&self->memory, largest);
    if (hint || lone < MANY_LONE_PICTURES)
        return hint;
    return arena_format(&self->memory,
                        "Each of the %zu images that were given by name counts as an object. If "
                        "they are views, use --name NAME or --group REGEX.",
                        lone);
}
