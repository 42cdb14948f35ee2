/* A sector that is zeroed or a bit that is flipped, anywhere in the file. Whatever is then asked
 * gets the right answer or PVDB_DAMAGED, and a write does not make matters worse. */
#include "tests/faults/support/harness.h"

#include <fcntl.h>
#include <limits.h>
#include <xxhash.h>

enum { SECTOR = 512, PAGE = 4096, OBJECTS = 420, QUESTIONS = 15 };

typedef struct {
    char path[PATH_MAX];
    buffer bytes;
    uint32_t objects;
    bool has_keypoints;
    pvdb_description *queries[2], *newcomer;
    uint64_t answers[2][QUESTIONS]; /* before and after the write */
} subject;

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash + 1;
}

static status search(uint64_t *hash, pvdb_txn *txn, const pvdb_description *query,
                     pvdb_query_options options)
{
    pvdb_results *results;
    options.work.threads = 1;
    TRY(pvdb_search(&results, txn, query, &options));
    for (const pvdb_match *one = results->matches; one < results->matches + results->count; one++) {
        *hash = mix_text(mix_text(mix_text(*hash, one->name), one->label), one->view_name);
        *hash = XXH3_64bits_withSeed(&one->distance, sizeof one->distance, *hash);
    }
    pvdb_results_free(results);
    return STATUS_OK;
}

static bool mix_object(void *context, const pvdb_object *object)
{
    uint64_t *const hash = context;
    *hash = mix_text(mix_text(mix_text(*hash, object->name), object->label), object->metadata);
    return true;
}

/* An object that is wrongly said not to exist changes the hash. */
static status get_each(uint64_t *hash, pvdb_txn *txn)
{
    for (uint32_t number = 0; number < OBJECTS; number++) {
        char name[32];
        pvdb_object *object;
        snprintf(name, sizeof name, "photo-%u", number);
        const status result = pvdb_object_get(&object, txn, name);
        TRY(result == PVDB_NOT_FOUND ? STATUS_OK : result);
        if (object)
            mix_object(hash, object);
        pvdb_object_free(object);
    }
    return STATUS_OK;
}

static status identify(uint64_t *hash, pvdb_txn *txn, const subject *self)
{
    pvdb_identification *found;
    if (!self->has_keypoints)
        return STATUS_OK;
    TRY(pvdb_identify(&found, txn, self->queries[0], &(pvdb_query_options){.work.threads = 1}));
    for (const pvdb_candidate *one = found->candidates; one < found->candidates + found->count;
         one++)
        *hash = XXH3_64bits_withSeed(&one->score, sizeof one->score, mix_text(*hash, one->name));
    pvdb_identification_free(found);
    return STATUS_OK;
}

static status ask(uint64_t *hash, pvdb_txn *txn, const subject *self, uint32_t question)
{
    static const pvdb_query_options ways[QUESTIONS - 4] = {
        {0},
        {0},
        {.measure = PVDB_MEASURE_HAUSDORFF, .k = 3},
        {.pruning = PVDB_SCAN, .k = OBJECTS},
        {.by_view = true},
        {.kind = PVDB_KIND_ANY, .k = 40},
        {.label = "even", .pivots_only = true},
        {.pruning = PVDB_NO_SKETCHES},
        {.where = "shelf = 7 and views > 4"},
        {.recall = 0.8},
        {.weights = "ehd=1"},
    };
    *hash = 0;
    if (question < COUNT_OF(ways))
        return search(hash, txn, self->queries[question == 1 || question == 7], ways[question]);
    if (question == QUESTIONS - 2)
        return identify(hash, txn, self);
    if (question == QUESTIONS - 1)
        return get_each(hash, txn);
    return pvdb_object_list(txn, question % 2 ? "photo-2" : NULL, mix_object, hash);
}

/* Gives whether any question met the damage. Those that did not must be answered rightly. */
static bool ask_all(pvdb *db, const subject *self, const uint64_t *expected, size_t place)
{
    pvdb_txn *txn = NULL;
    const status begun = pvdb_read_begin(&txn, db);
    bool met = false;
    for (uint32_t question = 0; question < QUESTIONS; question++) {
        uint64_t hash = 0;
        const status result = begun == PVDB_OK ? ask(&hash, txn, self, question) : begun;
        met |= result != PVDB_OK;
        if (result == PVDB_OK ? hash != expected[question] : result != PVDB_DAMAGED)
            FAIL_TEST("damage at byte %zu: question %u gets %s", place, question,
                      result == PVDB_OK ? "a wrong answer" : error_message());
    }
    pvdb_txn_end(txn);
    return met;
}

