"""Identifying pictures. The command is the oracle."""
import os
from pathlib import Path

import pytest
from PIL import Image

import pivotdb
from covers import cover, on_a_table


@pytest.fixture
def shelf():
    os.mkdir("asked")
    for number in range(3):
        on_a_table(cover(number), number).save(f"asked/{number}.png")
    with pivotdb.open("shelf.db") as db:
        db.add_many((f"cover {number}", cover(number), {"metadata": {"year": 1990 + number}})
                    for number in range(1, 7))
        yield db


def test_a_picture_is_named_and_located_or_is_not_there(shelf, command):
    answer = shelf.identify("asked/1.png")
    (expected,) = command("identify", shelf.path, "asked/1.png")
    assert [(one.name, pytest.approx(one.confidence)) for one in answer.candidates] == [
        (one["name"], one["confidence"]) for one in expected["results"]]
    assert answer.match is answer.candidates[0] and answer.path == "asked/1.png"
    assert (answer.match.name, answer.match.metadata) == ("cover 1", {"year": 1991})
    assert answer.match.outline[0] == pytest.approx((0.25, 0.25), abs=0.03)
    assert shelf.identify(Image.open("asked/1.png")).candidates == answer.candidates
    assert shelf.identify("asked/0.png").match is None
    assert shelf.identify("asked/1.png", where="year > 1991").match is None
    assert len(shelf.identify("asked/1.png", k=1).candidates) == 1


def test_many_pictures_are_answered_each_by_itself_or_together(shelf):
    Path("asked/10.png").write_bytes(b"\x89PNG")
    paths = [f"asked/{number}.png" for number in (0, 1, 2, 10)]
    answers = shelf.identify([paths[3], None, *paths[:3] * 7])
    assert answers[2:] == [shelf.identify(path) for path in paths[:3]] * 7
    assert [type(answer.error) for answer in answers[:2]] == [pivotdb.BadInputError, TypeError]
    with shelf.read() as snapshot:
        assert [(answer.path, answer.match and answer.match.name, bool(answer.error))
                for answer in snapshot.identify("asked")] == [
            (paths[0], None, False), (paths[1], "cover 1", False), (paths[2], "cover 2", False),
            (paths[3], None, True)]
    together = shelf.identify([paths[0], paths[2]], together=True)
    assert (together.match.name, together.match.query_view) == ("cover 2", 1)
    with pytest.raises(pivotdb.BadInputError):
        shelf.identify(paths[3])


def test_evaluate_identify(shelf):
    scores = shelf.evaluate_identify({f"cover {number}": f"asked/{number}.png"
                                      for number in range(3)})
    assert scores.overall == pivotdb.IdentifyScores(stored=2, top_1=2, top_5=2, named=2, misnamed=0,
                                                    absent=3, absent_named=0)
    assert scores.by_class["cover 0"][::5] == (0, 1)
