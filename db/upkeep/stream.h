/* The frames of an export (see docs/format.md), written to and read from a file or a pipe. */
#ifndef PIVOTDB_UPKEEP_STREAM_H
#define PIVOTDB_UPKEEP_STREAM_H

#include "base/bytes.h"

typedef enum {
    FRAME_SCHEMA = 'S',
    FRAME_FILE = 'F',
    FRAME_OBJECT = 'O',
    FRAME_END = 'E'
} frame_type;

/* Starts with only `file` set, and ends with stream_free. */
typedef struct {
    int file;
    uint32_t format;   /* of the export that is being read */
    uint64_t checksum; /* of the last frame, which vouches for all before it */
    uint64_t offset;   /* bytes read */
    buffer pending;    /* not yet written, or not yet taken */
    size_t taken;
} stream;

status stream_write_head(stream *self);

/* FRAME_END also writes out what is pending. */
status stream_write(stream *self, frame_type type, span contents);

status stream_read_head(stream *self);

/* The contents are valid until the next call. Nothing may follow FRAME_END. */
status stream_read(frame_type *type, span *contents, stream *self);

void stream_free(stream *self);

#endif
