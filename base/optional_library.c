/* Loads an optional shared library with dlopen and looks up its functions, once. */
#include "base/optional_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { REASON_SIZE = 512 };

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

/* On failure, `reason` has the loader's own words. */
static bool load_file(optional_library *library, const char *file, char reason[REASON_SIZE])
{
    void *const handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    bool whole = handle != NULL;
    for (size_t i = 0; whole && library->symbols[i]; i++) {
        void *const address = dlsym(handle, library->symbols[i]);
        memcpy((char *)library->functions + i * sizeof address, &address, sizeof address);
        whole = address != NULL;
    }
    if (!whole)
        snprintf(reason, REASON_SIZE, "%s", dlerror());
    if (!whole && handle)
        dlclose(handle);
    return whole;
}

status optional_library_load(optional_library *library)
{
    if (atomic_load(&library->loaded))
        return STATUS_OK;
    char first_reason[REASON_SIZE] = "", later_reason[REASON_SIZE];
    pthread_mutex_lock(&loading);
    bool loaded = atomic_load(&library->loaded);
    for (size_t i = 0; !loaded && library->files[i]; i++)
        loaded = load_file(library, library->files[i], i ? later_reason : first_reason);
    atomic_store(&library->loaded, loaded);
    pthread_mutex_unlock(&loading);
    return loaded ? STATUS_OK
                  : FAIL(STATUS_UNSUPPORTED, "%s needs a library: run `apt install %s` (%s)",
                         library->purpose, library->package, first_reason);
}
