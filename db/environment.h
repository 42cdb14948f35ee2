/* The LMDB environment behind a database file, shared by all of a process's handles to it. */
#ifndef PIVOTDB_ENVIRONMENT_H
#define PIVOTDB_ENVIRONMENT_H

#include "db/pivotdb.h"
#include "descriptors/base/bytes.h"

#include <lmdb.h>
#include <stdatomic.h>
#include <sys/types.h>

/* The format of docs/format.md. */
enum { FORMAT_VERSION = 1 };

typedef enum {
    TABLE_META,
    TABLE_NAMES,
    TABLE_OBJECTS,
    TABLE_VIEWS,
    TABLE_SHAPES,
    TABLE_BLOCKS,
    TABLE_ROOM,
    TABLE_CONTENTS,
    TABLE_SOURCES,
    TABLE_REFERENCES,
    TABLE_COUNT
} table;

const char *table_name(table which);

typedef struct environment {
    MDB_env *lmdb;
    MDB_dbi tables[TABLE_COUNT];
    char *path;
    int write_error; /* the errno that keeps this process from writing, or 0 */
    pid_t process;
    atomic_int writer; /* the thread of this process that has a write transaction, or 0 */

    dev_t device;
    ino_t inode;
    uint32_t handles;
    struct environment *next;
} environment;

struct pvdb {
    environment *shared;
    bool writable;
};

/* Opens an existing database, or joins the environment that has it open already. */
status environment_acquire(environment **out, const char *path);
void environment_release(environment *shared);

/* Makes a file with empty tables that only the caller knows of, and so takes no locks. */
status environment_create(environment *out, const char *path);

/* The failure that an LMDB return code stands for. */
status lmdb_failure(int code, const environment *shared);

static inline status lmdb_status(int code, const environment *shared)
{
    if (code == MDB_SUCCESS)
        return STATUS_OK;
    const status failure = lmdb_failure(code, shared);
    return failure != STATUS_OK ? failure : STATUS_SYSTEM;
}

#endif
