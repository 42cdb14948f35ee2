"""The page's jobs in one headless Chromium, at desktop and phone width, with a clean console."""
import json
from urllib.parse import quote

import pytest

from serving import Server, object_path
from helpers import box_mesh, json_line, listed, picture, pivotdb
from tab import DESKTOP, PHONE, Tab

both_sizes = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Tab(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def tab(browser):
    browser.complaints()
    yield browser
    assert browser.complaints() == []
    asked = [event["request"]["url"] for event in browser.take_events("Network.requestWillBeSent")]
    assert asked and [url for url in asked if not url.startswith(
        ("http://127.0.0.1:", "blob:http://127.0.0.1:", "about:", "data:"))] == []


def expect_refusals(tab, *statuses):
    """Chromium itself notes each failed request in the console."""
    noted = [line.split("status of ")[-1][:3] for line in tab.complaints()]
    assert noted == list(map(str, statuses))


def names(tab, within="main"):
    assert tab.evaluate("document.documentElement.scrollWidth <= visualViewport.width + 1 && "
                        "visualViewport.scale === 1"), "the page is wider than the screen"
    return tab.each(f"{within} a.card", "title")


def nearest(database, *arguments):
    return [one["name"] for one in json_line("query", database, *arguments, "-k", 20)["results"]]


def outline(tab):
    """Left, top, right and bottom, as shares of the photo."""
    return tab.evaluate("(({x, y, width, height}) => [x, y, x + width, y + height])"
                        "(document.querySelector('polygon').getBBox())")


@both_sizes
def test_identifying_and_cropping(tab, server, sample, size):
    poster = pytest.approx([0.05, 0.2, 0.45, 0.8], abs=0.03)
    tab.visit(server.url, size)
    tab.choose("Take a photo" if size == PHONE else "Choose a file", sample / "scene.jpg")
    tab.expect("0.jpg", ".verdict")
    assert outline(tab) == poster
    assert names(tab, ".nearest") == nearest(server.database, sample / "scene.jpg")
    if size == PHONE:
        tab.click("Crop")
    tab.drag(".photo", (0.52, 0.1), (0.8, 0.5), (0.98, 0.9))
    tab.expect("Not in the database", ".verdict")
    tab.click("Crop")
    for _ in range(3):
        tab.press("ArrowDown")
    tab.press("Escape")
    assert "crop=0.52" in tab.evaluate("location.hash")
    tab.click("Crop")
    tab.drag(".photo", (0.02, 0.1), (0.3, 0.5), (0.5, 0.9))
    tab.expect("0.jpg", ".verdict")
    assert outline(tab) == poster
    tab.back()
    tab.expect("Not in the database", ".verdict")
    tab.call("Page.reload")
    tab.expect("no longer here")


def test_dropping_pasting_and_cropping_by_keys(tab, server, sample, tmp_path):
    tab.visit(server.url, theme="dark")
    tab.drop(sample / "queries/mug.stl")
    tab.expect("mug.stl", "h1")
    assert names(tab) == nearest(server.database, sample / "queries/mug.stl")
    tab.wait("document.querySelector('aside img')")
    tab.paste(sample / "posters/2.jpg")
    tab.expect("2.jpg", ".verdict")
    tab.click("Crop")
    tab.press("ArrowRight"), tab.press("ArrowDown", shift=True), tab.press("Enter")
    assert tab.evaluate("location.hash").endswith("crop=0.22_0.2_0.82_0.82")
    (tmp_path / "notes.txt").write_text("neither a picture nor a mesh")
    tab.drop(tmp_path / "notes.txt")
    tab.expect("This file cannot be used")
    assert len(tab.complaints()) == 1


@both_sizes
def test_browsing_filters_and_similar_objects(tab, server, size):
    tab.visit(server.url, size)
    assert names(tab) == list(listed(server.database))
    tab.press("/")
    tab.call("Input.insertText", text="OFF mug")
    tab.wait("document.querySelectorAll('a.card').length === 1")
    tab.click("mug-1.off")
    tab.wait("document.querySelector('canvas')?.width > 300")
    drawn = "[...document.querySelectorAll('canvas')].map(one => one.toDataURL())[0]"
    tab.evaluate(f"window.before = {drawn}")
    tab.drag("canvas", (0.3, 0.5), (0.4, 0.5), (0.6, 0.5))
    tab.wait(f"document.querySelector('canvas').width > 1000 && before !== {drawn}")
    assert len(tab.each(".views .card")) == 12 and len(tab.each(".views .badge")) == 5
    tab.click("Find similar")
    assert names(tab) == nearest(server.database, "--object", "mug/mug-1.off")
    tab.back(), tab.back()
    assert names(tab) == ["mug/mug-1.off"] and tab.each("[name=name]", "value") == ["OFF mug"]
    tab.back()
    tab.type("[name=where]", "price < 20"), tab.press("Enter")
    assert names(tab) == ["0.jpg", "1.jpg", "2.jpg"]
    tab.type("[name=where]", "price <"), tab.press("Enter")
    tab.expect("at character", ".error")
    expect_refusals(tab, 400)
    tab.type("[name=where]", "colour = 'red'"), tab.press("Enter")
    tab.expect("colour", ".notice")
    tab.evaluate("location.hash = '#/object/0.jpg'")
    tab.expect("12345678901234567890123", ".metadata")
    assert "Edit" not in tab.text() and "Add" not in tab.text()
    tab.click("paper")
    assert names(tab) == ["0.jpg", "1.jpg", "2.jpg"]


def test_scrolling_loads_as_it_goes_and_back_keeps_the_place(tab, tmp_path):
    for number in range(130):
        picture(tmp_path / f"many/{number:03}.png")
    pivotdb("add", tmp_path / "many.db", tmp_path / "many", "--each", "--descriptors", "csd")
    with Server(tmp_path / "many.db") as many:
        tab.visit(many.url)
        assert len(names(tab)) == 60
        tab.wait("(scrollTo(0, 1e6), document.querySelectorAll('a.card').length === 130)")
        assert names(tab) == list(listed(many.database))
        tab.box("a.card", "129")
        place = tab.evaluate("scrollY")
        tab.click("129")
        tab.expect("129.png", "h1")
        tab.back()
        assert tab.evaluate("scrollY") == place > 1000
        tab.visit_blank()


@both_sizes
def test_words_and_sketches(tab, model_server, size):
    tab.visit(model_server.url, size)
    tab.type("[name=text]", "a red & blue mug"), tab.press("Enter")
    assert names(tab) == nearest(model_server.database, "--text", "a red & blue mug")
    tab.back()
    tab.click("Draw a sketch")
    tab.drag("canvas", (0.2, 0.2), (0.8, 0.3), (0.5, 0.8))
    assert len(names(tab)) == 3
    tab.back()
    tab.expect("Draw the outline")


@both_sizes
def test_adding_editing_and_removing(tab, writable, sample, size):
    views = sorted((sample / "photos/mug/mug-1").iterdir())
    tab.visit(writable.url + "#/add", size)
    tab.choose("Choose files", *views[:2])
    tab.click("These are photos of one object", "label")
    tab.type(".files input", "0.jpg"), tab.click("Add 1 object")
    tab.expect("Choose another name")
    expect_refusals(tab, 409)
    tab.type(".files input", "cup"), tab.type("[name=tags]", "a, b"), tab.click("Add 1 object")
    assert [listed(writable.database)[name] for name in ("0.jpg", "cup")] == [1, 2]
    tab.click("cup")
    tab.choose("Add photos", views[2])
    tab.expect("Added 1 new view", "#toast")
    tab.click("Remove this view"), tab.click("Remove", "dialog button")
    tab.click("Edit")
    tab.type("dialog [name=name]", "my cup"), tab.type("dialog [name=label]", "china")
    tab.type("textarea", "{price: 1}"), tab.click("Save")
    tab.expect("must be JSON", "dialog")
    tab.type("textarea", '{"id": 98765432109876543210}'), tab.click("Save")
    tab.expect("my cup", "h1")
    line = json_line("show", writable.database, "my cup")
    assert (line["label"], line["tags"], line["metadata"], line["view_names"]) == \
        ("china", ["a", "b"], {"id": 98765432109876543210}, [view.name for view in views[1:3]])
    tab.click("Remove", ".heading button"), tab.press("Enter")
    assert "my cup" in listed(writable.database) and not tab.each("dialog[open]")
    tab.click("Remove", ".heading button"), tab.click("Remove", "dialog button")
    assert "my cup" not in listed(writable.database) and "my cup" not in names(tab)
    tab.visit_blank()


@both_sizes
def test_reviewing_duplicates(tab, writable, sample, tmp_path, size):
    writable.json("PUT", object_path("copy"), sample / "posters/1.jpg", status=201)
    for name, scale in ("box", 1), ("box-large", 2):
        writable.json("PUT", object_path(name), box_mesh(tmp_path / "a.off", scale, 2 * scale,
                                                         3 * scale), status=201)
    tab.visit(writable.url + "#/duplicates?kind=mesh", size)
    assert sorted(names(tab)) == ["box", "box-large"] and not tab.each(".member button")
    assert len(names(tab, ".variants")) == 1 and "scaled" in tab.text(".variants .chip")
    writable.json("DELETE", object_path("box"))
    tab.click("Duplicates")
    assert names(tab) == ["1.jpg", "copy"] and len(set(tab.each(".member", "offsetTop"))) == 1
    tab.click("Remove"), tab.click("Remove", "dialog button")
    assert {"1.jpg", "copy"} & set(listed(writable.database)) == {"1.jpg"}
    assert tab.each(".member button") == ["Removed"]
    tab.click("Duplicates")
    tab.expect("No duplicates")
    tab.visit_blank()


def test_finding_the_plate_that_holds_a_part(tab, writable, tmp_path):
    def tetrahedra(*places):
        corners = [f"v {x + 2 * (at == 1)} {3 * (at == 2)} {5 * (at == 3)}"
                   for x in places for at in range(4)]
        return "\n".join(corners + [
            f"f {a + first} {b + first} {c + first}" for first in range(1, len(corners), 4)
            for a, b, c in ((0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3))]) + "\n"
    writable.json("PUT", object_path("plate"), tetrahedra(0, 9, 18), status=201, file="a.obj")
    (tmp_path / "part.obj").write_text(tetrahedra(0))
    tab.visit(writable.url)
    tab.drop(tmp_path / "part.obj")
    tab.expect("Nearest")
    for option in "--same-size", "--parts":
        tab.evaluate("document.querySelector('[name=compare]').focus()")
        tab.press("ArrowDown")
        assert names(tab) == nearest(writable.database, tmp_path / "part.obj", option)
    assert "plate" in tab.text("a.card") and "holds 3" in tab.text("a.card")
    tab.visit_blank()


def test_users_text_stays_text(tab, writable, sample):
    markup = "<img src=x onerror=alert(1)></title>&amp; '%_#?"
    for name in markup.encode(), b"caf\xe9 \xe2\x80\xae":
        writable.json("PUT", object_path(name), sample / "unknown.jpg", status=201, label=markup,
                      tag=markup, meta=json.dumps({markup: markup}), file=markup)
    tab.visit(writable.url + "#/?name=" + quote(markup))
    assert names(tab) == [markup]
    tab.click("amp;")
    assert tab.text("h1") == markup and tab.each(".metadata dt, .metadata dd") == [markup] * 2
    assert tab.each("a.chip") == [markup] * 2 and tab.each("img", "naturalWidth") == [240]
    tab.click("Find similar"), tab.click("caf")
    assert tab.text("h1") == "caf\\xe9 \\u202e" and tab.each("img", "naturalWidth") == [240]
    tab.visit_blank()


def test_the_token_an_empty_database_and_a_stopped_server(tab, tmp_path):
    pivotdb("create", tmp_path / "empty.db")
    with Server(tmp_path / "empty.db", PIVOTDB_TOKEN="a-token-of-my-own-0123") as empty:
        tab.visit(empty.about["url"])
        tab.expect("pivotdb add empty.db", ".notice")
        assert tab.evaluate("location.href") == empty.url
        tab.evaluate("location.hash = '#/object/gone'")
        tab.expect("renamed or removed")
        expect_refusals(tab, 404)
    tab.click("Duplicates")
    tab.expect("does not answer", ".error")
    assert all("ERR_CONNECTION" in line for line in tab.complaints())
