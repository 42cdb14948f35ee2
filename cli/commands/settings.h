/* The options for a database's settings, which `create`, `add` and `sync` share. */
#ifndef PIVOTDB_CLI_SETTINGS_H
#define PIVOTDB_CLI_SETTINGS_H

#include "cli/command.h"

#define FRAME_CHOICES "object|none"
#define SELECT_CHOICES "pivot|kmeans|css"
#define MODEL_HELP                                                                                 \
    "describe every view by a pretrained model too: siglip2, another name on the Hugging Face "    \
    "hub, "                                                                                        \
    "which is fetched once, or a folder"

typedef struct {
    pvdb_settings settings;
    text_list vectors;
} settings_values;

/* Fills a settings_values. */
extern const option_group settings_options;

/* The settings that the options ask for. */
pvdb_settings settings_given(const settings_values *values);

/* Downloads the model if there is one and it is not here yet. */
exit_status settings_fetch_model(const invocation *call, const char *model);

/* Opens the database if there is one, and refuses the given settings that it does not have. */
exit_status settings_open_existing(bool *exists, invocation *call, const pvdb_settings *given);

/* A dry run must not create the database, so it works on an empty one in a temporary folder. */
typedef struct {
    pvdb *db;
    const char *stand_in; /* that folder, or NULL */
} target_database;

/* The database to add to, which is created with the given settings if there is none. */
exit_status target_open(target_database *out, invocation *call, const pvdb_settings *given,
                        bool dry_run);
void target_close(target_database *self);

/* The names in a list that is joined by commas. Scratch memory. */
text_list descriptor_names(const char *list);

#endif
