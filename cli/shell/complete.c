/* Completion, from the tables of commands and options, the database and the file system. */
#include "cli/shell/complete.h"

#include "cli/output/text.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* A name that cannot be shown as it is cannot be put on the line either. */
static void offer(completion *self, const char *candidate)
{
    if (strncmp(candidate, self->typed, strlen(self->typed)) != 0)
        return;
    char *const printable = text_printable(candidate);
    if (strcmp(printable, candidate) != 0) {
        free(printable);
        return;
    }
    const char *const first = self->total++ ? self->candidates.items[0] : candidate;
    size_t shared = 0;
    while (shared < self->shared && first[shared] && first[shared] == candidate[shared])
        shared++;
    while (shared && (first[shared] & 0xc0) == 0x80) /* never half of a character */
        shared--;
    self->shared = shared;
    if (self->candidates.count < MAX_CANDIDATES)
        APPEND(&self->candidates, scratch_adopt(printable));
    else
        free(printable);
}

static bool offer_object(void *context, const pvdb_object *object)
{
    offer(context, object->name);
    return true;
}

static void offer_objects(completion *self, connection *database)
{
    pvdb_txn *txn;
    if (connection_open(database, PVDB_OPEN_READ, NULL) != PVDB_OK ||
        pvdb_read_begin(&txn, database->db) != PVDB_OK)
        return;
    pvdb_object_list(txn, self->typed, offer_object, self);
    pvdb_txn_end(txn);
}

static void offer_files(completion *self)
{
    const char *const home = getenv("HOME");
    if (home && strncmp(self->typed, "~/", 2) == 0)
        self->typed = scratch_format("%s%s", home, self->typed + 1);
    glob_t found = {0};
    glob(scratch_format("%s*", word_quote(self->typed, 0)), GLOB_MARK, NULL, &found);
    for (size_t index = 0; index < found.gl_pathc; index++)
        offer(self, found.gl_pathv[index]);
    globfree(&found);
}

static void offer_commands(completion *self)
{
    for (const command *const *row = commands; *row; row++)
        offer(self, (*row)->name);
    offer(self, "help");
    offer(self, "exit");
}

/* The option that `spelling` names, if any. With `offers`, offers them all on the way. */
static const option *scan_options(const command *chosen, const char *spelling, completion *offers)
{
    for (const option_group *const *group = command_groups(chosen); *group; group++) {
        for (const option *row = (*group)->options; row < (*group)->options + (*group)->count;
             row++) {
            if (offers)
                offer(offers, option_spelling(row->name));
            else if (strcmp(option_spelling(row->name), spelling) == 0)
                return row;
        }
    }
    return NULL;
}

static void offer_argument(completion *self, const command *chosen, const char *previous,
                           connection *database)
{
    const option *const row = scan_options(chosen, previous, NULL);
    const bool is_value = row && row->type != VALUE_NONE;
    const value_type type = is_value ? row->type : chosen->operands.type;
    if (!is_value && (*self->typed == '-' || type == VALUE_NONE)) {
        scan_options(chosen, NULL, self);
    } else if (type == VALUE_PATH) {
        offer_files(self);
    } else if (type == VALUE_OBJECT) {
        offer_objects(self, database);
    } else if (is_value && type == VALUE_CHOICE) {
        const text_list choices = choice_words(row->value);
        for (size_t index = 0; index < choices.count; index++)
            offer(self, choices.items[index]);
    }
}

completion complete(const split_line *line, connection *database)
{
    const size_t before = line->count - line->ends_in_word;
    completion self = {.typed = line->ends_in_word ? line->items[before].text : "",
                       .shared = SIZE_MAX};
    const command *const chosen = before ? command_find(line->items[0].text) : NULL;
    if (chosen)
        offer_argument(&self, chosen, line->items[before - 1].text, database);
    else if (before == 0 || (before == 1 && strcmp(line->items[0].text, "help") == 0))
        offer_commands(&self);
    return self;
}
