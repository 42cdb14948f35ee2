"""`identify` and `query --each`: an answer for each file, in order, and `eval --identify`."""
import base64
import csv
import io
import os
import re

import pytest
from PIL import Image, ImageChops, ImageStat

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
    paths = [scene("./z.png", "plain"), "typo.png", scene("a.jpg", "=cmd()"),
             str(box_mesh("b.off")), str(new_file("bad.png", "?")),
             scene("stranger.png", "stranger"), "./z.png"]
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


def test_the_demos_cluttered_photos(sample):
    pivotdb("add", "db", sample / "catalogue")
    assert [line["match"] for line in json_lines("identify", "db", sample / "snapshots")] == [
        "cocoa", None]
    assert "`identify`" in pivotdb("query", "db", sample / "snapshots/table-1.jpg").stderr
    assert pivotdb("query", "db", sample / "queries/mug.jpg").stderr == ""


def from_kitty(text):
    data = b"".join(map(base64.b64decode, re.findall(r"\033_G[^;]*;(.*?)\033\\", text)))
    return Image.frombytes("RGB", (96, 96), data)


def from_iterm(text):
    data = re.search(r"\033]1337;File=.*?:(.*)\a", text)[1]
    return Image.open(io.BytesIO(base64.b64decode(data)))


def from_sixel(text):
    side, body = re.search(r'\033P0;1q"1;1;(\d+);\d+(.*)\033\\', text).groups()
    palette = {number: tuple(int(part) * 255 // 100 for part in parts)
               for number, *parts in re.findall(r"#(\d+);2;(\d+);(\d+);(\d+)", body)}
    image = Image.new("RGB", (int(side), int(side)))
    for band, layers in enumerate(body.split("-")):
        for number, columns in re.findall(r"#(\d+)([?-~]+)\$", layers):
            for x, column in enumerate(columns):
                for y in (y for y in range(6) if ord(column) - 63 >> y & 1):
                    image.putpixel((x, 6 * band + y), palette[number])
    return image


@pytest.mark.parametrize("command, protocol, decode", [
    ("query", "kitty", from_kitty), ("identify", "iterm", from_iterm),
    ("query", "sixel", from_sixel)])
def test_pictures_beside_results(shop, command, protocol, decode):
    words = command, shop, shop.parent / "plain/front.png", "-k", 1
    shown = decode(pivotdb(*words, "--pictures", protocol).stdout)
    small = [image.resize((4, 4), Image.BOX) for image in (shown, poster("plain"))]
    assert max(ImageStat.Stat(ImageChops.difference(*small)).mean) < 6
    assert "\033" not in pivotdb(*words, env={**os.environ, "TERM": "xterm-kitty"}).stdout
