"""A command that waits for its reader holds no snapshot, and one that waits for a lock can be
stopped."""
import ctypes
import json
import select
import signal
import subprocess
import time

import pytest

from helpers import BUILD, SANITIZED, command_line, picture, pictures, pivotdb

BULK = json.dumps({"text": "x" * 100_000})


def holds_a_snapshot(process):
    """By the reader table of LMDB's lock file, which a second library in this process reads."""
    lmdb, environment, lines = ctypes.CDLL("liblmdb.so.0"), ctypes.c_void_p(), []
    no_subdir_read_only = 0x4000 | 0x20000
    lmdb.mdb_env_create(ctypes.byref(environment))
    assert lmdb.mdb_env_open(environment, b"db", no_subdir_read_only, 0o600) == 0
    take = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)(
        lambda line, _: lines.append(line.split()) or 0)
    lmdb.mdb_reader_list(environment, take, None)
    lmdb.mdb_env_close(environment)
    return any(line[0] == b"%d" % process.pid and line[2] != b"-" for line in lines)


@pytest.mark.parametrize("words", [
    ["list", "db", "--json"], ["query", "db", "0.png", "--json"], ["export", "db", "-"],
    ["query", "db", "0.png", "--csv", "/dev/stdout"]], ids=range(4))
def test_a_stalled_reader_holds_no_snapshot_and_loses_nothing(words):
    pivotdb("add", "db", *pictures("0.png", "1.png", "2.png"), "--meta", BULK)
    with subprocess.Popen(command_line(*words), stdout=subprocess.PIPE) as process:
        select.select([process.stdout], [], [])
        deadline = time.monotonic() + 60
        while holds_a_snapshot(process):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        assert process.poll() is None
        output = process.stdout.read()
    assert process.returncode == 0
    assert output.count(b"x" * 100_000) == 3
    if "export" in words:
        pivotdb("import", "copy", "-", stdin=output)


def allow_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def catches_interrupts(process):
    with open(f"/proc/{process.pid}/status") as status:
        mask = next(line for line in status if line.startswith("SigCgt"))
    return int(mask.split()[1], 16) >> (signal.SIGINT - 1) & 1


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_ctrl_c_ends_a_wait_for_another_writer():
    pivotdb("add", "db", picture("a.png"))
    library, db, txn = ctypes.CDLL(BUILD / "libpivotdb.so"), ctypes.c_void_p(), ctypes.c_void_p()
    assert library.pvdb_open(ctypes.byref(db), b"db", 1, None) == 0
    assert library.pvdb_write_begin(ctypes.byref(txn), db) == 0
    try:
        with subprocess.Popen(command_line("remove", "db", "a.png"), stderr=subprocess.PIPE,
                              preexec_fn=allow_interrupts) as waiting:
            try:
                while waiting.poll() is None and not catches_interrupts(waiting):
                    time.sleep(0.01)
                waiting.send_signal(signal.SIGINT)
                assert waiting.wait(60) == 1 and b"interrupted" in waiting.stderr.read()
            finally:
                waiting.kill()
    finally:
        library.pvdb_txn_end(txn)
        library.pvdb_close(db)
