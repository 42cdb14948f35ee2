/* PUT, PATCH and DELETE of /api/objects/NAME. Each is one transaction, and its reply is made before
 * the commit, so that no change is reported as failed once it is durable. */
#include "cli/output/object.h"
#include "cli/server/routes.h"

#include <string.h>

/* The most that the members of a PATCH can need, with room for their escapes. */
enum { MAX_PATCH = PVDB_MAX_METADATA + (8 << 20) };

DEFINE_OWN(json, json_decref)

static pvdb_attributes attributes_from_parameters(const request *self)
{
    const text_list tags = request_texts(self, "tag");
    const bool clears = tags.count == 1 && !*tags.items[0];
    return (pvdb_attributes){request_text(self, "label"), tags.items, clears ? 0 : tags.count,
                             .metadata = request_text(self, "meta")};
}

/* The object's line of `list`, with the members of `more`. */
static http_status commit_with_object(request *self, const char *name, json_t *more)
{
    pvdb_object *object;
    own_json(more);
    PROCEED(request_object(&object, self, name));
    PROCEED(reply_json(self, json_join(object_json(object), json_incref(more))));
    return request_commit(self);
}

http_status api_add(request *self)
{
    static const char *const changes[] = {[PVDB_ADDED] = "added",
                                          [PVDB_REPLACED] = "replaced",
                                          [PVDB_APPENDED] = "appended",
                                          [PVDB_UPDATED] = "updated",
                                          [PVDB_UNCHANGED] = "unchanged"};
    bool replace = false, append = false;
    PROCEED(request_flag(&replace, self, "replace"));
    PROCEED(request_flag(&append, self, "append"));
    if (replace && append)
        return refuse(self, HTTP_BAD_REQUEST, "replace and append exclude each other");
    const pvdb_add_options options = {.mode = replace  ? PVDB_ADD_REPLACE
                                              : append ? PVDB_ADD_APPEND
                                                       : PVDB_ADD_NEW,
                                      .attributes = attributes_from_parameters(self)};
    pvdb_description *description;
    pvdb_outcome outcome;
    PROCEED(request_describe(&description, self, PVDB_PURPOSE_ADD));
    PROCEED(request_write(self));
    PROCEED(request_check(self,
                          pvdb_object_add(&outcome, self->txn, self->name, description, &options)));
    PROCEED(commit_with_object(self, self->name,
                               json_pack("{ss so}", "change", changes[outcome.change], "same_as",
                                         json_text(outcome.same_as))));
    return outcome.change == PVDB_ADDED ? HTTP_CREATED : HTTP_OK;
}

/* Moves `at` past one JSON value and the separators before it, and returns the value's start. */
static const char *skip_value(json_t **out, const char **at)
{
    const char *const start = *at + strspn(*at, " \t\r\n:,");
    json_error_t end;
    *out = json_loads(
        start, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
        &end);
    own_json(*out);
    *at = start + end.position;
    return start;
}

/* The member "metadata" of a valid JSON object, as it is spelled there: decoding and encoding it
 * would round its numbers. Scratch memory. */
static const char *metadata_as_spelled(const char *object)
{
    for (const char *at = strchr(object, '{') + 1;;) {
        json_t *key, *value;
        skip_value(&key, &at);
        const char *const start = skip_value(&value, &at);
        if (strcmp(json_string_value(key), "metadata") == 0)
            return scratch_format("%.*s", (int)(at - start), start);
    }
}

/* NULL unless it is a string without a zero byte. */
static const char *plain_text(const json_t *value)
{
    const char *const text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

static bool take_tags(pvdb_attributes *out, const json_t *list)
{
    const char **const tags = scratch_array(json_array_size(list), sizeof *tags);
    out->tags = tags;
    for (out->tag_count = 0; out->tag_count < json_array_size(list); out->tag_count++) {
        tags[out->tag_count] = plain_text(json_array_get(list, out->tag_count));
        if (!tags[out->tag_count])
            return false;
    }
    return json_is_array(list) || json_is_null(list);
}

typedef struct {
    const char *name;
    pvdb_attributes attributes;
} patch;

static bool take_member(patch *out, const char *key, const json_t *value, const char *body)
{
    if (strcmp(key, "name") == 0)
        return (out->name = plain_text(value));
    if (strcmp(key, "label") == 0)
        return (out->attributes.label = json_is_null(value) ? "" : plain_text(value));
    if (strcmp(key, "metadata") == 0)
        return (out->attributes.metadata = json_is_null(value) ? "" : metadata_as_spelled(body));
    return strcmp(key, "tags") == 0 && take_tags(&out->attributes, value);
}

static http_status take_body(patch *out, request *self)
{
    if (self->body.size > MAX_PATCH)
        return refuse(self, HTTP_TOO_LARGE, "the body of a PATCH may have at most %d MiB",
                      MAX_PATCH >> 20);
    char *const body =
        memcpy(scratch_array(self->body.size + 1, 1), self->body.data, self->body.size);
    json_error_t error;
    json_t *const members =
        json_loadb(body, self->body.size,
                   JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (!members)
        return refuse(self, HTTP_BAD_REQUEST, "the body is not JSON: %s", error.text);
    own_json(members);
    if (!json_is_object(members))
        return refuse(self, HTTP_BAD_REQUEST, "the body must be a JSON object");
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at))
        if (!take_member(out, json_object_iter_key(at), json_object_iter_value(at), body))
            return refuse(self, HTTP_BAD_REQUEST,
                          "'%s' is wrong: a change has a name and a label as strings, tags as a "
                          "list of strings, and metadata",
                          json_object_iter_key(at));
    return HTTP_OK;
}

http_status api_update(request *self)
{
    patch asked = {request_text(self, "name"), attributes_from_parameters(self)};
    if (self->body.size)
        PROCEED(take_body(&asked, self));
    const char *const name = asked.name ? asked.name : self->name;
    PROCEED(request_write(self));
    PROCEED(request_check(self, pvdb_object_update(self->txn, self->name, &asked.attributes)));
    if (strcmp(name, self->name) != 0)
        PROCEED(request_check(self, pvdb_object_rename(self->txn, self->name, name)));
    return commit_with_object(self, name, json_object());
}

http_status api_remove(request *self)
{
    uint32_t view = 0;
    PROCEED(request_count(&view, self, "view", 0, PVDB_MAX_VIEWS - 1));
    PROCEED(request_write(self));
    if (request_text(self, "view")) {
        PROCEED(request_check(self, pvdb_object_remove_view(self->txn, self->name, view)));
        return commit_with_object(self, self->name, json_object());
    }
    PROCEED(request_check(self, pvdb_object_remove(self->txn, self->name)));
    PROCEED(reply_json(self, json_pack("{so}", "removed", json_texts(&self->name, 1))));
    return request_commit(self);
}
