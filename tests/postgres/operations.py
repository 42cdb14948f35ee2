"""operations.py PHOTO...: every operation through Python and SQL, on one shard's database.

bench.c fills the shard and runs this. Each run of 8 photos shows one object.
"""
import os
import statistics
import sys
import time
from pathlib import Path

import psycopg2

import pivotdb

VIEWS, REPEATS = 8, 20


class Library:
    def __init__(self, path):
        self.db = pivotdb.open(path, "w")

    def info(self):
        return self.db.info()

    def add(self, name, photos, mode):
        return self.db.add(name, photos, mode=mode)

    def remove(self, name):
        return self.db.remove(name)

    def list(self, prefix):
        return len(self.db.objects(prefix))

    def by_object(self, name, **options):
        return [match[:2] for match in self.db.search(self.db.description(name), **options)]

    def by_photo(self, photo):
        return [match[:2] for match in self.db.search(photo)]


class Server:
    def __init__(self, service):
        connection = psycopg2.connect(service=service)
        connection.autocommit = True
        self.cursor = connection.cursor()

    def select(self, rest, *values):
        self.cursor.execute("SELECT " + rest, values)
        return self.cursor.fetchall()

    def info(self):
        return self.select("* FROM pivotdb.info()")

    def add(self, name, photos, mode):
        return self.select("pivotdb.add(%s, pivotdb.describe(%s), mode => %s)",
                           name, [photo.read_bytes() for photo in photos], mode)

    def remove(self, name):
        return self.select("pivotdb.remove(%s)", name)

    def list(self, prefix):
        return len(self.select("name, label, tags, kind, views FROM pivotdb.objects(%s)", prefix))

    def by_object(self, name, **options):
        named = "".join(f", {option} => %s" for option in options)
        return self.select(f"name, distance FROM pivotdb.search(pivotdb.stored(%s){named})",
                           name, *options.values())

    def by_photo(self, photo):
        return self.select("name, distance FROM pivotdb.search(pivotdb.describe(%s))",
                           photo.read_bytes())


def changes(photos):
    def of(number):
        return photos[number * VIEWS:][:VIEWS]

    return {
        "Add 8 photos": lambda way, i: way.add(f"new-{i}", of(i), "new"),
        "Replace them": lambda way, i: way.add(f"new-{i}", of(REPEATS + i), "replace"),
        "Remove": lambda way, i: way.remove(f"new-{i}"),
    }


def questions(photos, library):
    names = library.db.names()[:REPEATS]
    radii = [library.by_object(name)[-1][1] for name in names]
    return {
        "List": lambda way, i: way.list(""),
        "Show": lambda way, i: way.list(names[i]),
        "Query by object": lambda way, i: way.by_object(names[i]),
        "… with a label that 1% have": lambda way, i: way.by_object(names[i], label="0"),
        "… weighted": lambda way, i: way.by_object(names[i], weights="csd=1,ehd=2"),
        "… by radius": lambda way, i: way.by_object(names[i], radius=radii[i]),
        "Query by photo": lambda way, i: way.by_photo(photos[i * VIEWS]),
    }


def milliseconds(operation, way):
    seconds = []
    for i in range(REPEATS):
        start = time.perf_counter()
        operation(way, i)
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.mean(seconds)


def main(photos):
    shard = Server("shard0")
    shard.cursor.execute("ALTER DATABASE postgres RESET pivotdb.threads; SET pivotdb.threads = 0")
    ((folder, file),) = shard.select("current_setting('data_directory'), file FROM pivotdb.info()")
    ways = Library(os.path.join(folder, file)), shard, Server("proxy")
    rows = {}
    for way in ways:
        way.info()
        for title, operation in {"`info`": lambda way, i: way.info(), **changes(photos)}.items():
            rows.setdefault(title, []).append(milliseconds(operation, way))
    for title, question in questions(photos, ways[0]).items():
        for i in range(REPEATS):  # this also warms the maps
            first, *others = (question(way, i) for way in ways)
            if any(other != first for other in others):
                sys.exit(f"{title}: the answers of Python and SQL differ")
        rows[title] = [milliseconds(question, way) for way in ways]
    print(f"\n| Mean ms, {len(ways[0].db)} objects | Python | SQL | SQL by proxy |")
    print("|---|--:|--:|--:|")
    for title, times in rows.items():
        print(f"| {title} |", " | ".join(f"{each:.2f}" for each in times), "|")


if __name__ == "__main__":
    main([Path(photo) for photo in sys.argv[1:]])
