"""calibrate, reindex, check, backup, compact, export and import."""
import os
import resource
import struct
import subprocess
from pathlib import Path

import pytest

from helpers import command_line, json_line, json_lines, listed, picture, pivotdb


def exported(database):
    return subprocess.run(command_line("export", database, "-"), capture_output=True,
                          check=True).stdout


def change_stored(database, old, new):
    content = Path(database).read_bytes()
    assert old in content
    Path(database).write_bytes(content.replace(old, new))


def test_calibrate_prints_the_scales_that_it_stores(own_db):
    before = json_line("info", own_db)
    lines = json_lines("calibrate", own_db)
    after = json_line("info", own_db)
    assert after["fingerprint"] != before["fingerprint"]
    assert [(line["descriptor"], [line["mean"]], [line["scale"]]) for line in lines] == [
        (one["name"], one["means"], one["scales"]) for one in after["descriptors"]]
    assert pivotdb("calibrate", own_db).stdout.split()[:4] == ["descriptor", "mean", "scale", "csd"]


def test_a_shard_takes_the_scales_of_another(own_db):
    pivotdb("calibrate", own_db)
    pivotdb("create", "shard.db")
    assert "too few" in pivotdb("calibrate", "shard.db", status=1).stderr
    pivotdb("calibrate", "shard.db", "--from", own_db)
    assert json_line("info", "shard.db")["fingerprint"] == json_line("info", own_db)["fingerprint"]


def test_reindex_changes_only_the_settings_given(sample):
    mugs = sample / "photos/mug"
    pivotdb("create", "a.db", "--frame", "none", "--pivots", 2)
    pivotdb("create", "b.db", "--frame", "none", "--pivots", 2, "--select", "kmeans",
            "--descriptors", "ehd,gradient")
    for database in "a.db", "b.db":
        pivotdb("add", database, mugs)
    assert json_line("reindex", "a.db", "--select", "kmeans") == {"reindexed": 3, "dropped": []}
    assert "frame none" in pivotdb("reindex", "a.db", "--descriptors", "ehd,gradient").stdout
    assert exported("a.db") == exported("b.db")
    assert "no descriptor 'x'" in pivotdb("reindex", "a.db", "--descriptors", "x", status=2).stderr


def test_reindex_says_when_it_needs_sources():
    pivotdb("create", "a.db", "--no-sources")
    pivotdb("add", "a.db", picture("cup.png"))
    assert "sources" in pivotdb("reindex", "a.db", "--descriptors", "gradient", status=1).stderr


def test_check_counts_a_sound_database(sample_db):
    info, found = json_line("info", sample_db), json_line("check", sample_db)
    assert found["ok"] and all(found[key] == info[key] for key in ("objects", "views", "sources"))
    assert pivotdb("check", sample_db).stdout.startswith("No damage in 48 objects")
    assert "no such database" in pivotdb("check", "absent.db", status=1).stderr


def test_a_damaged_object_is_named_and_dropped_on_request():
    pivotdb("add", "a.db", picture("keep.png"))
    pivotdb("add", "a.db", picture("lose.png"), "--name", "lose\x1b[2J", "--label", "fragile")
    change_stored("a.db", b"fragile", b"fragilE")
    problem, summary = json_lines("check", "a.db", status=1)
    assert problem == {"name": "lose\x1b[2J", "problem": "its record is damaged"}
    assert not summary["ok"] and summary["problems"] == 1
    assert "\x1b" not in pivotdb("check", "a.db", status=1).stdout
    assert "damaged" in pivotdb("backup", "a.db", "b.db", status=1).stderr
    assert "--drop-damaged" in pivotdb("reindex", "a.db", status=1).stderr
    assert json_line("reindex", "a.db", "--drop-damaged")["dropped"] == ["lose\x1b[2J"]
    pivotdb("check", "a.db")
    assert list(listed("a.db")) == ["keep.png"]


def test_a_backup_is_whole_private_and_overwrites_nothing(own_db):
    os.chmod(own_db, 0o600)
    pivotdb("backup", own_db, "copy.db")
    assert exported("copy.db") == exported(own_db)
    assert os.stat("copy.db").st_mode & 0o777 == 0o600
    Path("precious").write_text("text")
    for command in "backup", "export":
        assert "exists" in pivotdb(command, own_db, "precious", status=1).stderr
    assert "exists" in pivotdb("import", "precious", "-", stdin=exported(own_db), status=1).stderr
    assert Path("precious").read_text() == "text"


def test_compact_gives_space_back_also_in_the_shell(own_db):
    pivotdb("remove", own_db, *list(listed(own_db))[1:])
    content = exported(own_db)
    sizes = json_line("compact", own_db)
    assert sizes["bytes_after"] == os.path.getsize(own_db) < sizes["bytes_before"] / 10
    assert exported(own_db) == content
    session = pivotdb("shell", own_db, stdin="list\ncompact\ncheck\n")
    assert "No damage in 1 object" in session.stdout


def test_compact_keeps_an_access_list(own_db):
    owner, user, group, mask, others, anyone = 1, 2, 4, 16, 32, 0xFFFFFFFF
    entries = [(owner, 6, anyone), (user, 6, 1234), (group, 0, anyone), (mask, 6, anyone),
               (others, 0, anyone)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(own_db, "system.posix_acl_access", access)
    except OSError:
        pytest.skip("the file system has no access lists")
    pivotdb("compact", own_db)
    assert os.getxattr(own_db, "system.posix_acl_access") == access


def test_an_idle_shell_holds_no_snapshot_but_keeps_compact_out(own_db):
    with subprocess.Popen(command_line("shell", own_db), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, bufsize=0) as shell:
        shell.stdin.write(b"info --json\n")
        assert b"objects" in shell.stdout.readline()
        assert "another process" in pivotdb("compact", own_db, status=1).stderr
        sizes = []
        for _ in range(8):
            pivotdb("reindex", own_db)
            sizes.append(os.path.getsize(own_db))
        assert sizes[-1] - sizes[3] < (sizes[1] - sizes[0]) / 2


def test_export_and_import_by_file_and_by_pipe(sample_db, sample):
    assert json_line("export", sample_db, "all.export") == {"exported": "all.export"}
    assert json_line("import", "a.db", "all.export") == {"imported": 48}
    content = Path("all.export").read_bytes()
    pivotdb("import", "b.db", "-", stdin=exported("a.db"))
    assert exported("b.db") == content
    query = sample / "queries/mug.jpg"
    assert (json_line("query", "b.db", query)["results"]
            == json_line("query", sample_db, query)["results"])
    assert "cut short" in pivotdb("import", "c.db", "-", stdin=content[:-1], status=1).stderr
    assert not list(Path().glob("c.db*"))


def test_a_limit_on_file_size_is_an_error_and_not_a_signal(own_db):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    content = exported(own_db)
    for words in ["reindex"], ["compact"], ["backup", "copy"], ["export", "copy"]:
        done = pivotdb(words[0], own_db, *words[1:], status=1, preexec_fn=limit)
        assert "File too large" in done.stderr
    assert sorted(os.listdir()) == ["own.db", "own.db-lock"]
    assert exported(own_db) == content
