/* What all handlers need: parameters, transactions, turns at costly work, and replies in JSON. */
#include "cli/server/request.h"

#include "cli/output/text.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

DEFINE_OWN(json, json_decref)
DEFINE_OWN(object, pvdb_object_free)
DEFINE_OWN(description, pvdb_description_free)

/* ---- Replies ---- */

/* The library uses Jansson too, so an allocation that fails there must return, not jump. Jansson
 * then leaves a member out, and this keeps such an answer from being sent. */
static _Thread_local bool json_incomplete;

static void *allocate_json(size_t size)
{
    void *const memory = malloc(size);
    json_incomplete |= !memory;
    return memory;
}

void reply_prepare_json(void)
{
    json_set_alloc_funcs(allocate_json, free);
}

void *reply_data(const reply *self)
{
    void *data;
    memcpy(&data, &self->data, sizeof data);
    return data;
}

void reply_clear(reply *self)
{
    if (self->release)
        self->release(reply_data(self));
    *self = (reply){0};
}

http_status reply_json(request *self, json_t *value)
{
    const bool whole = !json_incomplete;
    json_incomplete = false;
    own_json(value);
    char *const line = json_line(allocated(whole ? value : NULL));
    const size_t size = strlen(line);
    line[size] = '\n';
    reply_clear(&self->reply);
    self->reply = (reply){"application/json", line, size + 1, .release = free};
    return HTTP_OK;
}

http_status refuse(request *self, http_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const message = format_text(format, arguments);
    va_end(arguments);
    reply_json(self, json_pack("{so}", "error", json_text(scratch_adopt(message))));
    return status;
}

http_status request_check(request *self, pvdb_status status)
{
    static const http_status codes[] = {[PVDB_INVALID] = HTTP_BAD_REQUEST,
                                        [PVDB_BAD_INPUT] = HTTP_UNPROCESSABLE,
                                        [PVDB_UNSUPPORTED] = HTTP_UNSUPPORTED_TYPE,
                                        [PVDB_LIMIT] = HTTP_TOO_LARGE,
                                        [PVDB_NOT_FOUND] = HTTP_NOT_FOUND,
                                        [PVDB_EXISTS] = HTTP_CONFLICT,
                                        [PVDB_INCOMPATIBLE] = HTTP_CONFLICT,
                                        [PVDB_DAMAGED] = HTTP_INTERNAL_ERROR,
                                        [PVDB_BUSY] = HTTP_UNAVAILABLE,
                                        [PVDB_SYSTEM] = HTTP_INTERNAL_ERROR,
                                        [PVDB_NO_MEMORY] = HTTP_UNAVAILABLE,
                                        [PVDB_CANCELLED] = HTTP_UNAVAILABLE};
    return status == PVDB_OK ? HTTP_OK : refuse(self, codes[status], "%s", pvdb_error_message());
}

/* ---- Parameters ---- */

const char *request_text(const request *self, const char *key)
{
    for (size_t index = 0; index < self->parameter_count; index++)
        if (strcmp(self->parameters[index].key, key) == 0)
            return self->parameters[index].value;
    return NULL;
}

text_list request_texts(const request *self, const char *key)
{
    text_list values = {0};
    for (size_t index = 0; index < self->parameter_count; index++)
        if (strcmp(self->parameters[index].key, key) == 0)
            APPEND(&values, self->parameters[index].value);
    return values;
}

http_status request_count(uint32_t *out, request *self, const char *key, uint32_t least,
                          uint32_t most)
{
    const char *const text = request_text(self, key);
    if (!text)
        return HTTP_OK;
    const unsigned long long number = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || number < least || number > most)
        return refuse(self, HTTP_BAD_REQUEST,
                      "%s takes a whole number from %" PRIu32 " to %" PRIu32 ", not '%s'", key,
                      least, most, text);
    *out = (uint32_t)number;
    return HTTP_OK;
}

