"""Threads, signals, forks and misuse. None may crash, hang or lose the writer's lock."""
import gc
import os
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

import pivotdb


def elsewhere(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result(60)


def test_use_after_the_end(db, photo):
    with db.read() as snapshot, db.write() as transaction:
        pass
    for ended in snapshot, transaction:
        with pytest.raises(pivotdb.ClosedError, match="transaction has ended"):
            ended.search(photo)
    db.close()
    db.close()
    for use in db.info, db.names, db.calibrate, lambda: db.add_many({"mug": photo}):
        with pytest.raises(pivotdb.ClosedError, match="database is closed"):
            use()


def test_closing_inside_a_transaction_loses_only_that(db):
    with pytest.raises(pivotdb.ClosedError), db.write() as transaction:
        transaction.remove("mug/mug-1")
        db.close()
    pivotdb.compact(db.path)
    with pivotdb.open(db.path) as again:
        assert "mug/mug-1" in again


def test_closing_during_a_call_lets_it_finish(db, photo):
    expected = db.search(photo)
    assert db.search(photo, threads=1, progress=lambda *_: elsewhere(db.close)) == expected
    pivotdb.compact(db.path)


def test_a_transaction_belongs_to_its_thread(db):
    writing = db.write()
    with db.read() as snapshot, writing as transaction:
        for use in snapshot.get, transaction.remove:
            with pytest.raises(pivotdb.ThreadError):
                elsewhere(use, "mug/mug-1")
        transaction.remove("mug/mug-2")
    assert "mug/mug-1" in db and "mug/mug-2" not in db


def test_another_thread_cannot_commit(db):
    writing = db.write()
    transaction = writing.__enter__()
    transaction.remove("mug/mug-1")
    with pytest.raises(pivotdb.ThreadError):
        elsewhere(writing.__exit__, None, None, None)
    del writing, transaction
    gc.collect()
    db.remove("mug/mug-1")


def test_a_callback_cannot_use_the_transaction_that_called_it(db, photo):
    with db.write() as transaction:
        with pytest.raises(pivotdb.BusyError, match="middle of another call"):
            transaction.search(photo, progress=lambda *_: transaction.remove("mug/mug-1"))
        with pytest.raises(pivotdb.BusyError, match="write transaction open already"):
            db.remove("mug/mug-1")


def test_threads_share_a_database(db, photo):
    expected = db.search(photo, label="mug")

    def work(number):
        db.add(f"copy {number}", photo)
        return db.search(photo, label="mug")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(20))) == [expected] * 20
    assert len(db.names("copy")) == 20


@pytest.mark.parametrize("name", ["search", "describe", "add_many"])
def test_the_gil_is_released(db, views, name):
    """With an endless switch interval, another thread runs only if the call lets it."""
    query = db.describe(views)
    call = {"search": lambda: db.search(query, scan=True), "describe": lambda: db.describe(views),
            "add_many": lambda: db.add_many({"mug": views}, dry_run=True)}[name]
    gate, ran = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        assert any(call() and ran for _ in range(20000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_ctrl_c_stops_a_long_call_and_keeps_what_was_committed(empty, views):
    def interrupt_once_started():
        while len(empty) == 0:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    objects = [(str(number), views) for number in range(20000)]
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_started, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        empty.add_many(objects, threads=1)
    signal.signal(signal.SIGINT, before)
    assert 0 < pivotdb.check(empty.path).objects < len(objects)


def test_ctrl_c_ends_a_wait_for_another_writer(db):
    holding, done = threading.Event(), threading.Event()

    def hold():
        with db.write():
            holding.set()
            done.wait(60)

    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(hold)
        holding.wait()
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            db.remove("mug/mug-1")
        done.set()
    signal.signal(signal.SIGALRM, before)
    db.remove("mug/mug-1")


def test_an_iterator_that_waits_holds_no_snapshot(empty, views):
    empty.add_many({"a": views[0], "b": views[0]})
    waiting, sizes = iter(empty), []
    next(waiting)
    for _ in range(2):
        for view in views * 2:
            empty.add("a", view, mode="replace")
        sizes.append(os.path.getsize(empty.path))
    assert sizes[1] < 1.3 * sizes[0] and list(waiting) == ["b"]


def test_an_exception_in_progress_stops_the_call(db, views):
    def stop(done, total):
        raise EOFError

    before = db.info()
    for call in (db.calibrate, db.reindex, db.duplicates,
                 lambda **work: db.describe(views, **work),
                 lambda **work: db.search_batch(views, **work),
                 lambda **work: pivotdb.check(db.path, **work)):
        with pytest.raises(EOFError):
            call(progress=stop, threads=1)  # other threads might do all the work, and not report
    assert db.info().fingerprint == before.fingerprint


def test_a_forked_child_must_open_the_database_again(db, photo):
    with db.write() as transaction:
        transaction.remove("mug/mug-1")
        child = os.fork()
        if child == 0:
            try:
                for inherited in db, transaction:
                    with pytest.raises(pivotdb.InvalidError, match="fork"):
                        inherited.info()
                db.close()
                os._exit(pivotdb.open(db.path).search(photo)[0].name != "mug/mug-1")
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
    assert "mug/mug-1" not in db


def test_calls_leave_no_objects_behind(db, photo):
    query = db.describe(photo)

    def work():
        for _ in range(100):
            db.search_batch([query], tags=[], weights={"csd": 1}, label="mug")
            db.add_many({"a": b"bad", "b": memoryview(b"worse")}, on_error=lambda *_: None)
            db.search_batch([query, query], where="views > 1"), db.identify([None, b"bad", query])
            with db.read() as snapshot:
                snapshot.objects("mug"), snapshot.info(), "absent" in snapshot
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        first = work()
        assert work() - first < 100 * 16
    finally:
        tracemalloc.stop()
