"""What the server refuses: other hosts and sites, changes, paths, and too much of anything."""
import contextlib
import ctypes
import io
import json
import os
import re
import resource
import socket
import time
from pathlib import Path

import numpy
import pytest
from PIL import Image

from serving import Server, object_path, status_from
from helpers import BUILD, SANITIZED, json_lines, new_file, picture, pivotdb

MIB = 1 << 20
TOKEN = "a-token-of-my-own-0123"


def test_by_default_it_listens_on_loopback_alone(server):
    listening = [line.split()[1] for table in ("tcp", "tcp6")
                 if Path("/proc/net", table).exists()
                 for line in Path("/proc/net", table).read_text().splitlines()
                 if re.search(f":{server.port:04X} [0:]+ 0A ", line)]
    assert listening == [f"0100007F:{server.port:04X}"]
    assert (server.about["url"], server.about["token"]) == (server.url, None)


@pytest.mark.parametrize("headers, status", [
    ({"Host": "localhost:9000"}, 200),
    ({"Host": "[::1]:9000", "Origin": "http://[::1]:9000", "Sec-Fetch-Site": "same-origin"}, 200),
    ({"Host": "other.example"}, 403),
    ({"Host": "other.example", "Origin": "http://other.example"}, 403),
    ({"Host": "localhost.other.example"}, 403),
    ({"Host": "127.0.0.1.other.example"}, 403),
    ({"Origin": "http://other.example"}, 403),
    ({"Origin": "http://127.0.0.1:1"}, 403),
    ({"Origin": "null"}, 403),
    ({"Sec-Fetch-Site": "cross-site"}, 403),
    ({"Sec-Fetch-Site": "same-site"}, 403),
])
def test_host_and_origin(server, sample, headers, status):
    for reply in (server.send("GET", "/api/thumbnails/0.jpg", headers=headers),
                  server.send("POST", "/api/query", sample / "unknown.jpg", headers)):
        assert reply.status == status and "Access-Control-Allow-Origin" not in reply.headers


def test_another_site_may_link_to_the_page_but_not_frame_it(server):
    reply = server.send("GET", "/", headers={"Sec-Fetch-Site": "cross-site"})
    assert reply.status == 200
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


def test_any_other_address_needs_the_token_in_the_link(sample_db):
    with Server(sample_db, "--listen", "0.0.0.0") as shared:
        token = shared.about["token"]
        assert re.fullmatch("[0-9a-f]{32}", token)
        assert shared.about["url"] == f"{shared.url}?token={token}"
        for path in "/", "/main.js", "/api/info", "/api/thumbnails/0.jpg", "/api/nothing":
            assert shared.send("GET", path).status == 401
        for wrong in "", token[:-1], token + "0", token[:-1] + "x":
            reply = shared.send("GET", "/", token=wrong, headers={
                "Authorization": f"Bearer {wrong}", "Cookie": f"pivotdb_{shared.port}={wrong}"})
            assert reply.status == 401 and "Set-Cookie" not in reply.headers
        cookie = shared.send("GET", "/", token=token).headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite" in cookie
        for headers in {"Cookie": cookie.split(";")[0]}, {"Authorization": f"Bearer {token}"}:
            shared.json("GET", "/api/info", headers={**headers, "Host": "workshop:8080"})
            shared.json("GET", "/api/info", headers={**headers, "Origin": "http://other.example"},
                        status=403)
    with Server(sample_db, "--listen", "0.0.0.0") as again:
        assert again.about["token"] != token


def test_a_token_of_ones_own(sample_db):
    with Server(sample_db, PIVOTDB_TOKEN=TOKEN) as own:
        own.json("GET", "/api/info", status=401)
        own.json("GET", "/api/info", token=TOKEN)
    pivotdb("serve", sample_db, status=2, env={**os.environ, "PIVOTDB_TOKEN": "short"})


def test_by_default_it_is_read_only(server, sample):
    before = json_lines("list", server.database)
    for method, name, body in (("PUT", "new", sample / "unknown.jpg"), ("PUT", "big", bytes(MIB)),
                               ("PATCH", "0.jpg", '{"label": "x"}'), ("DELETE", "0.jpg", None)):
        assert "--write" in server.json(method, object_path(name), body, status=403)["error"]
    assert json_lines("list", server.database) == before


def test_no_request_opens_a_path(writable, sample, tmp_path):
    photo = sample / "unknown.jpg"
    writable.json("POST", "/api/identify", file=photo, status=400)
    assert writable.send("POST", "/api/query", str(photo), file=photo).status in (415, 422)
    for key in "html", "csv", "extract":
        writable.json("POST", "/api/query", photo, status=400, **{key: tmp_path / "written"})
    for path in str(writable.database), "/../own.db", "/%2e%2e/own.db", "/own.db":
        writable.json("GET", path, status=404)
    # A glTF file with its vertices in a second file, which the command reads and the server not.
    corners = numpy.array([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1], "<f4")
    new_file(tmp_path / "corners.bin", corners.tobytes())

    def scene(uri):
        return json.dumps({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}], "scene": 0,
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": 72}],
            "buffers": [{"uri": str(uri), "byteLength": 72}]})
    file = new_file(tmp_path / "scene.gltf", scene("corners.bin"))
    assert json_lines("query", writable.database, file)
    for uri in "corners.bin", tmp_path / "corners.bin", os.path.relpath(tmp_path / "corners.bin"):
        assert writable.send("POST", "/api/query", scene(uri), file=file).status in (415, 422)


