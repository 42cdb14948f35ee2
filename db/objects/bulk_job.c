/* The work on one addition of pvdb_add_many. A worker describes it and compresses its sources. The
 * calling thread then stores a batch of them in one transaction, or in a dry run only plans it. */
#include "db/objects/bulk.h"

#include "db/objects/catalogue.h"
#include "db/objects/change.h"
#include "db/objects/source_codec.h"
#include "db/reserved.h"

#include <search.h>
#include <stdlib.h>

status bulk_store_begin(bulk_store *out, pvdb *db, const pvdb_addition *additions,
                        const pvdb_bulk_options *options)
{
    *out = (bulk_store){.db = db, .additions = additions};
    TRY(RESERVED_CHECK(options));
    if (options)
        out->options = *options;
    if (!db->writable && !out->options.dry_run)
        return FAIL(STATUS_INVALID, "%s: the database was opened for reading", db->shared->path);
    pvdb_txn *txn;
    TRY(pvdb_read_begin_with(&txn, db, &out->options.work));
    const status result = settings_check_current(&txn->schema.settings);
    pvdb_txn_end(txn);
    return result;
}

static void fail_job(bulk_job *job, status result)
{
    free(job->text);
    job->result = result;
    job->text = strdup(error_message());
}

static const char *message_of(const char *text)
{
    return text ? text : "out of memory";
}

/* Sets `taken` if the name is taken, and the settings either way. No snapshot outlives the look. */
static status look_up(bool *taken, stored_settings *how, pvdb *db, const char *name,
                      const pvdb_work *work)
{
    pvdb_txn *txn;
    uint64_t id;
    TRY(pvdb_read_begin_with(&txn, db, work));
    const status result = catalogue_find_id(&id, txn, name);
    *taken = id != 0;
    *how = txn->schema.settings;
    pvdb_txn_end(txn);
    return result;
}

/* A refusal does not count yet: an earlier addition may still change the object. */
static status needs_features(bool *needed, pvdb *db, const pvdb_addition *addition,
                             const pvdb_description *identified, const pvdb_work *work)
{
    pvdb_txn *txn;
    change plan;
    TRY(pvdb_read_begin_with(&txn, db, work));
    const status result = change_plan(&plan, txn, addition->name, identified, &addition->options);
    *needed = result == STATUS_OK && change_stores_views(&plan);
    change_free(&plan);
    pvdb_txn_end(txn);
    return STATUS_OK;
}

/* Under a taken name the inputs are first only hashed, which is all that a repeated add needs. */
static status describe_addition(pvdb_description **out, pvdb *db, const pvdb_addition *addition,
                                const pvdb_work *work)
{
    stored_settings how;
    describe_request request = {&how,  addition->inputs, addition->input_count, *work,
                                false, PVDB_PURPOSE_ADD};
    TRY(look_up(&request.content_only, &how, db, addition->name, work));
    TRY(describe(out, &request));
    bool needed = false;
    if (request.content_only)
        TRY(needs_features(&needed, db, addition, *out, work));
    if (!needed)
        return STATUS_OK;
    pvdb_description_free(*out);
    request.content_only = false;
    return describe(out, &request);
}

/* Compressing is done here, so that it is done on all cores and outside the write lock. */
static status pack_sources(bulk_job *job)
{
    const pvdb_description *const from = job->description;
    if (!from->sources || from->features.view_count == 0 || !from->settings.keep_sources)
        return STATUS_OK;
    job->packed = calloc(from->manifest.source_count, sizeof *job->packed);
    if (!job->packed)
        return FAIL_MEMORY();
    reader in = {.rest = from->manifest.entries};
    while (job->packed_count < from->manifest.source_count) {
        const manifest_entry entry = manifest_next(&in);
        const uint32_t index = job->packed_count++;
        TRY(source_pack(&job->packed[index], content_key(&entry.id),
                        buffer_span(description_source(from, index))));
        job->size += job->packed[index].size;
    }
    return STATUS_OK;
}

static void free_contents(bulk_job *job)
{
    while (job->packed_count)
        buffer_free(&job->packed[--job->packed_count]);
    free(job->packed);
    pvdb_description_free(job->description);
    job->packed = NULL;
    job->description = NULL;
}

