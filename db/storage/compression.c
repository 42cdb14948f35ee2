/* Compressing and expanding single frames with libzstd, for sources and for patches. */
#include "db/storage/compression.h"

#include "db/pivotdb.h"

#include <zstd.h>
#include <zstd_errors.h>

/* On mesh files, the default level takes longer and saves only a few percent more. */
enum { LEVEL = 1 };

/* A base is searched for long matches only, over a window that has all of it. */
static void refer_to_base(ZSTD_CCtx *context, span bytes, span base)
{
    enum { LEAST_WINDOW = 10, MOST_WINDOW = 27 };
    const int window = 64 - __builtin_clzll(base.size + bytes.size);
    ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, MIN(MAX(window, LEAST_WINDOW), MOST_WINDOW));
    ZSTD_CCtx_refPrefix(context, base.data, base.size);
}

status frame_compress(buffer *out, span bytes, span base)
{
    const size_t most = ZSTD_compressBound(bytes.size);
    uint8_t *const frame = buffer_extend(out, most);
    ZSTD_CCtx *const context = frame ? ZSTD_createCCtx() : NULL;
    if (!context)
        return FAIL_MEMORY();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    if (base.size)
        refer_to_base(context, bytes, base);
    const size_t size = ZSTD_compress2(context, frame, most, bytes.data, bytes.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        return FAIL_MEMORY();
    out->size -= most - size;
    return STATUS_OK;
}

status frame_expand(buffer *out, span frame, span base)
{
    const unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size > PVDB_MAX_FILE)
        return STATUS_DAMAGED;
    uint8_t *const bytes = buffer_extend(out, size);
    ZSTD_DCtx *const context = bytes ? ZSTD_createDCtx() : NULL;
    if (!context)
        return FAIL_MEMORY();
    size_t made = base.size ? ZSTD_DCtx_refPrefix(context, base.data, base.size) : 0;
    if (!ZSTD_isError(made))
        made = ZSTD_decompressDCtx(context, bytes, size, frame.data, frame.size);
    ZSTD_freeDCtx(context);
    if (ZSTD_getErrorCode(made) == ZSTD_error_memory_allocation)
        return FAIL_MEMORY();
    return made == size ? STATUS_OK : STATUS_DAMAGED;
}
