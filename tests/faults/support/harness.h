/* What the fault tests share: their two lengths, and child processes. */
#ifndef PIVOTDB_FAULTS_HARNESS_H
#define PIVOTDB_FAULTS_HARNESS_H

#include "tests/support/stores.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The second under `make soak`. */
uint32_t quick_or_long(uint32_t quick, uint32_t soak);

/* As fork. A failed assertion aborts the child, and the child dies with its parent. */
pid_t spawn(void);

/* Waits, and gives whether SIGKILL ended the child. Otherwise it must have exited with 0. */
bool was_killed(pid_t child);

#define assert_succeeds(child) assert_false(was_killed(child))

/* Zeroed memory that children share with their parent. */
void *shared_memory(size_t size);

/* For the flags in such memory. */
void await_flag(const atomic_uint *flag, uint32_t least);

/* In a child: gives up root's right to ignore permissions. */
void become_ordinary_user(void);

void copy_file(const char *to, const char *from);

/* Whether a file is being built for this name, or was left behind. */
bool has_leftover(const char *path);

/* Commits one small new object. */
status add_one(pvdb *db, const char *name);

uint64_t count_objects(pvdb *db);

#endif
