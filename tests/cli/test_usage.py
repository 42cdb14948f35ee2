"""What all commands share: help, options and exit statuses."""
import re
import subprocess

import pytest

from helpers import ROOT, command_line, json_line, listed, new_file, picture, pivotdb

COMMANDS = re.findall(r"^  ([a-z]+)  ", pivotdb("--help").stdout, re.M)


def test_the_overview_lists_the_commands():
    assert {"create", "add", "query", "list", "show", "remove", "info", "describe",
            "shell"} <= set(COMMANDS)
    assert pivotdb(status=2).stderr == pivotdb("help").stdout
    assert re.match(r"pivotdb \d+\.\d+\.\d+", pivotdb("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_a_terminal_and_names_the_common_options(command):
    text = pivotdb(command, "--help").stdout
    assert text.startswith(f"Usage: pivotdb {command} ")
    assert all(option in text for option in ("--json", "--threads N", "--help"))
    assert max(map(len, text.split("\nExample:")[0].splitlines())) < 80


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_manual(command):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    options = re.findall(r"^  (--?[a-z-]+)", pivotdb(command, "--help").stdout, re.M)
    assert [name for name in options if not re.search(f"{name}(?![a-z-])", manual)] == []


@pytest.mark.parametrize("line, cause", [
    ("frobnicate", "unknown command"),
    ("list", "needs a database"),
    ("list db extra", "does not take 'extra'"),
    ("list db --jsn", "unknown option '--jsn'"),
    ("list db --json=1", "takes no value"),
    ("list db --threads", "needs a value"),
    ("list db --threads -1", "whole number"),
    ("show db", "needs NAME"),
    ("create db --frame square", "object|none"),
    ("create db --pivots 0", "from 1 to 64"),
    ("create db --descriptors sift", "sift"),
    ("add db a.png --name a --each", "--name and --each"),
    ("add db a.png --replace --append", "--replace and --append"),
    ("add db a.png --label a --labels b", "--label and --labels"),
    ("add db a.png --group (", "parenthesis"),
    ("add db a.png --group obj", "captures nothing"),
    ("add db a.png --meta {", "not JSON"),
    ("query db", "either"),
    ("query db a.png --object a", "either"),
    ("query db a.png -k 0", "whole number"),
    ("query db a.png -k 99999999999999999999", "whole number"),
    ("query db a.png --radius -1", "not negative"),
    ("query db a.png --radius nan", "not negative"),
    ("query db a.png --radius 1,5", "1.5"),
    ("query db a.png --adaptive-power 2", "purity-star"),
])
def test_wrong_usage_has_status_2_and_creates_nothing(line, cause, tmp_path):
    picture("a.png")
    done = pivotdb(*line.split(), status=2)
    assert cause in done.stderr and done.stdout == ""
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


def test_options_may_stand_anywhere_and_two_dashes_end_them():
    picture("-odd.png")
    pivotdb("add", "--name=-a", "db", "--threads", "1", "--", "-odd.png")
    assert listed("db") == {"-a": 1}
    assert len(json_line("query", "-k1", "db", "./-odd.png")["results"]) == 1


@pytest.mark.parametrize("line", ["list", "info", "show x", "remove x", "query --object x"])
def test_only_add_and_create_make_a_database(line, tmp_path):
    command, *rest = line.split()
    assert "no such database" in pivotdb(command, "db", *rest, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_database_is_left_alone():
    notes = new_file("notes.txt", "precious\n" * 2000)
    for line in ["add", notes, picture("a.png")], ["create", notes], ["shell", notes]:
        assert "notes.txt" in pivotdb(*line, status=1).stderr
    assert notes.read_text() == "precious\n" * 2000


def test_output_that_cannot_be_written_is_a_failure(sample_db):
    with open("/dev/full", "w") as full:
        done = subprocess.run(command_line("list", sample_db), stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"No space left" in done.stderr
