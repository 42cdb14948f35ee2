"""plates.py PLATES DISTRACTORS FILE...: how often a part finds the plate that holds it.

Takes the mesh files in a seeded order, and lays them out six to a plate, each turned at random and
present one to three times. The next files are added as they are. The parts are not stored alone.
"""
import random
import statistics
import sys
import tempfile

import numpy

import pivotdb

PARTS = 6
GAP = 0.02  # between the parts' boxes, as a share of the largest


def lay_out(meshes, chance):
    """In rows of four, as a slicer arranges boxes."""
    turns = numpy.linalg.qr(chance.normal(size=(len(meshes), 3, 3)))[0]
    turned = [mesh.vertices @ (turn * numpy.linalg.det(turn)) for mesh, turn in zip(meshes, turns)]
    largest = max(numpy.ptp(points, axis=0).max() for points in turned)
    x, placed = 0, []
    for place, points in enumerate(turned):
        x = x if place % 4 else 0
        placed.append(points - points.min(axis=0) + (x, place // 4 * largest * (1 + GAP), 0))
        x += numpy.ptp(points[:, 0]) + GAP * largest
    firsts = numpy.cumsum([0, *map(len, placed)])
    return pivotdb.Mesh(numpy.vstack(placed), numpy.vstack(
        [mesh.triangles + first for mesh, first in zip(meshes, firsts)]))


def main(folder, plates, distractors, files):
    random.Random(1).shuffle(files := sorted(files))
    chance, count = numpy.random.default_rng(1), plates * PARTS
    with pivotdb.open(f"{folder}/parts.db") as parts, pivotdb.open(f"{folder}/plates.db") as db:
        parts.add_many({file: file for file in files[:count]}, on_error=print)
        db.add_many({file: file for file in files[count:count + distractors]}, on_error=print)
        names = [file for file in files[:count] if file in parts]
        copies = {name: int(chance.integers(1, 4)) for name in names}
        for first in range(0, len(names), PARTS):
            db.add(f"plate {first // PARTS}", lay_out(
                [mesh for name in names[first:first + PARTS]
                 for mesh in [parts.mesh(name)] * copies[name]], chance))
        first, tied, counted, without, compared = 0, 0, 0, 0, []
        for place, name in enumerate(names):
            query, wanted = parts.description(name), f"plate {place // PARTS}"
            found = db.search(query, parts=True)
            own = next((match for match in found if match.name == wanted), None)
            first += own is found[0]
            tied += own is not None and own is not found[0] and own.distance < 0.15
            counted += bool(own and own.part and own.part.copies == copies[name])
            without += db.search(query)[0].name == wanted
            compared.append(found.stats.compared / found.stats.objects)
            if own is not found[0]:
                print(f"{name}: {own and round(own.distance, 3)}, after {found[0][:2]}")
        print(f"{len(names)} parts among {found.stats.objects} meshes and bodies: {first} find"
              f" their plate first, and {tied} more find it behind a copy; {counted} are"
              f" counted right. Without parts, {without}."
              f" A search compares {statistics.median(compared):.1%} in full.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch, int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
