"""The SQL functions: writes, grants, bad input, cancelling, and the shard's file."""
import base64
import json
import shutil
import struct
import subprocess

import psycopg2.errors
import pytest

from cluster import free_ports, run
from helpers import json_line, pivotdb
from sessions import Session, command_answer, fails


def test_writes_can_be_repeated(either, views):
    for files, options, change in [
            (views[:2], {}, "added"), (views[:2], {"label": "mug", "tags": ["a"]}, "updated"),
            (views[2:3], {"mode": "replace"}, "replaced"), (views, {"mode": "append"}, "appended")]:
        assert [either.add("new", files, **options) for _ in range(2)] == [change, "unchanged"]
    with pytest.raises(psycopg2.errors.UniqueViolation):
        either.add("new", views[:1])
    assert either.call("objects", "new", columns="name, label, tags, kind, views") == [
        ("new", "mug", ["a"], "photo", 4)]
    assert [either.value("SELECT pivotdb.remove('new')") for _ in range(2)] == [True, False]


def test_reading_and_writing_need_their_grants(either, views):
    either("CREATE ROLE guest LOGIN PASSWORD %s", either.cluster.password)
    try:
        with either.another(user="guest") as guest:
            with fails("permission denied for schema"):
                guest.names()
            either("GRANT USAGE ON SCHEMA pivotdb TO guest")
            either.add("new", views)
            assert guest.search(guest.describe(views), label="nothing") == []
            with fails("permission denied for function add"):
                guest.add("new", views)
            with fails("permission denied for function remove"):
                guest.call("remove", "new")
            either("GRANT EXECUTE ON FUNCTION pivotdb.add, pivotdb.remove TO guest")
            assert guest.call("remove", "new") == [(True,)]
            assert guest.add("new", views) == "added"
    finally:
        either("DROP OWNED BY guest; DROP ROLE guest")


def test_a_writer_cannot_choose_the_shards_file(empty):
    empty("GRANT USAGE ON SCHEMA pivotdb TO proxy; "
          "GRANT EXECUTE ON FUNCTION pivotdb.add, pivotdb.remove TO proxy")
    empty("SET ROLE proxy")
    assert empty.names() == []
    for statement in ["SELECT pivotdb.create()", "UPDATE pivotdb.shard SET id = DEFAULT",
                      "SELECT pivotdb.create_file(NULL, NULL, NULL, NULL, NULL, true, NULL)",
                      "SELECT pivotdb.reindex()"]:
        with fails("permission denied"):
            empty(statement)
    with fails("cannot be changed now"):
        empty("SET pivotdb.directory = 'other'")
    # Before the module is loaded, the server takes any such setting.
    empty.reconnect()
    empty("SET ROLE proxy; SET pivotdb.directory = 'other'")
    assert empty.value("SELECT file FROM pivotdb.info()").startswith("pivotdb/")


def gltf(uri):
    return json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "scene": 0, "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": uri}]}).encode()


def test_a_mesh_cannot_refer_to_the_servers_files(empty):
    corners = struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 2, 1)
    folder = empty.cluster.folder / empty.server
    (folder / "corners.bin").write_bytes(corners)
    (folder / "corners.bin").chmod(0o644)
    embedded = gltf("data:application/octet-stream;base64," + base64.b64encode(corners).decode())
    assert empty.value("SELECT pivotdb.add('a', pivotdb.describe(%s, 'a.gltf'))",
                       embedded) == "added"
    for uri in "corners.bin", str(folder / "corners.bin"):
        for name in "a.gltf", str(folder / "a.gltf"):
            with fails("corners.bin"):
                empty("SELECT pivotdb.describe(%s, %s)", gltf(uri), name)


def test_rows_join_with_the_users_tables(proxy, plain):
    proxy("CREATE TEMPORARY TABLE parts AS SELECT name, length(name) AS price "
          "FROM pivotdb.objects('mug/') WHERE kind = 'photo'")
    assert proxy("""SELECT parts.name, hit.name, other.price
                    FROM parts, pivotdb.search(pivotdb.stored(parts.name), label => 'mug') AS hit
                    JOIN parts AS other USING (name) ORDER BY 1, hit.distance""") == [
        (name, row[0], len(row[0])) for name in ["mug/mug-1", "mug/mug-2", "mug/mug-3"]
        for row in command_answer(plain, "--object", name, "--label", "mug")]


