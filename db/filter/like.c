/* Matching a pattern against all the texts of a column.
 *
 * The keys lie end to end, so they are matched all at once, with a bit for each of their bytes: a
 * kernel finds where each piece of the pattern occurs, and shifts and additions move cursors from
 * piece to piece. What does not suit this, as '_' does not suit text beyond ASCII, goes byte by
 * byte. */
#include "db/filter/like.h"

bool like_compile(buffer *out, span pattern, uint8_t escape)
{
    const size_t start = out->size;
    size_t plain = 0; /* where the text that is not yet written starts */
    for (size_t at = 0; at < pattern.size; at++) {
        const uint8_t byte = pattern.data[at];
        if (byte >= LIKE_ANY_CHARACTER || (byte == escape && at + 1 == pattern.size))
            return false;
        if (byte != escape && byte != '%' && byte != '_')
            continue;
        text_fold(out, (span){pattern.data + plain, at - plain});
        plain = at + 1;
        if (byte == escape)
            at += pattern.data[at + 1] < 0x80;
        else if (byte == '_')
            buffer_put_u8(out, LIKE_ANY_CHARACTER);
        else if (out->size == start || out->data[out->size - 1] != LIKE_ANY_RUN)
            buffer_put_u8(out, LIKE_ANY_RUN);
    }
    text_fold(out, (span){pattern.data + plain, pattern.size - plain});
    return true;
}

static size_t after_character(span text, size_t at)
{
    const bool wide = text.data[at++] >= 0xc0;
    while (wide && at < text.size && (text.data[at] & 0xc0) == 0x80)
        at++;
    return at;
}

/* After a mismatch only the last '%' takes one more character, so the time is not exponential. */
static bool matches(span text, span pattern)
{
    size_t at = 0, next = 0, retry_at = 0, retry_next = 0;
    while (at < text.size) {
        const int wanted = next < pattern.size ? pattern.data[next++] : -1;
        if (wanted == LIKE_ANY_RUN) {
            if (next == pattern.size)
                return true;
            retry_at = at;
            retry_next = next;
        } else if (wanted == LIKE_ANY_CHARACTER) {
            at = after_character(text, at);
        } else if (wanted == ascii_lower(text.data[at])) {
            at++;
        } else if (retry_next) {
            at = retry_at = after_character(text, retry_at);
            next = retry_next;
        } else {
            return false;
        }
    }
    return next == pattern.size || (next + 1 == pattern.size && pattern.data[next] == LIKE_ANY_RUN);
}

/* Bit i of a stream belongs to byte i of a run of keys. */
typedef struct {
    span text;
    size_t words;         /* in each stream, with room for one bit after the text */
    uint64_t *boundaries; /* the keys' class bytes, and the end of the text */
    uint64_t *found;      /* the places at which the current piece matches */
    uint64_t *cursors;    /* the places up to which a key fits the pattern so far */
} streams;

/* Keeps the cursors that are in `mask`, and moves them on by 1 to 63 bytes. */
static void advance(const streams *self, const uint64_t *mask, size_t size)
{
    uint64_t *const cursors = self->cursors, carried = 0;
    for (size_t word = 0, words = self->words; word < words; word++) {
        const uint64_t kept = cursors[word] & mask[word];
        cursors[word] = kept << size | carried;
        carried = kept >> (64 - size);
    }
}

/* For '%': fills each key with cursors from its first one to its end. Adding a cursor to the bits
 * inside keys carries through just those. */
static void spread(const streams *self)
{
    uint64_t *const cursors = self->cursors, carry = 0;
    const uint64_t *const boundaries = self->boundaries;
    for (size_t word = 0, words = self->words; word < words; word++) {
        const uint64_t inside = ~boundaries[word], moving = (cursors[word] | carry) & inside;
        const uint64_t sum = moving + inside;
        cursors[word] |= carry | (sum ^ inside);
        carry = sum < moving;
    }
}

static void put_cursors_at_starts(const streams *self)
{
    memcpy(self->cursors, self->boundaries, self->words * sizeof *self->cursors);
    advance(self, self->boundaries, 1);
}