static status change(pvdb *db, const subject *self)
{
    pvdb_txn *txn;
    TRY(pvdb_write_begin(&txn, db));
    status result = pvdb_object_add(NULL, txn, "photo-2a", self->newcomer, NULL);
    for (uint32_t number = self->objects / 4; result == PVDB_OK && number < self->objects / 2;
         number += 3) {
        char name[32];
        snprintf(name, sizeof name, "photo-%u", number);
        result = number % 4 ? pvdb_object_remove(txn, name)
                            : pvdb_object_update(txn, name, &(pvdb_attributes){.label = "new"});
    }
    if (result == PVDB_OK)
        return pvdb_txn_commit(txn);
    pvdb_txn_end(txn);
    return result;
}

static void learn(subject *self, pvdb *db, const char *original)
{
    snprintf(self->path, sizeof self->path, "%s", scratch_path("damaged.db"));
    assert_ok(buffer_read_file(&self->bytes, original, SIZE_MAX));
    for (uint32_t changed = 0; changed < 2; changed++) {
        pvdb_txn *const txn = begin_reading(db);
        for (uint32_t question = 0; question < QUESTIONS; question++)
            assert_ok(ask(&self->answers[changed][question], txn, self, question));
        pvdb_txn_end(txn);
        if (!changed)
            assert_ok(change(db, self));
    }
    pvdb_close(db);
}

/* Few bytes of a file are LMDB's own, so every other round aims at the heads of its tree pages. */
static size_t choose_place(const buffer *bytes, uint32_t round, uint64_t *random)
{
    enum { KIND_AT = 10, OVERFLOW = 4 };
    for (;;) {
        const size_t page = random_below(random, (uint32_t)(bytes->size / PAGE));
        const uint8_t *const start = bytes->data + page * PAGE;
        if (round % 4 < 2)
            return page * PAGE + random_below(random, PAGE);
        if (load_u64(start) == page && start[KIND_AT] != OVERFLOW)
            return page * PAGE + random_below(random, round % 8 < 4 ? 48 : PAGE);
    }
}

static void damage_again_and_again(subject *self, uint32_t rounds)
{
    pvdb *db;
    uint32_t met = 0, refused = 0;
    uint64_t random = 1;
    for (uint32_t round = 0; round < rounds; round++) {
        const size_t place = choose_place(&self->bytes, round, &random);
        uint8_t *const sector = self->bytes.data + place / SECTOR * SECTOR, saved[SECTOR];
        memcpy(saved, sector, SECTOR);
        if (round % 2)
            self->bytes.data[place] ^= (uint8_t)(1 << random_below(&random, 8));
        else
            memset(sector, 0, SECTOR);
        write_file(self->path, buffer_span(&self->bytes));
        memcpy(sector, saved, SECTOR);
        status result = pvdb_open(&db, self->path, PVDB_OPEN_WRITE, NULL);
        met += result != PVDB_OK || ask_all(db, self, self->answers[0], place);
        if (result == PVDB_OK) {
            result = change(db, self);
            ask_all(db, self, self->answers[result == PVDB_OK], place);
        }
        if (result != PVDB_OK && result != PVDB_DAMAGED)
            FAIL_TEST("damage at byte %zu: %s", place, error_message());
        refused += result != PVDB_OK;
        pvdb_close(db);
    }
    assert_true(met > rounds / 4 && refused > rounds / 20);
    print_message("zeroed sectors and flipped bits: %u, of which %u were met by a question and %u "
                  "by a write\n",
                  rounds, met, refused);
}

static void a_search_is_right_or_says_damaged_and_a_write_builds_on_none(void **state)
{
    static subject self = {.objects = OBJECTS};
    const pvdb_settings settings = {"csd,scd,cld,ehd", PVDB_FRAME_NONE, .no_sources = true};
    pvdb *const db = store_make("original.db", &settings, OBJECTS, 4);
    store_leave_gap(db);
    self.queries[0] = thing_describe(db, (thing){7, 0, 3});
    self.queries[1] = thing_describe_mesh(db, 1);
    self.newcomer = thing_describe(db, (thing){1000, 0, 4});
    learn(&self, db, scratch_path("original.db"));
    damage_again_and_again(&self, quick_or_long(150, 20000));
}

static void the_same_holds_with_sources_keypoints_and_vectors(void **state)
{
    static subject self = {.objects = 40, .has_keypoints = true};
    pvdb *const db = thing_database("rich.db", &(pvdb_settings){.vectors = STORE_VECTORS});
    pvdb_txn *const txn = begin_writing(db);
    for (uint32_t number = 0; number < self.objects; number++) {
        char name[32];
        snprintf(name, sizeof name, "photo-%u", number);
        pvdb_description *const one = store_describe(db, (thing){number, 0, 1 + number % 5});
        const pvdb_attributes given = {.label = "even", .metadata = "{\"shelf\": 7}"};
        assert_ok(pvdb_object_add(NULL, txn, name, one, &(pvdb_add_options){.attributes = given}));
        pvdb_description_free(one);
    }
    assert_ok(pvdb_txn_commit(txn));
    self.queries[0] = store_describe(db, (thing){7, 0, 1});
    self.queries[1] = store_describe(db, (thing){8, 2, 3});
    self.newcomer = store_describe(db, (thing){1000, 0, 4});
    learn(&self, db, scratch_path("rich.db"));
    damage_again_and_again(&self, quick_or_long(60, 5000));
}

