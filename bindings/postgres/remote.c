/* How a proxy writes to its shards.
 *
 * PL/Proxy cannot be called once PostgreSQL has committed, and that is when the shards must. So the
 * commit has connections of its own, to the servers and as the user that PL/Proxy reaches. First
 * every shard makes its changes and keeps its writer's lock; they go in order, so that two commits
 * cannot wait for each other. Only then does any of them commit. */
#include "bindings/postgres/extension.h"

#include <catalog/pg_type.h>
#include <commands/defrem.h>
#include <executor/spi.h>
#include <foreign/foreign.h>
#include <libpq-fe.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <storage/latch.h>
#include <utils/memutils.h>
#include <utils/wait_event.h>

enum { BATCH_BYTES = 4 << 20 };

typedef struct {
    int32_t number;
    char *address; /* all that the connection was made with */
    PGconn *connection;
    bool in_transaction;
} shard_link;

static List *links; /* they last for the session */

/* ---- Through PL/Proxy ---- */

static void pack_pending(StringInfo out, pending_cursor changes)
{
    pq_begintypsend(out);
    while (pending_next(&changes, out))
        continue;
}

int32_t remote_try(const change *one)
{
    static SPIPlanPtr plan;
    StringInfoData packed;
    pack_pending(&packed, pending_about(one->name, one->new_name));
    change_pack(&packed, one);
    Datum arguments[] = {CStringGetTextDatum(one->name), PointerGetDatum(pq_endtypsend(&packed))};
    SPI_connect();
    keep_plan(&plan, "SELECT pivotdb.try($1, $2)", 2, (Oid[]){TEXTOID, BYTEAOID});
    SPI_execute_plan(plan, arguments, NULL, false, 1);
    bool null;
    const Datum outcome = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &null);
    SPI_finish();
    return DatumGetInt32(outcome);
}

/* (name): the changes that a read must take to the shards, or NULL. With a name, only those that
 * concern it. */
SQL_FUNCTION(pivotdb_unsent)
{
    pending_cursor changes = pending_about(c_string(fcinfo->args[0]), NULL);
    if (!pending_remains(&changes) || !is_proxy())
        PG_RETURN_NULL();
    StringInfoData packed;
    pack_pending(&packed, changes);
    PG_RETURN_BYTEA_P(pq_endtypsend(&packed));
}

/* ---- Connections ---- */

/* Returns false if the statement is cancelled. */
static bool wait_for(PGconn *connection, int events)
{
    WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | events, PQsocket(connection),
                      -1, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    return !statement_cancelled();
}

/* The result of the command that was sent, which is the caller's; NULL if the connection fails or
 * the statement is cancelled. */
static PGresult *receive(PGconn *connection)
{
    PGresult *last = NULL;
    for (;;) {
        const int unsent = PQflush(connection);
        if (!unsent && !PQisBusy(connection)) {
            PGresult *const next = PQgetResult(connection);
            if (!next)
                return last;
            PQclear(last);
            last = next;
        } else if (unsent < 0 ||
                   !wait_for(connection, WL_SOCKET_READABLE | (unsent ? WL_SOCKET_WRITEABLE : 0)) ||
                   !PQconsumeInput(connection)) {
            PQclear(last);
            return NULL;
        }
    }
}

typedef struct {
    int state; /* 0 for success */
    const char *message;
} verdict;

static verdict lost(const shard_link *link)
{
    return (verdict){ERRCODE_CONNECTION_FAILURE,
                     psprintf("shard %d: %s", link->number,
                              statement_cancelled() ? "the wait for it was cancelled"
                                                    : pchomp(PQerrorMessage(link->connection)))};
}

static verdict await(const shard_link *link)
{
    PGresult *const result = receive(link->connection);
    const ExecStatusType status = PQresultStatus(result);
    const char *const state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    verdict out = {0};
    if (state && strlen(state) == 5)
        out = (verdict){MAKE_SQLSTATE(state[0], state[1], state[2], state[3], state[4]),
                        psprintf("shard %d: %s", link->number,
                                 PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY))};
    else if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
        out = lost(link);
    PQclear(result);
    return out;
}

static void require_success(verdict answer)
{
    if (!answer.state)
        return;
    CHECK_FOR_INTERRUPTS();
    ereport(ERROR, errcode(answer.state), errmsg("%s", answer.message));
}

static void disconnect(shard_link *link)
{
    PQfinish(link->connection);
    link->connection = NULL;
    link->in_transaction = false;
}

