"""A database with a model, on a tiny generated one: its vectors, searches, identity and reindex."""
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pivotdb
import tiny_model
from tiny_model import SIDE


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/pivotdb"


@pytest.fixture
def model(tmp_path):
    return tiny_model.write(tmp_path / "model")


@pytest.fixture
def empty():
    with pivotdb.open("empty.db") as database:
        yield database


def noise(seed, height=SIDE, width=SIDE):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def vector(source, model, **settings):
    return pivotdb.describe(source, model=model, **settings).vectors("model")


def fill(db, sample):
    for name in "mug/mug-1", "mug/mug-2":
        db.add("photos/" + name, sorted((sample / "photos" / name).iterdir()))
    for path in sorted((sample / "meshes").glob("*/*"))[:12]:
        db.add(path.name, path)


def in_new_process(model, **environment):
    """The bits of a picture's vector and of a text's."""
    script = """if 1:
        import numpy, pivotdb, sys
        picture = (numpy.arange(60 * 70 * 3) ** 2 % 251).astype("u1").reshape(60, 70, 3)
        with pivotdb.open("new.db", model=sys.argv[1]) as db:
            for one in db.describe(picture), db.describe_text("cable clip"):
                print(one.vectors("model").tobytes().hex())"""
    return subprocess.run([sys.executable, "-c", script, model], env={**os.environ, **environment},
                          check=True, stdout=subprocess.PIPE).stdout


@pytest.mark.parametrize("form", [{}, {"dtype": "F16"}, {"dtype": "BF16"}, {"shards": 3}])
def test_encoders_agree_with_floating_point(form):
    reference = tiny_model.Reference()
    pictures, texts = [noise(seed) for seed in range(3)], ["cable clip", "椅子", "é" * 15]
    with pivotdb.open("a.db", model=tiny_model.write("model", **form)) as db:
        got = [db.describe(one).vectors("model")[0] for one in pictures]
        got += [db.describe_text(one).vectors("model")[0] for one in texts]
    wanted = [*map(reference.picture, pictures), *map(reference.text, texts)]
    cosines = np.array(got) @ np.array(wanted).T
    assert cosines.diagonal().min() > 0.999
    assert (cosines - np.eye(len(got))).max() < 0.995, "the inputs must be told apart"


@pytest.mark.parametrize("size", [(30, 41), (400, 333)])
def test_pictures_are_scaled_as_pillow_does(model, size):
    picture = Image.fromarray(noise(1, 9, 9)).resize(size, Image.NEAREST)
    scaled = np.asarray(picture.resize((SIDE, SIDE), Image.BILINEAR))
    assert vector(picture, model)[0] @ tiny_model.Reference().picture(scaled) > 0.999


def test_vectors_are_the_same_on_every_processor(model):
    levels = [("portable", "SSE41"), ("avx2", "AVX2"), ("avx512", "AVX512_CORE"), ("avx512", "ALL")]
    answers = {in_new_process(model, PIVOTDB_SIMD=own, DNNL_MAX_CPU_ISA=library,
                              XDG_CACHE_HOME=os.path.abspath(library)) for own, library in levels}
    assert len(answers) == 1


def test_vectors_do_not_depend_on_threads(model):
    assert len({vector(noise(0), model, threads=n).tobytes() for n in (1, 2, 7)}) == 1


def test_a_damaged_or_unwritable_cache_changes_nothing(model, cache):
    first = in_new_process(model)
    kept = {path: path.read_bytes() for path in cache.iterdir()}
    assert len(kept) == 3
    for path, content in kept.items():
        path.write_bytes(content[:9] + bytes([content[9] ^ 1]) + content[10:])
    assert in_new_process(model) == first
    assert {path: path.read_bytes() for path in cache.iterdir()} == kept
    assert in_new_process(model, XDG_CACHE_HOME=str(model / "config.json")) == first


def test_a_small_object_is_cropped_and_a_photo_is_not(model):
    def on(background, at):
        picture = np.full((160, 160, 4), background, np.uint8)
        picture[at:at + 40, at:at + 30] = (200, 40, 40, 255)
        return picture

    clear, white = (9, 99, 9, 0), (255, 255, 255, 255)
    assert (vector(on(clear, 10), model) == vector(on(white, 90), model)).all()
    assert (vector(on(white, 10), model, frame="none")
            != vector(on(white, 90), model, frame="none")).any()
    assert (vector(noise(0), model) == vector(noise(0), model, frame="none")).all()


