/* What the library and pivotdb-worker say to each other over the worker's standard input, a socket.
 *
 * Every message is a u64 size and that many bytes. The worker opens with WORKER_GREETING. Then, for
 * each file, the library sends two messages: three strings (the extension that selects Assimp's
 * importer, the file's folder and the root folder, the last two resolved or empty) and the file.
 * The worker sends an empty message each second while it is busy, and then a u8 status followed by
 * the encoded mesh or the cause of the failure. It exits when the socket closes. */
#ifndef PIVOTDB_WORKER_PROTOCOL_H
#define PIVOTDB_WORKER_PROTOCOL_H

#include "base/bytes.h"

#define WORKER_NAME "pivotdb-worker"
#define WORKER_GREETING WORKER_NAME " protocol 1"

/* These return 0 or an errno value, EPIPE if the other end has gone, and raise no signal. */
int message_send(int socket, span message);
int message_receive(buffer *out, int socket, size_t limit);

#endif
