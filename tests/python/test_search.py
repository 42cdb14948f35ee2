"""Searching and reading give what the command gives."""
import base64
import io
import pickle
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy
import pytest
from PIL import Image

import pivotdb


def as_json(results):
    return [{"name": m.name, "distance": m.distance, "label": m.label, "kind": m.kind,
             "view": m.view, "view_name": m.view_name, "query_view": m.query_view,
             "descriptors": m.descriptor_distances, "metadata": m.metadata, "source": m.source,
             "dimensions": m.dimensions and list(m.dimensions)} for m in results]


@pytest.mark.parametrize("options, words", [
    ({}, ""),
    ({"k": 3, "measure": "hausdorff"}, "-k 3 --measure hausdorff"),
    ({"measure": "directed", "threads": 2}, "--measure directed"),
    ({"radius": 2.0, "k": None}, "--radius 2"),
    ({"weights": {"csd": 1, "ehd": 2.5}}, "--weights csd=1,ehd=2.5"),
    ({"weights": "cld=1"}, "--weights cld=1"),
    ({"pivots_only": True}, "--views pivots"),
    ({"by_view": True}, "--by view"),
    ({"kind": "mesh"}, "--kind mesh"),
    ({"kind": "any", "k": 30}, "--kind any -k 30"),
    ({"label": "lamp"}, "--label lamp"),
    ({"tags": ["old"]}, "--tag old"),
    ({"labelled_only": True, "k": 20}, "--labelled -k 20"),
    ({"adaptive": "purity", "adaptive_depth": 3}, "--adaptive purity --adaptive-depth 3"),
    ({"adaptive": "purity-star", "adaptive_power": 3}, "--adaptive purity-star --adaptive-power 3"),
    ({"rerank": True}, "--rerank"),
    ({"where": "views=6", "recall": 0.9}, "--where views=6 --recall 0.9"),
])
def test_options_mean_what_the_commands_do(db, views, command, options, words):
    db.update("truck/truck-1", tags=["old"], label=None)
    (expected,) = command("query", db.path, *views[1:3], *words.split())
    results = db.search(views[1:3], **options)
    assert results and as_json(results) == expected["results"]
    assert (results.measure or "view") == expected["measure"]
    assert (results.weights, results.exact) == (expected["weights"], expected["exact"])
    assert results.stats.objects == expected["stats"]["objects"]


def test_scan_and_brief(db, photo):
    pruned, scanned = db.search(photo, k=1), db.search(photo, k=1, scan=True)
    assert pruned == scanned and pruned.stats.compared < scanned.stats.compared == 16
    (brief,) = db.search(photo, k=1, brief=True)
    assert brief[:2] == pruned[0][:2] and brief.view_name is brief.descriptor_distances is None


def test_stored_objects_and_views_as_queries(db, command):
    (expected,) = command("query", db.path, "--object", "mug/mug-1.off")
    assert as_json(db.search(db.description("mug/mug-1.off"))) == expected["results"]
    best = db.search(db.description("truck/truck-2", view=4))[0]
    assert (best.name, best.view, best.distance) == ("truck/truck-2", 4, 0)


def test_a_batch_equals_single_searches(db, sample, photo, views):
    queries = [photo, views, sample / "queries/mug.stl", db.description("truck/truck-2")]
    assert db.search_batch(iter(queries), k=4) == [db.search(query, k=4) for query in queries]
    assert db.search_batch([]) == []
    with pytest.raises(TypeError, match="list of queries"):
        db.search_batch(str(photo))


@pytest.mark.parametrize("options, error, words", [
    ({"kk": 1}, TypeError, "unknown option 'kk'"),
    ({"k": 0}, ValueError, "k takes a whole number from 1"),
    ({"k": 1 << 70}, ValueError, "k takes"),
    ({"k": 2.5}, TypeError, "k must be an integer"),
    ({"radius": "1"}, TypeError, "radius must be a number"),
    ({"radius": float("nan")}, pivotdb.InvalidError, "radius"),
    ({"measure": "best"}, ValueError, r"hausdorff\|directed\|mean"),
    ({"weights": {"sift": 1}}, pivotdb.InvalidError, "sift"),
    ({"tags": "old"}, TypeError, "not one string"),
    ({"label": "a\0b"}, ValueError, "null"),
    ({"progress": 3}, TypeError, "callable"),
])
def test_wrong_options(db, photo, options, error, words):
    with pytest.raises(error, match=words):
        db.search(photo, **options)


