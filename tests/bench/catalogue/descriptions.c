/* The catalogue's descriptions, cached in files of one batch each, so that a stopped extraction
 * goes on where it was. */
#include "tests/bench/catalogue/catalogue.h"

#include "base/parallel.h"
#include "db/describe/description.h"
#include "descriptors/mpeg7/distances.h"
#include "descriptors/mpeg7/mpeg7.h"

#include <stdio.h>
#include <stdlib.h>

const pvdb_settings catalogue_settings = {
    .descriptors = "csd,scd,cld,ehd", .frame = PVDB_FRAME_NONE, .no_sources = true};

static file_path batch_path(catalogue from, size_t batch)
{
    return cache_path("descriptions/seed-%u-views-%u/%04zu", from.seed, from.views, batch);
}

static void describe_object(buffer *out, uint8_t *canvas, catalogue from, size_t index)
{
    pvdb_pixels pixels[PHOTO_VIEWS];
    pvdb_input inputs[PHOTO_VIEWS];
    catalogue_draw(canvas, from, index);
    for (size_t view = 0; view < from.views; view++) {
        pixels[view] = (pvdb_pixels){canvas + view * VIEW_BYTES, PHOTO_SIDE, PHOTO_SIDE, 3, 0};
        inputs[view] = (pvdb_input){.pixels = &pixels[view]};
    }
    pvdb_description *description;
    pvdb_bytes encoded;
    MUST(pvdb_describe_with(&description, &catalogue_settings, inputs, from.views,
                            &(pvdb_work){.threads = 1}));
    MUST(pvdb_description_encode(&encoded, description, false));
    buffer_put_sized(out, (span){encoded.data, encoded.size});
    pvdb_bytes_free(&encoded);
    pvdb_description_free(description);
}

static status describe_batch(void *context, size_t batch, uint32_t worker)
{
    (void)worker;
    const catalogue from = *(const catalogue *)context;
    const file_path path = batch_path(from, batch);
    if (file_exists(&path))
        return STATUS_OK;
    uint8_t *canvas = allocate((size_t)from.views * VIEW_BYTES + 1, 1);
    buffer file = {0};
    for (size_t i = 0; i < CATALOGUE_BATCH; i++)
        describe_object(&file, canvas, from, batch * CATALOGUE_BATCH + i);
    MUST(buffer_status(&file));
    cache_write(&path, buffer_span(&file));
    buffer_free(&file);
    free(canvas);
    return STATUS_OK;
}

static void prepare_batches(catalogue from, size_t first, size_t end)
{
    size_t missing = 0;
    for (size_t batch = first; batch < end; batch++) {
        const file_path path = batch_path(from, batch);
        missing += !file_exists(&path);
    }
    if (!missing)
        return;
    warnx("describing %zu objects of %u views", missing * CATALOGUE_BATCH, from.views);
    catalogue_load_photos();
    MUST(parallel_for(end, parallel_threads(0), describe_batch, &from));
}

static size_t batches_for(size_t count)
{
    return ROUND_UP(count, CATALOGUE_BATCH) / CATALOGUE_BATCH;
}

void catalogue_prepare(catalogue from, size_t count)
{
    prepare_batches(from, 0, batches_for(count));
}

pvdb_description **catalogue_read(catalogue from, size_t first, size_t count)
{
    prepare_batches(from, first / CATALOGUE_BATCH, batches_for(first + count));
    pvdb_description **descriptions = allocate(count, sizeof(pvdb_description *));
    buffer file = {0};
    reader in = {0};
    for (size_t i = 0; i < count; i++) {
        if (i % CATALOGUE_BATCH == 0) {
            const file_path path = batch_path(from, (first + i) / CATALOGUE_BATCH);
            MUST(buffer_read_file(&file, path.text, SIZE_MAX));
            in = (reader){.rest = buffer_span(&file)};
        }
        const span encoded = reader_sized(&in);
        if (pvdb_description_decode(&descriptions[i], (pvdb_bytes){encoded.data, encoded.size}))
            errx(1, "%s; delete %s", pvdb_error_message(), cache_path("descriptions").text);
    }
    buffer_free(&file);
    return descriptions;
}

void descriptions_free(pvdb_description **descriptions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pvdb_description_free(descriptions[i]);
    free(descriptions);
}

void description_features(int32_t *out, const pvdb_description *from, uint32_t place, uint32_t id)
{
    const uint8_t *stored = features_view(&from->features, place) + from->layout.offset[id];
    if (id != EHD) {
        descriptor_types[id]->view->values(out, stored);
        return;
    }
    _Alignas(PROBE_ALIGNMENT) uint8_t probe[EHD_PROBE_SIZE];
    descriptor_types[id]->prepare(probe, stored);
    for (size_t i = 0; i < (size_t)EDGE_TYPES * EHD_BINS; i++)
        out[i] = load_u16(probe + i * sizeof(uint16_t));
}