def test_meshes_stand_upright_in_every_format(model):
    y_up = [(-2, 0, -1), (2, 0, -1), (0, 0, 2), (0.5, 3, 0.25)]
    z_up = [(x, -z, y) for x, y, z in y_up]
    faces = [(0, 1, 2), (0, 1, 3), (1, 2, 3), (2, 0, 3)]
    Path("y.off").write_text("OFF\n4 4 0\n" + "".join("%g %g %g\n" % at for at in y_up)
                             + "".join("3 %d %d %d\n" % face for face in faces))
    Path("z.stl").write_bytes(bytes(80) + bytes([4, 0, 0, 0]) + b"".join(
        np.float32([(0, 0, 0), *(z_up[at] for at in face)]).tobytes() + bytes(2) for face in faces))
    wanted = vector("y.off", model)
    assert wanted.shape == (12, tiny_model.WIDTH)
    for source in "z.stl", *(pivotdb.Mesh(np.float32(at), np.uint32(faces)) for at in (y_up, z_up)):
        assert (vector(source, model) * wanted).sum(1).min() > 0.9995
    red = pivotdb.Mesh(np.float32(y_up), np.uint32(faces), np.uint8([(220, 0, 0)] * 4))
    assert (vector(red, model) * wanted).sum(1).max() < 0.999


def test_words_rank_photos_and_meshes_together(model, sample):
    with pivotdb.open("a.db", model=model) as db:
        fill(db, sample)
        words = db.describe_text("a mug").vectors("model")[0]
        nearest = {name: np.linalg.norm(db.vectors(name, "model") - words, axis=1).min()
                   for name in db}
        found = db.search(text="a mug", k=100)
        assert [match.name for match in found] == sorted(nearest, key=nearest.get)
        assert {match.kind for match in found} == {"photo", "mesh"}
        assert {match.kind for match in db.search(text="a mug", where="views = 6")} == {"photo"}
        sent = pivotdb.Description.from_bytes(db.describe_text("a mug").to_bytes())
        assert list(db.search(sent, k=100)) == list(found)
        with pytest.raises(pivotdb.IncompatibleError):
            db.add("words", sent)


def test_spelling_of_words(model, empty):
    with pivotdb.open("a.db", model=model) as db:
        spellings = ["café σ", "\ufeff CAFÉ \t Σ\r\n", "cafe\u0301\u00a0σ"]
        assert len({db.describe_text(one).vectors("model").tobytes() for one in spellings}) == 1
        with pytest.raises(pivotdb.InvalidError, match="no words"):
            db.describe_text(" \n")
        with pytest.raises(pivotdb.LimitError, match="reads 31"):
            db.describe_text("x" * 32)
    with pytest.raises(pivotdb.IncompatibleError, match="reindex DB --model siglip2"):
        empty.search(text="mug")


def test_default_weights_and_exactness(model, sample, photo):
    with pivotdb.open("a.db", model=model) as db:
        fill(db, sample)
        for query, options, weighed in [
                (sample / "queries/mug.stl", {}, {"model", "depth"}),
                (photo, {}, {"model", "csd", "scd", "cld", "ehd"}),
                (photo, {"kind": "mesh"}, {"model"})]:
            found = db.search(query, k=3, **options)
            assert set(found.weights) == weighed and found.measure == "mean"
            assert max(found.weights, key=found.weights.get) == "model"
            assert list(found) == list(db.search(query, k=3, scan=True, **options))


def test_a_turned_copy_finds_its_original_first(model, sample):
    turn, _ = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))
    with pivotdb.open("a.db", model=model) as db:
        fill(db, sample)
        for name in db.names(kind="mesh"):
            own = db.mesh(name)
            turned = db.describe(pivotdb.Mesh(np.float32(own.vertices @ turn), own.triangles))
            found = db.search(turned, k=3)
            assert found[0].name == name and found[0].distance < 0.06 < found[1].distance
            assert len({match.name for match in found}) == 3
            assert list(db.search(turned, radius=0.06)) == found[:1]
            others = db.search(turned, where=f"name != '{name}'")
            assert name not in [match.name for match in others]


def test_a_missing_model_stops_only_new_vectors(model, sample, photo):
    with pivotdb.open("a.db", model=model) as db:
        fill(db, sample)
        before, info = list(db.search(photo)), db.info()
        moved = model.rename("moved")
        with pytest.raises(pivotdb.NotFoundError, match="run `pivotdb reindex DB --model FOLDER`"):
            db.search(photo)
        assert len(db.search(db.description("photos/mug/mug-1"))) == 1
        db.reindex()
        db.reindex(model=moved)
        assert list(db.search(photo)) == before
        assert db.info().model == os.path.abspath(moved)
        assert (db.info().model_id, db.info().fingerprint) == (info.model_id, info.fingerprint)


