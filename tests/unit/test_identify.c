/* pvdb_identify, and the upkeep of the tables behind it. */
#include "db/identify/keypoint_table.h"
#include "db/identify/segments.h"
#include "tests/support/scenes.h"
#include "tests/support/stores.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* More than a shortlist holds, so that the inverted file has to choose. */
enum { CARDS = 70, SCAN_SIDE = 96, MOST_SCENES = 3 };

static pvdb_description *scans[CARDS];

static pvdb_description *describe_scenes(pvdb_purpose purpose, const pvdb_settings *settings,
                                         const scene *scenes, size_t count)
{
    image photos[MOST_SCENES];
    pvdb_pixels pixels[MOST_SCENES];
    pvdb_input inputs[MOST_SCENES];
    for (size_t index = 0; index < count; index++) {
        photos[index] = scene_photograph(scenes[index]);
        pixels[index] =
            (pvdb_pixels){photos[index].pixels, scenes[index].side, scenes[index].side, 3, 0};
        inputs[index] = (pvdb_input){.pixels = &pixels[index]};
    }
    pvdb_description *description;
    assert_ok(pvdb_describe_for(&description, purpose, NULL, settings, inputs, count, NULL));
    for (size_t index = 0; index < count; index++)
        image_free(&photos[index]);
    return description;
}

static scene snapshot_of(uint64_t card)
{
    return (scene){.card = card, .place = {0.5, 0.45, 0.6, 2}, .clutter = card, .side = 256};
}

static pvdb_description *photo_of(uint64_t card)
{
    const scene photo = snapshot_of(card);
    return describe_scenes(PVDB_PURPOSE_IDENTIFY, NULL, &photo, 1);
}

static int describe_cards(void **state)
{
    for (size_t card = 0; card < CARDS; card++) {
        const scene scan = card_scan(card, SCAN_SIDE);
        scans[card] = describe_scenes(PVDB_PURPOSE_ADD, NULL, &scan, 1);
    }
    return 0;
}

static int free_cards(void **state)
{
    for (size_t card = 0; card < CARDS; card++)
        pvdb_description_free(scans[card]);
    return 0;
}

static const char *card_name(size_t card)
{
    static char name[16];
    snprintf(name, sizeof name, "card-%zu", card);
    return name;
}

/* Commits after each `step` cards. Even cards have the label "even". */
static pvdb *card_database(const char *name, const pvdb_settings *settings, size_t step)
{
    pvdb *const db = thing_database(name, settings);
    for (size_t first = 0; first < CARDS; first += step) {
        pvdb_txn *const txn = begin_writing(db);
        for (size_t card = first; card < MIN(first + step, CARDS); card++)
            assert_ok(
                pvdb_object_add(NULL, txn, card_name(card), scans[card],
                                &(pvdb_add_options){.attributes.label = card % 2 ? "" : "even"}));
        assert_ok(pvdb_txn_commit(txn));
    }
    return db;
}

/* The name of the match, or "". Valid until the next call. */
static const char *named_in(pvdb_txn *txn, uint64_t card, const pvdb_query_options *options)
{
    static char name[32];
    pvdb_description *const photo = photo_of(card);
    pvdb_identification *answer;
    assert_ok(pvdb_identify(&answer, txn, photo, options));
    snprintf(name, sizeof name, "%s", answer->match ? answer->match->name : "");
    pvdb_identification_free(answer);
    pvdb_description_free(photo);
    return name;
}

static const char *named(pvdb *db, uint64_t card)
{
    pvdb_txn *const txn = begin_reading(db);
    const char *const name = named_in(txn, card, NULL);
    pvdb_txn_end(txn);
    return name;
}

static pvdb_identification *answer_of(pvdb *db, const pvdb_description *photo,
                                      const pvdb_query_options *options)
{
    pvdb_txn *const txn = begin_reading(db);
    pvdb_identification *answer;
    assert_ok(pvdb_identify(&answer, txn, photo, options));
    pvdb_txn_end(txn);
    return answer;
}

