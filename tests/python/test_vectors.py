"""The caller's own vectors, against NumPy in float64."""
import numpy
import pytest

import pivotdb

MEASURES = "hausdorff", "directed", "mean"


def view_distances(query, stored, metric):
    """Between each of the query's rows and each of the object's."""
    query, stored = query.astype("f8"), stored.astype("f8")
    if metric == "cosine":
        query, stored = (rows / numpy.linalg.norm(rows, axis=1, keepdims=True)
                         for rows in (query, stored))
    return numpy.linalg.norm(query[:, None] - stored, axis=2)


def object_distance(between, measure):
    nearest = between.min(axis=1)
    return {"mean": nearest.mean(), "directed": nearest.max(),
            "hausdorff": max(nearest.max(), between.min(axis=0).max())}[measure]


def assert_ranks_as(found, expected, k):
    """Only distances that agree to the tolerance may change places."""
    distances = [match.distance for match in found]
    assert distances == pytest.approx([expected[match.name] for match in found], 1e-4, 0)
    assert distances == pytest.approx(sorted(expected.values())[:k], 1e-4, 0)


def collection(chance, dimensions, shape):
    """Objects of 1 to 7 views around a few centres, and queries near some of them."""
    centres = chance.normal(size=(5, dimensions))
    spread, scale, offset = {"plain": (0.5, 1, 0), "tiny": (0.5, 1e-30, 0), "huge": (0.5, 1e30, 0),
                             "near-duplicates": (1e-4, 1, 0), "far away": (0.5, 1, 1000),
                             "mixed": (0.5, None, 0)}[shape]

    def rows():
        noise = chance.normal(size=(chance.integers(1, 8), dimensions))
        size = scale or 10.0 ** chance.integers(-20, 20)
        return ((centres[chance.integers(5)] + spread * noise + offset) * size).astype("f4")

    objects = {f"{number:03}": rows() for number in range(150 if dimensions < 1000 else 40)}
    return objects, [rows(), rows()[:1], objects["007"]]


@pytest.mark.parametrize("metric", ["cosine", "l2"])
@pytest.mark.parametrize("dimensions, shape", [
    *((dimensions, "plain") for dimensions in (1, 2, 3, 17, 257, 768, 4096)),
    *((dimensions, shape) for dimensions in (3, 100)
      for shape in ("tiny", "huge", "mixed", "near-duplicates", "far away"))])
def test_rankings_and_distances_are_numpys(dimensions, shape, metric):
    objects, queries = collection(numpy.random.default_rng(dimensions), dimensions, shape)
    with pivotdb.open("v.db", vectors={"v": (dimensions, metric)}) as db:
        db.add_many(objects)
        for query in queries:
            between = {name: view_distances(query, rows, metric) for name, rows in objects.items()}
            for measure in MEASURES:
                found = db.search(query, measure=measure)
                assert_ranks_as(found, {name: object_distance(between[name], measure)
                                        for name in objects}, 10)
                assert found == db.search(query, measure=measure, scan=True)
                radius = found[4].distance
                assert db.search(query, measure=measure, radius=radius, k=10) == [
                    match for match in found if match.distance <= radius]
        assert all(numpy.array_equal(db.vectors(name), objects[name]) for name in objects)


def test_named_vectors_are_weighed_together():
    chance, metrics = numpy.random.default_rng(5), {"a": "cosine", "b": "l2", "c": "l2"}

    def rows(views):
        return {"a": chance.normal(size=(views, 40)).astype("f4"),
                "b": chance.normal(size=(views, 3)).astype("f4"),
                "c": chance.normal(size=(1, 9)).astype("f4")}

    objects, query = {str(number): rows(number % 5 + 1) for number in range(150)}, rows(2)
    with pivotdb.open("v.db", vectors="a:40,b:3:l2,c:9:l2") as db:
        db.add_many(objects)
        for asked, weights in (query, {"a": 1, "b": 2, "c": 1}), ({"b": query["b"]}, None):
            shares = weights or {"b": 1}
            between = {name: sum(share * view_distances(query[key], rows[key], metrics[key])
                                 for key, share in shares.items()) / sum(shares.values())
                       for name, rows in objects.items()}
            for measure in MEASURES:
                found = db.search(asked, measure=measure, weights=weights)
                assert_ranks_as(found, {name: object_distance(between[name], measure)
                                        for name in objects}, 10)
                assert found == db.search(asked, measure=measure, weights=weights, scan=True)
        assert numpy.array_equal(db.vectors("4", "c"), objects["4"]["c"].repeat(5, axis=0))


@pytest.fixture
def points():
    with pivotdb.open("points.db", vectors=["p:3:l2"]) as db:
        yield db


def test_every_spelling_gives_the_same_vectors(points):
    rows = numpy.arange(6).reshape(2, 3)
    numpy.save("rows.npy", rows.astype("f4"))
    for number, same in enumerate([
            rows.astype("f4"), rows / 1, rows, rows.astype("u1"), rows.astype(">f2"), rows.tolist(),
            numpy.asfortranarray(rows / 1), list(rows), {"p": rows}, [rows], "rows.npy"]):
        points.add(str(number), same)
        assert points.vectors(str(number)).tolist() == rows.tolist()
    assert len(points) == 11 and points["0"].kind == "vectors"
    assert points.search([3, 4, 7], k=1)[0][:2] == ("0", 2)
    assert points.search_batch(rows + 1) == [points.search(row + 1) for row in rows]
    assert points.search_batch(rows[None]) == [points.search(rows)]
    assert points.search(pivotdb.describe(rows, vectors="p:3:l2")) == points.search(rows)
    with pytest.raises(TypeError, match="list of queries"):
        points.search_batch(rows[0])


def test_a_generator_may_reuse_its_row(points):
    def rows(row=numpy.zeros(3, "f4")):
        for number in range(3):
            row[:] = number
            yield str(number), row

    points.add_many(rows())
    assert [points.vectors(name)[0, 0] for name in points] == [0, 1, 2]


def test_vectors_go_with_pictures_and_outlast_a_reindex(points, views):
    rows = numpy.arange(9.0).reshape(3, 3)
    points.add("mug", [*views[:3], rows])
    points.add("bare", rows + 1)
    points.reindex(pivots=2)
    assert points["mug"].kind == "photo" and numpy.array_equal(points.vectors("mug"), rows)
    assert [match[:2] for match in points.search(rows[0])] == [
        ("mug", 0), ("bare", pytest.approx(3**0.5))]
    assert points.search([views[1], rows[1]])[0][:2] == ("mug", 0)


@pytest.mark.parametrize("source, words", [
    (numpy.ones(4), "4"), (numpy.ones((2, 4)), "4"), ([1, float("nan"), 1], "(?i)nan|finite"),
    ([1, 1e300, 1], "(?i)infinit|finite"), ([0, 0, 0], "zero"), ({"q": [1, 2, 3]}, "q"),
    (numpy.ones((0, 3)), "shape"), ({"p": numpy.ones((2, 2, 3))}, "shape")])
def test_wrong_vectors(source, words):
    with pivotdb.open("v.db", vectors="p:3,r:3") as db, pytest.raises(pivotdb.Error, match=words):
        db.search(source if isinstance(source, dict) else {"p": source})


def test_a_database_must_have_the_vectors_that_are_named(points, empty):
    pivotdb.open(points.path, vectors={"p": (3, "l2")}).close()
    with pytest.raises(pivotdb.IncompatibleError):
        pivotdb.open(points.path, vectors={"p": 3})
    with pytest.raises(pivotdb.BadInputError, match="need a database with vectors"):
        empty.add("a", numpy.ones(3))
