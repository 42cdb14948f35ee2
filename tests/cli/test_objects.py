"""create, list, show, remove, info and describe, and names that try to be more than text."""
import json
import os
import struct
import unicodedata
from pathlib import Path

import pytest

from helpers import box_mesh, json_line, json_lines, listed, new_file, picture, pictures, pivotdb

HOSTILE = 'a\x1b[2J\r\n"},\\ \x9b\u202e\u2066\x7f%s%n'


def test_create_keeps_its_settings_and_refuses_a_taken_path():
    pivotdb("create", "db", "--select", "css", "--pivots", 3, "--descriptors", "cld,ehd")
    assert "exists" in pivotdb("create", "db", status=1).stderr
    info = json_line("info", "db")
    assert (info["select"], info["pivots"], info["objects"]) == ("css", 3, 0)
    assert [row["name"] for row in info["descriptors"]] == ["cld", "ehd", "depth"]
    assert json_lines("list", "db") == []


def test_list_and_info_count_alike(sample_db):
    objects, info = listed(sample_db), json_line("info", sample_db)
    assert list(objects) == sorted(objects)
    assert (info["photo_objects"], info["mesh_objects"]) == (24, 24)
    assert info["views"] == sum(objects.values())
    assert "48 (24 photo, 24 mesh)" in pivotdb("info", sample_db).stdout
    assert len(pivotdb("list", sample_db, "--prefix", "mug/").stdout.splitlines()) == 1 + 6


def test_columns_line_up_by_width_on_the_screen():
    for name in "杯子", "tasse\u0301", "mug":
        pivotdb("add", "db", picture("a.png"), "--name", name)
    assert pivotdb("list", "db").stdout.splitlines()[1:] == [
        "mug    photo      1", "tasse\u0301  photo      1", "杯子   photo      1"]


def test_remove_goes_on_past_an_unknown_name(own_db):
    before = set(listed(own_db))
    done = pivotdb("remove", own_db, "mug/mug-1", "nobody", "mug/mug-2", "mug/mug-1", status=1)
    assert done.stderr.count("\n") == 1 and "nobody" in done.stderr
    assert before - set(listed(own_db)) == {"mug/mug-1", "mug/mug-2"}


def test_show_marks_the_pivots(sample_db):
    shown = json_line("show", sample_db, "mug/mug-1")
    assert len(set(shown["pivots"])) == 5 and 0 < shown["pruning_power"] <= 1
    rows = [row.split() for row in
            pivotdb("show", sample_db, "mug/mug-1").stdout.split("\n\n")[1].splitlines()[1:]]
    assert {int(row[2]): int(row[0]) for row in rows if len(row) == 3} == dict(
        enumerate(shown["pivots"], 1))


def test_show_measures_a_mesh():
    pivotdb("add", "db", box_mesh("box.off", 1, 2, 3))
    mesh = json_line("show", "db", "box.off")["mesh"]
    assert mesh["dimensions"] == [1, 2, 3] and mesh["area"] == pytest.approx(22)
    assert "1 x 2 x 3" in pivotdb("show", "db", "box.off").stdout


def test_extract_gives_back_the_same_bytes():
    long = "x" * 251 + ".png"
    files = pictures("a/1.png", "b/1.png", f"a/{long}", f"b/{long}", ".hidden.png")
    pivotdb("add", "db", *files, "--name", "../../mug")
    pivotdb("add", "db", box_mesh("box.off"))
    written = json_line("show", "db", "../../mug", "--extract", "out/deep")["extracted"]
    assert [Path("out/deep", name).read_bytes() for name in written] == [
        path.read_bytes() for path in files]
    assert sorted(written) == sorted(os.listdir("out/deep"))
    assert json_line("show", "db", "box.off", "--extract", "out")["extracted"] == ["box.off"]
    assert Path("out/box.off").read_bytes() == Path("box.off").read_bytes()


def test_extract_gives_the_triangles_of_a_mesh_that_needs_another_file():
    corners = [0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 3]
    new_file("in/data.bin", struct.pack("<18f", *corners))
    new_file("in/roof.gltf", json.dumps({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 72}],
        "buffers": [{"uri": "data.bin", "byteLength": 72}]}))
    pivotdb("add", "db", "in")
    assert json_line("show", "db", "roof.gltf", "--extract", "out")["extracted"] == [
        "roof.gltf", "roof.gltf.ply"]
    for weights in "depth", "scd":
        answer = json_line("query", "db", "out/roof.gltf.ply", "--weights", weights)
        assert answer["results"][0]["distance"] == 0


@pytest.mark.parametrize("is_link", [False, True])
def test_extract_overwrites_nothing_and_follows_no_link(is_link):
    pictures("mug/1.png", "mug/2.png")
    pivotdb("add", "db", "mug")
    taken = new_file("out/2.png", "mine")
    if is_link:
        taken.unlink()
        taken.symlink_to("../outside")
    assert "exists" in pivotdb("show", "db", "mug", "--extract", "out", status=1).stderr
    assert os.listdir("out") == ["2.png"] and not os.path.exists("outside")
    assert is_link or taken.read_text() == "mine"