def test_bad_input_is_named_and_the_session_goes_on(empty, views):
    empty.add("mug", views)
    query = "pivotdb.stored('mug')"
    for call, message in [
            ("describe(NULL::bytea)", "files cannot contain NULL"),
            ("describe(NULL::bytea[])", "files cannot be NULL"),
            ("describe('{}'::bytea[])", "nothing to describe"),
            ("describe(''::bytea, 'a.png')", "a.png: "),
            ("describe('text'::bytea, 'a.png')", "a.png: "),
            ("describe('{a,b}'::bytea[], '{a}')", "2 files and 1 names"),
            ("stored('cup')", "cup"), ("stored('mug', 4)", "no view 4"),
            ("stored('mug', -1)", "count from 0"), ("stored(NULL)", "name cannot be NULL"),
            (f"add(NULL, {query})", "name cannot be NULL"), (f"add('', {query})", "name"),
            (f"add(repeat('x', 5000), {query})", "4096"), ("add('a', NULL)", "cannot be NULL"),
            (f"add('a', {query}, mode => 'merge')", "one of new, replace, append"),
            (f"add('a', {query}, tags => '{{NULL}}')", "tags cannot contain NULL"),
            ("search('text')", "cannot decode"),
            (f"search(substr({query}, 1, 99))", "cannot decode"),
            (f"search({query}, k => 0)", "k takes a whole number from 1"),
            (f"search({query}, radius => 'NaN')", "radius"),
            (f"search({query}, measure => 'mode')", "measure takes .*, not 'mode'"),
            (f"search({query}, weights => 'hue=1')", "hue"),
            ("create()", "one_shard_in_a_database")]:
        with fails(message):
            empty(f"SELECT * FROM pivotdb.{call}")
    assert empty.names() == ["mug"]


def test_a_failed_call_keeps_no_lock_and_no_snapshot(empty, views):
    empty.add("mug", views[:1])
    path = empty.file()
    with fails("mug"):
        empty.add("mug", views[1:2])
    pivotdb("add", path, "--name", "other", views[2])
    with fails("hue"):
        empty.search(empty.stored("mug"), weights="hue=1")
    # An open snapshot would keep every page that these writes free.
    sizes = []
    with empty.another() as writer:
        for _ in range(2):
            for view in views * 3:
                writer.add("mug", [view], mode="replace")
            sizes.append(path.stat().st_size)
    assert sizes[1] < 1.3 * sizes[0]


def test_a_statement_can_be_cancelled_inside_the_library(empty, views):
    """Had it run to the end, the broken last file would have been the error."""
    picture = views[0].read_bytes()
    statement = "SELECT pivotdb.describe(array_fill(%s::bytea, ARRAY[%s]) || %s::bytea)"
    with pytest.raises(psycopg2.errors.DataException):
        empty(statement, picture, 2, picture[:200])
    empty("SET pivotdb.threads = 1; SET statement_timeout = 150")
    with fails("statement timeout"):
        empty(statement, picture, 4000, picture[:200])
    empty("RESET statement_timeout")
    assert empty.add("mug", views) == "added"


def test_names_outside_the_encoding_are_spelled_and_keep_their_order(empty, views):
    names = [b"a", b"\xc3\xa9", b"\xe9t\xe9", b"\xff"]
    for name in names:
        pivotdb("add", empty.file(), b"--name=" + name, b"--label=\xfe", b"--tag=\xfd", views[0])
    spelled = ["a", "é", r"\xe9t\xe9", r"\xff"]
    rows = empty.call("search", empty.describe(views[:1]), columns="name, label, name_bytes")
    assert [(name, label, bytes(raw)) for name, label, raw in rows] == [
        (name, r"\xfe", raw) for name, raw in zip(spelled, names)]
    assert empty.call("objects", columns="name, tags") == [(name, [r"\xfd"]) for name in spelled]