/* As in PL/Proxy, the user mapping applies unless the shard's own options name a user. */
static void connect_to(shard_link *link, const char *options, const UserMapping *mapping)
{
    const size_t most = (size_t)list_length(mapping->options) + 4;
    const char **const keys = palloc0(most * sizeof *keys),
                       **const values = palloc0(most * sizeof *keys);
    size_t count = 0;
    keys[count] = "user", values[count++] = GetUserNameFromId(mapping->userid, false);
    keys[count] = "dbname", values[count++] = options;
    for (int index = 0; !strstr(options, "user=") && index < list_length(mapping->options);
         index++) {
        DefElem *const option = list_nth(mapping->options, index);
        keys[count] = option->defname, values[count++] = defGetString(option);
    }
    keys[count] = "client_encoding", values[count] = GetDatabaseEncodingName();
    disconnect(link);
    link->in_transaction = true; /* so that an abort closes it */
    link->connection = PQconnectStartParams(keys, values, true);
    PostgresPollingStatusType state =
        PQstatus(link->connection) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    while (state == PGRES_POLLING_READING || state == PGRES_POLLING_WRITING) {
        const int event = state == PGRES_POLLING_READING ? WL_SOCKET_READABLE : WL_SOCKET_WRITEABLE;
        CHECK_FOR_INTERRUPTS();
        if (WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | event,
                              PQsocket(link->connection), -1, PG_WAIT_EXTENSION) &
            event)
            state = PQconnectPoll(link->connection);
        ResetLatch(MyLatch);
    }
    if (state != PGRES_POLLING_OK || PQsetnonblocking(link->connection, true) != 0)
        require_success(lost(link));
}

static shard_link *find_link(int32_t number, const char *address)
{
    MemoryContext before = MemoryContextSwitchTo(TopMemoryContext);
    while (list_length(links) <= number)
        links = lappend(links, palloc0(sizeof(shard_link)));
    shard_link *const link = list_nth(links, number);
    if (!link->address || strcmp(link->address, address) != 0) {
        disconnect(link);
        *link = (shard_link){.number = number, .address = pstrdup(address)};
    }
    MemoryContextSwitchTo(before);
    return link;
}

static verdict begin_on(shard_link *link)
{
    link->in_transaction = true;
    return link->connection && PQsendQuery(link->connection, "BEGIN ISOLATION LEVEL READ COMMITTED")
               ? await(link)
               : lost(link);
}

/* A connection from an earlier transaction may have been lost since, so it gets a second try. */
static shard_link *begin(int32_t number, const char *options, const UserMapping *mapping)
{
    shard_link *const link = find_link(
        number, psprintf("%s %u %s", options, mapping->userid, nodeToString(mapping->options)));
    if (begin_on(link).state) {
        connect_to(link, options, mapping);
        require_success(begin_on(link));
    }
    return link;
}

/* ---- Committing ---- */

static void send_changes(const shard_link *link, pending_cursor changes)
{
    StringInfoData batch;
    initStringInfo(&batch);
    while (pending_next(&changes, &batch)) {
        if (batch.len < BATCH_BYTES && pending_remains(&changes))
            continue;
        const char *const bytes = batch.data;
        const int binary = 1;
        require_success(PQsendQueryParams(link->connection, "SELECT pivotdb.apply($1, true)", 1,
                                          NULL, &bytes, &batch.len, &binary, 0)
                            ? await(link)
                            : lost(link));
        resetStringInfo(&batch);
    }
    pfree(batch.data);
}

/* The shards' connection strings in order, from the server's options "pN" or "partition_N". */
static const char **list_shards(int32_t *count, const ForeignServer *server)
{
    const int most = list_length(server->options);
    const char **const addresses = palloc0((size_t)most * sizeof *addresses);
    *count = 0;
    for (int index = 0; index < most; index++) {
        DefElem *const option = list_nth(server->options, index);
        const char *const name = option->defname;
        const char *const digits =
            name + (strncmp(name, "partition_", 10) == 0 ? 10 : *name == 'p');
        char *end;
        const long number = strtol(digits, &end, 10);
        if (digits > name && end > digits && !*end && number >= 0 && number < most) {
            addresses[number] = defGetString(option);
            ++*count;
        }
    }
    return addresses;
}

void remote_prepare(Oid user)
{
    const ForeignServer *const server = GetForeignServerByName("pivotdb", false);
    const UserMapping *const mapping = GetUserMapping(user, server->serverid);
    int32_t count;
    const char **const addresses = list_shards(&count, server);
    if (!count || (count & (count - 1)))
        elog(ERROR, "the server \"pivotdb\" lists %d shards, which is no power of two", count);
    for (int32_t number = 0; number < count; number++) {
        pending_cursor changes = pending_of_shard(number, count);
        if (!addresses[number])
            elog(ERROR, "the server \"pivotdb\" lacks shard %d", number);
        if (pending_remains(&changes))
            send_changes(begin(number, addresses[number], mapping), changes);
    }
}

/* The shards wait for their disks at the same time. */
const char *remote_commit(void)
{
    const char *failure = NULL;
    for (int index = 0; index < list_length(links); index++) {
        const shard_link *const link = list_nth(links, index);
        if (link->in_transaction)
            PQsendQuery(link->connection, "COMMIT");
    }
    for (int index = 0; index < list_length(links); index++) {
        shard_link *const link = list_nth(links, index);
        if (!link->in_transaction)
            continue;
        const verdict answer = await(link);
        link->in_transaction = answer.state != 0;
        failure = failure ? failure : answer.message;
    }
    return failure;
}

/* A shard rolls back when its connection ends. */
void remote_abort(void)
{
    for (int index = 0; index < list_length(links); index++) {
        shard_link *const link = list_nth(links, index);
        if (link->in_transaction)
            disconnect(link);
    }
}
