/* A name table gives objects a value each, from a file that names them as people do: the labels of
 * a CSV or Princeton .cla file, or the metadata of a CSV file. */
#ifndef PIVOTDB_COLLECT_NAME_TABLE_H
#define PIVOTDB_COLLECT_NAME_TABLE_H

#include "base/arena.h"

typedef struct {
    const char *name, *value;
    size_t row;
    bool used;
} name_entry;

/* A column that is not taken as the user may expect. */
typedef struct {
    const char *title, *cause;
} column_remark;

/* Starts zeroed, with `memory` set. */
typedef struct {
    arena *memory;
    LIST_OF(name_entry) entries; /* sorted by name, each name once */
    LIST_OF(column_remark) remarks;
    const char *guessed_title; /* the first cell of a row that was only guessed to be the header */
} name_table;

/* Appends the entries in a file's text, in any order. */
typedef status name_table_parser(name_table *out, const char *text);

/* The remarks are the columns that go unused. */
name_table_parser labels_parse;
name_table_parser labels_parse_cla;

/* Each value is a JSON object. The remarks are the columns of numbers that stay text. */
name_table_parser metadata_parse_csv;

status name_table_read(name_table *out, const char *path, name_table_parser *parse);

/* The same from a file's contents. */
status name_table_load(name_table *out, span file, name_table_parser *parse);

typedef struct {
    const char *name;
    const char *path; /* of the file or folder that the object is, or NULL */
    bool is_file;
} name_key;

/* The entry of an object, which is marked as used, or NULL. An entry gives its name or its path,
 * and may leave out the folders, a file's extension, or both. */
const name_entry *name_table_find(name_table *self, const name_key *object);

/* macOS stores the accents of file names apart from their letters, and spreadsheets do not. */
const char *text_composed(arena *memory, const char *text);

#endif
