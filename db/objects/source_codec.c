/* A compressed source is its content id, a u8 codec, and a Zstandard frame. No file starts with its
 * own hash, so the two forms need no other mark, and format 1's sources read as they are. */
#include "db/objects/source_codec.h"

#include "db/storage/compression.h"
#include "descriptors/mesh/pack.h"

enum { CODEC_FILE = 1, CODEC_TRIANGLES };

static bool saves_enough(size_t packed, size_t whole)
{
    return packed < whole - whole / 8;
}

/* Most pictures and archives are compressed already, which a piece from the middle shows. */
static status is_promising(bool *out, span bytes)
{
    enum { SMALL = 1 << 10, SAMPLE = 16 << 10 };
    *out = bytes.size >= SMALL;
    if (bytes.size < 4 * (size_t)SAMPLE)
        return STATUS_OK;
    buffer trial = {0};
    const status result =
        frame_compress(&trial, (span){bytes.data + bytes.size / 2, SAMPLE}, (span){0});
    *out = trial.size < SAMPLE - SAMPLE / 32;
    buffer_free(&trial);
    return result;
}

static status pack(buffer *out, buffer *filtered, span key, span bytes)
{
    const status result = mesh_pack(filtered, bytes);
    const bool triangles = result == STATUS_OK;
    bool promising = true;
    if (!triangles)
        TRY(result == STATUS_DAMAGED ? is_promising(&promising, bytes) : result);
    if (!promising)
        return STATUS_OK;
    buffer_put(out, key.data, key.size);
    buffer_put_u8(out, triangles ? CODEC_TRIANGLES : CODEC_FILE);
    return frame_compress(out, triangles ? buffer_span(filtered) : bytes, (span){0});
}

status source_pack(buffer *out, span key, span bytes)
{
    buffer filtered = {0};
    const status result = pack(out, &filtered, key, bytes);
    buffer_free(&filtered);
    if (result != STATUS_OK || !saves_enough(out->size, bytes.size))
        buffer_free(out);
    return result;
}

bool source_is_packed(span key, span stored)
{
    return stored.size > key.size && span_equal((span){stored.data, key.size}, key);
}

status source_unpack(span *out, buffer *space, span key, span stored)
{
    *out = stored;
    if (!source_is_packed(key, stored))
        return STATUS_OK;
    const bool triangles = stored.data[key.size] == CODEC_TRIANGLES;
    const span frame = {stored.data + key.size + 1, stored.size - key.size - 1};
    buffer filtered = {0};
    space->size = 0;
    status result = frame_expand(triangles ? &filtered : space, frame, (span){0});
    if (result == STATUS_OK && triangles)
        result = mesh_unpack(space, buffer_span(&filtered));
    buffer_free(&filtered);
    *out = buffer_span(space);
    return result == STATUS_DAMAGED ? FAIL(result, "a compressed source is damaged") : result;
}
