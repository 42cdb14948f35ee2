/* Making a database that appears whole, with its contents, or not at all. */
#ifndef PIVOTDB_OPEN_H
#define PIVOTDB_OPEN_H

#include "db/storage/schema.h"

#include <sys/types.h>

/* May commit as often as it likes, cheaply. A snapshot lasts only until the next commit. */
typedef status database_filler(pvdb *fresh, void *context);

/* `fill` may be NULL. */
status database_create(const char *path, mode_t mode, const schema *first, database_filler *fill,
                       void *context);

#endif
