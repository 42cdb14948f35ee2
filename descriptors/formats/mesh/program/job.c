/* What the mesh workers share: the form of a request and its reply, and references to files. */
#include "descriptors/formats/mesh/program/job.h"

#include "descriptors/formats/worker/program/caps.h"

#include <ctype.h>
#include <stdlib.h>

status job_run(buffer *reply, span options, span file, scene_reader *read)
{
    reader in = {.rest = options};
    import_job job = {.bytes = file, .extension = reader_text(&in)};
    snprintf(job.folders.folder, PATH_MAX, "%s", reader_text(&in));
    snprintf(job.folders.root, PATH_MAX, "%s", reader_text(&in));
    scene_node root = {0};
    mesh shape;
    TRY(read(&root, &job));
    TRY(scene_flatten(&shape, &root));
    return mesh_encode(reply, &shape);
}

status job_open_reference(FILE **out, size_t *size, import_job *job, const char *name)
{
    struct stat facts;
    const status result =
        reference_open(out, &facts, &job->folders, (span){(const uint8_t *)name, strlen(name)});
    if (result != STATUS_OK)
        return FAIL_WITHIN(result, "it refers to %s", name);
    *size = (size_t)facts.st_size;
    const uint64_t identity[2] = {facts.st_dev, facts.st_ino};
    for (size_t at = 0; at < job->opened.size; at += sizeof identity)
        if (memcmp(job->opened.data + at, identity, sizeof identity) == 0)
            return STATUS_OK;
    buffer_put(&job->opened, identity, sizeof identity);
    caps_allow_file(*size);
    return STATUS_OK;
}

void *job_allocate(size_t count, size_t size)
{
    return calloc(MAX(count, 1), size);
}

void uri_unescape(char *text)
{
    for (const char *from = text; (*text = *from) != '\0'; text++, from++) {
        if (*from == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2])) {
            *text = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        }
    }
}
