"""How `add` finds, names and groups files, and what it says about them."""
import json
import os
import shutil

import pytest

from helpers import box_mesh, json_line, listed, new_file, picture, pictures, pivotdb

GIF = b"GIF89a" + bytes(24)
RAW = b"FUJIFILMCCD-RAW" + bytes(24)


def test_folders_meshes_and_lone_images_get_their_names():
    pictures("in/1.png", "in/2.png", "in/a/1.png", "in/a/b/1.png", "in/a/b/2.png", "x/lone.png",
             "in/bike-lock/1.png")
    box_mesh("in/parts/box.off")
    box_mesh("x/slab.off", z=9)
    pivotdb("add", "db", "in/", "x/lone.png", "x/slab.off")
    assert listed("db") == {"in": 2, "a": 1, "a/b": 2, "lone.png": 1, "bike-lock": 1,
                            "parts/box.off": 12, "slab.off": 12}


def test_the_current_folder_has_its_own_name_and_may_hold_the_database():
    pictures("kitchen/mug/1.png", "kitchen/mug/2.png")
    for _ in range(2):
        pivotdb("add", "db", ".", "--label-by-folder", cwd="kitchen/mug")
    assert listed("kitchen/mug/db", "label") == {"mug": "kitchen"}


@pytest.mark.parametrize("options, expected", [
    (["--each"], {"a/cup_1.png": 1, "a/mug_1.png": 1, "b/mug_2.png": 1, "b/other.png": 1}),
    (["--name", "all"], {"all": 4}),
    (["--group", r"^(.+?)_\d"], {"cup": 1, "mug": 2}),
])
def test_grouping_options(options, expected):
    pictures("in/a/cup_1.png", "in/a/mug_1.png", "in/b/mug_2.png", "in/b/other.png")
    summary = pivotdb("add", "db", "in", *options).stdout
    assert listed("db") == expected
    assert ("in/b/other.png" in summary) == ("--group" in options)


def test_groups_are_matched_in_accented_names_and_in_other_bytes():
    pictures("in/été_1.png", "in/été_2.png", b"in/caf\xe9_1.png")
    pivotdb("add", "db", "in", "--group", "^(.{3,4})_")
    assert listed("db") == {"été": 2, "caf\\xe9": 1}


def test_views_are_in_numerical_order():
    pictures("mug/10.png", "mug/9.png", "mug/100.png")
    pivotdb("add", "db", "mug")
    assert json_line("show", "db", "mug")["view_names"] == ["9.png", "10.png", "100.png"]


def test_a_meshs_textures_and_thumbnails_are_passed_over_and_named():
    new_file("in/box/box.obj", "mtllib box.mtl\nv 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\n"
             "f 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n")
    new_file("in/box/box.mtl", "newmtl a\nmap_Kd -s 2 2 2 dark wood.png\nbump art\\1.PNG\n")
    textures = pictures(*(f"in/box/{name}.png" for name in [
        "dark wood", "art/1", "box", "box.obj", "Box_normal", "oak_BaseColor_2k", "thumbnail",
        "Textures/oak", "Textures/2k/ash", "maps/bump", "box.fbm/elm"]))
    textures.append(new_file("in/box/preview.gif", GIF))
    pictures("in/box/photos/1.png", "in/shop/maps/1.png")
    summary = json_line("add", "db", "in")
    assert set(listed("db")) == {"box/box.obj", "box/photos", "shop/maps"}
    assert sorted(summary["passed_over"]["texture"]) == sorted(map(str, textures))
    assert "12 images (taken for a mesh's textures" in pivotdb("add", "db", "in").stdout


@pytest.mark.parametrize("options, expected", [
    ([], {"in": 3}), (["--group", "^(.+?)_"], {"mug": 2, "IMG": 1}),
    (["--each"], {"mug_1.png": 1, "mug_2.png": 1, "IMG_7.png": 1})])
