/* Walks folders, and lists their pictures, meshes and arrays.
 *
 * Symbolic links are followed, but after the real folders and never into a folder that has been
 * seen. So loops end, and a folder keeps its own name and not a link's. A file whose stamp is known
 * from an earlier walk is not opened. */
#include "db/collect/textures.h"
#include "db/work.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <time.h>

static const char SYSTEM_FILES[] = "Thumbs.db desktop.ini __MACOSX @eaDir Icon\r";
static const char SYSTEM_FILES_GIVEN[] = ".DS_Store Thumbs.db desktop.ini";
static const char LOCK_SUFFIX[] = "-lock";

typedef LIST_OF(const char *) path_list;

typedef struct {
    found_collection *out;
    given_folder *root;
    size_t root_length; /* of what comes before a name below the root */
    struct timespec began;
    void *seen;      /* a tsearch tree of folder_id */
    path_list links; /* to folders, waiting for their turn */
} walker;

typedef struct {
    uint64_t device, inode;
} folder_id;

/* What one folder holds. */
typedef struct {
    const char *name;
    buffer files; /* of found_file */
    buffer whats; /* the file_identity.what of each */
    path_list folders;
} listing;

/* A database's lock file must not even be opened: closing it would drop the locks that this process
 * holds on it. */
static bool is_lock_file(const char *name, const struct stat *facts)
{
    const size_t length = strlen(name), suffix = strlen(LOCK_SUFFIX);
    return S_ISREG(facts->st_mode) && length >= suffix &&
           strcmp(name + length - suffix, LOCK_SUFFIX) == 0;
}

/* Takes the message from the failure that has just happened. A query is listed all the same. */
static void note_unreadable(found_collection *out, const char *path)
{
    if (out->options.queries)
        ARENA_APPEND(&out->memory, &out->files,
                     (found_file){.path = path, .name = path, .type = FILE_OTHER});
    else
        collection_note(out, PVDB_NOTE_UNREADABLE, path, arena_text(&out->memory, error_message()));
}

static void note_errno(found_collection *out, const char *path)
{
    out->memory.failed |= errno == ENOMEM;
    error_set_errno(errno, "%s", path);
    note_unreadable(out, path);
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(folder_id));
}

static bool is_first_visit(walker *self, const struct stat *folder)
{
    arena *const memory = &self->out->memory;
    folder_id *const id = arena_array(memory, 1, sizeof *id);
    if (!id)
        return false;
    *id = (folder_id){folder->st_dev, folder->st_ino};
    folder_id *const *const found = tsearch(id, &self->seen, compare_ids);
    memory->failed |= !found;
    return found && *found == id;
}

/* `facts` is NULL if the file cannot be examined. */
static void list_file(listing *out, walker *self, const char *path, const struct stat *facts)
{
    found_file file = {path, path + self->root_length, self->root, out->name, .state = 0};
    if (facts) {
        file.state = stamp_of_file(file.name, facts, self->began);
        file.inode = stamp_of_inode(facts);
    }
    /* Another version may read other formats. */
    const stamp key = stamp_with_bytes(file.state, PVDB_VERSION, sizeof PVDB_VERSION);
    file_identity identity = {.type = stamp_recall(&self->root->stamps, key)};
    if (facts && !S_ISREG(facts->st_mode))
        identity.type = FILE_OTHER;
    const status result = identity.type ? STATUS_OK : file_identify(&identity, path);
    if (result != STATUS_OK && identity.type == FILE_OTHER) {
        note_unreadable(self->out, path);
        return;
    }
    if (result == STATUS_OK && !identity.unsupported)
        stamp_remember(&self->root->stamps, key, identity.type);
    file.type = identity.type;
    file.unsupported = identity.unsupported;
    buffer_put(&out->files, &file, sizeof file);
    buffer_put(&out->whats, &identity.what, sizeof identity.what);
}

