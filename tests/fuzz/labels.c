/* Files of labels and of metadata. Each row of a file that is accepted must be found under its own
 * name. */
#include "tests/fuzz/fuzz.h"

#include "db/collect/name_table.h"

#include <jansson.h>

void fuzz_seeds(void)
{
    fuzz_add_text("name,label\nmug,cup\na/b.off,\"x, \"\"y\"\"\"\n");
    fuzz_add_text("\xef\xbb\xbfTitle\r\n\r\nid;Class;File name\r\n1;caf\xc3\xa9\xc2\xa0;m1\r\n");
    fuzz_add_text("sku;price;code\nmug;19,90;007\ncup;-1,5E+03;\n");
    fuzz_add_text("PSB 1\n2 2\n\nthing 0 0\n\nbox thing 2\n12\n7\n");
    static const char wide[] = "\xff\xfem\0u\0g\0\t\0\xe9\0\r\0\n\0";
    fuzz_add_seed((span){(const uint8_t *)wide, sizeof wide - 1});
}

static void try_as(name_table_parser *parse, span input)
{
    arena memory = {0};
    name_table table = {.memory = &memory};
    const bool accepted = name_table_load(&table, input, parse) == STATUS_OK;
    FUZZ_REQUIRE(!accepted || table.entries.count > 0);
    for (size_t index = 0; accepted && index < table.entries.count; index++) {
        const name_entry *const row = &table.entries.items[index];
        FUZZ_REQUIRE(*row->value && name_table_find(&table, &(name_key){.name = row->name}) == row);
        json_t *const value = json_loads(row->value, 0, NULL);
        FUZZ_REQUIRE(parse == labels_parse || json_is_object(value));
        json_decref(value);
    }
    arena_free(&memory);
}

void fuzz_one(span input)
{
    try_as(labels_parse, input);
    try_as(metadata_parse_csv, input);
}
