/* Fetching a wave of records, and measuring each. */
#include "index/compare.h"

/* Of a longer record, only a few views are read. */
enum { PREFETCH_MAX = 4096 };

typedef struct {
    hit found;
    span views, shape;
} fetched;

static status offer(const comparer *self, hit *found)
{
    if (found->distance > ranking_radius(&self->run->found))
        return STATUS_OK;
    if (!found->name)
        TRY(self->objects->admit(self->objects->context, found));
    return found->name ? ranking_offer(&self->run->found, found) : STATUS_OK;
}

static status offer_views(const comparer *self, hit *found, const features *object)
{
    for (found->place = 0; found->place < self->table->measured.count[COLUMN]; found->place++) {
        found->view = features_number(object, found->place);
        found->distance =
            pairing_view_distance(self->table, found->place, ranking_radius(&self->run->found));
        TRY(offer(self, found));
    }
    return STATUS_OK;
}

static status fetch_record(span *out, const collection *objects, uint64_t id, bool shape)
{
    TRY(objects->locate(objects->context, out, id, shape));
    prefetch(out->data, out->size <= PREFETCH_MAX ? out->size : CACHE_LINE);
    return STATUS_OK;
}

static status fetch(fetched *out, const comparer *self, block_slot at)
{
    const query *const asker = &self->run->asker;
    hit *const found = &out->found;
    *found = (hit){.place = MAX_VIEWS, .id = block_id(at.from, at.slot), .layout = at.from->layout};
    TRY(block_views(&found->sketches, at.from, at.slot, FINE));
    if (query_has_shape(asker))
        TRY(fetch_record(&out->shape, self->objects, found->id, true));
    if (asker->distance.view_terms == 0)
        return STATUS_OK;
    if (!asker->scan)
        query_prefetch_object(asker, at, FINE);
    return fetch_record(&out->views, self->objects, found->id, false);
}

static status compare(comparer *self, fetched *one)
{
    const query *const asker = &self->run->asker;
    const uint32_t radius = ranking_radius(&self->run->found);
    hit *const found = &one->found;
    features object = {.layout = found->layout};
    self->compared++;
    if (query_has_shape(asker)) {
        TRY(features_read_shape(&object, one->shape));
        found->distance =
            query_shape_distance(asker, &object, asker->scan ? DISTANCE_NONE : radius);
        self->shapes++;
    }
    if (asker->distance.view_terms && (asker->scan || found->distance <= radius)) {
        TRY(features_read_views(&object, one->views));
        TRY(asker->scan ? pairing_scan(self->table, asker, &object)
                        : pairing_begin(self->table, asker, &object, &found->sketches));
        if (asker->kind == MEASURE_BY_VIEW)
            return offer_views(self, found, &object);
        const uint64_t sum =
            (uint64_t)found->distance + pairing_distance(self->table, radius - found->distance);
        found->distance = (uint32_t)MIN(sum, DISTANCE_NONE);
    }
    return offer(self, found);
}

static status blame(const comparer *self, status result, const fetched *one)
{
    if (result != STATUS_DAMAGED)
        return result;
    return self->objects->blame(self->objects->context, result, one->found.id);
}

status compare_wave(comparer *self, const candidate *wave, size_t count)
{
    fetched records[WAVE] = {0};
    for (size_t index = 0; index < count; index++) {
        const block_slot at = wave[index].at;
        __builtin_prefetch(at.from->ids + sizeof(uint64_t) * at.slot);
        block_prefetch_extent(at);
    }
    for (size_t index = 0; index < count; index++)
        TRY(blame(self, fetch(&records[index], self, wave[index].at), &records[index]));
    for (size_t index = 0; index < count; index++)
        if (records[index].found.id != self->run->excluded &&
            wave[index].bound <= ranking_radius(&self->run->found))
            TRY(blame(self, compare(self, &records[index]), &records[index]));
    return STATUS_OK;
}
