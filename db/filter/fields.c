/* From a record to entries: the built-in fields, and a walk over the metadata.
 *
 * The metadata was checked when it was stored. It is walked in place, not parsed into a tree, which
 * would round large integers and take many times the memory. */
#include "db/filter/fields.h"

#include "db/filter/dimensions.h"

#include <jansson.h>
#include <stdio.h>

/* What one object may put into an open set. */
enum { MAX_OBJECT_FIELDS = 128, MAX_FIELD_BYTES = 1024, MAX_OBJECT_BYTES = 8192 };

enum { MAX_DEPTH = 2048, NO_FIELD = MAX_FIELDS };

const char *const built_in_fields[] = {"name",   FIELD_LABEL, FIELD_TAG, "kind", "views",
                                       "length", "width",     "height",  NULL};

/* The slot that holds the name, or the empty one where it belongs. */
static uint16_t *find_slot(field_set *self, span name)
{
    for (uint32_t at = key_hash(name);; at++) {
        uint16_t *const slot = &self->slots[at % COUNT_OF(self->slots)];
        if (!*slot || span_equal(name, text_span(field_set_at(self, *slot - 1U)->name)))
            return slot;
    }
}

status field_set_add(uint32_t *place, field_set *self, span name)
{
    *place = NO_FIELD;
    if (name.size > MAX_FIELD_NAME || memchr(name.data, 0, name.size))
        return STATUS_OK;
    uint16_t *const slot = find_slot(self, name);
    if (!*slot && field_set_count(self) < MAX_FIELDS) {
        field added = {0};
        memcpy(added.name, name.data, name.size);
        buffer_put(&self->fields, &added, sizeof added);
        TRY(buffer_status(&self->fields));
        *slot = (uint16_t)field_set_count(self);
        self->has_metadata |= field_is_metadata(added.name);
    }
    *place = *slot ? *slot - 1U : NO_FIELD;
    return STATUS_OK;
}

status field_set_open(field_set *out)
{
    uint32_t place;
    *out = (field_set){.open = true};
    for (const char *const *name = built_in_fields; *name; name++)
        TRY(field_set_add(&place, out, text_span(*name)));
    return field_set_add(&place, out, text_span(FIELD_INCOMPLETE));
}

void field_set_clear(field_set *self)
{
    for (uint32_t place = 0; place < field_set_count(self); place++)
        field_set_at(self, place)->entries.size = 0;
    self->bytes = 0;
}

void field_set_free(field_set *self)
{
    for (uint32_t place = 0; place < field_set_count(self); place++)
        buffer_free(&field_set_at(self, place)->entries);
    buffer_free(&self->fields);
    buffer_free(&self->folded);
}

/* One object on its way into a set. */
typedef struct {
    field_set *set;
    uint16_t row;
    uint32_t field_count;
    size_t first_byte; /* the set's size before it */
    bool incomplete;
    status failure;
    const char *next; /* in the metadata */
    uint8_t path[MAX_FIELD_NAME];
} collector;

/* The place of the field that takes the object's values under this name, or NO_FIELD. */
static uint32_t enter_field(collector *self, span name)
{
    field_set *const set = self->set;
    const uint16_t slot = *find_slot(set, name);
    uint32_t place = slot ? slot - 1U : NO_FIELD;
    if (slot && field_set_at(set, place)->object == set->objects)
        return place;
    if (set->open && self->field_count == MAX_OBJECT_FIELDS)
        place = NO_FIELD;
    else if (set->open && !slot && self->failure == STATUS_OK)
        self->failure = field_set_add(&place, set, name);
    if (place == NO_FIELD) {
        self->incomplete |= set->open;
        return NO_FIELD;
    }
    field *const entered = field_set_at(set, place);
    entered->object = set->objects;
    entered->object_start = entered->entries.size;
    entered->omitted = false;
    self->field_count++;
    return place;
}

static bool takes_values(const collector *self, uint32_t place)
{
    return place != NO_FIELD && !field_set_at(self->set, place)->omitted;
}

/* A field holds all of an object's values, or only a mark that they were omitted. */
static void put_key(collector *self, uint32_t place, key_class class_byte, span payload)
{
    if (!takes_values(self, place))
        return;
    field_set *const set = self->set;
    field *const into = field_set_at(set, place);
    const size_t held = into->entries.size - into->object_start;
    const size_t size = ENTRY_OVERHEAD + payload.size;
    if (set->open && (held + size > MAX_FIELD_BYTES ||
                      set->bytes - self->first_byte + size > MAX_OBJECT_BYTES)) {
        into->entries.size -= held;
        set->bytes -= held;
        into->omitted = true;
        class_byte = KEY_OMITTED;
        payload = (span){0};
    }
    column_entry_put(&into->entries, self->row, class_byte, payload);
    set->bytes += ENTRY_OVERHEAD + payload.size;
    if (into->entries.failed)
        self->failure = FAIL_MEMORY();
}

static void put_text(collector *self, uint32_t place, span text)
{
    if (!takes_values(self, place))
        return;
    const bool ascii = text_is_ascii(text);
    put_key(self, place, ascii ? KEY_ASCII : KEY_UNICODE, text);
    number_payload number;
    if (ascii && number_from_text(&number, text))
        put_key(self, place, KEY_NUMERAL, number_span(&number));
    if (ascii || !takes_values(self, place))
        return;
    buffer *const folded = &self->set->folded;
    folded->size = 0;
    text_fold(folded, text);
    if (folded->failed)
        self->failure = FAIL_MEMORY();
    else
        put_key(self, place, KEY_FOLDED, buffer_span(folded));
}

