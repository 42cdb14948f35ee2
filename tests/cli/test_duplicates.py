"""duplicates on files. tests/unit/test_duplicates.c tests the join itself."""
import csv
import os
import shutil
from pathlib import Path

import numpy
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from helpers import box_mesh, json_lines, new_file, pivotdb

# A tetrahedron with no symmetry, and a turn about no axis of its own.
CORNERS = numpy.array([[0, 0, 0], [4, 0, 0], [1, 2.5, 0], [2.8, 0.4, 1.3]])
TURN = numpy.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3


def tetrahedron(path, corners):
    new_file(path, "OFF\n4 4 0\n" + "".join(f"{x:.6g} {y:.6g} {z:.6g}\n" for x, y, z in corners)
             + "3 0 2 1\n3 0 1 3\n3 1 2 3\n3 2 0 3\n")


def scene(seed, parallax=0):
    """Overlapping discs, of which the later ones are nearer to the camera."""
    random = numpy.random.default_rng(seed)
    picture = Image.new("RGB", (640, 480), (200, 190, 170))
    for number in range(300):
        x, y, size = random.integers((-40, -40, 16), (640, 480, 80))
        x += parallax * number // 300
        colour = tuple(random.integers(0, 256, 3))
        ImageDraw.Draw(picture).ellipse((x, y, x + size, y + size), colour)
    return picture.filter(ImageFilter.BoxBlur(1)).resize((320, 240), Image.LANCZOS)


def save(pictures):
    os.mkdir("in")
    for name, picture in pictures.items():
        picture.save(f"in/{name}", quality=80)


def differences(entries):
    return {entry["name"]: ", ".join(entry["difference"]) for entry in entries}


def edited_copies():
    original, marked = scene(1), scene(1)
    for x in range(100, 220, 10):
        marked.paste("white", (x, 200, x + 4, 220))
    # Files of these two are larger than the original's, and their names come before it.
    save({"a crop.png": original.crop((40, 30, 300, 220)), "a mark.png": marked,
          "original.jpg": original, "small.jpg": original.resize((160, 120), Image.LANCZOS),
          "turned.webp": original.rotate(90, expand=True).resize((180, 240), Image.LANCZOS),
          "mirrored.jpg": ImageOps.mirror(original).resize((240, 180), Image.LANCZOS),
          "framed.jpg": ImageOps.expand(original, (0, 80)),
          "other view.jpg": scene(1, parallax=12), "other thing.jpg": scene(2)})


def test_edited_copies_are_grouped_under_the_best():
    edited_copies()
    pivotdb("add", "x.db", "in", "--each")
    (group,) = json_lines("duplicates", "x.db")
    assert group["names"][0] == "original.jpg" and group["variants"] == []
    assert differences(group["members"][1:]) == {name: "same picture, " + words for name, words in {
        "a crop.png": "cropped", "a mark.png": "watermarked or retouched", "framed.jpg": "framed",
        "mirrored.jpg": "resized by 0.75, mirrored", "small.jpg": "resized by 0.5",
        "turned.webp": "resized by 0.75, turned"}.items()}
    for threads in 1, 3:
        assert json_lines("duplicates", "x.db", "--threads", threads) == [group]


@pytest.mark.parametrize("options, found", [
    (["--descriptors", "csd,scd,cld,ehd"], {"original.jpg", "again.png", "mirrored.jpg"}),
    (["--no-sources"], {"original.jpg", "again.png"}),
    (["--no-sources", "--descriptors", "csd,scd,cld,ehd"], set())])
def test_with_less_stored_fewer_are_found_and_no_others(options, found):
    edited_copies()
    Image.open("in/original.jpg").save("in/again.png")
    pivotdb("add", "x.db", "in", "--each", *options)
    grouped = {name for group in json_lines("duplicates", "x.db") for name in group["names"]}
    assert found <= grouped and not grouped & {"other view.jpg", "other thing.jpg"}


def test_groups_are_never_chained():
    """Each crop is a copy of the one before it, but the last shows too little of the first."""
    whole = scene(3)
    save({"1.png": whole, "2.png": whole.crop((0, 0, 200, 150)),
          "3.png": whole.crop((0, 0, 130, 95))})
    pivotdb("add", "x.db", "in", "--each")
    assert [group["names"] for group in json_lines("duplicates", "x.db")] == [["1.png", "2.png"]]
    pivotdb("remove", "x.db", "1.png")
    assert [group["names"] for group in json_lines("duplicates", "x.db")] == [["2.png", "3.png"]]


