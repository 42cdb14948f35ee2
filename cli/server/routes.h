/* The table of paths, and the handlers that it leads to. docs/server.md describes each. */
#ifndef PIVOTDB_CLI_ROUTES_H
#define PIVOTDB_CLI_ROUTES_H

#include "cli/server/request.h"

/* Before the body is read: finds the route, and refuses a change to a read-only server. */
http_status route_find(request *self);

/* Once the body is there: checks the parameters, and runs the handler. */
http_status route_run(request *self);

/* api_search.c */
http_status api_query(request *self);
http_status api_identify(request *self);
http_status api_duplicates(request *self);

/* api_objects.c */
http_status api_info(request *self);
http_status api_list(request *self);
http_status api_show(request *self);

/* api_changes.c */
http_status api_add(request *self);
http_status api_update(request *self);
http_status api_remove(request *self);

/* api_pictures.c */
http_status api_thumbnail(request *self);
http_status api_upload_thumbnail(request *self);
http_status api_triangles(request *self);

/* Makes the thumbnails of the page's first screen, before anybody asks for them. */
void thumbnails_prepare(server *shared);

/* page_files.c */
http_status page_file(request *self);

#endif
