/* Choosing the space whose cells serve a search, and visiting them for each query. */
#include "db/cells/cell_search.h"

#include "db/cells/cell_table.h"
#include "db/filter/filter.h"
#include "db/storage/block_table.h"
#include "db/work.h"
#include "index/cells/range.h"

#include <stdlib.h>

/* From these sizes on, exact searches gain by learning their radii from the cells. */
enum { SEEDED_OBJECTS = 300000, SEEDED_BATCH = 16, BATCH_SEEDED_OBJECTS = 10000 };

/* From this size on, a search within a radius tries the cells. */
enum { RANGE_OBJECTS = 5000 };

typedef struct {
    search **searches;
    size_t count;
    bool *answered;
    const cell_space *spaces; /* all of the database */
    stored_cells stored[2];
    buffer sheets[2];
    cell_index cells;
    collection objects;
    search_work work;
    bool within_radius;
} cell_job;

/* Sets the layouts of the kinds that are searched, and tells whether the space has all of them. */
static bool cover_kinds(cell_index *out, pvdb_txn *txn, pvdb_kind wanted, const metric *distance)
{
    static const pvdb_kind kinds[] = {PVDB_KIND_PHOTO, PVDB_KIND_MESH, PVDB_KIND_VECTORS};
    bool covered = true;
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        const feature_layout *const layout = schema_layout(&txn->schema, kinds[index]);
        const bool present = *totals_of_kind(&txn->totals, kinds[index]) > 0;
        const bool searched = (wanted == PVDB_KIND_ANY || wanted == kinds[index]) &&
                              !(distance->members & ~(layout->views | layout->shapes));
        const bool held = space_holds(&out->space, layout);
        out->layouts[cell_tag(0, kinds[index]) >> TAG_LAYOUT_SHIFT] = searched ? layout : NULL;
        out->selective |= present && held && !searched;
        out->object_count += held ? *totals_of_kind(&txn->totals, kinds[index]) : 0;
        covered &= !present || held || !searched;
    }
    return covered;
}

/* The space with the most weight among those that have every object which is searched. */
static bool choose_space(cell_index *out, cell_space spaces[MAX_SPACES], pvdb_txn *txn,
                         pvdb_kind kind, const metric *distance)
{
    const uint32_t count = spaces_list(spaces, &txn->schema.meshes);
    double best = 0;
    for (uint32_t index = 0; index < count; index++) {
        cell_index trial = {.space = spaces[index]};
        const double weight = space_weight(&trial.space, distance);
        if (weight > best && cover_kinds(&trial, txn, kind, distance)) {
            best = weight;
            *out = trial;
        }
    }
    return best > 0;
}

static space_role second_role(const query *asked)
{
    return asked->measure == MEASURE_HAUSDORFF ? ROLE_WHOLE : ROLE_GROUPS;
}

/* Where no object has two views, the spaces of the other roles are empty. */
static status open_cells(cell_job *job, const pvdb_txn *txn)
{
    cell_index *const cells = &job->cells;
    const bool both =
        cells->space.family == SPACE_VECTOR && txn->totals.views > totals_objects(&txn->totals);
    for (size_t index = 0; index < (both ? 2 : 1); index++) {
        stored_cells *const stored = &job->stored[index];
        const space_role role = index ? second_role(&job->searches[0]->asked) : ROLE_PLAIN;
        *stored = (stored_cells){.txn = txn, .space = job->spaces[cells->space.index + role]};
        TRY(cell_table_open(stored, &job->sheets[index]));
        cells->lists[index] =
            (cell_list){&stored->space, cell_table_store(stored), stored->cell_count,
                        (const span *)job->sheets[index].data};
        cells->point_count += stored->point_count;
        cells->cell_count += stored->cell_count;
    }
    return STATUS_OK;
}

/* Residual codes are half as long as the blocks' codes, but leave more objects to be looked up,
 * which is quick only through a directory. A batch shares its reading of the blocks. */
