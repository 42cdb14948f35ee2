/* Stored names come from anyone, so each is cut down to one plain file name, and files are created
 * exclusively, which follows no link. */
#include "cli/commands/show_extract.h"

#include "cli/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_EXTENSION = 16, MAX_NUMBER = 8 };

static bool is_listed(const text_list *names, const char *name)
{
    for (size_t index = 0; index < names->count; index++)
        if (strcmp(names->items[index], name) == 0)
            return true;
    return false;
}

/* Views from different folders may share a name. The later ones get numbers. */
static const char *file_name(const char *stored, pvdb_bytes content, const text_list *taken)
{
    const char *name = text_last_part(stored);
    name += strspn(name, ".");
    if (!*name)
        name = content.size && content.data[0] == 0xff ? "view.jpg" : "view.png";
    const char *const extension =
        strlen(text_extension(name)) <= MAX_EXTENSION ? text_extension(name) : "";
    const size_t stem = strlen(name) - strlen(extension);
    const size_t room = NAME_MAX - MAX_EXTENSION - MAX_NUMBER;
    for (size_t number = taken->count + 1; strlen(name) > NAME_MAX || is_listed(taken, name);
         number++)
        name =
            scratch_format("%.*s-%zu%s", (int)(stem < room ? stem : room), name, number, extension);
    return name;
}

static exit_status write_source(text_list *written, int folder, const char *folder_path,
                                const char *stored, pvdb_bytes content)
{
    const char *const name = file_name(stored, content, written);
    const int descriptor = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return FAILURE("%s/%s: %s", folder_path, name,
                       errno == EEXIST ? "the file exists already, so nothing was written"
                                       : strerror(errno));
    APPEND(written, name);
    FILE *const file = allocated(fdopen(descriptor, "w"));
    const bool whole = fwrite(content.data, 1, content.size, file) == content.size;
    if (fclose(file) != 0 || !whole)
        return FAILURE("%s/%s: %s", folder_path, name, strerror(errno));
    return EXIT_DONE;
}

/* A mesh that was given as triangles has no file, and gives its renders instead. */
static exit_status write_sources(text_list *written, int folder, const char *folder_path,
                                 pvdb_txn *txn, const pvdb_object *object)
{
    pvdb_bytes content;
    const pvdb_status status =
        object->mesh ? pvdb_object_source(&content, txn, object->name, PVDB_SOURCE_MESH)
                     : PVDB_NOT_FOUND;
    if (status != PVDB_NOT_FOUND) {
        REQUIRE(check(status));
        return write_source(written, folder, folder_path, object->mesh->file_name, content);
    }
    for (uint32_t view = 0; view < object->view_count; view++) {
        REQUIRE(check(pvdb_object_source(&content, txn, object->name, view)));
        REQUIRE(write_source(written, folder, folder_path, object->views[view].name, content));
    }
    return EXIT_DONE;
}

static void make_folders(const char *path)
{
    char *const copy = scratch_format("%s/", path);
    for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, 0777);
        *slash = '/';
    }
}

exit_status show_extract(text_list *written, pvdb_txn *txn, const pvdb_object *object,
                         const char *folder)
{
    make_folders(folder);
    const int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0)
        return FAILURE("cannot create or open the folder %s: %s", folder, strerror(errno));
    const exit_status status = write_sources(written, opened, folder, txn, object);
    while (status != EXIT_DONE && written->count)
        unlinkat(opened, written->items[--written->count], 0);
    close(opened);
    return status;
}
