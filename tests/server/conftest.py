"""A small collection, and servers of it. serving.py has the plain functions."""
import random
import shutil
import subprocess

import pytest
from PIL import Image, ImageDraw

from serving import Server
from helpers import BUILD, pivotdb
import tiny_model


def poster(seed):
    """A picture with enough texture to be identified."""
    chance = random.Random(seed)
    image = Image.new("RGB", (240, 240), "white")
    for _ in range(160):
        x, y = chance.randrange(240), chance.randrange(240)
        ImageDraw.Draw(image).polygon(
            [(x + chance.randint(-24, 24), y + chance.randint(-24, 24)) for _ in range(4)],
            tuple(chance.randrange(256) for _ in range(3)))
    return image


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """8 photographed objects and 8 meshes, as in tests/cli; posters/0.jpg to 2.jpg; scene.jpg, with
    poster 0 on its left and an unknown one on its right; and unknown.jpg, that one alone."""
    folder = tmp_path_factory.mktemp("sample")
    subprocess.run([BUILD / "tests/sample/make-sample", folder, "1", "6"], check=True)
    (folder / "posters").mkdir()
    for seed in range(3):
        poster(seed).save(folder / f"posters/{seed}.jpg")
    scene = Image.new("RGB", (600, 400), "gray")
    scene.paste(poster(0), (30, 80))
    scene.paste(poster(9), (330, 80))
    scene.save(folder / "scene.jpg")
    poster(9).save(folder / "unknown.jpg")
    return folder


@pytest.fixture(scope="session")
def sample_db(sample):
    path = sample / "sample.db"
    for kind in "photos", "meshes":
        pivotdb("add", path, sample / kind, "--labels", sample / f"{kind}.csv")
    pivotdb("add", path, sample / "posters", "--each", "--tag", "paper",
            "--meta", '{"price": 12.50, "article": 12345678901234567890123}')
    return path


@pytest.fixture(scope="session")
def server(sample_db):
    """Read-only."""
    with Server(sample_db) as running:
        yield running


@pytest.fixture
def writable(sample_db, tmp_path):
    """With --write, on a copy of sample_db."""
    with Server(shutil.copy(sample_db, tmp_path / "own.db"), "--write") as running:
        yield running


@pytest.fixture(scope="session")
def model_server(sample):
    """Of the posters, with a tiny model."""
    if not list(BUILD.glob("*model*.so")):
        pytest.skip("the model's plug-in is not built")
    pivotdb("add", sample / "model.db", sample / "posters", "--each",
            "--model", tiny_model.write(sample / "model"))
    with Server(sample / "model.db") as running:
        yield running
