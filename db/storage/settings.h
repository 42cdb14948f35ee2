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
} stored_settings;

/* `settings` may be NULL. */
status settings_from_public(stored_settings *out, const pvdb_settings *settings);

/* The recipe that follows `before`, with this build's versions; see pvdb_reindex. */
status settings_revise(stored_settings *out, const stored_settings *before,
                       const pvdb_settings *settings);

/* `names` holds the text that the settings point to. */
enum { SETTINGS_NAMES_SIZE = DESCRIPTOR_MAX * 16 };
void settings_to_public(pvdb_settings *out, char names[SETTINGS_NAMES_SIZE],
                        const stored_settings *from);

void settings_write(buffer *out, const stored_settings *from);
status settings_read(stored_settings *out, reader *in);

/* Fails unless this build's extractors are the recipe's, so that their values may be compared. */
status settings_check_current(const stored_settings *stored);

/* Fails unless something described by `given` has the `needed` descriptors as `stored` has them. */
status settings_check_serves(const stored_settings *given, const stored_settings *stored,
                             descriptor_set needed);

void settings_layout(feature_layout *out, const stored_settings *from, pvdb_kind kind);

#endif
