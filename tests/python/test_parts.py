"""Finding the plates that hold a part, and ranking by real size."""
import math

import numpy
import pytest

import pivotdb
from solids import plate, screw, turned, vase

# Enough bodies for several blocks of the index.
PLATES = {f"plate {number}": [*range(8 * number, 8 * number + 8), 8 * number]
          for number in range(30)}


def fill(db):
    db.add_many((name, plate([vase(part) for part in parts]), {"metadata": {"n": parts[0]}})
                for name, parts in PLATES.items())
    db.add_many((f"vase {number}", vase(number)) for number in (1, 1000, 1001))


def test_a_part_finds_its_plate_and_says_which_and_how_many(empty, command):
    fill(empty)
    for number in range(0, 240, 7):
        (best,) = empty.search(vase(number), parts=True, k=1)
        assert best.name == f"plate {number // 8}" and best.distance < 0.15
        assert best.part.copies == (2 if number % 8 == 0 else 1)
        assert min(abs(best.part.centre[0] - 40 * place) for place in (number % 8, 8)) < 12
    assert empty.search(vase(1000), parts=True)[0].part is None
    best = empty.search(empty.description("vase 1"), parts=True)[0]
    (line,) = command("query", empty.path, "--object", "vase 1", "--parts", "-k", 1)
    assert (best.name, best.part.number) == ("plate 0", line["results"][0]["part"]["number"])
    assert best.distance == pytest.approx(best.descriptor_distances["depth"]
                                          / empty.info().descriptors[-1].scales[0])

    pruned = empty.search(vase(9), parts=True, k=1)
    assert pruned.stats.compared < pruned.stats.objects / 4 and pruned.stats.objects == 33 + 240
    for options in ({}, {"k": 32}, {"radius": 1.0}, {"where": "n > 100"}, {"same_size": True}):
        found = empty.search(vase(9), parts=True, **options)
        assert found == empty.search(vase(9), parts=True, scan=True, **options)
        assert len({match.name for match in found}) == len(found) > 0
    everything = empty.search(vase(9), parts=True, k=99)
    assert len(everything) == 33 and everything[:10] == empty.search(vase(9), parts=True)
    assert empty.search(vase(9), parts=True, where="n > 100") == [
        match for match in everything if match.metadata and match.metadata["n"] > 100][:10]


@pytest.mark.parametrize("sources", [True, False])
def test_parts_follow_changes_and_copies(sources):
    with pivotdb.open("a.db", keep_sources=sources) as db:
        fill(db)
        db.remove_many("plate 1")
        db.add("plate 2", plate([vase(500), vase(501), vase(501)]), mode="replace")
        db.add("plate 3", vase(502), mode="replace")
        db.add("sent", pivotdb.Description.from_bytes(pivotdb.describe(
            plate([vase(503), vase(504)]), descriptors="depth,d2").to_bytes()))
        queries = [db.describe(vase(number)) for number in (8, 16, 24, 200, 501, 503)]
        expected = db.search_batch(queries, parts=True)
        assert [found[0].name for found in expected if found[0].distance < 0.15] == [
            "plate 25", "plate 2", "sent"]
        db.export("a.export")
        db.backup("backup.db")
        pivotdb.check("a.db")
        db.reindex(pivots=2)
    pivotdb.import_("imported.db", "a.export")
    for path in "a.db", "backup.db", "imported.db":
        pivotdb.check(path)
        with pivotdb.open(path) as db:
            assert [[(m.name, m.distance, m.part) for m in found]
                    for found in db.search_batch(queries, parts=True)] == [
                [(m.name, m.distance, m.part) for m in found] for found in expected]


def test_a_mesh_that_was_not_split_is_named_until_a_reindex(empty):
    empty.add("plate", empty.describe(plate([vase(1), vase(2)]), purpose="search"))
    with pytest.raises(pivotdb.IncompatibleError, match="1 of the meshes.*reindex"):
        empty.search(vase(1), parts=True)
    pivotdb.check(empty.path)
    empty.reindex()
    assert empty.search(vase(1), parts=True)[0].part.copies == 1


def test_the_same_size_goes_before_the_same_proportions(empty, photo):
    chance = numpy.random.default_rng(1)
    for diameter, length in (3, 12), (6, 20), (4, 12), (3, 30), (1.5, 5):
        mesh = screw(diameter, length)
        empty.add(f"M{diameter}x{length}",
                  pivotdb.Mesh(turned(mesh.vertices, chance), mesh.triangles))
    query = screw(3, 10)
    assert empty.search(query)[0].name in ("M6x20", "M1.5x5")
    found = empty.search(query, same_size=True)
    assert found[0].name == "M3x12" and found == empty.search(query, same_size=True, scan=True)
    plain, sized = ({m.name: m.distance for m in each} for each in (empty.search(query), found))
    for name in "M6x20", "M1.5x5":
        assert sized[name] - plain[name] == pytest.approx(2 * math.log(2), 1e-3)
    assert empty.search(query, same_size=True, radius=found[1].distance) == found[:2]
    for wrong in (photo, {}), (query, {"rerank": True}), (query, {"kind": "any"}):
        with pytest.raises(pivotdb.InvalidError, match="same size"):
            empty.search(wrong[0], same_size=True, **wrong[1])


def test_a_left_part_finds_its_own_plate_before_that_of_the_right_one(empty):
    faces = numpy.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    corners = numpy.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 4.5]])
    left, right = (pivotdb.Mesh(corners * (hand, 1, 1), faces) for hand in (1, -1))
    empty.add_many({"a": plate([right, right]), "b": plate([left, right, left, left])})
    found = empty.search(left, parts=True)
    assert [(match.name, match.part.copies) for match in found] == [("b", 3), ("a", 2)]
    assert found[1].distance == pytest.approx(0.05, abs=0.02)
