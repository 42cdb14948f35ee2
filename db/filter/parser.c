/* Parsing a filter by recursive descent, straight into steps. The grammar, with keywords in any
 * case:
 *
 *     any       = all {"or" all}
 *     all       = negation {"and" negation}
 *     negation  = {"not"} ("(" any ")" | test)
 *     test      = operand comparison operand
 *               | field ["not"] "in" "(" [constant {"," constant}] ")"
 *               | constant ["not"] "in" field
 *               | field ["not"] "between" constant "and" constant
 *               | field ["not"] ("like" | "ilike") text ["escape" text]
 *               | field "is" ["not"] ("null" | "true" | "false")
 *               | field | "true" | "false" */
#include "db/filter/expression.h"

#include "db/filter/like.h"

#include <stdio.h>

/* A field, or a constant with its own copy of the text. */
typedef struct {
    bool is_field;
    uint32_t field;
    size_t at;
    scalar value;
    buffer text;
    number_payload number;
} operand;

typedef struct {
    expression *out;
    lexer in;
    operand left, right, third; /* of the test that is being parsed */
} parser;

#define FAIL_HERE(self, ...) FAIL_AT((self)->in.source, (self)->in.start, __VA_ARGS__)

static bool at_word(const parser *self, const char *word)
{
    return self->in.type == TOKEN_WORD && text_is_word(buffer_span(&self->in.value), word);
}

static bool at_keyword(const parser *self)
{
    static const char *const keywords[] = {"and", "or", "not", "in", "like", "is", "between"};
    for (size_t index = 0; index < COUNT_OF(keywords); index++)
        if (at_word(self, keywords[index]))
            return true;
    return false;
}

static status skip_word(bool *found, parser *self, const char *word)
{
    *found = at_word(self, word);
    return *found ? lexer_advance(&self->in) : STATUS_OK;
}

static status expect(parser *self, bool found, const char *wanted)
{
    return found ? lexer_advance(&self->in) : FAIL_HERE(self, "expected %s", wanted);
}

static status name_field(uint32_t *index, parser *self, bool as_value)
{
    const char *const name = (const char *)self->in.value.data;
    const char *const *built_in = built_in_fields;
    while (*built_in && strcmp(*built_in, name) != 0)
        built_in++;
    /* Quotes make "meta" and "meta.x" keys like any other. */
    const size_t root = strlen(FIELD_METADATA);
    const bool rooted =
        field_is_metadata(self->in.source + self->in.start) && (!name[root] || name[root] == '.');
    field_use use = {.at = self->in.start, .implicit = !*built_in && !rooted, .as_value = as_value};
    const int size =
        snprintf(use.name, sizeof use.name, "%s%s", use.implicit ? FIELD_METADATA "." : "", name);
    if (size > MAX_FIELD_NAME)
        return FAIL_HERE(self, "a field's name may have %zu bytes", MAX_FIELD_NAME - root - 1);
    return expression_add_field(index, self->out, &use);
}

static status read_constant(operand *out, parser *self)
{
    out->text.size = 0;
    buffer_put(&out->text, self->in.value.data, self->in.value.size + 1);
    TRY(buffer_status(&out->text));
    const span text = {out->text.data, self->in.value.size};
    const bool spells_number = number_from_text(&out->number, text);
    out->value = (scalar){self->in.type == TOKEN_TEXT ? text : (span){0},
                          spells_number ? number_span(&out->number) : (span){0}};
    if (!spells_number && self->in.type != TOKEN_TEXT)
        return FAIL_HERE(self, "this is no number; text and dates go in single quotes, and a field "
                               "that starts with a digit in double ones");
    return STATUS_OK;
}

