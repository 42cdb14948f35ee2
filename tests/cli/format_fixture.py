"""What the stored databases in tests/fixtures hold. Run as a program, it makes the current one."""
import json
import os
import shutil
import tempfile

from helpers import ROOT, box_mesh, json_line, picture, pivotdb

FIXTURES = ROOT / "tests/fixtures"
DESCRIPTORS = "csd,scd,cld,ehd,gradient,depth,d2,aad,sprh,lfd,mr-d2,mr-aad,mr-sprh,mr-lfd"

# Each object's files, label, tags and metadata. Two share a picture, and one name outgrows a key.
OBJECTS = {
    "mug": ([f"{view}.png" for view in range(5)], "cup", ["blue", "worn"], {"shelf": 7}),
    "théière": (["0.png", "side.jpg"], "pot", [], None),
    "long/" * 120: (["alone.png"], None, ["blue"], None),
    "box": (["box.off"], "box", [], [1, 2, 3]),
}


def make_files(names):
    """The same bytes every time, given the same PNG and JPEG encoders."""
    return [box_mesh(name) if name.endswith(".off")
            else picture(name, format="JPEG" if name.endswith(".jpg") else "PNG") for name in names]


def make_fixture():
    pivotdb("create", "new.db", "--descriptors", DESCRIPTORS, "--pivots", 3)
    pivotdb("add", "new.db", *make_files(["removed.png"]))
    for name, (files, label, tags, metadata) in OBJECTS.items():
        options = [word for tag in tags for word in ("--tag", tag)]
        options += ["--label", label] if label else []
        options += ["--meta", json.dumps(metadata)] if metadata else []
        pivotdb("add", "new.db", *make_files(files), "--name", name, *options)
    pivotdb("remove", "new.db", "removed.png")
    pivotdb("calibrate", "new.db")
    pivotdb("compact", "new.db")
    pivotdb("export", "new.db", "new.export")
    version = json_line("info", "new.db")["format"]
    for kind in "db", "export":
        shutil.copy(f"new.{kind}", FIXTURES / f"format-{version}.{kind}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_fixture()
