"""duplicates on files. tests/unit/test_duplicates.c tests the join itself."""
import shutil
from pathlib import Path

import numpy
import pytest
from PIL import Image

from helpers import box_mesh, json_lines, new_file, pivotdb

# A tetrahedron with no symmetry, and a turn about no axis of its own.
CORNERS = numpy.array([[0, 0, 0], [4, 0, 0], [1, 2.5, 0], [2.8, 0.4, 1.3]])
TURN = numpy.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3


def tetrahedron(path, corners):
    new_file(path, "OFF\n4 4 0\n" + "".join(f"{x:.6g} {y:.6g} {z:.6g}\n" for x, y, z in corners)
             + "3 0 2 1\n3 0 1 3\n3 1 2 3\n3 2 0 3\n")


def test_same_bytes_are_told_from_similar_looks(sample):
    for name in "mug", "truck", "lamp":
        shutil.copytree(sample / f"photos/{name}/{name}-1", f"in/{name}")
    for number, path in enumerate(sorted(Path("in/mug").iterdir())):
        new_file(f"in/mug renamed/{9 - number}.png", path.read_bytes())
        Path("in/mug saved").mkdir(exist_ok=True)
        Image.open(path).convert("RGB").resize((240, 240)).save(f"in/mug saved/{number}.jpg",
                                                                quality=90)
    shutil.copytree("in/truck", "in/truck 2")
    pivotdb("add", "x.db", "in")
    before = Path("x.db").read_bytes()
    mugs, trucks = json_lines("duplicates", "x.db")
    assert mugs["names"] == ["mug", "mug renamed", "mug saved"] and not mugs["identical"]
    assert [member["same_bytes_as"] for member in mugs["members"]] == [None, "mug", None]
    assert trucks["names"] == ["truck", "truck 2"] and trucks["identical"]
    rows = pivotdb("duplicates", "x.db").stdout.splitlines()
    assert rows[2].endswith("same bytes") and rows[3].endswith("similar look")
    assert json_lines("duplicates", "x.db", "--radius", 0)[0]["names"] == ["mug", "mug renamed"]
    assert Path("x.db").read_bytes() == before


@pytest.mark.parametrize("descriptors", ["depth", "d2,depth,lfd"])
def test_scaled_and_mirrored_meshes(descriptors):
    tetrahedron("in/a.off", CORNERS)
    tetrahedron("in/b turned.off", CORNERS @ TURN + 7)
    tetrahedron("in/c scaled.off", CORNERS @ TURN * 25.4)
    tetrahedron("in/d mirrored.off", CORNERS * [1, -1, 1] @ TURN)
    box_mesh("in/e box.off", 1, 2, 3), box_mesh("in/f box.off", -3, 2, 1)
    box_mesh("in/other.off", 1, 1, 9)
    pivotdb("add", "x.db", "in", "--descriptors", descriptors)
    copies, boxes = json_lines("duplicates", "x.db")
    assert [(one["scaled"], one["mirrored"]) for one in copies["members"] + boxes["members"]] == [
        (False, False), (False, False), (True, False), (False, True)] + [(False, False)] * 2
    assert copies["members"][2]["scale"] == pytest.approx(25.4, rel=1e-4)
    text = pivotdb("duplicates", "x.db").stdout
    assert "similar shape, scaled by 25.4\n" in text and "similar shape, mirrored\n" in text


def test_no_duplicates(sample_db):
    assert json_lines("duplicates", sample_db, "--radius", 0) == []
    assert "No duplicates among 48" in pivotdb("duplicates", sample_db, "--radius", 0).stdout
    pivotdb("create", "empty.db")
    assert "No duplicates among 0" in pivotdb("duplicates", "empty.db").stdout
