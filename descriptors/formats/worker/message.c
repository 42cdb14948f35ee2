/* Sized messages on a stream socket, for both ends of the worker's protocol. */
#include "descriptors/formats/worker/protocol.h"

#include <errno.h>
#include <sys/socket.h>

static int transfer(int socket, void *data, size_t size, bool sending)
{
    for (uint8_t *at = data; size;) {
        const ssize_t count =
            sending ? send(socket, at, size, MSG_NOSIGNAL) : recv(socket, at, size, MSG_WAITALL);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return count == 0 || errno == ECONNRESET ? EPIPE : errno == EAGAIN ? ETIMEDOUT : errno;
        at += count;
        size -= (size_t)count;
    }
    return 0;
}

int message_send(int socket, span message)
{
    uint64_t size = message.size;
    const int failure = transfer(socket, &size, sizeof size, true);
    return failure ? failure : transfer(socket, unconst(message.data), message.size, true);
}

int message_receive(buffer *out, int socket, size_t limit)
{
    uint64_t size = 0;
    out->size = 0;
    const int failure = transfer(socket, &size, sizeof size, false);
    if (failure || size == 0)
        return failure;
    if (size > limit)
        return EPROTO;
    return buffer_extend(out, size) ? transfer(socket, out->data, size, false) : ENOMEM;
}