def test_thumbnails_have_no_exif(writable, tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "taken at my home"
    Image.open(picture(tmp_path / "a.png")).resize((40, 20)).save(tmp_path / "a.jpg", exif=exif)
    assert b"my home" in (tmp_path / "a.jpg").read_bytes()
    writable.json("PUT", object_path("private"), tmp_path / "a.jpg", status=201)
    body = writable.send("GET", "/api/thumbnails/private", side=2048).body
    assert b"my home" not in body and b"Exif" not in body
    assert Image.open(io.BytesIO(body)).size == (20, 40)


def test_limits_on_results(writable, tmp_path):
    for path, key in (("/api/query?object=0.jpg&", "k"), ("/api/objects?", "limit")):
        writable.json("GET", f"{path}{key}=1000")
        assert "1000" in writable.json("GET", f"{path}{key}=1001", status=400)["error"]
    writable.json("GET", "/api/thumbnails/0.jpg", side=2049, status=400)
    assert status_from(writable.begin("GET /api/objects?prefix=" + "a" * 65500)) in (414, 431)


def test_a_radius_gives_all_results_or_a_refusal(tmp_path):
    numpy.savez(tmp_path / "line.npz", **{str(x): numpy.array([[x, 0.]]) for x in range(1002)})
    pivotdb("add", tmp_path / "line.db", tmp_path / "line.npz", "--vector", "point:2:l2")
    with Server(tmp_path / "line.db") as line:
        assert len(line.json("GET", "/api/query", object="0", radius=1000.5)["results"]) == 1000
        line.json("GET", "/api/query", object="0", radius=1001.5, status=400)


def test_an_oversized_upload_is_refused_before_it_is_sent(server):
    assert status_from(server.begin("POST /api/query", f"Content-Length: {256 * MIB + 1}")) == 413


def test_an_upload_of_unstated_length_is_taken_up_to_the_limit(server, sample):
    data = (sample / "scene.jpg").read_bytes()
    assert server.json("POST", "/api/identify", iter([data[:99], data[99:]]))["match"] == "0.jpg"
    client = server.begin("POST /api/query", "Transfer-Encoding: chunked")
    for _ in range(256):
        client.sendall(b"100000\r\n" + bytes(MIB) + b"\r\n")
    client.sendall(b"1\r\nx\r\n")
    assert status_from(client) == 413


def until_status(status, server):
    """Of a tiny upload with a wrong parameter. The server may still be reading earlier ones."""
    deadline = time.monotonic() + 30
    while server.send("POST", "/api/query", b"x", k=0).status != status:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_all_uploads_together_have_a_limit(writable):
    with contextlib.ExitStack() as stack:
        for _ in range(4):
            client = writable.begin("POST /api/query", f"Content-Length: {256 * MIB}")
            for _ in range(255):
                client.sendall(bytes(MIB))
            stack.enter_context(client)
        until_status(503, writable)
    until_status(400, writable)


def test_connections_past_the_limit_are_closed(sample_db):
    with Server(sample_db) as own, contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_connection(("127.0.0.1", own.port), timeout=60))
                for _ in range(257)]
        assert held[-1].recv(1) == b""
        held[-2].sendall(b"GET /api/info HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert status_from(held[-2]) == 200


def test_a_lack_of_memory_fails_the_request_alone(writable, sample):
    if SANITIZED:
        pytest.skip("the sanitizer ends the process when memory runs out")
    big = json.dumps({"metadata": "x" * (15 * MIB)})
    pivotdb("add", writable.database, sample / "unknown.jpg", "--name", "big")
    with Server(writable.database, "--write") as other:
        other.json("PATCH", object_path("big"), big)
    connection, statuses = writable.connect(), set()

    def ask(path):
        connection.request("GET", path)
        response = connection.getresponse()
        statuses.add(response.status)
        answer = json.loads(response.read())
        return answer if response.status == 200 else None
    ask("/api/info")
    for room in range(0, 200, 20):
        limit = (writable.status("VmData") << 10) + room * MIB
        resource.prlimit(writable.process.pid, resource.RLIMIT_DATA, (limit, -1))
        page = ask("/api/objects?prefix=big")
        assert page is None or len(page["objects"][0]["metadata"]) == 15 * MIB
        if page:
            break
    assert statuses == {200, 503}


def test_a_waiting_change_is_dropped_when_its_client_leaves(writable, sample):
    if SANITIZED:
        pytest.skip("Python cannot load a sanitized library")
    library, db, txn = ctypes.CDLL(BUILD / "libpivotdb.so"), ctypes.c_void_p(), ctypes.c_void_p()
    assert library.pvdb_open(ctypes.byref(db), bytes(writable.database), 1, None) == 0
    assert library.pvdb_write_begin(ctypes.byref(txn), db) == 0
    client = writable.begin("DELETE /api/objects/0.jpg")
    writable.json("GET", object_path("0.jpg"))
    time.sleep(0.1)
    client.shutdown(socket.SHUT_WR)
    assert b" 200 " not in client.recv(100)
    client.close()
    library.pvdb_txn_end(txn)
    library.pvdb_close(db)
    writable.json("PATCH", object_path("0.jpg"), label="still here")
