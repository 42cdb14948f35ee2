/* Pruned searches against the scan, where test_search.c does not reach: other descriptors, meshes,
 * extreme values, weights and scales, and the limits on views, pivots and blocks.
 *
 * Objects are made from stored forms, which costs no extraction and reaches values that no picture
 * gives. The bounds must hold for those too, since a decoded description may have any. */
#include "db/describe/description.h"
#include "db/storage/block_table.h"
#include "tests/support/things.h"

#include <stdio.h>
#include <stdlib.h>

enum { FAMILIES = 4, MODELS = 6 };

typedef struct {
    const char *descriptors;
    uint32_t pivots, objects, most_views;
    uint32_t giant_views; /* of the first object, if not 0 */
    uint32_t mesh_percent, questions;
    const char *vectors;
} world_plan;

typedef struct {
    world_plan plan;
    pvdb *db;
    stored_settings how;
    uint64_t random;
    buffer ancestors;                 /* the stored forms of a view, for each family */
    pvdb_description *models[MODELS]; /* whose shapes the meshes take */
} world;

static uint32_t below(world *self, uint32_t bound)
{
    return random_below(&self->random, bound);
}

/* Changes a few bytes, by a little or to anything. Few changes make the bounds tight. */
static void mutate(world *self, uint8_t *bytes, uint32_t size, uint32_t most)
{
    for (uint32_t left = below(self, most + 1); left > 0; left--) {
        uint8_t *const byte = &bytes[below(self, size)];
        *byte = (uint8_t)(below(self, 2) ? *byte + 1U : below(self, 256));
    }
}

/* A real view, noise, and the two ends of the range. */
static void make_ancestors(world *self)
{
    pvdb_description *const real = thing_describe(self->db, (thing){1, 0, 1});
    feature_layout all;
    settings_layout(&all, &self->how, PVDB_KIND_PHOTO);
    const size_t size = all.view_size;
    uint8_t *const bytes = buffer_extend(&self->ancestors, FAMILIES * size);
    assert_non_null(bytes);
    memset(bytes, 100, size);
    memcpy(bytes, real->features.views, real->layout.view_size);
    for (size_t at = 0; at < size; at++) {
        bytes[size + at] = (uint8_t)below(self, 256);
        bytes[2 * size + at] = 0;
        bytes[3 * size + at] = UINT8_MAX;
    }
    pvdb_description_free(real);
}

/* Each byte of a vector's stored form becomes one of its values. Most are of an ordinary size. */
static void make_vectors(world *self, buffer *views, const feature_layout *layout)
{
    static const float sizes[] = {1e-42f, 1e-20f, 1e-15f, 1e13f, 1e25f, 7e32f};
    const float size = below(self, 8) ? 0.01f : sizes[below(self, COUNT_OF(sizes))];
    for (size_t at = 0; at < views->size; at += layout->view_size) {
        FOR_EACH_DESCRIPTOR (id, layout->vectors) {
            const descriptor *const vector = &layout->list.at[id];
            uint8_t *const stored = views->data + at + layout->offset[id];
            float values[PVDB_MAX_DIMENSIONS];
            for (uint32_t value = 0; value < vector->dimensions; value++)
                values[value] = ((float)stored[value] - 127.5f) * size;
            assert_ok(vector->type->vector->store(stored, vector, values));
        }
    }
}

static pvdb_description *make_object(world *self, uint32_t count)
{
    const bool is_mesh = below(self, 100) < self->plan.mesh_percent;
    const pvdb_description *const like = is_mesh ? self->models[below(self, MODELS)] : NULL;
    pvdb_description *out;
    manifest head = like ? like->manifest : (manifest){.kind = PVDB_KIND_PHOTO};
    if (!like && self->plan.vectors && below(self, 2))
        head.kind = PVDB_KIND_VECTORS;
    head.view_count = count;
    head.source_count = head.kind == PVDB_KIND_VECTORS ? 0 : count + is_mesh;
    assert_ok(description_start(&out, &self->how, head.kind));
    manifest_begin(&out->manifest_bytes, &head);
    for (uint32_t index = 0; index < count + is_mesh; index++) {
        const uint64_t unique = random_next(&self->random);
        manifest_put(&out->manifest_bytes,
                     &(manifest_entry){content_id_of((span){(const uint8_t *)&unique, 8}), "v"});
    }
    if (like) {
        buffer_put(&out->shape_bytes, like->shape_bytes.data, like->shape_bytes.size);
        mutate(self, out->shape_bytes.data, out->layout.shape_size, below(self, 2) ? 4 : 400);
    }
    const uint32_t size = out->layout.view_size, family = below(self, FAMILIES);
    buffer views = {0};
    for (uint32_t view = 0; view < count; view++) {
        uint8_t *const bytes = buffer_extend(&views, size);
        const size_t from = below(self, 3) ? family : below(self, FAMILIES);
        const bool drifts = view > 0 && below(self, 3);
        memcpy(bytes, drifts ? bytes - size : self->ancestors.data + from * size, size);
        mutate(self, bytes, size, 1 + size / 32);
    }
    make_vectors(self, &views, &out->layout);
    assert_ok(description_select(out, buffer_span(&views), NULL));
    buffer_free(&views);
    return out;
}

