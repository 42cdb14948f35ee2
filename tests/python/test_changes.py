"""Adding, changing and removing objects, and the upkeep of whole databases."""
import fcntl
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest

import pivotdb


def test_open_modes(photo):
    for mode in "rw":
        with pytest.raises(pivotdb.NotFoundError):
            pivotdb.open("new.db", mode)
    pivotdb.open("new.db", "x").close()
    with pytest.raises(pivotdb.ExistsError):
        pivotdb.open("new.db", "x")
    with pivotdb.open("new.db", "r") as db, pytest.raises(pivotdb.InvalidError, match="reading"):
        db.add("mug", photo)
    with pytest.raises(pivotdb.DamagedError):
        pivotdb.open(shutil.copy(photo, "photo.db"))
    with pytest.raises(ValueError, match="mode must be one of"):
        pivotdb.open("new.db", "a")


def test_settings_are_kept_and_required():
    settings = {"frame": "none", "select": "kmeans", "pivots": 3, "keep_sources": False}
    for _ in range(2):
        with pivotdb.open("a.db", descriptors=["ehd", "d2"], **settings) as db:
            info = db.info()
    assert settings.items() <= info._asdict().items()
    assert [row.name for row in info.descriptors] == ["ehd", "d2"]
    for other in {"pivots": 4}, {"descriptors": "csd"}:
        with pytest.raises(pivotdb.IncompatibleError, match="the database has"):
            pivotdb.open("a.db", **other)
    pivotdb.compact("a.db")


def test_add_modes(empty, views):
    assert empty.add("mug", views[:2]) == ("added", 2, None)
    assert empty.add("mug", views[:2]).change == "unchanged"
    assert empty.add("mug", views[:2], label="cup").change == "updated"
    assert empty.add("twin", views[:2]).same_as == "mug"
    assert empty.get("twin").content == empty.get("mug").content
    with pytest.raises(pivotdb.ExistsError):
        empty.add("mug", views[2])
    assert empty.add("mug", views[:3], mode="append")[:2] == ("appended", 1)
    assert empty.add("mug", pivotdb.Input(views[4], "side"), mode="replace").change == "replaced"
    assert empty.get("mug").views == (("side", 0),)
    with pytest.raises(pivotdb.LimitError):
        empty.add("n" * 5000, views[0])


def test_attributes(empty, photo):
    metadata = {"price": 4.5, "colours": ["žlutá", None]}
    empty.add("mug", photo, label="cup", tags=iter("ab"), metadata=metadata)
    empty.update("mug", label="beaker")
    assert empty.get("mug")[1:4] == ("beaker", ("a", "b"), metadata)
    for wrong, error in [({"metadata": float("nan")}, ValueError), ({"lable": None}, TypeError)]:
        with pytest.raises(error):
            empty.update("mug", **wrong)
    empty.update("mug", label=None, tags=None, metadata=None)
    assert empty.get("mug")[1:4] == (None, (), None)


def test_rename_and_remove_a_view(empty, views):
    empty.add("mug", views[:3], label="cup")
    empty.add("other", [views[0], views[2]])
    with pytest.raises(pivotdb.ExistsError):
        empty.rename("mug", "other")
    empty.rename("mug", "beaker")
    empty.remove_view("beaker", 1)
    assert empty.names() == ["beaker", "other"] and empty["beaker"].label == "cup"
    assert empty["beaker"].views == empty["other"].views


def test_remove_many(db):
    for nothing in {}, {"where": None}, {"prefix": "", "kind": "any"}, {"label": "", "tags": []}:
        with pytest.raises(pivotdb.InvalidError, match="needs a prefix or a filter"):
            db.remove_many(**nothing)
    assert db.remove_many("mug/", kind="mesh") == ["mug/mug-1.off", "mug/mug-2.stl"]
    assert db.remove_many(where="label = 'mug'") == ["mug/mug-1", "mug/mug-2"]
    assert len(db) == 28


def test_transactions(db, photo):
    with db.read() as before:
        with db.write() as transaction:
            transaction.add("new", photo)
            transaction.remove("mug/mug-1")
            with pytest.raises(pivotdb.NotFoundError):
                transaction.remove("mug/mug-1")
            assert transaction.search(photo)[0].name == "new" and "new" not in db
        assert "new" in db and before.search(photo)[0].name == "mug/mug-1"
    with pytest.raises(ZeroDivisionError), db.write() as transaction:
        transaction.remove("new")
        1 / 0
    assert "new" in db


def test_add_many(empty, sample, views, photo):
    objects = {"photos": views, "mesh": sample / "queries/mug.stl"}
    assert [o.change for o in empty.add_many(objects, dry_run=True)] == ["added"] * 2
    assert len(empty) == 0
    progress = []
    empty.add_many(objects, progress=lambda *counts: progress.append(counts))
    assert progress[-1] == (7, 7)
    rows = iter([("photos", photo), ("one", photo, {"label": "mug"})])
    assert [o.change for o in empty.add_many(rows, mode="append")] == ["appended", "added"]
    assert empty.get("one").label == "mug" and empty.add_many([]) == []
    with pytest.raises(TypeError, match="name, source"):
        empty.add_many([str(photo)])


def test_a_bad_object_fails_alone(empty, photo):
    objects = {"absent": "absent.png", "good": photo, "cut": photo.read_bytes()[:700]}
    with pytest.raises(OSError, match="absent.png") as failure:
        empty.add_many(objects)
    assert "first of 2" in failure.value.__notes__[0] and empty.names() == ["good"]
    failed = {}
    outcomes = empty.add_many(objects, on_error=failed.__setitem__)
    assert failed == {"absent": outcomes[0], "cut": outcomes[2]}
    assert isinstance(failed["cut"], pivotdb.BadInputError) and outcomes[1].change == "unchanged"