def test_objects(db, sample, views, command):
    listed = command("list", db.path)
    assert [(o.name, o.label, o.kind, len(o.views)) for o in db.objects()] == [
        (line["name"], line["label"], line["kind"], line["views"]) for line in listed]
    assert list(db) == [line["name"] for line in listed] and len(db) == 32
    assert db.names("mug/mug-1") == ["mug/mug-1", "mug/mug-1.off"]
    assert "mug/mug-1" in db and "mug" not in db

    (shown,), mug = command("show", db.path, "mug/mug-1.off"), db.get("mug/mug-1.off")
    assert [view.name for view in mug.views] == shown["view_names"]
    assert [mug.views[view].pivot for view in shown["pivots"]] == [0, 1, 2, 3, 4]
    facts = shown["mesh"]
    assert (mug.mesh.file_name, list(mug.mesh.extent)) == (facts["file"], facts["dimensions"])
    for member in "area", "radius", "vertices", "triangles":
        assert getattr(mug.mesh, member) == facts[member]

    assert db.source("mug/mug-1", 2) == views[2].read_bytes()
    assert db.mesh_source("mug/mug-1.off") == (sample / "meshes/mug/mug-1.off").read_bytes()
    with pytest.raises(pivotdb.NotFoundError, match="spoon"):
        db.get("spoon")
    with pytest.raises(ValueError):
        db.source("mug/mug-1.off", -1)


def test_results_and_lists_carry_metadata_and_dimensions(db, photo):
    for price, name in enumerate(db.names("mug/")):
        db.update(name, metadata={"price": price})
    cheap = db.search(photo, where="price < 2", kind="any")
    assert {match.name: match.metadata for match in cheap} == {
        "mug/mug-1": {"price": 0}, "mug/mug-1.off": {"price": 1}}
    assert db.names(where="price < 2") == sorted(match.name for match in cheap) and cheap.exact
    mesh = db["mug/mug-1.off"]
    assert list(mesh.dimensions) == pytest.approx(sorted(mesh.mesh.extent, reverse=True))
    for match in pickle.loads(pickle.dumps(cheap)):
        name, distance, label, kind, view, query_view, view_name, by_descriptor = match
        assert (match.metadata, match.dimensions) == (db[name].metadata, db[name].dimensions)
    assert db.search(photo, label="lamp")[0].metadata is db["mug/mug-1"].dimensions is None
    with pytest.raises(pivotdb.InvalidError, match=">>>"):
        db.objects(where="price <")


def test_duplicates(db, views, command):
    groups = db.duplicates(radius=1, kind="photo")
    expected = command("duplicates", db.path, "--radius", 1, "--kind", "photo")
    assert groups and [[(m.name, m.kind, m.distance) for m in group] for group in groups] == [
        [(m["name"], m["kind"], m["distance"]) for m in line["members"]] for line in expected]

    corners = numpy.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 4]])
    faces = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]
    for name, scale in ("a", 1), ("b", 1), ("c", -3):
        db.add(name, pivotdb.Mesh(corners * scale, faces), label="wedge")
    (group,) = pickle.loads(pickle.dumps(db.duplicates(label="wedge")))
    assert [(m.name, m.same_as, m.cropped) for m in group] == [("a", 0, False), ("b", 0, False)]
    assert [(m.name, round(m.scale, 3), m.mirrored, m.changed) for m in group.variants] == [
        ("c", 3, True, False)]


