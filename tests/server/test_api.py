"""The API gives the command's answers, and changes what it is asked to."""
import io
import json
import struct

import pytest
from PIL import Image

from serving import Server, object_path, untimed
from helpers import json_line, json_lines, listed, picture, pivotdb

MUG = "mug/mug-1"


def as_words(options):
    return [word for key, values in options.items()
            for value in (values if isinstance(values, list) else [values])
            for word in ("-k" if key == "k" else f"--{key}", value) if word != ""]


@pytest.mark.parametrize("file, options", [
    ("queries/mug.jpg", {}),
    ("queries/mug.jpg", {"k": 2, "where": "price < 20", "tag": ["paper", "paper"], "brief": ""}),
    ("queries/mug.jpg", {"by": "view", "weights": "csd=1,ehd=2", "kind": "any"}),
    ("queries/mug.stl", {"radius": 50}),
    (None, {"object": MUG, "measure": "mean"}),
    (None, {"object": MUG, "view": 3, "label": "mug"}),
])
def test_query_equals_the_command(server, sample, file, options):
    paths = [sample / file] if file else []
    expected = json_line("query", server.database, *paths, *as_words(options))
    answer = server.json("POST" if file else "GET", "/api/query", *paths, **options,
                         **({"file": paths[0]} if file else {}))
    assert expected["results"] and untimed(answer) == untimed(expected)


def test_words_equal_the_command(model_server, server):
    expected = json_line("query", model_server.database, "--text", "a red + blue mug")
    answer = model_server.json("GET", "/api/query", text="a red + blue mug")
    assert len(answer["results"]) == 3 and untimed(answer) == untimed(expected)
    assert "model" in server.json("GET", "/api/query", status=409, text="mug")["error"]


@pytest.mark.parametrize("file, match", [("scene.jpg", "0.jpg"), ("unknown.jpg", None)])
def test_identify_equals_the_command(server, sample, file, match):
    answer = server.json("POST", "/api/identify", sample / file, k=3, file=sample / file)
    assert answer == json_line("identify", server.database, sample / file, "-k", 3)
    assert answer["match"] == match


def test_show_info_and_duplicates_equal_the_command(writable, sample):
    writable.json("PUT", object_path("copy"), sample / "posters/1.jpg", status=201)
    for name in MUG, "mug/mug-1.off", "0.jpg":
        assert writable.json("GET", "/api/objects/" + name) == \
            json_line("show", writable.database, name)
    assert b'"price": 12.50, "article": 12345678901234567890123' in \
        writable.send("GET", object_path("0.jpg")).body
    info = writable.json("GET", "/api/info")
    assert info.pop("server")["write"] and info == json_line("info", writable.database)
    groups = writable.json("GET", "/api/duplicates")["groups"]
    assert groups and groups == json_lines("duplicates", writable.database)


@pytest.mark.parametrize("options", [{}, {"prefix": "mug"}, {"where": "name like '%.%' and 1 = 1"}])
def test_pages_make_up_the_list(server, options):
    page = server.json("GET", "/api/objects", limit=1, **options)
    lines = page["objects"]
    while page["next"]:
        page = server.json("GET", page["next"])
        assert len(page["objects"]) == 1
        lines += page["objects"]
    assert len(lines) > 1 and lines == json_lines("list", server.database, *as_words(options))


@pytest.mark.parametrize("line, body, status, cause", [
    ("GET /api/query", None, 400, "needs either"),
    ("POST /api/query?object=a", b"x", 400, "needs either"),
    ("GET /api/query?text=a&view=1", None, 400, "view needs object"),
    ("GET /api/query?object=a&kk=1", None, 400, "no parameter 'kk'"),
    ("GET /api/query?object=a&k=1&k=2", None, 400, "more than once"),
    ("GET /api/query?object=a&k=ten", None, 400, "whole number"),
    ("GET /api/query?object=nobody", None, 404, "nobody"),
    ("GET /api/objects?where=price+<", None, 400, "at character"),
    ("GET /api/objects?limit=-1", None, 400, "whole number"),
    ("GET /api/thumbnails/0.jpg?view=1", None, 404, "no view 1"),
    ("GET /api/triangles/0.jpg", None, 404, "not a mesh"),
    ("POST /api/identify", b"", 400, "empty"),
    ("POST /api/identify?file=cut.png", b"\x89PNG\r\n\x1a\n", 422, "cut.png"),
    ("GET /api/identify", None, 405, "takes POST"),
    ("GET /api/nothing", None, 404, "there is no"),
])
def test_mistakes_are_named(server, line, body, status, cause):
    answer = server.json(*line.split(), body, status=status)
    assert cause in answer["error"] and answer.get("path") == (cause if status == 422 else None)


def test_adding(writable, sample):
    path, views = object_path("new/a b+c?"), sorted((sample / "photos" / MUG).iterdir())
    added = writable.json("PUT", path, views[0], status=201, label="cup", tag=["a", "b"],
                          meta='{"n": 1}', file="front.png")
    assert (added.pop("change"), added.pop("same_as")) == ("added", None)
    assert [added] == json_lines("list", writable.database, "--prefix", "new/a b+c?")
    assert (added["label"], added["tags"], added["metadata"]) == ("cup", ["a", "b"], {"n": 1})
    writable.json("PUT", path, views[1], status=409)
    assert writable.json("PUT", path, views[1], append="", file="side.png")["views"] == 2
    assert writable.json("DELETE", path, view=0)["views"] == 1
    assert writable.json("GET", path)["view_names"] == ["side.png"]
    assert writable.json("PUT", path, sample / "queries/mug.stl", replace="true")["kind"] == "mesh"
    assert writable.json("DELETE", path) == {"removed": ["new/a b+c?"]}
    writable.json("DELETE", path, status=404)


