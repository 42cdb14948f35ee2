/* What is measured in another process: sections, memory and the pivotdb command. */
#include "tests/bench/speed/speed.h"

#include <fcntl.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static bool succeeds(pid_t child)
{
    int outcome;
    if (child < 0 || waitpid(child, &outcome, 0) < 0)
        err(1, "cannot run a process");
    if (WIFSIGNALED(outcome))
        warnx("%s", strsignal(WTERMSIG(outcome)));
    return WIFEXITED(outcome) && WEXITSTATUS(outcome) == 0;
}

/* Like fork, but the parent returns only once the child has succeeded. */
static bool in_child(void)
{
    fflush(stdout);
    const pid_t child = fork();
    if (child != 0 && !succeeds(child))
        exit(1);
    return child == 0;
}

void run_apart(void (*run)(void))
{
    if (in_child()) {
        run();
        exit(0);
    }
}

static double anonymous_megabytes(void)
{
    static const char key[] = "RssAnon:";
    char line[256];
    FILE *file = fopen("/proc/self/status", "r");
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) == 0) {
            fclose(file);
            return strtod(line + strlen(key), NULL) * 1024 / 1e6;
        }
    }
    errx(1, "/proc/self/status does not tell the private memory");
}

/* The kernel keeps no peak of private memory alone. So the child has one heap, which gives nothing
 * back: what it holds at the end is no less than the peak. */
double private_megabytes(void (*run)(const file_path *path), const file_path *path)
{
    double *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        err(1, "cannot share memory");
    if (in_child()) {
        malloc_trim(0);
        mallopt(M_ARENA_MAX, 1);
        mallopt(M_MMAP_MAX, 0);
        mallopt(M_TRIM_THRESHOLD, -1);
        run(path);
        *shared = anonymous_megabytes();
        exit(0);
    }
    const double megabytes = *shared;
    munmap(shared, sizeof *shared);
    return megabytes;
}

double time_command(const char *const *arguments, span input)
{
    const char *words[MAX_ARGUMENTS + 2] = {options.command};
    for (size_t i = 0; arguments[i]; i++)
        words[i + 1] = arguments[i];
    const int given = memfd_create("input", MFD_CLOEXEC), said = memfd_create("said", MFD_CLOEXEC);
    if (given < 0 || said < 0 || pwrite(given, input.data, input.size, 0) != (ssize_t)input.size)
        err(1, "cannot prepare a command's input");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, given, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, said, STDERR_FILENO);

    pid_t child;
    const double start = wall_clock();
    const int error = posix_spawn(&child, options.command, &files, NULL, unconst(words), environ);
    if (error)
        errx(1, "%s: %s", options.command, strerror(error));
    if (!succeeds(child)) {
        char message[1024];
        const ssize_t size = pread(said, message, sizeof message, 0);
        errx(1, "%s %s failed: %.*s", options.command, arguments[0], (int)MAX(size, 0), message);
    }
    const double seconds = wall_clock() - start;
    posix_spawn_file_actions_destroy(&files);
    close(given);
    close(said);
    return seconds;
}
