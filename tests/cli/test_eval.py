"""eval against scores that are computed here, from the rankings that query gives."""
import csv
import math
import shlex
import shutil
from fractions import Fraction
from pathlib import Path

import numpy
import pytest

from helpers import json_line, json_lines, listed, new_file, picture, pivotdb


def score(relevant):
    """Princeton's scores of one ranking, given as a truth value for each place."""
    total = sum(relevant)
    hits = numpy.cumsum(relevant).tolist()
    top = min(32, len(relevant))
    precision, recall = hits[top - 1] / top, hits[top - 1] / total
    gains = [1] + [1 / math.log2(rank) for rank in range(2, len(relevant) + 1)]
    curve = [max(found / rank for rank, found in enumerate(hits, 1)
                 if Fraction(found, total) >= Fraction(step, 20)) for step in range(21)]
    return {"nn": int(relevant[0]), "first_tier": sum(relevant[:total]) / total,
            "second_tier": sum(relevant[:2 * total]) / total,
            "e_measure": 2 / (1 / precision + 1 / recall) if recall else 0,
            "dcg": numpy.dot(gains, relevant) / sum(gains[:total]),
            "ap11": numpy.mean(curve[::2]), "precision": curve}


def assert_means(line, rankings):
    scores = [score(ranking) for ranking in rankings]
    assert line["queries"] == len(scores)
    for key in scores[0]:
        assert line[key] == pytest.approx(numpy.mean([one[key] for one in scores], axis=0)), key


def assert_scores(line, judged):
    """`judged` has a class and a ranking for each query."""
    judged = [(name, ranking) for name, ranking in judged if any(ranking)]
    assert_means(line, [ranking for _, ranking in judged])
    assert [one["class"] for one in line["classes"]] == sorted({name for name, _ in judged})
    for one in line["classes"]:
        assert_means(one, [ranking for name, ranking in judged if name == one["class"]])


def rankings(database, queries, options=""):
    lines = "".join(f"query {shlex.join(map(str, query))} -k 10000 {options}\n"
                    for query in queries)
    return [answer["results"] for answer in json_lines("shell", database, stdin=lines)]


def leave_one_out(database, options="", keep=lambda line: True):
    asking = [line for line in json_lines("list", database) if line["label"] and keep(line)]
    found = rankings(database, [["--object", line["name"]] for line in asking],
                     f"--labelled {options}")
    return [(line["label"], [match["label"] == line["label"] for match in results])
            for line, results in zip(asking, found)]


@pytest.fixture(scope="module")
def noisy_db(tmp_path_factory):
    """Labels that say little of the pictures, so that no score is near 0 or 1. The classes differ
    in size, one has a single member, two objects tie, and some have no label."""
    folder = tmp_path_factory.mktemp("noisy")
    for number in range(56):
        for view in range(3):
            picture(folder / f"in/o{number}/{view}.png", seed=min(number, 48) * 3 + view)
    new_file(folder / "labels.csv", "name,label\no50,single\n" + "".join(
        f"o{number},class {number * number % 7}\n" for number in range(3, 50)))
    pivotdb("add", folder / "noisy.db", folder / "in", "--labels", folder / "labels.csv",
            "--pivots", 2)
    return folder / "noisy.db"


SETTINGS = ["--measure mean", "--weights ehd=1,cld=3 --measure directed", "--views pivots",
            "--rerank", "--adaptive purity-star --adaptive-depth 5", "--adaptive purity"]


def test_each_setting_scores_as_query_ranks(noisy_db):
    lines = json_lines("eval", noisy_db, *(f"--compare={options}" for options in SETTINGS))
    assert [line["setting"] for line in lines] == ["default", *SETTINGS]
    assert len({line["dcg"] for line in lines}) == len(lines)
    for line, options in zip(lines, ["", *SETTINGS]):
        assert_scores(line, leave_one_out(noisy_db, options))


def test_compared_options_add_to_the_given_ones(noisy_db):
    first, second = json_lines("eval", noisy_db, "--measure", "mean", "--compare", "--rerank")
    both = json_line("eval", noisy_db, "--measure=mean", "--rerank", "--scan", "--threads", 1)
    assert (first["setting"], both["setting"]) == ("--measure mean", "--measure mean --rerank")
    assert second["classes"] == both["classes"]


@pytest.mark.parametrize("kind", ["", "photo", "mesh", "any"])
def test_kinds(sample_db, kind):
    options = f"--kind {kind}" if kind else ""
    assert_scores(json_line("eval", sample_db, *options.split()),
                  leave_one_out(sample_db, options, lambda line: kind in ("", "any", line["kind"])))


def test_filters_choose_the_queries_too(own_db, sample):
    for name in "mug", "lamp":
        pivotdb("add", own_db, sample / "photos" / name, "--label", name, "--tag", "few")
    assert_scores(json_line("eval", own_db, "--tag", "few"),
                  leave_one_out(own_db, "--tag few", lambda line: line["tags"]))
    assert json_line("eval", own_db, "--label", "chair", "--kind", "mesh")["queries"] == 3


