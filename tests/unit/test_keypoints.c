/* Extracting keypoints, their string of bytes, and the postings that are made of them. */
#include "index/identify/verify.h"
#include "tests/support/scenes.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

static buffer extract(scene which, bool for_query)
{
    image photo = scene_photograph(which);
    buffer string = {0};
    assert_ok(keypoints_extract(&string, &photo, for_query));
    image_free(&photo);
    return string;
}

static verification verify_strings(const buffer *query, const buffer *stored)
{
    query_picture *picture;
    keypoints view;
    verification found;
    assert_ok(query_picture_create(&picture, buffer_span(query)));
    assert_ok(keypoints_read(&view, buffer_span(stored)));
    verify(&found, picture, &view);
    query_picture_free(picture);
    return found;
}

static void every_level_gives_the_same_bytes_and_evidence(void **state)
{
    const scene photo = {.card = 1, .place = {0.5, 0.5, 0.7, 1}, .side = 173};
    buffer stored = extract(card_scan(1, 128), false), expected = extract(photo, true);
    const verification first = verify_strings(&expected, &stored);
    FOR_EACH_SIMD_LEVEL (level) {
        buffer string = extract(photo, true);
        const verification again = verify_strings(&string, &stored);
        assert_true(span_equal(buffer_span(&string), buffer_span(&expected)));
        assert_memory_equal(&again, &first, sizeof first);
        buffer_free(&string);
    }
    buffer_free(&stored);
    buffer_free(&expected);
}

static void a_query_starts_with_what_is_stored(void **state)
{
    buffer stored = extract(card_scan(2, 256), false), query = extract(card_scan(2, 256), true);
    keypoints read;
    assert_ok(keypoints_read(&read, buffer_span(&query)));
    assert_int_equal(read.header.count, KEYPOINTS_STORED);
    assert_true(read.weaker_count > 0);
    assert_true(span_equal(read.stored, buffer_span(&stored)));
    assert_true(stored.size + 24 <= 2 * 4096);
    buffer_free(&stored);
    buffer_free(&query);
}

static void the_transform_is_found_at_any_angle_and_size(void **state)
{
    buffer stored = extract(card_scan(3, 200), false);
    for (uint32_t turn = 0; turn < 7; turn++) {
        const card_place at = {0.45, 0.55, 0.4 + 0.17 * turn, 0.9 * turn};
        buffer query = extract((scene){.card = 3, .place = at, .clutter = turn, .side = 400}, true);
        const verification found = verify_strings(&query, &stored);
        assert_true(verification_locates(&found));
        assert_true(found.pictures.detail > 0.6);
        const point moved = transform_apply(&found.placement, (point){384, 256});
        assert_float_equal(moved.x / 512, at.x + at.side / 4 * cos(at.angle), 0.01);
        assert_float_equal(moved.y / 512, at.y + at.side / 4 * sin(at.angle), 0.01);
        buffer_free(&query);
    }
    buffer other = extract(card_scan(4, 200), true);
    const verification chance = verify_strings(&other, &stored);
    assert_false(verification_locates(&chance));
    buffer_free(&other);
    buffer_free(&stored);
}

static void pictures_of_any_shape_give_a_valid_string(void **state)
{
    static const uint32_t sides[][2] = {{1, 1},    {2, 3},    {4, 4},    {5, 11},
                                        {1, 3000}, {3000, 1}, {2000, 40}};
    uint64_t seed = 1;
    for (size_t index = 0; index < 2 * COUNT_OF(sides); index++) {
        image noise;
        assert_ok(image_create(&noise, sides[index / 2][0], sides[index / 2][1], 3 + index % 2));
        for (size_t at = 0; at < (size_t)noise.width * noise.height * noise.channels; at++)
            noise.pixels[at] = (uint8_t)random_next(&seed);
        buffer string = {0};
        assert_ok(keypoints_extract(&string, &noise, true));
        assert_true(verify_strings(&string, &string).palette > 0.99);
        buffer_free(&string);
        image_free(&noise);
    }
}

