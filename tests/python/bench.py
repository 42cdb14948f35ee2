"""bench.py MAKE_SAMPLE BASELINE: what Python adds to a query, against the same query in C."""
import ctypes
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pivotdb

ROUNDS, QUERIES = 101, 50


def time_python(db, query, k):
    db.search(query, k=k, threads=1)
    start = time.thread_time()
    for _ in range(QUERIES):
        db.search(query, k=k, threads=1)
    return time.thread_time() - start


def compare(db, time_c, photo, described, k):
    """Medians of rounds that alternate, in microseconds: C, Python, and their difference."""
    query = db.describe(photo) if described else photo
    rounds = []
    for _ in range(ROUNDS):
        in_c = time_c(os.fsencode(db.path + ".copy"), os.fsencode(photo), described, k, QUERIES)
        if in_c < 0:
            sys.exit("the query failed in C")
        in_python = time_python(db, query, k)
        rounds.append((in_c, in_python, in_python - in_c))
    return [statistics.median(column) / QUERIES * 1e6 for column in zip(*rounds)]


def main(make_sample, baseline, folder):
    time_c = ctypes.CDLL(os.path.abspath(baseline)).time_queries
    time_c.restype = ctypes.c_double
    subprocess.run([make_sample, folder, "13", "6"], check=True)
    photo = str(folder / "queries/mug.jpg")
    with pivotdb.open(folder / "things.db") as db:
        db.add_many((path.name, sorted(path.iterdir()), {"label": path.parent.name})
                    for path in sorted(folder.glob("photos/*/*")))
        # The baseline has its own copy of the library, and two may not share a file in a process.
        shutil.copy(db.path, db.path + ".copy")
        print(f"\nOne photo against {len(db)} objects\n")
        print("| Query | Matches | C, µs | Python, µs | Added, µs |\n|---|---|---|---|---|")
        for described, k in (True, 1), (True, 10), (True, 100), (False, 10):
            figures = " | ".join(f"{x:.1f}" for x in compare(db, time_c, photo, described, k))
            print(f"| {'a description' if described else 'a JPEG file'} | {k} | {figures} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(*sys.argv[1:], Path(scratch))
