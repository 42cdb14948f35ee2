/* Assimp's file callbacks, over stdio streams. */
#include "descriptors/formats/mesh/program/files.h"

#include <stdlib.h>

typedef struct {
    struct aiFile callbacks; /* first, so that Assimp's pointer is one to the whole */
    FILE *stream;
    size_t size;
} open_file;

static size_t file_read(struct aiFile *file, char *out, size_t size, size_t count)
{
    return fread(out, size, count, ((open_file *)file)->stream);
}

static size_t file_tell(struct aiFile *file)
{
    return (size_t)ftello(((open_file *)file)->stream);
}

static size_t file_size(struct aiFile *file)
{
    return ((open_file *)file)->size;
}

static enum aiReturn file_seek(struct aiFile *file, size_t offset, enum aiOrigin origin)
{
    const int from = origin == aiOrigin_SET   ? SEEK_SET
                     : origin == aiOrigin_CUR ? SEEK_CUR
                                              : SEEK_END;
    return fseeko(((open_file *)file)->stream, (off_t)offset, from) == 0 ? aiReturn_SUCCESS
                                                                         : aiReturn_FAILURE;
}

static void file_close(struct aiFileIO *callbacks, struct aiFile *file)
{
    (void)callbacks;
    if (file)
        fclose(((open_file *)file)->stream);
    free(file);
}

static struct aiFile *file_open(struct aiFileIO *callbacks, const char *name, const char *mode)
{
    file_system *const files = (file_system *)callbacks;
    open_file *const file = *mode == 'r' ? calloc(1, sizeof *file) : NULL;
    if (!file)
        return NULL;
    file->callbacks = (struct aiFile){.ReadProc = file_read,
                                      .TellProc = file_tell,
                                      .FileSizeProc = file_size,
                                      .SeekProc = file_seek};
    while (strncmp(name, "./", 2) == 0)
        name += 1 + strspn(name + 1, "/");
    if (strcmp(name, files->name) == 0) {
        file->size = files->job->bytes.size;
        file->stream = fmemopen(unconst(files->job->bytes.data), file->size, "rb");
    } else if (job_open_reference(&file->stream, &file->size, files->job, name) != STATUS_OK &&
               !*files->refusal) {
        /* The first is the name as written; Assimp goes on to guess others. */
        snprintf(files->refusal, sizeof files->refusal, "%s", error_message());
    }
    if (file->stream)
        return &file->callbacks;
    free(file);
    return NULL;
}

void files_begin(file_system *out, import_job *job)
{
    *out = (file_system){.callbacks = {.OpenProc = file_open, .CloseProc = file_close}, .job = job};
    snprintf(out->name, sizeof out->name, "(file)%s%s", *job->extension ? "." : "", job->extension);
}