static const char *name_of(char out[16], uint32_t index)
{
    snprintf(out, 16, "o%u", index);
    return out;
}

static void put_object(world *self, pvdb_txn *txn, uint32_t index)
{
    const bool giant = index == 0 && self->plan.giant_views;
    pvdb_description *const made =
        make_object(self, giant ? self->plan.giant_views : 1 + below(self, self->plan.most_views));
    const pvdb_add_options options = {PVDB_ADD_REPLACE,
                                      .attributes.label = below(self, 2) ? "a" : "b"};
    char name[16];
    assert_ok(pvdb_object_add(NULL, txn, name_of(name, index), made, &options));
    pvdb_description_free(made);
}

static void weigh_at_random(char out[512], world *self, descriptor_set members)
{
    static const char *const choices[] = {"1", "1", "3", "0.01", "1e4", "1e-300", "1e300"};
    *out = '\0';
    while (!*out)
        FOR_EACH_DESCRIPTOR (id, members)
            if (below(self, 3) == 0)
                snprintf(out + strlen(out), 32, "%s=%s,", self->how.descriptors.at[id].name,
                         choices[below(self, COUNT_OF(choices))]);
}

static void scale_at_random(world *self, pvdb_txn *txn)
{
    static const double choices[] = {2e-12, 0.01, 0.5, 1, 3, 100, 9e11};
    FOR_EACH_DESCRIPTOR (id, self->how.descriptors.all) {
        const descriptor_type *const row = self->how.descriptors.at[id].type;
        double scales[DESCRIPTOR_MAX_PARTS], means[DESCRIPTOR_MAX_PARTS] = {0};
        for (uint32_t part = 0; part < row->parts; part++)
            scales[part] = choices[below(self, COUNT_OF(choices))];
        const pvdb_descriptor_info info = {.name = self->how.descriptors.at[id].name,
                                           .version = row->version,
                                           .scale_count = row->parts,
                                           .scales = scales,
                                           .means = means};
        assert_ok(pvdb_scales_set(txn, &info, 1));
    }
}

static void assert_same_answer(const pvdb_results *found, const pvdb_results *scanned)
{
    assert_same_matches(found, scanned);
    for (size_t rank = 0; rank < found->count; rank++) {
        assert_int_equal(found->matches[rank].view, scanned->matches[rank].view);
        assert_int_equal(found->matches[rank].query_view, scanned->matches[rank].query_view);
    }
}

/* The last distance is then given as the radius, so that a bound one step too high shows. */
static void compare_with_scan(world *self, pvdb_txn *txn, const pvdb_description *asked,
                              pvdb_query_options options)
{
    pvdb_results *scanned, *found;
    options.pruning = PVDB_SCAN;
    assert_ok(pvdb_search(&scanned, txn, asked, &options));
    for (uint32_t way = 0; way < 3; way++) {
        options.pruning = way == 2 ? PVDB_NO_SKETCHES : 0;
        options.work.threads = 1 + below(self, 3);
        options.has_radius = way > 0 && scanned->count > 0;
        options.radius = options.has_radius ? scanned->matches[scanned->count - 1].distance : 0;
        FOR_EACH_SIMD_LEVEL (level)
            if (below(self, 3) == 0)
                break;
        assert_ok(pvdb_search(&found, txn, asked, &options));
        assert_same_answer(found, scanned);
        pvdb_results_free(found);
    }
    FOR_EACH_SIMD_LEVEL (level)
        continue;
    pvdb_results_free(scanned);
}

