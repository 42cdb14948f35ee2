/* From a method and a path to a handler, and from URL parameters to the library's options. */
#include "cli/server/routes.h"

#include "cli/options.h"
#include "cli/output/text.h"

#include <string.h>

struct route {
    const char *method;
    const char *path; /* one that ends with a slash is followed by a name */
    http_status (*handle)(request *self);
    const char *own; /* the parameters that the handler reads, as "a|b|c" */
    uint32_t call;   /* the PVDB_FOR_* whose options it takes from the library's table, or 0 */
    bool writes;
};

static const route routes[] = {
    {"GET", "/api/query", api_query, "object|view|text", .call = PVDB_FOR_SEARCH},
    {"POST", "/api/query", api_query, "object|view|text|file|each", .call = PVDB_FOR_SEARCH},
    {"POST", "/api/identify", api_identify, "file|together", .call = PVDB_FOR_IDENTIFY},
    {"GET", "/api/duplicates", api_duplicates, "", .call = PVDB_FOR_DUPLICATES},
    {"GET", "/api/info", api_info, .own = ""},
    {"GET", "/api/objects", api_list, "prefix|after|limit", .call = PVDB_FOR_SELECT},
    {"GET", "/api/objects/", api_show, .own = ""},
    {"PUT", "/api/objects/", api_add, "file|replace|append|label|tag|meta", .writes = true},
    {"PATCH", "/api/objects/", api_update, "name|label|tag|meta", .writes = true},
    {"DELETE", "/api/objects/", api_remove, "view", .writes = true},
    {"GET", "/api/thumbnails/", api_thumbnail, .own = "view|side"},
    {"POST", "/api/thumbnails", api_upload_thumbnail, .own = "file|side"},
    {"GET", "/api/triangles/", api_triangles, .own = ""},
};
static const route page_route = {"GET", "/", .handle = page_file};

static bool covers(const route *row, const char *path)
{
    const size_t length = strlen(row->path);
    return strncmp(path, row->path, length) == 0 && (row->path[length - 1] == '/' || !path[length]);
}

http_status route_find(request *self)
{
    const bool api = strncmp(self->path, "/api/", strlen("/api/")) == 0;
    const route *const first = api ? routes : &page_route;
    const char *const method = strcmp(self->method, "HEAD") ? self->method : "GET";
    text_list others = {0};
    for (const route *row = first; row < first + (api ? COUNT_OF(routes) : 1); row++) {
        if (!covers(row, self->path))
            continue;
        if (strcmp(row->method, method) != 0) {
            APPEND(&others, row->method);
            continue;
        }
        if (row->writes && !self->server->writable)
            return refuse(self, HTTP_FORBIDDEN,
                          "this server is read-only; start it with --write to allow changes");
        self->route = row;
        self->name = self->path + strlen(row->path);
        return HTTP_OK;
    }
    if (others.count == 0)
        return refuse(self, HTTP_NOT_FOUND, "there is no %s", self->path);
    const char *const allowed = texts_join(others, ", ");
    refuse(self, HTTP_METHOD_NOT_ALLOWED, "%s takes %s, not %s", self->path, allowed, method);
    snprintf(self->reply.allow, sizeof self->reply.allow, "%s", allowed);
    return HTTP_METHOD_NOT_ALLOWED;
}

static bool is_among(text_list words, const char *word)
{
    for (size_t index = 0; index < words.count; index++)
        if (strcmp(words.items[index], word) == 0)
            return true;
    return false;
}

static http_status take_parameter(request *self, const parameter *given, text_list own)
{
    const uint32_t call = self->route->call;
    const pvdb_option *row = NULL;
    const bool is_own = is_among(own, given->key);
    if (!is_own && (!call || pvdb_option_find(&row, call, given->key) != PVDB_OK))
        return refuse(self, HTTP_BAD_REQUEST, "%s %s takes no parameter '%s'", self->route->method,
                      self->route->path, given->key);
    if (request_text(self, given->key) != given->value) /* its first appearance took them all */
        return HTTP_OK;
    const text_list values = request_texts(self, given->key);
    const bool is_list = row ? row->type == PVDB_OPTION_LIST : strcmp(given->key, "tag") == 0;
    if (values.count > 1 && !is_list)
        return refuse(self, HTTP_BAD_REQUEST, "%s is given more than once", given->key);
    if (is_own)
        return HTTP_OK;
    return request_check(
        self,
        is_list ? pvdb_option_set_list(&self->options, call, given->key, values.items, values.count)
                : pvdb_option_set(&self->options, call, given->key, given->value));
}

static http_status take_parameters(request *self)
{
    const text_list own = choice_words(self->route->own);
    for (size_t index = 0; index < self->parameter_count; index++)
        if (strcmp(self->parameters[index].key, "token") != 0)
            PROCEED(take_parameter(self, &self->parameters[index], own));
    if (self->options.k > MAX_RESULTS)
        return refuse(self, HTTP_BAD_REQUEST, "k may be at most %d here", MAX_RESULTS);
    return request_check(self, pvdb_options_check(&self->options));
}

http_status route_run(request *self)
{
    if (self->route->own)
        PROCEED(take_parameters(self));
    /* A search has one thread, so that many clients get the most answers. */
    self->options.work = request_work(self, 1);
    return self->route->handle(self);
}
