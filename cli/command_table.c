/* The commands, in the order in which --help lists them. */
#include "cli/command.h"

// clang-format off
#define COMMANDS(ROW) \
    ROW(create) \
    ROW(add) \
    ROW(sync) \
    ROW(identify) \
    ROW(query) \
    ROW(eval) \
    ROW(duplicates) \
    ROW(list) \
    ROW(show) \
    ROW(rename) \
    ROW(remove) \
    ROW(calibrate) \
    ROW(reindex) \
    ROW(check) \
    ROW(backup) \
    ROW(compact) \
    ROW(export) \
    ROW(import) \
    ROW(info) \
    ROW(describe) \
    ROW(serve) \
    ROW(shell)
// clang-format on

#define DECLARE(name) extern const command name##_command;
#define POINT_TO(name) &name##_command,

COMMANDS(DECLARE)

const command *const commands[] = {COMMANDS(POINT_TO) NULL};
