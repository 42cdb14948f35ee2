/* Downloads a model into the hub's cache. A blob gets its name only once its checksum has been
 * tested, and refs/main is written last, so a model is never seen in part. The locks are those of
 * the hub's own clients, which may be downloading the same files. */
#include "db/model/prepared.h"
#include "db/model/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/file.h>
#include <unistd.h>

enum { LOCK_POLL_MICROSECONDS = 100000 };

typedef struct {
    hub_repository repository;
    char commit[HUB_SHA1_DIGITS + 1], snapshot[PATH_MAX];
    transfer_progress progress;
    hub_file files[MODEL_MAX_SHARDS + 1];
} download;

static bool is_offline(void)
{
    static const char *const yes[] = {"1", "on", "yes", "true"};
    const char *const value = environment_value("HF_HUB_OFFLINE");
    for (size_t i = 0; value && i < COUNT_OF(yes); i++)
        if (strcasecmp(value, yes[i]) == 0)
            return true;
    return false;
}

static status open_below(int *out, const char *folder, const char *name, const char *suffix)
{
    char path[PATH_MAX];
    TRY(make_folders(folder));
    TRY(path_format(path, "%s/%s%s", folder, name, suffix));
    *out = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return *out >= 0 ? STATUS_OK : FAIL_ERRNO(errno, "cannot create %s", path);
}

static status fetch_locked_blob(const download *self, const hub_file *file, int lock)
{
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return FAIL_ERRNO(errno, "cannot lock the hub's cache");
        TRY(transfer_report(&self->progress, 0));
        usleep(LOCK_POLL_MICROSECONDS);
    }
    char blobs[PATH_MAX], blob[PATH_MAX], partial[PATH_MAX];
    TRY(path_format(blobs, "%s/blobs", self->repository.folder));
    TRY(path_format(blob, "%s/%s", blobs, file->checksum));
    TRY(path_format(partial, "%s.incomplete", blob));
    if (access(blob, F_OK) == 0)
        return STATUS_OK;
    int output;
    TRY(open_below(&output, blobs, file->checksum, ".incomplete"));
    status result = transfer_finish(output, file, &self->progress);
    if (result == STATUS_OK && (fsync(output) != 0 || rename(partial, blob) != 0))
        result = FAIL_ERRNO(errno, "cannot write %s", blob);
    close(output);
    return result;
}

static status fetch_file(const download *self, const hub_file *file)
{
    const char *const name = strrchr(file->url, '/') + 1;
    if (folder_has(self->snapshot, name))
        return STATUS_OK;
    char locks[PATH_MAX], link[PATH_MAX], target[PATH_MAX];
    TRY(path_format(locks, "%s/.locks%s", self->repository.root,
                    strrchr(self->repository.folder, '/')));
    int lock;
    TRY(open_below(&lock, locks, file->checksum, ".lock"));
    const status result = fetch_locked_blob(self, file, lock);
    close(lock);
    if (result != STATUS_OK)
        return FAIL_WITHIN(result, "%s", name);
    TRY(make_folders(self->snapshot));
    TRY(path_format(link, "%s/%s", self->snapshot, name));
    TRY(path_format(target, "../../blobs/%s", file->checksum));
    return symlink(target, link) == 0 || errno == EEXIST
               ? STATUS_OK
               : FAIL_ERRNO(errno, "cannot create %s", link);
}

static status ask(hub_file *out, const download *self, const char *name)
{
    const status result =
        transfer_ask(out, self->repository.name, self->commit, name, &self->progress);
    return result == STATUS_OK ? result : FAIL_WITHIN(result, "%s", name);
}

/* The configuration comes first, so that another kind of model is refused before its weights. */
static status fetch_config(download *self)
{
    hub_file *const file = self->files;
    TRY(transfer_ask(file, self->repository.name, "main", MODEL_CONFIG_FILE, &self->progress));
    memcpy(self->commit, file->commit, sizeof self->commit);
    TRY(path_format(self->snapshot, "%s/snapshots/%s", self->repository.folder, self->commit));
    TRY(fetch_file(self, file));
    model_config config;
    return model_config_read(&config, self->snapshot);
}

static status ask_for_weights(download *self, uint32_t *count)
{
    *count = 1;
    const status whole = ask(self->files, self, MODEL_WEIGHTS_FILE);
    if (whole != STATUS_NOT_FOUND)
        return whole;
    if (ask(self->files, self, MODEL_SHARDS_FILE) != STATUS_OK)
        return FAIL(STATUS_NOT_FOUND, "the hub has no " MODEL_WEIGHTS_FILE " for it");
    TRY(fetch_file(self, self->files));
    weight_files shards;
    TRY(folder_weight_files(&shards, self->snapshot));
    for (*count = 0; *count < shards.count; ++*count)
        TRY(ask(&self->files[*count], self, shards.names[*count]));
    return STATUS_OK;
}

static status fetch_all(download *self)
{
    uint32_t count;
    TRY(fetch_config(self));
    TRY(ask_for_weights(self, &count));
    TRY(ask(&self->files[count++], self, MODEL_TOKENIZER_FILE));
    for (uint32_t i = 0; i < count; i++)
        self->progress.total += self->files[i].size;
    for (uint32_t i = 0; i < count; i++) {
        TRY(fetch_file(self, &self->files[i]));
        self->progress.done += self->files[i].size;
    }
    char refs[PATH_MAX];
    TRY(path_format(refs, "%s/refs", self->repository.folder));
    TRY(cache_file_write(refs, "main", &(span){(const uint8_t *)self->commit, HUB_SHA1_DIGITS}, 1));
    return transfer_report(&self->progress, 0);
}

status hub_fetch(const char *name, const pvdb_work *work)
{
    if (is_offline())
        return FAIL(STATUS_NOT_FOUND, "it has not been downloaded, and HF_HUB_OFFLINE is set");
    download *const self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    self->progress.work = work;
    status result = hub_repository_of(&self->repository, name);
    if (result == STATUS_OK)
        result = fetch_all(self);
    free(self);
    return result;
}