def test_a_file_is_no_copy_of_itself():
    save({"a.png": scene(4)})
    os.symlink("in", "link")
    pivotdb("add", "x.db", "in/a.png")
    pivotdb("add", "x.db", "link/a.png", "--name", "by another path")
    assert json_lines("duplicates", "x.db") == []
    os.rename("in/a.png", "in/moved.png")
    pivotdb("add", "x.db", "in/moved.png")
    assert json_lines("duplicates", "x.db") == []
    assert len(json_lines("duplicates", "x.db", "--radius", 0)[0]["names"]) == 3
    shutil.copy("in/moved.png", "in/copy.png")
    pivotdb("add", "x.db", "in/copy.png")
    assert json_lines("duplicates", "x.db")[0]["names"] == ["copy.png", "moved.png"]


def test_objects_are_copies_if_all_their_views_are(sample):
    for name in "mug", "truck", "lamp":
        shutil.copytree(sample / f"photos/{name}/{name}-1", f"in/{name}")
    views = sorted(Path("in/mug").iterdir())
    Path("in/mug saved").mkdir()
    for number, path in enumerate(views):
        new_file(f"in/mug renamed/{9 - number}.png", path.read_bytes())
        Image.open(path).convert("RGB").save(f"in/mug saved/{9 - number}.jpg", quality=90)
    shutil.copytree("in/mug", "in/mug with another view")
    shutil.copy(next(Path("in/lamp").iterdir()), f"in/mug with another view/{views[-1].name}")
    shutil.copytree("in/truck", "in/truck 2")
    pivotdb("add", "x.db", "in")
    before = Path("x.db").read_bytes()
    mugs, trucks = json_lines("duplicates", "x.db")
    assert mugs["names"] == ["mug", "mug renamed", "mug saved"] and not mugs["identical"]
    assert [member["same_bytes_as"] for member in mugs["members"]] == [None, "mug", None]
    assert trucks["names"] == ["truck", "truck 2"] and trucks["identical"]
    rows = pivotdb("duplicates", "x.db").stdout.splitlines()
    assert rows[2].endswith("same bytes") and rows[3].endswith("same picture")
    assert "similar look\n" in pivotdb("duplicates", "x.db", "--radius", 0.5).stdout
    assert json_lines("duplicates", "x.db", "--radius", 0)[0]["names"] == ["mug", "mug renamed"]
    assert Path("x.db").read_bytes() == before


def add_meshes(*options):
    tetrahedron("in/a.off", CORNERS)
    tetrahedron("in/b turned.off", CORNERS @ TURN + 7)
    tetrahedron("in/c scaled.off", CORNERS @ TURN * 25.4)
    tetrahedron("in/d mirrored.off", CORNERS * [1, -1, 1] @ TURN)
    box_mesh("in/e fit.off", 10, 20, 30), box_mesh("in/f loose.off", 10.2, 20, 30)
    box_mesh("in/other.off", 1, 1, 9)
    pivotdb("add", "x.db", "in", *options)


@pytest.mark.parametrize("options", [[], ["--descriptors", "d2,lfd"], ["--no-sources"]])
def test_mirrored_scaled_and_changed_parts_are_variants(options):
    add_meshes(*options)
    copies, *boxes = json_lines("duplicates", "x.db")
    assert differences(copies["members"]) == {"a.off": "", "b turned.off": "same solid"}
    assert differences(copies["variants"]) == {"c scaled.off": "scaled by 25.4",
                                               "d mirrored.off": "mirrored"}
    if "--no-sources" in options:
        assert boxes == []
        return
    assert boxes[0]["names"] == ["e fit.off"] and not boxes[0]["identical"]
    (loose,) = boxes[0]["variants"]
    assert loose["changed"] and 0.1 <= loose["deviation"] <= 0.2
    text = pivotdb("duplicates", "x.db", "--csv", "x.csv", "--html", "x.html").stdout
    assert "1 group, with 2 of 7 objects" in text and "not copies: 3" in text
    rows = list(csv.DictReader(open("x.csv", encoding="utf-8-sig")))
    assert [(row["group"], row["variant_of_group"]) for row in rows] == [
        ("1", ""), ("1", ""), ("", "1"), ("", "1"), ("2", ""), ("", "2")]
    assert Path("x.html").read_text().count("Not copies") == 2


def test_a_radius_groups_look_alikes():
    add_meshes()
    copies, boxes = json_lines("duplicates", "x.db", "--radius", 0.15)
    assert [(one["scaled"], one["mirrored"]) for one in copies["members"]] == [
        (False, False), (False, False), (True, False), (False, True)]
    assert boxes["names"] == ["e fit.off", "f loose.off"] and boxes["variants"] == []
    text = pivotdb("duplicates", "x.db", "--radius", 0.15).stdout
    assert "similar shape, scaled by 25.4\n" in text


def test_no_duplicates(sample_db):
    assert json_lines("duplicates", sample_db, "--radius", 0) == []
    assert "No duplicates among 48" in pivotdb("duplicates", sample_db, "--radius", 0).stdout
    pivotdb("create", "empty.db")
    assert "No duplicates among 0" in pivotdb("duplicates", "empty.db").stdout
