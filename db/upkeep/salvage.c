/* Telling which object a damaged record belonged to, so that a check or a reindex can name it. The
 * name comes from the record itself if the table `names` confirms it, and else from that table. */
#include "db/upkeep/salvage.h"

#include "db/objects/catalogue.h"
#include "db/storage/table.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    span id;
    char *name;
} name_search;

static status match_id(void *context, span key, span value)
{
    const name_search *const wanted = context;
    if (!span_equal(value, wanted->id))
        return STATUS_OK;
    snprintf(wanted->name, SALVAGED_NAME_SIZE, "%.*s", (int)key.size, key.data);
    return TABLE_STOP;
}

status salvage_record(record *out, char space[SALVAGED_NAME_SIZE], const pvdb_txn *txn, span key,
                      span value)
{
    const uint64_t id = reader_u64(&(reader){.rest = key});
    if (record_read(out, id, value) == STATUS_OK && key.size == sizeof id &&
        table_verify(txn, TABLE_OBJECTS, key, value) == STATUS_OK)
        return manifest_check(&out->manifest);
    /* The damage has usually spared the name, which saves a walk over all of them. */
    uint64_t named;
    if (catalogue_find_id(&named, txn, out->name) != STATUS_OK || named != id) {
        *space = '\0';
        table_walk_unverified(txn, TABLE_NAMES, match_id, &(name_search){key, space});
        out->name = *space ? space : NULL;
    }
    return out->name
               ? FAIL(STATUS_DAMAGED, "its record is damaged")
               : FAIL(STATUS_DAMAGED, "the record of object number %" PRIu64 " is damaged", id);
}