static void add_one(pvdb *db, const char *name, const pvdb_description *given, pvdb_add_mode mode)
{
    pvdb_txn *const txn = begin_writing(db);
    assert_ok(pvdb_object_add(NULL, txn, name, given, &(pvdb_add_options){.mode = mode}));
    assert_ok(pvdb_txn_commit(txn));
}

static void a_card_is_found_amid_clutter_and_outlined(void **state)
{
    pvdb *const db = card_database("found.db", NULL, CARDS);
    pvdb_description *const photo = photo_of(12);
    pvdb_identification *const answer = answer_of(db, photo, NULL);
    assert_true(pvdb_description_is_cluttered(photo));
    assert_ptr_equal(answer->match, answer->candidates);
    assert_string_equal(answer->match->name, "card-12");
    assert_string_equal(answer->match->label, "even");
    assert_int_equal(answer->count, 5);
    assert_true(answer->postings > 0 && answer->verified < CARDS);
    assert_true(answer->match->confidence > 0.9 && answer->candidates[1].confidence < 0.01);
    assert_true(answer->match->located && !answer->candidates[1].located);
    const card_place at = snapshot_of(12).place;
    for (size_t corner = 0; corner < 4; corner++) {
        const double angle = at.angle + M_PI * (1.25 + (double)corner / 2.0),
                     radius = at.side / sqrt(2);
        assert_float_equal(answer->match->outline[corner][0], at.x + radius * cos(angle), 0.02);
        assert_float_equal(answer->match->outline[corner][1], at.y + radius * sin(angle), 0.02);
    }
    for (uint64_t stranger = CARDS; stranger < CARDS + 5; stranger++)
        assert_string_equal(named(db, stranger), "");
    pvdb_identification_free(answer);
    pvdb_description_free(photo);
    pvdb_close(db);
}

static void colours_tell_look_alikes_apart_and_copies_share_the_confidence(void **state)
{
    pvdb *const db = card_database("alike.db", NULL, CARDS);
    scene scan = card_scan(7, SCAN_SIDE), snapshot = snapshot_of(7);
    scan.recoloured = snapshot.recoloured = true;
    pvdb_description *const twin = describe_scenes(PVDB_PURPOSE_ADD, NULL, &scan, 1);
    pvdb_description *const photo = describe_scenes(PVDB_PURPOSE_IDENTIFY, NULL, &snapshot, 1);
    add_one(db, "twin-b", twin, PVDB_ADD_NEW);
    add_one(db, "twin-a", twin, PVDB_ADD_NEW);
    assert_string_equal(named(db, 7), "card-7");
    pvdb_identification *const answer = answer_of(db, photo, NULL);
    assert_non_null(answer->match);
    assert_string_equal(answer->candidates[0].name, "twin-a");
    assert_string_equal(answer->candidates[1].name, "twin-b");
    assert_float_equal(answer->candidates[1].confidence, 0.5, 0.05);
    pvdb_identification_free(answer);
    pvdb_description_free(photo);
    pvdb_description_free(twin);
    pvdb_close(db);
}

static void a_grey_photo_finds_a_coloured_card(void **state)
{
    pvdb *const db = card_database("grey.db", NULL, CARDS);
    image photo = scene_photograph(snapshot_of(9));
    for (size_t at = 0; at < (size_t)photo.width * photo.height; at++) {
        const uint8_t *const rgb = photo.pixels + 3 * at;
        photo.pixels[at] = (3 * rgb[0] + 6 * rgb[1] + rgb[2]) / 10;
    }
    const pvdb_pixels grey = {photo.pixels, photo.width, photo.height, 1, 0};
    pvdb_description *query;
    assert_ok(pvdb_describe_for(&query, PVDB_PURPOSE_IDENTIFY, db, NULL,
                                &(pvdb_input){.pixels = &grey}, 1, NULL));
    pvdb_identification *const answer = answer_of(db, query, NULL);
    assert_non_null(answer->match);
    assert_string_equal(answer->match->name, "card-9");
    pvdb_identification_free(answer);
    pvdb_description_free(query);
    image_free(&photo);
    pvdb_close(db);
}