static void take_pattern(const streams *self, span pattern)
{
    /* After a leading '%', every place has a cursor. */
    const bool floats = pattern.size && *pattern.data == LIKE_ANY_RUN;
    if (floats)
        memset(self->cursors, 0xff, self->words * sizeof *self->cursors);
    else
        put_cursors_at_starts(self);
    for (size_t at = floats, size; at < pattern.size; at += size) {
        const uint8_t *const piece = pattern.data + at;
        size = 1;
        if (*piece == LIKE_ANY_RUN) {
            spread(self);
            continue;
        }
        if (*piece == LIKE_ANY_CHARACTER) {
            for (size_t word = 0; word < self->words; word++)
                self->found[word] = ~self->boundaries[word];
        } else {
            while (at + size < pattern.size && size < MAX_PIECE && piece[size] < LIKE_ANY_CHARACTER)
                size++;
            like_kernels()->find(self->found, self->text, (span){piece, size});
        }
        advance(self, self->found, size);
    }
}

/* A key fits if a cursor has reached the boundary after it. */
static void mark_fitting(uint8_t out[RANGE_ROWS], const field_column *from, uint32_t first,
                         uint32_t count, const streams *self, uint8_t value)
{
    const field_column own = *from; /* which a store to `out` cannot change */
    const uint64_t *const cursors = self->cursors;
    const uint32_t origin = (uint32_t)(self->text.data - own.keys.data),
                   size = (uint32_t)self->text.size;
    const uint8_t *const ends = own.key_starts + sizeof(uint32_t) * (first + 1);
    const uint32_t start = column_row_start(&own, first);
    /* Where each key has one row, as with names, there is no branch to mispredict. */
    const bool unique = column_row_start(&own, first + count) == (uint64_t)start + count;
    for (size_t index = 0; unique && index < count; index++) {
        const uint32_t end = MIN(load_u32(ends + sizeof(uint32_t) * index) - origin, size);
        out[column_row(&own, start + (uint32_t)index)] |=
            (uint8_t)((cursors[end / 64] >> end % 64 & 1) * value);
    }
    for (uint32_t index = 0; !unique && index < count; index++) {
        const uint32_t end = MIN(load_u32(ends + sizeof(uint32_t) * index) - origin, size);
        if (cursors[end / 64] >> end % 64 & 1)
            column_mark(out, from, first + index, first + index + 1, value);
    }
}

static status streams_begin(streams *out, const field_column *from, uint32_t first, uint32_t end,
                            buffer *scratch)
{
    const uint32_t stop = column_key_start(from, end),
                   origin = MIN(column_key_start(from, first), stop);
    const size_t words = (stop - origin) / 64 + 1;
    scratch->size = 0;
    uint64_t *const memory = (uint64_t *)buffer_extend(scratch, 3 * words * sizeof *memory);
    if (!memory)
        return FAIL_MEMORY();
    *out = (streams){{from->keys.data + origin, stop - origin},
                     words,
                     memory,
                     memory + words,
                     memory + 2 * words};
    return STATUS_OK;
}

/* Sets the boundaries. Returns false if some text has a class byte in it. */
static bool streams_find_keys(const streams *self, uint32_t count)
{
    if (like_kernels()->find_classes(self->boundaries, self->text) != count)
        return false;
    self->boundaries[self->words - 1] |= UINT64_C(1) << self->text.size % 64;
    return true;
}

status like_mark(uint8_t out[RANGE_ROWS], const field_column *from, span pattern, uint8_t value,
                 buffer *scratch)
{
    uint32_t first = column_class_start(from, KEY_ASCII);
    const uint32_t end = column_class_start(from, KEY_UNICODE);
    uint32_t in_bulk = end; /* the end of the keys that suit the streams */
    if (memchr(pattern.data, LIKE_ANY_CHARACTER, pattern.size))
        in_bulk = column_class_start(from, KEY_FOLDED);
    if (first < in_bulk && !memchr(pattern.data, KEY_ASCII, pattern.size) &&
        !memchr(pattern.data, KEY_FOLDED, pattern.size)) {
        streams bits;
        TRY(streams_begin(&bits, from, first, in_bulk, scratch));
        if (streams_find_keys(&bits, in_bulk - first)) {
            take_pattern(&bits, pattern);
            mark_fitting(out, from, first, in_bulk - first, &bits, value);
            first = in_bulk;
        }
    }
    for (uint32_t key = first; key < end; key++)
        if (matches(column_payload(from, key), pattern))
            column_mark(out, from, key, key + 1, value);
    return STATUS_OK;
}
