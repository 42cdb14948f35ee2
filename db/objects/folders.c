/* The table `folders`. Its key is the content id of the path, which may be too long for a key. */
#include "db/objects/folders.h"

#include "db/objects/manifest.h"
#include "db/storage/table.h"

static pvdb_content_id id_of(const char *folder)
{
    return content_id_of((span){(const uint8_t *)folder, strlen(folder)});
}

status folder_state_get(span *out, const pvdb_txn *txn, const char *folder)
{
    const pvdb_content_id id = id_of(folder);
    return table_get(out, txn, TABLE_FOLDERS, content_key(&id));
}

status folder_state_put(pvdb_txn *txn, const char *folder, span state)
{
    const pvdb_content_id id = id_of(folder);
    TRY(txn_check_writable(txn));
    return txn_note(txn, state.size ? table_put(txn, TABLE_FOLDERS, content_key(&id), state)
                                    : table_delete(txn, TABLE_FOLDERS, content_key(&id)));
}
