/* The Hugging Face hub's local cache, in the layout that its own clients use:
 *
 *     models--<owner>--<name>/blobs/<checksum>            a file's contents
 *     models--<owner>--<name>/snapshots/<commit>/<file>   a link to its blob
 *     models--<owner>--<name>/refs/main                   the commit in use
 */
#ifndef PIVOTDB_HUB_H
#define PIVOTDB_HUB_H

#include "db/pivotdb.h"
#include "descriptors/model/folder.h"

enum { HUB_SHA1_DIGITS = 40, HUB_SHA256_DIGITS = 64 };

typedef struct {
    char root[PATH_MAX];   /* the cache */
    char folder[PATH_MAX]; /* the repository's, in it */
    const char *name;      /* owner/name */
} hub_repository;

/* Whether the text has the form owner/name. */
bool hub_is_name(const char *text);
bool hub_is_hex(const char *text, size_t digits);

/* The value of an environment variable, or NULL if it is unset or empty. */
const char *environment_value(const char *name);

/* The folder `name` in the user's cache: below XDG_CACHE_HOME, or else ~/.cache. */
status user_cache_folder(char out[PATH_MAX], const char *name);
status make_folders(const char *path);

status hub_home(char out[PATH_MAX]);
status hub_repository_of(hub_repository *out, const char *name);

/* The snapshot in use. Fails with STATUS_NOT_FOUND unless it has all the files that are needed. */
status hub_snapshot(char out[PATH_MAX], const char *name);

/* Downloads what the cache lacks of the newest snapshot, and makes that the one in use. */
status hub_fetch(const char *name, const pvdb_work *work);

#endif
