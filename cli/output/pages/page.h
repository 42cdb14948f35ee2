/* Writing one self-contained HTML page. It has no script and loads nothing, and its content
 * security policy says so. */
#ifndef PIVOTDB_CLI_PAGE_H
#define PIVOTDB_CLI_PAGE_H

#include "cli/output/object.h"
#include "cli/output/report_file.h"

typedef struct {
    report_file file;
    bool lacks_pictures;
} page;

/* Does nothing if `path` is NULL. Opening comes before the work, so that a bad path costs none. */
exit_status page_open(page *out, const char *path);

static inline bool page_wanted(const page *self)
{
    return self->file.stream != NULL;
}

/* The head and the heading. `kicker` says what kind of page it is. */
void page_begin(page *self, const char *kicker, const char *title, const char *database);
void page_end(page *self);

/* As report_file_close. */
exit_status page_close(page *self, exit_status so_far);

/* The only way for text to reach a page. The format is markup, and every %s is escaped, for use
 * between tags or in a quoted attribute. It also knows %u, %zu, %.Nf, %.Ng and %%. */
void html(page *self, const char *format, ...) FORMAT_AT(2);

typedef enum {
    PICTURE_SMALL = 96,
    PICTURE_MEDIUM = 160,
    PICTURE_LARGE = 256,
    PICTURE_PHOTO = 480
} picture_size;

/* A thumbnail of an image file, or a placeholder if `file` is empty or cannot be decoded. */
void page_picture(page *self, pvdb_bytes file, picture_size size, const char *description);

/* One entry of a <dl>. */
void page_fact(page *self, const char *term, const char *value);

/* Nothing for NULL. */
void page_chip(page *self, const char *text);

#endif
