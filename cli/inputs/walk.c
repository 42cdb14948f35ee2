/* Walking folders. Symbolic links are followed, but after the real folders and never into a folder
 * that has been seen, so loops end, and a folder keeps its own name rather than a link's. */
#include "cli/inputs/walk.h"

#include "cli/output/progress.h"
#include "cli/output/text.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Patterns for fnmatch. */
static const char SYSTEM_FILES[] = "@(.*|Thumbs.db|desktop.ini|__MACOSX|@eaDir|Icon\r)";
static const char SYSTEM_FILES_GIVEN[] = "@(.DS_Store|._*|Thumbs.db|desktop.ini)";
static const char READ_IMAGES[] = ".@(png|jpg|jpeg)";
static const char OTHER_IMAGES[] = ".@(heic|heif|avif|webp|gif|bmp|tif|tiff|tga|svg)";
static const char TEXTURE_FOLDERS[] = "@(tex|texture?(s)|maps|material?(s)|*.fbm)";

typedef struct {
    findings *out;
    const char *root;
    size_t root_length; /* of what comes before a name below the root */
    void *seen;         /* a tsearch tree of folder_id */
    text_list links;    /* to folders, waiting for their turn */
} walker;

typedef struct {
    uint64_t device, inode;
} folder_id;

typedef struct {
    const char *path;
    const char *unsupported; /* the format of an image that cannot be decoded */
    bool mesh;
} candidate;

typedef struct {
    struct {
        candidate *items;
        size_t count;
    } files;
    text_list folders;
    bool has_mesh;
} listing;

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* A database's lock file must not even be opened: closing it would drop the locks that this process
 * holds on it. */
static bool is_lock_file(const char *name, bool regular)
{
    return regular && fnmatch("*-lock", name, 0) == 0;
}

const char *parent_path(const char *path)
{
    return dirname(scratch_format("%s", path));
}

const char *folder_name(const char *path)
{
    const char *const name = basename(scratch_format("%s", path));
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
        return name;
    char *const real = realpath(path, NULL);
    return real ? basename(scratch_adopt(real)) : name;
}

pvdb_input walk_input(const found_file *file)
{
    return (pvdb_input){.path = file->path, .root = file->root};
}

bool walk_had_errors(const findings *found)
{
    return found->unreadable || found->passed[PASSED_UNSUPPORTED].count;
}

static void report_unreadable(findings *out, const char *path)
{
    print_error("%s: %s", path, strerror(errno));
    out->unreadable++;
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(folder_id));
}

static bool is_first_visit(walker *self, const struct stat *folder)
{
    folder_id *const id = scratch_array(1, sizeof *id);
    *id = (folder_id){folder->st_dev, folder->st_ino};
    return *(folder_id **)allocated(tsearch(id, &self->seen, compare_ids)) == id;
}

/* Content decides. A broken or unreadable file that is named as a picture counts as one, so that
 * it fails its object rather than leave it a view short. */
static void list_file(listing *out, findings *found, const char *path)
{
    pvdb_file_type type;
    const char *format;
    const pvdb_status status = pvdb_file_identify(&type, &format, path);
    const char *const extension = text_extension(path);
    out->has_mesh |= type == PVDB_FILE_MESH;
    if (type == PVDB_FILE_IMAGE && strcmp(format, "PNG") != 0 && strcmp(format, "JPEG") != 0) {
        APPEND(&out->files, (candidate){path, format, false});
    } else if (type != PVDB_FILE_OTHER || matches(READ_IMAGES, extension)) {
        APPEND(&out->files, (candidate){path, NULL, type == PVDB_FILE_MESH});
    } else if (status != PVDB_OK) {
        print_error("%s", pvdb_error_message());
        found->unreadable++;
    } else if (matches(OTHER_IMAGES, extension)) {
        APPEND(&out->files, (candidate){path, extension, false});
    } else {
        APPEND(&found->passed[PASSED_OTHER], path);
    }
}

static void list_entry(listing *out, walker *self, const char *folder, const struct dirent *entry)
{
    const char *const slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    const char *const path = scratch_format("%s%s%s", folder, slash, entry->d_name);
    struct stat facts = {.st_mode = (mode_t)DTTOIF(entry->d_type)};
    const bool indirect = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
    const int error = indirect && stat(path, &facts) != 0 ? errno : 0;
    if (matches(SYSTEM_FILES, entry->d_name) || is_lock_file(entry->d_name, S_ISREG(facts.st_mode)))
        APPEND(&self->out->passed[PASSED_HIDDEN], path);
    else if (error == ELOOP)
        APPEND(&self->out->passed[PASSED_LINK], path);
    else if (error || S_ISREG(facts.st_mode))
        list_file(out, self->out, path);
    else if (S_ISDIR(facts.st_mode))
        APPEND(entry->d_type == DT_LNK ? &self->links : &out->folders, path);
    else
        APPEND(&self->out->passed[PASSED_OTHER], path);
}

