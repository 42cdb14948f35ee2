/* Speed and size of identification, through the public calls, on one thread.
 *
 *     speed grow DB POOL COUNT    adds made-up photos to DB until it has COUNT objects
 *     speed add DB POOL           times adding them in bulk and one at a time, in DB itself
 *     speed ask DB PHOTO...       times extracting keypoints, and a whole identify from the file
 *
 * POOL is a database of real pictures. A made-up photo has the thumbnail and the view descriptors
 * of one of them, and keypoints drawn from all, each with an eighth of its signature flipped. So
 * words are as uneven as real ones, and no two photos are alike. */
#include "base/clock.h"
#include "base/random.h"
#include "db/describe/description.h"
#include "descriptors/keypoints/keypoints.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_POOLED = 16384, BULK = 256 };

static pvdb_description *pool[MOST_POOLED];
static keypoints originals[MOST_POOLED];
static uint32_t pooled;

static bool take_into_pool(void *txn, const pvdb_object *object)
{
    if (pvdb_description_load_view(&pool[pooled], txn, object->name, 0) != PVDB_OK)
        return false;
    const span string = reader_sized(&(reader){.rest = buffer_span(&pool[pooled]->keypoint_bytes)});
    void *const copy = memcpy(malloc(string.size), string.data, string.size);
    keypoints_read(&originals[pooled], (span){copy, string.size});
    pooled += originals[pooled].header.count == KEYPOINTS_STORED;
    return pooled < MOST_POOLED;
}

static status load_pool(const char *path)
{
    pvdb *db;
    pvdb_txn *txn;
    TRY(pvdb_open(&db, path, PVDB_OPEN_READ, NULL));
    TRY(pvdb_read_begin(&txn, db));
    TRY(pvdb_object_list(txn, NULL, take_into_pool, txn));
    pvdb_txn_end(txn);
    pvdb_close(db);
    return pooled ? STATUS_OK : FAIL(STATUS_INVALID, "the pool has no pictures");
}

/* Rewrites one of the pool's descriptions in place. */
static const pvdb_description *make_up(uint64_t number)
{
    uint64_t seed = number;
    pvdb_description *const made = pool[random_below(&seed, pooled)];
    keypoint *const points =
        (keypoint *)(made->keypoint_bytes.data + sizeof(uint32_t) + sizeof(keypoints_header));
    for (size_t index = 0; index < KEYPOINTS_STORED; index++) {
        points[index] = originals[random_below(&seed, pooled)].points[index];
        for (size_t half = 0; half < 2; half++) {
            uint64_t flips = UINT64_MAX;
            for (size_t halving = 0; halving < 3; halving++)
                flips &= random_next(&seed);
            points[index].signature[half] ^= flips;
        }
    }
    memcpy(unconst(made->manifest.entries.data), &number, sizeof number); /* its content id */
    return made;
}

static status measure_size(uint64_t *objects, pvdb *db, bool print)
{
    pvdb_txn *txn;
    pvdb_info *info;
    TRY(pvdb_read_begin(&txn, db));
    TRY(pvdb_info_get(&info, txn));
    *objects = info->photo_objects;
    if (print)
        printf("%zu photos: %.0f bytes a view in use, %.0f in the file\n", (size_t)*objects,
               (double)info->used_bytes / (double)info->views,
               (double)info->file_bytes / (double)info->views);
    pvdb_info_free(info);
    pvdb_txn_end(txn);
    return STATUS_OK;
}

static status add_photos(pvdb *db, uint64_t count, uint64_t step)
{
    uint64_t first;
    TRY(measure_size(&first, db, false));
    for (uint64_t done = 0; done < count;) {
        pvdb_txn *txn;
        TRY(pvdb_write_begin(&txn, db));
        for (const uint64_t end = MIN(done + step, count); done < end; done++) {
            char name[32];
            snprintf(name, sizeof name, "made-up-%zu", (size_t)(first + done));
            TRY(pvdb_object_add(NULL, txn, name, make_up(first + done), NULL));
        }
        TRY(pvdb_txn_commit(txn));
    }
    return STATUS_OK;
}

static status time_adding(pvdb *db, uint64_t count, uint64_t step)
{
    const double start = milliseconds_now();
    TRY(add_photos(db, count, step));
    printf("storing, %zu to a commit: %.3f ms a photo\n", (size_t)step,
           (milliseconds_now() - start) / (double)count);
    return STATUS_OK;
}

typedef struct {
    double extracting, describing, identifying, postings;
} costs;

static status time_photo(costs *sums, pvdb *db, const char *path)
{
    const pvdb_query_options options = {.work.threads = 1};
    buffer file = {0}, string = {0};
    image picture;
    TRY(buffer_read_file(&file, path, PVDB_MAX_FILE));
    TRY(image_decode(&picture, buffer_span(&file), 0));
    const double start = milliseconds_now();
    TRY(keypoints_extract(&string, &picture, true));
    const double extracted = milliseconds_now();
    pvdb_description *query;
    TRY(pvdb_describe_for(&query, PVDB_PURPOSE_IDENTIFY, db, NULL, &(pvdb_input){.path = path}, 1,
                          &options.work));
    const double described = milliseconds_now();
    pvdb_txn *txn;
    pvdb_identification *answer;
    TRY(pvdb_read_begin(&txn, db));
    TRY(pvdb_identify(&answer, txn, query, &options));
    pvdb_txn_end(txn);
    sums->identifying += milliseconds_now() - described;
    sums->describing += described - extracted;
    sums->extracting += extracted - start;
    sums->postings += (double)answer->postings;
    pvdb_identification_free(answer);
    pvdb_description_free(query);
    image_free(&picture);
    buffer_free(&string);
    buffer_free(&file);
    return STATUS_OK;
}

/* The first pass maps the pages in and tests their checksums. */
static status time_asking(pvdb *db, char **paths, int count)
{
    costs sums;
    for (size_t pass = 0; pass < 2; pass++) {
        sums = (costs){0};
        for (int index = 0; index < count; index++)
            TRY(time_photo(&sums, db, paths[index]));
    }
    printf("keypoints %.2f ms; identify %.2f ms, of which describing %.2f; %.0f postings\n",
           sums.extracting / count, (sums.describing + sums.identifying) / count,
           sums.describing / count, sums.postings / count);
    return STATUS_OK;
}

static status run(int argc, char **argv)
{
    pvdb *db;
    uint64_t objects;
    if (argc < 4)
        return FAIL(STATUS_INVALID, "the usage is at the top of its source");
    TRY(pvdb_open(&db, argv[2], PVDB_OPEN_CREATE, &(pvdb_settings){.no_sources = true}));
    TRY(measure_size(&objects, db, false));
    if (strcmp(argv[1], "ask") == 0)
        return time_asking(db, argv + 3, argc - 3);
    TRY(load_pool(argv[3]));
    if (argc > 4) {
        TRY(add_photos(db, MAX(strtoull(argv[4], NULL, 10), objects) - objects, BULK));
        return measure_size(&objects, db, true);
    }
    TRY(time_adding(db, 256, 1));
    return time_adding(db, 4 * BULK, BULK);
}

int main(int argc, char **argv)
{
    if (run(argc, argv) == STATUS_OK)
        return 0;
    fprintf(stderr, "speed: %s\n", error_message());
    return 1;
}
