/* The changes that the current transaction has made and not yet committed, in order. A rollback to
 * a savepoint cuts the list short. Past maintenance_work_mem, their bytes go to a temporary file.
 */
#include "bindings/postgres/extension.h"

#include <access/xact.h>
#include <miscadmin.h>
#include <storage/fd.h>
#include <utils/hsearch.h>
#include <utils/memutils.h>
#include <utils/wait_event.h>

typedef struct {
    SubTransactionId subtransaction;
    int32_t hash; /* of the object's name */
    int32_t size;
    char *bytes;  /* or NULL if they are in the file */
    off_t offset; /* in the file */
} entry;

/* No change before `first` concerns a name with this hash. */
typedef struct {
    int32_t hash;
    size_t first;
    bool renamed; /* so changes under other names may concern it too */
} name_entry;

static struct {
    MemoryContext memory;
    entry *entries;
    size_t count, capacity, bytes_in_memory;
    HTAB *names;
    File file; /* 0 until it is needed */
    off_t file_size;
} list;

size_t pending_count(void)
{
    return list.count;
}

static void reserve_entry(void)
{
    if (!list.names) {
        list.memory =
            AllocSetContextCreate(TopTransactionContext, "pivotdb changes", ALLOCSET_DEFAULT_SIZES);
        HASHCTL shape = {
            .keysize = sizeof(int32_t), .entrysize = sizeof(name_entry), .hcxt = list.memory};
        list.names =
            hash_create("pivotdb names", 16, &shape, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    }
    if (list.count < list.capacity)
        return;
    const size_t capacity = 2 * list.capacity + 16, size = capacity * sizeof(entry);
    list.entries =
        list.entries ? repalloc_huge(list.entries, size) : MemoryContextAlloc(list.memory, size);
    list.capacity = capacity;
}

static int32_t note_name(const char *name, bool renamed)
{
    const int32_t hash = name_hash(name);
    bool known;
    name_entry *const note = hash_search(list.names, &hash, HASH_ENTER, &known);
    note->first = known ? Min(note->first, list.count) : list.count;
    note->renamed = renamed || (known && note->renamed);
    return hash;
}

static void refuse_file(void)
{
    errno = errno ? errno : ENOSPC;
    const char *const cause = strerror(errno);
    ereport(ERROR, errcode_for_file_access(),
            errmsg("cannot keep the transaction's changes in a temporary file: %s", cause));
}

static void store_bytes(entry *out, char *bytes)
{
    const size_t size = (size_t)out->size;
    if (list.bytes_in_memory + size <= (size_t)maintenance_work_mem * 1024) {
        out->bytes = memcpy(MemoryContextAlloc(list.memory, size), bytes, size);
        list.bytes_in_memory += size;
        return;
    }
    if (!list.file)
        list.file = OpenTemporaryFile(true);
    errno = 0;
    if (FileWrite(list.file, bytes, out->size, list.file_size, WAIT_EVENT_BUFFILE_WRITE) !=
        out->size)
        refuse_file();
    out->offset = list.file_size;
    list.file_size += out->size;
}

void pending_append(const change *given)
{
    StringInfoData packed;
    initStringInfo(&packed);
    change_pack(&packed, given);
    reserve_entry();
    entry fresh = {GetCurrentSubTransactionId(), note_name(given->name, given->new_name != NULL),
                   .size = packed.len};
    if (given->new_name)
        note_name(given->new_name, true);
    store_bytes(&fresh, packed.data);
    list.entries[list.count++] = fresh;
    pfree(packed.data);
}

bool pending_roll_back(SubTransactionId subtransaction)
{
    const size_t before = list.count;
    while (list.count && list.entries[list.count - 1].subtransaction >= subtransaction) {
        const entry *const last = &list.entries[--list.count];
        if (!last->bytes)
            continue;
        list.bytes_in_memory -= (size_t)last->size;
        pfree(last->bytes);
    }
    return list.count < before;
}

/* The memory goes with the transaction's. */
void pending_forget(void)
{
    const File file = list.file;
    memset(&list, 0, sizeof list);
    if (file)
        FileClose(file);
}

static const name_entry *find_name(const char *name)
{
    const int32_t hash = name_hash(name);
    return list.names ? hash_search(list.names, &hash, HASH_FIND, NULL) : NULL;
}

pending_cursor pending_about(const char *name, const char *other_name)
{
    if (!name || (other_name && find_name(other_name)))
        return (pending_cursor){0};
    const name_entry *const note = find_name(name);
    if (!note)
        return (pending_cursor){.next = list.count};
    return note->renamed ? (pending_cursor){0}
                         : (pending_cursor){note->first, note->hash, INT32_MAX};
}

pending_cursor pending_of_shard(int32_t number, int32_t count)
{
    return (pending_cursor){0, number, count - 1};
}

bool pending_remains(pending_cursor *cursor)
{
    while (cursor->next < list.count &&
           (list.entries[cursor->next].hash & cursor->mask) != cursor->hash)
        cursor->next++;
    return cursor->next < list.count;
}

bool pending_next(pending_cursor *cursor, StringInfo out)
{
    if (!pending_remains(cursor))
        return false;
    CHECK_FOR_INTERRUPTS();
    const entry *const one = &list.entries[cursor->next++];
    enlargeStringInfo(out, one->size);
    char *const end = out->data + out->len;
    if (one->bytes)
        memcpy(end, one->bytes, (size_t)one->size);
    else if (FileRead(list.file, end, one->size, one->offset, WAIT_EVENT_BUFFILE_READ) != one->size)
        refuse_file();
    out->len += one->size;
    out->data[out->len] = '\0';
    return true;
}