def test_a_stray_mesh_drops_no_photo(options, expected):
    pictures("in/mug_1.png", "in/mug_2.png", "in/IMG_7.png")
    box_mesh("in/mug.off")
    assert json_line("add", "db", "in", *options)["passed_over"] == {}
    assert listed("db") == {"mug.off": 12, **expected}


@pytest.mark.parametrize("options", [[], ["--name", "mug"], ["--group", "^(mug)"]])
@pytest.mark.parametrize("extension, content", [("gif", GIF), ("raf", RAW), ("new", b"\1\2\3")])
def test_an_object_that_cannot_be_read_whole_is_not_replaced(options, extension, content):
    _, *converted = pictures(*(f"mug/mug{number}.png" for number in range(4)))
    pivotdb("add", "db", "mug", *options)
    for path in converted:
        path.unlink()
        new_file(path.with_suffix(f".{extension}"), content)
    assert "not replaced" in pivotdb("add", "db", "mug", "--replace", *options, status=1).stderr
    assert listed("db") == {"mug": 4}
    for path in converted:
        path.with_suffix(f".{extension}").rename(path.with_suffix(".xmp")).write_text("sidecar")
    pivotdb("add", "db", "mug", "--replace", *options)
    assert listed("db") == {"mug": 1}


def test_what_is_not_read_is_named_for_what_it_is():
    picture("mug/1.png")
    new_file("mug/turn.mp4", b"\0\0\0\x18ftypmp42" + bytes(24))
    new_file("mug/scan.las", b"LASF" + bytes(400))
    summary = pivotdb("add", "db", "mug").stdout
    assert "mug/turn.mp4 (MP4 video)" in summary and "mug/scan.las (a point cloud" in summary


def test_an_option_with_one_value_refuses_a_second():
    done = pivotdb("add", "db", picture("a.png"), "--label", "cup", "--label", "mug", status=2)
    assert "'cup' and 'mug'" in done.stderr and not os.path.exists("db")


def test_metadata_comes_back_with_every_digit():
    metadata = '{"id": 123456789012345678901234567890,\n "n": 3, "é\\"\\\\": [0.1, "\\u0000\\n"]}'
    pivotdb("add", "db", picture("a.png"), "--meta", metadata)
    for line in (json_line("show", "db", "a.png"), json_line("list", "db"),
                 json_line("query", "db", "a.png")["results"][0]):
        assert repr(line["metadata"]) == repr(json.loads(metadata))


def test_content_decides_and_clutter_is_passed_over():
    pictures("my mug/UPPER.PNG", "my mug/really a png.jpg", "my mug/no-extension",
             "my mug/.thumbnails/1.png", "my mug/._UPPER.PNG")
    picture("my mug/really a jpeg.png", format="JPEG")
    for name in ".DS_Store", "Thumbs.db", "notes.txt":
        new_file(f"my mug/{name}", "clutter")
    os.mkfifo("my mug/pipe")
    passed = json_line("add", "db", "my mug")["passed_over"]
    assert listed("db") == {"my mug": 4}
    assert passed["other"] == ["my mug/notes.txt", "my mug/pipe"] and len(passed["hidden"]) == 4


def test_unsupported_images_are_named_and_the_rest_is_added():
    picture("mug/1.png")
    new_file("mug/2.raf", RAW)
    new_file("mug/3.jpg", GIF)
    errors = pivotdb("add", "db", "mug", status=1).stderr
    assert "mug/2.raf: raw camera" in errors and "mug/3.jpg: GIF" in errors
    assert listed("db") == {"mug": 1}
    assert "raw camera" in pivotdb("add", "db", "mug/2.raf", status=1).stderr


