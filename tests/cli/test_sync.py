"""`sync` makes a database match a folder, as a fresh `add` would, and keeps what users gave it."""
import ctypes
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from helpers import (box_mesh, command_line, json_line, json_lines, listed, new_file, picture,
                     pictures, pivotdb)

IN_OPEN = 0x20
QUICK = ["--descriptors", "cld"]


def steps(*arguments, **options):
    line = json_line("sync", "db", *arguments, **options)
    return {step["name"]: step.get("from", step["action"]) for step in line["steps"]}


def contents(database):
    """Each object's source and views, and its distances to all, which show its content."""
    names = list(listed(database))
    script = "".join(f"show '{name}'\nquery --object '{name}' -k 99 --brief\n" for name in names)
    lines = json_lines("shell", database, stdin=script)
    return {shown["name"]: (shown["source"], sorted(shown["view_names"]),
                            {one["name"]: one["distance"] for one in near["results"]})
            for shown, near in zip(lines[::2], lines[1::2])}


def files_opened(action, paths):
    """Whether the action opens any of these files, by inotify."""
    libc = ctypes.CDLL(None)
    events = libc.inotify_init1(os.O_NONBLOCK)
    assert all(libc.inotify_add_watch(events, os.fsencode(path), IN_OPEN) > 0 for path in paths)
    action()
    with open(events, "rb", buffering=0) as stream:
        return bool(stream.read(4096))


def test_new_changed_moved_and_deleted():
    pictures("in/a/1.png", "in/b/1.png", "in/c/1.png", "in/d/1.png", "in/e/1.png")
    box_mesh("in/box.off")
    pivotdb("add", "db", "in", "--label", "old", "--tag", "t", "--meta", "[1]")
    pictures("in/new/1.png", "in/a/2.png")
    os.renames("in/b", "in/deep/b2"), os.rename("in/box.off", "in/deep/crate.off")
    os.rename("in/e/1.png", "in/e/front.png")
    shutil.rmtree("in/c")
    plan = {"new": "added", "a": "changed", "deep/b2": "b", "deep/crate.off": "box.off",
            "c": "removed"}
    before = Path("db").read_bytes()
    assert steps("in", "--dry-run") == plan and Path("db").read_bytes() == before
    assert "move     b -> deep/b2" in pivotdb("sync", "db", "in", "--dry-run").stdout
    assert steps("in") == {**plan, "e": "updated"}
    moved = json_line("show", "db", "deep/b2")
    assert [moved[key] for key in ("label", "tags", "metadata", "source")] == [
        "old", ["t"], [1], os.path.realpath("in/deep/b2")]
    assert json_line("query", "db", "in/deep/b2")["results"][0]["source"] == moved["source"]
    assert json_line("sync", "db", "./in/")["unchanged"] == 6


@pytest.mark.parametrize("seed, grouping", [(1, []), (2, ["--each"]), (3, ["--group", "^(.+)_"])])
def test_random_changes_and_kills_end_as_a_fresh_add(seed, grouping):
    chance = random.Random(seed)

    def any_path():
        return Path("in", chance.choice("abcdef"),
                    f"{chance.choice('pqrstu')}_{chance.randrange(9)}.png")

    for _ in range(20):
        picture(any_path(), chance.random())
    pivotdb("add", "db", "in", *grouping, *QUICK)
    for round_ in range(4):
        for _ in range(6):
            path, other = chance.choice(sorted(Path("in").rglob("*.png"))), any_path()
            other.parent.mkdir(exist_ok=True)
            chance.choice([
                lambda: picture(other, chance.random()), lambda: picture(path, chance.random()),
                path.unlink, lambda: path.rename(other),
                lambda: other.write_bytes(path.read_bytes()),
                lambda: path.parent.rename(f"in/{chance.random()}")])()
        with subprocess.Popen(command_line("sync", "db", "in", "--force"),
                              stdout=subprocess.DEVNULL) as doomed:
            time.sleep(0.004 * round_)
            doomed.kill()
        pivotdb("sync", "db", "in", "--force")
        pivotdb("add", f"fresh{round_}", "in", *grouping, *QUICK)
        assert contents("db") == contents(f"fresh{round_}")
    pivotdb("check", "db")


def test_attributes_follow_swaps_chains_and_edited_moves_but_not_copies():
    for name in "abcde":
        pictures(*(f"in/{name}/{view}.png" for view in range(3)))
    pivotdb("sync", "db", "in", "--labels", new_file("l.csv", "a,A\nb,B\nc,C\nd,D\ne,E\n"))
    os.rename("in/a", "in/x"), os.rename("in/b", "in/a"), os.rename("in/x", "in/b")
    os.rename("in/c", "in/c2"), picture("in/c/other.png")
    shutil.copytree("in/d", "in/d copy"), picture("in/d/0.png", "edited")
    os.rename("in/e", "in/e2"), picture("in/e2/3.png")
    pivotdb("sync", "db", "in")
    assert listed("db", "label") == {"a": "B", "b": "A", "c": None, "c2": "C", "d": "D",
                                     "d copy": None, "e2": "E"}
    assert listed("db")["e2"] == 4


