/* One change to an object, as bytes: the form in which it waits for its transaction to commit, and
 * in which a proxy sends it to a shard. Changes follow each other with nothing between them:
 *
 *     action, mode, view, name, new name, label, metadata, the tags' count, the tags,
 *     the description's size, the description
 *
 * Numbers and texts have the encodings of PostgreSQL's protocol. A text that may be NULL follows a
 * byte that says whether it is there, and tags that are NULL have the count -1. */
#include "bindings/postgres/extension.h"

/* Each is also the name of the SQL function whose grant allows it. */
static const char *const action_words[] = {[ACTION_ADD] = "add",
                                           [ACTION_REMOVE] = "remove",
                                           [ACTION_UPDATE] = "update",
                                           [ACTION_RENAME] = "rename",
                                           [ACTION_REMOVE_VIEW] = "remove_view"};

void change_pack(StringInfo out, const change *self)
{
    const pvdb_attributes *const attributes = &self->options.attributes;
    pq_sendbyte(out, (uint8_t)self->action);
    pq_sendbyte(out, (uint8_t)self->options.mode);
    pq_sendint32(out, self->view);
    wire_put_text(out, self->name);
    wire_put_optional(out, self->new_name);
    wire_put_optional(out, attributes->label);
    wire_put_optional(out, attributes->metadata);
    pq_sendint32(out, attributes->tags ? (uint32_t)attributes->tag_count : UINT32_MAX);
    for (size_t index = 0; attributes->tags && index < attributes->tag_count; index++)
        wire_put_text(out, attributes->tags[index]);
    pq_sendint32(out, (uint32_t)self->description.size);
    if (self->description.size)
        pq_sendbytes(out, (const char *)self->description.data, (int)self->description.size);
}

static void read_tags(pvdb_attributes *out, StringInfo in)
{
    const uint32_t count = pq_getmsgint(in, 4);
    if (count == UINT32_MAX)
        return;
    const char **const tags = palloc(count * sizeof *tags);
    for (uint32_t index = 0; index < count; index++)
        tags[index] = pq_getmsgrawstring(in);
    out->tags = tags;
    out->tag_count = count;
}

change change_unpack(StringInfo in)
{
    change self = {.action = (change_action)pq_getmsgbyte(in)};
    self.options.mode = (pvdb_add_mode)pq_getmsgbyte(in);
    self.view = pq_getmsgint(in, 4);
    self.name = pq_getmsgrawstring(in);
    self.new_name = wire_get_optional(in);
    self.options.attributes.label = wire_get_optional(in);
    self.options.attributes.metadata = wire_get_optional(in);
    read_tags(&self.options.attributes, in);
    const int size = (int)pq_getmsgint(in, 4);
    self.description = (pvdb_bytes){(const uint8_t *)pq_getmsgbytes(in, size), (size_t)size};
    if (self.action >= lengthof(action_words) || (self.action == ACTION_RENAME && !self.new_name))
        ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION), errmsg("the bytes are no change"));
    return self;
}

void change_require_grant(const change *self)
{
    const char *const word = action_words[self->action];
    const Datum function =
        DirectFunctionCall1(regprocin, CStringGetDatum(psprintf("pivotdb.%s", word)));
    if (!DatumGetBool(DirectFunctionCall2(has_function_privilege_id, function,
                                          CStringGetTextDatum("EXECUTE"))))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("permission denied for function %s", word));
}

static int32_t apply_addition(pvdb_txn *txn, const change *self)
{
    pvdb_description *description;
    pvdb_outcome outcome;
    require(pvdb_description_decode(&description, self->description));
    const pvdb_status status =
        pvdb_object_add(&outcome, txn, self->name, description, &self->options);
    pvdb_description_free(description);
    require(status);
    return (int32_t)outcome.change;
}

int32_t change_apply(pvdb_txn *txn, const change *self)
{
    pvdb_status status;
    switch (self->action) {
    case ACTION_ADD:
        return apply_addition(txn, self);
    case ACTION_REMOVE:
        status = pvdb_object_remove(txn, self->name);
        if (status == PVDB_NOT_FOUND)
            return OUTCOME_ABSENT;
        break;
    case ACTION_UPDATE:
        status = pvdb_object_update(txn, self->name, &self->options.attributes);
        break;
    case ACTION_RENAME:
        status = pvdb_object_rename(txn, self->name, self->new_name);
        break;
    default:
        status = pvdb_object_remove_view(txn, self->name, self->view);
    }
    require(status);
    return PVDB_UPDATED;
}
