"""Fixtures for tests of the model, which go through the Python package."""
import os
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "support"))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """8 categories of 2 objects, as photos with 6 views and as meshes."""
    folder = tmp_path_factory.mktemp("sample")
    program = Path(os.environ["PIVOTDB_BUILD"]) / "tests/sample/make-sample"
    subprocess.run([program, folder, "2", "6"], check=True)
    return folder


@pytest.fixture
def photo(sample):
    return sample / "queries/mug.jpg"
