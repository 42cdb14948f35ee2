/* Each table's name in the file, and the order of its keys. */
#include "db/storage/tables.h"

#include <string.h>

static const struct {
    const char *name;
    bool integer_keys;
} tables[TABLE_COUNT] = {
    [TABLE_META] = {"meta", false},
    [TABLE_NAMES] = {"names", false},
    [TABLE_OBJECTS] = {"objects", true},
    [TABLE_VIEWS] = {"views", true},
    [TABLE_SHAPES] = {"shapes", true},
    [TABLE_BLOCKS] = {"blocks", true},
    [TABLE_FREE_BLOCKS] = {"room", true},
    [TABLE_TOMBSTONES] = {"gaps", true},
    [TABLE_CONTENTS] = {"contents", false},
    [TABLE_SOURCES] = {"sources", false},
    [TABLE_REFERENCES] = {"references", false},
    [TABLE_BLOCK_CHECKSUMS] = {"checksums", true},
    [TABLE_PATCHES] = {"patches", false},
    [TABLE_FOLDERS] = {"folders", false},
    [TABLE_COLUMNS] = {"columns", false},
    [TABLE_KEYPOINTS] = {"keypoints", false},
    [TABLE_POSTINGS] = {"postings", false},
    [TABLE_STAGED] = {"staged", false},
    [TABLE_CELLS] = {"cells", true},
    [TABLE_PARTS] = {"parts", true},
    [TABLE_POINTS] = {"points", true},
};

const char *table_name(table which)
{
    return tables[which].name;
}

table table_named(const uint8_t *name, size_t size)
{
    table which = TABLE_META;
    while (which < TABLE_COUNT &&
           (*tables[which].name != (char)*name || strlen(tables[which].name) != size ||
            memcmp(tables[which].name, name, size) != 0))
        which++;
    return which;
}

bool table_has_integer_keys(table which)
{
    return tables[which].integer_keys;
}
