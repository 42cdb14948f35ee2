"""The pages as Chromium shows them, the CSV files, and what a report may overwrite."""
import base64
import csv
import io
import os
import resource
import subprocess
from pathlib import Path

import pytest
from PIL import Image, ImageStat

from browser import Browser
from helpers import command_line, json_line, json_lines, new_file, picture, pivotdb, poster, scene

MARKUP = "<img src=x onerror=alert(1)>\"'><script>alert(2)</script></title></style>&amp;%s"
COMMANDS = {"query": ["--object", "mug/mug-1"], "show": ["mug/mug-1.off"], "eval": [],
            "duplicates": ["--radius", 1.2]}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


def view(browser, *arguments, **looks):
    """Opens the command's page, checks what holds for all pages, and returns its JSON lines."""
    lines = json_lines(*arguments, "--html", "page.html")
    assert all(address.startswith("data:") for address in browser.open("page.html", **looks))
    assert all(browser.each("img", "naturalWidth")) and all(browser.each("img", "alt"))
    assert browser.each("script, [onerror], [href]") == []
    assert browser.evaluate("document.documentElement.scrollWidth") <= looks.get("width", 1280)
    return lines


def shows(address, path):
    shown = Image.open(io.BytesIO(base64.b64decode(address.split(",")[1])))
    means = [ImageStat.Stat(image.convert("RGB").resize((8, 8))).mean
             for image in (shown, Image.open(path))]
    return means[0] == pytest.approx(means[1], abs=1)


def test_query_page(browser, sample, sample_db):
    asked = [sample / "queries/mug.jpg", sample / "photos/lamp/lamp-2/060.png"]
    results = view(browser, "query", sample_db, *asked, "-k", 5)[0]["results"]
    assert browser.each(".card h3") == [match["name"] for match in results]
    assert browser.each(".card .line b") == [f"{match['distance']:.3f}" for match in results]
    assert browser.each(".bars") == [
        "".join(f"{name}{value:.2f}" for name, value in match["descriptors"].items())
        for match in results]
    for match, shown, inset in zip(results, browser.each(".card > img", "src"),
                                   browser.each(".inset img", "src"), strict=True):
        assert shows(shown, sample / "photos" / match["name"] / match["view_name"])
        assert shows(inset, asked[match["query_view"]])


def test_query_page_of_one_stored_view(browser, sample, sample_db):
    view(browser, "query", sample_db, "--object", "truck/truck-1", "--view", 1, "--radius", 0)
    assert shows(browser.each("aside img", "src")[0], sample / "photos/truck/truck-1/060.png")
    view(browser, "query", sample_db, sample / "queries/mug.stl", "--radius", 0, "--brief")
    assert "No match" in browser.each("main")[0] and len(browser.each("aside img")) == 13


def test_identify_page_outlines_what_was_found(browser):
    poster(1).save(new_file(f"in/{MARKUP.replace('/', '')}/front.png"))
    pivotdb("add", "db", "in")
    found, _ = view(browser, "identify", "db", scene("a.png", 1), scene("b.png", 2), width=390)
    assert [title.split(" ")[-1] for title in browser.each(".answer h2")] == ["a.png", "b.png"]
    assert browser.each(".marked h3") == [found["match"]]
    assert "not in the database" in browser.each(".answer h2")[1]
    photo, _ = browser.each(".photo img", "getBoundingClientRect().toJSON()")
    (outline,) = browser.each(".photo polygon", "getBoundingClientRect().toJSON()")
    assert [(outline[edge] - photo[start]) / photo["width"] for edge, start in [
        ("left", "left"), ("right", "left"), ("top", "top"), ("bottom", "top")
    ]] == pytest.approx([.4, .9, .4, .9], abs=0.04)


def test_show_page_marks_the_pivots(browser, sample_db):
    (line,) = view(browser, "show", sample_db, "chair/chair-1")
    assert browser.each(".card img", "alt") == line["view_names"]
    marked = dict(zip(browser.each(".marked .badge"), browser.each(".marked small b")))
    assert marked == {f"pivot {place}": str(number)
                      for place, number in enumerate(line["pivots"], 1)}


def test_eval_page_plots_the_curves(browser, sample_db):
    lines = view(browser, "eval", sample_db, "--compare", "--weights cld=1")
    for series, line in enumerate(lines):
        plots = browser.each(f"polyline.s{series}", "getAttribute('points')")
        for points, scores in zip(plots, [line, *line["classes"]], strict=True):
            heights = [1 - float(point.split(",")[1]) / 260 for point in points.split()]
            assert heights == pytest.approx(scores["precision"], abs=1e-3)
    expected = lines + [one for pair in zip(*(line["classes"] for line in lines)) for one in pair]
    assert browser.each("td:last-child", "innerText") == [
        f"{100 * one['ap11']:.1f}" for one in expected]


def test_duplicates_page(browser, sample_db):
    groups = view(browser, "duplicates", sample_db, "--radius", 0.9)
    assert len(browser.each(".groups section")) == len(groups) > 1
    assert browser.each(".card h3") == [name for group in groups for name in group["names"]]


