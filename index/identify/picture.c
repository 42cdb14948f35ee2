/* Unpacking a query's keypoints. */
#include "index/identify/picture.h"

#include <stdlib.h>

/* One pass of a radix sort by word. */
static void sort_by_byte(word_probe *out, const word_probe *probes, size_t count, uint32_t shift)
{
    uint32_t starts[257] = {0};
    for (size_t index = 0; index < count; index++)
        starts[(probes[index].word >> shift & 0xff) + 1]++;
    for (size_t byte = 0; byte < 256; byte++)
        starts[byte + 1] += starts[byte];
    for (size_t index = 0; index < count; index++)
        out[starts[probes[index].word >> shift & 0xff]++] = probes[index];
}

static status unpack(query_picture *self)
{
    const keypoints *const from = &self->source;
    const uint32_t strong = from->header.count;
    reader further = {.rest = {from->further_words, SIZE_MAX}};
    const size_t words = from->further_words ? KEYPOINT_WORDS : 1;
    self->signatures.count = strong + from->weaker_count;
    for (uint32_t index = 0; index < self->signatures.count; index++) {
        const keypoint *const own =
            index < strong ? &from->points[index] : &from->weaker[index - strong];
        self->signatures.halves[0][index] = own->signature[0];
        self->signatures.halves[1][index] = own->signature[1];
        self->places[index] = keypoint_place_of(own);
        for (size_t rank = 0; rank < words; rank++)
            self->probes[self->probe_count++] = (word_probe){
                own->signature[0], rank == 0 ? own->word : reader_u16(&further), (uint16_t)index};
    }
    word_probe *const spare = malloc(sizeof self->probes);
    if (!spare)
        return FAIL_MEMORY();
    sort_by_byte(spare, self->probes, self->probe_count, 0);
    sort_by_byte(self->probes, spare, self->probe_count, 8);
    free(spare);
    palette_of(&self->middle, &from->box);
    return colour_pyramid_create(&self->colours, from);
}

status query_picture_create(query_picture **out, span string)
{
    *out = aligned_alloc(_Alignof(query_picture), sizeof **out);
    if (!*out)
        return FAIL_MEMORY();
    memset(*out, 0, sizeof **out);
    status result = keypoints_read(&(*out)->source, string);
    if (result == STATUS_OK)
        result = unpack(*out);
    if (result != STATUS_OK) {
        query_picture_free(*out);
        *out = NULL;
    }
    return result;
}

void query_picture_free(query_picture *self)
{
    if (self)
        colour_pyramid_free(&self->colours);
    free(self);
}