def test_settings_reach_the_file(database, views):
    session = database()
    session("CREATE EXTENSION pivotdb")
    with fails("no shard yet"):
        session.names()
    for options, message in [({"shards": 3}, "power_of_two"), ({"shard": 1}, "count_from_zero"),
                             ({"descriptors": "hue"}, "hue")]:
        with fails(message):
            session.call("create", **options)
    session.call("create", descriptors="csd,d2", frame="none", selection="kmeans", pivots=3,
                 sources=False)
    assert session.call("info", columns="descriptors, frame, selection, pivots, sources") == [
        ("csd,d2", "none", "kmeans", 3, False)]
    info = json_line("info", session.file())
    assert [info[key] for key in ("frame", "select", "pivots", "keeps_sources")] == [
        "none", "kmeans", 3, False]


def test_a_shard_belongs_to_its_own_database(empty, database, views):
    empty.add("mug", views)
    neighbour = database()
    neighbour("CREATE EXTENSION pivotdb; SELECT pivotdb.create()")
    assert neighbour.names() == []
    empty.close()
    copy = database(f"TEMPLATE {empty.dbname}")
    with fails("is missing"):
        copy.names()


def test_a_dump_and_a_backup_restore_a_shard(empty, database, views, tmp_path):
    cluster = empty.cluster
    empty.add("mug", views)
    pivotdb("backup", empty.file(), tmp_path / "backup.db")
    dump = subprocess.run(["pg_dump", f"service=shard0 dbname={empty.dbname}"], check=True,
                          env=cluster.client_environment, capture_output=True, text=True).stdout
    restored = database()
    cluster.psql(f"shard0 dbname={restored.dbname}", dump)
    with fails("is missing") as error:
        restored.names()
    path = cluster.folder / "shard0" / error.value.diag.message_primary.split('"')[1]
    shutil.copy(tmp_path / "backup.db", path)
    shutil.chown(path, path.parent.stat().st_uid)
    assert restored.search(restored.describe(views)) == empty.search(empty.describe(views)) != []
    pivotdb("show", path, "mug", "--extract", tmp_path / "views")
    assert (tmp_path / "views" / views[0].name).read_bytes() == views[0].read_bytes()


def test_an_update_of_the_extension_keeps_the_shard_and_the_grants(empty, views):
    empty.add("mug", views)
    empty("GRANT USAGE ON SCHEMA pivotdb TO proxy; "
          "GRANT EXECUTE ON FUNCTION pivotdb.remove TO proxy; "
          "UPDATE pg_extension SET extversion = '1' WHERE extname = 'pivotdb'")
    empty.reconnect()
    with fails("run ALTER EXTENSION pivotdb UPDATE"):
        empty.names()
    empty("ALTER EXTENSION pivotdb UPDATE; SET ROLE proxy")
    assert empty.call("remove", "mug") == [(True,)]
    with fails("permission denied"):
        empty.add("mug", views)
    assert "pivotdb.remove(name text) TO proxy" in run(
        "pg_dump", f"service=shard0 dbname={empty.dbname}", env=empty.cluster.client_environment)


def test_a_standby_does_not_serve_its_old_copy(cluster):
    with Session(cluster, "shard0") as shard:
        path = shard.value("SELECT file FROM pivotdb.info()")
    run(*cluster.as_owner, "pg_basebackup", "--dbname=service=shard0", "--checkpoint=fast",
        "--no-sync", "--write-recovery-conf", "-D", cluster.folder / "standby",
        env=cluster.client_environment)
    assert (cluster.folder / "standby" / path).exists()
    (cluster.ports["standby"],) = free_ports(1)
    cluster.start("standby")
    with Session(cluster, "standby") as standby:
        with fails("a standby has no shard"):
            standby.call("info")
        assert standby.value("SELECT pg_promote()")
        with fails("may be out of date"):
            standby.call("info")
        standby("UPDATE pivotdb.shard SET timeline = DEFAULT")
        assert standby.call("info", columns="file") == [(path,)]