static void take_file(walker *self, const candidate *file, const char *folder, bool beside_mesh)
{
    findings *const out = self->out;
    if (beside_mesh && !file->mesh) {
        APPEND(&out->passed[PASSED_TEXTURE], file->path);
    } else if (file->unsupported) {
        print_error("%s: %s images are not supported; convert it to PNG or JPEG", file->path,
                    file->unsupported);
        APPEND(&out->passed[PASSED_UNSUPPORTED], file->path);
    } else {
        APPEND(&out->files, (found_file){file->path, file->path + self->root_length, self->root,
                                         folder, file->mesh});
    }
}

static int is_below(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static void walk_folder(walker *self, const char *path, bool holds_textures)
{
    struct stat facts;
    struct dirent **entries;
    if (stat(path, &facts) == 0 && !is_first_visit(self, &facts)) {
        APPEND(&self->out->passed[PASSED_LINK], path);
        return;
    }
    const int count = scandir(path, &entries, is_below, versionsort);
    if (count < 0) {
        report_unreadable(self->out, path);
        return;
    }
    listing inside = {0};
    for (int index = 0; index < count; index++) {
        if (progress_update(NULL, self->out->files.count + inside.files.count, 0))
            list_entry(&inside, self, path, entries[index]);
        free(entries[index]);
    }
    free(entries);
    const char *const name = path == self->root ? folder_name(path) : path + self->root_length;
    for (size_t index = 0; index < inside.files.count && !interrupted(); index++)
        take_file(self, &inside.files.items[index], name, inside.has_mesh || holds_textures);
    for (size_t index = 0; index < inside.folders.count && !interrupted(); index++) {
        const char *const folder = inside.folders.items[index];
        const bool named_so = matches(TEXTURE_FOLDERS, text_last_part(folder));
        walk_folder(self, folder, holds_textures || (inside.has_mesh && named_so));
    }
}

/* A link to a folder above the root is a loop too, and would pull in all of the root's siblings. */
static void mark_ancestors(walker *self)
{
    char *const real = realpath(self->root, NULL);
    struct stat facts;
    for (char *path = real; path && strcmp(path, "/") != 0;) {
        path = dirname(path);
        if (stat(path, &facts) == 0)
            is_first_visit(self, &facts);
    }
    free(real);
}

static void leave_alone(void *id)
{
    (void)id;
}

static void walk_root(findings *out, const char *root)
{
    const size_t length = strlen(root);
    walker self = {.out = out, .root = root, .root_length = length + (root[length - 1] != '/')};
    mark_ancestors(&self);
    walk_folder(&self, root, false);
    for (size_t index = 0; index < self.links.count && !interrupted(); index++)
        walk_folder(&self, self.links.items[index], false);
    tdestroy(self.seen, leave_alone);
}

/* A file that was asked for by name is never passed over in silence: describing it will say what
 * is wrong with it. */
static void take_given(findings *out, const char *path, bool regular)
{
    pvdb_file_type type = PVDB_FILE_OTHER;
    if (matches(SYSTEM_FILES_GIVEN, text_last_part(path)) || is_lock_file(path, regular)) {
        APPEND(&out->passed[PASSED_HIDDEN], path);
        return;
    }
    if (regular)
        pvdb_file_identify(&type, NULL, path);
    APPEND(&out->files, (found_file){
                            .path = path,
                            .name = text_last_part(path),
                            .mesh = type == PVDB_FILE_MESH,
                        });
}

exit_status walk_paths(findings *out, text_list paths)
{
    *out = (findings){0};
    progress_begin("Finding", "files");
    for (size_t index = 0; index < paths.count && !interrupted(); index++) {
        const char *const path = paths.items[index];
        struct stat facts;
        if (stat(path, &facts) != 0)
            report_unreadable(out, path);
        else if (S_ISDIR(facts.st_mode))
            walk_root(out, path);
        else
            take_given(out, path, S_ISREG(facts.st_mode));
    }
    return interrupted() ? FAILURE("interrupted") : EXIT_DONE;
}
