"""Writes commit and roll back with PostgreSQL's transaction, on one server and through a proxy."""
import random
import threading

import psycopg2.errors
import pytest

import pivotdb
from cluster import run
from sessions import Session, fails, wait_until

NAMES = [f"new{number}" for number in (0, 1, 2, 3, 4, 5, 6, 8)]  # some on each of 4 shards


@pytest.fixture
def pictures(either, views):
    return [either.describe([view]) for view in views]


@pytest.fixture
def other(either):
    with either.another() as session:
        yield session


def contents(session):
    """Each new object's label and number of views."""
    return {name: rest for name, *rest in session.call("objects", "new",
                                                       columns="name, label, views")}


def fill(session, picture):
    session("SELECT pivotdb.add(name, %s, 'old') FROM unnest(%s) AS name", picture, NAMES)
    return contents(session)


def test_psycopgs_default_connection_sees_its_own_writes_and_commits(either, other, pictures):
    assert {either.value("SELECT pivotdb.hash(%s) %% 4", name) for name in NAMES} == {0, 1, 2, 3}
    (before,) = either("SELECT sum(photo_objects) FROM pivotdb.info()")[0]
    either.connection.autocommit = False
    expected = fill(either, pictures[0])
    assert either.call("add", "new0", pictures[0]) == [("unchanged",)]
    assert [row[0] for row in either.search(either.stored("new0"), label="old")] == NAMES[1:]
    assert either("SELECT sum(photo_objects) FROM pivotdb.info()") == [(before + 8,)]
    assert list(expected) == NAMES and contents(other) == {}
    either.connection.commit()
    assert contents(other) == expected
    assert [either.call("remove", "new1") for _ in range(2)] == [[(True,)], [(False,)]]
    either.connection.rollback()
    assert contents(either) == expected


def test_a_failed_statement_changes_nothing(either, pictures):
    expected = fill(either, pictures[0])
    with fails("division by zero"):
        either("SELECT pivotdb.remove('new' || n), 1 / (7 - n) FROM generate_series(0, 7) AS n")
    with pytest.raises(psycopg2.errors.UniqueViolation):
        either("SELECT pivotdb.add('new0', %s, mode => 'replace', label => 'x'), "
               "pivotdb.add('new1', %s)", pictures[1], pictures[1])
    either("SET default_transaction_read_only = on")
    with fails("in a read-only transaction"):
        either.call("remove", "new0")
    assert contents(either) == expected


def test_a_delete_that_fails_on_a_deferred_key_keeps_its_objects(either, pictures):
    expected = fill(either, pictures[0])
    either("""
        CREATE TEMPORARY TABLE parts AS SELECT name FROM pivotdb.objects('new');
        ALTER TABLE parts ADD PRIMARY KEY (name);
        CREATE TEMPORARY TABLE orders (part text REFERENCES parts INITIALLY DEFERRED);
        INSERT INTO orders VALUES ('new3');
        CREATE FUNCTION pg_temp.forget() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pivotdb.remove(OLD.name); RETURN NULL; END'""")
    either("CREATE CONSTRAINT TRIGGER \"A\" AFTER DELETE ON parts INITIALLY DEFERRED "
           "FOR EACH ROW EXECUTE FUNCTION pg_temp.forget()")
    with pytest.raises(psycopg2.errors.ForeignKeyViolation):
        either("DELETE FROM parts")
    assert contents(either) == expected
    either("DELETE FROM parts WHERE name <> 'new3'")
    assert list(contents(either)) == ["new3"]


def test_a_serialization_failure_at_commit_removes_nothing(either, other, pictures):
    """The server looks for it after it has told extensions that it is about to commit."""
    expected = fill(either, pictures[0])
    either("CREATE TABLE skew (n int)")
    for session in either, other:
        session("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM skew")
    for session in either, other:
        session("INSERT INTO skew VALUES (1)")
    either("SELECT pivotdb.remove(name) FROM unnest(%s) AS name", NAMES)
    other("COMMIT")
    with pytest.raises(psycopg2.errors.SerializationFailure):
        either("COMMIT")
    either("DROP TABLE skew")
    assert contents(either) == expected
    assert other.call("remove", "new0") == [(True,)]


def test_a_transaction_with_writes_cannot_be_prepared(either, pictures):
    expected = fill(either, pictures[0])
    either("BEGIN; SELECT pivotdb.remove('new0')")
    with fails("cannot PREPARE"):
        either("PREPARE TRANSACTION 'a'")
    either("BEGIN; SAVEPOINT s; SELECT pivotdb.remove('new0'); ROLLBACK TO s; "
           "PREPARE TRANSACTION 'a'")
    either("COMMIT PREPARED 'a'")
    assert contents(either) == expected


def test_random_changes_and_savepoints_end_as_a_dict_does(either, other, pictures):
    """Long enough for one server to keep its writer open, and for bytes to go to a file."""
    chance, now, saved = random.Random(8), {}, []
    either("BEGIN; SET LOCAL maintenance_work_mem = '1MB'")
    for step in range(500):
        name, action = chance.choice(NAMES), chance.randrange(12)
        if action < 5:
            either.call("add", name, chance.choice(pictures), label=str(step), mode="replace")
            now = now | {name: [str(step), 1]}
        elif action < 7:
            assert either.call("remove", name) == [(name in now,)]
            now = {key: now[key] for key in now.keys() - {name}}
        elif action < 9:
            either(f"SAVEPOINT s{len(saved)}")
            saved.append(now)
        elif action == 9 and saved:
            saved.pop()
            either(f"RELEASE s{len(saved)}")
        elif action == 10 and saved:
            with fails("cannot decode"):
                either.call("add", name, b"no description")
            now = saved[-1]
            either(f"ROLLBACK TO s{len(saved) - 1}")
        else:
            assert contents(either) == now
    assert contents(other) == {}
    either("COMMIT")
    assert contents(other) == now != {}


