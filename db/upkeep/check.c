/* Checking a database: the caller's side, and the notes that come to it from the child. */
#include "db/objects/secondary.h"
#include "db/reserved.h"
#include "db/upkeep/audit.h"
#include "db/work.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { STAGE_SIZE = 64, PAGES_PER_PULSE = 1 << 18 };

typedef struct {
    const char *path;
    pvdb_check_options options;
    pvdb_check_summary summary;
    char stage[STAGE_SIZE];
} checker;

_Static_assert(sizeof(note_head) + PVDB_MAX_NAME + 1 + ERROR_MESSAGE_SIZE <= CHILD_MAX_NOTE,
               "a note is never cut");

static void send_note(const audit *self, const char *object, const char *message)
{
    char note[CHILD_MAX_NOTE];
    memcpy(note, &self->state, sizeof self->state);
    const int length = snprintf(note + sizeof self->state, sizeof note - sizeof self->state,
                                "%.*s%c%s", PVDB_MAX_NAME, object ? object : "", '\0', message);
    child_send(self->parent, note, sizeof self->state + (size_t)length + 1);
    child_pulse(self->threads);
}

void audit_stage(audit *self, const char *format, ...)
{
    char stage[STAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(stage, sizeof stage, format, arguments);
    va_end(arguments);
    self->state.kind = NOTE_STAGE;
    send_note(self, NULL, stage);
}

void audit_progress(audit *self)
{
    self->state.kind = NOTE_PROGRESS;
    send_note(self, NULL, "");
}

status audit_note(audit *self, const char *object, status result)
{
    if (result != STATUS_DAMAGED)
        return result;
    self->state.kind = NOTE_PROBLEM;
    self->state.so_far.problems++;
    send_note(self, object, error_message());
    return STATUS_OK;
}

static status run_passes(audit *self, pvdb *db)
{
    pvdb_txn *txn;
    TRY(txn_begin(&txn, db, TXN_SALVAGE, NULL));
    txn_stream(txn);
    self->txn = txn;
    self->state.so_far.outdated = settings_check_current(&txn->schema.settings) != STATUS_OK;
    status result = audit_trees(self);
    if (result == STATUS_OK)
        result = audit_objects(self);
    if (result == STATUS_OK && self->state.so_far.problems == 0)
        result = audit_totals(self);
    if (result == STATUS_OK && self->state.so_far.problems == 0 && txn->format > 1)
        result = secondary_audit(txn);
    result = audit_note(self, NULL, result);
    audit_stage(self, "account of used and free pages");
    child_pulse((uint32_t)(1 + txn->base.pages.count / PAGES_PER_PULSE));
    if (result == STATUS_OK)
        result = snapshot_check_pages(&txn->base);
    pvdb_txn_end(txn);
    return result;
}

static status run_audit(const child *parent, void *context)
{
    const checker *const asked = context;
    audit self = {.parent = parent, .threads = work_threads(&asked->options.work)};
    pvdb *db;
    status result = pvdb_open(&db, asked->path, PVDB_OPEN_READ, NULL);
    if (result == STATUS_OK)
        result = run_passes(&self, db);
    pvdb_close(db);
    TRY(audit_note(&self, NULL, result));
    audit_progress(&self);
    return STATUS_OK;
}

static void report(const checker *self, const char *object, const char *message)
{
    if (self->options.report)
        self->options.report(self->options.work.context, *object ? object : NULL, message);
}

static status take_note(void *context, span note)
{
    checker *const self = context;
    reader in = {.rest = note};
    note_head head;
    reader_copy(&in, &head, sizeof head);
    const char *const object = reader_text(&in), *const message = reader_text(&in);
    self->summary = head.so_far;
    if (head.kind == NOTE_STAGE)
        snprintf(self->stage, sizeof self->stage, "%s", message);
    if (head.kind == NOTE_PROBLEM)
        report(self, object, message);
    return work_report(&self->options.work, head.so_far.objects, head.total, "checking");
}

pvdb_status pvdb_check(pvdb_check_summary *out, const char *path, const pvdb_check_options *options)
{
    checker self = {.path = path, .stage = "header"};
    TRY(RESERVED_CHECK(options));
    if (options)
        self.options = *options;
    status result = child_run(run_audit, take_note, &self);
    if (result == CHILD_CRASHED) {
        char message[ERROR_MESSAGE_SIZE];
        snprintf(message, sizeof message, "LMDB's own pages are damaged, in the %s: %s", self.stage,
                 error_message());
        self.summary.problems++;
        report(&self, "", message);
        result = STATUS_OK;
    }
    if (out)
        *out = self.summary;
    if (result == STATUS_OK && self.summary.problems)
        return FAIL(STATUS_DAMAGED, "%s: the database is damaged: %" PRIu64 " problem%s", path,
                    self.summary.problems, self.summary.problems == 1 ? "" : "s");
    return result;
}
