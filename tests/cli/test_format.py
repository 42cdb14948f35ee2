"""Every version opens the stored databases and exports of all formats, whole.

A change to a stored form, a sketch or an extractor fails here unless it raises that descriptor's
version, and one to the tables unless it raises the format's."""
import shutil
from pathlib import Path

import pytest

from format_fixture import DESCRIPTORS, FIXTURES, OBJECTS
from helpers import json_line, listed, pivotdb


@pytest.fixture(params=["format-1.db", "format-1.export"])
def database(request):
    if request.param.endswith(".export"):
        pivotdb("import", "old.db", FIXTURES / request.param)
    else:
        shutil.copy(FIXTURES / request.param, "old.db")
    return "old.db"


def test_it_holds_all_that_was_put_in(database):
    assert json_line("check", database)["objects"] == len(OBJECTS)
    assert listed(database, "label") == {name: held[1] for name, held in OBJECTS.items()}
    for name, (files, _, tags, metadata) in OBJECTS.items():
        shown = json_line("show", database, name)
        assert (shown["tags"], shown["metadata"]) == (tags, metadata)
        if name == "box":
            assert shown["mesh"]["area"] == pytest.approx(22)
        else:
            assert shown["view_names"] == files
    info = json_line("info", database)
    assert {one["name"] for one in info["descriptors"]} == set(DESCRIPTORS.split(","))
    assert info["pivots"] == 3 and info["descriptors"][0]["means"][0] > 0


def test_its_own_sources_find_each_object_and_it_can_be_changed(database):
    if json_line("check", database)["outdated"]:
        pivotdb("reindex", database)
    for number, (name, (files, *_)) in enumerate(OBJECTS.items()):
        pivotdb("show", database, name, "--extract", number)
        sources = [Path(str(number), file) for file in files]
        nearest = json_line("query", database, *sources)["results"][0]
        assert (nearest["name"], nearest["distance"]) == (name, pytest.approx(0, abs=0.01))
    pivotdb("add", database, "1/side.jpg", "--name", "mug", "--append")
    pivotdb("remove", database, "théière")
    assert json_line("check", database)["objects"] == len(OBJECTS) - 1
