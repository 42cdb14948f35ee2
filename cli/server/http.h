/* The HTTP daemon. It answers on threads of its own, from http_start until http_stop. */
#ifndef PIVOTDB_CLI_HTTP_H
#define PIVOTDB_CLI_HTTP_H

#include "cli/output/output.h"
#include "cli/server/server.h"

typedef struct MHD_Daemon http_daemon;

/* Takes over the listening socket. */
exit_status http_start(http_daemon **out, server *shared, int listener);

/* Waits for the requests in progress, which the server's `stopping` cancels. */
void http_stop(http_daemon *daemon);

#endif
