/* pivotdb calibrate: measures the scales of a database's distances, or copies another's. */
#include "cli/command.h"
#include "cli/output/table.h"

#include <inttypes.h>

typedef struct {
    const char *from;
} calibrate_values;

static const option rows[] = {
    {"from", VALUE_PATH, offsetof(calibrate_values, from), "OTHER",
     .help = "take the scales of this database, so that the two give distances that compare"},
};
static const option_group options = OPTION_GROUP("Options", rows);

static pvdb_status copy_scales(pvdb_txn *to, const char *path)
{
    pvdb *other;
    pvdb_txn *txn = NULL;
    pvdb_info *info = NULL;
    pvdb_status status = pvdb_open(&other, path, PVDB_OPEN_READ, NULL);
    if (status == PVDB_OK)
        status = pvdb_read_begin(&txn, other);
    if (status == PVDB_OK)
        status = pvdb_info_get(&info, txn);
    if (status == PVDB_OK)
        status = pvdb_scales_set(to, info->descriptors, info->descriptor_count);
    pvdb_info_free(info);
    pvdb_txn_end(txn);
    pvdb_close(other);
    return status;
}

static void print_scales(const pvdb_info *info, bool json)
{
    table scales = {0};
    if (!json) {
        table_column(&scales, ALIGN_LEFT, "descriptor");
        table_column(&scales, ALIGN_RIGHT, "mean");
        table_column(&scales, ALIGN_RIGHT, "scale");
    }
    for (size_t index = 0; index < info->descriptor_count; index++) {
        const pvdb_descriptor_info *const one = &info->descriptors[index];
        for (uint32_t level = 0; level < one->scale_count; level++) {
            const char *const name = one->scale_count > 1
                                         ? scratch_format("%s.%" PRIu32, one->name, level + 1)
                                         : one->name;
            if (json) {
                print_json(json_pack("{ss sf sf}", "descriptor", name, "mean", one->means[level],
                                     "scale", one->scales[level]));
                continue;
            }
            table_cell(&scales, "%s", name);
            table_cell(&scales, "%s",
                       one->means[level] > 0 ? scratch_format("%.5g", one->means[level]) : "-");
            table_cell(&scales, "%.5g", one->scales[level]);
        }
    }
    if (!json)
        table_end(&scales);
}

static exit_status run(invocation *call, void *values)
{
    const char *const from = ((const calibrate_values *)values)->from;
    REQUIRE(call_write(call));
    const pvdb_work work = call_work(call, "Calibrating", NULL);
    /* Too small a collection is a failure, not wrong usage. */
    if (check(from ? copy_scales(call->txn, from) : pvdb_calibrate(call->txn, &work)) != EXIT_DONE)
        return EXIT_FAILED;
    pvdb_info *info;
    REQUIRE(check(pvdb_info_get(&info, call->txn)));
    const exit_status result = call_commit(call);
    if (result == EXIT_DONE)
        print_scales(info, call->json);
    pvdb_info_free(info);
    return result;
}

const command calibrate_command = {
    .name = "calibrate",
    .summary = "Scale each descriptor's distance by its deviation in the collection",
    .details = "Descriptors of equal weight then count equally. A descriptor with nothing to "
               "measure keeps its scale.\n"
               "Distances and radii from before and after do not compare.\n",
    .example = "calibrate shard-2.db --from shard-1.db",
    .groups = {{&options, 0}},
    .values_size = sizeof(calibrate_values),
    .run = run,
};
