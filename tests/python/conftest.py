"""Fixtures for tests of the Python package. The command is their oracle."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import pivotdb

BUILD = Path(os.environ["PIVOTDB_BUILD"])


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """8 categories of 2 objects, as photos and as meshes, and sample.db with all of them."""
    folder = tmp_path_factory.mktemp("sample")
    subprocess.run([BUILD / "tests/sample/make-sample", folder, "2", "6"], check=True)
    for kind in "photos", "meshes":
        subprocess.run([BUILD / "pivotdb", "add", folder / "sample.db", folder / kind, "--labels",
                        folder / f"{kind}.csv"], check=True, capture_output=True)
    return folder


@pytest.fixture
def photo(sample):
    return sample / "queries/mug.jpg"


@pytest.fixture
def views(sample):
    return sorted((sample / "photos/mug/mug-1").iterdir())


@pytest.fixture
def db(sample):
    with pivotdb.open(shutil.copy(sample / "sample.db", "own.db")) as database:
        yield database


@pytest.fixture
def empty():
    with pivotdb.open("empty.db") as database:
        yield database


@pytest.fixture
def command():
    """Runs the command with --json, and returns its lines."""
    def run(*words):
        done = subprocess.run([BUILD / "pivotdb", *map(str, words), "--json"], check=True,
                              stdout=subprocess.PIPE)
        return [json.loads(line) for line in done.stdout.splitlines()]
    return run
