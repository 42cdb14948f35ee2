/* Writes an object's files and vectors into a folder.
 *
 * Stored names come from anyone, so each is cut down to one plain file name, and files are created
 * exclusively, which follows no link. */
#include "cli/commands/show_extract.h"

#include "cli/output/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_EXTENSION = 16, MAX_NUMBER = 8, NPY_ALIGNMENT = 64 };

static bool is_listed(const text_list *names, const char *name)
{
    for (size_t index = 0; index < names->count; index++)
        if (strcmp(names->items[index], name) == 0)
            return true;
    return false;
}

/* By a picture's first bytes. */
static const char *picture_extension(pvdb_bytes content)
{
    static const struct {
        size_t at;
        const char *signature, *extension;
    } formats[] = {{0, "\xff\xd8", ".jpg"}, {0, "RIFF", ".webp"}, {0, "BM", ".bmp"},
                   {0, "II", ".tif"},       {0, "MM", ".tif"},    {4, "ftypavi", ".avif"},
                   {4, "ftyp", ".heic"},    {0, "", ".png"}};
    size_t row = 0;
    while (content.size < formats[row].at + strlen(formats[row].signature) ||
           memcmp(content.data + formats[row].at, formats[row].signature,
                  strlen(formats[row].signature)) != 0)
        row++;
    return formats[row].extension;
}

/* Views from different folders may share a name. The later ones get numbers. */
static const char *file_name(const char *stored, pvdb_bytes content, const text_list *taken)
{
    const char *name = text_last_part(stored);
    name += strspn(name, ".");
    if (!*name)
        name = scratch_format("view%s", picture_extension(content));
    const char *const extension =
        strlen(text_extension(name)) <= MAX_EXTENSION ? text_extension(name) : "";
    const size_t stem = strlen(name) - strlen(extension);
    const size_t longest = NAME_MAX - MAX_EXTENSION - MAX_NUMBER;
    for (size_t number = taken->count + 1; strlen(name) > NAME_MAX || is_listed(taken, name);
         number++)
        name = scratch_format("%.*s-%zu%s", (int)(stem < longest ? stem : longest), name, number,
                              extension);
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

static pvdb_bytes as_ply(const pvdb_triangles *mesh)
{
    char *data;
    size_t size;
    FILE *const out = allocated(open_memstream(&data, &size));
    fprintf(out,
            "ply\nformat binary_little_endian 1.0\nelement vertex %" PRIu32 "\n"
            "property float x\nproperty float y\nproperty float z\n%selement face %" PRIu32 "\n"
            "property list uchar uint vertex_indices\nend_header\n",
            mesh->vertex_count,
            mesh->colours ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "",
            mesh->triangle_count);
    for (size_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        fwrite(mesh->positions + 3 * vertex, sizeof *mesh->positions, 3, out);
        if (mesh->colours)
            fwrite(mesh->colours + 3 * vertex, 1, 3, out);
    }
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        fputc(3, out);
        fwrite(mesh->indices + 3 * triangle, sizeof *mesh->indices, 3, out);
    }
    const bool whole = !ferror(out);
    return (pvdb_bytes){scratch_adopt(fclose(out) == 0 && whole ? data : NULL), size};
}

static bool is_readable_alone(pvdb_bytes content, const char *name)
{
    const pvdb_input input = {.bytes = content, .name = name};
    pvdb_description *description = NULL;
    const pvdb_status status =
        pvdb_describe_with(&description, &(pvdb_settings){.no_sources = true}, &input, 1, NULL);
    pvdb_description_free(description);
    return status == PVDB_OK;
}

/* The files that a mesh refers to are not stored. So if it needs one, as glTF needs its buffers, or
 * if it never had a file, its triangles are written too. */
static exit_status write_mesh(text_list *written, int folder, const char *folder_path,
                              pvdb_txn *txn, const pvdb_object *object)
{
    pvdb_bytes content;
    const char *name = object->name;
    const pvdb_status status = pvdb_object_source(&content, txn, object->name, PVDB_SOURCE_MESH);
    if (status != PVDB_NOT_FOUND) {
        REQUIRE(check(status));
        name = object->mesh->file_name;
        REQUIRE(write_source(written, folder, folder_path, name, content));
        if (is_readable_alone(content, name))
            return EXIT_DONE;
    }
    pvdb_triangles *triangles;
    REQUIRE(check(pvdb_object_triangles(&triangles, txn, object->name)));
    content = as_ply(triangles);
    pvdb_triangles_free(triangles);
    REQUIRE(write_source(written, folder, folder_path, scratch_format("%s.ply", name), content));
    print_note("No stored file holds the whole mesh, so its triangles are in %s.",
               written->items[written->count - 1]);
    return EXIT_DONE;
}

/* Version 1 of NumPy's format: the header is padded with blanks so that the values are aligned. */
static pvdb_bytes as_npy(const pvdb_vectors *array)
{
    static const char opening[] = "\x93NUMPY\x01";
    const char *const header = scratch_format(
        "{'descr': '<f4', 'fortran_order': False, 'shape': (%" PRIu32 ", %" PRIu32 "), }",
        array->rows, array->dimensions);
    const size_t start = sizeof opening + sizeof(uint16_t),
                 size = (size_t)array->rows * array->dimensions * sizeof(float);
    const size_t end = (start + strlen(header)) / NPY_ALIGNMENT * NPY_ALIGNMENT + NPY_ALIGNMENT;
    char *const file = scratch_array(end + size + 1, 1);
    memcpy(file, opening, sizeof opening);
    memcpy(file + sizeof opening, &(uint16_t){(uint16_t)(end - start)}, sizeof(uint16_t));
    sprintf(file + start, "%-*s\n", (int)(end - start - 1), header);
    memcpy(file + end, array->values, size);
    return (pvdb_bytes){(const uint8_t *)file, end + size};
}

static exit_status write_pictures(text_list *written, int folder, const char *folder_path,
                                  pvdb_txn *txn, const pvdb_object *object)
{
    pvdb_bytes content;
    for (uint32_t view = 0; view < object->view_count; view++) {
        REQUIRE(check(pvdb_object_source(&content, txn, object->name, view)));
        REQUIRE(write_source(written, folder, folder_path, object->views[view].name, content));
    }
    return EXIT_DONE;
}

/* Vectors are kept even where sources are not. */
static exit_status write_sources(text_list *written, int folder, const char *folder_path,
                                 pvdb_txn *txn, const pvdb_object *object, vector_list vectors)
{
    for (const named_vectors *one = vectors.items; one < vectors.items + vectors.count; one++)
        REQUIRE(write_source(written, folder, folder_path, scratch_format("%s.npy", one->name),
                             as_npy(one->array)));
    pvdb_bytes first;
    if (vectors.count && pvdb_object_source(&first, txn, object->name, 0) == PVDB_NOT_FOUND)
        return EXIT_DONE;
    return object->mesh ? write_mesh(written, folder, folder_path, txn, object)
                        : write_pictures(written, folder, folder_path, txn, object);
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
                         vector_list vectors, const char *folder)
{
    make_folders(folder);
    const int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0)
        return FAILURE("cannot create or open the folder %s: %s", folder, strerror(errno));
    const exit_status status = write_sources(written, opened, folder, txn, object, vectors);
    while (status != EXIT_DONE && written->count)
        unlinkat(opened, written->items[--written->count], 0);
    close(opened);
    return status;
}
