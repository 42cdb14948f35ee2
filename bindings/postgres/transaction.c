/* Writes as part of PostgreSQL's transactions.
 *
 * A write is tried at once, in a transaction of the library that is then thrown away. That gives
 * its outcome or its error. It then waits in pending.c, and holds no lock. A read sees the pending
 * changes by making them again in the same way.
 *
 * Just before PostgreSQL commits, all changes are made for real, and any failure rolls everything
 * back. The shard commits right after PostgreSQL, which until then may still fail. A proxy does the
 * same with each of its shards, through remote.c. */
#include "bindings/postgres/extension.h"

#include <access/xact.h>
#include <miscadmin.h>
#include <storage/lmgr.h>
#include <storage/proc.h>
#include <tcop/tcopprot.h>
#include <tcop/utility.h>
#include <utils/memutils.h>
#include <utils/resowner.h>
#include <utils/timeout.h>

/* Sessions queue for this lock on the table pivotdb.shard before they take the library's, so that
 * the server sees their waits and finds deadlocks. */
#define WRITER_LOCK ShareUpdateExclusiveLock

/* Once a transaction has made this many changes again, it keeps the writer's lock to its end.
 * Otherwise the work would grow with the square of its length. */
enum { MOST_REPLAYS = 1000 };

static struct {
    shard target;   /* of the pending changes, unless this is a proxy */
    Oid proxy_user; /* whose user mapping reaches the shards, if it is one */
    pvdb_txn *writer;
    bool locked;
    bool kept; /* `writer` has all pending changes, and stays open between calls */
    size_t replays;
} current;

/* The lock belongs to the whole transaction, whatever savepoint it is taken in. */
static void set_lock(bool locked)
{
    if (current.locked == locked)
        return;
    ResourceOwner owner = CurrentResourceOwner;
    CurrentResourceOwner = TopTransactionResourceOwner;
    (locked ? LockRelationOid : UnlockRelationOid)(current.target.table, WRITER_LOCK);
    CurrentResourceOwner = owner;
    current.locked = locked;
}

static void end_writer(void)
{
    pvdb_txn_end(current.writer);
    current.writer = NULL;
    current.kept = false;
    set_lock(false);
}

void transaction_leave(bool failed)
{
    if (failed || !current.kept)
        end_writer();
}

bool transaction_has_changes(void)
{
    return pending_count() > 0;
}

/* The library's lock may be held outside PostgreSQL, as by the command. */
static void wait_for_writer(void)
{
    set_lock(true);
    const pvdb_work work = statement_work();
    if (LockTimeout > 0)
        enable_timeout_after(LOCK_TIMEOUT, LockTimeout);
    const pvdb_status status = pvdb_write_begin_with(&current.writer, current.target.db, &work);
    if (LockTimeout > 0)
        disable_timeout(LOCK_TIMEOUT, true);
    require(status);
}

static pvdb_status commit_writer(void)
{
    pvdb_txn *const txn = current.writer;
    current.writer = NULL;
    return pvdb_txn_commit(txn);
}

/* A file of an older format is migrated within its first write transaction. The session's first one
 * is committed empty, or that work would be thrown away with every change that is only tried. */
static void begin_writer(void)
{
    static const pvdb *migrated;
    if (migrated != current.target.db) {
        wait_for_writer();
        require(commit_writer());
        migrated = current.target.db;
    }
    wait_for_writer();
}

/* Makes `current.writer` a write transaction that has at least the cursor's changes. */
static void replay(pending_cursor changes)
{
    if (current.kept)
        return;
    begin_writer();
    const bool keep = current.replays > MOST_REPLAYS + pending_count();
    if (keep)
        changes = pending_about(NULL, NULL);
    StringInfoData packed;
    initStringInfo(&packed);
    for (; pending_next(&changes, &packed); resetStringInfo(&packed)) {
        const change one = change_unpack(&packed);
        change_apply(current.writer, &one);
        current.replays++;
    }
    pfree(packed.data);
    current.kept = keep;
}

static void aim_at(const shard *self)
{
    current.target = *self;
    current.target.path = NULL; /* it lasts only for the statement */
}

static bool is_own(const shard *self, const change *one)
{
    return name_hash(one->name) % self->count == self->number;
}

shard transaction_read(const char *name, NullableDatum sent)
{
    const shard self = shard_open();
    aim_at(&self);
    pending_cursor own = pending_about(name, NULL);
    if (pending_remains(&own))
        replay(own);
    for (StringInfoData in = wire_reader(sent); in.cursor < in.len;) {
        const change one = change_unpack(&in);
        if (!is_own(&self, &one))
            continue;
        change_require_grant(&one);
        if (!current.writer)
            begin_writer();
        current.kept = false;
        change_apply(current.writer, &one);
    }
    const pvdb_work work = statement_work();
    if (!current.writer)
        require(pvdb_read_begin_with(&held.snapshot, self.db, &work));
    held.txn = current.writer ? current.writer : held.snapshot;
    return self;
}

