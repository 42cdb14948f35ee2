"""Metadata, vectors, identifying and the model, on one server and on shards. The oracle is the
Python package on one plain database."""
import io
import json
import subprocess
import sys

import numpy
import pytest

import pivotdb
from covers import cover, on_a_table
from helpers import ROOT
from sessions import fails
from solids import plate, screw, vase


@pytest.fixture(params=[1, 2], ids=["one server", "two shards"])
def collection(request, cluster, database):
    """Makes an empty collection with the given settings, and returns a session on it."""
    def make(**settings):
        shards = [database() for _ in range(request.param)]
        for number, shard in enumerate(shards):
            shard("CREATE EXTENSION pivotdb")
            shard.call("create", number, len(shards), **settings)
        if len(shards) == 1:
            return shards[0]
        proxy = database()
        proxy("CREATE EXTENSION pivotdb_proxy CASCADE")
        proxy("CREATE SERVER pivotdb FOREIGN DATA WRAPPER plproxy OPTIONS ({})".format(", ".join(
            f"partition_{number} 'host=127.0.0.1 port={cluster.ports['shard0']} "
            f"dbname={shard.dbname}'" for number, shard in enumerate(shards))))
        proxy("CREATE USER MAPPING FOR PUBLIC SERVER pivotdb OPTIONS (password %s)",
              cluster.password)
        return proxy
    return make


def as_png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def test_metadata_is_stored_filtered_and_returned(either, sample, views):
    metadata = {"price": 12.5, "id": 2**70, "count": 3, "name": "žluť \\u0000 \"'"}
    either.add("new", views, metadata=json.dumps(metadata))
    either.add("new mesh", [sample / "queries/mug.stl"], label="cup")
    either.call("update", "new mesh", metadata='{"price": 30}')
    query = either.describe(views)
    assert either.call("search", query, columns="name, metadata, dimensions, exact", kind="any",
                       **{'"where"': "price < 20"}) == [("new", metadata, None, True)]
    listed = either.call("objects", columns="name, label, dimensions", **{'"where"': "price > 20"})
    ((name, label, dimensions),) = listed
    assert (name, label) == ("new mesh", "cup") and dimensions == sorted(dimensions)[::-1]
    assert either.call("search", query, columns="name, label, dimensions", kind="mesh",
                       **{'"where"': "price > 20"}) == listed
    either.call("update", "new", metadata="null")
    assert either.call("objects", "new", columns="metadata", kind="photo") == [(None,)]
    with fails(">>>"):
        either.call("objects", **{'"where"': "price <"})


def test_metadata_that_jsonb_cannot_hold_is_spelled(empty, views):
    with pivotdb.open(empty.file(), "w") as db:
        db.add("a", views[0], metadata=["a\0b", "\\u0000"])
    assert empty.call("objects", columns="metadata") == [(["a\\u0000b", "\\u0000"],)]


def test_rename_and_remove_view_in_one_transaction(empty, proxy, views):
    empty.add("a", views[:3])
    empty("BEGIN; SELECT pivotdb.rename('a', 'b'), pivotdb.remove_view('b', 0)")
    assert empty.add("a", views[:1]) == "added" and empty.add("b", views[1:3]) == "unchanged"
    empty("COMMIT")
    assert empty.call("objects", columns="name, views") == [("a", 1), ("b", 2)]
    with fails("shards cannot rename"):
        proxy.call("rename", "twin", "other")


def test_evaluate(single, proxy, plain):
    with pivotdb.open(plain, "r") as db:
        expected = db.evaluate(kind="mesh", weights="csd=1").overall[:7]
    assert single.call("evaluate", kind="mesh", weights="csd=1") == [expected]
    with fails("shards cannot"):
        proxy.call("evaluate")


def test_vectors(collection, tmp_path):
    session, chance = collection(vectors="v:24"), numpy.random.default_rng(3)
    objects = {str(number): (chance.normal(size=(number % 3 + 1, 24)) * 10.0 ** (number % 50 - 25)
                             ).astype("f4") for number in range(100)}
    session("SET extra_float_digits = 1; BEGIN")
    for name, rows in objects.items():
        session("SELECT pivotdb.add(%s, pivotdb.describe(%s::real[]))", name, rows.tolist())
    session("COMMIT")
    with pivotdb.open(tmp_path / "v.db", vectors="v:24") as db:
        db.add_many(objects)
        for query in chance.normal(size=24), chance.normal(size=(2, 24)), numpy.arange(24):
            for measure in "hausdorff", "directed", "mean":
                assert session("SELECT name, distance, kind FROM pivotdb.search("
                               "pivotdb.describe(%s), measure => %s)", query.tolist(), measure) == [
                    (match.name, match.distance, "vectors")
                    for match in db.search(query, measure=measure)]
    back = session.value("SELECT pivotdb.vectors(pivotdb.stored('2'))")
    assert numpy.array_equal(numpy.array(back, "f4"), objects["2"])
    for wrong, message in [("{1,2}", "24"), ("{}", "one or two dimensions"), ("{NULL}", "NULL"),
                           ("{" + "0," * 23 + "0}", "zero"), ("{" + "0," * 23 + "NaN}", "NaN")]:
        with fails(message):
            session("SELECT pivotdb.describe(%s::real[])", wrong)


