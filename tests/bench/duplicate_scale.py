"""duplicate_scale.py COMMAND FOLDER SIZE...: how the time of `duplicates` grows.

It prints processor seconds for three collections of small pictures: different ones, of which one in
a hundred has a copy; copies of one, with the same bytes; and copies of one, each with its own
noise. The databases are kept in FOLDER.
"""
import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy
from PIL import Image

import pivotdb


def picture(seed):
    coarse = numpy.random.default_rng(seed).integers(8, 248, (5, 5, 3), numpy.uint8)
    return numpy.asarray(Image.fromarray(coarse).resize((32, 32), Image.BILINEAR))


def noisy(pixels, seed):
    return pixels + numpy.random.default_rng(seed).integers(0, 3, pixels.shape, numpy.uint8)


ONE = picture(0)
COLLECTIONS = {
    "different": lambda index: picture(index) if index % 100 != 1 else noisy(picture(index - 1), 0),
    "same-bytes": lambda index: ONE,
    "noisy-copies": lambda index: noisy(ONE, index)}


def children_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main(command, folder, *sizes):
    Path(folder).mkdir(parents=True, exist_ok=True)
    print("| Collection | Objects | Seconds | Groups | In groups |")
    for name, make in COLLECTIONS.items():
        for size in map(int, sizes):
            path = Path(folder, f"{name}-{size}.db")
            with pivotdb.open(path) as db:
                db.add_many((f"{index:07}", make(index)) for index in range(len(db), size))
            start = children_seconds()
            lines = subprocess.check_output([command, "duplicates", path, "--json"]).splitlines()
            seconds = children_seconds() - start
            members = sum(len(json.loads(line)["names"]) for line in lines)
            print(f"| {name} | {size} | {seconds:.2f} | {len(lines)} | {members} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