static bool cells_beat_blocks(const cell_job *job)
{
    return job->cells.space.family == SPACE_VECTOR && job->count == 1 &&
           directory_set_is_busy(job->stored->txn->base.directories);
}

/* The queries of a batch may weigh and measure differently. Those unlike the first are searched
 * exactly. */
static status visit_task(void *context, size_t index, uint32_t worker)
{
    cell_job *const job = context;
    search *const run = job->searches[index];
    const query *const first = &job->searches[0]->asked;
    if (run->asked.distance.members != first->distance.members ||
        second_role(&run->asked) != second_role(first))
        return STATUS_OK;
    cancellation cancel = {&job->work, worker, index, job->count, 0};
    bool *const answered = &job->answered[index];
    if (!job->within_radius)
        TRY(cells_visit(answered, run, &job->cells, &job->objects, &cancel));
    const bool ranged = job->within_radius || (run->knows_radius && cells_beat_blocks(job));
    if (!ranged || !range_serves(&run->asked, &job->cells))
        return STATUS_OK;
    const bool alone = job->count == 1 && !job->stored->txn->writing;
    return range_search(answered, run, &job->cells, &job->objects, &cancel,
                        alone ? job->work.threads : 1);
}

static status visit_all(cell_job *job, id_set *passing, pvdb_txn *txn,
                        const pvdb_query_options *options)
{
    cell_index *const cells = &job->cells;
    TRY(cell_table_flush(txn));
    TRY(block_table_flush(txn));
    TRY(open_cells(job, txn));
    if (cells->cell_count == 0)
        return STATUS_OK;
    TRY(filter_select(passing, txn, options));
    job->objects.passing = (span){passing->bits, passing->size};
    cells->selective |= passing->bits != NULL;
    const bool alone = job->count == 1 || txn->writing;
    return parallel_for(job->count, alone ? 1 : work_threads(&options->work), visit_task, job);
}

/* How many objects lie within a radius is unknown, so no share of them can be promised, and such a
 * search is exact. */
static bool are_wanted(const search *first, size_t count, uint64_t objects,
                       const pvdb_query_options *options)
{
    if (options->pruning || first->asked.scan)
        return false;
    if (options->has_radius)
        return objects >= RANGE_OBJECTS;
    if (first->recall > 0)
        return true;
    /* A filter would be evaluated twice, which only a batch repays. */
    const bool filtered =
        options->where || options->label || options->tag_count || options->labelled_only;
    return count >= SEEDED_BATCH ? objects >= BATCH_SEEDED_OBJECTS
                                 : objects >= SEEDED_OBJECTS && !filtered;
}

status cells_search(search **searches, size_t *count, pvdb_txn *txn, pvdb_kind kind,
                    const collection *objects, const pvdb_query_options *options)
{
    const pvdb_work *const work = &options->work;
    cell_space spaces[MAX_SPACES];
    cell_job job = {.searches = searches,
                    .spaces = spaces,
                    .count = *count,
                    .objects = *objects,
                    .work = {work->threads, work->progress, work->context, false},
                    .within_radius = options->has_radius};
    const query *const first = &searches[0]->asked;
    if (!are_wanted(searches[0], *count, totals_objects(&txn->totals), options) ||
        !choose_space(&job.cells, spaces, txn, kind, &first->distance))
        return STATUS_OK;
    job.cells.mean_views = (double)txn->totals.views / (double)MAX(totals_objects(&txn->totals), 1);
    if (job.within_radius && !range_serves(first, &job.cells))
        return STATUS_OK;
    if (!(job.answered = calloc(job.count, sizeof *job.answered)))
        return FAIL_MEMORY();
    id_set passing = {0};
    const status result = visit_all(&job, &passing, txn, options);
    *count = 0;
    for (size_t index = 0; index < job.count; index++)
        if (!job.answered[index])
            searches[(*count)++] = searches[index];
    id_set_free(&passing);
    buffer_free(&job.sheets[0]);
    buffer_free(&job.sheets[1]);
    free(job.answered);
    return result;
}
