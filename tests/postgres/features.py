"""features.py BASELINE OBJECTS...: vectors, filters and identify through C, Python and SQL.

It runs on a local cluster of one shard, which it makes anew for each collection. The ways take
turns on the same queries, each with one thread.
"""
import ctypes
import io
import os
import shutil
import statistics
import sys
import time

import numpy
import psycopg2

import pivotdb
from covers import cover, on_a_table

DIMENSIONS, BATCH, ADDED, COVERS = 384, 100, 1000, 100
WHERE = "price < 10"


def connect(service):
    connection = psycopg2.connect(service=service)
    connection.autocommit = True
    return connection.cursor()


def rows_of(cursor, statement, *values):
    cursor.execute(statement, values)
    return cursor.fetchall()


def make_shard(library, objects, vectors=None):
    """Returns the shard's database, and cursors on its server and on the proxy."""
    shard = connect("shard0")
    shard.execute("DROP EXTENSION pivotdb; CREATE EXTENSION pivotdb; "
                  "GRANT EXECUTE ON FUNCTION pivotdb.add TO proxy; SET pivotdb.threads = 1; "
                  "ALTER DATABASE postgres SET pivotdb.threads = 1")
    shard.execute("SELECT pivotdb.create(vectors => %s)", [vectors])
    (place,) = rows_of(shard, "SELECT current_setting('data_directory'), file FROM pivotdb.info()")
    db = pivotdb.open(os.path.join(*place), "w")
    db.add_many(objects)
    # The baseline has its own copy of the library, and two may not share a file in a process.
    assert library.use(os.fsencode(shutil.copy(db.path, db.path + ".copy")))
    return db, shard, connect("proxy")


def print_row(title, ways, rounds, per=1):
    """Each way is called with the number of the round. The first round only warms up."""
    seconds = [[] for _ in ways]
    for number in range(rounds + 1):
        for way, spent in zip(ways, seconds):
            start = time.perf_counter()
            assert way(number)
            spent.append(time.perf_counter() - start)
    print(f"| {title} |", *(f"{statistics.median(spent[1:]) * 1e3 / per:.3f} |"
                            for spent in seconds), flush=True)


def time_vectors(library, count):
    chance = numpy.random.default_rng(1)
    centres = chance.normal(size=(100, DIMENSIONS)).astype("f4")

    def draw(number):
        return centres[chance.integers(100, size=number)] + chance.standard_normal(
            (number, DIMENSIONS), "f4") / 2

    db, *servers = make_shard(library, ((str(number), row, {"metadata": {"price": number % 100}})
                                        for number, row in enumerate(draw(count))),
                              f"v:{DIMENSIONS}")
    asked = draw(ADDED)
    texts = ["{" + ",".join(map(str, row)) + "}" for row in asked]
    for cursor in servers:
        cursor.execute("CREATE TEMPORARY TABLE asked AS SELECT n - 1 AS n, v::real[] "
                       "FROM unnest(%s) WITH ORDINALITY AS given (v, n); "
                       "ALTER TABLE asked ADD PRIMARY KEY (n)", [texts])

    def address(row):
        return ctypes.c_void_p(asked[row].ctypes.data)

    def through_sql(statement, values):
        return [lambda i, cursor=cursor: rows_of(cursor, statement, *values(i, cursor))
                for cursor in servers]

    search = 'SELECT name, distance FROM asked, pivotdb.search(pivotdb.describe(v), "where" => %s) '
    for title, where in ("Search by a vector", None), ("… with a filter that 10% pass", WHERE):
        print_row(f"{title} | {count:,}", [
            lambda i: library.search_rows(address(i), 1, DIMENSIONS, where and where.encode()),
            lambda i: db.search(asked[i], where=where, threads=1),
            *through_sql(search + "WHERE n = %s", lambda i, _: (where, i))], 100)
    print_row(f"… {BATCH} at once, each | {count:,}", [
        lambda i: library.search_rows(address(0), BATCH, DIMENSIONS, None),
        lambda i: db.search_batch(asked[:BATCH], threads=1),
        *through_sql(search + "WHERE n < %s", lambda i, _: (None, BATCH))], 3, BATCH)
    print_row(f"Add {ADDED:,} vectors, each | {count:,}", [
        lambda i: library.add_rows(address(0), ADDED, DIMENSIONS, b"c%d-" % i),
        lambda i: db.add_many(((f"p{i}-{n}", row) for n, row in enumerate(asked)), threads=1),
        *through_sql("SELECT pivotdb.add(%s || n, pivotdb.describe(v)) FROM asked",
                     lambda i, cursor: [f"s{servers.index(cursor)}-{i}-"])], 3, ADDED)


def time_identify(library):
    db, *servers = make_shard(library, ((str(number), cover(number)) for number in range(COVERS)))
    photos = []
    for number in range(21):
        file = io.BytesIO()
        on_a_table(cover(number), number).resize((1024, 1024)).save(file, "JPEG")
        photos.append(file.getvalue())
    print_row(f"Identify a JPEG of 1024² | {COVERS}", [
        lambda i: library.identify(photos[i], len(photos[i])),
        lambda i: db.identify(photos[i], threads=1),
        *(lambda i, cursor=cursor: rows_of(cursor, "SELECT * FROM pivotdb.identify(%s)", photos[i])
          for cursor in servers)], 20)


def main(baseline, *counts):
    library = ctypes.CDLL(os.path.abspath(baseline))
    for name in "use", "search_rows", "add_rows", "identify":
        getattr(library, name).restype = ctypes.c_bool
    print("\n| Median ms | Objects | C | Python | SQL | By proxy |\n|---|--:|--:|--:|--:|--:|")
    for count in counts:
        time_vectors(library, int(count))
    time_identify(library)


if __name__ == "__main__":
    main(*sys.argv[1:])
