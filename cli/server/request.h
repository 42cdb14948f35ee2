/* One request and its reply, as the handlers see them.
 *
 * A handler runs inside scratch_attempt, on its connection's thread. What it holds is scratch
 * memory or a member of the request, so it may return at any point. It must not print. */
#ifndef PIVOTDB_CLI_REQUEST_H
#define PIVOTDB_CLI_REQUEST_H

#include "cli/output/output.h"
#include "cli/server/server.h"

typedef enum {
    HTTP_OK = 200,
    HTTP_CREATED = 201,
    HTTP_NOT_MODIFIED = 304,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_TIMEOUT = 408,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_UNSUPPORTED_TYPE = 415,
    HTTP_UNPROCESSABLE = 422,
    HTTP_INTERNAL_ERROR = 500,
    HTTP_UNAVAILABLE = 503
} http_status;

/* Returns from the calling function unless `step` gives HTTP_OK. */
#define PROCEED(step)                                                                              \
    do {                                                                                           \
        const http_status proceeding = (step);                                                     \
        if (proceeding != HTTP_OK)                                                                 \
            return proceeding;                                                                     \
    } while (0)

/* Defines own_<type>(thing), which has `release` free the thing when the handler returns. */
#define DEFINE_OWN(type, release)                                                                  \
    static void release_##type(void *thing)                                                        \
    {                                                                                              \
        release(thing);                                                                            \
    }                                                                                              \
    static void own_##type(void *thing)                                                            \
    {                                                                                              \
        scratch_own(thing, release_##type);                                                        \
    }

typedef struct {
    const char *key, *value;
} parameter;

typedef struct {
    const char *type;
    const void *data;
    size_t size;
    void (*release)(void *data); /* NULL for constant data */
    char etag[32];               /* "" if the reply must not be kept by the browser */
    char allow[48];              /* the Allow header, or "" */
    bool set_cookie;             /* give the browser the token */
} reply;

typedef struct route route;

typedef struct {
    server *server;
    int socket;
    const char *method, *path; /* the path is decoded */
    struct {
        const char *host, *origin, *fetch_site, *authorization, *cookie_token, *content_type,
            *if_none_match;
    } headers; /* NULL where absent */
    parameter *parameters;
    size_t parameter_count;
    pvdb_bytes body;

    const route *route;
    const char *name;           /* of the object that the path ends in, if the route has one */
    pvdb_query_options options; /* from the parameters that are in the library's table */
    pvdb_txn *txn;              /* from request_read or request_write */
    sem_t *turn;                /* from request_wait_turn */
    reply reply;
} request;

/* Makes {"error": ...} the reply, and returns `status`. */
http_status refuse(request *self, http_status status, const char *format, ...) FORMAT_AT(3);

/* HTTP_OK for PVDB_OK. Otherwise refuses with the library's message. */
http_status request_check(request *self, pvdb_status status);

/* Makes `value`, which it releases, the reply. */
http_status reply_json(request *self, json_t *value);

/* Makes the JSON library survive a lack of memory, which reply_json then notices. */
void reply_prepare_json(void);

/* `data`, for the function that releases it. */
void *reply_data(const reply *self);

void reply_clear(reply *self);

/* The value of a parameter, or NULL. */
const char *request_text(const request *self, const char *key);

/* Every value of a parameter that may be repeated. Scratch memory. */
text_list request_texts(const request *self, const char *key);

/* These leave `out` as it is if the parameter is absent. */
http_status request_count(uint32_t *out, request *self, const char *key, uint32_t least,
                          uint32_t most);
http_status request_flag(bool *out, request *self, const char *key);

/* Lets a library call stop when the client has gone or the server is ending. */
pvdb_work request_work(request *self, uint32_t threads);

/* Set `self->txn`. */
http_status request_read(request *self);
http_status request_write(request *self);

http_status request_commit(request *self);

/* Waits until the queue has room. Call it with no transaction open. */
http_status request_wait_turn(request *self, work_queue queue);

/* Ends the transaction and the turn. This also happens when the handler returns. */
void request_release(request *self);

/* Scratch memory, like the next two. */
http_status request_object(pvdb_object **out, request *self, const char *name);

/* Describes the body. */
http_status request_describe(pvdb_description **out, request *self, pvdb_purpose purpose);

/* Takes over a description that the library call with this status has made. */
http_status request_description(pvdb_description *const *made, request *self, pvdb_status status);

/* The body as a file, under the name in the parameter "file". */
http_status request_input(pvdb_input *out, request *self);

/* The name that the client gave its upload. It is only ever a name: no file is opened by it. */
const char *request_file_name(const request *self);

#endif
