/* Words and numbers of the text formats. Lines end in LF, CRLF or CR, `#` starts a comment, and
 * numbers may have a decimal point or comma, whatever the host program's locale. */
#ifndef PIVOTDB_MESH_SCAN_H
#define PIVOTDB_MESH_SCAN_H

#include "base/bytes.h"

typedef struct {
    const uint8_t *start, *at, *end;
} scanner;

/* Leaves the text as UTF-8 without a byte-order mark, pointing into `converted` if need be. */
status scan_decode(span *bytes, buffer *converted);

scanner scan_begin(span text);

/* Move to the next word, and tell whether there is one: on this line, or anywhere. */
bool scan_more_on_line(scanner *in);
bool scan_more(scanner *in);

/* Moves to the end of this line. */
void scan_skip_line(scanner *in);
/* Takes a name, which may hold spaces and `#`. */
span scan_rest_of_line(scanner *in);

/* These take the next word, on whichever line it is. */
span scan_word(scanner *in);
/* Only if it is `word`, in either case. */
bool scan_accept(scanner *in, const char *word);
status scan_expect(scanner *in, const char *word);
status scan_numbers(double *out, size_t count, scanner *in);
/* A whole number that is not negative. */
status scan_count(uint64_t *out, scanner *in);

/* The failure for a next word that is not `expected`, or for a file that ends here. */
status scan_failure(scanner *in, const char *expected);

bool word_is(span word, const char *text);
bool starts_with(span head, const char *text);

#endif
