/* The work of pvdb_check, which is done in a child process and sends its findings as notes. */
#ifndef PIVOTDB_UPKEEP_AUDIT_H
#define PIVOTDB_UPKEEP_AUDIT_H

#include "db/storage/child.h"
#include "db/storage/txn.h"

/* A note is this head, then two texts: an object's name or "", and a message. */
typedef struct {
    enum { NOTE_STAGE, NOTE_PROGRESS, NOTE_PROBLEM } kind;
    uint64_t total; /* objects */
    pvdb_check_summary so_far;
} note_head;

typedef struct {
    const child *parent;
    const pvdb_txn *txn;
    uint32_t threads;
    note_head state;
    uint64_t records;    /* that have been visited */
    totals found;        /* in the objects' records */
    uint64_t references; /* the sum of reference_hash over their sources */
} audit;

/* Says what is being read, in case that ends in a crash. */
void audit_stage(audit *self, const char *format, ...) PRINTF_LIKE(2);
void audit_progress(audit *self);

/* Reports `result` and goes on if it is damage. `object` may be NULL. */
status audit_note(audit *self, const char *object, status result);

/* Counts of references are compared by a sum of hashes, which takes no memory. */
uint64_t reference_hash(span content_id);

/* The three passes, in order. Each table is a sound tree; */
status audit_trees(audit *self);

/* each object is whole, and all that was derived from it is right; */
status audit_objects(audit *self);

/* and, if no problem has been found, the tables hold nothing besides. */
status audit_totals(audit *self);

#endif