def test_patching_is_all_or_nothing_and_rounds_no_number(writable):
    path, before = object_path("0.jpg"), json_lines("list", writable.database)
    for body, status in [('{"label": "x", "name": "1.jpg"}', 409), ('{"lable": "x"}', 400),
                         ('{"tags": "a"}', 400), ('{"name": "a\\u0000b"}', 400), ("[]", 400),
                         ('{"label": "x"', 400), ('{"name": ""}', 400)]:
        writable.json("PATCH", path, body, status=status)
    assert json_lines("list", writable.database) == before
    metadata = '{"id": 98765432109876543210987, "metadata": [1.10, "}"]}'
    reply = writable.send("PATCH", path, f'{{"label": "é", "metadata" : {metadata}, "name": "z"}}'
                          .encode())
    assert metadata.encode() in reply.body and json.loads(reply.body)["tags"] == ["paper"]
    assert listed(writable.database, "label")["z"] == "é"
    cleared = writable.json("PATCH", object_path("z"), '{"label": null, "metadata": null}', tag="")
    assert (cleared["label"], cleared["tags"], cleared["metadata"]) == (None, [], None)


def test_names_are_bytes(writable, sample):
    name = b"caf\xe9"
    assert writable.json("PUT", object_path(name), sample / "unknown.jpg",
                         status=201)["name_hex"] == name.hex()
    page = writable.json("GET", "/api/objects", after="caf", limit=1)
    assert writable.json("GET", page["next"])["objects"][0]["name"] > "cag"
    writable.json("DELETE", object_path(name + b"\0tail"), status=400)
    writable.json("DELETE", object_path(name))


def test_changes_by_other_processes_show_at_once(writable, tmp_path):
    a, b = (picture(tmp_path / name, format="BMP", side=400) for name in ("a.bmp", "b.bmp"))
    pivotdb("add", writable.database, a, "--name", "late")
    first = writable.send("GET", "/api/thumbnails/late")
    assert writable.send("GET", "/api/thumbnails/late").body == first.body  # from the cache
    assert writable.send("GET", "/api/thumbnails/late", side=20).body != first.body
    known = {"If-None-Match": first.headers["ETag"]}
    assert writable.send("GET", "/api/thumbnails/late", headers=known).status == 304
    pivotdb("add", writable.database, b, "--name", "late", "--replace")
    second = writable.send("GET", "/api/thumbnails/late", headers=known)
    assert second.status == 200 and second.body != first.body
    pivotdb("remove", writable.database, "late")
    writable.json("GET", object_path("late"), status=404)


def test_pictures_and_triangles(server, sample):
    for reply in (server.send("GET", "/api/thumbnails/0.jpg", side=50),
                  server.send("POST", "/api/thumbnails", sample / "unknown.jpg", side=50),
                  server.send("POST", "/api/thumbnails", sample / "queries/mug.stl", side=50)):
        assert Image.open(io.BytesIO(reply.body)).size == (50, 50)
    mesh = server.json("GET", object_path("mug/mug-1.off"))["mesh"]
    data = server.send("GET", "/api/triangles/mug/mug-1.off").body
    vertices, triangles = struct.unpack_from("<2I", data)
    xs = struct.unpack_from(f"<{3 * vertices}f", data, 8)[::3]
    assert triangles == mesh["triangles"]
    assert max(xs) - min(xs) == pytest.approx(mesh["dimensions"][0])
    assert max(struct.unpack_from(f"<{3 * triangles}I", data, 8 + 12 * vertices)) == vertices - 1


@pytest.mark.parametrize("name, upright", [("post.stl", True), ("post.obj", False)])
def test_a_mesh_is_drawn_with_its_format_s_axis_up(writable, name, upright):
    corners = ["0 0 0", "1 0 0", "0 1 0", "0 0 9"]
    faces = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
    stl = ["solid", *(line for face in faces for line in (
        "facet normal 0 0 0", "outer loop", *(f"vertex {corners[at]}" for at in face), "endloop",
        "endfacet")), "endsolid"]
    obj = [f"v {xyz}" for xyz in corners] + [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in faces]
    text = "\n".join(stl if name.endswith("stl") else obj) + "\n"
    writable.json("PUT", object_path("post"), text, status=201, file=name)
    stored = writable.send("GET", "/api/thumbnails/post").body
    assert stored == writable.send("POST", "/api/thumbnails", text, file=name).body
    left, top, right, bottom = Image.open(io.BytesIO(stored)).convert("L").point(
        lambda tone: tone < 200).getbbox()
    assert (bottom - top > 4 * (right - left)) == upright


def test_starting_explains_what_is_wrong(server, tmp_path):
    assert "--port" in pivotdb("serve", server.database, "--port", server.port, status=1).stderr
    assert "IP address" in pivotdb("serve", server.database, "--listen", "all", status=2).stderr
    assert "none.db" in pivotdb("serve", tmp_path / "none.db", status=1).stderr


def test_stopping_ends_open_connections(sample_db):
    with Server(sample_db) as own:
        waiting = own.begin("POST /api/query", "Content-Length: 100", "Expect: 100-continue")
        assert b"100" in waiting.recv(100)
    assert waiting.recv(100) == b""
    waiting.close()