def test_other_weights_are_refused(model, photo):
    with pivotdb.open("a.db", model=model) as db:
        db.add("mug", photo)
        other = pivotdb.describe(photo, model=tiny_model.write("other", seed=1))
        for use in db.search, lambda description: db.add("other", description):
            with pytest.raises(pivotdb.IncompatibleError, match="another model"):
                use(other)
        (model / "model.safetensors").unlink()
        tiny_model.write(model, seed=1)
        with pytest.raises(pivotdb.IncompatibleError, match="not the weights"):
            db.search(photo)
        db.reindex(model=model)
        assert db.search(other)[0].distance == 0


def with_config(section=None, **changes):
    def change(content):
        config = json.loads(content)
        (config[section] if section else config).update(changes)
        return json.dumps(config).encode()
    return change


@pytest.mark.parametrize("name, change, message", [
    ("model.safetensors", lambda old: old[:-1], "model.safetensors: the file is cut short"),
    ("model.safetensors", lambda old: old[:100], "cut short"),
    ("model.safetensors", lambda old: b"<html>" * 99, "not a safetensors file"),
    ("model.safetensors", lambda old: b"version https://git-lfs", "git lfs pull"),
    ("model.safetensors", lambda old: old.replace(b"fc2", b"fc3"), "no tensor .*fc2"),
    ("model.safetensors", lambda old: old.replace(b"F32", b"I32"), "not F32"),
    ("model.safetensors", lambda old: old[:-4] + b"\xff" * 4, "not a finite number"),
    ("tokenizer.model", lambda old: old[:500], "not a SentencePiece model"),
    ("tokenizer.model", None, "tokenizer.model is missing"),
    ("config.json", lambda old: old[:20], "config.json is not JSON"),
    ("config.json", with_config(model_type="clip"), "type is 'clip'"),
    ("config.json", with_config(model_type="siglip2"), "NaFlex"),
    ("config.json", with_config("vision_config", patch_size=0), "patch_size must be"),
    ("config.json", with_config("vision_config", intermediate_size=64), "does not agree")])
def test_bad_files_get_a_clear_error(model, name, change, message):
    content = (model / name).read_bytes()
    (model / name).unlink()
    if change:
        (model / name).write_bytes(change(content))
    with pytest.raises(pivotdb.Error, match=message), pivotdb.open("a.db", model=model) as db:
        db.describe(noise(0))
        db.describe_text("mug")


def test_reindex_can_be_stopped_and_resumed(model, sample, photo, empty):
    class Stop(Exception):
        pass

    def stop_half_way(done, total):
        totals.append(total)
        if done >= 80:
            raise Stop

    fill(empty, sample)
    totals = []
    with pytest.raises(Stop):
        empty.reindex(model=model, threads=1, progress=stop_half_way)
    assert totals[0] == 156 and empty.info().model is None and len(empty.search(photo)) == 2
    assert pivotdb.check("empty.db").objects == 14

    empty.add("late", photo)
    totals.clear()
    empty.reindex(model=model, progress=lambda done, total: totals.append(total))
    assert 1 < totals[0] <= 157 - 80
    with pivotdb.open("fresh.db", model=model) as fresh:
        fill(fresh, sample)
        fresh.add("late", photo)
        fresh.export("fresh.export")
    empty.export("reindexed.export")
    assert Path("reindexed.export").read_bytes() == Path("fresh.export").read_bytes()

    empty.reindex(model="")
    assert empty.info().model is None and "model" not in empty.search(photo).weights


def test_others_write_while_vectors_are_computed(model, sample, photo, empty):
    def write_once(done, total):
        if not writers:
            writers.append(subprocess.run(
                [Path(os.environ["PIVOTDB_BUILD"]) / "pivotdb", "add", "empty.db", photo],
                timeout=60, check=True, capture_output=True))

    fill(empty, sample)
    writers = []
    empty.reindex(model=model, threads=1, progress=write_once)
    assert len(empty) == 15 and empty.search(photo)[0].distance == 0


def test_reindex_needs_sources(model, photo):
    with pivotdb.open("a.db", keep_sources=False) as db:
        db.add("mug", photo)
        with pytest.raises(pivotdb.IncompatibleError, match="keeps none"):
            db.reindex(model=model)
