/* Resolves the names of models, and keeps the list of those that this process has opened. They are
 * looked up by the stamp of their files at every use, so a changed folder is noticed at once. */
#include "db/model/model.h"

#include "db/model/hub.h"
#include "db/model/prepared.h"
#include "descriptors/model/model_descriptor.h"

#include <pthread.h>
#include <stdlib.h>

#define USUAL_MODEL "google/siglip2-base-patch16-224"

typedef struct open_model {
    struct open_model *next;
    char folder[PATH_MAX];
    model_hash stamp, id;
    encoder parts;
} open_model;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list and all loading */
static open_model *opened;

/* A folder goes before a name on the hub. */
static status full_name(char out[MODEL_NAME_SIZE], const char *given)
{
    char path[PATH_MAX];
    if (!given || !*given)
        return FAIL(STATUS_INVALID, "the model's name is empty");
    const char *name = strcmp(given, "siglip2") == 0 ? USUAL_MODEL : given;
    if (folder_has(given, hub_is_name(name) ? MODEL_CONFIG_FILE : ".") && realpath(given, path))
        name = path;
    else if (!hub_is_name(name))
        return FAIL(STATUS_NOT_FOUND,
                    "model %s: there is no such folder; a name on the Hugging Face hub looks like "
                    "'" USUAL_MODEL "', or 'siglip2' for short",
                    given);
    if (strlen(name) >= MODEL_NAME_SIZE)
        return FAIL(STATUS_LIMIT, "a model's path has at most %d bytes", MODEL_NAME_SIZE - 1);
    memcpy(out, name, strlen(name) + 1);
    return STATUS_OK;
}

static status open_new(open_model **out, const char folder[PATH_MAX], const model_hash *stamp)
{
    open_model *const self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    status result = encoder_open(&self->parts, folder);
    if (result == STATUS_OK)
        result = prepared_identity(&self->id, &self->parts, folder, stamp);
    if (result != STATUS_OK) {
        encoder_close(&self->parts);
        free(self);
        return result;
    }
    memcpy(self->folder, folder, sizeof self->folder);
    self->stamp = *stamp;
    self->next = opened;
    *out = opened = self;
    return STATUS_OK;
}

static status find_locked(open_model **out, const char *name)
{
    char folder[PATH_MAX];
    TRY(*name == '/' ? path_format(folder, "%s", name) : hub_snapshot(folder, name));
    model_hash stamp;
    const status stamped = prepared_stamp(&stamp, folder);
    if (stamped != STATUS_OK) {
        /* If it is another kind of model, that says more than which file it lacks. */
        model_config config;
        TRY(model_config_read(&config, folder));
        return stamped;
    }
    for (*out = opened; *out; *out = (*out)->next)
        if (memcmp(&(*out)->stamp, &stamp, sizeof stamp) == 0 && !strcmp((*out)->folder, folder))
            return STATUS_OK;
    return open_new(out, folder, &stamp);
}

status model_resolve(descriptor *out, char name[MODEL_NAME_SIZE], const char *given)
{
    TRY(full_name(name, given));
    open_model *found;
    pthread_mutex_lock(&lock);
    const status result = find_locked(&found, name);
    pthread_mutex_unlock(&lock);
    if (result != STATUS_OK)
        return FAIL_WITHIN(result, "model %s", name);
    *out = descriptor_of_type(&model_descriptor, found->parts.config.dimensions);
    memcpy(out->weights, &found->id, sizeof out->weights);
    return STATUS_OK;
}

static status load_locked(const encoder **out, const char *name, const descriptor *instance,
                          tower_kind kind, uint32_t threads)
{
    open_model *found;
    TRY(find_locked(&found, name));
    if (memcmp(&found->id, instance->weights, sizeof found->id) != 0 ||
        found->parts.config.dimensions != instance->dimensions)
        return FAIL(STATUS_INCOMPATIBLE,
                    "these are not the weights that the database was made with");
    if (kind == TOWER_TEXT && !found->parts.tokenizer)
        TRY(encoder_load_tokenizer(&found->parts, found->folder));
    if (!found->parts.towers[kind].memory)
        TRY(prepared_tower(&found->parts, kind, &found->id, threads));
    *out = &found->parts;
    return STATUS_OK;
}

status model_load(const encoder **out, const char *name, const descriptor *instance,
                  tower_kind kind, uint32_t threads)
{
    pthread_mutex_lock(&lock);
    const status result = load_locked(out, name, instance, kind, threads);
    pthread_mutex_unlock(&lock);
    if (result == STATUS_OK)
        return result;
    if (result != STATUS_NOT_FOUND && result != STATUS_INCOMPATIBLE)
        return FAIL_WITHIN(result, "model %s", name);
    char cause[ERROR_MESSAGE_SIZE];
    memcpy(cause, error_message(), strlen(error_message()) + 1);
    return FAIL(result, "model %s: %s; run `pivotdb reindex DB --model %s`", name, cause,
                *name == '/' ? "FOLDER" : name);
}

pvdb_status pvdb_model_fetch(const char *model, const pvdb_work *work)
{
    char name[MODEL_NAME_SIZE], folder[PATH_MAX];
    TRY(full_name(name, model));
    TRY(backend_load());
    if (*name != '/' && hub_snapshot(folder, name) == STATUS_NOT_FOUND) {
        const status result = hub_fetch(name, work);
        if (result != STATUS_OK)
            return FAIL_WITHIN(result, "model %s", name);
    }
    return model_resolve(&(descriptor){0}, name, model);
}
