/* Counting major page faults, and advising the kernel. */
#include "index/read_ahead.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

bool read_ahead_is_needed(const uint8_t *byte)
{
    struct rusage before = {0}, after = {0};
    getrusage(RUSAGE_THREAD, &before);
    (void)*(const volatile uint8_t *)byte;
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_majflt > before.ru_majflt;
}

/* The kernel cuts each request down to the device's read-ahead, which is usually a PIECE or more.
 */
static void ask_for(const uint8_t *first, const uint8_t *end)
{
    enum { PIECE = 128 << 10 };
    for (; first < end; first += PIECE)
        madvise(unconst(first), MIN((size_t)(end - first), PIECE), MADV_WILLNEED);
}

/* Runs on the same or neighbouring pages make one request. */
void read_ahead(const span *runs, size_t count)
{
    const size_t page = (size_t)getpagesize();
    const uint8_t *first = NULL, *end = NULL;
    for (const span *run = runs; run < runs + count; run++) {
        if (run->size == 0)
            continue;
        const size_t offset = (uintptr_t)run->data % page;
        const uint8_t *const start = run->data - offset;
        if (!first || start < first || start > end) {
            ask_for(first, end);
            first = end = start;
        }
        end = MAX(end, start + ROUND_UP(offset + run->size, page));
    }
    ask_for(first, end);
}