static void put_number(collector *self, uint32_t place, span spelling)
{
    number_payload number;
    if (takes_values(self, place) && number_from_text(&number, spelling)) {
        put_key(self, place, KEY_NUMBER, number_span(&number));
        put_key(self, place, KEY_FOLDED, spelling);
    }
}

/* Takes the JSON string that starts at `next`. If it has escapes and is `wanted`, the text is that
 * of *decoded, which the caller releases. */
static span take_string(collector *self, json_t **decoded, bool wanted)
{
    const char *const first = self->next + 1, *end = first;
    bool escaped = false;
    while (*(end += strcspn(end, "\"\\")) == '\\') {
        escaped = true;
        end += end[1] ? 2 : 1;
    }
    self->next = end + (*end == '"');
    *decoded = NULL;
    if (!escaped || !wanted)
        return (span){(const uint8_t *)first, (size_t)(end - first)};
    json_error_t fault = {0};
    *decoded = json_loadb(first - 1, (size_t)(self->next - first) + 1,
                          JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (*decoded)
        return (span){(const uint8_t *)json_string_value(*decoded), json_string_length(*decoded)};
    if (!*fault.text || json_error_code(&fault) == json_error_out_of_memory)
        self->failure = FAIL_MEMORY();
    return text_span("");
}

/* Passes over spaces and separators, and gives the byte after them. */
static char peek(collector *self)
{
    while (*self->next && ((uint8_t)*self->next <= ' ' || *self->next == ',' || *self->next == ':'))
        self->next++;
    return *self->next;
}

static void walk_value(collector *self, uint32_t place, size_t path_size, uint32_t depth);

/* A path that is too long for a field has a size above MAX_FIELD_NAME, and no bytes. */
/* NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH */
static void walk_member(collector *self, size_t path_size, uint32_t depth)
{
    json_t *decoded;
    const span key = take_string(self, &decoded, true);
    const size_t size = path_size + 1 + key.size;
    uint32_t place = NO_FIELD;
    if (size <= MAX_FIELD_NAME) {
        self->path[path_size] = '.';
        memcpy(self->path + path_size + 1, key.data, key.size);
        place = enter_field(self, (span){self->path, size});
    }
    json_decref(decoded);
    walk_value(self, place, size, depth);
}

/* NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH */
static void walk_value(collector *self, uint32_t place, size_t path_size, uint32_t depth)
{
    const char first = peek(self);
    if (first == '"') {
        json_t *decoded;
        put_text(self, place, take_string(self, &decoded, takes_values(self, place)));
        json_decref(decoded);
    } else if ((first == '{' || first == '[') && depth < MAX_DEPTH) {
        put_key(self, place, KEY_NESTED, (span){0});
        self->next++;
        for (char next; (next = peek(self)) && next != '}' && next != ']';) {
            if (first == '{')
                walk_member(self, path_size, depth + 1);
            else
                walk_value(self, place, path_size, depth + 1);
        }
        self->next += *self->next != 0;
    } else if (first) {
        const span word = {(const uint8_t *)self->next, 1 + strcspn(self->next + 1, ",]} \t\r\n")};
        self->next += word.size;
        if (first == 't' || first == 'f')
            put_text(self, place, word);
        else if (first != 'n')
            put_number(self, place, word);
    }
}

static uint32_t built_in(collector *self, const char *name)
{
    return enter_field(self, text_span(name));
}

static void collect_built_in(collector *self, const record *object)
{
    static const char *const kinds[] = {
        [PVDB_KIND_PHOTO] = "photo", [PVDB_KIND_MESH] = "mesh", [PVDB_KIND_VECTORS] = "vectors"};
    static const char *const sides[] = {"length", "width", "height"};
    put_text(self, built_in(self, "name"), text_span(object->name));
    if (*object->attributes.label)
        put_text(self, built_in(self, FIELD_LABEL), text_span(object->attributes.label));
    for (reader in = {.rest = object->attributes.tags}; in.rest.size && !in.failed;)
        put_text(self, built_in(self, FIELD_TAG), text_span(reader_text(&in)));
    put_text(self, built_in(self, "kind"), text_span(kinds[object->manifest.kind]));
    const uint32_t views = built_in(self, "views");
    if (views != NO_FIELD) {
        char spelled[12];
        snprintf(spelled, sizeof spelled, "%u", object->manifest.view_count);
        put_number(self, views, text_span(spelled));
    }
    double dimensions[3];
    manifest_dimensions(dimensions, &object->manifest);
    for (size_t side = 0; object->manifest.kind == PVDB_KIND_MESH && side < 3; side++) {
        const number_payload number = number_from_double(dimensions[side]);
        put_key(self, built_in(self, sides[side]), KEY_NUMBER, number_span(&number));
    }
}

status field_set_collect(field_set *set, const record *object)
{
    collector self = {.set = set,
                      .row = object->id % RANGE_ROWS,
                      .first_byte = set->bytes,
                      .next = object->attributes.metadata,
                      .path = FIELD_METADATA};
    set->objects++;
    collect_built_in(&self, object);
    if (*self.next && (set->open || set->has_metadata))
        walk_value(&self, built_in(&self, FIELD_METADATA), strlen(FIELD_METADATA), 0);
    if (self.incomplete) {
        field *const marks = field_set_at(set, *find_slot(set, text_span(FIELD_INCOMPLETE)) - 1U);
        column_entry_put(&marks->entries, self.row, KEY_OMITTED, (span){0});
        TRY(buffer_status(&marks->entries));
    }
    return self.failure;
}