static void filters_and_the_origin_leave_objects_out(void **state)
{
    pvdb *const db = card_database("filters.db", NULL, CARDS);
    pvdb_txn *const txn = begin_reading(db);
    assert_string_equal(named_in(txn, 4, &(pvdb_query_options){.label = "even"}), "card-4");
    assert_string_equal(named_in(txn, 5, &(pvdb_query_options){.label = "even"}), "");
    assert_string_equal(named_in(txn, 5, &(pvdb_query_options){.where = "name != 'card-5'"}), "");
    assert_string_equal(named_in(txn, 5, &(pvdb_query_options){.kind = PVDB_KIND_MESH}), "");
    pvdb_description *stored;
    pvdb_identification *answer;
    assert_ok(pvdb_description_load(&stored, txn, "card-5"));
    assert_ok(pvdb_identify(&answer, txn, stored, &(pvdb_query_options){.k = 1000}));
    assert_int_equal(answer->count, CARDS - 1);
    assert_null(answer->match);
    pvdb_identification_free(answer);
    pvdb_description_free(stored);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static void pictures_together_need_only_one_that_matches(void **state)
{
    pvdb *const db = card_database("together.db", NULL, CARDS);
    const scene photos[] = {snapshot_of(CARDS), snapshot_of(30), snapshot_of(CARDS + 1)};
    pvdb_description *const query = describe_scenes(PVDB_PURPOSE_IDENTIFY, NULL, photos, 3);
    pvdb_identification *const answer = answer_of(db, query, NULL);
    assert_non_null(answer->match);
    assert_string_equal(answer->match->name, "card-30");
    assert_int_equal(answer->match->query_view, 1);
    pvdb_identification_free(answer);
    pvdb_description_free(query);
    pvdb_close(db);
}

static void answers_do_not_depend_on_segments_batches_or_encoding(void **state)
{
    pvdb *const whole = card_database("whole.db", NULL, CARDS);
    pvdb *const grown = card_database("grown.db", NULL, 1);
    pvdb_description *const photos[] = {photo_of(3), photo_of(CARDS), photo_of(CARDS - 1)};
    const pvdb_description *decoded[COUNT_OF(photos)];
    for (size_t index = 0; index < COUNT_OF(photos); index++) {
        pvdb_bytes bytes;
        assert_ok(pvdb_description_encode(&bytes, photos[index], false));
        assert_ok(pvdb_description_decode(unconst(&decoded[index]), bytes));
        pvdb_bytes_free(&bytes);
    }
    pvdb_txn *const txn = begin_reading(grown);
    buffer segments = {0};
    assert_ok(segments_load(&segments, txn));
    assert_in_range(segments_count(&segments), 2, 6);
    pvdb_identification *batch[COUNT_OF(photos)];
    assert_ok(pvdb_identify_batch(batch, txn, decoded, COUNT_OF(photos), NULL));
    for (size_t index = 0; index < COUNT_OF(photos); index++) {
        pvdb_identification *const alone = answer_of(whole, photos[index], NULL);
        assert_int_equal(batch[index]->count, alone->count);
        for (size_t rank = 0; rank < alone->count; rank++) {
            assert_string_equal(batch[index]->candidates[rank].name, alone->candidates[rank].name);
            assert_true(batch[index]->candidates[rank].confidence ==
                        alone->candidates[rank].confidence);
        }
        pvdb_identification_free(alone);
        pvdb_identification_free(batch[index]);
        pvdb_description_free(unconst(decoded[index]));
        pvdb_description_free(photos[index]);
    }
    buffer_free(&segments);
    pvdb_txn_end(txn);
    pvdb_close(grown);
    pvdb_close(whole);
}

/* The keypoints of a database without sources exist nowhere else. */
static void keypoints_follow_every_change_without_sources(void **state)
{
    pvdb *db = card_database("changes.db", &(pvdb_settings){.no_sources = true}, 16);
    pvdb_txn *const txn = begin_writing(db);
    assert_ok(pvdb_object_remove(txn, "card-1"));
    assert_ok(pvdb_object_add(NULL, txn, "card-2", scans[1],
                              &(pvdb_add_options){.mode = PVDB_ADD_APPEND}));
    assert_string_equal(named_in(txn, 1, NULL), "card-2");
    assert_ok(pvdb_object_remove(txn, "card-4"));
    assert_ok(pvdb_object_add(NULL, txn, "card-3", scans[4],
                              &(pvdb_add_options){.mode = PVDB_ADD_REPLACE}));
    assert_ok(pvdb_object_remove_view(txn, "card-2", 0));
    assert_ok(pvdb_txn_commit(txn));
    for (size_t step = 0; step < 3; step++) {
        assert_sound(scratch_path(step < 2 ? "changes.db" : "imported.db"));
        assert_string_equal(named(db, 1), "card-2");
        assert_string_equal(named(db, 2), "");
        assert_string_equal(named(db, 3), "");
        assert_string_equal(named(db, 4), "card-3");
        if (step == 0)
            assert_ok(pvdb_reindex(db, NULL, NULL));
        if (step == 1) {
            buffer exported = store_export(db);
            const int file = file_of_bytes(buffer_span(&exported));
            assert_ok(pvdb_import(scratch_path("imported.db"), file, NULL));
            close(file);
            buffer_free(&exported);
            pvdb_close(db);
            db = store_open(scratch_path("imported.db"), PVDB_OPEN_READ);
        }
    }
    pvdb_close(db);
}

static bool file_has(const char *path, uint64_t signature)
{
    buffer file = {0};
    assert_ok(buffer_read_file(&file, path, SIZE_MAX));
    const bool found = memmem(file.data, file.size, &signature, sizeof signature);
    buffer_free(&file);
    return found;
}

static void removals_free_their_space_and_compaction_leaves_no_trace(void **state)
{
    pvdb *db = card_database("removed.db", NULL, CARDS);
    pvdb_txn *txn = begin_writing(db);
    keypoints first;
    assert_ok(keypoint_table_read(&first, txn, 1, 0));
    const uint64_t signature = first.points[0].signature[0];
    assert_ok(pvdb_object_remove(txn, "card-0"));
    assert_ok(pvdb_txn_commit(txn));
    pvdb_close(db);
    assert_true(file_has(scratch_path("removed.db"), signature));
    assert_ok(pvdb_compact(scratch_path("removed.db")));
    assert_false(file_has(scratch_path("removed.db"), signature));
    db = store_open(scratch_path("removed.db"), PVDB_OPEN_WRITE);
    for (size_t card = 1; card < CARDS; card++) {
        txn = begin_writing(db);
        buffer segments = {0};
        assert_ok(segments_load(&segments, txn));
        assert_int_equal(segments_count(&segments), 1);
        assert_true(3 * ((const segment *)segments.data)->view_count <= 4 * (CARDS - card));
        buffer_free(&segments);
        assert_ok(pvdb_object_remove(txn, card_name(card)));
        assert_ok(pvdb_txn_commit(txn));
    }
    txn = begin_reading(db);
    uint64_t postings, views;
    assert_ok(table_count(&postings, txn, TABLE_POSTINGS));
    assert_ok(table_count(&views, txn, TABLE_KEYPOINTS));
    assert_int_equal(postings + views, 0);
    assert_string_equal(named_in(txn, 1, NULL), "");
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static void damage_is_reported_and_reindex_repairs_it(void **state)
{
    /* A signature in the first chunk, the bits of the stored views, and a keypoint's word. */
    static const record_change changes[] = {{TABLE_POSTINGS, 3, 100, 1, true},
                                            {TABLE_POSTINGS, 2, 0, 2, true},
                                            {TABLE_KEYPOINTS, 5, 34, 1, false}};
    pvdb *const db = card_database("damaged.db", NULL, CARDS);
    for (size_t index = 0; index < COUNT_OF(changes); index++) {
        store_change_record(db, changes[index]);
        assert_problem(scratch_path("damaged.db"), table_name(changes[index].table));
        assert_ok(pvdb_reindex(db, NULL, NULL));
        assert_sound(scratch_path("damaged.db"));
    }
    assert_string_equal(named(db, 5), "card-5");
    pvdb_close(db);
}

static void missing_keypoints_are_computed_or_refused(void **state)
{
    pvdb *const plain =
        card_database("plain.db", &(pvdb_settings){.descriptors = "csd,ehd"}, CARDS);
    pvdb *const bare = thing_database("bare.db", &(pvdb_settings){.no_sources = true});
    const scene scan = card_scan(CARDS, SCAN_SIDE);
    pvdb_description *const search = describe_scenes(PVDB_PURPOSE_SEARCH, NULL, &scan, 1);
    pvdb_identification *answer;
    pvdb_txn *txn = begin_reading(plain);
    assert_fails(pvdb_identify(&answer, txn, scans[0], NULL), STATUS_INCOMPATIBLE,
                 "reindex --descriptors csd,ehd,depth,keypoints");
    pvdb_txn_end(txn);
    assert_ok(pvdb_reindex(plain, &(pvdb_settings){.descriptors = "csd,ehd,keypoints"}, NULL));
    add_one(plain, "late", search, PVDB_ADD_NEW);
    assert_string_equal(named(plain, 8), "card-8");
    assert_string_equal(named(plain, CARDS), "late");
    txn = begin_writing(bare);
    assert_fails(pvdb_object_add(NULL, txn, "late", search, NULL), STATUS_INCOMPATIBLE,
                 "no keypoints");
    assert_fails(pvdb_identify(&answer, txn, search, NULL), STATUS_INCOMPATIBLE, "no keypoints");
    assert_null(answer);
    pvdb_txn_end(txn);
    pvdb_description_free(search);
    pvdb_close(bare);
    pvdb_close(plain);
}

static void confidences_depend_on_the_leading_scores_alone(void **state)
{
    const double scores[PVDB_RIVALS + 2] = {9, 3, 2, 1, 0, -1, -2, -3, -3, -4};
    double all[COUNT_OF(scores)], leading[PVDB_RIVALS], close[2];
    assert_true(pvdb_confidences(all, scores, COUNT_OF(scores)));
    assert_true(pvdb_confidences(leading, scores, PVDB_RIVALS));
    assert_memory_equal(all, leading, sizeof leading);
    assert_false(pvdb_confidences(close, (const double[]){-7, -8}, 2));
    assert_false(pvdb_confidences(close, (const double[]){5, 4.9}, 2));
    assert_true(pvdb_confidences(close, (const double[]){30, 29.9}, 2));
    assert_in_range(100 * close[0], 45, 55);
    assert_false(pvdb_confidences(NULL, NULL, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_card_is_found_amid_clutter_and_outlined),
        cmocka_unit_test(colours_tell_look_alikes_apart_and_copies_share_the_confidence),
        cmocka_unit_test(a_grey_photo_finds_a_coloured_card),
        cmocka_unit_test(filters_and_the_origin_leave_objects_out),
        cmocka_unit_test(pictures_together_need_only_one_that_matches),
        cmocka_unit_test(answers_do_not_depend_on_segments_batches_or_encoding),
        cmocka_unit_test(keypoints_follow_every_change_without_sources),
        cmocka_unit_test(removals_free_their_space_and_compaction_leaves_no_trace),
        cmocka_unit_test(damage_is_reported_and_reindex_repairs_it),
        cmocka_unit_test(missing_keypoints_are_computed_or_refused),
        cmocka_unit_test(confidences_depend_on_the_leading_scores_alone),
    };
    return cmocka_run_group_tests(tests, describe_cards, free_cards);
}
