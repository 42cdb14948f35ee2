/* Finds and loads the model plug-in, which is installed beside the worker programs. */
#include "descriptors/model/backend.h"

#include "base/optional_library.h"
#include "descriptors/formats/worker/locate.h"

#include <pthread.h>

const backend_functions *backend;

status backend_load(void)
{
    static const char *const symbols[] = {"pivotdb_backend_1", NULL};
    static optional_library plugin = {.purpose = "running a model",
                                      .package = "libdnnl-dev libsentencepiece-dev",
                                      .symbols = symbols,
                                      .functions = (void *)&backend};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char path[PATH_MAX];
    if (worker_locate(path, &(worker_program){.name = "pivotdb-model.so", .remedy = ""}, ""))
        return FAIL(STATUS_UNSUPPORTED,
                    "this pivotdb lacks pivotdb-model.so, which runs models: run `apt install %s` "
                    "and build it again",
                    plugin.package);
    pthread_mutex_lock(&lock);
    const char *const files[] = {path, NULL};
    plugin.files = files;
    const status result = optional_library_load(&plugin);
    plugin.files = NULL;
    pthread_mutex_unlock(&lock);
    return result;
}