static status parse_operand(operand *out, parser *self, bool as_value)
{
    const token_type type = self->in.type;
    const bool constant = type == TOKEN_TEXT || type == TOKEN_NUMBER || at_word(self, "true") ||
                          at_word(self, "false");
    if (at_word(self, "null"))
        return FAIL_HERE(self, "nothing compares with null; write `is null` or `is not null`");
    if (!constant && ((type != TOKEN_WORD && type != TOKEN_PATH) || at_keyword(self)))
        return FAIL_HERE(self, as_value ? "expected a number or 'text'" : "expected a field");
    out->is_field = !constant;
    out->at = self->in.start;
    TRY(constant ? read_constant(out, self) : name_field(&out->field, self, as_value));
    return lexer_advance(&self->in);
}

static status parse_constant(operand *out, parser *self)
{
    TRY(parse_operand(out, self, true));
    if (out->is_field)
        return FAIL_AT(self->in.source, out->at, "expected a number, or text in single quotes");
    return STATUS_OK;
}

static status negate_last(parser *self)
{
    return expression_negate(self->out, expression_step_count(self->out) - 1);
}

/* Unequal is the negation of equal, so that it holds for an array with no such element. */
static status compare_field(parser *self, uint32_t field_index, uint8_t comparison,
                            const scalar *value)
{
    step test = expression_begin_test(self->out, field_index);
    const range_end edge = {value, comparison & EQUAL}, none = {0};
    if (comparison == EQUAL || comparison == UNEQUAL)
        expression_add_equal(self->out, value);
    else
        test.comparable = expression_add_range(self->out, comparison & LESS ? none : edge,
                                               comparison & GREATER ? none : edge);
    TRY(expression_end_test(self->out, test));
    return comparison == UNEQUAL ? negate_last(self) : STATUS_OK;
}

static status compare_with_boolean(parser *self, uint32_t field_index, bool wanted)
{
    const number_payload number = number_from_double(wanted);
    return compare_field(self, field_index, EQUAL, &(scalar){.number = number_span(&number)});
}

static status add_constant(parser *self, uint8_t truth)
{
    return expression_add_step(self->out, (step){.type = STEP_CONSTANT, .if_null = truth});
}

static status parse_comparison(parser *self)
{
    const operand *const left = &self->left, *const right = &self->right;
    const uint8_t comparison = self->in.comparison;
    TRY(lexer_advance(&self->in));
    TRY(parse_operand(&self->right, self, left->is_field));
    if (left->is_field && right->is_field)
        return expression_add_step(self->out, (step){.type = STEP_TWO_FIELDS,
                                                     .field = left->field,
                                                     .other_field = right->field,
                                                     .comparison = comparison});
    if (left->is_field)
        return compare_field(self, left->field, comparison, &right->value);
    if (!right->is_field)
        return add_constant(self, scalar_compare(left->value, comparison, right->value));
    const uint8_t mirrored = (comparison & EQUAL) | (comparison & LESS ? GREATER : 0) |
                             (comparison & GREATER ? LESS : 0);
    return compare_field(self, right->field, mirrored, &left->value);
}

static status parse_in(parser *self)
{
    if (!self->left.is_field) {
        TRY(parse_operand(&self->right, self, false));
        if (!self->right.is_field)
            return FAIL_AT(self->in.source, self->right.at, "expected a field");
        return compare_field(self, self->right.field, EQUAL, &self->left.value);
    }
    TRY(expect(self, self->in.type == TOKEN_OPEN, "a list in round brackets"));
    step test = expression_begin_test(self->out, self->left.field);
    if (self->in.type == TOKEN_CLOSE)
        test.if_null = TRUTH_FALSE;
    while (self->in.type != TOKEN_CLOSE) {
        TRY(parse_constant(&self->right, self));
        expression_add_equal(self->out, &self->right.value);
        if (self->in.type != TOKEN_CLOSE)
            TRY(expect(self, self->in.type == TOKEN_COMMA, "a comma or ')'"));
    }
    TRY(lexer_advance(&self->in));
    return expression_end_list(self->out, test);
}