http_status request_flag(bool *out, request *self, const char *key)
{
    /* Any flag of the library's table would do: it knows the spellings of yes and no. */
    const char *const text = request_text(self, key);
    pvdb_query_options parsed = {.brief = *out};
    if (text && pvdb_option_set(&parsed, PVDB_FOR_SEARCH, "brief", text) != PVDB_OK)
        return refuse(self, HTTP_BAD_REQUEST, "%s takes true or false, not '%s'", key, text);
    *out = parsed.brief;
    return HTTP_OK;
}

const char *request_file_name(const request *self)
{
    const char *const name = request_text(self, "file");
    return name && *name ? name : "upload";
}

/* ---- Work ---- */

static bool still_wanted(void *context, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    const request *const self = context;
    struct pollfd client = {.fd = self->socket, .events = POLLRDHUP};
    return !atomic_load(&self->server->stopping) && poll(&client, 1, 0) <= 0;
}

pvdb_work request_work(request *self, uint32_t threads)
{
    return (pvdb_work){threads, still_wanted, self};
}

http_status request_read(request *self)
{
    const pvdb_work work = request_work(self, 1);
    return request_check(self, pvdb_read_begin_with(&self->txn, self->server->db, &work));
}

http_status request_write(request *self)
{
    const pvdb_work work = request_work(self, 1);
    return request_check(self, pvdb_write_begin_with(&self->txn, self->server->db, &work));
}

http_status request_commit(request *self)
{
    pvdb_txn *const txn = self->txn;
    self->txn = NULL;
    return request_check(self, pvdb_txn_commit(txn));
}

http_status request_wait_turn(request *self, work_queue queue)
{
    sem_t *const turns = &self->server->turns[queue];
    while (still_wanted(self, 0, 0)) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        if (sem_timedwait(turns, &until) == 0) {
            self->turn = turns;
            return HTTP_OK;
        }
    }
    return refuse(self, HTTP_UNAVAILABLE, "the request was cancelled");
}

void request_release(request *self)
{
    pvdb_txn_end(self->txn);
    if (self->turn)
        sem_post(self->turn);
    self->txn = NULL;
    self->turn = NULL;
}

http_status request_object(pvdb_object **out, request *self, const char *name)
{
    PROCEED(request_check(self, pvdb_object_get(out, self->txn, name)));
    own_object(*out);
    return HTTP_OK;
}

http_status request_description(pvdb_description *const *made, request *self, pvdb_status status)
{
    PROCEED(request_check(self, status));
    own_description(*made);
    return HTTP_OK;
}

http_status request_input(pvdb_input *out, request *self)
{
    const char *const type = self->headers.content_type;
    if (type && strncasecmp(type, "multipart/", strlen("multipart/")) == 0)
        return refuse(self, HTTP_UNSUPPORTED_TYPE,
                      "send the file itself as the body, not a form: curl --data-binary @FILE");
    if (self->body.size == 0)
        return refuse(self, HTTP_BAD_REQUEST, "the body is empty; send a picture or a mesh");
    *out = (pvdb_input){.bytes = self->body, .name = text_last_part(request_file_name(self))};
    return HTTP_OK;
}

http_status request_describe(pvdb_description **out, request *self, pvdb_purpose purpose)
{
    pvdb_input input;
    PROCEED(request_input(&input, self));
    PROCEED(request_wait_turn(self, QUEUE_DESCRIBE));
    const pvdb_work work = request_work(self, self->server->threads);
    const pvdb_status status =
        pvdb_describe_for(out, purpose, self->server->db, NULL, &input, 1, &work);
    const http_status outcome = request_description(out, self, status);
    if (outcome != HTTP_OK) /* as the command's line for a bad file */
        reply_json(self, json_join(json_named("path", request_file_name(self)),
                                   json_pack("{so}", "error", json_text(pvdb_error_message()))));
    request_release(self);
    return outcome;
}
