"""Four shards answer as one database does, or not at all."""
import contextlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psycopg2
import pytest

from helpers import ROOT, json_line, pivotdb
from sessions import Session, command_answer, fails, has_ended, wait_until

OPTIONS = [
    ({}, []),
    ({"k": 1}, ["-k", 1]),
    ({"k": 4}, ["-k", 4]),
    ({"k": 1000, "kind": "any"}, ["-k", 1000, "--kind", "any"]),
    ({"radius": 3.5}, ["--radius", 3.5]),
    ({"radius": 3.5, "k": 12}, ["--radius", 3.5, "-k", 12]),
    ({"measure": "directed", "weights": "csd=1,ehd=2"},
     ["--measure", "directed", "--weights", "csd=1,ehd=2"]),
    ({"measure": "hausdorff", "kind": "photo"}, ["--measure", "hausdorff", "--kind", "photo"]),
    ({"measure": "mean", "kind": "mesh", "pivots_only": True},
     ["--measure", "mean", "--kind", "mesh", "--views", "pivots"]),
    ({"by_view": True, "k": 25}, ["--by", "view", "-k", 25]),
    ({"label": "lamp"}, ["--label", "lamp"]),
    ({"label": "nothing"}, ["--label", "nothing"]),
    ({"tags": ["all", "odd"]}, ["--tag", "all", "--tag", "odd"]),
    ({"labelled": True, "brief": True, "scan": True}, ["--labelled", "--brief", "--scan"]),
]


def assert_same_answers(session, plain, sample, options=OPTIONS):
    photo, mesh = sample / "queries/mug.jpg", sample / "queries/mug.stl"
    for query, arguments in [(session.describe([photo]), [photo]),
                             (session.describe([mesh]), [mesh]),
                             (session.stored("mug/mug-2"), ["--object", "mug/mug-2"]),
                             (session.stored("mug/mug-2", 1), ["--object=mug/mug-2", "--view=1"])]:
        for named, flags in options:
            assert session.search(query, **named) == command_answer(plain, *arguments, *flags)


def test_shards_answer_as_one_database(proxy, plain, sample, things):
    counts = [count for count, in proxy("SELECT photo_objects + mesh_objects FROM pivotdb.info()")]
    assert len(counts) == 4 and min(counts) > 0 and sum(counts) == len(things)
    assert_same_answers(proxy, plain, sample)
    assert proxy.call("objects", columns="name, label, tags") == sorted(
        ((name, label, sorted(tags)) for name, _, label, tags in things),
        key=lambda row: row[0].encode())
    assert proxy.names("twin") == ["twin", "twin 2", "twin-1"]


def test_one_server_answers_the_same_in_any_collation(single, plain, sample):
    assert single.value("SELECT 'twin' < 'TWIN'")
    assert_same_answers(single, plain, sample, OPTIONS[:3] + [
        ({"rerank": True}, ["--rerank"]),
        ({"adaptive": "purity-star", "adaptive_depth": 3, "adaptive_power": 4},
         ["--adaptive", "purity-star", "--adaptive-depth", 3, "--adaptive-power", 4])])


def test_a_radius_loses_no_digit_between_servers(proxy, plain):
    query = proxy.stored("lamp/lamp-1")
    proxy("SET extra_float_digits = -10")
    for count, row in enumerate(command_answer(plain, "--object", "lamp/lamp-1", "-k", 6), 1):
        assert len(proxy.search(query, radius=row[1])) == count


@pytest.mark.parametrize("options", [{"rerank": True}, {"adaptive": "purity"}])
def test_options_that_need_the_whole_collection_are_refused(proxy, options):
    with fails("depend on the whole collection"):
        proxy.search(proxy.stored("twin"), **options)


def test_a_query_is_described_once(cluster, proxy, sample):
    with contextlib.ExitStack() as stack:
        shards = [stack.enter_context(Session(cluster, name)) for name in cluster.shards]
        for shard in shards:
            shard("ALTER ROLE proxy SET log_statement = 'all'")
            stack.callback(shard, "ALTER ROLE proxy RESET log_statement")
        proxy("SELECT * FROM pivotdb.search(pivotdb.describe(%s))",
              (sample / "queries/mug.jpg").read_bytes())
    log = "".join((cluster.folder / f"{name}.log").read_text() for name in cluster.shards)
    calls = [line for line in log.replace("\n\t", " ").splitlines() if "LOG:  execute" in line]
    assert sorted("pivotdb.describe" in call for call in calls) == [False] * 4 + [True]
    # The JPEG's own bytes went to that one shard alone.
    assert log.count((sample / "queries/mug.jpg").read_bytes().hex()) == 1


def test_other_scales_are_an_error_even_on_a_shard_that_finds_nothing(cluster, proxy, plain):
    query = proxy.stored("twin")
    with Session(cluster, "shard2") as shard:
        path = shard.file()
    pivotdb("calibrate", path)
    try:
        for options in {}, {"label": "nothing"}:
            with fails("shards 0 and 2 differ in their settings or scales"):
                proxy.search(query, **options)
    finally:
        pivotdb("calibrate", path, "--from", plain)
    assert set(proxy("SELECT fingerprint FROM pivotdb.info()")) == {
        (json_line("info", plain)["fingerprint"],)}
    assert len(proxy.search(query)) == 10