void bulk_describe(bulk_job *job, const bulk_store *store, const pvdb_work *work)
{
    status result =
        describe_addition(&job->description, store->db, &store->additions[job->index], work);
    if (result == STATUS_OK && !store->options.dry_run)
        result = pack_sources(job);
    if (result == STATUS_OK) {
        job->size += description_size(job->description);
    } else {
        fail_job(job, result);
        free_contents(job);
    }
}

typedef struct {
    pvdb_content_id content;
    const char *name;
} foreseen_object;

static int compare_contents(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(pvdb_content_id));
}

/* A dry run stores nothing, so it must itself remember what later additions would be twins of. */
static status foresee_twin(bulk_store *store, bulk_job *job)
{
    if (job->outcome.same_as || job->outcome.change > PVDB_REPLACED)
        return STATUS_OK;
    foreseen_object *const own = malloc(sizeof *own);
    if (!own)
        return FAIL_MEMORY();
    *own = (foreseen_object){manifest_content(&job->description->manifest),
                             store->additions[job->index].name};
    foreseen_object *const *const found = tsearch(own, &store->foreseen, compare_contents);
    if (found && *found == own)
        return STATUS_OK;
    free(own);
    job->outcome.same_as = found ? (*found)->name : NULL;
    return found ? STATUS_OK : FAIL_MEMORY();
}

static status store_job(bulk_store *store, bulk_job *job, pvdb_txn *txn, change *plan)
{
    const pvdb_addition *const addition = &store->additions[job->index];
    if (store->precondition)
        TRY(store->precondition(store->options.work.context, txn, job->index));
    TRY(change_plan(plan, txn, addition->name, job->description, &addition->options));
    if (change_stores_views(plan) && job->description->features.view_count == 0) {
        /* The object has changed since a worker found no need to describe the inputs. */
        pvdb_description_free(job->description);
        change_free(plan);
        TRY(describe(&job->description,
                     &(describe_request){&txn->schema.settings,
                                         addition->inputs,
                                         addition->input_count,
                                         {.threads = store->options.work.threads},
                                         false,
                                         PVDB_PURPOSE_ADD}));
        TRY(change_plan(plan, txn, addition->name, job->description, &addition->options));
    }
    plan->packed = job->packed;
    TRY(change_foresee(&job->outcome, txn, plan));
    if (job->outcome.same_as && !(job->outcome.same_as = job->text = strdup(job->outcome.same_as)))
        return FAIL_MEMORY();
    return store->options.dry_run ? foresee_twin(store, job) : change_apply(txn, plan);
}

static void report(bulk_store *store, bulk_job *job)
{
    const pvdb_bulk_options *const options = &store->options;
    const bool failed = job->result != STATUS_OK;
    if (options->report)
        options->report(options->work.context, job->index, failed ? NULL : &job->outcome,
                        job->result, failed ? message_of(job->text) : NULL);
    if (failed && store->first_failure == STATUS_OK) {
        store->first_failure = job->result;
        store->first_message = job->text;
        job->text = NULL;
    }
}

status bulk_store_batch(bulk_store *store, bulk_job *jobs, size_t count, const pvdb_work *waiting)
{
    pvdb_txn *txn;
    TRY(txn_begin(&txn, store->db, store->options.dry_run ? 0 : TXN_WRITE, waiting));
    for (bulk_job *job = jobs; job < jobs + count; job++) {
        if (job->result != STATUS_OK)
            continue;
        change plan = {0};
        const status result = store_job(store, job, txn, &plan);
        change_free(&plan);
        free_contents(job);
        if (txn->failure != STATUS_OK) {
            pvdb_txn_end(txn);
            return result;
        }
        if (result != STATUS_OK)
            fail_job(job, result);
    }
    TRY(pvdb_txn_commit(txn));
    for (bulk_job *job = jobs; job < jobs + count; job++)
        report(store, job);
    return STATUS_OK;
}

status bulk_store_end(bulk_store *store, status result)
{
    if (result == STATUS_OK && store->first_failure != STATUS_OK)
        result = FAIL(store->first_failure, "%s", message_of(store->first_message));
    tdestroy(store->foreseen, free);
    free(store->first_message);
    return result;
}

void bulk_job_free(bulk_job *job)
{
    free_contents(job);
    free(job->text);
    job->text = NULL;
}