static void ask_at_random(world *self, pvdb_txn *txn)
{
    char name[16], weights[512];
    pvdb_description *asked = NULL;
    if (below(self, 2) ||
        pvdb_description_load(&asked, txn, name_of(name, below(self, self->plan.objects))))
        asked = make_object(self, 1 + below(self, below(self, 2) ? 2 : self->plan.most_views));
    pvdb_query_options options = {.k = 1 + below(self, below(self, 4) ? 8 : 60)};
    options.measure = (pvdb_measure)below(self, 4);
    options.pivots_only = below(self, 3) == 0;
    options.by_view = below(self, 5) == 0;
    options.kind = self->plan.mesh_percent && below(self, 3) == 0 ? PVDB_KIND_ANY : 0;
    options.label = below(self, 5) ? NULL : "a";
    const bool shapes = asked->layout.shapes && !options.kind && !options.by_view;
    weigh_at_random(weights, self, shapes ? self->how.descriptors.all : asked->layout.views);
    options.weights = below(self, 3) ? weights : NULL;
    compare_with_scan(self, txn, asked, options);
    pvdb_description_free(asked);
}

/* Asks after the first filling, after removals that leave tombstones, and after these are filled
 * again and the scales have changed. `also` sees the first of these states. */
static void run_world(world_plan plan, void (*also)(world *self, pvdb_txn *txn))
{
    static uint32_t worlds;
    char name[16];
    world self = {.plan = plan, .random = ++worlds};
    const pvdb_settings settings = {plan.descriptors, PVDB_FRAME_NONE,    PVDB_SELECT_KMEANS,
                                    plan.pivots,      .no_sources = true, .vectors = plan.vectors};
    self.db = thing_database(name_of(name, worlds), &settings);
    assert_ok(settings_from_public(&self.how, &settings));
    make_ancestors(&self);
    for (uint32_t index = 0; plan.mesh_percent && index < MODELS; index++)
        self.models[index] = thing_describe_mesh(self.db, index);
    for (uint32_t round = 0; round < (plan.questions ? 3 : 1); round++) {
        pvdb_txn *txn = begin_writing(self.db);
        for (uint32_t index = 0; index < plan.objects; index++) {
            if (round == 1 && index % 3 == 1)
                assert_ok(pvdb_object_remove(txn, name_of(name, index)));
            else if (round == 0 || (round == 2 && index % 5 == 1))
                put_object(&self, txn, index);
        }
        if (round == 2)
            scale_at_random(&self, txn);
        assert_ok(pvdb_txn_commit(txn));
        txn = begin_reading(self.db);
        if (round == 0 && also)
            also(&self, txn);
        for (uint32_t question = 0; question < plan.questions; question++)
            ask_at_random(&self, txn);
        pvdb_txn_end(txn);
    }
    for (uint32_t index = 0; index < MODELS; index++)
        pvdb_description_free(self.models[index]);
    buffer_free(&self.ancestors);
    pvdb_close(self.db);
}

static void each_view_descriptor_alone_and_all_together(void **state)
{
    for (uint32_t id = 0; id < descriptor_type_count; id++)
        if (descriptor_types[id]->view)
            run_world((world_plan){descriptor_types[id]->name, 1 + id % 2, 100, 6, .questions = 30},
                      NULL);
    run_world((world_plan){"csd,scd,cld,ehd,gradient", 3, 200, 12, .questions = 40}, NULL);
}

static void shapes_and_views_in_one_distance(void **state)
{
    run_world((world_plan){"cld,ehd,depth", 2, 120, 5, 0, 70, 40, NULL}, NULL);
    run_world((world_plan){"csd,depth,d2,aad,sprh,lfd", 2, 30, 3, 0, 90, 15, NULL}, NULL);
}

static void vectors_alone_and_with_other_descriptors(void **state)
{
    run_world((world_plan){"cld", 2, 400, 1, .questions = 30, .vectors = "a:3:l2"}, NULL);
    run_world((world_plan){"cld", 3, 150, 24, .questions = 40, .vectors = "a:45,b:1:l2"}, NULL);
    run_world((world_plan){"cld,ehd", 2, 90, 5, 0, 40, 40, "a:136:l2"}, NULL);
    run_world((world_plan){"cld", 2, 12, 3, .questions = 8, .vectors = "a:4096"}, NULL);
    run_world((world_plan){"cld", 4, 6, 150, 1500, .questions = 8, .vectors = "a:8:l2"}, NULL);
}

