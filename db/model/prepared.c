/* The cache of identities and prepared towers. Each of its files is the data and then a checksum of
 * that and of the file's name. */
#include "db/model/prepared.h"

#include "db/model/hub.h"
#include "db/storage/atomic_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { READ_SIZE = 1 << 16 };

void model_hash_format(char out[MODEL_HASH_TEXT], const uint8_t hash[sizeof(model_hash)])
{
    for (size_t i = 0; i < sizeof(model_hash); i++)
        snprintf(out + 2 * i, 3, "%02x", hash[i]);
}

static status write_all(int file, span rest, const char *path)
{
    for (size_t done = 0; done < rest.size;) {
        const ssize_t written = write(file, rest.data + done, rest.size - done);
        if (written < 0 && errno != EINTR)
            return FAIL_ERRNO(errno, "cannot write %s", path);
        done += (size_t)MAX(written, 0);
    }
    return STATUS_OK;
}

status cache_file_write(const char *folder, const char *name, const span *pieces, size_t count)
{
    char path[PATH_MAX];
    TRY(make_folders(folder));
    TRY(path_format(path, "%s/%s", folder, name));
    atomic_file file;
    status result = atomic_file_begin(&file, path, 0666, true);
    for (size_t i = 0; i < count && result == STATUS_OK; i++)
        result = write_all(file.file, pieces[i], path);
    if (result == STATUS_OK)
        result = atomic_file_publish(&file);
    atomic_file_end(&file);
    return result;
}

static void entry_name(char out[NAME_MAX], const model_hash *key, const char *what)
{
    char text[MODEL_HASH_TEXT];
    model_hash_format(text, key->bytes);
    snprintf(out, NAME_MAX, "%s.%s-%d", text, what, TOWER_FORMAT);
}

static uint64_t entry_checksum(const char *name, const void *data, size_t size)
{
    return XXH3_64bits_withSeed(data, size, XXH3_64bits(name, strlen(name)));
}

static bool entry_read(void *out, size_t size, const char *name)
{
    char folder[PATH_MAX];
    int file;
    if (user_cache_folder(folder, "pivotdb") || folder_open(&file, folder, name))
        return false;
    uint64_t checksum;
    const bool whole = file_read_at(&checksum, file, size, sizeof checksum) == STATUS_OK &&
                       file_read_at(out, file, 0, size) == STATUS_OK;
    close(file);
    return whole && checksum == entry_checksum(name, out, size);
}

static void entry_write(const char *name, const void *data, size_t size)
{
    char folder[PATH_MAX];
    const uint64_t checksum = entry_checksum(name, data, size);
    const span pieces[] = {{data, size}, {(const uint8_t *)&checksum, sizeof checksum}};
    if (user_cache_folder(folder, "pivotdb") == STATUS_OK)
        (void)cache_file_write(folder, name, pieces, COUNT_OF(pieces));
}

typedef status file_hasher(XXH3_state_t *state, int file);

static status hash_times(XXH3_state_t *state, int file)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return FAIL_ERRNO(errno, "cannot read the file");
    const int64_t parts[] = {(int64_t)facts.st_ino, facts.st_size,        facts.st_mtim.tv_sec,
                             facts.st_mtim.tv_nsec, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
    XXH3_128bits_update(state, parts, sizeof parts);
    return STATUS_OK;
}

static status hash_contents(XXH3_state_t *state, int file)
{
    uint8_t data[READ_SIZE];
    for (ssize_t got; (got = read(file, data, sizeof data)) != 0;) {
        if (got < 0 && errno != EINTR)
            return FAIL_ERRNO(errno, "cannot read the file");
        XXH3_128bits_update(state, data, (size_t)MAX(got, 0));
    }
    return STATUS_OK;
}

static status hash_file(XXH3_state_t *state, const char *folder, const char *name,
                        file_hasher *hasher)
{
    int file;
    TRY(folder_open(&file, folder, name));
    const status result = hasher(state, file);
    close(file);
    return result == STATUS_OK ? result : FAIL_WITHIN(result, "%s", name);
}

/* Hashes `config`, or for NULL its file, and then the other files. */
static status hash_model(model_hash *out, const char *folder, const model_config *config,
                         file_hasher *hasher)
{
    weight_files weights;
    TRY(folder_weight_files(&weights, folder));
    XXH3_state_t *const state = XXH3_createState();
    if (!state)
        return FAIL_MEMORY();
    XXH3_128bits_reset(state);
    XXH3_128bits_update(state, config, config ? sizeof *config : 0);
    status result = config ? STATUS_OK : hash_file(state, folder, MODEL_CONFIG_FILE, hasher);
    for (uint32_t i = 0; i <= weights.count && result == STATUS_OK; i++)
        result = hash_file(state, folder,
                           i < weights.count ? weights.names[i] : MODEL_TOKENIZER_FILE, hasher);
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(state));
    memcpy(out->bytes, hash.digest, sizeof out->bytes);
    XXH3_freeState(state);
    return result;
}

status prepared_stamp(model_hash *out, const char *folder)
{
    return hash_model(out, folder, NULL, hash_times);
}

status prepared_identity(model_hash *out, const encoder *model, const char *folder,
                         const model_hash *stamp)
{
    char name[NAME_MAX];
    entry_name(name, stamp, "identity");
    if (entry_read(out, sizeof *out, name))
        return STATUS_OK;
    TRY(hash_model(out, folder, &model->config, hash_contents));
    entry_write(name, out, sizeof *out);
    return STATUS_OK;
}

static status load_tower(encoder *model, tower_kind kind, const char *name, uint32_t threads)
{
    tower *const out = &model->towers[kind];
    TRY(tower_create(out, &model->config, kind));
    if (!entry_read(out->memory, out->size, name)) {
        TRY(tower_prepare(out, &model->config, &model->weights, threads));
        entry_write(name, out->memory, out->size);
    }
    return tower_pack(out, threads);
}

status prepared_tower(encoder *model, tower_kind kind, const model_hash *identity, uint32_t threads)
{
    char name[NAME_MAX];
    entry_name(name, identity, kind == TOWER_PICTURE ? "picture" : "text");
    const status result = load_tower(model, kind, name, threads);
    if (result != STATUS_OK)
        tower_free(&model->towers[kind]);
    return result;
}
