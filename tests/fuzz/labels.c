/* Files of labels. Each row of a file that is accepted must be found under its own name. */
#include "tests/fuzz/fuzz.h"

#include "cli/inputs/labels.h"

void fuzz_seeds(void)
{
    /* Refusals are printed. Sanitizers write to the descriptor, not to this stream. */
    stderr = fopen("/dev/null", "w");
    FUZZ_REQUIRE(stderr);
    fuzz_add_text("name,label\nmug,cup\na/b.off,\"x, \"\"y\"\"\"\n");
    fuzz_add_text("\xef\xbb\xbfTitle\r\n\r\nid;Class;File name\r\n1;caf\xc3\xa9\xc2\xa0;m1\r\n");
    fuzz_add_text("PSB 1\n2 2\n\nthing 0 0\n\nbox thing 2\n12\n7\n");
    static const char wide[] = "\xff\xfem\0u\0g\0\t\0\xe9\0\r\0\n\0";
    fuzz_add_seed((span){(const uint8_t *)wide, sizeof wide - 1});
}

void fuzz_one(span input)
{
    const size_t mark = scratch_mark();
    label_list labels;
    if (labels_parse(&labels, "labels", input.size ? (const char *)input.data : "", input.size) ==
        EXIT_DONE) {
        FUZZ_REQUIRE(labels.count > 0);
        for (const label_entry *row = labels.items; row < labels.items + labels.count; row++)
            FUZZ_REQUIRE(*row->label &&
                         labels_find(&labels, &(label_key){.name = row->name}) == row);
    }
    scratch_release(mark);
}
