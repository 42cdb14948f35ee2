/* A .npz file is a ZIP archive with one .npy file for each key. libzip reads it. */
#include "base/optional_library.h"
#include "db/collect/collection.h"

#include <zip.h>

#define ZIP_FUNCTIONS(X)                                                                           \
    X(zip_open)                                                                                    \
    X(zip_discard)                                                                                 \
    X(zip_get_num_entries)                                                                         \
    X(zip_stat_index)                                                                              \
    X(zip_fopen_index)                                                                             \
    X(zip_fread)                                                                                   \
    X(zip_fclose)                                                                                  \
    X(zip_strerror)
OPTIONAL_LIBRARY(libzip, ZIP_FUNCTIONS, "reading .npz files", "libzip-dev", "libzip.so.5",
                 "libzip.so.4")

/* Reads one byte more than there should be, since libzip tests the checksum at the end. */
static status read_member(pvdb_bytes *out, arena *memory, zip_t *archive, const zip_stat_t *member)
{
    uint8_t *const data = arena_array(memory, member->size + 1, 1);
    TRY(arena_status(memory));
    zip_file_t *const file = libzip.zip_fopen_index(archive, member->index, 0);
    if (!file)
        return FAIL(STATUS_BAD_INPUT, "%s: %s", member->name, libzip.zip_strerror(archive));
    const bool whole = libzip.zip_fread(file, data, member->size) == (zip_int64_t)member->size &&
                       libzip.zip_fread(file, data + member->size, 1) == 0;
    libzip.zip_fclose(file);
    *out = (pvdb_bytes){data, member->size};
    return whole ? STATUS_OK : FAIL(STATUS_BAD_INPUT, "%s is damaged", member->name);
}

static status list_members(found_collection *self, const found_file *source, zip_t *archive)
{
    const zip_int64_t count = libzip.zip_get_num_entries(archive, 0);
    if (count <= 0)
        return FAIL(STATUS_BAD_INPUT, "it holds no array");
    uint64_t unpacked = 0;
    for (zip_uint64_t index = 0; index < (zip_uint64_t)count; index++) {
        zip_stat_t member;
        if (libzip.zip_stat_index(archive, index, 0, &member) != 0)
            return FAIL(STATUS_BAD_INPUT, "%s", libzip.zip_strerror(archive));
        if (member.size > PVDB_MAX_FILE - unpacked)
            return FAIL(STATUS_LIMIT, "its arrays have more than the limit of %d bytes",
                        PVDB_MAX_FILE);
        unpacked += member.size;
        found_file array = *source;
        array.type = FILE_ARRAY;
        array.key = strcmp(path_extension(member.name), ".npy") == 0
                        ? path_stem(&self->memory, member.name)
                        : arena_text(&self->memory, member.name);
        TRY(read_member(&array.array, &self->memory, archive, &member));
        ARENA_APPEND(&self->memory, &self->files, array);
    }
    return STATUS_OK;
}

status archive_list(found_collection *self, const found_file *source)
{
    if (self->vector_count == 0)
        return FAIL(STATUS_INCOMPATIBLE, "the database was not created with --vector");
    TRY(libzip_load());
    int code;
    zip_t *const archive = libzip.zip_open(source->path, ZIP_RDONLY, &code);
    if (!archive)
        return FAIL(STATUS_BAD_INPUT, code == ZIP_ER_OPEN || code == ZIP_ER_NOENT
                                          ? "cannot open it"
                                          : "it is cut short, or not what numpy.savez writes");
    const size_t before = self->files.count;
    const status result = list_members(self, source, archive);
    libzip.zip_discard(archive);
    if (result != STATUS_OK)
        self->files.count = before;
    return result;
}