/* ---- Writing ---- */

static void require_writable(void)
{
    PreventCommandIfReadOnly("a write to pivotdb");
}

static void require_own(const shard *self, const change *one)
{
    if (one->action == ACTION_RENAME && self->count > 1)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a name decides its object's shard, so shards cannot rename"),
                errhint("Add the object under the new name, and remove the old one."));
    if (!is_own(self, one))
        ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
                errmsg("\"%s\" belongs on shard %d of %d, and this is shard %d", spell(one->name),
                       name_hash(one->name) % self->count, self->count, self->number),
                errhint("Write through a proxy that lists all shards in their order."));
}

static int32_t remember(const change *one, int32_t outcome)
{
    if (outcome != OUTCOME_ABSENT)
        pending_append(one);
    return outcome;
}

int32_t transaction_write(const change *one)
{
    require_writable();
    if (is_proxy()) {
        current.proxy_user = GetUserId();
        return remember(one, remote_try(one));
    }
    const shard self = shard_open();
    require_own(&self, one);
    aim_at(&self);
    replay(pending_about(one->name, one->new_name));
    return remember(one, change_apply(current.writer, one));
}

/* (changes, keep): what a proxy asks of a shard. Returns the outcome of the last change. With
 * `keep` they join this transaction, which then holds the writer's lock so that it can commit. */
SQL_FUNCTION(pivotdb_apply)
{
    const bool keep = c_flag(fcinfo->args[1]);
    require_writable();
    const shard self = shard_open();
    aim_at(&self);
    int32_t outcome = OUTCOME_ABSENT;
    for (StringInfoData in = wire_reader(fcinfo->args[0]); in.cursor < in.len;) {
        const change one = change_unpack(&in);
        change_require_grant(&one);
        require_own(&self, &one);
        if (!current.writer)
            replay(pending_about(NULL, NULL));
        current.kept = keep;
        outcome = change_apply(current.writer, &one);
        if (keep)
            pending_append(&one);
    }
    PG_RETURN_INT32(outcome);
}

/* ---- Committing ---- */

/* All that can fail for a reason other than the disk. The server has stopped the statement's timer
 * by now, so it is started again. */
static void prepare(void)
{
    const bool timed = StatementTimeout > 0 && !get_timeout_active(STATEMENT_TIMEOUT);
    if (timed)
        enable_timeout_after(STATEMENT_TIMEOUT, StatementTimeout);
    if (current.proxy_user)
        remote_prepare(current.proxy_user);
    else
        replay(pending_about(NULL, NULL));
    if (timed)
        disable_timeout(STATEMENT_TIMEOUT, true);
    CHECK_FOR_INTERRUPTS();
}

/* A transaction that has written no table has nothing to keep in step, so its shard commits while
 * a full disk can still be an ordinary error. */
static void before_commit(void)
{
    prepare();
    if (TransactionIdIsValid(GetTopTransactionIdIfAny()))
        ForceSyncCommit(); /* or a crash could bring back rows whose objects are gone */
    else if (current.writer)
        require(commit_writer());
}

/* It is too late for an error. The client must not take the commit for a whole one, so it loses its
 * connection instead of getting an answer, as when synchronous replication is cut short. */
static void disown_commit(const char *cause)
{
    ereport(
        WARNING, errcode(ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN),
        errmsg("the transaction has committed, but a shard may lack its changes: %s", spell(cause)),
        errhint("Connect again, and repeat its calls of pivotdb."));
    whereToSendOutput = DestNone;
    ProcDiePending = InterruptPending = true;
}

static void after_commit(void)
{
    const char *const failure = current.proxy_user ? remote_commit()
                                : current.writer && commit_writer() != PVDB_OK
                                    ? pvdb_error_message()
                                    : NULL;
    if (failure)
        disown_commit(failure);
}

/* The server releases the writer's lock on the table. */
static void forget(void)
{
    pvdb_txn_end(current.writer);
    memset(&current, 0, sizeof current);
    remote_abort();
    pending_forget();
}

static void on_transaction(XactEvent event, void *unused)
{
    (void)unused;
    const bool changed = transaction_has_changes();
    if (event == XACT_EVENT_PRE_PREPARE && changed)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot PREPARE a transaction that has written to pivotdb"));
    if (event == XACT_EVENT_PRE_COMMIT && changed)
        before_commit();
    if (event == XACT_EVENT_COMMIT && changed)
        after_commit();
    if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE)
        forget();
    if (event == XACT_EVENT_ABORT)
        vectors_forget(); /* the error may come from shards that were replaced */
}

static void on_savepoint(SubXactEvent event, SubTransactionId own, SubTransactionId parent,
                         void *unused)
{
    (void)parent, (void)unused;
    if (event == SUBXACT_EVENT_ABORT_SUB && pending_roll_back(own))
        end_writer();
}

void transaction_install(void)
{
    RegisterXactCallback(on_transaction, NULL);
    RegisterSubXactCallback(on_savepoint, NULL);
}