@pytest.mark.parametrize("command", COMMANDS)
def test_dark_on_a_phone(browser, sample_db, command):
    view(browser, command, sample_db, *COMMANDS[command], width=360, theme="dark")
    assert max(Image.open(io.BytesIO(browser.screenshot())).convert("RGB").getpixel((2, 2))) < 40
    assert browser.each("h1", "getBoundingClientRect().left") == [16]


def test_text_stays_text(browser):
    for number, name in enumerate([MARKUP, "=1+1", "long" * 300]):
        source = os.fsencode(picture(b"<i>\"x'\xff\x1b%d.png" % number, seed=0))
        pivotdb("add", "<b>.db", source, "--name", name, "--label", MARKUP, "--tag", MARKUP,
                "--meta", '{"a": "</pre><script>alert(3)</script>"}')
    for command in ["query", source], ["show", MARKUP], ["eval"], ["duplicates"]:
        view(browser, command[0], "<b>.db", *command[1:], width=360)
        assert MARKUP in browser.each("body")[0] and "<b>.db" in browser.each("header")[0]
        if command[0] == "show":
            assert browser.evaluate("document.title") == f"show: {MARKUP}"
            assert browser.each("img", "alt") == ["<i>\"x'\\xff\\x1b0.png"]


def test_without_sources(browser, sample):
    pivotdb("add", "x.db", sample / "photos/mug", sample / "meshes/mug", "--no-sources",
            "--label", "mug")
    for command in (["show", "mug-1"], ["duplicates", "--radius", 9],
                    ["query", sample / "queries/mug.stl"], ["query", sample / "queries/mug.jpg"]):
        view(browser, command[0], "x.db", *command[1:])
        assert browser.each(".card .missing") and "--no-sources" in browser.each(".note")[0]
    assert shows(browser.each("img", "src")[0], sample / "queries/mug.jpg")


def test_large_answers_have_few_pictures_and_all_names(browser):
    contents = [picture(f"{number}.png", side=12).read_bytes() for number in range(40)]
    for number in range(1000):
        new_file(f"in/{number}.png", contents[number % 40])
    pivotdb("add", "x.db", "in", "--each", "--frame", "none")
    for command, cards in (["query", "0.png", "-k1000"], 200), (["duplicates", "--radius=0"], 600):
        view(browser, command[0], "x.db", *command[1:])
        assert len(browser.each(".card")) == cards
        assert len(browser.each(".card, tr:has(td)")) == 1000


def test_csv_holds_no_formulas():
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", 'a,"b"\n=c', "é"]
    for number, name in enumerate(names):
        pivotdb("add", "x.db", picture(f"{number}.png", seed=0), f"--name={name}",
                "--label==label")
    pivotdb("duplicates", "x.db", "--csv", "groups.csv")
    pivotdb("eval", "x.db", "--csv", "scores.csv")
    groups, scores = (list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))))
                      for path in ("groups.csv", "scores.csv"))
    assert {row["name"] for row in groups} == {
        "'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", "\\x09=1", 'a,"b"\\x0a=c', "é"}
    assert [row["class"] for row in scores] == ["", "'=label"]


@pytest.mark.parametrize("command, option", [
    *((command, "--html") for command in COMMANDS),
    ("eval", "--csv"), ("eval", "--matrix"), ("duplicates", "--csv")])
def test_a_report_replaces_only_its_like(own_db, command, option):
    def write(path, **how):
        kind = ["--kind=photo"] if option == "--matrix" else []
        return pivotdb(command, own_db, *COMMANDS[command], *kind, option, path, **how)

    Path("link").symlink_to(own_db)
    others = [own_db, "link", picture("a.png"), new_file("mine.html", "<!doctype html>\n<p>"),
              new_file("labels.csv", "\ufeffname,label\n")]
    before = [Path(path).read_bytes() for path in others]
    for path in *others, f"{own_db}-lock":
        assert "exists already" in write(path, status=1).stderr
    assert [Path(path).read_bytes() for path in others] == before
    assert "No such file" in write("nowhere/report", status=1).stderr
    assert "No space" in write("/dev/full", status=1).stderr
    write("report")
    write("report", status=option == "--matrix")


def test_a_page_survives_a_reader_that_leaves(sample_db):
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run(command_line("eval", sample_db, "--json", "--html", "page.html"), stdout=writer)
    os.close(writer)
    assert os.listdir() == ["page.html"] and Path("page.html").read_text().endswith("</html>\n")


def test_a_failed_write_keeps_the_earlier_page(own_db):
    json_line("show", own_db, "mug/mug-1", "--html", "page.html")
    before = {path: path.read_bytes() for path in Path().iterdir() if "lock" not in path.name}
    done = pivotdb("show", own_db, "lamp/lamp-1", "--html", "page.html", status=1,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)))
    assert "too large" in done.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()
            if "lock" not in path.name} == before
