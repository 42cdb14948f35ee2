/* A stored object as JSON and as text. */
#include "cli/object.h"

#include "cli/groups.h"

#include <string.h>

json_t *object_json(const pvdb_object *object)
{
    return json_join(json_named("name", object->name),
                     json_pack("{so sI ss so}", "label", json_text(object->label), "views",
                               (json_int_t)object->view_count, "kind", kind_word(object->kind),
                               "tags", json_texts(object->tags, object->tag_count)));
}

const char *object_tags(const pvdb_object *object)
{
    size_t size = 1;
    for (size_t index = 0; index < object->tag_count; index++)
        size += strlen(object->tags[index]) + strlen(", ");
    char *const joined = scratch_array(size, 1), *end = joined;
    for (size_t index = 0; index < object->tag_count; index++)
        end = stpcpy(stpcpy(end, index ? ", " : ""), object->tags[index]);
    return joined;
}
