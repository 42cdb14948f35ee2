/* Network addresses, the listening socket, and the links by which it is reached. */
#ifndef PIVOTDB_CLI_LISTENER_H
#define PIVOTDB_CLI_LISTENER_H

#include "cli/output/output.h"

#include <netinet/in.h>
#include <stdbool.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

/* Takes an IPv4 or IPv6 address or "localhost". It looks up no name. */
bool address_parse(socket_address *out, const char *text, uint16_t port);

bool address_is_loopback(const socket_address *address);
uint16_t address_port(const socket_address *address);

/* Gives a listening socket. Port 0 in `address` becomes the one that the system chose. */
exit_status listener_open(int *out, socket_address *address);

/* A URL for each of this machine's addresses that `address` covers. Scratch memory. */
text_list listener_links(const socket_address *address, const char *token);

#endif
