/* What the extension's files share.
 *
 * PostgreSQL reports an error by longjmp, which must never cross the library. So no callback calls
 * the server, and all that a function gets from the library goes into `held`, which is released
 * however the function ends. */
#ifndef PIVOTDB_POSTGRES_EXTENSION_H
#define PIVOTDB_POSTGRES_EXTENSION_H

#include <postgres.h>

#include <executor/spi.h>
#include <fmgr.h>
#include <funcapi.h>
#include <libpq/pqformat.h>
#include <utils/array.h>
#include <utils/builtins.h>

#include "db/pivotdb.h"

/* The server loads all modules into one namespace. */
#pragma GCC visibility push(hidden)

/* ---- call.c: a call from SQL ---- */

typedef struct {
    pvdb_txn *txn; /* what the call reads: `snapshot`, or transaction.c's write transaction */
    pvdb_txn *snapshot;
    pvdb_description *description;
    pvdb_results *results;
    pvdb_identification *identification;
    pvdb_evaluation *evaluation;
    pvdb_vectors *vectors;
    pvdb_info *info;
    pvdb_bytes bytes;
    char *listing; /* from malloc */
} holdings;

/* Calls that hold something do not nest, so one is enough. */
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

/* Prepares a statement for the rest of the session, unless `*plan` is set already. */
void keep_plan(SPIPlanPtr *plan, const char *statement, int count, Oid *types);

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
NullableDatum sql_jsonb(const char *json);

/* A float8[] of `rows` by `columns` numbers, with one dimension if `rows` is 1. */
NullableDatum sql_numbers(const double *numbers, int rows, int columns);

/* A mesh's three dimensions, or NULL for another kind of object. */
static inline NullableDatum sql_dimensions(pvdb_kind kind, const double dimensions[3])
{
    return kind == PVDB_KIND_MESH ? sql_numbers(dimensions, 1, 3) : SQL_NULL;
}

NullableDatum sql_kind(pvdb_kind kind);

/* And these give NULL, 0 or false for SQL's NULL. `what` names the value in an error. */
char *c_string(NullableDatum value);
char *c_utf8(NullableDatum value);
const char *const *c_strings(size_t *count, NullableDatum array, const char *what);
pvdb_bytes c_bytes(Datum value);
uint32_t c_count(NullableDatum value, const char *what);

/* JSON's own null gives "", which clears an object's metadata. */
char *c_json(NullableDatum jsonb);

/* These refuse NULL. */
char *c_name(NullableDatum value);
uint32_t c_view(NullableDatum value);

static inline bool c_flag(NullableDatum value)
{
    return !value.isnull && DatumGetBool(value.value);
}

/* The word's place in `words`, which are the names of an enum's values. */
uint32_t c_choice(NullableDatum word, const char *what, const char *const *words, size_t count);
#define CHOICE(word, what, words) c_choice(word, what, words, lengthof(words))

/* From a row whose columns have the names of the library's query options. `use` is a PVDB_FOR_*. */
pvdb_query_options c_options(NullableDatum row, uint32_t use);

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

/* For the bytes that pass between a proxy and its shards. Numbers use the server's pq_send* and
 * pq_getmsg*, which raise an error where the bytes run out. A reader of SQL's NULL is empty. */
StringInfoData wire_reader(NullableDatum bytes);
void wire_put_text(StringInfo out, const char *text);
void wire_put_optional(StringInfo out, const char *text);
const char *wire_get_optional(StringInfo in);

/* ---- shard.c: this database's shard ---- */

typedef struct {
    pvdb *db;
    const char *path;
    Oid table; /* pivotdb.shard */
    int32_t number, count;
} shard;

bool is_proxy(void);
shard shard_open(void);

/* Its low bits are the number of the name's shard. */
int32_t name_hash(const char *name);

/* Of held.txn, as `pivotdb info` prints it. Fills held.info. */
NullableDatum shard_fingerprint(void);

/* ---- changes.c: one change to an object ---- */

typedef enum {
    ACTION_ADD,
    ACTION_REMOVE,
    ACTION_UPDATE,
    ACTION_RENAME,
    ACTION_REMOVE_VIEW
} change_action;

typedef struct {
    change_action action;
    const char *name, *new_name;
    pvdb_bytes description; /* encoded */
    pvdb_add_options options;
    uint32_t view;
} change;

/* A change's outcome is a pvdb_change, or this if there was no object to remove. */
enum { OUTCOME_ABSENT = -1 };

void change_pack(StringInfo out, const change *self);
change change_unpack(StringInfo in); /* it points into `in` */
int32_t change_apply(pvdb_txn *txn, const change *self);

/* The current user must be allowed to call the SQL function that makes such a change. */
void change_require_grant(const change *self);

/* ---- pending.c: the current transaction's changes ---- */

/* Visits the changes whose name's hash equals `hash` in the bits of `mask`. */
typedef struct {
    size_t next;
    int32_t hash, mask;
} pending_cursor;

size_t pending_count(void);
void pending_append(const change *given);
void pending_forget(void);

/* Drops the changes made in a subtransaction, and returns whether there were any. */
bool pending_roll_back(SubTransactionId subtransaction);

/* At least the changes that concern these names; `other_name` may be NULL. All, if `name` is. */
pending_cursor pending_about(const char *name, const char *other_name);
pending_cursor pending_of_shard(int32_t number, int32_t count);
bool pending_remains(pending_cursor *cursor);

/* Appends the next change's bytes, if there is one. */
bool pending_next(pending_cursor *cursor, StringInfo out);

/* ---- transaction.c: writing at commit ---- */

void transaction_install(void);

/* Returns the change's outcome. It takes effect when the transaction commits. */
int32_t transaction_write(const change *one);

/* Sets held.txn to the shard with this transaction's changes, and those that a proxy has `sent`.
 * A call that reads only one object gives its `name`. */
shard transaction_read(const char *name, NullableDatum sent);

bool transaction_has_changes(void);

/* At the end of each call from SQL. */
void transaction_leave(bool failed);

/* ---- remote.c: a proxy's writes ---- */

/* The outcome that the change would have on its shard, after the pending ones. */
int32_t remote_try(const change *one);

/* Makes the pending changes on their shards, through the user's mapping, without committing. */
void remote_prepare(Oid user);

/* Neither raises an error. The first returns the cause if a shard may not have committed. */
const char *remote_commit(void);
void remote_abort(void);

/* ---- descriptions.c ---- */

/* Fills held.description. */
void description_decode(NullableDatum encoded);

/* held.description as a bytea. */
Datum description_encode(bool with_sources);

/* ---- vectors.c ---- */

/* Makes a proxy ask its shards again what vectors they have. */
void vectors_forget(void);

/* ---- answers.c: what each shard says to a query ---- */

/* The function's result, a pivotdb.answer. `packed` was begun with pq_begintypsend. */
Datum answer_row(FunctionCallInfo fcinfo, const shard *self, StringInfo packed);

/* A reader for each of an array of answers. They must be those of every shard of one collection,
 * and their distances must compare. */
StringInfoData *answers_open(size_t *count, NullableDatum answers);

#pragma GCC visibility pop
#endif
