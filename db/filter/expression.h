/* A filter expression, compiled to steps for a stack machine that works on a range of rows.
 *
 * Each test pushes a truth for every row; NOT, AND and OR combine the truths on top. */
#ifndef PIVOTDB_FILTER_EXPRESSION_H
#define PIVOTDB_FILTER_EXPRESSION_H

#include "db/filter/fields.h"
#include "db/filter/lexer.h"

enum { MAX_EXPRESSION_BYTES = 1 << 24, MAX_TESTS = 10000, MAX_NESTING = 200 };

/* SQL's three truths. With these values AND and OR are those of bits. */
enum { TRUTH_FALSE = 0, TRUTH_UNKNOWN = 1, TRUTH_TRUE = 3 };

typedef enum {
    STEP_CONSTANT,  /* `if_null` for every row */
    STEP_INTERVALS, /* whether the field has a key in one of the intervals */
    STEP_KEY_SET,   /* the same for a long list of single keys */
    STEP_LIKE,
    STEP_TWO_FIELDS,
    STEP_NOT,
    STEP_IS_TRUE, /* makes unknown false */
    STEP_AND,
    STEP_OR
} step_type;

/* Bytes in an expression's `constants`, or items in its `intervals` or `slots`. */
typedef struct {
    uint32_t first, count;
} slice;

/* The keys from `low` to before `high`. */
typedef struct {
    slice low, high;
} interval;

/* A key set is a hash table with a power of two of these. An empty slot's key has no bytes. */
typedef struct {
    uint32_t hash;
    slice key;
} key_slot;

typedef struct {
    step_type type;
    uint32_t field, other_field;
    slice operand; /* intervals in order, the slots of a key set, or a compiled pattern */
    uint8_t comparison;
    uint8_t if_null;
    /* A bit for each key_class that can be compared. Rows with no such key count as null. */
    uint8_t comparable;
    /* It is below a NOT. Elsewhere no row passes by being false rather than unknown. */
    bool negated;
} step;

typedef struct {
    char name[MAX_FIELD_NAME + 1]; /* as in fields.h */
    size_t at;                     /* of its first mention in the source */
    bool implicit;                 /* a key of the metadata, written without "meta." */
    bool as_value;                 /* it stands where a constant is usual */
    bool seen;                     /* the evaluation met an object that has it */
} field_use;

/* Starts zeroed, which every object passes, and is freed whatever happens. */
typedef struct {
    buffer steps, fields, intervals, slots, constants;
    uint32_t test_count;
} expression;

/* These two add a condition, which must hold as well as those before. */
status expression_parse(expression *self, const char *source);
/* The built-in field has exactly this text, or with NULL has any value. */
status expression_require(expression *self, const char *name, const char *text);

void expression_free(expression *self);

static inline size_t expression_step_count(const expression *self)
{
    return self->steps.size / sizeof(step);
}

static inline uint32_t expression_field_count(const expression *self)
{
    return (uint32_t)(self->fields.size / sizeof(field_use));
}

static inline field_use *expression_field(const expression *self, uint32_t index)
{
    return (field_use *)self->fields.data + index;
}

static inline span expression_bytes(const expression *self, slice part)
{
    return (span){self->constants.data + part.first, part.count};
}

typedef struct {
    key_slot *slots;
    uint32_t mask;
    const uint8_t *constants;
} key_set;

static inline key_set expression_key_set(const expression *self, const step *test)
{
    return (key_set){(key_slot *)self->slots.data + test->operand.first, test->operand.count - 1,
                     self->constants.data};
}

/* The slot that has this key, or the empty one where it belongs. */
static inline key_slot *key_set_slot(key_set set, span key, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        key_slot *const slot = &set.slots[at & set.mask];
        if (!slot->key.count ||
            (slot->hash == hash &&
             key_equal((span){set.constants + slot->key.first, slot->key.count}, key)))
            return slot;
    }
}

/* ---- Building an expression, for the parser ---- */

/* One value, as text, as a number, or as both if it is a text that spells a number. What it is not
 * has NULL data. */
typedef struct {
    span text, number;
} scalar;

/* Two texts compare as texts, and otherwise two numbers as numbers. Any other two are unequal, and
 * their order is unknown. */
uint8_t scalar_compare(scalar a, uint8_t comparison, scalar b);

/* Finds or adds a field. */
status expression_add_field(uint32_t *index, expression *self, const field_use *use);
status expression_add_step(expression *self, step added);
/* Negates what the steps from `first` on compute. */
status expression_negate(expression *self, size_t first);

/* A test of intervals is begun, given its intervals, and ended, which adds it as a step. */
step expression_begin_test(const expression *self, uint32_t field_index);
status expression_end_test(expression *self, step test);
/* Ends a test whose intervals each hold one key. */
status expression_end_list(expression *self, step test);

typedef struct {
    const scalar *value; /* NULL for no limit */
    bool included;
} range_end;

/* Adds the values between two limits, and returns the classes that compare with both. */
uint8_t expression_add_range(expression *self, range_end low, range_end high);
/* Adds one value, and a text also with its accents composed and decomposed: macOS names files in
 * the one form, and keyboards type the other. */
void expression_add_equal(expression *self, const scalar *value);
/* Adds every value. */
void expression_add_all(expression *self);

#endif
