/* Building an expression's steps, and the rules by which values of different types compare. */
#include "db/filter/expression.h"

#include <stdlib.h>
#include <utf8proc.h>

/* Up to this many keys, searching a column for each is quicker than looking up all of its own. */
enum { SHORT_LIST = 24 };

uint8_t scalar_compare(scalar a, uint8_t comparison, scalar b)
{
    int order;
    if (a.text.data && b.text.data)
        order = key_compare(a.text, b.text);
    else if (a.number.data && b.number.data)
        order = key_compare(a.number, b.number);
    else if ((comparison == EQUAL || comparison == UNEQUAL) && (a.text.data || a.number.data) &&
             (b.text.data || b.number.data))
        order = 1;
    else
        return TRUTH_UNKNOWN;
    return comparison & (order < 0 ? LESS : order ? GREATER : EQUAL) ? TRUTH_TRUE : TRUTH_FALSE;
}

/* What keys of this class are compared with, by the rule of scalar_compare; NULL data if nothing.
 */
static span payload_for(const scalar *constant, key_class class_byte)
{
    if (class_byte == KEY_ASCII || class_byte == KEY_UNICODE)
        return constant->text;
    if (class_byte == KEY_NUMBER || (class_byte == KEY_NUMERAL && !constant->text.data))
        return constant->number;
    return (span){0};
}

/* With `after`, the least key above that one: the same with a zero byte at its end. */
static slice put_key(expression *self, uint32_t class_byte, span payload, bool after)
{
    const size_t first = self->constants.size;
    buffer_put_u8(&self->constants, (uint8_t)class_byte);
    buffer_put(&self->constants, payload.data, payload.size);
    if (after)
        buffer_put_u8(&self->constants, 0);
    return (slice){(uint32_t)first, (uint32_t)(self->constants.size - first)};
}

uint8_t expression_add_range(expression *self, range_end low, range_end high)
{
    uint8_t classes = 0;
    for (key_class class_byte = 0; class_byte < KEY_CLASSES; class_byte++) {
        const span from = low.value ? payload_for(low.value, class_byte) : (span){0};
        const span to = high.value ? payload_for(high.value, class_byte) : (span){0};
        if ((low.value && !from.data) || (high.value && !to.data))
            continue;
        classes |= (uint8_t)(1 << class_byte);
        /* One text is in one class. */
        if (low.value == high.value && class_byte >= KEY_ASCII &&
            (class_byte == KEY_ASCII) != text_is_ascii(from))
            continue;
        interval added = {.low = put_key(self, class_byte, from, low.value && !low.included)};
        added.high = put_key(self, class_byte + !high.value, to, high.value && high.included);
        buffer_put(&self->intervals, &added, sizeof added);
    }
    return classes;
}

static void add_exactly(expression *self, const scalar *value)
{
    expression_add_range(self, (range_end){value, true}, (range_end){value, true});
}

void expression_add_equal(expression *self, const scalar *value)
{
    static const utf8proc_option_t forms[] = {UTF8PROC_COMPOSE, UTF8PROC_DECOMPOSE};
    add_exactly(self, value);
    for (size_t form = 0; form < COUNT_OF(forms) && !text_is_ascii(value->text); form++) {
        uint8_t *text = NULL;
        const utf8proc_ssize_t size =
            utf8proc_map(value->text.data, (utf8proc_ssize_t)value->text.size, &text,
                         UTF8PROC_STABLE | forms[form]);
        self->constants.failed |= size == UTF8PROC_ERROR_NOMEM;
        if (size >= 0 && !span_equal(value->text, (span){text, (size_t)size}))
            add_exactly(self, &(scalar){.text = {text, (size_t)size}});
        free(text);
    }
}

void expression_add_all(expression *self)
{
    interval all = {.low = put_key(self, 0, (span){0}, false)};
    all.high = put_key(self, KEY_CLASSES, (span){0}, false);
    buffer_put(&self->intervals, &all, sizeof all);
}

static uint32_t interval_count(const expression *self)
{
    return (uint32_t)(self->intervals.size / sizeof(interval));
}

step expression_begin_test(const expression *self, uint32_t field_index)
{
    /* An object's tags are a list, which may be empty but is never unknown. */
    const bool tags = strcmp(expression_field(self, field_index)->name, FIELD_TAG) == 0;
    return (step){.type = STEP_INTERVALS,
                  .field = field_index,
                  .operand = {interval_count(self), 0},
                  .if_null = tags ? TRUTH_FALSE : TRUTH_UNKNOWN,
                  .comparable = UINT8_MAX};
}

