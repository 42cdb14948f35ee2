/* Comparing the fields that an expression names, and no object has, with those that there are. */
#include "db/filter/spelling.h"

#include "db/filter/column_table.h"

#include <stdio.h>

/* Shorter names are too easily one edit apart on purpose. Longer ones may be two apart. */
enum { SHORTEST_CORRECTED = 4, SHORTEST_WITH_TWO_EDITS = 8, FIELDS_LISTED = 30 };

/* A field's name without "meta.". */
static const char *short_name(const char *name)
{
    const size_t root = strlen(FIELD_METADATA);
    return field_is_metadata(name) && name[root] ? name + root + 1 : name;
}

/* Whether that many insertions, deletions, replacements and swaps turn one name into the other.
 * Digits are never edited, since size1 and size2 are two fields. */
/* NOLINTNEXTLINE(misc-no-recursion): `edits` deep */
static bool within_edits(const char *a, const char *b, uint32_t edits)
{
    while (*a && ascii_lower((uint8_t)*a) == ascii_lower((uint8_t)*b))
        a++, b++;
    if ((!*a && !*b) || edits == 0)
        return !*a && !*b;
    const bool edit_a = *a && !ascii_is_digit((uint8_t)*a);
    const bool edit_b = *b && !ascii_is_digit((uint8_t)*b);
    return (edit_a && within_edits(a + 1, b, edits - 1)) ||
           (edit_b && within_edits(a, b + 1, edits - 1)) ||
           (edit_a && edit_b &&
            (within_edits(a + 1, b + 1, edits - 1) ||
             (a[0] == b[1] && a[1] == b[0] && within_edits(a + 2, b + 2, edits - 1))));
}

/* The metadata's keys come before the built-in fields, which an open set has first. A slip is
 * rarely in the first letter, where words such as weight and height differ. */
static const char *find_similar(const field_set *known, const char *name, uint32_t edits)
{
    for (uint32_t place = field_set_count(known); place-- > 0;) {
        const char *const other = field_set_at(known, place)->name;
        if (strcmp(other, FIELD_INCOMPLETE) != 0 &&
            ascii_lower((uint8_t)*name) == ascii_lower((uint8_t)*short_name(other)) &&
            within_edits(name, short_name(other), edits))
            return other;
    }
    return NULL;
}

static bool is_built_in(const char *name)
{
    for (const char *const *built_in = built_in_fields; *built_in; built_in++)
        if (strcmp(*built_in, name) == 0)
            return true;
    return false;
}

/* Writes a field as an expression would name it. */
static void spell(buffer *out, const char *name)
{
    const char *const key = short_name(name);
    bool plain = !ascii_is_digit((uint8_t)*key);
    for (const uint8_t *byte = (const uint8_t *)key; *byte; byte++)
        plain &= *byte >= 0x80 || *byte == '_' || *byte == '.' || ascii_is_digit(*byte) ||
                 (ascii_lower(*byte) >= 'a' && ascii_lower(*byte) <= 'z');
    if (key != name && is_built_in(key))
        buffer_put(out, name, (size_t)(key - name));
    buffer_put(out, "\"", !plain);
    for (const char *byte = key; *byte; byte++)
        buffer_put(out,
                   (uint8_t)*byte < ' ' ? " "
                   : *byte == '"'       ? "\"\""
                                        : byte,
                   1 + (*byte == '"'));
    buffer_put(out, "\"", !plain);
}

static void spell_keys(buffer *out, const field_set *known)
{
    uint32_t listed = 0;
    for (uint32_t place = 0; place < field_set_count(known); place++) {
        const char *const name = field_set_at(known, place)->name;
        if (short_name(name) == name || listed > FIELDS_LISTED)
            continue;
        const char *const before = listed ? ", " : "; the metadata has ";
        buffer_put(out, before, strlen(before));
        if (listed++ < FIELDS_LISTED)
            spell(out, name);
        else
            buffer_put(out, "...", 3);
    }
}

/* Sets the message to "no object has the field X", followed by `advice` and the field `meant`, or
 * without one by the metadata's keys. */
static status complain(const field_use *use, const char *advice, const char *meant,
                       const field_set *known)
{
    buffer text = {0};
    spell(&text, use->name);
    buffer_put(&text, advice, strlen(advice));
    if (meant)
        spell(&text, meant);
    else if (!*advice)
        spell_keys(&text, known);
    buffer_put_u8(&text, 0);
    const status result = buffer_status(&text);
    if (result == STATUS_OK)
        error_set("no object has the field %s", (const char *)text.data);
    buffer_free(&text);
    return result;
}

static status check_field(bool *corrected, field_use *use, const char *source,
                          const field_set *known, bool strict)
{
    if (use->implicit) {
        const char *const name = short_name(use->name), *const same = find_similar(known, name, 0);
        if (same) {
            *corrected |= strcmp(same, use->name) != 0;
            snprintf(use->name, sizeof use->name, "%s", same);
            use->implicit = false;
            return STATUS_OK;
        }
        const size_t length = strlen(name);
        const uint32_t edits = length >= SHORTEST_WITH_TWO_EDITS ? 2 : length >= SHORTEST_CORRECTED;
        const char *const meant = find_similar(known, name, edits);
        if (meant || use->as_value) {
            TRY(complain(use, meant ? ", but some have " : "; compare with text in single quotes",
                         meant, known));
            return expression_blame(source, use->at);
        }
    }
    if (!strict)
        return STATUS_OK;
    TRY(complain(use, "", NULL, known));
    return STATUS_NOT_FOUND;
}

static status collect_names(void *known, const record *object)
{
    field_set_clear(known);
    return field_set_collect(known, object);
}

static status list_fields(field_set *out, const pvdb_txn *txn)
{
    uint64_t indexed;
    TRY(field_set_open(out));
    TRY(column_table_last_indexed(&indexed, txn));
    TRY(column_table_list(out, txn, 0, UINT64_MAX));
    return records_walk(txn, indexed + 1, UINT64_MAX, collect_names, out);
}

status spelling_check(bool *corrected, expression *steps, const char *source, const pvdb_txn *txn,
                      bool strict)
{
    field_set known = {0};
    status result = STATUS_OK;
    *corrected = false;
    for (uint32_t index = 0; result == STATUS_OK && index < expression_field_count(steps);
         index++) {
        field_use *const use = expression_field(steps, index);
        if (use->seen || !(use->implicit || strict) || txn->totals.views == 0)
            continue;
        if (!known.open)
            result = list_fields(&known, txn);
        if (result == STATUS_OK)
            result = check_field(corrected, use, source, &known, strict);
    }
    field_set_free(&known);
    return result;
}
