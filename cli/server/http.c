/* The glue to libmicrohttpd, which is loaded only when a server starts.
 *
 * It calls `on_request` once with a request's headers, once for each piece of the body, and once at
 * the end. Each of those steps is a scratch_attempt, so a lack of memory fails one request only. */
#include "cli/server/http.h"

#include "cli/server/guard.h"
#include "cli/server/routes.h"
#include "cli/server/upload.h"

#include <dlfcn.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECTION_MEMORY = 64 << 10, /* holds the URL and the headers, and so limits them */
    /* A refused body up to this size is read first, since many clients see no reply until then. */
    MAX_DRAINED = 16 << 20,
    COOKIE_NAME_SIZE = 24
};

#define FUNCTIONS(X)                                                                               \
    X(start_daemon)                                                                                \
    X(stop_daemon)                                                                                 \
    X(get_connection_info)                                                                         \
    X(get_connection_values)                                                                       \
    X(lookup_connection_value)                                                                     \
    X(create_response_from_buffer_with_free_callback)                                              \
    X(add_response_header)                                                                         \
    X(queue_response)                                                                              \
    X(destroy_response)
#define POINTER(function) __typeof__(MHD_##function) *(function);
#define SYMBOL(function) "MHD_" #function,

static struct {
    FUNCTIONS(POINTER)
} mhd;

static exit_status load_library(void)
{
    static const char *const symbols[] = {FUNCTIONS(SYMBOL)};
    void *addresses[COUNT_OF(symbols)];
    void *const library = dlopen("libmicrohttpd.so.12", RTLD_NOW | RTLD_LOCAL);
    for (size_t index = 0; index < COUNT_OF(symbols); index++) {
        addresses[index] = library ? dlsym(library, symbols[index]) : NULL;
        if (!addresses[index])
            return FAILURE("serve needs a library: run `apt install libmicrohttpd12` (%s)",
                           dlerror());
    }
    memcpy(&mhd, addresses, sizeof mhd);
    return EXIT_DONE;
}

typedef struct {
    request request;
    struct MHD_Connection *connection;
    upload body;
    pvdb_bytes piece; /* of the body, on its way to `body` */
    bool has_zero_byte, begun;
    http_status (*step)(void *self);
    http_status status;
} exchange;

static const char *header(const exchange *self, const char *name)
{
    return mhd.lookup_connection_value(self->connection, MHD_HEADER_KIND, name);
}

/* Browsers share cookies among a machine's ports, so two servers need two names. */
static const char *cookie_name(char out[COOKIE_NAME_SIZE], const server *shared)
{
    snprintf(out, COOKIE_NAME_SIZE, "pivotdb_%u", shared->port);
    return out;
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    (void)kind;
    request *const asking = context;
    if (*key) /* An absent value is the key's own end, so that no two have one address. */
        asking->parameters[asking->parameter_count++] =
            (parameter){key, value ? value : key + strlen(key)};
    return MHD_YES;
}

