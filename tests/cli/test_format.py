"""Every version opens the stored databases and exports of all formats, whole.

A change to a stored form, a sketch or an extractor fails here unless it raises that descriptor's
version, and one to the tables unless it raises the format's."""
import shutil
from pathlib import Path

import numpy as np
import pytest

from format_fixture import DESCRIPTORS, FIXTURES, VECTORS, objects_of
from helpers import json_line, listed, pivotdb


@pytest.fixture(params=["db", "export"])
def restore(request):
    def run(name):
        if request.param == "export":
            pivotdb("import", "old.db", FIXTURES / f"{name}.export")
        else:
            shutil.copy(FIXTURES / f"{name}.db", "old.db")
        return "old.db"
    return run


@pytest.fixture(params=[1, 2])
def version(request):
    return request.param


@pytest.fixture
def database(restore, version):
    return restore(f"format-{version}")


def test_it_holds_all_that_was_put_in(database, version):
    objects = objects_of(version)
    assert json_line("check", database)["objects"] == len(objects)
    assert listed(database, "label") == {name: held[1] for name, held in objects.items()}
    for name, (files, _, tags, metadata) in objects.items():
        shown = json_line("show", database, name)
        assert (shown["tags"], shown["metadata"]) == (tags, metadata)
        if name == "box":
            assert shown["mesh"]["area"] == pytest.approx(22)
        else:
            assert shown["view_names"] == files
    info = json_line("info", database)
    assert {one["name"] for one in info["descriptors"]} == set(DESCRIPTORS.split(","))
    assert info["pivots"] == 3 and info["descriptors"][0]["means"][0] > 0


def test_its_own_sources_find_each_object_and_it_can_be_changed(database, version):
    objects = objects_of(version)
    if json_line("check", database)["outdated"]:
        pivotdb("reindex", database)
    for number, (name, (files, *_)) in enumerate(objects.items()):
        pivotdb("show", database, name, "--extract", number)
        sources = [Path(str(number), file) for file in files]
        nearest = json_line("query", database, *sources)["results"][0]
        assert (nearest["name"], nearest["distance"]) == (name, pytest.approx(0, abs=0.01))
    pivotdb("add", database, "1/side.jpg", "--name", "mug", "--append")
    pivotdb("remove", database, "théière")
    assert json_line("check", database)["objects"] == len(objects) - 1


def test_the_keypoints_of_format_2_identify_its_pictures(restore):
    database = restore("format-2")
    pivotdb("show", database, "tile", "--extract", "files")
    assert json_line("identify", database, "files/tile.bmp")["results"][0]["name"] == "tile"


def test_vectors_come_back_as_they_were_given_and_are_found(restore):
    database = restore("format-2-vectors")
    assert json_line("check", database)["views"] == sum(map(len, VECTORS.values()))
    for name, rows in VECTORS.items():
        pivotdb("show", database, name, "--extract", name)
        (file,) = Path(name).glob("*.npy")
        assert np.array_equal(np.load(file), rows)
        np.save("last.npy", rows[-1:])
        nearest = json_line("query", database, "last.npy")["results"][0]
        assert (nearest["name"], nearest["distance"]) == (name, 0)
