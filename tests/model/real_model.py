"""SigLIP 2 itself, fetched from the hub unless it is in the cache: `make check-real-model`.

real_model.json has the vectors that `transformers` gives in float32, as float16 in base64."""
import base64
import json
from pathlib import Path

import numpy as np
import pytest

import pivotdb

RECORDED = json.loads(Path(__file__).with_suffix(".json").read_text())


def drawing():
    """A red disc on rolling green and blue."""
    y, x = np.mgrid[:224, :224]
    picture = np.dstack([x // 3, 90 + (x * y) % 97, 255 - y]).astype(np.uint8)
    picture[(x - 120) ** 2 + (y - 100) ** 2 < 60 ** 2] = (220, 30, 30)
    return picture


@pytest.fixture
def db():
    try:
        pivotdb.fetch_model("siglip2")
    except (pivotdb.NotFoundError, OSError) as error:
        pytest.skip(f"COULD NOT GET THE REAL MODEL: {error}")
    with pivotdb.open("real.db", model="siglip2") as database:
        yield database


def cosine(description, recorded):
    wanted = np.frombuffer(base64.b64decode(recorded), np.float16).astype(float)
    return description.vectors("model")[0] @ wanted / np.linalg.norm(wanted)


def test_vectors_are_those_of_transformers(db):
    assert cosine(db.describe(drawing()), RECORDED["drawing"]) >= 0.998
    for text, recorded in RECORDED["texts"].items():
        assert cosine(db.describe_text(text), recorded) >= 0.999


def test_words_and_a_photo_find_a_mesh(db, sample):
    for kind in "mug", "table", "bottle":
        db.add(kind, sample / f"meshes/{kind}/{kind}-1.off")
    for words, kind in ("Mug", "mug"), ("ein Tisch", "table"), ("бутылка", "bottle"):
        assert db.search(text=words)[0].name == kind
        assert db.search(sample / f"queries/{kind}.jpg", kind="mesh")[0].name == kind