static http_status admit(void *context)
{
    exchange *const self = context;
    request *const asking = &self->request;
    char cookie[COOKIE_NAME_SIZE];
    asking->socket =
        mhd.get_connection_info(self->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    asking->headers.host = header(self, "Host");
    asking->headers.origin = header(self, "Origin");
    asking->headers.fetch_site = header(self, "Sec-Fetch-Site");
    asking->headers.authorization = header(self, "Authorization");
    asking->headers.content_type = header(self, "Content-Type");
    asking->headers.if_none_match = header(self, "If-None-Match");
    asking->headers.cookie_token = mhd.lookup_connection_value(self->connection, MHD_COOKIE_KIND,
                                                               cookie_name(cookie, asking->server));
    const int count =
        mhd.get_connection_values(self->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    asking->parameters = allocated(calloc((size_t)count + 1, sizeof(parameter)));
    mhd.get_connection_values(self->connection, MHD_GET_ARGUMENT_KIND, add_parameter, asking);
    PROCEED(upload_begin(&self->body, asking, header(self, "Content-Length")));
    PROCEED(guard_check(asking));
    /* It would cut a name short, and so make it another object's. */
    if (self->has_zero_byte)
        return refuse(asking, HTTP_BAD_REQUEST, "a URL may not have %%00");
    return route_find(asking);
}

static http_status keep_piece(void *context)
{
    exchange *const self = context;
    return upload_append(&self->body, &self->request, self->piece, true);
}

static http_status drop_piece(void *context)
{
    exchange *const self = context;
    return upload_append(&self->body, &self->request, self->piece, false);
}

static http_status answer(void *context)
{
    exchange *const self = context;
    self->request.body = (pvdb_bytes){self->body.data, self->body.size};
    return route_run(&self->request);
}

static void run_step(void *context)
{
    exchange *const self = context;
    self->status = self->step(self);
}

/* Sets `self->status`, and returns whether it is HTTP_OK. */
static bool attempt(exchange *self, http_status (*step)(void *self))
{
    static const char no_memory[] = "{\"error\": \"the server is out of memory\"}\n";
    self->step = step;
    if (!scratch_attempt(run_step, self)) {
        reply_clear(&self->request.reply);
        self->request.reply = (reply){"application/json", no_memory, .size = sizeof no_memory - 1};
        self->status = HTTP_UNAVAILABLE;
    }
    request_release(&self->request);
    return self->status == HTTP_OK;
}

static bool add_headers(struct MHD_Response *response, const exchange *self, const reply *given)
{
    char name[COOKIE_NAME_SIZE], cookie[COOKIE_NAME_SIZE + MAX_TOKEN + 48] = "";
    if (given->set_cookie)
        snprintf(cookie, sizeof cookie, "%s=%s; Path=/; HttpOnly; SameSite=Lax",
                 cookie_name(name, self->request.server), self->request.server->token);
    const char *const headers[][2] = {
        {"Content-Type", given->type},
        {"Cache-Control", *given->etag ? "private, no-cache" : "no-store"},
        {"Content-Security-Policy", "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
                                    "form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"ETag", given->etag},
        {"Allow", given->allow},
        {"Set-Cookie", cookie},
        {"WWW-Authenticate", self->status == HTTP_UNAUTHORIZED ? "Bearer" : NULL},
    };
    for (size_t index = 0; index < COUNT_OF(headers); index++)
        if (headers[index][1] && *headers[index][1] &&
            !mhd.add_response_header(response, headers[index][0], headers[index][1]))
            return false;
    return true;
}

static enum MHD_Result send_reply(exchange *self)
{
    reply *const given = &self->request.reply;
    upload_free(&self->body, self->request.server);
    struct MHD_Response *const response = mhd.create_response_from_buffer_with_free_callback(
        given->size, reply_data(given), given->release);
    if (!response)
        return MHD_NO;
    given->release = NULL;
    const bool queued = add_headers(response, self, given) &&
                        mhd.queue_response(self->connection, self->status, response);
    mhd.destroy_response(response);
    return queued ? MHD_YES : MHD_NO;
}

/* libmicrohttpd sends no reply in the middle of a body, so this one goes straight to the socket. */
static enum MHD_Result break_off(const exchange *self)
{
    const reply *const given = &self->request.reply;
    dprintf(self->request.socket,
            "HTTP/1.1 %d Refused\r\nConnection: close\r\nContent-Type: %s\r\n"
            "Content-Length: %zu\r\n\r\n%.*s",
            self->status, given->type, given->size, (int)given->size, (const char *)given->data);
    return MHD_NO;
}

static enum MHD_Result on_request(void *shared, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **context)
{
    (void)shared, (void)connection, (void)version;
    exchange *const self = *context;
    if (!self)
        return MHD_NO;
    if (!self->begun) {
        self->begun = true;
        self->request.method = method;
        self->request.path = path;
        if (attempt(self, admit) || (self->body.declared <= MAX_DRAINED &&
                                     !header(self, "Expect") && !header(self, "Transfer-Encoding")))
            return MHD_YES;
        return send_reply(self);
    }
    const http_status verdict = self->status;
    if (*piece_size) {
        self->piece = (pvdb_bytes){(const uint8_t *)piece, *piece_size};
        *piece_size = 0;
        if (!attempt(self, verdict == HTTP_OK ? keep_piece : drop_piece))
            return break_off(self);
        self->status = verdict;
        return MHD_YES;
    }
    if (verdict == HTTP_OK)
        attempt(self, answer);
    return send_reply(self);
}

/* The only callback that sees the URL before it is decoded. */
static void *on_url(void *shared, const char *url, struct MHD_Connection *connection)
{
    exchange *const self = malloc(sizeof *self);
    if (self)
        *self =
            (exchange){{.server = shared}, connection, .has_zero_byte = url && strstr(url, "%00")};
    return self;
}

static void on_end(void *shared, struct MHD_Connection *connection, void **context,
                   enum MHD_RequestTerminationCode why)
{
    (void)connection, (void)why;
    exchange *const self = *context;
    if (!self)
        return;
    atomic_store(&self->request.server->asked, true);
    upload_free(&self->body, shared);
    reply_clear(&self->request.reply);
    free(self->request.parameters);
    free(self);
    *context = NULL;
}

exit_status http_start(http_daemon **out, server *shared, int listener)
{
    const exit_status loaded = load_library();
    *out = loaded != EXIT_DONE
               ? NULL
               : mhd.start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                                      MHD_USE_ITC,
                                  0, NULL, NULL, on_request, shared, MHD_OPTION_LISTEN_SOCKET,
                                  listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
                                  MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)PATIENCE_SECONDS,
                                  MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
                                  MHD_OPTION_URI_LOG_CALLBACK, on_url, shared,
                                  MHD_OPTION_NOTIFY_COMPLETED, on_end, shared, MHD_OPTION_END);
    if (loaded != EXIT_DONE)
        close(listener);
    REQUIRE(loaded);
    return *out ? EXIT_DONE : FAILURE("cannot start the server's threads");
}

void http_stop(http_daemon *daemon)
{
    mhd.stop_daemon(daemon);
}
