/* Three ways to send a picture to a terminal: kitty's graphics protocol, iTerm2's inline files, and
 * DEC's sixels. The terminal is never asked anything, so nothing can wait for it or eat typed keys.
 */
#include "cli/output/inline_picture.h"

#include "cli/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum { LINES = 3, COLUMNS = 2 * LINES, SIDE = 96, KITTY_CHUNK = 3072 };
enum {
    BAND = 6,
    LEVELS = 6,
    COLOURS = LEVELS * LEVELS * LEVELS,
    USUAL_LINE_HEIGHT = 16,
    MAX_LINE_HEIGHT = 64
};

/* The first row that matches counts. Multiplexers pass on the variables, but not the pictures. */
static const struct {
    const char *variable, *pattern;
    picture_protocol protocol;
} TERMINALS[] = {
    {"TERM", "@(screen*|tmux*|dumb)", PICTURES_NONE},
    {"TMUX", "?*", PICTURES_NONE},
    {"ZELLIJ", "?*", PICTURES_NONE},
    {"TERM", "xterm-@(kitty|ghostty)", PICTURES_KITTY},
    {"TERM", "@(foot*|mlterm*|contour*|*sixel*)", PICTURES_SIXEL},
    {"TERM_PROGRAM", "@(iTerm.app|WezTerm|mintty)", PICTURES_ITERM},
    {"TERM_PROGRAM", "?*", PICTURES_NONE},
    {"LC_TERMINAL", "iTerm2", PICTURES_ITERM},
};

picture_protocol picture_protocol_choose(picture_protocol wanted)
{
    if (wanted != PICTURES_AUTO)
        return wanted;
    for (size_t row = 0; row < COUNT_OF(TERMINALS); row++) {
        const char *const value = getenv(TERMINALS[row].variable);
        if (value && fnmatch(TERMINALS[row].pattern, value, FNM_EXTMATCH) == 0)
            return isatty(STDOUT_FILENO) ? TERMINALS[row].protocol : PICTURES_NONE;
    }
    return PICTURES_NONE;
}

void put_base64(FILE *stream, pvdb_bytes bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        const size_t left = bytes.size - at;
        uint32_t group = 0;
        for (size_t byte = 0; byte < 3; byte++)
            group = group << 8 | (byte < left ? bytes.data[at + byte] : 0U);
        for (size_t digit = 0; digit < 4; digit++)
            putc(digit <= left ? digits[group >> (18 - 6 * digit) & 63] : '=', stream);
    }
}

/* RGB in scratch memory, or NULL. */
static const uint8_t *square_pixels(pvdb_bytes file, uint32_t side)
{
    uint8_t *const pixels = scratch_array((size_t)side * side, 3);
    return pvdb_thumbnail_pixels(pixels, file, side) == PVDB_OK ? pixels : NULL;
}

static void draw_kitty(pvdb_bytes file)
{
    const uint8_t *const pixels = square_pixels(file, SIDE);
    const size_t size = (size_t)SIDE * SIDE * 3;
    for (size_t at = 0; pixels && at < size; at += KITTY_CHUNK) {
        fputs("\033_G", stdout);
        if (at == 0)
            printf("a=T,f=24,s=%d,v=%d,c=%d,r=%d,C=1,q=2,", SIDE, SIDE, COLUMNS, LINES);
        printf("m=%d;", at + KITTY_CHUNK < size);
        put_base64(stdout, (pvdb_bytes){pixels + at, MIN(KITTY_CHUNK, size - at)});
        fputs("\033\\", stdout);
    }
}

static void draw_iterm(pvdb_bytes file)
{
    pvdb_bytes small;
    if (pvdb_thumbnail(&small, file, SIDE) != PVDB_OK)
        return;
    printf("\033]1337;File=inline=1;size=%zu;width=%d;height=%d:", small.size, COLUMNS, LINES);
    put_base64(stdout, small);
    putchar('\a');
    pvdb_bytes_free(&small);
}

/* The nearest colour of a 6 x 6 x 6 cube, with an ordered dither of 2 x 2. */
static uint8_t cube_colour(const uint8_t *pixel, size_t x, size_t y)
{
    static const uint32_t thresholds[2][2] = {{32, 159}, {223, 96}};
    uint32_t colour = 0;
    for (size_t channel = 0; channel < 3; channel++)
        colour = colour * LEVELS +
                 (pixel[channel] * (LEVELS - 1U) + thresholds[y % 2][x % 2]) / UINT8_MAX;
    return (uint8_t)colour;
}

/* A character stands for a column of six pixels. A band is drawn once for each colour in it. */
static void draw_band(const uint8_t *pixels, uint32_t side)
{
    uint8_t *const layers = scratch_array(COLOURS, side);
    for (size_t y = 0; y < BAND; y++)
        for (size_t x = 0; x < side; x++)
            layers[cube_colour(pixels + 3 * (y * side + x), x, y) * (size_t)side + x] |=
                (uint8_t)(1 << y);
    for (size_t colour = 0; colour < COLOURS; colour++) {
        const uint8_t *const layer = layers + colour * side;
        size_t length = side;
        while (length && !layer[length - 1])
            length--;
        if (length)
            printf("#%zu", colour);
        for (size_t x = 0; x < length; x++)
            putchar('?' + layer[x]);
        if (length)
            putchar('$');
    }
}

static void draw_sixel(pvdb_bytes file)
{
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    const uint32_t line = window.ws_row && window.ws_ypixel
                              ? (uint32_t)(window.ws_ypixel / window.ws_row)
                              : USUAL_LINE_HEIGHT;
    const uint32_t side = (LINES * MIN(MAX(line, BAND), MAX_LINE_HEIGHT) - 1) / BAND * BAND;
    const uint8_t *const pixels = square_pixels(file, side);
    if (!pixels)
        return;
    printf("\033P0;1q\"1;1;%u;%u", side, side);
    const int percent = 100 / (LEVELS - 1);
    for (int colour = 0; colour < COLOURS; colour++)
        printf("#%d;2;%d;%d;%d", colour, colour / LEVELS / LEVELS * percent,
               colour / LEVELS % LEVELS * percent, colour % LEVELS * percent);
    for (size_t top = 0; top < side; top += BAND) {
        fputs(top ? "-" : "", stdout);
        draw_band(pixels + 3 * top * side, side);
    }
    fputs("\033\\", stdout);
}

/* The lines are made first, so that the screen does not scroll while the cursor's place is saved.
 */
void inline_picture_begin(picture_protocol protocol, pvdb_bytes file)
{
    const size_t mark = scratch_mark();
    printf("\n\n\n\033[%dA\0337", LINES);
    if (file.size)
        (protocol == PICTURES_KITTY   ? draw_kitty
         : protocol == PICTURES_ITERM ? draw_iterm
                                      : draw_sixel)(file);
    printf("\0338\033[B\033[%dC", PICTURE_COLUMNS);
    scratch_release(mark);
}

void inline_picture_end(void)
{
    putchar('\n');
}
