/* Opens the socket here, not in libmicrohttpd, so that a failure can be explained. */
#include "cli/server/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

static bool is_v6(const socket_address *address)
{
    return address->any.sa_family == AF_INET6;
}

bool address_parse(socket_address *out, const char *text, uint16_t port)
{
    if (strchr(text, ':')) {
        out->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
        return inet_pton(AF_INET6, text, &out->v6.sin6_addr) == 1;
    }
    out->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    return inet_pton(AF_INET, strcasecmp(text, "localhost") ? text : "127.0.0.1",
                     &out->v4.sin_addr) == 1;
}

bool address_is_loopback(const socket_address *address)
{
    return is_v6(address) ? IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr)
                          : ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

uint16_t address_port(const socket_address *address)
{
    return ntohs(is_v6(address) ? address->v6.sin6_port : address->v4.sin_port);
}

static bool is_wildcard(const socket_address *address)
{
    return is_v6(address) ? IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr)
                          : address->v4.sin_addr.s_addr == htonl(INADDR_ANY);
}

/* As in a URL. Scratch memory. */
static const char *host_text(const socket_address *address)
{
    char text[INET6_ADDRSTRLEN];
    if (is_v6(address))
        return scratch_format("[%s]",
                              inet_ntop(AF_INET6, &address->v6.sin6_addr, text, sizeof text));
    return scratch_format("%s", inet_ntop(AF_INET, &address->v4.sin_addr, text, sizeof text));
}

exit_status listener_open(int *out, socket_address *address)
{
    socklen_t size = is_v6(address) ? sizeof address->v6 : sizeof address->v4;
    *out = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*out >= 0 && setsockopt(*out, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(*out, &address->any, size) == 0 && listen(*out, SOMAXCONN) == 0 &&
        getsockname(*out, &address->any, &size) == 0)
        return EXIT_DONE;
    const int cause = errno;
    if (*out >= 0)
        close(*out);
    return FAILURE("cannot listen on %s:%u: %s%s", host_text(address), address_port(address),
                   strerror(cause), cause == EADDRINUSE ? "; choose another --port" : "");
}

static void add_interfaces(text_list *hosts, sa_family_t family)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        const socket_address *const found = (const void *)each->ifa_addr;
        if (found && found->any.sa_family == family && (each->ifa_flags & IFF_RUNNING) &&
            !address_is_loopback(found) &&
            !(is_v6(found) && IN6_IS_ADDR_LINKLOCAL(&found->v6.sin6_addr)))
            APPEND(hosts, host_text(found));
    }
    freeifaddrs(all);
}

text_list listener_links(const socket_address *address, const char *token)
{
    text_list links = {0};
    APPEND(&links, !is_wildcard(address) ? host_text(address)
                   : is_v6(address)      ? "[::1]"
                                         : "127.0.0.1");
    if (is_wildcard(address))
        add_interfaces(&links, address->any.sa_family);
    for (size_t index = 0; index < links.count; index++)
        links.items[index] =
            scratch_format("http://%s:%u/%s%s", links.items[index], address_port(address),
                           token ? "?token=" : "", token ? token : "");
    return links;
}
