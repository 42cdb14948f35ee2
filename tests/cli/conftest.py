"""Fixtures for tests of the command. helpers.py has the plain functions."""
import shutil
import subprocess

import pytest

from helpers import BUILD, pivotdb


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, so it can use short relative paths."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PIVOTDB_HISTORY", str(tmp_path / ".history"))


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """8 categories of 3 objects, not to be changed: photos/mug/mug-1/ with 6 views each,
    meshes/mug/mug-1.off, queries/mug.jpg and mug.stl, photos.csv and meshes.csv."""
    folder = tmp_path_factory.mktemp("sample")
    subprocess.run([BUILD / "tests/sample/make-sample", folder, "3", "6"], check=True)
    return folder


@pytest.fixture(scope="session")
def sample_db(sample, tmp_path_factory):
    """The sample's photos and meshes with their labels, not to be changed."""
    path = tmp_path_factory.mktemp("database") / "sample.db"
    for kind in "photos", "meshes":
        pivotdb("add", path, sample / kind, "--labels", sample / f"{kind}.csv")
    return path


@pytest.fixture
def own_db(sample_db, tmp_path):
    """A copy of sample_db that the test may change."""
    return shutil.copy(sample_db, tmp_path / "own.db")