static status parse_between(parser *self)
{
    TRY(parse_constant(&self->right, self));
    TRY(expect(self, at_word(self, "and"), "`and`"));
    TRY(parse_constant(&self->third, self));
    if (!self->right.value.text.data != !self->third.value.text.data)
        return FAIL_AT(self->in.source, self->third.at, "expected two numbers or two texts");
    step test = expression_begin_test(self->out, self->left.field);
    test.comparable = expression_add_range(self->out, (range_end){&self->right.value, true},
                                           (range_end){&self->third.value, true});
    return expression_end_test(self->out, test);
}

static status parse_like(parser *self)
{
    if (self->in.type != TOKEN_TEXT)
        return FAIL_HERE(self, "expected a pattern in single quotes, as 'cup%%'");
    TRY(parse_constant(&self->right, self));
    bool has_escape;
    uint8_t escape = 0;
    TRY(skip_word(&has_escape, self, "escape"));
    if (has_escape) {
        escape = self->in.value.data[0];
        TRY(expect(self, self->in.type == TOKEN_TEXT && self->in.value.size == 1 && escape < 0x80,
                   "one ASCII character in single quotes"));
    }
    buffer *const constants = &self->out->constants;
    step test = expression_begin_test(self->out, self->left.field);
    test.type = STEP_LIKE;
    test.operand.first = (uint32_t)constants->size;
    if (!like_compile(constants, self->right.value.text, escape))
        return FAIL_AT(self->in.source, self->right.at,
                       "the pattern ends with its escape character, or is not UTF-8");
    test.operand.count = (uint32_t)constants->size - test.operand.first;
    buffer_put_u8(constants, 0); /* so that even an empty pattern has an address */
    TRY(buffer_status(constants));
    return expression_add_step(self->out, test);
}

static status parse_is(parser *self)
{
    const size_t first = expression_step_count(self->out);
    bool negated;
    TRY(skip_word(&negated, self, "not"));
    const bool null = at_word(self, "null"), wanted = at_word(self, "true");
    TRY(expect(self, null || wanted || at_word(self, "false"), "null, true or false"));
    if (null) {
        step present = expression_begin_test(self->out, self->left.field);
        present.if_null = TRUTH_FALSE;
        expression_add_all(self->out);
        TRY(expression_end_test(self->out, present));
    } else {
        TRY(compare_with_boolean(self, self->left.field, wanted));
        TRY(expression_add_step(self->out, (step){.type = STEP_IS_TRUE}));
    }
    return negated != null ? expression_negate(self->out, first) : STATUS_OK;
}

/* A field or a constant with nothing after it is true if it equals true. */
static status parse_alone(parser *self)
{
    const bool ends = self->in.type == TOKEN_END || self->in.type == TOKEN_CLOSE ||
                      at_word(self, "and") || at_word(self, "or");
    if (!ends && self->left.is_field && self->in.type == TOKEN_OPEN)
        return FAIL_AT(self->in.source, self->left.at, "a filter has no functions");
    if (!ends && self->left.is_field && self->in.type == TOKEN_WORD)
        return FAIL_HERE(self, "expected =, <, >, in, like, between or is; a field with spaces "
                               "goes in double quotes");
    const uint8_t initial = ascii_lower((uint8_t)self->in.source[self->left.at]);
    if (!ends || (!self->left.is_field && initial != 't' && initial != 'f'))
        return FAIL_HERE(self, "expected a comparison, such as = or <");
    if (!self->left.is_field)
        return add_constant(self, initial == 't' ? TRUTH_TRUE : TRUTH_FALSE);
    field_use *const use = expression_field(self->out, self->left.field);
    if (!field_is_metadata(use->name))
        return FAIL_HERE(self, "expected a comparison, such as = or <");
    use->as_value |= use->at == self->left.at;
    return compare_with_boolean(self, self->left.field, true);
}

