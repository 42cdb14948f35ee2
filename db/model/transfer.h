/* Requests for single files of the Hugging Face hub, made with libcurl. */
#ifndef PIVOTDB_TRANSFER_H
#define PIVOTDB_TRANSFER_H

#include "db/model/hub.h"

typedef struct {
    char url[PATH_MAX];
    char commit[HUB_SHA1_DIGITS + 1];
    /* SHA-256 of the contents or, for a small file, its name in Git. */
    char checksum[HUB_SHA256_DIGITS + 1];
    uint64_t size;
} hub_file;

/* The progress of a whole download. `done` counts the files that are complete. */
typedef struct {
    const pvdb_work *work;
    uint64_t done, total;
} transfer_progress;

/* Asks the hub about a file. Fails with STATUS_NOT_FOUND if it has no such file or repository. */
status transfer_ask(hub_file *out, const char *repository, const char *revision, const char *name,
                    const transfer_progress *progress);

/* Appends the rest of the file to `output`, which holds its start, and tests the checksum. What has
 * arrived stays for another try, unless the checksum is wrong. */
status transfer_finish(int output, const hub_file *file, const transfer_progress *progress);

/* Reports that `held` bytes of the current file are there. */
status transfer_report(const transfer_progress *progress, uint64_t held);

#endif