@pytest.mark.parametrize("spoil", [
    lambda path: path.write_bytes(path.read_bytes()[:70]),
    lambda path: path.write_bytes(b""),
    lambda path: path.write_text("<html>Not found</html>"),
    lambda path: path.unlink() or path.symlink_to("gone.png"),
], ids=["cut", "empty", "text", "dangling"])
def test_a_bad_file_fails_its_own_object_only(spoil):
    spoil(pictures("in/b/2.png", "in/a/1.png", "in/b/1.png", "in/c/1.png")[0])
    done = pivotdb("add", "db", "in", status=1)
    assert "in/b/2.png" in done.stderr and "Added 2 objects with 2 views" in done.stdout
    assert set(listed("db")) == {"a", "c"}


def test_what_cannot_be_read_is_named():
    pictures("in/a/1.png", "in/b/1.png", "in/b/2.png", "in/c/1.png")
    os.chmod("in/b/2.png", 0)
    os.chmod("in/c", 0)
    # Root reads everything, unless it gives up the capabilities to.
    wrapper = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    errors = pivotdb("add", "db", "in", "typo", status=1, wrapper=wrapper).stderr
    os.chmod("in/c", 0o700)
    assert errors.count("Permission denied") == 2 and "typo: No such file" in errors
    assert set(listed("db")) == {"a"}


def test_nothing_to_add_creates_no_database():
    new_file("in/notes.txt")
    assert "no image or mesh" in pivotdb("add", "db", "in", status=1).stderr
    pivotdb("add", "db", picture("a.png"), "typo.png", "--name", "mug", status=1)
    assert not os.path.exists("db")


def test_links_are_followed_but_not_in_circles():
    pictures("in/real/1.png", "elsewhere/1.png", "sibling/1.png")
    for link, target in [("alias", "real"), ("linked", "../elsewhere"), ("real/up", ".."),
                         ("real/above", "../.."), ("self", "self")]:
        os.symlink(target, f"in/{link}")
    summary = json_line("add", "db", "in")
    assert set(listed("db")) == {"real", "linked"}
    assert len(summary["passed_over"]["link"]) == 4


def test_very_long_paths_work_or_are_named():
    name = "/".join(["d" * 250] * 15)
    picture(f"in/{name}/1.png")
    pivotdb("add", "db", "in")
    assert json_line("show", "db", name)["views"] == 1
    picture(f"{'e' * 250}/{'f' * 250}/1.png")
    os.rename("e" * 250, f"in/{name}/{'e' * 250}")
    assert "File name too long" in pivotdb("add", "db", "in", status=1).stderr
    os.rename(f"in/{name}/{'e' * 250}", "short")


def test_a_taken_name_needs_append_or_replace_which_keep_the_attributes():
    def stored():
        line = json_line("show", "db", "mug")
        return line["views"], line["label"], line["tags"], line["metadata"]

    first, _ = pictures("mug/1.png", "mug/2.png")
    pivotdb("add", "db", "mug", "--label", "cup", "--tag", "a", "--tag", "b", "--meta", '{"n": 1}')
    assert json_line("add", "db", "mug")["unchanged"] == 1
    picture("mug/3.png")
    assert "--append" in pivotdb("add", "db", "mug", status=1).stderr
    assert "Extended 1 object with 1 view." in pivotdb("add", "db", "mug", "--append").stdout
    assert stored() == (3, "cup", ["a", "b"], {"n": 1})
    assert json_line("add", "db", first, "--name", "mug", "--replace")["replaced"] == 1
    assert stored() == (1, "cup", ["a", "b"], {"n": 1})
    pivotdb("add", "db", first, "--name", "mug", "--label", "", "--tag", "", "--meta", "")
    assert stored() == (1, None, [], None)


def test_two_objects_of_one_name_do_not_replace_each_other():
    pictures("mug/front/1.png", "cup/front/1.png", "cup/front/2.png")
    assert "cup/front" in pivotdb("add", "db", "mug", "cup", "--replace", status=1).stderr
    assert listed("db") == {"front": 1}
    assert json_line("add", "db", "mug", "./mug")["unchanged"] == 1
    pivotdb("add", "db", "mug", "cup", "--append")
    assert listed("db") == {"front": 3}


