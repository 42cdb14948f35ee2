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
} aside;

/* Unless `replacing`, this and publishing fail with STATUS_EXISTS if the name is taken. Waits for
 * another builder of the same name. aside_end follows, whatever this returns. */
status aside_begin(aside *out, const char *target, mode_t mode, bool replacing);

/* Makes the file and its new name durable. Those who open it wait until aside_end. */
status aside_publish(aside *self);
void aside_end(aside *self);

/* Deletes what a killed builder of this name has left. */
void aside_sweep(const char *target);

#endif