def test_extract_says_when_sources_were_not_kept():
    pivotdb("add", "db", picture("a.png"), "--no-sources")
    assert "sources" in pivotdb("show", "db", "a.png", "--extract", "out", status=1).stderr


def test_describe_gives_each_image_its_own_values():
    files = pictures(*(f"in/{number}.png" for number in range(70)))
    lines = json_lines("describe", "in", "--frame", "none")
    assert [line["path"] for line in lines] == list(map(str, files))
    assert {name: len(values) for name, values in lines[0].items() if name != "path"} == {
        "csd": 256, "scd": 64, "cld": 12, "ehd": 80}
    for place in 5, 69:
        assert json_line("describe", files[place], "--frame", "none") == lines[place]
    assert json_line("describe", files[5]) != lines[5]
    assert f"  cld {' '.join(map(str, lines[5]['cld']))}\n" in pivotdb(
        "describe", files[5], "--frame", "none").stdout


def test_describe_goes_on_past_bad_files():
    good = pictures("a.png", "b.png")
    done = pivotdb("describe", good[0], new_file("bad.png", "?"), box_mesh("box.off"), good[1],
                   "--json", status=1)
    assert [json.loads(line)["path"] for line in done.stdout.splitlines()] == ["a.png", "b.png"]
    assert "bad.png" in done.stderr and "box.off" in done.stderr


def test_names_cannot_control_the_terminal_or_break_json():
    path = picture(f"{HOSTILE}/{HOSTILE}.png")
    metadata = json.dumps({HOSTILE: HOSTILE}, ensure_ascii=False)
    pivotdb("add", "db", HOSTILE, "--label", HOSTILE, "--tag", HOSTILE, "--meta", metadata)
    for arguments, status in [
            (["list", "db"], 0), (["show", "db", HOSTILE], 0), (["query", "db", path], 0),
            (["describe", path], 0), (["add", "db", path], 0), ([HOSTILE], 2),
            (["show", "db", HOSTILE + "?"], 1), (["list", "db", "--" + HOSTILE], 2)]:
        done = pivotdb(*arguments, status=status)
        text = done.stdout + done.stderr
        assert "a\\x1b[2J\\x0d\\x0a" in text
        assert {one for one in text if unicodedata.category(one) in ("Cc", "Cf")} == {"\n"}
    line = pivotdb("show", "db", HOSTILE, "--json").stdout
    shown = json.loads(line)
    assert line.isascii() and shown["metadata"] == {HOSTILE: HOSTILE}
    assert [shown["name"], shown["label"], *shown["tags"]] == [HOSTILE] * 3


@pytest.mark.parametrize("name", [b"caf\xe9", b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80",
                                  b"\xe2\x82"])
def test_names_that_are_not_utf8_give_valid_json_and_their_bytes(name):
    picture(name + b"/1.png")
    pivotdb("add", "db", name)
    line = json_line("list", "db")
    assert line["name"] == name.decode(errors="backslashreplace") in pivotdb("list", "db").stdout
    pivotdb("remove", "db", bytes.fromhex(line["name_hex"]))


def test_rename_keeps_all_else_and_takes_no_name():
    pivotdb("add", "db", *pictures("a.png", "b.png"), "--label", "cup")
    before = json_line("show", "db", "a.png")
    pivotdb("rename", "db", "a.png", "b.png", status=1)
    pivotdb("rename", "db", "typo", "c", status=1)
    assert json_line("rename", "db", "a.png", "mug") == {"renamed": "a.png", "name": "mug"}
    assert json_line("show", "db", "mug") == {**before, "name": "mug"}


def test_one_view_can_be_removed():
    pictures("mug/1.png", "mug/2.png", "mug/3.png")
    pivotdb("add", "db", "mug")
    pivotdb("remove", "db", "mug", "--view", 1)
    assert json_line("show", "db", "mug")["view_names"] == ["1.png", "3.png"]
    assert pivotdb("shell", "db", stdin="remove mug mug2 --view 0", status=2)


def test_list_and_remove_select_by_prefix_and_filter():
    pictures("in/a/1/v.png", "in/a/2/v.png", "in/b/1/v.png"), box_mesh("in/a/box.off")
    pivotdb("add", "db", "in", "--meta-csv", new_file("m.csv", "name,n\na/1,1\na/2,2\nb/1,1\n"))
    assert json_line("list", "db", "--where", "length > 2")["dimensions"] == [3, 2, 1]
    assert '{"n": 2}' in pivotdb("list", "db").stdout
    assert "Hint" in pivotdb("list", "db", "--where", "weight > 2").stderr
    for wrong in ([], ["--prefix", ""], ["--where", ""], ["--where", "n ="],
                  ["a/1", "--prefix", "a"]):
        pivotdb("remove", "db", *wrong, status=2)
    assert json_line("remove", "db", "--where", "n = 1", "--dry-run")["removed"] == ["a/1", "b/1"]
    assert json_line("remove", "db", "--where", "n = 1", "--prefix", "a/") == {"removed": ["a/1"]}
    pivotdb("remove", "db", "--prefix", "a/")
    assert listed("db") == {"b/1": 1}
