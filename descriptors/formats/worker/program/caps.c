/* Caps as soft resource limits. Time is processor time, so a busy machine fails no file; a far
 * longer alarm catches a process that waits for ever. */
#include "descriptors/formats/worker/program/caps.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Generous for each byte, because 3MF, FBX and Draco are compressed. */
enum {
    MEGABYTE = 1000000,
    BASE_MEMORY = 160 * MEGABYTE,
    MEMORY_PER_BYTE = 256,
    MEMORY_PER_ELEMENT = 128,
    BASE_SECONDS = 5,
    SECONDS_PER_MEGABYTE = 4,
    ALARM_FACTOR = 60
};

static struct {
    uint64_t mapped; /* before the file was read */
    uint64_t bytes, elements;
    struct rlimit host_memory, host_time; /* never exceeded */
} caps;

static uint64_t memory_allowed(void)
{
    return BASE_MEMORY + MEMORY_PER_BYTE * caps.bytes + MEMORY_PER_ELEMENT * caps.elements;
}

static void apply(void)
{
    const uint64_t seconds =
        BASE_SECONDS + (SECONDS_PER_MEGABYTE * caps.bytes + caps.elements) / MEGABYTE;
    struct rlimit memory = caps.host_memory, time = caps.host_time;
    memory.rlim_cur = MIN(memory.rlim_cur, caps.mapped + memory_allowed());
    time.rlim_cur = MIN(time.rlim_cur, seconds);
    setrlimit(RLIMIT_AS, &memory);
    setrlimit(RLIMIT_CPU, &time);
    alarm((unsigned)MIN(ALARM_FACTOR * seconds, INT32_MAX));
}

static uint64_t mapped_now(void)
{
    char pages[32] = "";
    FILE *const statistics = fopen("/proc/self/statm", "r");
    if (!statistics)
        return BASE_MEMORY; /* more than a worker's libraries take */
    const bool known = fgets(pages, sizeof pages, statistics) != NULL;
    fclose(statistics);
    return known ? (uint64_t)strtoull(pages, NULL, 10) * (uint64_t)getpagesize() : BASE_MEMORY;
}

void caps_begin(void)
{
    caps.mapped = mapped_now();
    getrlimit(RLIMIT_AS, &caps.host_memory);
    getrlimit(RLIMIT_CPU, &caps.host_time);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    apply();
}

void caps_allow_file(size_t size)
{
    caps.bytes += size;
    apply();
}

void caps_allow_elements(uint64_t count)
{
    caps.elements += count;
    apply();
}

status caps_memory_failure(void)
{
    if (caps.host_memory.rlim_cur < caps.mapped + memory_allowed())
        return FAIL_MEMORY();
    return FAIL(STATUS_LIMIT,
                "reading it needs more than the %" PRIu64 " MB allowed for a file of its size",
                memory_allowed() / MEGABYTE);
}
