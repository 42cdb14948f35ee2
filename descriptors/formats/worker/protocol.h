/* What the library and a worker say to each other over the worker's standard input, a socket.
 *
 * Every message is a u64 size and that many bytes. The worker opens with WORKER_GREETING. Then, for
 * each file, the library sends two messages: the job's options and the file. The worker sends an
 * empty message each second while it is busy, and then the job's reply or the cause of its failure,
 * followed by a u8 status. It exits when the socket closes. */
#ifndef PIVOTDB_WORKER_PROTOCOL_H
#define PIVOTDB_WORKER_PROTOCOL_H

#include "base/bytes.h"

#define WORKER_GREETING "pivotdb-worker protocol 2"

/* These return 0 or an errno value, EPIPE if the other end has gone, and raise no signal. */
int message_send(int socket, span message);
int message_receive(buffer *out, int socket, size_t limit);

#endif
