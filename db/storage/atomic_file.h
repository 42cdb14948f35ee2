/* A file that is built beside its name and then given it, so that a file of that name is whole.
 *
 * The builder holds a lock on "<path>.pivotdb-tmp". One that nobody holds is a killed builder's. */
#ifndef PIVOTDB_ATOMIC_FILE_H
#define PIVOTDB_ATOMIC_FILE_H

#include "base/bytes.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    const char *target;
    bool replacing;
    int file;
    char path[PATH_MAX]; /* empty unless it is ours to delete */
} atomic_file;

/* Unless `replacing`, this and publishing fail with STATUS_EXISTS if the name is taken. Waits for
 * another builder of the same name. aside_end follows, whatever this returns. */
status atomic_file_begin(atomic_file *out, const char *target, mode_t mode, bool replacing);

/* Makes the file and its new name durable. Those who open it wait until aside_end. */
status atomic_file_publish(atomic_file *self);
void atomic_file_end(atomic_file *self);

/* Deletes what a killed builder of this name has left. */
void atomic_file_sweep(const char *target);

#endif
