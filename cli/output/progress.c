/* Draws the progress bar as one line on standard error, and turns Ctrl-C into a request to stop. */
#include "cli/output/progress.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, LINE_SIZE = 200, USUAL_COLUMNS = 80 };
static const double FIRST_DELAY = 0.25, REDRAW_DELAY = 0.1;

static struct {
    const char *activity, *unit;
    double began, due;
    uint64_t first_done, total; /* at the first update of the current stage */
    bool enabled, visible;
} bar;

static volatile sig_atomic_t stop_asked;

static void ask_to_stop(int number)
{
    (void)number;
    stop_asked = 1;
}

bool interrupted(void)
{
    return stop_asked;
}

/* A job that was started with Ctrl-C ignored, as in the background of a script, stays so. */
static void handle_interrupt(void (*handler)(int))
{
    struct sigaction action;
    if (sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == SIG_IGN)
        return;
    action.sa_handler = handler;
    action.sa_flags = (int)(SA_RESTART | SA_RESETHAND);
    sigaction(SIGINT, &action, NULL);
}

void interrupt_reset(void)
{
    stop_asked = 0;
    handle_interrupt(ask_to_stop);
}

void interrupt_release(void)
{
    handle_interrupt(SIG_DFL);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void progress_begin(const char *activity, const char *unit)
{
    progress_erase();
    if (!stop_asked)
        interrupt_reset();
    const char *const terminal = getenv("TERM");
    bar.enabled = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    bar.activity = activity;
    bar.unit = unit;
    bar.total = UINT64_MAX;
    bar.began = now();
    bar.due = bar.began + FIRST_DELAY;
}

static void compose(FILE *line, uint64_t done, uint64_t total, double seconds)
{
    const double rate = (double)(done - bar.first_done) / seconds;
    fputs(bar.activity, line);
    if (total) {
        const double share = (double)done / (double)total;
        fputs(" [", line);
        for (uint32_t place = 0; place < BAR_WIDTH; place++)
            fputc(place + 1 <= share * BAR_WIDTH ? '#' : '.', line);
        fprintf(line, "] %3d%%", (int)(100 * share));
    }
    if (bar.unit && strcmp(bar.unit, PROGRESS_BYTES) == 0)
        fprintf(line, "  %" PRIu64 " MiB", done >> 20);
    else if (bar.unit)
        fprintf(line, "  %" PRIu64 " %s  %.*f/s", done, bar.unit, rate < 10, rate);
    if (rate > 0 && done < total) {
        const uint64_t left = (uint64_t)((double)(total - done) / rate) + 1;
        fprintf(line, "  %" PRIu64 ":%02" PRIu64 " left", left / 60, left % 60);
    }
}

bool progress_update(void *unused, uint64_t done, uint64_t total)
{
    (void)unused;
    const double time = bar.enabled ? now() : 0;
    /* A call may go through stages, and a download may resume: the rate is that of this stage. */
    if (total != bar.total || done < bar.first_done) {
        const bool is_first = bar.total == UINT64_MAX;
        bar.first_done = is_first && !(bar.unit && !strcmp(bar.unit, PROGRESS_BYTES)) ? 0 : done;
        bar.began = is_first ? bar.began : time - REDRAW_DELAY;
        bar.total = total;
    }
    char text[LINE_SIZE] = "";
    FILE *const line = bar.enabled && time >= bar.due ? fmemopen(text, sizeof text - 1, "w") : NULL;
    if (line) {
        compose(line, done, total, time - bar.began);
        fclose(line);
        struct winsize window = {0};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
        fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, text);
        bar.visible = true;
        bar.due = time + REDRAW_DELAY;
    }
    return !stop_asked;
}

bool progress_go_on(void *unused, uint64_t done, uint64_t total)
{
    (void)unused, (void)done, (void)total;
    return !stop_asked;
}

void progress_erase(void)
{
    if (bar.visible)
        fputs("\r\033[K", stderr);
    bar.visible = false;
}
