/* generate manual|completion */
#include "cli/packaging/generator/generator.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "manual") == 0) {
        print_manual();
    } else if (argc == 2 && strcmp(argv[1], "completion") == 0) {
        print_completion();
    } else {
        fputs("Usage: generate manual|completion\n", stderr);
        return 2;
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
