/* Matching a pattern against all the texts of a column.
 *
 * The keys lie end to end, so a kernel finds each piece of the pattern in all of them at once, as a
 * bit for each byte. A cursor in each key then moves to the first place of each piece in turn.
 * Patterns that do not suit this, as '_' does not suit text beyond ASCII, go key by key. */
#include "db/filter/like.h"

enum { MAX_PIECES = 8 };

/* The cursor of a key that does not match. It is past every key. */
#define NO_MATCH UINT32_MAX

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

/* A run of a column's keys that is being matched. Places count bytes from the start of `text`. */
typedef struct {
    span text;
    uint32_t count;
    uint32_t *cursors, *ends;
    uint8_t *found; /* a bit for each place, from the kernel */
} key_run;

static bool is_found(const key_run *run, uint32_t place)
{
    return run->found[place / 8] >> place % 8 & 1;
}

/* The piece must start at the cursor. */
static void take_first(const key_run run, uint32_t size)
{
    for (uint32_t key = 0; key < run.count; key++) {
        const uint32_t cursor = run.cursors[key];
        const bool taken = is_found(&run, cursor) & (cursor + size <= run.ends[key]);
        run.cursors[key] = taken ? cursor + size : NO_MATCH;
    }
}

/* The piece may start anywhere from the cursor on. */
static void take_next(const key_run run, uint32_t size)
{
    enum { WINDOW = 56 }; /* bits that one load gives at any place */
    for (uint32_t key = 0; key < run.count; key++) {
        const uint32_t end = run.ends[key];
        uint32_t cursor = MIN(run.cursors[key], end), gap;
        do {
            const uint64_t bits = load_u64(run.found + cursor / 8) >> cursor % 8;
            gap = (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << WINDOW);
            cursor += gap;
        } while ((gap == WINDOW) & (cursor < end));
        run.cursors[key] = cursor + size <= end ? cursor + size : NO_MATCH;
    }
}

/* The piece must end the key. */
static void take_last(const key_run run, uint32_t size)
{
    for (uint32_t key = 0; key < run.count; key++) {
        const uint32_t end = run.ends[key], start = end - MIN(size, end);
        const bool taken = is_found(&run, start) & ((uint64_t)run.cursors[key] + size <= end);
        run.cursors[key] = taken ? end : NO_MATCH;
    }
}

/* Leaves NO_MATCH in the cursors of the keys that do not match. */
static void match_pieces(const key_run *run, const span *pieces, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const uint32_t size = (uint32_t)pieces[index].size;
        if (size == 0)
            continue;
        like_kernels()->find(run->found, run->text, pieces[index]);
        (index == 0 ? take_first : index + 1 < count ? take_next : take_last)(*run, size);
    }
    for (uint32_t key = 0; count == 1 && key < run->count; key++)
        run->cursors[key] = run->cursors[key] == run->ends[key] ? 0 : NO_MATCH;
}

static status begin_run(key_run *out, const field_column *from, uint32_t first, uint32_t end,
                        buffer *scratch)
{
    const uint32_t count = end - first, stop = column_key_start(from, end);
    const uint32_t start = MIN(column_key_start(from, first), stop), size = stop - start;
    const size_t found_size = size / 8 + 2 * sizeof(uint64_t);
    scratch->size = 0;
    uint32_t *const places =
        (uint32_t *)buffer_extend(scratch, 2 * sizeof(uint32_t) * count + found_size);
    if (!places)
        return FAIL_MEMORY();
    *out = (key_run){{from->keys.data + start, size},
                     count,
                     places,
                     places + count,
                     (uint8_t *)(places + 2 * (size_t)count)};
    memset(out->found, 0, found_size);
    like_kernels()->bounds(out->cursors, out->ends, from->key_starts + sizeof(uint32_t) * first,
                           count, start, size);
    return STATUS_OK;
}

static void mark_matches(uint8_t out[RANGE_ROWS], const field_column *from, uint32_t first,
                         const key_run *run, uint8_t value)
{
    const field_column own = *from; /* which a store to `out` cannot change */
    const uint32_t *const cursors = run->cursors, count = run->count;
    const uint32_t start = column_row_start(&own, first);
    if (column_row_start(&own, first + count) != (uint64_t)start + count) {
        for (uint32_t key = 0; key < count; key++)
            if (cursors[key] != NO_MATCH)
                column_mark(out, from, first + key, first + key + 1, value);
        return;
    }
    /* Each key has one row, as names have. This has no branch to mispredict. */
    for (uint32_t key = 0; key < count; key++) {
        uint8_t *const row = &out[column_row(&own, start + key)];
        *row |= value & (uint8_t) - (cursors[key] != NO_MATCH);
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
        match_pieces(&run, pieces, count);
        mark_matches(out, from, first, &run, value);
    }
    for (uint32_t key = MAX(first, in_bulk); key < end; key++)
        if (matches(column_payload(from, key), pattern))
            column_mark(out, from, key, key + 1, value);
    return STATUS_OK;
}
