/* Parsing weights, whatever the host program's locale. */
#include "db/query/weights.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static status parse_number(double *out, const char **text, const char *name)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return FAIL_MEMORY();
    char *end;
    *out = strtod_l(*text, &end, plain);
    freelocale(plain);
    const int length = (int)strcspn(*text, ",");
    if (end == *text || skip_spaces(end) != *text + length || !isfinite(*out))
        return FAIL(STATUS_INVALID, "the weight of %s is '%.*s', which is not a number", name,
                    length, *text);
    if (*out < 0)
        return FAIL(STATUS_INVALID, "the weight of %s is %.*s, and a weight cannot be negative",
                    name, length, *text);
    *text += length;
    return STATUS_OK;
}

/* Parses one entry and leaves `text` after it. `named` marks the parts that have had a weight. */
static status parse_entry(part_values *out, part_values *named, const stored_settings *stored,
                          const char **text)
{
    uint32_t id;
    const size_t length = strcspn(*text, ".=, \t");
    TRY(settings_find(&id, stored, *text, length));
    const descriptor *const row = &stored->descriptors.at[id];
    uint32_t first = 0, count = row->type->parts;
    *text += length;
    if (**text == '.') {
        first = (uint32_t)((*text)[1] - '1');
        count = 1;
        if (first >= row->type->parts)
            return FAIL(STATUS_INVALID, "the levels of %s are 1 to %u", row->name,
                        row->type->parts);
        *text += 2;
    }
    double weight = 1;
    *text = skip_spaces(*text);
    if (**text == '=') {
        ++*text;
        TRY(parse_number(&weight, text, row->name));
    }
    if (**text && **text != ',')
        return FAIL(STATUS_INVALID, "write weights as in 'csd=1,ehd=2', not '%s %s'", row->name,
                    *text);
    for (uint32_t part = first; part < first + count; part++) {
        if (named->of[id][part]++ > 0)
            return FAIL(STATUS_INVALID, "%s is given a weight twice", row->name);
        out->of[id][part] = weight / count;
    }
    return STATUS_OK;
}

status weights_parse(part_values *out, const stored_settings *stored, const char *text)
{
    part_values named = {0};
    *out = named;
    while (*(text += strspn(text, ", \t")))
        TRY(parse_entry(out, &named, stored, &text));
    for (uint32_t id = 0; id < DESCRIPTOR_MAX; id++)
        for (uint32_t part = 0; part < DESCRIPTOR_MAX_PARTS; part++)
            if (out->of[id][part] > 0)
                return STATUS_OK;
    return FAIL(STATUS_INVALID, "at least one weight must be above 0");
}

void term_name(char out[TERM_NAME_SIZE], const descriptor_list *list, const term *one)
{
    const descriptor *const row = &list->at[one->id];
    if (row->type->parts > 1)
        snprintf(out, TERM_NAME_SIZE, "%s.%u", row->name, one->part + 1);
    else
        snprintf(out, TERM_NAME_SIZE, "%s", row->name);
}
