/* Looks for a worker where the user has said, near the file that holds this code, near the running
 * program, and where `make install` puts it. Never in PATH or the current folder. */
#include "descriptors/formats/worker/locate.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef WORKER_FOLDER
#define WORKER_FOLDER "/usr/local/libexec/pivotdb"
#endif

/* From a build tree or a Python package, from bin or lib, and from lib/<architecture>. */
static const char *const NEARBY[] = {".", "../libexec/pivotdb", "../../libexec/pivotdb"};

static bool found_in(char out[PATH_MAX], const char *folder, const char *below, const char *name)
{
    return snprintf(out, PATH_MAX, "%s/%s/%s", folder, below, name) < PATH_MAX &&
           access(out, X_OK) == 0;
}

static bool found_near(char out[PATH_MAX], const char *file, const char *name)
{
    char resolved[PATH_MAX];
    if (!realpath(file, resolved))
        return false;
    const char *const folder = dirname(resolved);
    /* Two levels up is another installation's business unless the level between is a lib. */
    const char *const lib = strstr(folder, "/lib/");
    const size_t count = COUNT_OF(NEARBY) - (lib ? 0 : 1);
    for (size_t i = 0; i < count; i++)
        if (found_in(out, folder, NEARBY[i], name))
            return true;
    return false;
}

/* Empty if the library is linked into the program itself. */
static const char *library_file(void)
{
    Dl_info facts;
    struct link_map *library = NULL;
    return dladdr1(NEARBY, &facts, (void **)&library, RTLD_DL_LINKMAP) ? library->l_name : "";
}

status worker_locate(char out[PATH_MAX], const worker_program *program, const char *given)
{
    const char *const name = program->name;
    given = *given ? given : secure_getenv("PIVOTDB_WORKER");
    if (given && *given && strcmp(name, MAIN_WORKER) == 0)
        return snprintf(out, PATH_MAX, "%s", given) < PATH_MAX
                   ? STATUS_OK
                   : FAIL(STATUS_INVALID, "PIVOTDB_WORKER is too long for a path");
    if ((given && found_near(out, given, name)) || found_near(out, library_file(), name) ||
        found_near(out, "/proc/self/exe", name) || found_in(out, WORKER_FOLDER, ".", name))
        return STATUS_OK;
    return FAIL(
        STATUS_UNSUPPORTED,
        "this format needs the program %s, which is neither beside pivotdb nor in " WORKER_FOLDER
        "; %s",
        name, program->remedy);
}
