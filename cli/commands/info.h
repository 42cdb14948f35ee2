/* A database's settings, counts and size as JSON. */
#ifndef PIVOTDB_CLI_INFO_H
#define PIVOTDB_CLI_INFO_H

#include "cli/command.h"

json_t *info_json(const pvdb_info *info);

#endif
