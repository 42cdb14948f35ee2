/* Finding the images and meshes in the paths that a user gives. */
#ifndef PIVOTDB_CLI_WALK_H
#define PIVOTDB_CLI_WALK_H

#include "cli/output/output.h"
#include "db/pivotdb.h"

typedef struct {
    const char *path;
    const char *name; /* its path below the folder that was given, or else its file name */
    const char *root; /* that folder, or NULL for a file that was given by itself */
    /* Its folder's path below `root`, or root's last part. The files of one folder follow each
     * other and share this pointer. NULL if `root` is. */
    const char *folder;
    bool mesh;
} found_file;

typedef enum {
    PASSED_OTHER,
    PASSED_HIDDEN,
    PASSED_TEXTURE,
    PASSED_LINK,
    PASSED_UNSUPPORTED,
    PASSED_UNMATCHED, /* by --group */
    PASSED_REASONS
} passed_reason;

/* All of it is scratch memory. */
typedef struct {
    struct {
        found_file *items;
        size_t count;
    } files;
    text_list passed[PASSED_REASONS];
    size_t unreadable;
} findings;

/* Lists files in the order of `paths`, and in a folder by name, numbers counting as numbers. What
 * cannot be read, and images in formats that cannot be decoded, are named on standard error. Fails
 * only when interrupted. */
exit_status walk_paths(findings *out, text_list paths);

/* Whether the walk has reported an error. */
bool walk_had_errors(const findings *found);

pvdb_input walk_input(const found_file *file);

/* The name of the folder at `path`, also if that ends in "." or "..". Scratch memory. */
const char *folder_name(const char *path);

/* The folder that holds `path`. Scratch memory. */
const char *parent_path(const char *path);

#endif
