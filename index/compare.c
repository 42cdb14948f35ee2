/* Stage 3 of a search. The records of a few candidates are fetched together, each one's exact
 * distance is computed, and those within the radius are offered to the ranking. */
#include "index/compare.h"

#include "base/prefetch.h"

/* Of a longer record, only a few views are read. */
enum { PREFETCH_MAX = 4096, OBJECTS_AHEAD = 2 };

/* What comparing an object reads. */
enum { VIEWS, SHAPE, SKETCHES, PARTS };

static status offer(const comparer *self, hit *found)
{
    if (found->distance > ranking_radius(&self->run->found))
        return STATUS_OK;
    if (self->nameless)
        found->name = "";
    if (!found->name)
        TRY(self->objects->admit(self->objects->context, found));
    return found->name ? ranking_offer(&self->run->found, found) : STATUS_OK;
}

static status offer_views(const comparer *self, hit *found, const features *object)
{
    for (found->place = 0; found->place < self->table->measured.count[COLUMN]; found->place++) {
        found->view = features_number(object, found->place);
        found->distance =
            hausdorff_view_distance(self->table, found->place, ranking_radius(&self->run->found));
        TRY(offer(self, found));
    }
    return STATUS_OK;
}

static status fetch(span parts[][PARTS], const comparer *self, const hit *wave, size_t count)
{
    const query *const asked = &self->run->asked;
    const collection *const objects = self->objects;
    const bool needed[] = {[VIEWS] = asked->distance.view_terms, [SHAPE] = query_has_shape(asked)};
    uint64_t ids[LOCATE_MAX];
    for (size_t index = 0; index < count; index++)
        ids[index] = wave[index].id;
    for (size_t part = VIEWS; part <= SHAPE; part++) {
        span records[LOCATE_MAX];
        if (needed[part])
            TRY(objects->locate(objects->context, records, ids, count, part == SHAPE));
        for (size_t index = 0; needed[part] && index < count; index++)
            parts[index][part] = records[index];
    }
    return STATUS_OK;
}

static inline __attribute__((always_inline)) void prefetch_object(const span parts[PARTS])
{
    for (size_t part = 0; part < PARTS; part++)
        if (parts[part].size <= PREFETCH_MAX)
            prefetch(parts[part]);
}

static status compare(comparer *self, hit *found, const block *from, const span parts[PARTS])
{
    const query *const asked = &self->run->asked;
    const uint32_t radius = ranking_radius(&self->run->found);
    features object = {.layout = found->layout};
    self->compared++;
    if (query_has_shape(asked)) {
        TRY(features_read_shape(&object, parts[SHAPE]));
        found->distance =
            query_shape_distance(asked, &object, asked->scan ? DISTANCE_NONE : radius);
        self->shapes++;
    }
    /* A hit keeps its sketches, for finding its best view. */
    if (from && found->distance <= radius)
        TRY(block_verify_views(from, &found->sketches));
    if (asked->distance.view_terms && (asked->scan || found->distance <= radius)) {
        TRY(features_read_views(&object, parts[VIEWS]));
        const uint32_t left = key_left(&asked->distance, radius, MIN(found->distance, radius));
        TRY(asked->scan || !hausdorff_bounds_pay(asked, &object, &found->sketches, !from)
                ? hausdorff_scan(self->table, asked, &object, asked->scan ? DISTANCE_NONE : left)
                : hausdorff_begin(self->table, asked, &object, &found->sketches));
        if (asked->measure == MEASURE_BY_VIEW)
            return offer_views(self, found, &object);
        found->distance =
            key_sum(&asked->distance, found->distance, hausdorff_distance(self->table, left));
    }
    return offer(self, found);
}

static status blame(const comparer *self, status result, const hit *found)
{
    if (result != STATUS_DAMAGED)
        return result;
    return self->objects->blame(self->objects->context, result, found->id);
}

status compare_wave(comparer *self, const candidate *wave, size_t count)
{
    TRY(cancellation_check(self->cancel));
    hit found[WAVE];
    span parts[WAVE][PARTS] = {0};
    for (size_t index = 0; index < count; index++)
        __builtin_prefetch(wave[index].at.from->ids + sizeof(uint64_t) * wave[index].at.slot);
    for (size_t index = 0; index < count; index++) {
        const block_slot at = wave[index].at;
        hit *const one = &found[index];
        *one = (hit){.id = block_id(at.from, at.slot), .layout = at.from->layout};
        object_sketches fine;
        TRY(blame(self, block_sketches(&fine, at), one));
        one->sketches = fine.views;
        if (self->run->asked.distance.view_terms && !self->run->asked.scan)
            parts[index][SKETCHES] = query_sketch_bytes(&self->run->asked, &fine);
    }
    for (size_t index = 0; index < count; index++)
        __builtin_prefetch(parts[index][SKETCHES].data);
    TRY(fetch(parts, self, found, count));
    for (size_t index = 0; index < count; index++)
        prefetch_object(parts[index]);
    for (size_t index = 0; index < count; index++)
        if (found[index].id != self->run->excluded &&
            wave[index].bound <= ranking_radius(&self->run->found))
            TRY(blame(self, compare(self, &found[index], wave[index].at.from, parts[index]),
                      &found[index]));
    return STATUS_OK;
}

status compare_objects(comparer *self, hit *wave, size_t count)
{
    TRY(cancellation_check(self->cancel));
    span parts[LOCATE_MAX][PARTS] = {0};
    TRY(fetch(parts, self, wave, count));
    for (size_t index = 0; index < count; index++)
        for (size_t part = VIEWS; part <= SHAPE; part++)
            __builtin_prefetch(parts[index][part].data);
    for (size_t index = 0, fetched = 0; index < count; index++) {
        while (fetched < MIN(index + OBJECTS_AHEAD, count))
            prefetch_object(parts[fetched++]);
        if (wave[index].id != self->run->excluded)
            TRY(blame(self, compare(self, &wave[index], NULL, parts[index]), &wave[index]));
    }
    return STATUS_OK;
}

status compare_hits(search *run, const collection *objects, const hit *hits, size_t count,
                    search_work *work)
{
    hausdorff_table table = {0};
    cancellation cancel = {.work = work, .task_count = 1};
    comparer self = {.run = run, .objects = objects, .table = &table, .cancel = &cancel};
    status result = STATUS_OK;
    for (size_t first = 0; result == STATUS_OK && first < count; first += LOCATE_MAX) {
        hit wave[LOCATE_MAX];
        const size_t size = MIN(count - first, LOCATE_MAX);
        for (size_t index = 0; index < size; index++) {
            const hit *const known = &hits[first + index];
            wave[index] = (hit){.name = known->name, .id = known->id, .layout = known->layout};
        }
        result = compare_objects(&self, wave, size);
    }
    run->counts.compared += self.compared;
    run->counts.distances += self.shapes + table.distances;
    hausdorff_free(&table);
    return result;
}
