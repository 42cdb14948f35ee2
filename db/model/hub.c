/* Finds a model in the hub's local cache. Nothing here uses the network. */
#include "db/model/hub.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_NAME_PART = 96 };

static size_t name_part(const char *text)
{
    const size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
    return *text == '.' || *text == '-' || length > MAX_NAME_PART ? 0 : length;
}

bool hub_is_name(const char *text)
{
    const size_t owner = name_part(text);
    if (!owner || text[owner] != '/')
        return false;
    const size_t name = name_part(text + owner + 1);
    return name && !text[owner + 1 + name];
}

bool hub_is_hex(const char *text, size_t digits)
{
    return strspn(text, "0123456789abcdef") == digits && !text[digits];
}

const char *environment_value(const char *name)
{
    const char *const value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* The hub's clients take a leading ~ in their variables for the home folder. */
static status expand_home(char out[PATH_MAX], const char *path)
{
    if (strncmp(path, "~/", 2) != 0)
        return path_format(out, "%s", path);
    const char *home = environment_value("HOME");
    struct passwd account, *found = NULL;
    char text[PATH_MAX];
    if (!home && getpwuid_r(geteuid(), &account, text, sizeof text, &found) == 0 && found)
        home = found->pw_dir;
    return home ? path_format(out, "%s%s", home, path + 1)
                : FAIL(STATUS_NOT_FOUND, "there is no home folder: set HOME or XDG_CACHE_HOME");
}

status user_cache_folder(char out[PATH_MAX], const char *name)
{
    const char *const given = environment_value("XDG_CACHE_HOME");
    char cache[PATH_MAX];
    TRY(expand_home(cache, given ? given : "~/.cache"));
    return path_format(out, "%s/%s", cache, name);
}

status make_folders(const char *path)
{
    char part[PATH_MAX];
    TRY(path_format(part, "%s/", path));
    for (char *end = strchr(part + 1, '/'); end; end = strchr(end + 1, '/')) {
        *end = '\0';
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            return FAIL_ERRNO(errno, "cannot create %s", part);
        *end = '/';
    }
    return STATUS_OK;
}

status hub_home(char out[PATH_MAX])
{
    const char *const given = environment_value("HF_HOME");
    return given ? expand_home(out, given) : user_cache_folder(out, "huggingface");
}

status hub_repository_of(hub_repository *out, const char *name)
{
    if (!hub_is_name(name))
        return FAIL(STATUS_INVALID, "'%s' is not a name on the Hugging Face hub", name);
    const char *given = environment_value("HF_HUB_CACHE");
    given = given ? given : environment_value("HUGGINGFACE_HUB_CACHE");
    char home[PATH_MAX];
    if (!given)
        TRY(hub_home(home));
    TRY(given ? expand_home(out->root, given) : path_format(out->root, "%s/hub", home));
    out->name = name;
    const char *const slash = strchr(name, '/');
    return path_format(out->folder, "%s/models--%.*s--%s", out->root, (int)(slash - name), name,
                       slash + 1);
}

static bool is_whole(const char *snapshot)
{
    weight_files weights;
    bool whole = folder_has(snapshot, MODEL_CONFIG_FILE) &&
                 folder_has(snapshot, MODEL_TOKENIZER_FILE) &&
                 folder_weight_files(&weights, snapshot) == STATUS_OK;
    for (uint32_t i = 0; whole && i < weights.count; i++)
        whole = folder_has(snapshot, weights.names[i]);
    return whole;
}

status hub_snapshot(char out[PATH_MAX], const char *name)
{
    hub_repository repository;
    TRY(hub_repository_of(&repository, name));
    char commit[HUB_SHA1_DIGITS + 1] = "";
    int file;
    status result = folder_open(&file, repository.folder, "refs/main");
    if (result == STATUS_SYSTEM)
        return FAIL_WITHIN(result, "%s", repository.folder);
    if (result == STATUS_OK) {
        result = file_read_at(commit, file, 0, HUB_SHA1_DIGITS);
        close(file);
    }
    TRY(path_format(out, "%s/snapshots/%s", repository.folder, commit));
    return result == STATUS_OK && hub_is_hex(commit, HUB_SHA1_DIGITS) && is_whole(out)
               ? STATUS_OK
               : FAIL(STATUS_NOT_FOUND, "it has not been downloaded to %s", repository.root);
}
