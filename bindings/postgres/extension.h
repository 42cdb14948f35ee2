/* What the extension's files share.
 *
 * PostgreSQL reports an error by longjmp, which must never cross the library. So no callback calls
 * the server, and all that a function gets from the library goes into `held`, which is released
 * however the function ends. */
#ifndef PIVOTDB_POSTGRES_EXTENSION_H
#define PIVOTDB_POSTGRES_EXTENSION_H

#include <postgres.h>

#include <fmgr.h>
#include <funcapi.h>
#include <utils/array.h>
#include <utils/builtins.h>

#include "db/pivotdb.h"

/* The server loads all modules into one namespace. */
#pragma GCC visibility push(hidden)

/* ---- call.c: a call from SQL ---- */

typedef struct {
    pvdb_txn *txn;
    pvdb_description *description;
    pvdb_results *results;
    pvdb_info *info;
    pvdb_bytes bytes;
    char *listing; /* from malloc */
} holdings;

/* Calls do not nest, so one is enough. */
extern holdings held;

void release_held(void);
Datum call_guarded(PGFunction body, FunctionCallInfo fcinfo);

/* Starts the definition of a function that SQL calls, and that may use `held`. */
#define SQL_FUNCTION(name)                                                                         \
    static Datum name##_body(PG_FUNCTION_ARGS);                                                    \
    PG_FUNCTION_INFO_V1(name);                                                                     \
    Datum name(PG_FUNCTION_ARGS)                                                                   \
    {                                                                                              \
        return call_guarded(name##_body, fcinfo);                                                  \
    }                                                                                              \
    static Datum name##_body(PG_FUNCTION_ARGS)

/* Raises the library's failure, if it is one, as an SQL error. */
void require(pvdb_status status);

bool statement_cancelled(void);

/* Runs on pivotdb.threads threads, and stops when the statement is cancelled. */
pvdb_work statement_work(void);

/* The setting pivotdb.directory. */
extern char *shard_directory;

/* ---- values.c: between SQL's values and the library's ---- */

#define SQL_NULL ((NullableDatum){.isnull = true})

static inline NullableDatum sql_value(Datum value)
{
    return (NullableDatum){.value = value};
}

/* Bytes that are not valid in the database's encoding are spelled \xNN. */
char *spell(const char *bytes);

/* These give SQL's NULL for C's. */
NullableDatum sql_text(const char *bytes);
NullableDatum sql_bytea(const void *data, size_t size);

/* And these give NULL, 0 or false for SQL's NULL. `what` names the value in an error. */
char *c_string(NullableDatum value);
const char *const *c_strings(size_t *count, NullableDatum array, const char *what);
pvdb_bytes c_bytes(Datum value);
uint32_t c_count(NullableDatum value, const char *what);

static inline bool c_flag(NullableDatum value)
{
    return !value.isnull && DatumGetBool(value.value);
}

/* The word's place in `words`, which are the names of an enum's values. */
uint32_t c_choice(NullableDatum word, const char *what, const char *const *words, size_t count);
#define CHOICE(word, what, words) c_choice(word, what, words, lengthof(words))

extern const char *const kind_words[4], *const frame_words[2], *const select_words[3];

Datum not_null(NullableDatum value, const char *what);

/* The elements of an array, none of which may be NULL. */
Datum *array_elements(size_t *count, Datum array, const char *what);

NullableDatum row_field(Datum row, const char *name);

/* The result of a function that returns one row. */
Datum sql_row(FunctionCallInfo fcinfo, const NullableDatum *columns, size_t count);

/* The result of one that returns many. Each rows_put frees what was allocated since the last. */
typedef struct {
    ReturnSetInfo *out;
    MemoryContext one_row, before;
} row_set;

row_set rows_begin(FunctionCallInfo fcinfo);
void rows_put(row_set *rows, const NullableDatum *columns, size_t count);
Datum rows_end(row_set *rows);

/* ---- shard.c: this database's shard ---- */

typedef struct {
    pvdb *db;
    const char *path;
    int32_t number, count;
} shard;

shard shard_open(void);

/* Both begin held.txn. A write must be allowed here and now, and the name must be the shard's. */
shard shard_read(void);
void shard_write(const char *name);
void shard_commit(void);

/* Of held.txn, as `pivotdb info` prints it. Fills held.info. */
NullableDatum shard_fingerprint(void);

/* ---- descriptions.c ---- */

/* Fills held.description. */
void description_decode(NullableDatum encoded);

/* ---- merge.c ---- */

NullableDatum matches_pack(const pvdb_results *results, bool brief);

#pragma GCC visibility pop
#endif
