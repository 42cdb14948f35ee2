/* The only files that Assimp sees: the one it was given, and regular files below the root. */
#ifndef PIVOTDB_WORKER_FILES_H
#define PIVOTDB_WORKER_FILES_H

#include "descriptors/formats/mesh/program/job.h"

#include <assimp/cfileio.h>
#include <limits.h>

typedef struct {
    struct aiFileIO callbacks;
    import_job *job;
    char name[NAME_MAX];              /* under which Assimp finds the job's own bytes */
    char refusal[ERROR_MESSAGE_SIZE]; /* why a reference could not be followed, or empty */
} file_system;

void files_begin(file_system *out, import_job *job);

#endif
