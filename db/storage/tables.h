/* The tables of a database, as docs/format.md lists them. */
#ifndef PIVOTDB_TABLES_H
#define PIVOTDB_TABLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FORMAT_VERSION = 2 };

typedef enum {
    TABLE_META,
    TABLE_NAMES,
    TABLE_OBJECTS,
    TABLE_VIEWS,
    TABLE_SHAPES,
    TABLE_BLOCKS,
    TABLE_FREE_BLOCKS,
    TABLE_TOMBSTONES,
    TABLE_CONTENTS,
    TABLE_SOURCES,
    TABLE_REFERENCES,
    /* Format 1 lacks the rest. They read as empty until its first write. */
    TABLE_BLOCK_CHECKSUMS,
    TABLE_PATCHES,
    TABLE_FOLDERS,
    TABLE_COLUMNS,
    TABLE_KEYPOINTS,
    TABLE_POSTINGS,
    TABLE_STAGED,
    TABLE_CELLS,
    TABLE_PARTS,
    TABLE_POINTS,
    TABLE_COUNT
} table;

enum { FORMAT_1_TABLES = TABLE_REFERENCES + 1 };

/* A bit for each table. */
typedef uint32_t table_set;
#define TABLE_BIT(which) ((table_set)1 << (which))

const char *table_name(table which);

/* TABLE_COUNT if there is none of that name. */
table table_named(const uint8_t *name, size_t size);

/* Whether the keys are uint64_t values, in their order. Other keys are in the order of memcmp. */
bool table_has_integer_keys(table which);

#endif
