/* Small pictures in the margin of a table, for terminals that can show them. */
#ifndef PIVOTDB_CLI_INLINE_PICTURE_H
#define PIVOTDB_CLI_INLINE_PICTURE_H

#include "db/pivotdb.h"

#include <stdio.h>

typedef enum {
    PICTURES_AUTO,
    PICTURES_NONE,
    PICTURES_KITTY,
    PICTURES_ITERM,
    PICTURES_SIXEL
} picture_protocol;

#define PICTURES_CHOICES "auto|none|kitty|iterm|sixel"
#define PICTURES_HELP                                                                              \
    "show a picture beside each result, by this protocol of the terminal (default: the one that "  \
    "it is known to have)"

enum { PICTURE_COLUMNS = 8, MAX_INLINE_PICTURES = 20 };

/* For PICTURES_AUTO, that of the terminal on standard output, by the variables that it sets. */
picture_protocol picture_protocol_choose(picture_protocol wanted);

/* Draws an image file at the start of the next lines, and leaves the cursor beside it for one line
 * of text. A file that is empty or cannot be decoded leaves a gap. */
void inline_picture_begin(picture_protocol protocol, pvdb_bytes file);

/* After that line's end, moves below the picture. */
void inline_picture_end(void);

void put_base64(FILE *stream, pvdb_bytes bytes);

#endif