def test_a_dry_run_foretells_the_summary_and_changes_nothing(tmp_path, monkeypatch):
    pictures("in/a/1.png", "in/a/2.png")
    shutil.copytree("in/a", "in/copy")
    new_file("in/bad/1.png", "?")
    os.mkdir("temporary")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    foretold = json_line("add", "db", "in", "--dry-run", status=1)
    assert sorted(os.listdir()) == ["in", "temporary"] and not os.listdir("temporary")
    assert foretold["same_content"] == [{"name": "copy", "same_as": "a"}]
    assert {**foretold, "dry_run": False} == json_line("add", "db", "in", status=1)
    assert "Would add 1 object" in pivotdb("add", "db", picture("b.png"), "--dry-run").stdout
    assert set(listed("db")) == {"a", "copy"}


@pytest.mark.parametrize("views, status", [(4, 0), (1400, 1)])
def test_a_flat_folder_without_group_gets_a_hint_that_works(views, status):
    os.mkdir("flat")
    for number in 1, 2, 10:
        source = picture(f"{number}.png")
        for view in range(views):
            os.link(source, f"flat/obj{number}__{view}.png")
    summary = pivotdb("add", "db", "flat", "--dry-run", status=status).stdout
    assert "3 objects, which --group '^(.+?)__'" in summary
    if status == 0:
        assert "Hint" not in pivotdb("add", "db", "flat", "--group", "^(.+?)__").stdout
        assert listed("db") == {"obj1": 4, "obj2": 4, "obj10": 4}


def test_views_of_one_object_get_a_hint_only_if_given_one_by_one():
    files = pictures(*(f"mug/IMG_{number}.png" for number in range(8)))
    assert "Hint" not in pivotdb("add", "db", "mug").stdout
    assert "--name" in pivotdb("add", "db", *files).stdout


def test_a_pattern_that_groups_nothing_is_pointed_out():
    pictures(*(f"in/mug_{number}.png" for number in range(4)))
    assert "matches no image" in pivotdb("add", "db", "in", "--group", "^(cup)", status=1).stderr
    assert "Hint: --group" in pivotdb("add", "db", "in", "--group", r"(\d+)").stdout


def test_settings_make_a_new_database_and_must_fit_an_old_one():
    settings = ["--frame", "none", "--pivots", "2", "--select", "kmeans", "--descriptors", "ehd"]
    pivotdb("add", "db", picture("a.png"), *settings)
    pivotdb("add", "db", picture("b.png"), *settings)
    pivotdb("add", "db", picture("c.png"))
    info = json_line("info", "db")
    assert (info["frame"], info["pivots"], info["select"]) == ("none", 2, "kmeans")
    for other in (["--frame", "object"], ["--pivots", "5"], ["--select", "pivot"],
                  ["--descriptors", "csd"], ["--no-sources"]):
        assert other[0] in pivotdb("add", "db", picture("d.png"), *other, status=1).stderr
    assert len(listed("db")) == 3


def test_a_taken_mesh_is_not_advised_to_append():
    pivotdb("add", "db", box_mesh("box.off"))
    advice = pivotdb("add", "db", box_mesh("box.off", z=9), status=1).stderr
    assert "--replace" in advice and "append" not in advice


def test_a_small_gltf_with_a_large_buffer():
    corners = 7_200_000
    tetrahedron = bytes([0, 0, 0, 0, 9, 0, 9, 0, 0, 0, 0, 0, 9, 0, 0, 0, 0, 9,
                         0, 0, 0, 0, 0, 9, 0, 9, 0, 9, 0, 0, 0, 9, 0, 0, 0, 9])
    new_file("large.bin").write_bytes(tetrahedron.ljust(3 * corners, b"\0"))
    new_file("large.gltf").write_text(json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5121, "count": corners, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 3 * corners}],
        "buffers": [{"byteLength": 3 * corners, "uri": "large.bin"}]}))
    pivotdb("add", "x.db", "large.gltf")
    assert json_line("show", "x.db", "large.gltf")["dimensions"] == [9, 9, 9]
