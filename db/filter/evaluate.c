/* The stack machine. Its values are rows of truths, a byte for each id of the range, and its loops
 * over them have a fixed length, which the compiler turns into vector instructions. */
#include "db/filter/evaluate.h"

#include "db/filter/like.h"

/* Gives each row the truth that it has unless one of its keys matches. */
static void mark_unmatched(uint8_t *out, const step *test, const field_column *from)
{
    memset(out, test->if_null, RANGE_ROWS);
    if (!test->negated || test->if_null == TRUTH_FALSE)
        return;
    uint32_t first = 0;
    for (key_class class_byte = 0; first < from->key_count && class_byte < KEY_OMITTED;
         class_byte++) {
        const uint32_t end = column_class_start(from, class_byte + 1);
        if (test->comparable >> class_byte & 1 && class_byte != KEY_FOLDED)
            column_mark(out, from, first, end, TRUTH_FALSE);
        first = end;
    }
}

static void mark_intervals(uint8_t *out, const expression *whole, const step *test,
                           const field_column *from)
{
    const interval *const intervals = (const interval *)whole->intervals.data;
    uint32_t end = 0;
    for (uint32_t index = 0; index < test->operand.count; index++) {
        const interval *const next = &intervals[test->operand.first + index];
        const uint32_t first = column_seek(from, end, expression_bytes(whole, next->low));
        const span high = expression_bytes(whole, next->high);
        /* Most intervals hold one key or none, which needs no second search. */
        for (end = first; end < from->key_count && key_compare(column_key(from, end), high) < 0;)
            end = end == first ? end + 1 : column_seek(from, end, high);
        column_mark(out, from, first, end, TRUTH_TRUE);
    }
}

/* Looks up the keys from `first` to before `end`, and marks each run of those that are found. */
static void mark_found(uint8_t *out, key_set set, const field_column *from, uint32_t first,
                       uint32_t end)
{
    const field_column own = *from; /* which stays in registers */
    for (uint32_t index = first; index < end; index++) {
        const span key = column_key(&own, index);
        if (key_set_slot(set, key, key_hash(key))->key.count)
            continue;
        if (first < index)
            column_mark(out, from, first, index, TRUTH_TRUE);
        first = index + 1;
    }
    column_mark(out, from, first, end, TRUTH_TRUE);
}

static void mark_key_set(uint8_t *out, const expression *whole, const step *test,
                         const field_column *from)
{
    const key_set set = expression_key_set(whole, test);
    mark_found(out, set, from, 0, column_class_start(from, KEY_FOLDED));
    mark_found(out, set, from, column_class_start(from, KEY_UNICODE), from->key_count);
}

/* Gives each row its value, or none if it has several. */
static void list_scalars(scalar out[RANGE_ROWS], const field_column *from)
{
    uint8_t values[RANGE_ROWS] = {0};
    memset(out, 0, RANGE_ROWS * sizeof *out);
    for (uint32_t key = 0; key < from->key_count; key++) {
        const span whole = column_key(from, key), payload = column_payload(from, key);
        const key_class class_byte = whole.size ? whole.data[0] : KEY_FOLDED;
        for (uint32_t place = column_row_start(from, key);
             class_byte != KEY_FOLDED && place < column_row_start(from, key + 1); place++) {
            const uint16_t row = column_row(from, place);
            *(class_byte <= KEY_NUMERAL ? &out[row].number : &out[row].text) = payload;
            if (class_byte >= KEY_NESTED || (class_byte != KEY_NUMERAL && values[row]))
                out[row] = (scalar){0};
            values[row] |= class_byte != KEY_NUMERAL;
        }
    }
}

static status compare_fields(uint8_t *out, const step *test, const field_column *columns,
                             buffer *scratch)
{
    scratch->size = 0;
    scalar *const left = (scalar *)buffer_extend(scratch, sizeof *left * 2 * RANGE_ROWS);
    if (!left)
        return FAIL_MEMORY();
    scalar *const right = left + RANGE_ROWS;
    list_scalars(left, &columns[test->field]);
    list_scalars(right, &columns[test->other_field]);
    for (size_t row = 0; row < RANGE_ROWS; row++)
        out[row] = scalar_compare(left[row], test->comparison, right[row]);
    return STATUS_OK;
}

static status push_test(evaluator *self, const expression *whole, const step *test,
                        const field_column *columns)
{
    uint8_t *const out = buffer_extend(&self->stack, RANGE_ROWS);
    if (!out)
        return FAIL_MEMORY();
    if (test->type == STEP_CONSTANT) {
        memset(out, test->if_null, RANGE_ROWS);
        return STATUS_OK;
    }
    if (test->type == STEP_TWO_FIELDS)
        return compare_fields(out, test, columns, &self->scratch);
    const field_column *const from = &columns[test->field];
    mark_unmatched(out, test, from);
    if (test->type == STEP_LIKE)
        return like_mark(out, from, expression_bytes(whole, test->operand), TRUTH_TRUE,
                         &self->scratch);
    (test->type == STEP_KEY_SET ? mark_key_set : mark_intervals)(out, whole, test, from);
    return STATUS_OK;
}

static void change(uint8_t *truths, step_type type)
{
    const uint8_t if_true = type == STEP_NOT ? TRUTH_FALSE : TRUTH_TRUE;
    const uint8_t if_false = type == STEP_NOT ? TRUTH_TRUE : TRUTH_FALSE;
    const uint8_t if_unknown = type == STEP_NOT ? TRUTH_UNKNOWN : TRUTH_FALSE;
    for (size_t row = 0; row < RANGE_ROWS; row++)
        truths[row] = truths[row] == TRUTH_TRUE    ? if_true
                      : truths[row] == TRUTH_FALSE ? if_false
                                                   : if_unknown;
}

static void join(uint8_t *restrict into, const uint8_t *restrict other, step_type type)
{
    if (type == STEP_AND)
        for (size_t row = 0; row < RANGE_ROWS; row++)
            into[row] &= other[row];
    else
        for (size_t row = 0; row < RANGE_ROWS; row++)
            into[row] |= other[row];
}

status evaluate(const uint8_t **truths, evaluator *self, const expression *steps,
                const field_column *columns)
{
    self->stack.size = 0;
    for (size_t index = 0; index < expression_step_count(steps); index++) {
        const step *const next = (const step *)steps->steps.data + index;
        if (next->type < STEP_NOT) {
            TRY(push_test(self, steps, next, columns));
            continue;
        }
        uint8_t *const top = self->stack.data + self->stack.size - RANGE_ROWS;
        if (next->type == STEP_AND || next->type == STEP_OR) {
            join(top - RANGE_ROWS, top, next->type);
            self->stack.size -= RANGE_ROWS;
        } else {
            change(top, next->type);
        }
    }
    *truths = self->stack.data;
    return STATUS_OK;
}

void evaluator_free(evaluator *self)
{
    buffer_free(&self->stack);
    buffer_free(&self->scratch);
}