def test_unchanged_files_are_not_read_and_changed_ones_are_noticed():
    first, _ = pictures("in/a/1.png", "in/b/1.png")
    files = [first, box_mesh("in/box.off"), new_file("in/notes.txt", "?")]
    time.sleep(0.05)
    pivotdb("add", "db", "in")
    assert not files_opened(lambda: steps("in"), files)
    assert not files_opened(lambda: steps("in", "--label", "x"), files)
    assert set(listed("db", "label").values()) == {"x"}
    os.utime(first)
    assert files_opened(lambda: steps("in"), [first])
    times = os.stat("in/box.off")
    box_mesh("in/box.off", z=9)
    os.utime("in/box.off", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert steps("in") == {"box.off": "changed"}


def test_objects_from_elsewhere_are_not_touched():
    pictures("in/a/1.png", "in/b/1.png", "in/c/1.png", "other/x/1.png", "more/1.png")
    pivotdb("add", "db", "in", "other")
    pivotdb("add", "db", "more", "--name", "b", "--append")
    picture("in/x/1.png")
    done = pivotdb("sync", "db", "in", status=1)
    assert "'x': its name is taken" in done.stderr and "'b': its name is taken" in done.stderr
    shutil.rmtree("in/b"), shutil.rmtree("in/x")
    assert steps("in") == {} and listed("db") == {"a": 1, "b": 2, "c": 1, "x": 1}


def test_removing_most_needs_force():
    pictures("in/a/1.png", "in/b/1.png", "in/c/1.png")
    pivotdb("sync", "db", "in")
    shutil.rmtree("in")
    assert "No such file" in pivotdb("sync", "db", "in", "--force", status=1).stderr
    os.mkdir("in")
    assert "--force" in pivotdb("sync", "db", "in", "--dry-run").stderr
    assert "3 of its 3" in pivotdb("sync", "db", "in", status=1).stderr and len(listed("db")) == 3
    assert json_line("sync", "db", "in", "--force")["removed"] == 3


def test_what_cannot_be_read_is_neither_replaced_nor_removed():
    pictures("in/a/1.png", "in/a/2.png", "in/b/1.png", "in/c/d/1.png", "in/e/1.png", "in/f/1.png")
    pivotdb("sync", "db", "in")
    for stem in "in/a/2", "in/b/1":
        os.unlink(f"{stem}.png"), new_file(f"{stem}.xyz", b"\1\2\3")
    new_file("in/e/1.png", "cut")
    os.chmod("in/c", 0)
    wrapper = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    failed = steps("in", "--force", status=1, wrapper=wrapper)
    os.chmod("in/c", 0o700)
    assert failed == dict.fromkeys(["a", "b", "c/d", "e"], "failed")
    assert listed("db") == {"a": 2, "b": 1, "c/d": 1, "e": 1, "f": 1}


def test_a_move_is_followed_even_if_the_files_cannot_be_read_now():
    pictures("in/a/1.png", "in/a/2.png", "in/b/1.png")
    pivotdb("sync", "db", "in", "--label", "x")
    os.rename("in/a", "in/moved"), new_file("in/moved/2.png", "cut")
    for _ in range(2):
        assert steps("in", status=1) == {"moved": "failed"}
    assert listed("db", "label") == {"b": "x", "moved": "x"} and listed("db")["moved"] == 2


def test_a_given_name_stays_and_the_grouping_can_change():
    pictures("in/a/1.png", "in/b/1.png")
    pivotdb("add", "db", "in", "--each")
    pivotdb("rename", "db", "a/1.png", "mug")
    picture("in/a/1.png", "edited")
    assert steps("in") == {"mug": "changed"}
    assert steps("in", "--by-folder") == {"a": "mug", "b": "b/1.png"}
    picture("in/a/2.png")
    assert steps("in") == {"a": "changed"}


@pytest.mark.parametrize("grouping", [[], ["--each"], ["--group", "^(.)"], ["--name", "all"]])
def test_an_imported_database_is_not_regrouped(grouping):
    pictures("in/a/p1.png", "in/a/p2.png", "in/b/q1.png")
    pivotdb("add", "first", "in", *grouping, *QUICK)
    pivotdb("export", "first", "export"), pivotdb("import", "db", "export")
    if len(grouping) == 2:
        assert "--group" in pivotdb("sync", "db", "in", status=2).stderr
        assert steps("in", *grouping) == {}
    assert steps("in") == {} and listed("db") == listed("first")


def test_objects_without_a_folder_are_adopted_if_name_and_content_match():
    pivotdb("add", "db", box_mesh("in/a.off"), box_mesh("in/b.off", z=5), "--label", "x")
    box_mesh("in/b.off", z=6)
    assert steps("in", status=1) == {"a.off": "adopted", "b.off": "failed"}
    os.unlink("in/b.off"), os.rename("in/a.off", "in/c.off")
    assert steps("in") == {"c.off": "a.off"}
    assert listed("db", "label") == {"b.off": "x", "c.off": "x"}


def test_a_removed_object_leaves_no_name_behind():
    pivotdb("add", "db", picture("secret-folder/secret-file.png").parent, "--name", "secret-name")
    pivotdb("remove", "db", "secret-name")
    pivotdb("compact", "db")
    assert b"secret-" not in Path("db").read_bytes()
