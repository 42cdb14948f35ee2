/* A recipe: how objects are described. Every database and every description has one. */
#ifndef PIVOTDB_SETTINGS_H
#define PIVOTDB_SETTINGS_H

#include "db/pivotdb.h"
#include "index/select.h"

/* Raised whenever decoding, framing or rendering gives the descriptors other pixels. */
enum { PICTURE_VERSION = 1 };

typedef struct {
    descriptor_set members;
    framing frame;
    select_method select;
    uint32_t pivots;
    bool keep_sources;
    uint32_t picture_version;
    uint32_t versions[DESCRIPTOR_MAX]; /* of each member's extractor */
} recipe;

/* `settings` may be NULL. */
status recipe_from_settings(recipe *out, const pvdb_settings *settings);

/* The recipe that follows `before`, with this build's versions; see pvdb_reindex. */
status recipe_revise(recipe *out, const recipe *before, const pvdb_settings *settings);

/* `names` holds the text that the settings point to. */
enum { RECIPE_NAMES_SIZE = DESCRIPTOR_MAX * 16 };
void recipe_to_settings(pvdb_settings *out, char names[RECIPE_NAMES_SIZE], const recipe *from);

void recipe_write(buffer *out, const recipe *from);
status recipe_read(recipe *out, reader *in);

/* Fails unless this build's extractors are the recipe's, so that their values may be compared. */
status recipe_check_current(const recipe *stored);

/* Fails unless something described by `given` has the `needed` descriptors as `stored` has them. */
status recipe_check_serves(const recipe *given, const recipe *stored, descriptor_set needed);

void recipe_layout(layout *out, const recipe *from, pvdb_kind kind);

#endif
