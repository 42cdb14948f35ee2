"""What the stored databases in tests/fixtures hold. Run as a program, it makes the current one."""
import json
import os
import shutil
import tempfile

import numpy as np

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


# From format 2 on there is also a source that is stored compressed, and a database of vectors. Its
# long object ends with an append, which leaves patches.
SINCE_FORMAT_2 = {"tile": (["tile.bmp"], "tile", [], None)}
ROWS = (np.arange(153 * 32).reshape(153, 32) ** 2 % 9973 / 64).astype(np.float32)
VECTORS = {"long": ROWS[:151], "short": ROWS[151:]}


def objects_of(version):
    return OBJECTS if version == 1 else {**OBJECTS, **SINCE_FORMAT_2}


def make_files(names):
    """The same bytes every time, given the same PNG and JPEG encoders."""
    formats = {"jpg": "JPEG", "png": "PNG", "bmp": "BMP"}
    return [box_mesh(name) if name.endswith(".off") else picture(name, format=formats[name[-3:]])
            for name in names]


def keep(database, suffix=""):
    pivotdb("export", database, f"{database}.export")
    name = f"format-{json_line('info', database)['format']}{suffix}"
    shutil.copy(database, FIXTURES / f"{name}.db")
    shutil.copy(f"{database}.export", FIXTURES / f"{name}.export")


def make_vector_fixture():
    pivotdb("create", "vectors.db", "--vector", "own:32:l2")
    for name, rows in ("short", slice(2)), ("long", slice(150)), ("long", slice(150, 151)):
        np.save("rows.npy", VECTORS[name][rows])
        pivotdb("add", "vectors.db", "rows.npy", "--name", name, "--append")
    keep("vectors.db", "-vectors")


def make_fixture():
    pivotdb("create", "new.db", "--descriptors", f"{DESCRIPTORS},keypoints", "--pivots", 3)
    pivotdb("add", "new.db", *make_files(["removed.png"]))
    for name, (files, label, tags, metadata) in objects_of(2).items():
        options = [word for tag in tags for word in ("--tag", tag)]
        options += ["--label", label] if label else []
        options += ["--meta", json.dumps(metadata)] if metadata else []
        pivotdb("add", "new.db", *make_files(files), "--name", name, *options)
    pivotdb("remove", "new.db", "removed.png")
    pivotdb("calibrate", "new.db")
    pivotdb("compact", "new.db")
    keep("new.db")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_fixture()
        make_vector_fixture()
