/* The pivotdb command: sets up the process, and hands its arguments to command_run. */
#include "cli/command.h"
#include "cli/output/help.h"
#include "cli/output/spool.h"

#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>

static void *allocate_json(size_t size)
{
    return allocated(malloc(size));
}

int main(int argc, const char **argv)
{
    /* Text is UTF-8, and numbers have a decimal point, whatever the user's locale. */
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "");
    json_set_alloc_funcs(allocate_json, free);
    /* A write past the limit on file size then fails like one to a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    /* Adding allocates and frees megabytes for each batch. Keeping them saves the page faults. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    spool_standard_streams();
    if (argc < 2) {
        help_overview(stderr, false);
        return EXIT_USAGE;
    }
    return (int)command_run((text_list){argv + 1, (size_t)argc - 1}, NULL);
}