def test_a_wrong_value_fails_its_own_object_and_names_it(empty, photo):
    rows = [("none", None), ("first", photo), ("shape", numpy.zeros((3, 20, 20), "u1")),
            ("one of two", [photo, None]), ("label", photo, {"label": 3}), (7, photo),
            ("metadata", photo, {"metadata": {1j}}), ("floats", memoryview(numpy.ones((9, 9)))),
            ("last", photo)]
    failed = {}
    outcomes = empty.add_many(rows, on_error=failed.__setitem__)
    assert empty.names() == ["first", "last"] and len(failed) == 7
    for (name, *_), outcome in zip(rows, outcomes, strict=True):
        if name in failed:
            assert outcome is failed[name] and isinstance(outcome, pivotdb.BadInputError)
            assert str(outcome).startswith(f"object {name!r}: ")
    with pytest.raises(TypeError, match="object 'none'.*NoneType"):
        empty.add_many({"none": None, "more": photo})
    assert "more" in empty
    with pytest.raises(ValueError, match="mode"):
        empty.add_many(rows, mode="merge", on_error=print)


def test_numbers_in_metadata_stay_what_they_are(empty, photo):
    empty.add("mug", photo, metadata={"id": 2**70, "count": 3, "big": numpy.uint64(2**64 - 1),
                                      "price": numpy.float32(0.1), "new": numpy.bool_(True),
                                      "size": numpy.arange(2)})
    assert repr(empty["mug"].metadata) == repr({"id": 2**70, "count": 3, "big": 2**64 - 1,
                                                "price": 0.1, "new": True, "size": [0, 1]})
    with pytest.raises(ValueError):
        empty.update("mug", metadata=numpy.float32("nan"))
    del empty["mug"]
    with pytest.raises(KeyError, match="^[^'\"].*mug"):
        empty["mug"]


def test_a_failure_of_the_database_is_raised_despite_on_error(empty, photo):
    with empty.write(), pytest.raises(pivotdb.BusyError):
        empty.add_many({"mug": photo}, on_error=print)


def test_backup_export_and_import(db, photo):
    db.backup("backup.db")
    db.export("whole.export")
    with open("again.export", "wb") as file, db.read() as snapshot:
        snapshot.export(file.fileno())
    assert Path("again.export").read_bytes() == Path("whole.export").read_bytes()
    pivotdb.import_("imported.db", "whole.export")
    with open("again.export", "rb") as file:
        pivotdb.import_("piped.db", file.fileno())
    for path in "backup.db", "imported.db", "piped.db":
        with pivotdb.open(path, "r") as copy:
            assert (copy.objects(), copy.search(photo)) == (db.objects(), db.search(photo))
    for write in db.backup, db.export:
        with pytest.raises(pivotdb.ExistsError):
            write("whole.export")
    with pytest.raises(ZeroDivisionError):
        db.export("stopped.export", progress=lambda done, total: 1 / 0)
    assert os.path.exists("whole.export") and not os.path.exists("stopped.export")


def test_an_export_is_as_private_as_its_database(db):
    os.chmod(db.path, 0o600)
    db.export("private.export")
    assert os.stat("private.export").st_mode & 0o777 == 0o600


def test_an_export_to_a_stalled_pipe_holds_no_snapshot(empty, views):
    empty.add_many((str(number), views) for number in range(9))
    empty.export("whole.export")
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    sizes = []
    with ThreadPoolExecutor(1) as pool, open(reader, "rb") as pipe:
        pool.submit(empty.export, writer).add_done_callback(lambda _: os.close(writer))
        first = pipe.read(1)
        for _ in range(2):
            for view in views * 4:
                empty.add("a", view, mode="replace")
            sizes.append(os.path.getsize(empty.path))
        assert first + pipe.read() == Path("whole.export").read_bytes()
    assert sizes[1] < 1.2 * sizes[0]


def test_compact(db):
    with db.write() as transaction:
        for name in transaction.names()[2:]:
            transaction.remove(name)
    with pytest.raises(pivotdb.BusyError):
        pivotdb.compact(db.path)
    before = db.info().file_bytes
    db.close()
    pivotdb.compact(db.path)
    assert os.path.getsize(db.path) < before / 2


def test_calibrate_and_reindex(db):
    db.calibrate()
    calibrated = db.info().descriptors
    assert all(row.means[0] > 0 for row in calibrated)
    assert db.reindex(pivots=2) == db.reindex(select="kmeans") == db.reindex(threads=1) == []
    info = db.info()
    assert (info.pivots, info.select, info.descriptors) == (2, "kmeans", calibrated)


def test_check_and_repair(db, views):
    assert pivotdb.check(db.path) == (32, 288, db.info().sources, False)
    db.close()
    stored, source = Path(db.path).read_bytes(), views[1].read_bytes()
    assert source in stored
    Path(db.path).write_bytes(stored.replace(source, source[::-1]))
    with pytest.raises(pivotdb.DamagedError) as failure:
        pivotdb.check(db.path)
    assert "mug/mug-1" in [problem.name for problem in failure.value.problems]
    with pivotdb.open(db.path) as again:
        assert [problem.name for problem in again.reindex(drop_damaged=True)] == ["mug/mug-1"]
    assert pivotdb.check(db.path).objects == 31


def test_the_examples_in_the_manual(sample, views):
    for name in "photos", "meshes", "meshes.csv", "queries":
        os.symlink(sample / name, name)
    page = Path(__file__).parents[2] / "docs/python.md"
    examples, names = re.findall(r"```python\n(.*?)```", page.read_text(), re.S), {}
    for example in examples:
        exec(example, names)
    assert len(examples) > 3 and "mug" in names["db"]
