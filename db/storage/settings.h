/* Settings: how objects are described. Every database has them, and so does every description. */
#ifndef PIVOTDB_SETTINGS_H
#define PIVOTDB_SETTINGS_H

#include "db/model/model.h"
#include "db/pivotdb.h"
#include "index/select.h"

/* Raised whenever framing or rendering gives the descriptors other pixels. */
enum { PICTURE_VERSION = 1 };

/* Keypoints are listed among the descriptors by users, but they have no distance and no id. A
 * database from before there were any is undecided, and gets them from its next reindex. */
typedef enum { KEYPOINTS_NONE, KEYPOINTS_KEPT, KEYPOINTS_UNDECIDED } keypoint_choice;

typedef struct {
    descriptor_list descriptors;
    framing frame;
    select_method select;
    uint32_t pivots;
    bool keep_sources;
    uint32_t picture_version;
    keypoint_choice keypoints;
    char model_name[MODEL_NAME_SIZE]; /* where the descriptor "model" has its weights */
} stored_settings;

/* `settings` may be NULL. */
status settings_from_public(stored_settings *out, const pvdb_settings *settings);

/* The settings that follow `before`, with this build's versions; see pvdb_reindex. */
status settings_revise(stored_settings *out, const stored_settings *before,
                       const pvdb_settings *settings);

/* The texts that public settings point to. */
typedef struct {
    char descriptors[(DESCRIPTOR_MAX + 1) * DESCRIPTOR_NAME_SIZE];
    char vectors[PVDB_MAX_VECTORS * (DESCRIPTOR_NAME_SIZE + sizeof ":4096:cosine")];
    char model[MODEL_NAME_SIZE];
} settings_texts;

void settings_to_public(pvdb_settings *out, settings_texts *texts, const stored_settings *from);

/* The stored form tells its own format, and reading takes every format. */
void settings_write(buffer *out, const stored_settings *from);
status settings_read(stored_settings *out, reader *in);

/* The id of the descriptor whose name is the first `length` bytes of `name`. The message of a
 * failure says how to get that descriptor, or which there are. */
status settings_find(uint32_t *id, const stored_settings *from, const char *name, size_t length);

/* Fails unless this build's extractors made the values, so that they may be compared. */
status settings_check_current(const stored_settings *stored);

/* Fails unless something described by `given` has the `needed` descriptors as `stored` has them. */
status settings_check_serves(const stored_settings *given, const stored_settings *stored,
                             descriptor_set needed);

/* Whether the two give an object the same features, byte for byte. */
bool settings_same_features(const stored_settings *a, const stored_settings *b);

/* Leaves only these descriptors, which get new ids. */
void settings_keep_only(stored_settings *self, descriptor_set members);

/* The descriptors that an object of this kind has. */
void settings_layout(feature_layout *out, const stored_settings *from, pvdb_kind kind);

#endif
