/* What all HTML pages share: the head and the style sheet, the escaping of text, and pictures as
 * data URLs. */
#include "cli/output/pages/page.h"

#include "cli/output/inline_picture.h"
#include "cli/output/text.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_OPENING "<!doctype html>\n<!-- Written by pivotdb, which may replace it. -->\n"

extern const char page_style[];
__asm__(".pushsection .rodata\n"
        "page_style: .incbin \"cli/output/pages/style.css\"\n"
        ".byte 0\n"
        ".popsection");

exit_status page_open(page *out, const char *path)
{
    *out = (page){0};
    return report_file_open(&out->file, path, PAGE_OPENING);
}

exit_status page_close(page *self, exit_status so_far)
{
    return report_file_close(&self->file, so_far);
}

static void put_escaped(FILE *stream, const char *text)
{
    char *const printable = text_printable(text);
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&\"'", *at))
            fprintf(stream, "&#%d;", *at);
        else
            putc(*at, stream);
    }
    free(printable);
}

void html(page *self, const char *format, ...)
{
    FILE *const stream = self->file.stream;
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            putc(*at, stream);
        } else if (*at == 's') {
            put_escaped(stream, va_arg(arguments, const char *));
        } else if (*at == '.') {
            const int digits = at[1] - '0';
            at += 2;
            fprintf(stream, *at == 'f' ? "%.*f" : "%.*g", digits, va_arg(arguments, double));
        } else {
            const bool is_size = *at == 'z';
            at += is_size;
            fprintf(stream, "%zu",
                    is_size ? va_arg(arguments, size_t) : (size_t)va_arg(arguments, uint32_t));
        }
    }
    va_end(arguments);
}

void page_begin(page *self, const char *kicker, const char *title, const char *database)
{
    html(self,
         "<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
         "img-src data:; style-src 'unsafe-inline'\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<title>%s: %s</title>\n<style>\n",
         kicker, title);
    fputs(page_style, self->file.stream);
    html(self,
         "</style>\n<header><p class=\"kicker\"><b>pivotdb</b> %s <span>%s</span></p>"
         "<h1>%s</h1></header>\n<main>\n",
         kicker, text_last_part(database), title);
}

void page_end(page *self)
{
    if (self->lacks_pictures)
        html(self, "<p class=\"note\">Pictures are missing where the database keeps no source "
                   "files, as with --no-sources.</p>\n");
    html(self, "</main>\n</html>\n");
}

void page_picture(page *self, pvdb_bytes file, picture_size size, const char *description)
{
    pvdb_bytes small = {0};
    if (!file.size || pvdb_thumbnail(&small, file, size) != PVDB_OK) {
        self->lacks_pictures |= !file.size;
        html(self, "<span class=\"picture missing\">no picture</span>");
        return;
    }
    html(self, "<img class=\"picture\" alt=\"%s\" src=\"data:image/%s;base64,", description,
         small.data[0] == 0xff ? "jpeg" : "png");
    put_base64(self->file.stream, small);
    html(self, "\">");
    pvdb_bytes_free(&small);
}

void page_fact(page *self, const char *term, const char *value)
{
    html(self, "<div><dt>%s</dt><dd>%s</dd></div>\n", term, value);
}

void page_chip(page *self, const char *text)
{
    if (text)
        html(self, "<span class=\"chip\">%s</span>", text);
}