static status parse_test(parser *self)
{
    static const struct {
        const char *word;
        status (*parse)(parser *self);
    } forms[] = {{"in", parse_in},
                 {"between", parse_between},
                 {"like", parse_like},
                 {"ilike", parse_like},
                 {"is", parse_is}};
    const size_t first = expression_step_count(self->out);
    TRY(parse_operand(&self->left, self, false));
    if (self->in.type == TOKEN_COMPARISON)
        return parse_comparison(self);
    bool negated;
    TRY(skip_word(&negated, self, "not"));
    for (size_t index = 0; index < COUNT_OF(forms); index++) {
        if (!at_word(self, forms[index].word) || (negated && forms[index].parse == parse_is))
            continue;
        if (!self->left.is_field && forms[index].parse != parse_in)
            return FAIL_AT(self->in.source, self->left.at, "expected a field");
        TRY(lexer_advance(&self->in));
        TRY(forms[index].parse(self));
        return negated ? expression_negate(self->out, first) : STATUS_OK;
    }
    return negated ? FAIL_HERE(self, "expected in, like or between") : parse_alone(self);
}

static status parse_chain(parser *self, step_type joint, uint32_t depth);

/* NOLINTNEXTLINE(misc-no-recursion): to MAX_NESTING */
static status parse_negation(parser *self, uint32_t depth)
{
    const size_t first = expression_step_count(self->out);
    bool negated = false;
    for (; at_word(self, "not"); negated = !negated)
        TRY(lexer_advance(&self->in));
    if (self->in.type != TOKEN_OPEN) {
        TRY(parse_test(self));
    } else if (depth == MAX_NESTING) {
        return FAIL(STATUS_LIMIT, "where: the limit is %d brackets inside each other", MAX_NESTING);
    } else {
        const size_t opening = self->in.start;
        TRY(lexer_advance(&self->in));
        TRY(parse_chain(self, STEP_OR, depth + 1));
        if (self->in.type == TOKEN_END)
            return FAIL_AT(self->in.source, opening, "this bracket is never closed");
        TRY(expect(self, self->in.type == TOKEN_CLOSE, "`and`, `or` or ')'"));
    }
    return negated ? expression_negate(self->out, first) : STATUS_OK;
}

/* The grammar's `any` for STEP_OR, and its `all` for STEP_AND. */
/* NOLINTNEXTLINE(misc-no-recursion): to MAX_NESTING */
static status parse_chain(parser *self, step_type joint, uint32_t depth)
{
    for (bool joined = false, more = true; more; joined = true) {
        TRY(joint == STEP_OR ? parse_chain(self, STEP_AND, depth) : parse_negation(self, depth));
        if (joined)
            TRY(expression_add_step(self->out, (step){.type = joint}));
        TRY(skip_word(&more, self, joint == STEP_OR ? "or" : "and"));
    }
    return STATUS_OK;
}

static status parse_whole(parser *self)
{
    const bool joins = self->out->steps.size > 0;
    if (strnlen(self->in.source, MAX_EXPRESSION_BYTES + 1) > MAX_EXPRESSION_BYTES)
        return FAIL(STATUS_LIMIT, "where: the limit is %d bytes", MAX_EXPRESSION_BYTES);
    TRY(lexer_advance(&self->in));
    if (self->in.type == TOKEN_END)
        return FAIL(STATUS_INVALID, "where: the expression is empty");
    TRY(parse_chain(self, STEP_OR, 0));
    if (self->in.type == TOKEN_CLOSE)
        return FAIL_HERE(self, "this bracket was never opened");
    TRY(expect(self, self->in.type == TOKEN_END, "`and`, `or` or the end"));
    return joins ? expression_add_step(self->out, (step){.type = STEP_AND}) : STATUS_OK;
}

status expression_parse(expression *self, const char *source)
{
    parser state = {.out = self, .in = {.source = source}};
    const status result = parse_whole(&state);
    buffer_free(&state.in.value);
    buffer_free(&state.left.text);
    buffer_free(&state.right.text);
    buffer_free(&state.third.text);
    return result;
}
