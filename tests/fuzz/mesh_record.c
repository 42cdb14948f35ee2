/* The stored form of a mesh. Whatever decodes must encode to the same bytes. */
#include "descriptors/mesh/mesh.h"
#include "descriptors/mesh/pack.h"
#include "tests/fuzz/fuzz.h"

void fuzz_seeds(void)
{
    float positions[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};
    uint8_t colours[12] = {255, 0, 0, 0, 255};
    uint32_t triangles[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
    for (uint32_t coloured = 0; coloured < 2; coloured++) {
        buffer encoded = {0};
        const mesh shape = {positions, coloured ? colours : NULL, triangles, 4, 4, MESH_UP_UNKNOWN};
        FUZZ_REQUIRE(mesh_encode(&encoded, &shape) == STATUS_OK);
        fuzz_add_seed(buffer_span(&encoded));
        buffer packed = {0};
        FUZZ_REQUIRE(mesh_pack(&packed, buffer_span(&encoded)) == STATUS_OK);
        fuzz_add_seed(buffer_span(&packed));
        buffer_free(&packed);
        buffer_free(&encoded);
    }
}

/* Any input may be a packed mesh, and whatever packs must unpack to itself. */
static void check_packing(span input)
{
    buffer packed = {0}, unpacked = {0};
    mesh_unpack(&unpacked, input);
    unpacked.size = 0;
    if (mesh_pack(&packed, input) == STATUS_OK) {
        FUZZ_REQUIRE(mesh_unpack(&unpacked, buffer_span(&packed)) == STATUS_OK);
        FUZZ_REQUIRE(span_equal(buffer_span(&unpacked), input));
    }
    buffer_free(&packed);
    buffer_free(&unpacked);
}

void fuzz_one(span input)
{
    check_packing(input);
    mesh shape;
    const status result = mesh_decode(&shape, input);
    FUZZ_REQUIRE(result == STATUS_OK || result == STATUS_DAMAGED);
    if (result != STATUS_OK)
        return;
    buffer again = {0};
    FUZZ_REQUIRE(mesh_encode(&again, &shape) == STATUS_OK);
    FUZZ_REQUIRE(span_equal(buffer_span(&again), input));
    buffer_free(&again);
    mesh_free(&shape);
}