static void list_entry(listing *out, walker *self, int folder, const char *path)
{
    found_collection *const found = self->out;
    const char *const name = path_last_part(path);
    struct stat facts = {0};
    int error = fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 ? 0 : errno;
    const bool is_link = S_ISLNK(facts.st_mode);
    if (is_link && fstatat(folder, name, &facts, 0) != 0)
        error = errno;
    if (*name == '.' || word_is_among(name, SYSTEM_FILES, ' ') || is_lock_file(name, &facts))
        collection_note(found, PVDB_NOTE_HIDDEN, path, NULL);
    else if (error == ELOOP)
        collection_note(found, PVDB_NOTE_LINK, path, NULL);
    else if (error || !S_ISDIR(facts.st_mode))
        list_file(out, self, path, error ? NULL : &facts);
    else if (is_link)
        ARENA_APPEND(&found->memory, &self->links, path);
    else
        ARENA_APPEND(&found->memory, &out->folders, path);
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static status list_entries(listing *out, walker *self, DIR *folder, const char *path)
{
    arena *const memory = &self->out->memory;
    path_list names = {0};
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            ARENA_APPEND(memory, &names, arena_text(memory, entry->d_name));
    TRY(arena_status(memory));
    if (errno) {
        note_errno(self->out, path);
        return STATUS_OK;
    }
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_paths);
    for (size_t index = 0; index < names.count; index++) {
        TRY(work_report(&self->out->options.work,
                        self->out->files.count + out->files.size / sizeof(found_file), 0,
                        "finding files"));
        const char *const entry = path_join(memory, path, names.items[index]);
        TRY(arena_status(memory));
        list_entry(out, self, dirfd(folder), entry);
    }
    TRY(buffer_status(&out->files));
    return buffer_status(&out->whats);
}

static status list_folder(listing *out, walker *self, const char *path)
{
    DIR *const folder = opendir(path);
    struct stat facts;
    status result = STATUS_OK;
    if (!folder || fstat(dirfd(folder), &facts) != 0)
        note_errno(self->out, path);
    else if (!is_first_visit(self, &facts))
        collection_note(self->out, PVDB_NOTE_LINK, path, NULL);
    else
        result = list_entries(out, self, folder, path);
    if (folder)
        closedir(folder);
    return result;
}

static void take_archive(found_collection *out, const found_file *file)
{
    const status result = archive_list(out, file);
    out->memory.failed |= result == STATUS_NO_MEMORY;
    if (result != STATUS_OK)
        collection_note(out, PVDB_NOTE_UNREADABLE, file->path,
                        arena_format(&out->memory, "%s: %s", file->path, error_message()));
}

static void take_file(found_collection *out, const found_file *file, const char *what)
{
    const bool is_array = file->type == FILE_ARRAY || file->type == FILE_ARCHIVE;
    if (file->type == FILE_OTHER || (is_array && out->vector_count == 0)) {
        collection_note(out, PVDB_NOTE_OTHER, file->path,
                        is_array ? "vectors, for which the database was not created" : what);
        return;
    }
    if (file->unsupported && !out->options.queries)
        collection_note(out, PVDB_NOTE_UNSUPPORTED, file->path,
                        arena_format(&out->memory,
                                     "%s: %s images are not supported; convert it to PNG or JPEG",
                                     file->path, what));
    if (file->type == FILE_ARCHIVE)
        take_archive(out, file);
    else
        ARENA_APPEND(&out->memory, &out->files, *file);
}