@pytest.mark.parametrize("views", ["all", "pivots"])
def test_views_as_queries(noisy_db, views):
    asking = [(name, view) for name in listed(noisy_db) for view in range(3)]
    found = rankings(noisy_db, [["--object", name, "--view", view] for name, view in asking],
                     f"--by view --views {views}")
    assert_scores(json_line("eval", noisy_db, "--by", "view", "--views", views),
                  [(name, [match["name"] == name for match in results
                           if (match["name"], match["view"]) != (name, view)])
                   for (name, view), results in zip(asking, found)])


@pytest.mark.parametrize("by", ["object", "view"])
def test_images_as_queries(noisy_db, by):
    images = [picture(f"new/o{number}/{view}.png", seed=number * 3 + 2 * view)
              for number in range(6) for view in range(3)]
    found = rankings(noisy_db, [[image] for image in images], f"--by {by}")
    judged = [(image.parent.name, [match["name"] == image.parent.name for match in results])
              for image, results in zip(images, found)]
    assert_scores(json_line("eval", noisy_db, "new", "--by", by), judged)
    Path("flat").mkdir()
    for image in images:
        shutil.copy(image, f"flat/{image.parent.name}_{image.name}")
    assert_scores(json_line("eval", noisy_db, "flat", "--group", "^(.*)_", "--by", by), judged)


def test_images_that_cannot_be_scored_are_named(noisy_db):
    picture("new/o1/a.png"), picture("new/stranger/b.png"), new_file("new/o2/cut.png", "no")
    done = pivotdb("eval", noisy_db, "new", status=1)
    assert "cut.png" in done.stderr and "stranger/b.png" in done.stderr
    assert "1 image of" in done.stdout
    assert "no image shows" in pivotdb("eval", noisy_db, "new/stranger", status=1).stderr


def assert_matrix(path, database, names, options):
    matrix = numpy.fromfile(path, "<f4").reshape(len(names), len(names))
    for row, results in zip(matrix, rankings(database, [["--object", n] for n in names], options)):
        distances = {match["name"]: match["distance"] for match in results}
        assert row.tolist() == [numpy.float32(distances.get(name, 0)) for name in names]


def test_matrix_has_a_row_for_each_labelled_object(noisy_db):
    pivotdb("eval", noisy_db, "--measure", "mean", "--compare", "--rerank", "--matrix", "m.bin")
    names = [name for name, label in listed(noisy_db, "label").items() if label]
    assert_matrix("m.bin", noisy_db, names, "--measure mean")


def test_matrix_in_the_order_of_a_classification(sample):
    for number, mesh in enumerate(sorted((sample / "meshes").glob("[bm]*/*"))):
        new_file(f"models/m{number}{mesh.suffix}", mesh.read_bytes())
    new_file("test.cla", "PSB 1\n2 6\n\nmug 0 3\n5\n3\n4\n\nbottle 0 3\n1\n2\n0\n")
    pivotdb("add", "x.db", "models", "--labels", "test.cla")
    pivotdb("eval", "x.db", "--matrix", "m.bin", "--order", "test.cla")
    names = list(listed("x.db"))
    assert_matrix("m.bin", "x.db", [names[number] for number in (5, 3, 4, 1, 2, 0)], "")
    new_file("short.csv", "name,label\nm1,bottle\n")
    done = pivotdb("eval", "x.db", "--matrix", "n.bin", "--order", "short.csv", status=1)
    assert "does not list 'm0" in done.stderr and not Path("n.bin").exists()


def test_tables_and_csv_agree_with_json(noisy_db):
    line = json_line("eval", noisy_db, "--csv", "scores.csv")
    with open("scores.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    text = pivotdb("eval", noisy_db, "--classes", "--curve").stdout
    for row, scores in zip(rows, [line, *line["classes"]], strict=True):
        assert row["class"] == scores.get("class", "")
        assert float(row["dcg"]) == pytest.approx(scores["dcg"], abs=1e-6)
        assert float(row["precision_35"]) == pytest.approx(scores["precision"][7], abs=1e-6)
        assert f"{100 * scores['dcg']:.1f}  {100 * scores['ap11']:.1f}\n" in text
    assert f"{100 * line['precision'][20]:.1f}\n" in text and "1 more could not be scored" in text


def test_nothing_to_score():
    pivotdb("add", "x.db", picture("a.png"), picture("b.png"))
    assert "--labels" in pivotdb("eval", "x.db", status=1).stderr
    pivotdb("add", "x.db", "a.png", "--label", "only")
    assert "share a label" in pivotdb("eval", "x.db", "--html", "x.html", status=1).stderr
    assert not [path for path in Path().iterdir() if "html" in path.name or "pivotdb" in path.name]


@pytest.mark.parametrize("options", [
    "--compare=", "--compare=--tag=x", "--compare=mean", "--compare=--weights=nonsense",
    "--by=view --measure=mean", "--by=view --rerank", "--by=view --matrix=m", "--order=x.cla",
    "--group=(.)", "--matrix=m"])
def test_wrong_usage(sample_db, options):
    assert pivotdb("eval", sample_db, *options.split(), status=2).stdout == ""
    assert not Path("m").exists()
