/* Reading the collection: /api/info, /api/objects and /api/objects/NAME. */
#include "cli/commands/info.h"
#include "cli/output/object.h"
#include "cli/server/routes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    USUAL_PAGE = 100,
    PAGE_METADATA = 4 << 20 /* a page ends early once it has this many bytes of metadata */
};

DEFINE_OWN(info, pvdb_info_free)
DEFINE_OWN(json, json_decref)

http_status api_info(request *self)
{
    pvdb_info *info;
    PROCEED(request_read(self));
    PROCEED(request_check(self, pvdb_info_get(&info, self->txn)));
    own_info(info);
    json_t *const about =
        json_pack("{s{so sb si si}}", "server", "database", json_text(self->server->title), "write",
                  self->server->writable, "max_upload", MAX_UPLOAD, "max_results", MAX_RESULTS);
    return reply_json(self, json_join(info_json(info), about));
}

typedef struct {
    json_t *objects;
    uint32_t limit, count;
    size_t metadata_bytes;
    const pvdb_object *visited;
    char last[PVDB_MAX_NAME + 1];
    bool more, out_of_memory;
} object_page;

static void append_visited(void *context)
{
    const object_page *const page = context;
    json_array_append_new(page->objects, object_json(page->visited));
}

static bool visit(void *context, const pvdb_object *object)
{
    object_page *const page = context;
    page->more = page->count == page->limit || page->metadata_bytes > PAGE_METADATA;
    if (page->more)
        return false;
    page->count++;
    page->metadata_bytes += object->metadata ? strlen(object->metadata) : 0;
    page->visited = object;
    snprintf(page->last, sizeof page->last, "%s", object->name);
    page->out_of_memory = !scratch_attempt(append_visited, page);
    return !page->out_of_memory;
}

/* Scratch memory. */
static const char *percent_encoded(const char *text)
{
    char *const encoded = scratch_array(strlen(text) + 1, 3), *end = encoded;
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        end += sprintf(end, (*at < 0x80 && isalnum(*at)) || strchr("-._~/", *at) ? "%c" : "%%%02X",
                       *at);
    return encoded;
}

/* The same request, from the object after `last`. Scratch memory. */
static const char *next_page(const request *self, const char *last)
{
    const char *url = scratch_format("%s?after=%s", self->path, percent_encoded(last));
    for (size_t index = 0; index < self->parameter_count; index++) {
        const parameter *const given = &self->parameters[index];
        if (strcmp(given->key, "after") != 0)
            url = scratch_format("%s&%s=%s", url, given->key, percent_encoded(given->value));
    }
    return url;
}

http_status api_list(request *self)
{
    object_page page = {json_array(), .limit = USUAL_PAGE};
    own_json(page.objects);
    PROCEED(request_count(&page.limit, self, "limit", 1, MAX_RESULTS));
    PROCEED(request_read(self));
    PROCEED(request_check(self, pvdb_object_select_after(self->txn, request_text(self, "prefix"),
                                                         request_text(self, "after"),
                                                         &self->options, visit, &page)));
    allocated(page.out_of_memory ? NULL : &page);
    const char *const where = self->options.where;
    const bool unknown_field =
        page.count == 0 && where && pvdb_where_check(self->txn, where) == PVDB_NOT_FOUND;
    json_t *const hint = json_text(unknown_field ? pvdb_error_message() : NULL);
    return reply_json(self, json_pack("{sO so so}", "objects", page.objects, "next",
                                      json_text(page.more ? next_page(self, page.last) : NULL),
                                      "hint", hint));
}

http_status api_show(request *self)
{
    pvdb_object *object;
    PROCEED(request_read(self));
    PROCEED(request_object(&object, self, self->name));
    /* An object with outdated descriptors has no pruning power, but can still be shown. */
    double pruning_power = NAN;
    const pvdb_status status = pvdb_object_pruning_power(&pruning_power, self->txn, self->name);
    if (status != PVDB_INCOMPATIBLE)
        PROCEED(request_check(self, status));
    return reply_json(self, object_details_json(object, pruning_power));
}
