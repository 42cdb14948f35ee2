"""The shell, from a pipe and on a terminal; the progress bar; and Ctrl-C."""
import fcntl
import json
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time

import pytest

from helpers import command_line, json_line, listed, picture, pictures, pivotdb

PROMPT = "pivotdb> "


class Terminal:
    """The command on a pseudo-terminal of its own."""

    def __init__(self, *arguments):
        self.fd, other = pty.openpty()
        termios.tcsetwinsize(other, (40, 200))
        self.unread = b""
        self.process = subprocess.Popen(
            command_line(*arguments), stdin=other, stdout=other, stderr=other,
            env={**os.environ, "TERM": "xterm", "LC_ALL": "C"}, start_new_session=True,
            preexec_fn=self.take_control)
        os.close(other)

    @staticmethod
    def take_control():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def expect(self, pattern):
        """The output up to the end of the pattern."""
        while not (found := re.search(pattern.encode(), self.unread)):
            assert select.select([self.fd], [], [], 60)[0], self.unread
            self.unread += os.read(self.fd, 65536)
        text, self.unread = self.unread[:found.end()], self.unread[found.end():]
        return text.decode()

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def waits_for_a_key(self):
        """libedit notices Ctrl-C only inside its read, so the process must be asleep there."""
        with open(f"/proc/{self.process.pid}/stat") as facts:
            asleep = facts.read().rpartition(")")[2].split()[0] == "S"
        return asleep and not termios.tcgetattr(self.fd)[3] & termios.ICANON

    def answer(self, keys):
        """Types once the editor reads single keys, and returns the output up to the next prompt."""
        while not self.waits_for_a_key():
            assert self.process.poll() is None
            time.sleep(0.005)
        self.type(keys)
        return self.expect(r"\n(\r\x1b\[K)?" + PROMPT)


def test_a_script_runs_with_quoting_as_in_sh(monkeypatch, tmp_path):
    pictures("my photos/1.png", "my photos/2.png", "a*.png", "ab.png")
    monkeypatch.setenv("HOME", str(tmp_path))
    script = ["\ufeff# a comment", "", "create --pivots 2",
              r"""add my\ photos/*.png --name 'it'\''s "a" #1' --label "\"\x" # why""",
              "add ~/ab.png --label ''", "add 'a*.png'", "list", "exit", "remove ab.png"]
    lines = pivotdb("shell", "db", "--json", stdin="\r\n".join(script)).stdout.splitlines()
    assert [(row["name"], row["label"], row["views"]) for row in map(json.loads, lines[4:])] == [
        ("a*.png", None, 1), ("ab.png", None, 1), ('it\'s "a" #1', '"\\x', 2)]
    assert len(listed("db")) == 3


def test_a_script_whose_lines_end_with_cr_alone_is_refused():
    assert "CR alone" in pivotdb("shell", "db", stdin="# set up\rcreate\r", status=2).stderr


@pytest.mark.parametrize("line, status, cause", [
    ("show nobody", 1, "nobody"), ("create", 1, "exists"), ("lsit", 2, "unknown command"),
    ("show 'mug", 2, "never closed"), ("shell", 2, "already")])
def test_a_failed_line_sets_the_status_and_the_rest_runs(own_db, line, status, cause):
    done = pivotdb("shell", own_db, stdin=f"{line}\ninfo --json", status=status)
    assert cause in done.stderr and json.loads(done.stdout)["objects"] == 48


def test_options_do_not_carry_over_to_the_next_line(sample_db):
    script = "query --object mug/mug-1 -k 1 --tag none\nquery --object mug/mug-1\n"
    lines = pivotdb("shell", sample_db, "--json", stdin=script).stdout.splitlines()
    assert [len(json.loads(line)["results"]) for line in lines] == [0, 10]


def test_completion_of_commands_options_choices_names_and_files():
    picture("café photos/front view.png")
    pivotdb("add", "db", picture("a.png"), "--name", "blue mug")
    with Terminal("shell", "db") as shell:
        shell.expect(PROMPT)
        assert "Added 1 object" in shell.answer("ad\tca\tf\t--na\t'blue cup'\n")
        assert "Measure: directed" in shell.answer("q\t--obj\tb\tm\t--mea\td\t\n")
        assert "front view.png" in shell.answer("sho\t'blue c\t\n")
        assert re.search("blue cup +blue mug", shell.answer("remove b\t\t"))


def test_editing_history_and_ctrl_c_at_the_prompt(own_db):
    with Terminal("shell", own_db) as shell:
        shell.expect(PROMPT)
        assert "fingerprint" in shell.answer("nfx\x7fo\x01i\n")
        shell.type("remove mug/mug-1")
        shell.expect("mug-1")
        shell.answer("\x03")
        shell.answer("\n")
        shell.type("\x04")
        assert shell.process.wait(60) == 0
    with Terminal("shell", own_db) as shell:
        shell.expect(PROMPT)
        assert "48 (24 photo" in shell.answer("\x1b[A\n")


def test_an_idle_shell_holds_no_snapshot_and_sees_changes():
    def churn():
        script = "".join(f"add {number % 2}.png --name a --replace\n" for number in range(40))
        pivotdb("shell", "db", stdin=script)
        return json_line("info", "db")["file_bytes"]

    pictures("0.png", "1.png")
    settled = churn()
    with Terminal("shell", "db") as shell:
        shell.expect(PROMPT)
        for line in "list\n", "query 0.png\n", "show nobody\n", "show a\t\n":
            shell.answer(line)
        assert churn() < 1.5 * settled
        pivotdb("add", "db", "0.png", "--name", "newcomer")
        assert "newcomer" in shell.answer("list\n")


def test_the_shell_follows_a_database_that_is_replaced(own_db):
    pivotdb("add", "other.db", picture("newcomer.png"))
    with Terminal("shell", own_db) as shell:
        shell.expect(PROMPT)
        os.replace("other.db", own_db)
        assert "newcomer.png" in shell.answer("list\n")


def test_progress_shows_and_ctrl_c_keeps_what_was_committed():
    source = picture("large.png", side=1024)
    os.mkdir("in")
    for number in range(3000):
        os.link(source, f"in/{number}.png")
    with Terminal("add", "db", "in", "--each", "--threads", 1) as adding:
        adding.expect(r"Adding \[[#.]{20}\] +\d+% +\d+ files +[\d.]+/s +\d+:\d\d left")
        adding.type("\x03")
        summary = adding.expect("again to finish")
        assert adding.process.wait(60) == 1
    stored = list(listed("db"))
    assert f"Added {len(stored):,} object" in summary and 0 < len(stored) < 3000
    again = pivotdb("add", "db", *(f"in/{name}" for name in stored), "in/2999.png", "--json",
                    "--each")
    assert json.loads(again.stdout)["unchanged"] == len(stored) and again.stderr == ""