def test_named_vectors_go_with_a_picture(collection, views):
    session = collection(vectors="a:2:l2,b:3")
    session("SELECT pivotdb.add('mug', pivotdb.describe(ARRAY[%s, pivotdb.npy('{1,2}'), "
            "pivotdb.npy('{0,0,7}')], '{front.png,a,b}'))", views[0].read_bytes())
    assert session("SELECT name, kind, distance FROM "
                   "pivotdb.search(pivotdb.describe(ARRAY[4, 6], 'a'))") == [("mug", "photo", 5)]
    assert session.value("SELECT pivotdb.vectors(pivotdb.stored('mug'), 'b')") == [[0, 0, 7]]


def test_identify(collection, tmp_path):
    session = collection()
    with pivotdb.open(tmp_path / "shelf.db") as db:
        for number in range(1, 7):
            db.add(f"cover {number}", cover(number), metadata={"year": 1990 + number})
            session("SELECT pivotdb.add(%s, pivotdb.describe(%s), metadata => %s)",
                    f"cover {number}", as_png(cover(number)), f'{{"year": {1990 + number}}}')
        absent, photo = (as_png(on_a_table(cover(number), number)) for number in (0, 1))
        expected = db.identify(photo).match
    answer = "SELECT name, confidence, metadata, inliers, outline FROM pivotdb.identify({}) " \
             "WHERE is_match"
    for argument in "%s", "pivotdb.describe(%s)", "pivotdb.describe(ARRAY[%s]), k => 1":
        assert session(answer.format(argument), photo) == [
            ("cover 1", pytest.approx(expected.confidence, abs=0.02), {"year": 1991},
             expected.inliers, [list(corner) for corner in expected.outline])]
    assert session(answer.format("%s"), absent) == []
    assert session(answer.format("%s, \"where\" => 'year > 1991'"), photo) == []
    assert session("SELECT name, query_view FROM pivotdb.identify(pivotdb.describe(%s), k => 1)",
                   [absent, photo]) == [("cover 1", 1)]


def test_a_description_made_in_place_gets_its_purpose(empty):
    for function in "search", "identify":
        plan = empty(f"EXPLAIN VERBOSE SELECT * FROM pivotdb.{function}(pivotdb.describe(%s))", b"")
        assert f"'{function}'::text" in str(plan)


@pytest.fixture(scope="module")
def model(cluster):
    subprocess.run([sys.executable, ROOT / "tests/support/tiny_model.py", cluster.folder / "model"],
                   check=True)
    return cluster.folder / "model"


def test_vectors_alone_are_added_whatever_the_other_settings(collection, model):
    session = collection(vectors="v:2:l2", frame="none", descriptors="csd,d2", pivots=1,
                         model=str(model))
    session("SELECT pivotdb.add('a', pivotdb.describe('{{0,0},{9,9}}'::real[]))")
    assert session("SELECT distance FROM pivotdb.search(pivotdb.describe(ARRAY[3, 4]))") == [(5,)]


def test_words_find_objects_once_the_shards_have_a_model(collection, model, views, tmp_path):
    session = collection()
    for number, view in enumerate(views):
        session.add(f"new{number}", [view])
    with fails("model"):
        session.call("describe_text", "mug")
    assert session.call("reindex", model=str(model)) == session.call("info", columns="shard")
    assert set(session.call("info", columns="model")) == {(str(model),)}
    with pivotdb.open(tmp_path / "plain.db", model=model) as db:
        db.add_many((f"new{number}", view) for number, view in enumerate(views))
        assert session("SELECT name, distance FROM pivotdb.search(pivotdb.describe_text('žluť'))"
                       ) == [match[:2] for match in db.search(text="žluť")]


def test_parts_and_the_same_size(collection):
    def as_file(mesh):
        return "".join([*("v {} {} {}\n".format(*point) for point in mesh.vertices),
                        *("f {} {} {}\n".format(*face) for face in mesh.triangles + 1)]).encode()

    session = collection()
    for name, mesh in [("plate", plate([vase(1), screw(3, 12), screw(3, 12)])),
                       ("M6x20", screw(6, 20)), ("vase", vase(2))]:
        session("SELECT pivotdb.add(%s, pivotdb.describe(%s, 'a.obj'))", name, as_file(mesh))
    search = ("SELECT name, part_copies FROM pivotdb.search(pivotdb.describe(%s, 'a.obj'), "
              "k => 1, parts => true, same_size => %s)")
    assert session(search, as_file(screw(3, 10)), False) == [("M6x20", None)]
    assert session(search, as_file(screw(3, 10)), True) == [("plate", 2)]
