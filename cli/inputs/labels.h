/* Files of labels: CSV with a name and a label in each row, or a Princeton classification (.cla).
 */
#ifndef PIVOTDB_CLI_LABELS_H
#define PIVOTDB_CLI_LABELS_H

#include "cli/output/output.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name, *label;
    size_t row;
    bool used;
} label_entry;

/* Sorted by name, each name once. Scratch memory. */
typedef struct {
    label_entry *items;
    size_t count;
} label_list;

exit_status labels_read(label_list *out, const char *path);

/* The same from a file's contents, which tell the format. `path` is for messages. */
exit_status labels_parse(label_list *out, const char *path, const char *data, size_t size);

typedef struct {
    const char *name;
    const char *path; /* of the file or folder that the object is, or NULL */
    bool is_file;
} label_key;

/* The row of an object, or NULL. A row gives its name or its path, and may leave out the folders, a
 * file's extension, or both. */
const label_entry *labels_find(label_list *self, const label_key *object);

/* The readers of the two formats. They take text with no zero byte, and leave the list unsorted. */
exit_status labels_parse_csv(label_list *out, const char *path, const char *text);
exit_status labels_parse_cla(label_list *out, const char *path, char *text);

#endif