static void assert_first_block_is_full(world *self, pvdb_txn *txn)
{
    collection stored;
    block first;
    assert_ok(block_table_list(&stored, txn, PVDB_KIND_PHOTO));
    assert_ok(block_read(&first, stored.blocks->layout, stored.blocks->bytes, (span){0}));
    assert_int_equal(first.count, BLOCK_MAX_OBJECTS);
}

static void blocks_with_the_most_objects(void **state)
{
    run_world((world_plan){"cld", 1, 5000, 1, .questions = 25}, assert_first_block_is_full);
}

static void ask_with_the_giant(world *self, pvdb_txn *txn)
{
    pvdb_description *const giant = make_object(self, PVDB_MAX_VIEWS);
    assert_int_equal(giant->features.pivot_count, PVDB_MAX_PIVOTS);
    for (pvdb_measure kind = PVDB_MEASURE_HAUSDORFF; kind <= PVDB_MEASURE_MEAN; kind++)
        compare_with_scan(self, txn, giant, (pvdb_query_options){.k = 3, .measure = kind});
    pvdb_description_free(giant);
}

static void the_most_views_and_pivots(void **state)
{
    run_world((world_plan){"cld,ehd", PVDB_MAX_PIVOTS, 6, 90, .questions = 3}, ask_with_the_giant);
    run_world((world_plan){NULL, PVDB_MAX_PIVOTS, 4, 9, PVDB_MAX_VIEWS, .questions = 10}, NULL);
}

static void ask_on_two_threads(world *self, pvdb_txn *txn)
{
    enum { BLOCKS_FOR_TWO_THREADS = 256 };
    collection stored;
    assert_ok(block_table_list(&stored, txn, PVDB_KIND_PHOTO));
    assert_true(stored.block_count >= BLOCKS_FOR_TWO_THREADS);
    for (uint32_t question = 0; question < 4; question++) {
        pvdb_description *const asked = make_object(self, 1 + question % 3);
        pvdb_query_options options = {.measure = (pvdb_measure)(question % 4), .work.threads = 2};
        pvdb_results *found, *scanned;
        assert_ok(pvdb_search(&found, txn, asked, &options));
        options.pruning = PVDB_SCAN;
        assert_ok(pvdb_search(&scanned, txn, asked, &options));
        assert_same_answer(found, scanned);
        pvdb_results_free(found);
        pvdb_results_free(scanned);
        pvdb_description_free(asked);
    }
}

static void enough_blocks_for_two_ranges(void **state)
{
    run_world((world_plan){"csd,scd,cld,ehd,gradient", 1, 440, 1000, .questions = 0},
              ask_on_two_threads);
}

/* Exactness alone would not notice a bound that is always 0. */
static void each_stage_rules_out_most_of_what_it_sees(void **state)
{
    enum { OBJECTS = 1500 };
    const pvdb_settings settings = {"csd,scd,cld,ehd", PVDB_FRAME_NONE, .no_sources = true};
    pvdb *const db = thing_database("stages.db", &settings);
    pvdb_txn *const txn = begin_writing(db);
    char name[16];
    for (uint32_t seed = 0; seed < OBJECTS; seed++)
        thing_add(txn, db, name_of(name, seed), (thing){seed, 0, 3}, NULL);
    pvdb_description *const asked = thing_describe(db, (thing){7, 1, 3});
    for (pvdb_measure measure = PVDB_MEASURE_HAUSDORFF; measure <= PVDB_MEASURE_MEAN; measure++) {
        pvdb_results *found;
        assert_ok(
            pvdb_search(&found, txn, asked, &(pvdb_query_options){.k = 1, .measure = measure}));
        assert_in_range(found->stats.sketched, 1, OBJECTS / 4);
        assert_in_range(found->stats.compared, 1, found->stats.sketched / 4);
        pvdb_results_free(found);
    }
    pvdb_description_free(asked);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_view_descriptor_alone_and_all_together),
        cmocka_unit_test(shapes_and_views_in_one_distance),
        cmocka_unit_test(vectors_alone_and_with_other_descriptors),
        cmocka_unit_test(each_stage_rules_out_most_of_what_it_sees),
        cmocka_unit_test(blocks_with_the_most_objects),
        cmocka_unit_test(the_most_views_and_pivots),
        cmocka_unit_test(enough_blocks_for_two_ranges)};
    return cmocka_run_group_tests_name("pruning", tests, NULL, NULL);
}