def test_info(db, command):
    (expected,), info = command("info", db.path), db.info()._asdict()
    assert f"{info.pop('fingerprint'):016x}" == expected["fingerprint"]
    assert info.pop("keep_sources") is expected["keeps_sources"]
    for row, line in zip(info.pop("descriptors"), expected["descriptors"], strict=True):
        assert line.items() <= row._replace(scales=list(row.scales),
                                            means=list(row.means))._asdict().items()
    for key in ("format", "frame", "select", "pivots", "photo_objects", "mesh_objects", "views",
                "sources", "file_bytes", "used_bytes"):
        assert info[key] == expected[key]


def test_descriptions(db, photo, command):
    described = pivotdb.describe(photo)
    (expected,) = command("describe", photo)
    assert list(described.values("ehd")) == expected["ehd"]
    assert (described.kind, described.views, described.source()) == ("photo", 1, photo.read_bytes())
    assert pivotdb.describe(photo, frame="none").values("ehd") != described.values("ehd")

    assert db.search(pickle.loads(pickle.dumps(described))) == db.search(photo)
    small = described.to_bytes(sources=False)
    with pytest.raises(pivotdb.NotFoundError):
        pivotdb.Description.from_bytes(small).source()
    with pytest.raises(pivotdb.Error):
        pivotdb.Description.from_bytes(small[:-1])
    with pytest.raises(pivotdb.IncompatibleError):
        db.search(pivotdb.describe(photo, frame="none"))


def test_results_can_go_to_another_process(db, photo):
    results = db.search(photo)
    copy = pickle.loads(pickle.dumps(results))
    assert (copy, copy.stats, copy[0].name) == (results, results.stats, "mug/mug-1")


class Page(HTMLParser):
    def __init__(self, results):
        super().__init__()
        self.tags, self.text, self.images = set(), [], []
        self.feed(results._repr_html_().encode().decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            encoded = dict(attributes)["src"].partition(";base64,")[2]
            self.images.append(Image.open(io.BytesIO(base64.b64decode(encoded))))

    def handle_data(self, data):
        self.text.append(data)


def test_a_notebook_shows_thumbnails_and_names_as_text(db, photo):
    db.add(b"<script>\"x\"&amp;\xff\n", photo, label="<i>")
    results = db.search(photo, k=30, kind="any")
    db.close()
    page = Page(results)
    assert page.tags == {"div", "figure", "img", "figcaption", "b", "br"}
    assert page.text[:3] == ['<script>"x"&amp;\\udcff\\n', "<i>", "0.0000"]
    assert [max(image.size) for image in page.images] == [128] * 30


def test_a_notebook_shows_names_alone_without_sources(photo):
    with pivotdb.open("bare.db", keep_sources=False) as db:
        assert Page(db.search(photo)).text == ["No matches"]
        db.add("mug", photo)
        page = Page(db.search(photo))
    assert page.text == ["mug", "0.0000"] and not page.images


def test_a_model_is_given_at_creation_or_by_reindex(empty, views, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    subprocess.run([sys.executable, Path(__file__).parents[1] / "support/tiny_model.py", "tiny"],
                   check=True)
    objects = {view.name: view for view in views}
    empty.add_many(objects)
    for needs_model in lambda: empty.search(text="mug"), lambda: pivotdb.open(empty.path,
                                                                              model="tiny"):
        with pytest.raises(pivotdb.IncompatibleError, match="reindex"):
            needs_model()
    empty.reindex(model="tiny")
    empty.reindex(pivots=2)
    pivotdb.open("made.db", model="tiny").close()
    with pivotdb.open("made.db", model=Path("tiny")) as made:
        made.add_many(objects)
        assert made.search(text="mug") == empty.search(empty.describe_text("mug"))
        words = made.describe_text("mug").vectors("model")[0]
        nearest = made.search(text="mug", k=1)[0]
        assert nearest.name == max(objects, key=lambda name: made.vectors(name, "model")[0] @ words)
    with pytest.raises(TypeError, match="by itself"):
        empty.search(views[0], text="mug")
    empty.reindex(model="")
    assert empty.info().model is None