static int compare_intervals(const void *a, const void *b, void *self)
{
    return key_compare(expression_bytes(self, ((const interval *)a)->low),
                       expression_bytes(self, ((const interval *)b)->low));
}

status expression_end_test(expression *self, step test)
{
    TRY(buffer_status(&self->constants));
    TRY(buffer_status(&self->intervals));
    test.operand.count = interval_count(self) - test.operand.first;
    if (test.operand.count)
        qsort_r((interval *)self->intervals.data + test.operand.first, test.operand.count,
                sizeof(interval), compare_intervals, self);
    return expression_add_step(self, test);
}

status expression_end_list(expression *self, step test)
{
    const uint32_t first = test.operand.first, count = interval_count(self) - first;
    if (count <= SHORT_LIST)
        return expression_end_test(self, test);
    TRY(buffer_status(&self->constants));
    TRY(buffer_status(&self->intervals));
    /* Mostly empty slots make most look-ups end at the first, which the processor then expects. */
    const uint64_t wanted = MIN(16 * (uint64_t)count, 2 * (uint64_t)count + 4096);
    test.type = STEP_KEY_SET;
    test.operand = (slice){(uint32_t)(self->slots.size / sizeof(key_slot)), 1};
    while (test.operand.count < wanted)
        test.operand.count *= 2;
    uint8_t *const slots = buffer_extend(&self->slots, test.operand.count * sizeof(key_slot));
    if (!slots)
        return FAIL_MEMORY();
    memset(slots, 0, test.operand.count * sizeof(key_slot));
    for (uint32_t index = first; index < first + count; index++) {
        const slice key = ((const interval *)self->intervals.data)[index].low;
        const span bytes = expression_bytes(self, key);
        const uint32_t hash = key_hash(bytes);
        *key_set_slot(expression_key_set(self, &test), bytes, hash) = (key_slot){hash, key};
    }
    self->intervals.size = first * sizeof(interval);
    return expression_add_step(self, test);
}

status expression_add_field(uint32_t *index, expression *self, const field_use *use)
{
    for (*index = 0; *index < expression_field_count(self); ++*index)
        if (strcmp(expression_field(self, *index)->name, use->name) == 0)
            return STATUS_OK;
    if (*index == MAX_FIELDS)
        return FAIL(STATUS_LIMIT, "where: the limit is %d different fields", MAX_FIELDS);
    buffer_put(&self->fields, use, sizeof *use);
    return buffer_status(&self->fields);
}

status expression_add_step(expression *self, step added)
{
    if (added.type < STEP_NOT && ++self->test_count > MAX_TESTS)
        return FAIL(STATUS_LIMIT,
                    "where: the limit is %d comparisons; a list after `in` counts as one",
                    MAX_TESTS);
    buffer_put(&self->steps, &added, sizeof added);
    return buffer_status(&self->steps);
}

status expression_negate(expression *self, size_t first)
{
    step *const steps = (step *)self->steps.data;
    const size_t count = expression_step_count(self);
    if (steps[count - 1].type == STEP_NOT) {
        self->steps.size -= sizeof *steps;
        return STATUS_OK;
    }
    for (size_t index = first; index < count; index++)
        steps[index].negated = true;
    return expression_add_step(self, (step){.type = STEP_NOT});
}

status expression_require(expression *self, const char *name, const char *text)
{
    const bool joins = self->steps.size > 0;
    field_use use = {0};
    memcpy(use.name, name, strlen(name));
    uint32_t index;
    TRY(expression_add_field(&index, self, &use));
    const step test = expression_begin_test(self, index);
    if (text)
        add_exactly(self, &(scalar){.text = text_span(text)});
    else
        expression_add_all(self);
    TRY(expression_end_test(self, test));
    /* The empty label is that of objects without one. */
    if (text && !*text && strcmp(name, FIELD_LABEL) == 0) {
        step *const added = (step *)self->steps.data + expression_step_count(self) - 1;
        added->if_null = TRUTH_TRUE;
        added->negated = true;
    }
    return joins ? expression_add_step(self, (step){.type = STEP_AND}) : STATUS_OK;
}

void expression_free(expression *self)
{
    buffer_free(&self->steps);
    buffer_free(&self->fields);
    buffer_free(&self->intervals);
    buffer_free(&self->slots);
    buffer_free(&self->constants);
}
