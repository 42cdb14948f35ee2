"""`identify` and `query --each`: an answer for each file, in order, and `eval --identify`."""
import csv
import os

import pytest

from helpers import box_mesh, json_line, json_lines, new_file, pivotdb, poster, scene

NAMES = ["=cmd()", "it's", "plain"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    for price, name in enumerate(NAMES):
        poster(name).save(new_file(folder / name / "front.png"))
        pivotdb("add", folder / "db", folder / name, "--label", f"kind {price}", "--meta",
                f'{{"price": {price}}}')
    return folder / "db"


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_photo_gets_its_line_in_order_and_a_bad_file_shifts_none(shop):
    paths = [scene("./z.png", "plain"), "typo.png", scene("a.jpg", "=cmd()"), str(box_mesh("b.off")),
             str(new_file("bad.png", "?")), scene("stranger.png", "stranger"), "./z.png"]
    lines = json_lines("identify", shop, *paths, "--csv", "a.csv", status=1)
    assert [line["path"] for line in lines] == paths
    assert [line.get("match", "error") for line in lines] == [
        "plain", "error", "=cmd()", "error", "error", None, "plain"]
    assert set(lines[1]) == {"path", "error"} and "No such file" in lines[1]["error"]
    best = lines[0]["results"][0]
    assert best["confidence"] > 0.9 and best["metadata"] == {"price": 2}
    assert sum(best["outline"], []) == pytest.approx([.4, .9, .4, .4, .9, .4, .9, .9], abs=0.02)
    rows = rows_of("a.csv")
    assert [row["match"] for row in rows] == ["plain", "", "'=cmd()", "", "", "", "plain"]
    assert [bool(row["error"]) for row in rows] == ["error" in line for line in lines]


def test_not_in_the_database_is_an_answer(shop):
    photo = scene("photo.png", "plain")
    assert pivotdb("identify", shop, photo).stdout.startswith("photo.png: plain (")
    done = pivotdb("shell", shop, stdin="identify photo.png --where 'price < 2'\n")
    assert done.stdout.startswith("photo.png: not in the database")
    assert len(json_line("identify", shop, photo, "-k", 1)["results"]) == 1


def test_photos_taken_together_give_one_answer(shop):
    paths = [scene("in/1.png", "stranger"), scene("in/2.png", "it's")]
    assert [line["path"] for line in json_lines("identify", shop, "in")] == paths
    line = json_line("identify", shop, "in", "--together")
    assert (line["paths"], line["match"], line["results"][0]["query_view"]) == (paths, "it's", 1)


def test_eval_scores_identify_with_objects_left_out(shop):
    scene("in/it's/1.png", "it's"), scene("in/kind 2/1.png", "plain")
    scene("in/=cmd()/mislaid.png", "plain"), scene("in/stranger/1.png", "stranger")
    line = json_line("eval", shop, "in", "--identify", "--csv", "e.csv")
    assert [line[key] for key in ("queries", "top_1", "named", "misnamed", "absent", "absent_named")
            ] == pytest.approx([3, 2 / 3, 2 / 3, 1 / 3, 4, 1 / 4])
    assert float(rows_of("e.csv")[0]["top_1"]) == pytest.approx(2 / 3, abs=1e-5)
    assert "66.7" in pivotdb("eval", shop, "in", "--identify", "--classes").stdout
    assert "--rerank" in pivotdb("eval", shop, "in", "--identify", "--rerank", status=2).stderr


def test_query_each_answers_as_single_queries_do(sample, sample_db):
    paths = [str(sample / "queries" / name) for name in ("mug.stl", "typo.png", "mug.jpg")]
    lines = json_lines("query", sample_db, *paths, "--each", "-k", 2, "--csv", "q.csv", status=1)
    assert [line["path"] for line in lines] == paths and "error" in lines[1]
    for line in lines[::2]:
        assert line["results"] == json_line("query", sample_db, line["path"], "-k", 2)["results"]
    rows = rows_of("q.csv")
    assert [(os.path.basename(row["query"]), row["rank"]) for row in rows] == [
        ("mug.stl", "1"), ("mug.stl", "2"), ("typo.png", ""), ("mug.jpg", "1"), ("mug.jpg", "2")]
    assert float(rows[0]["length"]) == pytest.approx(lines[0]["results"][0]["dimensions"][0], 1e-5)
