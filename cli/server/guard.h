/* Who may ask: the checks of Host, Origin and the token that every request must pass. */
#ifndef PIVOTDB_CLI_GUARD_H
#define PIVOTDB_CLI_GUARD_H

#include "cli/server/request.h"

http_status guard_check(request *self);

/* Whether the URL itself has the right token, as the link that the command prints does. */
bool guard_link_has_token(const request *self);

#endif
