/* pivotdb serve: the database as a page in the browser and as a JSON API, until a signal. */
#include "cli/command.h"
#include "cli/output/text.h"
#include "cli/server/http.h"
#include "cli/server/listener.h"
#include "cli/server/routes.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { USUAL_PORT = 8080, LEAST_TOKEN = 16, IDLE_SECONDS = 3 };

typedef struct {
    uint32_t port;
    const char *listen;
    bool write;
} serve_values;

#define AT(member) offsetof(serve_values, member)

static const option rows[] = {
    {"port", VALUE_COUNT, AT(port), "N", .help = "the port (default: 8080; 0 for any free one)", 0,
     UINT16_MAX},
    {"listen", VALUE_TEXT, AT(listen), "ADDRESS",
     .help = "the IP address (default: 127.0.0.1, for this machine alone; 0.0.0.0 for all)"},
    {"write", VALUE_NONE, AT(write), .help = "let users add, change and remove objects"},
};
static const option_group options = OPTION_GROUP("Options", rows);

/* NULL if the server needs none. Scratch memory. */
static exit_status choose_token(const char **out, const socket_address *address)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    *out = getenv("PIVOTDB_TOKEN");
    if (*out) {
        const size_t length = strlen(*out);
        if (length < LEAST_TOKEN || length > MAX_TOKEN || strspn(*out, allowed) != length)
            return MISUSE("PIVOTDB_TOKEN needs %d to %d letters, digits, '-' and '_'", LEAST_TOKEN,
                          MAX_TOKEN);
    } else if (!address_is_loopback(address)) {
        uint64_t random[2];
        if (getentropy(random, sizeof random) != 0)
            return FAILURE("cannot make a token: %s", strerror(errno));
        *out = scratch_format("%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    }
    return EXIT_DONE;
}

static void announce(const server *shared, const socket_address *address, bool json)
{
    const text_list links = listener_links(address, shared->token);
    if (json) {
        print_json(json_pack("{ss so si so sb}", "url", links.items[0], "urls",
                             json_texts(links.items, links.count), "port", shared->port, "token",
                             json_text(shared->token), "write", shared->writable));
    } else {
        print_line("Serving %s, %s, at %s", shared->title,
                   shared->writable ? "with changes allowed" : "read-only", links.items[0]);
        for (size_t index = 1; index < links.count; index++)
            print_line("From other machines: %s", links.items[index]);
        print_note("%sCtrl-C stops it.",
                   address_is_loopback(address)
                       ? ""
                       : "Anyone with a link can use it, and the connection is not encrypted. ");
    }
    fflush(stdout);
}

static server *running;
static sem_t stop_asked;

static void ask_to_stop(int number)
{
    (void)number;
    atomic_store(&running->stopping, true);
    sem_post(&stop_asked);
}

/* Meanwhile, once a burst of requests is over, gives the memory that they used to the system. */
static void wait_for_signal(server *shared)
{
    for (bool was_asked = false;;) {
        const struct timespec until = {time(NULL) + IDLE_SECONDS, 0};
        if (sem_timedwait(&stop_asked, &until) == 0)
            return;
        const bool asked = atomic_exchange(&shared->asked, false);
        if (was_asked && !asked)
            malloc_trim(0);
        was_asked = asked;
    }
}

static exit_status serve_until_signal(server *shared, socket_address *address, bool json)
{
    /* A second Ctrl-C ends the program at once. */
    const struct sigaction stop = {.sa_handler = ask_to_stop,
                                   .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct {
        int number;
        struct sigaction before;
    } signals[] = {{.number = SIGINT}, {.number = SIGTERM}, {.number = SIGPIPE}};
    int listener;
    REQUIRE(listener_open(&listener, address));
    shared->port = address_port(address);
    running = shared;
    sem_init(&stop_asked, 0, 0);
    for (size_t index = 0; index < COUNT_OF(signals); index++)
        sigaction(signals[index].number, signals[index].number == SIGPIPE ? &ignore : &stop,
                  &signals[index].before);
    http_daemon *daemon;
    const exit_status status = http_start(&daemon, shared, listener);
    if (status == EXIT_DONE) {
        announce(shared, address, json);
        thumbnails_prepare(shared);
        wait_for_signal(shared);
        http_stop(daemon);
    }
    for (size_t index = 0; index < COUNT_OF(signals); index++)
        sigaction(signals[index].number, &signals[index].before, NULL);
    running = NULL;
    return status;
}

static exit_status run(invocation *call, void *context)
{
    const serve_values *const values = context;
    const uint32_t port = option_given(&call->parsed, "port") ? values->port : USUAL_PORT;
    socket_address address;
    if (!address_parse(&address, values->listen ? values->listen : "localhost", (uint16_t)port))
        return MISUSE("--listen takes an IP address, as 0.0.0.0 or ::1, not '%s'", values->listen);
    server shared = {.title = text_last_part(call->database->path),
                     .writable = values->write,
                     .threads = call->threads};
    REQUIRE(choose_token(&shared.token, &address));
    REQUIRE(check(
        connection_open(call->database, values->write ? PVDB_OPEN_WRITE : PVDB_OPEN_READ, NULL)));
    shared.db = call->database->db;

    const uint32_t cores = call->threads ? call->threads : (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    for (work_queue queue = 0; queue < QUEUE_COUNT; queue++)
        sem_init(&shared.turns[queue], 0, queue == QUEUE_DUPLICATES ? 1 : MAX(cores, 2));
    /* Each of malloc's arenas keeps the most that it ever needed, and there would be 8 a core. */
    mallopt(M_ARENA_MAX, (int)cores + 1);

    json_malloc_t allocate;
    json_free_t release;
    json_get_alloc_funcs(&allocate, &release);
    reply_prepare_json();
    const exit_status status = serve_until_signal(&shared, &address, call->json);
    json_set_alloc_funcs(allocate, release);
    return status;
}

const command serve_command = {
    .name = "serve",
    .summary = "Search and browse in a web browser, or through a JSON API",
    .details = "Open the link that is printed. The server is read-only and for this machine alone, "
               "unless --write and --listen say otherwise. On any other address it needs a token, "
               "which is in the link; PIVOTDB_TOKEN sets your own. Other programs may change the "
               "database meanwhile.\n",
    .example = "serve things.db",
    .groups = {{&options, 0}},
    .values_size = sizeof(serve_values),
    .run = run,
};
