/* The collections as databases: cached ones to query, and scratch copies to change. */
#include "tests/bench/speed/speed.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

object_name name_of(size_t index)
{
    object_name name;
    snprintf(name.text, sizeof name.text, "%08zu", index);
    return name;
}

pvdb *open_new(const file_path *path)
{
    pvdb *db;
    MUST(pvdb_open(&db, path->text, PVDB_OPEN_NEW, &catalogue_settings));
    return db;
}

pvdb *open_writable(const file_path *path)
{
    pvdb *db;
    MUST(pvdb_open(&db, path->text, PVDB_OPEN_WRITE, NULL));
    return db;
}

void database_add(pvdb_txn *txn, size_t index, const pvdb_description *description)
{
    char label[16];
    snprintf(label, sizeof label, "%zu", index % LABELS);
    MUST(pvdb_object_add(NULL, txn, name_of(index).text, description,
                         &(pvdb_add_options){.attributes.label = label}));
}

double database_fill(pvdb *db, catalogue from, size_t first, size_t count,
                     bool (*wanted)(size_t index))
{
    double seconds = 0;
    catalogue_prepare(from, first + count);
    for (const size_t end = first + count; first < end; first += CATALOGUE_BATCH) {
        const size_t size = MIN(CATALOGUE_BATCH, end - first);
        pvdb_description **batch = catalogue_read(from, first, size);
        pvdb_txn *txn;
        const double start = now();
        MUST(pvdb_write_begin(&txn, db));
        for (size_t i = 0; i < size; i++)
            if (!wanted || wanted(first + i))
                database_add(txn, first + i, batch[i]);
        MUST(pvdb_txn_commit(txn));
        seconds += now() - start;
        descriptions_free(batch, size);
    }
    return seconds;
}

void database_delete(const file_path *path)
{
    file_path lock;
    snprintf(lock.text, sizeof lock.text, "%s-lock", path->text);
    unlink(lock.text);
    unlink(path->text);
}

file_path scratch_database(void)
{
    static uint32_t made;
    const file_path path = cache_path("scratch-%d-%u.db", (int)getpid(), made++);
    database_delete(&path);
    return path;
}

static void build(const file_path *path, collection objects)
{
    const file_path scratch = cache_draft(path);
    database_delete(&scratch);
    pvdb *db = open_new(&scratch);
    database_fill(db, objects.from, 0, objects.count, NULL);
    pvdb_close(db);
    cache_publish(path);
    database_delete(&scratch);
}

/* The hash of a small database. It changes with the sketches and with the layout of the file, and
 * so keeps a build from reading a database that another one made. */
static uint32_t format_stamp(void)
{
    static uint32_t stamp;
    if (!stamp) {
        const file_path path = cache_path("stamp-%d.db", (int)getpid());
        buffer file = {0};
        build(&path, usual_collection(CATALOGUE_BATCH));
        MUST(buffer_read_file(&file, path.text, SIZE_MAX));
        stamp = XXH32(file.data, file.size, 0);
        buffer_free(&file);
        database_delete(&path);
    }
    return stamp;
}

file_path database_of(collection objects)
{
    const file_path path = cache_path("databases/%08x/seed-%u-views-%u-%zu.db", format_stamp(),
                                      objects.from.seed, objects.from.views, objects.count);
    if (!file_exists(&path)) {
        warnx("building %s", path.text);
        build(&path, objects);
    }
    return path;
}

file_path scratch_copy(collection objects)
{
    const file_path original = database_of(objects), copy = scratch_database();
    const int from = open(original.text, O_RDONLY), to = creat(copy.text, 0666);
    ssize_t copied = 1;
    while (copied > 0)
        copied = copy_file_range(from, NULL, to, NULL, 1 << 30, 0);
    if (copied < 0 || fsync(to) != 0)
        err(1, "cannot copy %s", original.text);
    close(from);
    close(to);
    return copy;
}

uint64_t file_size(const file_path *path)
{
    struct stat about;
    if (stat(path->text, &about) != 0)
        err(1, "%s", path->text);
    return (uint64_t)about.st_size;
}

snapshot reading_begin(const file_path *path)
{
    snapshot view;
    MUST(pvdb_open(&view.db, path->text, PVDB_OPEN_READ, NULL));
    MUST(pvdb_read_begin(&view.txn, view.db));
    return view;
}

void reading_end(snapshot *view)
{
    pvdb_txn_end(view->txn);
    pvdb_close(view->db);
}
