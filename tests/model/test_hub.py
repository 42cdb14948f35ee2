"""Fetching a model by name, from a stand-in for the Hugging Face hub on the loopback interface."""
import hashlib
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import pivotdb
import tiny_model

NAME, COMMIT, WEIGHTS = "tests/tiny", "c0" * 20, "model.safetensors"
REPOSITORY = Path("home/hub/models--tests--tiny")


def checksum(name, content):
    if name.endswith(".json"):
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    return hashlib.sha256(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """As on the hub, a small file is sent at once, and a large one from another server."""

    def do_GET(self):
        hub, name = self.server.hub, self.path.rsplit("/", 1)[1]
        hub.requests.append((self.command, self.path, self.headers))
        known = re.fullmatch(f"/({NAME}/resolve/(main|{COMMIT})|storage)/[^/]*", self.path)
        if not known or name not in hub.files:
            return self.answer(404 if known else 401, {})
        content = hub.files[name]
        tag = f'"{hub.checksums.get(name, checksum(name, content))}"'
        if name.endswith(".json"):
            return self.answer(200, {"X-Repo-Commit": COMMIT, "ETag": "W/" + tag}, content)
        if not self.path.startswith("/storage"):
            return self.answer(302, {"X-Repo-Commit": COMMIT, "X-Linked-ETag": tag,
                                     "X-Linked-Size": len(content),
                                     "Location": f"{hub.storage}/storage/{name}"})
        first = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.ranges else 0
        part = {"Content-Range": f"bytes {first}-{len(content) - 1}/{len(content)}"}
        self.answer(206 if first else 200, part if first else {}, content[first:],
                    hub.cuts.pop(0) if hub.cuts and name == WEIGHTS else None)

    do_HEAD = do_GET

    def answer(self, code, headers, body=b"", cut=None):
        self.send_response(code)
        for key, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut])

    def log_message(self, *unused):
        pass


class Hub:
    def __init__(self):
        self.files, self.checksums, self.requests = tiny_model.files(), {}, []
        self.cuts, self.ranges = [], True
        self.servers = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
        self.endpoint, self.storage = (f"http://127.0.0.1:{one.server_port}"
                                       for one in self.servers)
        for server in self.servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=[0.01]).start()

    def ranges_asked(self):
        return [headers["Range"] for _, path, headers in self.requests
                if path == "/storage/" + WEIGHTS]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub()
    for name in "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN":
        monkeypatch.delenv(name, raising=False)
    for name, value in {"HF_ENDPOINT": hub.endpoint, "HF_HOME": tmp_path / "home", "no_proxy": "*",
                        "XDG_CACHE_HOME": tmp_path / "cache"}.items():
        monkeypatch.setenv(name, str(value))
    yield hub
    for server in hub.servers:
        server.shutdown()
        server.server_close()


def assert_fetched(hub, repository=REPOSITORY):
    assert (repository / "refs/main").read_text() == COMMIT
    for name, content in hub.files.items():
        link = repository / "snapshots" / COMMIT / name
        assert link.readlink() == Path("../../blobs", checksum(name, content))
        assert link.read_bytes() == content
    assert not list(repository.glob("blobs/*.incomplete"))


@pytest.mark.parametrize("shards", [1, 2])
def test_a_name_is_fetched_once_with_progress(hub, shards):
    hub.files, seen = tiny_model.files(shards=shards), []
    pivotdb.fetch_model(NAME, progress=lambda *counts: seen.append(counts))
    assert_fetched(hub)
    large = sum(len(content) for name, content in hub.files.items() if not name.endswith(".json"))
    assert seen == sorted(seen) and seen[-1] == (large, large)
    hub.requests.clear()
    with pivotdb.open("a.db", model=NAME) as db:
        assert db.info().model == NAME and db.describe_text("mug").views == 1
    assert not hub.requests


def test_opening_never_uses_the_network(hub, photo):
    pivotdb.open("a.db", model=NAME).close()
    shutil.rmtree("home")
    hub.requests.clear()
    with pivotdb.open("a.db") as db:
        with pytest.raises(pivotdb.NotFoundError, match=f"`pivotdb reindex DB --model {NAME}`"):
            db.add("mug", photo)
        assert not hub.requests
        db.reindex(model=NAME)
        db.add("mug", photo)


def test_a_download_is_resumed(hub):
    hub.cuts = [1000, 2000, 0]
    with pytest.raises(pivotdb.Error, match="model.safetensors: the download failed"):
        pivotdb.fetch_model(NAME)
    assert not (REPOSITORY / "refs/main").exists()
    pivotdb.fetch_model(NAME)
    assert hub.ranges_asked() == [None, "bytes=1000-", "bytes=3000-", "bytes=3000-"]
    assert_fetched(hub)


def test_a_server_without_ranges(hub):
    hub.cuts, hub.ranges = [1000], False
    pivotdb.fetch_model(NAME)
    assert_fetched(hub)


@pytest.mark.parametrize("name", ["config.json", WEIGHTS])
def test_a_wrong_checksum_is_refused(hub, name):
    good = hub.files[name]
    hub.checksums[name], hub.files[name] = checksum(name, good), good[:-1] + b"?"
    with pytest.raises(pivotdb.BadInputError, match=f"{name}: .* wrong checksum"):
        pivotdb.fetch_model(NAME)
    hub.files[name] = good
    pivotdb.fetch_model(NAME)
    assert_fetched(hub)


def test_a_checksum_that_is_a_path_is_refused(hub):
    hub.checksums[WEIGHTS] = "../../../elsewhere"
    with pytest.raises(pivotdb.BadInputError, match="no commit, checksum and size"):
        pivotdb.fetch_model(NAME)


def test_another_kind_of_model_is_refused_before_its_weights(hub):
    hub.files["config.json"] = b'{"model_type": "bert"}'
    with pytest.raises(pivotdb.UnsupportedError, match="'bert'"):
        pivotdb.fetch_model(NAME)
    assert not hub.ranges_asked()


def test_unknown_names(hub):
    with pytest.raises(pivotdb.NotFoundError, match="the hub does not have it"):
        pivotdb.fetch_model("tests/other")
    hub.requests.clear()
    for name in "siglip", "./tests/tiny", "a/b/c":
        with pytest.raises(pivotdb.NotFoundError, match="no such folder"):
            pivotdb.fetch_model(name)
    assert not hub.requests


def test_the_hubs_variables(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(pivotdb.NotFoundError, match="HF_HUB_OFFLINE"):
        pivotdb.fetch_model(NAME)
    assert not hub.requests
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    monkeypatch.setenv("HF_HUB_CACHE", "elsewhere")
    monkeypatch.setenv("HF_TOKEN", "made-up")
    pivotdb.fetch_model(NAME)
    assert_fetched(hub, Path("elsewhere", REPOSITORY.name))
    for _, path, headers in hub.requests:
        assert headers["Authorization"] == (None if "storage" in path else "Bearer made-up")