static void changed_strings_are_refused_or_harmless(void **state)
{
    buffer string = extract(card_scan(5, 64), true);
    keypoints read;
    assert_fails(keypoints_read(&read, (span){string.data, string.size - 1}), STATUS_DAMAGED,
                 "cut short");
    for (size_t bit = 0; bit < 8 * sizeof(keypoints_header); bit++) {
        string.data[bit / 8] ^= 1 << bit % 8;
        const status result = keypoints_read(&read, buffer_span(&string));
        if (bit < 16)
            assert_fails(result, STATUS_INCOMPATIBLE, "reindex");
        if (result == STATUS_OK)
            assert_true(isfinite(verify_strings(&string, &string).pictures.detail));
        string.data[bit / 8] ^= 1 << bit % 8;
    }
    buffer_free(&string);
}

static status keep_chunk(void *chunks, span chunk)
{
    assert_true(chunk.size <= CHUNK_SIZE);
    chunk.data = memcpy(malloc(chunk.size), chunk.data, chunk.size);
    buffer_put(chunks, &chunk, sizeof chunk);
    return buffer_status(chunks);
}

/* Half of the keypoints have one word, whose run then spans chunks. */
static void check_postings(uint32_t view_count, uint32_t each)
{
    enum { PROBES = 4, LIMIT = 28 };
    static const uint16_t words[PROBES] = {0, 777, 778, 65535};
    uint64_t seed = view_count;
    keypoint *const points = calloc((size_t)view_count * each, sizeof *points);
    keypoint_list *const views = calloc(view_count, sizeof *views);
    uint8_t wanted[SEGMENT_VIEWS / 8];
    memset(wanted, 0xbf, sizeof wanted);
    word_probe probes[PROBES];
    for (uint32_t index = 0; index < PROBES; index++)
        probes[index] = (word_probe){random_next(&seed), words[index], (uint16_t)index};
    uint64_t expected = 0, found = 0;
    for (uint32_t at = 0; at < view_count * each; at++) {
        const uint32_t pick = random_below(&seed, 16), view = at / each;
        points[at].signature[0] = random_next(&seed);
        points[at].word = pick < 8 ? 777 : pick < 12 ? words[pick - 8] : random_next(&seed);
        views[view] = (keypoint_list){points + (size_t)view * each, each};
        for (size_t index = 0; index < PROBES; index++) {
            const uint64_t apart =
                __builtin_popcountll(points[at].signature[0] ^ probes[index].signature);
            if (points[at].word == words[index] && apart <= LIMIT && bit_is_set(wanted, view))
                expected += random_next(&(uint64_t){view << 16 | index << 8 | apart});
        }
    }
    buffer kept = {0};
    assert_ok(postings_build(views, view_count, keep_chunk, &kept));
    const span *const chunks = (const span *)kept.data;
    const size_t chunk_count = kept.size / sizeof *chunks;
    FOR_EACH_SIMD_LEVEL (level) {
        buffer hits = {0};
        assert_ok(postings_search(&(segment_search){chunks, chunk_count, probes, PROBES, LIMIT,
                                                    wanted, view_count, 0, &hits, 0}));
        found = 0;
        for (size_t at = 0; at < hits.size / sizeof(posting_hit); at++) {
            const posting_hit hit = ((const posting_hit *)hits.data)[at];
            found += random_next(&(uint64_t){hit.view << 16 | hit.point << 8 | hit.distance});
        }
        assert_true(found != 0 && found == expected);
        buffer_free(&hits);
    }
    for (size_t index = 0; index < chunk_count; index++)
        free(unconst(chunks[index].data));
    buffer_free(&kept);
    free(views);
    free(points);
}

static void postings_give_exactly_the_near_keypoints(void **state)
{
    check_postings(1, 30);
    check_postings(100, KEYPOINTS_STORED);
    check_postings(SEGMENT_VIEWS, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_gives_the_same_bytes_and_evidence),
        cmocka_unit_test(a_query_starts_with_what_is_stored),
        cmocka_unit_test(the_transform_is_found_at_any_angle_and_size),
        cmocka_unit_test(pictures_of_any_shape_give_a_valid_string),
        cmocka_unit_test(changed_strings_are_refused_or_harmless),
        cmocka_unit_test(postings_give_exactly_the_near_keypoints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
