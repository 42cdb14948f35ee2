/* Stand-ins for the C library's functions, which the program's libraries call too. They count the
 * calls of one kind, and let one of them go wrong. */
#ifndef PIVOTDB_FAULTS_INJECT_H
#define PIVOTDB_FAULTS_INJECT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FAULT_NONE,
    FAULT_ALLOCATION, /* malloc and its kin give NULL */
    /* The others count the calls that write, sync, grow or rename a file. */
    FAULT_IO,        /* EIO, once */
    FAULT_FULL_DISK, /* a write stops half way, and from then on there is no space */
    FAULT_KILL       /* a write stops half way, and the process gets SIGKILL */
} fault;

/* Arms the fault for the call with this number, from 1. Forked children are spared. */
void fault_arm(fault kind, uint64_t call);

/* Gives the number of calls that were counted. */
uint64_t fault_disarm(void);

#endif