static status search_once(pvdb *db, const pvdb_description *query)
{
    uint64_t hash = 0;
    pvdb_txn *const txn = begin_reading(db);
    const status result = search(&hash, txn, query, (pvdb_query_options){0});
    pvdb_txn_end(txn);
    return result;
}

static void what_was_verified_is_verified_again_once_the_file_is_changed(void **state)
{
    pvdb *const db = store_make("open.db", &(pvdb_settings){.frame = PVDB_FRAME_NONE}, 40, 0);
    pvdb_description *const query = thing_describe(db, (thing){7, 0, 3});
    assert_ok(search_once(db, query));
    pvdb_txn *const txn = begin_reading(db);
    span block;
    assert_ok(table_require(&block, txn, TABLE_BLOCKS, id_key(&(uint64_t){1})));
    const off_t place = block.data + 2048 - txn->base.pages.bytes;
    pvdb_txn_end(txn);
    usleep(20000); /* for the clock of file times to move on */
    const int file = open(scratch_path("open.db"), O_WRONLY);
    assert_int_equal(pwrite(file, (uint8_t[SECTOR]){0}, SECTOR, place), SECTOR);
    close(file);
    assert_fails(search_once(db, query), PVDB_DAMAGED, "'blocks'");
    pvdb_description_free(query);
    pvdb_close(db);
}

/* Either would pass every test of structure: the commit before the last is a sound one, and so is
 * a list of free pages that names a page in use. */
static void any_flipped_bit_in_a_header_or_the_free_list_is_harmless_or_found(void **state)
{
    pvdb *db = store_make("sealed.db", &(pvdb_settings){.frame = PVDB_FRAME_NONE}, 4, 0);
    store_leave_gap(db);
    assert_ok(add_one(db, "last"));
    pvdb_txn *txn = begin_reading(db);
    btree_cursor first;
    assert_ok(btree_seek(&first, NULL, &txn->base.free_list, (span){0}));
    const off_t free_page = first.value.data + sizeof(uint64_t) - txn->base.pages.bytes;
    pvdb_txn_end(txn);
    pvdb_close(db);
    const int file = open(scratch_path("sealed.db"), O_RDWR);
    for (size_t bit = 0; bit < 8 * (2 * sizeof(header) + 1); bit++) {
        const size_t byte = bit / 8, page = byte / sizeof(header);
        const off_t place = page < 2 ? (off_t)(page * PAGE + byte % sizeof(header)) : free_page;
        uint8_t value;
        assert_int_equal(pread(file, &value, 1, place), 1);
        assert_int_equal(pwrite(file, &(uint8_t){value ^ 1 << bit % 8}, 1, place), 1);
        status result = pvdb_open(&db, scratch_path("sealed.db"), PVDB_OPEN_WRITE, NULL);
        if (result == PVDB_OK) {
            assert_int_equal(count_objects(db), 5);
            result = pvdb_write_begin(&txn, db);
            pvdb_txn_end(txn);
        }
        if (result != PVDB_OK || page == 2)
            assert_fails(result, PVDB_DAMAGED, "damaged");
        pvdb_close(db);
        assert_int_equal(pwrite(file, &value, 1, place), 1);
    }
    close(file);
}

static uint32_t generation_of(pvdb *db)
{
    pvdb_txn *const txn = begin_reading(db);
    const uint32_t generation = txn->base.pages.generation;
    pvdb_txn_end(txn);
    return generation;
}

static void the_pages_that_a_writer_writes_make_no_reader_verify_again(void **state)
{
    pvdb *const db = store_make("beside.db", &(pvdb_settings){.frame = PVDB_FRAME_NONE}, 2, 0);
    const uint32_t first = generation_of(db);
    pvdb_txn *const txn = begin_writing(db);
    for (uint32_t step = 0; step < 2; step++) {
        usleep(10000);
        thing_add(txn, db, step ? "a" : "b", (thing){50 + step, 0, 2}, NULL);
        assert_ok(table_spill(txn));
        assert_int_equal(generation_of(db), first);
    }
    assert_ok(pvdb_txn_commit(txn));
    assert_int_equal(generation_of(db), first);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_is_right_or_says_damaged_and_a_write_builds_on_none),
        cmocka_unit_test(the_same_holds_with_sources_keypoints_and_vectors),
        cmocka_unit_test(what_was_verified_is_verified_again_once_the_file_is_changed),
        cmocka_unit_test(the_pages_that_a_writer_writes_make_no_reader_verify_again),
        cmocka_unit_test(any_flipped_bit_in_a_header_or_the_free_list_is_harmless_or_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
