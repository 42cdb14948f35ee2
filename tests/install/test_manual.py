"""The manual page and the completion agree with --help."""
import re
import shutil
from pathlib import Path

import pytest

from installing import BUILD, run

PROGRAM = BUILD / "pivotdb"


@pytest.fixture(scope="module")
def helps():
    names = re.findall(r"^  (\w+)  ", run(PROGRAM, "--help"), re.M)
    assert "query" in names
    return {name: run(PROGRAM, name, "--help") for name in names}


def complete(*words):
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
              'compopt() { [[ $2 != default ]] || echo FILES; };'
              '_pivotdb; for word in "${COMPREPLY[@]}"; do echo "$word"; done')
    return set(run("bash", "-c", script, BUILD / "packaging/pivotdb.bash", PROGRAM,
                   *words).splitlines())


def test_the_manual_page_says_all_that_help_does(helps):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=2000n",
               BUILD / "packaging/pivotdb.1")
    assert "warning" not in page
    page = " ".join(page.split())
    for text in helps.values():
        for line in text.replace("Usage:", "").replace("Common options:", "").splitlines():
            assert " ".join(line.split()) in page


def test_every_command_and_option_completes(helps):
    assert complete("help", "") == set(helps) < complete("")
    for name, text in helps.items():
        assert complete(name, "-") == set(re.findall(r"^  (--?[a-z][-\w]*)", text, re.M))


@pytest.mark.parametrize("words, expected", [
    (["qu"], {"query"}),
    (["query", ""], {"FILES"}),
    (["query", "a.db", ""], {"FILES"}),
    (["query", "a.db", "--meas"], {"--measure"}),
    (["query", "a.db", "--measure", "h"], {"hausdorff"}),
    (["query", "a.db", "--by", "="], {"object", "view"}),
    (["query", "a.db", "--by", "=", "v"], {"view"}),
    (["query", "a.db", "-k", ""], set()),
    (["add", "a.db", "--labels", ""], {"FILES"}),
    (["show", "--threads", "2", ""], {"FILES"}),
    (["show", "absent.db", ""], set()),
    (["unknown", "-"], set()),
])
def test_values_complete(words, expected):
    assert complete(*words) == expected


def test_names_complete_as_text(sample):
    names = {"mug one", "mug $(touch ran)", "mug *", "lamp"}
    for name in names:
        run(PROGRAM, "add", "my things.db", sample / "mug.png", "--name", name)
    assert complete("show", r"my\ things.db", "") == names
    assert complete("query", "'my things.db'", "--object", r"mug\ ") == names - {"lamp"}
    assert complete("remove", "--json", '"my things.db"', "lamp", "'mug o") == {"mug one"}
    shutil.copy("my things.db", "$(touch ran).db")
    assert complete("show", "$(touch ran).db", "l") == {"lamp"}
    assert not Path("ran").exists()
