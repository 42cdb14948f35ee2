"""The caller's own vectors, from .npy and .npz files and back."""
import os

import numpy as np
import pytest

from helpers import box_mesh, json_line, json_lines, listed, new_file, picture, pictures, pivotdb

CHANCE = np.random.default_rng(1)


def saved(path, array, version=None):
    with open(new_file(path), "wb") as file:
        np.lib.format.write_array(file, np.asanyarray(array), version)
    return path


def stored(name):
    return json_line("show", "db", name)["vectors"]


def test_every_type_order_and_version_gives_numpys_values():
    arrays = {}
    for code in "f2 f4 f8 g i1 i2 i4 i8 u1 u2 u4 u8 ?".split():
        kind = np.dtype(code)
        edges = ([np.iinfo(kind).min, np.iinfo(kind).max] if kind.kind in "iu" else [-6e-7, 65504])
        for number, order in enumerate(["<C", ">C", "<F", ">F"]):
            array = np.array([[1, 2, 3], [0, *edges]], kind.newbyteorder(order[0]), order=order[1])
            name = f"{kind.name}-{number}.npy"
            arrays[name] = array
            saved(f"in/{name}", array, (number % 3 + 1, 0))
    pivotdb("add", "db", "in", "--vector", "v:3:l2")
    shown = json_lines("shell", "db", stdin="".join(f"show {name}\n" for name in arrays))
    assert [line["vectors"]["v"] for line in shown] == [
        array.astype("f4").tolist() for array in arrays.values()]


@pytest.mark.parametrize("array, cause", [
    (np.array([{}, 1, 2], object), "pickled"),
    (np.zeros(3, "f4,f4"), "named fields"),
    (np.ones(3, complex), "c16"),
    (np.array(["a", "b", "c"]), "U1"),
    (np.ones((1, 1, 3)), "3 axes"),
    (np.float32(1), "0 axes"),
    (np.ones((0, 3)), "empty"),
    (np.ones(4), "4"),
    ([1, np.nan, 1], "bad.npy"),
    ([1, 1e300, 1], "bad.npy"),
    (np.zeros(3), "zero"),
], ids=range(11))
def test_a_bad_array_fails_its_own_object(array, cause):
    files = saved("bad.npy", array), saved("good.npy", [1, 2, 3])
    assert cause in pivotdb("add", "db", *files, "--vector", "v:3", status=1).stderr
    assert listed("db") == {"good.npy": 1}


def test_files_that_are_cut_short_are_refused():
    np.savez_compressed("whole.npz", a=CHANCE.normal(size=(99, 3)))
    for path in saved("whole.npy", np.ones((2, 3))), "whole.npz":
        with open(path, "rb") as file:
            whole = file.read()
        for size in 7, 40, len(whole) - 30:
            new_file(f"in/{size}{path}", whole[:size])
    new_file("in/flipped.npz", whole[:200] + bytes([whole[200] ^ 1]) + whole[201:])
    errors = pivotdb("add", "db", "in", "--vector", "v:3", status=1).stderr
    assert errors.count("cut short") == 6 and "flipped.npz" in errors and listed("db") == {}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_holds_an_object_or_a_query_for_each_key(save):
    vectors = {f"song {number}": CHANCE.normal(size=8) for number in range(20)}
    save("all.npz", **vectors)
    pivotdb("create", "db", "--vector", "v:8")
    pivotdb("add", "db", "all.npz", "--vector", "v:8", "--labels", new_file("l.csv", "song 3,x\n"))
    assert listed("db", "label")["song 3"] == "x"
    assert set(listed("db", "kind").values()) == {"vectors"}
    save("asks.npz", second=vectors["song 2"] * 3, first=vectors["song 1"])
    answers = json_lines("query", "db", "asks.npz", "-k", 2)
    assert [(one["path"], one["key"], one["results"][0]["name"]) for one in answers] == [
        ("asks.npz", "second", "song 2"), ("asks.npz", "first", "song 1")]
    runner_up = answers[1]["results"][1]
    a, b = (vectors[name] / np.linalg.norm(vectors[name]) for name in ("song 1", runner_up["name"]))
    assert runner_up["distance"] == pytest.approx(np.linalg.norm(a - b), rel=1e-4)
    assert "--vector" in pivotdb("add", "db", "all.npz", "--vector", "v:9", status=1).stderr


def test_named_arrays_join_the_object_in_their_folder_and_come_back():
    pictures("in/mug/1.png", "in/mug/2.png"), box_mesh("in/box/box.off")
    clip = CHANCE.normal(size=(2, 4)).astype("f4")
    for name in "mug", "box", "bare":
        saved(f"in/{name}/clip.npy", clip if name == "mug" else clip[0])
        saved(f"in/{name}/size.npy", [len(name), 2])
    np.savez("in/more.npz", **{"packed/clip": clip, "packed/size": [7, 7]})
    pivotdb("add", "db", "in", "--vector", "clip:4", "--vector", "size:2:l2")
    assert listed("db", "kind") == {"mug": "photo", "box/box.off": "mesh", "bare": "vectors",
                                    "packed": "vectors"}
    assert stored("mug") == {"clip": clip.tolist(), "size": [[3, 2], [3, 2]]}
    pivotdb("show", "db", "mug", "--extract", "out")
    assert sorted(os.listdir("out")) == ["1.png", "2.png", "clip.npy", "size.npy"]
    assert np.array_equal(np.load("out/clip.npy"), clip)
    best = json_line("query", "db", "out")["results"][0]
    assert (best["name"], best["distance"]) == ("mug", 0)
    assert json_line("query", "db", "in/bare/size.npy")["results"][0]["name"] == "bare"


def test_arrays_are_passed_over_in_a_database_without_vectors():
    picture("mug/1.png"), saved("mug/clip.npy", [1, 2])
    assert "mug/clip.npy (vectors" in pivotdb("add", "db", "mug").stdout
    assert "vector" in pivotdb("add", "db", "mug/clip.npy", status=1).stderr
