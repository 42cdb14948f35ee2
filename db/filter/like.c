/* Matching a pattern against all the texts of a column.
 *
 * The pieces at the pattern's ends are compared a word at a time. For each of the others, a kernel
 * finds its places in all the keys at once, since they lie end to end. Patterns that do not suit
 * this, as '_' does not suit text beyond ASCII, go byte by byte. */
#include "db/filter/like.h"

enum { MAX_PIECES = 8 };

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

/* Gives the number of pieces, or 0 if they are too many or too long for the kernel. */
static size_t split(span out[MAX_PIECES], span pattern)
{
    size_t count = 0;
    for (size_t start = 0, at = 0; at <= pattern.size; at++) {
        if (at < pattern.size && pattern.data[at] != LIKE_ANY_RUN)
            continue;
        if (count == MAX_PIECES || at - start > MAX_PIECE)
            return 0;
        out[count++] = (span){pattern.data + start, at - start};
        start = at + 1;
    }
    return count;
}

/* A key that fits the pieces so far. The places count bytes from the start of the run's text. */
typedef struct {
    uint32_t key;
    uint32_t start, end; /* of what those pieces have left of it */
} survivor;

/* Adjacent keys of a column that are being matched. Each piece thins out the survivors. */
typedef struct {
    span text;
    survivor *survivors;
    uint32_t count;
    uint8_t *found; /* a bit for each place, from the kernel */
} key_run;

/* Up to eight bytes of a piece, which end `back` bytes before the piece does. */
typedef struct {
    uint64_t case_bits, used, wanted;
} word_test;

static word_test word_test_of(span piece, size_t back)
{
    word_test test = {0};
    for (size_t lane = 0; lane < MIN(piece.size - back, 8); lane++) {
        const uint64_t byte = piece.data[piece.size - back - 1 - lane], shift = 56 - 8 * lane;
        if (byte == LIKE_ANY_CHARACTER)
            continue;
        test.case_bits |= (uint64_t)like_case_bit((uint8_t)byte) << shift;
        test.used |= UINT64_C(0xff) << shift;
        test.wanted |= byte << shift;
    }
    return test;
}

/* The piece must start or end the key. Words are read backwards from its end, and what they take
 * in before the first key is the column's head. */
static void take_anchored(key_run *run, span piece, bool at_start)
{
    const uint32_t size = (uint32_t)piece.size;
    for (uint32_t back = 0; back < size; back += 8) {
        const word_test test = word_test_of(piece, back);
        const uint32_t taken = back + 8 < size ? 0 : size;
        const uint8_t *const words = run->text.data - back - 8;
        survivor *kept = run->survivors;
        for (const survivor *next = kept, *const end = next + run->count; next < end; next++) {
            const survivor one = *next;
            if (one.start + size > one.end)
                continue;
            const uint64_t word = load_u64(words + (at_start ? one.start + size : one.end));
            *kept = at_start ? (survivor){one.key, one.start + taken, one.end}
                             : (survivor){one.key, one.start, one.end - taken};
            kept += ((word | test.case_bits) & test.used) == test.wanted;
        }
        run->count = (uint32_t)(kept - run->survivors);
    }
}

/* The piece may be anywhere. Its first place leaves the most for the pieces after it. */
static void take_floating(key_run *run, span piece)
{
    enum { WINDOW = 56 }; /* bits that one load gives at any place */
    const uint8_t *const found = run->found;
    if (run->count)
        like_kernels()->find(run->found, run->text, piece);
    survivor *kept = run->survivors;
    for (const survivor *next = kept, *const end = next + run->count; next < end; next++) {
        survivor one = *next;
        uint32_t gap;
        do {
            const uint64_t bits = load_u64(found + one.start / 8) >> one.start % 8;
            gap = (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << WINDOW);
            one.start += gap;
        } while ((gap == WINDOW) & (one.start < one.end));
        one.start += (uint32_t)piece.size;
        *kept = one;
        kept += one.start <= one.end;
    }
    run->count = (uint32_t)(kept - run->survivors);
}

static status begin_run(key_run *out, const field_column *from, uint32_t first, uint32_t end,
                        buffer *scratch)
{
    const field_column own = *from; /* which the stores below cannot change */
    const uint32_t count = end - first, stop = column_key_start(&own, end);
    const uint32_t origin = MIN(column_key_start(&own, first), stop), size = stop - origin;
    const size_t found_size = size / 8 + 2 * sizeof(uint64_t);
    scratch->size = 0;
    survivor *const all = (survivor *)buffer_extend(scratch, count * sizeof *all + found_size);
    if (!all)
        return FAIL_MEMORY();
    *out = (key_run){{own.keys.data + origin, size}, all, count, (uint8_t *)(all + count)};
    memset(out->found + size / 8, 0, 2 * sizeof(uint64_t));
    for (uint32_t index = 0, start = 0; index < count; index++) {
        const uint32_t next = MIN(column_key_start(&own, first + index + 1) - origin, size);
        all[index] = (survivor){first + index, start + 1, next}; /* after the class byte */
        start = next;
    }
    return STATUS_OK;
}

static void mark_survivors(uint8_t out[RANGE_ROWS], const field_column *from, const key_run *run,
                           bool whole, uint8_t value)
{
    const field_column own = *from;
    for (const survivor *one = run->survivors, *const end = one + run->count; one < end; one++) {
        const uint32_t stop = column_row_start(&own, one->key + 1);
        if (whole && one->start != one->end)
            continue;
        for (uint32_t place = column_row_start(&own, one->key); place < stop; place++)
            out[column_row(&own, place)] = value;
    }
}

status like_mark(uint8_t out[RANGE_ROWS], const field_column *from, span pattern, uint8_t value,
                 buffer *scratch)
{
    span pieces[MAX_PIECES];
    const size_t count = split(pieces, pattern);
    const uint32_t first = column_class_start(from, KEY_ASCII);
    const uint32_t end = column_class_start(from, KEY_UNICODE);
    uint32_t in_bulk = count ? end : first; /* the end of the keys that the kernel can take */
    if (count && memchr(pattern.data, LIKE_ANY_CHARACTER, pattern.size))
        in_bulk = column_class_start(from, KEY_FOLDED);
    if (first < in_bulk) {
        key_run run;
        TRY(begin_run(&run, from, first, in_bulk, scratch));
        take_anchored(&run, pieces[0], true);
        if (count > 1)
            take_anchored(&run, pieces[count - 1], false);
        for (size_t index = 1; index + 1 < count; index++)
            take_floating(&run, pieces[index]);
        mark_survivors(out, from, &run, count == 1, value);
    }
    for (uint32_t key = MAX(first, in_bulk); key < end; key++)
        if (matches(column_payload(from, key), pattern))
            column_mark(out, from, key, key + 1, value);
    return STATUS_OK;
}
