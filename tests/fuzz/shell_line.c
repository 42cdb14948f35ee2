/* Lines of the shell: split, quoted again, parsed as options and printed. No command is run. */
#include "tests/fuzz/fuzz.h"

#include "cli/command.h"
#include "cli/output/text.h"
#include "cli/shell/words.h"

#include <stdlib.h>

void fuzz_seeds(void)
{
    /* Refusals are printed. Sanitizers write to the descriptor, not to this stream. */
    stderr = fopen("/dev/null", "w");
    FUZZ_REQUIRE(stderr);
    fuzz_add_text(
        "query --object 'it'\\''s' -k5 --radius=1e3 --tag a --tag \"b \\\" c\" --by view");
    fuzz_add_text("add ~/my\\ photos/*.png --group '^(.+)_' --pivots 3 -- -x # why\r\n");
    fuzz_add_text("show \"caf\xc3\xa9 \xe2\x80\xae\xe2\x80\xac\x1b[2J\xff\" --json");
}

static void require_quoting_keeps(const char *text)
{
    for (const char *quote = "'\""; *quote; quote++) {
        const split_line again =
            words_split(scratch_format("%c%s%c", *quote, word_quote(text, *quote), *quote));
        FUZZ_REQUIRE(again.count == 1 && !again.open_quote && !again.items->pattern);
        FUZZ_REQUIRE(strcmp(again.items->text, text) == 0);
    }
}

static void require_printable(const char *text)
{
    char *const printable = scratch_adopt(text_printable(text));
    FUZZ_REQUIRE(text_is_utf8(printable) && !strpbrk(printable, "\033\r\n\b\177"));
    json_t *const string = json_text(text);
    FUZZ_REQUIRE(string);
    json_decref(string);
}

void fuzz_one(span input)
{
    const size_t mark = scratch_mark();
    const split_line line = words_split(
        scratch_format("%.*s", (int)input.size, input.size ? (const char *)input.data : ""));
    text_list words = {0};
    for (size_t index = 0; index < line.count; index++) {
        require_quoting_keeps(line.items[index].text);
        require_printable(line.items[index].text);
        APPEND(&words, line.items[index].text);
    }
    const command *const chosen = words.count ? command_find(words.items[0]) : NULL;
    invocation call = {0};
    void *values;
    if (chosen && command_parse(&values, &call, chosen, words) == EXIT_DONE)
        FUZZ_REQUIRE(call.parsed.operands.count + call.parsed.given.count <= words.count);
    scratch_release(mark);
}