def name_on(session, shard):
    return session.value("SELECT 'new' || n FROM generate_series(1, 99) AS n "
                         "WHERE pivotdb.hash('new' || n) %% 4 = %s LIMIT 1", shard)


@pytest.mark.parametrize("order", [(0, 1), (0, 1, 2, 2)])
def test_a_proxy_that_leaves_out_a_shard_is_an_error(cluster, proxy, database, order):
    other = database()
    other("CREATE EXTENSION pivotdb_proxy CASCADE")
    other("CREATE SERVER pivotdb FOREIGN DATA WRAPPER plproxy OPTIONS ({})".format(", ".join(
        f"p{place} 'host=127.0.0.1 port={cluster.ports[f'shard{number}']} dbname=postgres "
        f"application_name=p{place}'" for place, number in enumerate(order))))
    other("CREATE USER MAPPING FOR CURRENT_USER SERVER pivotdb OPTIONS (password %s)",
          cluster.password)
    query = proxy.stored("twin")
    with fails("would not cover the collection"):
        other.search(query)
    with fails("would not cover the collection"):
        other.names()
    with fails("belongs on shard 3 of 4"):
        other.call("add", name_on(other, 3), query)


def test_one_shard_does_not_answer_for_all(cluster, proxy):
    with Session(cluster, "shard1") as shard, fails("Shard 1 is one of 4, and 1 answered"):
        shard.search(proxy.stored("twin"))


def kill(cluster, name):
    """SIGKILL to all of one server's processes, as if its machine had lost power."""
    server = cluster.processes[name]
    server.send_signal(signal.SIGSTOP)
    children = subprocess.run(["ps", "-o", "pid=", "--ppid", str(server.pid)], check=True,
                              capture_output=True).stdout.split()
    for child in children:
        os.kill(int(child), signal.SIGKILL)
    server.kill()
    server.wait()
    wait_until(lambda: all(has_ended(int(child)) for child in children))


def test_a_killed_shard_is_an_error_and_comes_back_whole(cluster, proxy, plain, sample):
    query = proxy.describe([sample / "queries/mug.jpg"])
    names = [name for name, in proxy("SELECT 'new' || n FROM generate_series(1, 99999) AS n "
                                     "WHERE pivotdb.hash('new' || n) % 4 = 1")]
    confirmed = []

    def write():
        with proxy.another() as writer, contextlib.suppress(psycopg2.Error):
            for name in names:
                writer.call("add", name, query)
                confirmed.append(name)

    assert len(proxy.search(query)) == 10
    writing = threading.Thread(target=write)
    writing.start()
    wait_until(lambda: len(confirmed) >= 5)
    kill(cluster, "shard1")
    writing.join()
    try:
        for _ in range(2):
            with fails("PL/Proxy"):
                proxy.search(query)
        with fails("PL/Proxy"):
            proxy.names()
        elsewhere = name_on(proxy, 0)
        assert proxy.call("add", elsewhere, query) == [("added",)]
        assert proxy.call("remove", elsewhere) == [(True,)]
    finally:
        cluster.start("shard1")

    # The write in flight is there or not, and repeating it settles that.
    in_flight = names[len(confirmed)]
    assert proxy.call("add", in_flight, query) in ([("added",)], [("unchanged",)])
    assert proxy.names("new") == sorted([*confirmed, in_flight])
    proxy("SELECT pivotdb.remove(name) FROM pivotdb.objects('new')")
    assert_same_answers(proxy, plain, sample, OPTIONS[:5])
    with Session(cluster, "shard1") as shard:
        pivotdb("check", shard.file())


def test_servers_are_on_loopback_behind_a_password(cluster):
    assert cluster.folder.stat().st_mode & 0o077 == 0
    for name in cluster.ports:
        with fails("password authentication failed"):
            Session(cluster, name, password="wrong")
        with Session(cluster, name) as session:
            assert session("SELECT DISTINCT auth_method FROM pg_hba_file_rules") == [
                ("scram-sha-256",)]
            assert session.value("SHOW listen_addresses") == "127.0.0.1"
            assert session.value("SHOW unix_socket_directories") == ""


@pytest.mark.parametrize("ending, status", [("exit 3", 3), ("kill $PPID; exec sleep 60", 143)])
def test_the_script_stops_what_it_started(ending, status):
    script = ('psql -XAtc "SELECT count(*) FROM pivotdb.info()"; dirname "$PGSERVICEFILE"; '
              f'head -qn1 "${{PGSERVICEFILE%/*}}"/*/postmaster.pid; {ending}')
    done = subprocess.run([sys.executable, ROOT / "bindings/postgres/cluster.py", "--shards=1",
                           "sh", "-c", script], stdout=subprocess.PIPE, text=True)
    shards, folder, *servers = done.stdout.splitlines()
    assert (done.returncode, shards, len(servers)) == (status, "1", 2)
    assert not Path(folder).exists() and all(has_ended(int(server)) for server in servers)
