/* Keeps out other machines and other sites.
 *
 * Without a token, only this machine can connect, and the danger is a page from elsewhere in the
 * user's browser. It can send requests here, which Origin gives away, or point a name of its own at
 * this machine (DNS rebinding), which Host gives away. With a token any Host will do, because the
 * browser sends its cookie to no other name. */
#include "cli/server/guard.h"

#include "cli/server/listener.h"

#include <string.h>

static const char *after_prefix(const char *text, const char *prefix)
{
    return text && strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Any port will do, so that a forwarded one works. */
static bool host_is_loopback(const char *host)
{
    const bool bracketed = *host == '[';
    const size_t length = strcspn(host + bracketed, bracketed ? "]" : ":");
    const char *const name = scratch_format("%.*s", (int)length, host + bracketed);
    socket_address address;
    return address_parse(&address, name, 0) && address_is_loopback(&address);
}

/* The scheme is https behind a proxy. */
static bool origin_is_own(const char *origin, const char *host)
{
    const char *const plain = after_prefix(origin, "http://");
    const char *const rest = plain ? plain : after_prefix(origin, "https://");
    return rest && strcasecmp(rest, host) == 0;
}

/* Takes the same time wherever the two differ. */
static bool token_matches(const char *given, const char *token)
{
    if (!given || strlen(given) != strlen(token))
        return false;
    volatile uint8_t difference = 0;
    for (size_t index = 0; token[index]; index++)
        difference |= (uint8_t)(given[index] ^ token[index]);
    return difference == 0;
}

bool guard_link_has_token(const request *self)
{
    return self->server->token && token_matches(request_text(self, "token"), self->server->token);
}

static bool has_token(const request *self)
{
    const char *const token = self->server->token;
    return guard_link_has_token(self) || token_matches(self->headers.cookie_token, token) ||
           token_matches(after_prefix(self->headers.authorization, "Bearer "), token);
}

/* A link on another site may lead to the page, but to nothing else. */
static bool from_other_site(const request *self)
{
    const char *const site = self->headers.fetch_site, *const origin = self->headers.origin;
    if (origin && !origin_is_own(origin, self->headers.host))
        return true;
    return site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0 &&
           strcmp(self->path, "/") != 0;
}

static http_status ask_for_token(request *self)
{
    static const char for_people[] =
        "<!doctype html><html lang=en><meta name=viewport content='width=device-width'>"
        "<meta name=color-scheme content='light dark'><title>pivotdb</title>"
        "<h1>This page needs its full link</h1><p>Open the link that <code>pivotdb serve</code> "
        "printed, or ask whoever started it. It ends in <code>?token=</code> and a code, which "
        "changes when the server is started again.";
    if (strcmp(self->path, "/") != 0)
        return refuse(self, HTTP_UNAUTHORIZED,
                      "this server needs its token: open the link that `pivotdb serve` printed, or "
                      "send 'Authorization: Bearer TOKEN'");
    self->reply = (reply){"text/html; charset=utf-8", for_people, .size = sizeof for_people - 1};
    return HTTP_UNAUTHORIZED;
}

http_status guard_check(request *self)
{
    const char *const host = self->headers.host;
    if (!host)
        return refuse(self, HTTP_BAD_REQUEST, "the request has no Host header");
    if (!self->server->token && !host_is_loopback(host))
        return refuse(self, HTTP_FORBIDDEN,
                      "this server answers to localhost only, not to '%s'; see --listen", host);
    if (from_other_site(self))
        return refuse(self, HTTP_FORBIDDEN, "pages of other sites may not use this server");
    return !self->server->token || has_token(self) ? HTTP_OK : ask_for_token(self);
}