/* Returns the nearest meshes in or above the folder. */
static mesh_folder *take_files(found_collection *out, const listing *inside, mesh_folder *above,
                               bool holds_textures)
{
    found_file *const files = (void *)inside->files.data;
    const char *const *const whats = (const void *)inside->whats.data;
    const size_t count = inside->files.size / sizeof *files;
    mesh_folder *const meshes = count ? mesh_folder_make(&out->memory, above, files, count) : above;
    for (size_t index = 0; index < count; index++) {
        found_file *const file = &files[index];
        if (file->type == FILE_MESH)
            file->state = mesh_stamp(meshes, file);
        const char *const reason = file->type != FILE_PICTURE ? NULL
                                   : holds_textures ? "in a folder of textures beside a mesh"
                                                    : texture_reason(&out->memory, meshes, file);
        if (reason)
            collection_note(out, PVDB_NOTE_TEXTURE, file->path, reason);
        else
            take_file(out, file, whats[index]);
    }
    return meshes;
}

static status walk_folder(walker *self, const char *path, mesh_folder *meshes, bool holds_textures)
{
    listing inside = {.name = path == self->root->path ? path_folder_name(&self->out->memory, path)
                                                       : path + self->root_length};
    const status result = list_folder(&inside, self, path);
    if (result == STATUS_OK)
        meshes = take_files(self->out, &inside, meshes, holds_textures);
    buffer_free(&inside.files);
    buffer_free(&inside.whats);
    TRY(result);
    for (size_t index = 0; index < inside.folders.count; index++) {
        const char *const folder = inside.folders.items[index];
        const bool named_so =
            mesh_folder_holds(meshes, folder) && is_texture_folder(path_last_part(folder));
        TRY(walk_folder(self, folder, meshes, holds_textures || named_so));
    }
    return STATUS_OK;
}

/* A link to a folder above the root is a loop too, and would pull in all of the root's siblings. */
static void mark_ancestors(walker *self)
{
    arena *const memory = &self->out->memory;
    struct stat facts;
    for (const char *path = self->root->absolute; *path == '/' && path[1];) {
        path = path_parent(memory, path);
        if (stat(path, &facts) == 0)
            is_first_visit(self, &facts);
    }
}

static void leave_in_arena(void *id)
{
    (void)id;
}

static status walk_root(found_collection *out, given_folder *root)
{
    const size_t length = strlen(root->path);
    walker self = {out, root, .root_length = length + (root->path[length - 1] != '/')};
    clock_gettime(CLOCK_REALTIME, &self.began);
    mark_ancestors(&self);
    status result = walk_folder(&self, root->path, NULL, false);
    for (size_t index = 0; index < self.links.count && result == STATUS_OK; index++)
        result = walk_folder(&self, self.links.items[index], NULL, false);
    tdestroy(self.seen, leave_in_arena);
    return result;
}

/* A file that was asked for by name is never passed over in silence: describing it will say what
 * is wrong with it. */
static void take_given(found_collection *out, const char *path, const struct stat *facts)
{
    const char *const name = path_last_part(path);
    if (word_is_among(name, SYSTEM_FILES_GIVEN, ' ') || strncmp(name, "._", 2) == 0 ||
        is_lock_file(name, facts)) {
        collection_note(out, PVDB_NOTE_HIDDEN, path, NULL);
        return;
    }
    file_identity identity = {.type = FILE_PICTURE};
    if (S_ISREG(facts->st_mode))
        file_identify(&identity, path);
    const found_file file = {path, name,
                             .type = identity.type == FILE_OTHER ? FILE_PICTURE : identity.type};
    if (file.type == FILE_ARCHIVE)
        take_archive(out, &file);
    else
        ARENA_APPEND(&out->memory, &out->files, file);
}

status walk_paths(found_collection *self, const char *const *paths, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        TRY(work_report(&self->options.work, self->files.count, 0, "finding files"));
        const char *const path = arena_text(&self->memory, paths[index]);
        struct stat facts;
        if (stat(path, &facts) != 0) {
            note_errno(self, path);
        } else if (S_ISDIR(facts.st_mode)) {
            given_folder *root;
            TRY(collection_root(&root, self, path));
            TRY(walk_root(self, root));
        } else {
            take_given(self, path, &facts);
        }
    }
    return arena_status(&self->memory);
}
