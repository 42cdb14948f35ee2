/* Cutting searches into tasks, each a range of blocks for a group of queries, and running them on
 * threads. The ranges of one query share its ranking, and so its radius.
 *
 * A query's time goes into waiting for memory. Queries that know their radius beforehand need no
 * order among the blocks, so all of them go through one short range while it is in the cache. */
#include "index/search.h"

#include "base/parallel.h"
#include "index/stages.h"

#include <stdlib.h>

enum {
    MAX_GROUP = 8,
    /* Blocks in one task: few enough for a query's bounds to stay in the cache. */
    TASK_BLOCKS = 2048,
    /* The blocks that repay starting a thread, when bounds settle most objects and when not. */
    THREAD_BLOCKS = 128,
    THREAD_BLOCKS_UNPRUNED = 2,
    /* Blocks in one task of a scan: few enough for its progress to show. */
    SCAN_BLOCKS = 64,
    /* Blocks in one task of a query that knows its radius, and so reads its bounds only once. */
    SEEDED_BLOCKS = 128,
    /* Blocks that stay in the cache from one group of a batch to the next. */
    SHARED_BLOCKS = 16
};

typedef struct {
    search *const *searches;
    size_t search_count, group_size, group_count, range_count;
    bool shares_blocks; /* each range is short, and all groups take it in turn */
    const collection *objects;
    search_work *work;
    stages_memory *memories; /* one for each thread */
} schedule;

static size_t divide_up(size_t total, size_t part)
{
    return (total + part - 1) / part;
}

static bool has_summaries(const query *asked)
{
    bool all = asked->use_sketches && !asked->scan;
    for (uint32_t index = asked->distance.view_terms; index < asked->distance.count; index++)
        all &= asked->distance.terms[index].type->shape->summary_words > 0;
    return all;
}

static bool knows_radii(const schedule *plan)
{
    size_t known = 0;
    for (size_t index = 0; index < plan->search_count; index++)
        known += plan->searches[index]->knows_radius;
    return 2 * known > plan->search_count;
}

/* Returns the number of threads to use. */
static uint32_t divide(schedule *plan)
{
    const query *const asked = &plan->searches[0]->asked;
    const size_t blocks = plan->objects->block_count;
    const size_t worth = has_summaries(asked) ? THREAD_BLOCKS : THREAD_BLOCKS_UNPRUNED;
    const size_t useful = MAX(plan->search_count * blocks / worth, plan->search_count / MAX_GROUP);
    const size_t threads = useful > 1 ? MIN(useful, parallel_threads(plan->work->threads)) : 1;
    plan->group_size = MIN(divide_up(plan->search_count, threads), MAX_GROUP);
    const size_t groups = plan->group_count = divide_up(plan->search_count, plan->group_size);
    plan->shares_blocks = groups > 1 && knows_radii(plan);
    const size_t most = asked->scan           ? SCAN_BLOCKS
                        : plan->shares_blocks ? SHARED_BLOCKS
                        : knows_radii(plan)   ? SEEDED_BLOCKS
                                              : TASK_BLOCKS;
    const size_t needed = divide_up(blocks, most);
    plan->range_count = MIN(ROUND_UP(needed, divide_up(threads, groups)), blocks);
    return (uint32_t)threads;
}

static status run_task(void *context, size_t task, uint32_t worker)
{
    const schedule *const plan = context;
    cancellation cancel = {plan->work, worker, task, plan->group_count * plan->range_count, 0};
    TRY(cancellation_check(&cancel));
    const size_t first_search = task % plan->group_count * plan->group_size;
    const size_t index = task / plan->group_count;
    const size_t first_block = plan->objects->block_count * index / plan->range_count;
    collection range = *plan->objects;
    range.blocks += first_block;
    range.block_count = range.block_count * (index + 1) / plan->range_count - first_block;
    return stages_search(plan->searches + first_search,
                         MIN(plan->group_size, plan->search_count - first_search), &range,
                         &plan->memories[worker], &cancel);
}

status search_run(search *const *searches, size_t count, const collection *objects,
                  search_work *work)
{
    if (count == 0 || objects->block_count == 0)
        return STATUS_OK;
    schedule plan = {.searches = searches, .search_count = count, .objects = objects, .work = work};
    const uint32_t threads = divide(&plan);
    for (size_t index = 0; plan.shares_blocks && index < count; index++)
        TRY(query_screen(&searches[index]->asked));
    plan.memories = calloc(threads, sizeof *plan.memories);
    if (!plan.memories)
        return FAIL_MEMORY();
    const status result =
        parallel_for(plan.group_count * plan.range_count, threads, run_task, &plan);
    for (uint32_t worker = 0; worker < threads; worker++)
        stages_memory_free(&plan.memories[worker]);
    free(plan.memories);
    return result;
}
