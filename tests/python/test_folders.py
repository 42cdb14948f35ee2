"""Folders as sources, adding and syncing them, and evaluating. The command is the oracle."""
import os
import shutil
from pathlib import Path

import pytest

import pivotdb


@pytest.fixture
def folder(sample):
    return Path(shutil.copytree(sample / "photos/mug", "mugs"))


def test_a_folder_is_the_pictures_of_one_object(empty, folder, views):
    (folder / "mug-1/notes.txt").write_text("no picture")
    empty.add("mug", folder / "mug-1")
    assert [empty.source("mug", view) for view in range(6)] == [view.read_bytes() for view in views]
    assert empty.search(folder / "mug-1")[0][:2] == ("mug", 0)
    assert pivotdb.describe(folder).views == 12
    os.mkdir("nothing")
    with pytest.raises(pivotdb.BadInputError, match="folder with no picture"):
        empty.add("nothing", "nothing")


def test_add_folder_names_objects_as_the_command_does(empty, db, sample):
    for kind in "photos", "meshes":
        added = empty.add_folder(sample / kind, labels=sample / f"{kind}.csv")
        assert {outcome.change for outcome in added.values()} == {"added"} and len(added) == 16
    assert empty.objects() == db.objects()
    assert empty["mug/mug-1"].source == str(sample / "photos/mug/mug-1")


def test_add_folder_takes_options_and_reports_bad_files(empty, folder, views):
    (folder / "mug-1/cut.png").write_bytes(views[0].read_bytes()[:300])
    (folder / "notes.txt").write_text("no picture")
    Path("prices.csv").write_text("name,price\nmug-2,4.5\n")
    failed = {}
    added = empty.add_folder(folder, meta_csv="prices.csv", tags=["shop"],
                             on_error=failed.__setitem__)
    assert failed == {"mug-1": added["mug-1"]} and "cut.png" in str(added["mug-1"])
    assert empty["mug-2"][2:4] == (("shop",), {"price": 4.5})
    assert ("other", "mugs/notes.txt") in [note[:2] for note in added.notes]
    with pytest.raises(pivotdb.BadInputError, match="cut.png"):
        empty.add_folder(folder, each=True, dry_run=True)
    assert empty.names() == ["mug-2"]


def test_sync(empty, folder):
    assert [step[:2] for step in empty.sync(folder).steps] == [("added", "mug-1"),
                                                               ("added", "mug-2")]
    empty.update("mug-2", label="kept")
    os.rename(folder / "mug-2", folder / "cup")
    plan = empty.sync(folder, dry_run=True)
    assert (plan.steps, plan.unchanged) == ((("moved", "cup", "mug-2"),), 1) and "cup" not in empty
    assert empty.sync(folder) == plan and empty["cup"].label == "kept"
    for name in "cup", "mug-1":
        shutil.rmtree(folder / name)
    with pytest.raises(pivotdb.LimitError):
        empty.sync(folder)
    empty.sync(folder, force=True)
    assert len(empty) == 0


def test_evaluate(db, sample, views, command):
    scores = db.evaluate(kind="mesh", weights={"ehd": 1})
    expected = command("eval", db.path, "--kind", "mesh", "--weights", "ehd=1")[0]
    assert 0 < scores.overall.first_tier < 1 and len(scores.by_class) == 8
    for score in "queries", "nn", "first_tier", "second_tier", "e_measure", "dcg", "ap11":
        assert getattr(scores.overall, score) == pytest.approx(expected[score])
    by_pictures = db.evaluate({"mug/mug-1": views[:2], "spoon": views[0]})
    assert by_pictures.overall[:2] == (2, 1) and len(by_pictures.skipped) == 1
    assert db.evaluate(sample / "photos").overall[:2] == (96, 1)