def test_an_open_transaction_blocks_nobody_and_a_conflict_fails_it_whole(either, other, pictures):
    fill(either, pictures[0])
    either("BEGIN")
    either("SELECT pivotdb.remove(name) FROM unnest(%s) AS name", NAMES)
    last = either.value("SELECT 'new' || n FROM generate_series(10, 99) AS n "
                        "ORDER BY pivotdb.hash('new' || n) % 4 DESC LIMIT 1")
    assert either.call("add", last, pictures[1]) == [("added",)]
    assert other.call("add", last, pictures[2]) == [("added",)]
    with pytest.raises(psycopg2.errors.UniqueViolation):
        either("COMMIT")
    assert list(contents(other)) == sorted([*NAMES, last])
    assert other.call("remove", "new0") == either.call("remove", "new1") == [(True,)]


def shard_file(session, name):
    if session.server != "proxy":
        return session.file()
    number = session.value("SELECT pivotdb.hash(%s) %% 4", name)
    with Session(session.cluster, f"shard{number}") as shard:
        return shard.file()


@pytest.mark.parametrize("stage", ["call", "commit"])
def test_a_wait_for_a_writer_outside_the_server_can_be_cancelled(either, pictures, stage):
    expected = fill(either, pictures[0])
    with pivotdb.open(shard_file(either, "new0"), "w") as db:
        either("SET statement_timeout = 200; BEGIN")
        if stage == "commit":
            either.call("remove", "new0")
        with db.write(), fails("statement timeout"):
            either("COMMIT" if stage == "commit" else "SELECT pivotdb.remove('new0')")
    either("ROLLBACK; RESET statement_timeout")
    assert contents(either) == expected


def test_lock_timeout_ends_a_wait_inside_and_outside_the_server(empty):
    empty("SET lock_timeout = 50")
    with empty.another() as other:
        other("BEGIN; LOCK pivotdb.shard IN SHARE MODE")
        assert empty.names() == []
        with fails("lock timeout"):
            empty.call("remove", "mug")
    with pivotdb.open(empty.file(), "w") as db, db.write(), fails("lock timeout"):
        empty.call("remove", "mug")
    assert empty.call("remove", "mug") == [(False,)]


def test_an_open_cursor_holds_no_snapshot(empty, views):
    empty.add("a", views[:1])
    empty.add("b", views[:1])
    path, sizes = empty.file(), []
    empty("BEGIN; DECLARE waiting CURSOR FOR SELECT pivotdb.objects(); FETCH 1 waiting")
    with empty.another() as writer:
        for _ in range(2):
            for view in views * 3:
                writer.add("a", [view], mode="replace")
            sizes.append(path.stat().st_size)
    assert sizes[1] < 1.3 * sizes[0] and len(empty("FETCH ALL waiting")) == 1


def test_a_full_disk_is_an_error(empty, views):
    description, limit = empty.describe(views), empty.file().stat().st_size
    run(*empty.cluster.as_owner, "prlimit", f"--pid={empty.connection.get_backend_pid()}",
        f"--fsize={limit}")
    with fails("cannot commit"):
        empty.call("add", "mug", description)
    assert empty.names() == []


def test_a_shard_lost_in_the_commit_ends_the_connection(cluster, proxy, views):
    """The commit waits for the second shard's lock while the first one's session is ended."""
    first, second = (proxy.value("SELECT name FROM unnest(%s) AS name "
                                 "WHERE pivotdb.hash(name) %% 4 = %s LIMIT 1", NAMES, shard)
                     for shard in (0, 1))
    with Session(cluster, "shard0") as shard, proxy.another() as writer:
        def end_its_session():
            wait_until(lambda: shard("SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity "
                                     "WHERE state = 'idle in transaction' AND query ~ 'apply'"))
            blocker("ROLLBACK")

        writer("BEGIN")
        for name in first, second:
            writer.add(name, views[:1])
        with Session(cluster, "shard1") as blocker:
            blocker("BEGIN; LOCK pivotdb.shard IN SHARE MODE")
            ending = threading.Thread(target=end_its_session)
            ending.start()
            with pytest.raises(psycopg2.OperationalError):
                writer("COMMIT")
            ending.join()
    assert proxy.names("new") == [second]
    proxy.call("remove", second)


def test_a_reader_cannot_send_changes_as_a_proxy_does(empty, views):
    empty.add("mug", views[:1])
    removal = b"\1\0\0\0\0\0mug\0\0\0\0\xff\xff\xff\xff\0\0\0\0"
    empty("GRANT USAGE ON SCHEMA pivotdb TO proxy; SET ROLE proxy")
    for call in "apply(%s, true)", "facts(%s)":
        with fails("permission denied for function remove"):
            empty(f"SELECT pivotdb.{call}", removal)
    empty("RESET ROLE")
    for cut in range(1, len(removal)):
        with fails("message"):
            empty("SELECT pivotdb.apply(%s, true)", removal[:cut])
    empty("SELECT pivotdb.apply(%s, true)", removal)
    assert empty.names() == []
