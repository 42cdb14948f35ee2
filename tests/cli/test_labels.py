"""Labels and metadata from CSV files, Princeton classifications and folders."""
import os

import pytest

from helpers import box_mesh, json_line, listed, new_file, pictures, pivotdb

PLAIN = "name,label\nmug,café\ncup,tea set\n"
CLA = "PSB 1\n3 3\n\nthing 0 0\n\nbox thing 2\n12\n7\n\nslab thing 1\n1\n"


def labels_from(content):
    pictures("in/mug/1.png", "in/cup/1.png")
    pivotdb("add", "db", "in", "--labels", new_file("labels", content))
    return listed("db", "label")


@pytest.mark.parametrize("content", [
    PLAIN,
    PLAIN.encode("utf-8-sig"),
    PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    b"\xfe\xff" + PLAIN.encode("utf-16-be"),
    PLAIN.replace("\n", "\r"),
    "sep=;\r\n" + PLAIN.replace(",", ";"),
    "mug;café\ncup;tea set",
    '"mug","café",,\n\n,,\n cup , tea set\u00a0\nmug,café\n',
    'Stock, March\n\nid;Label;price;Name\n1;café;1,5;mug\n2;"tea set";2,5;cup\n',
    "File name,Class\nmug,café\ncup,tea\u00a0set\n",
], ids=range(10))
def test_csv_as_spreadsheets_save_it(content):
    assert labels_from(content) == {"mug": "café", "cup": "tea set"}


def test_quotes_keep_delimiters_and_quotes():
    assert labels_from('mug,"a, ""b""; c"\ncup,12" wide\n') == {"mug": 'a, "b"; c',
                                                                "cup": '12" wide'}


@pytest.mark.parametrize("content, cause", [
    ("", "no labels"),
    ("mug\ncup\n", "no labels"),
    ("mug,a\ncup,b\nmug,c\n", "'a' in row 1 and 'c' in row 3"),
    ("1,mug,a\n", "add a header"),
    ('mug,a\ncup,"b\n', "never closed"),
    (PLAIN.encode("cp1252"), "not UTF-8"),
    (PLAIN.encode("utf-16-le"), "byte-order mark"),
    (b"PK\3\4....", "workbook"),
    (CLA[:-3], "cut short"),
    (CLA.replace("7", "seven"), "line 8"),
    (CLA.replace("3 3", "3 4"), "announces 4"),
], ids=range(11))
def test_a_bad_file_of_labels_stops_all_with_its_cause(content, cause):
    files = pictures("mug.png")
    assert cause in pivotdb("add", "db", *files, "--labels", new_file("l.csv", content),
                            status=1).stderr
    assert not os.path.exists("db")


def test_rows_may_leave_out_folders_and_extensions_and_misses_are_reported():
    pictures("in/a/1.png", "in/a/2.png", "in/b/1.png", "in/b/3.png", "in/b/4.png")
    labels = new_file("l.csv", "a/1.png,exact\na/2,stem\n1.png,file\n3,bare\ntypo,lost\n")
    summary = json_line("add", "db", "in", "--each", "--labels", labels)
    assert list(listed("db", "label").values()) == ["exact", "stem", "file", "bare", None]
    assert (summary["unlabelled"], summary["unused_labels"]) == (["b/4.png"], ["typo"])


def test_a_dot_in_a_folders_name_starts_no_extension():
    pictures("in/bolt/1.png", "in/bolt.m8/1.png")
    pivotdb("add", "db", "in", "--labels", new_file("l.csv", "bolt,plain\n"))
    assert listed("db", "label") == {"bolt": "plain", "bolt.m8": None}


def test_rows_may_give_paths_as_people_type_them():
    pictures("in/a/1.png", "in/b/1.png", "in/c/d/1.png")
    box_mesh("in/e.off")
    rows = "in/a,1\n./b/,2\nin\\c\\d,3\nin/e.off,4\n"
    pivotdb("add", "db", "./in/", "--labels", new_file("l.csv", rows))
    assert listed("db", "label") == {"a": "1", "b": "2", "c/d": "3", "e.off": "4"}


def test_accents_match_however_they_are_composed():
    pictures("in/cafe\u0301/1.png", "in/th\u00e9/1.png")
    pivotdb("add", "db", "in", "--labels", new_file("l.csv", "caf\u00e9,a\nthe\u0301,b\n"))
    assert list(listed("db", "label").values()) == ["a", "b"]


def test_labels_that_differ_only_in_composition_are_one_class():
    pictures("in/a/1.png", "in/b/1.png")
    pivotdb("add", "db", "in", "--labels", new_file("l.csv", "a,caf\u00e9\nb,cafe\u0301\n"))
    assert listed("db", "label") == {"a": "caf\u00e9", "b": "caf\u00e9"}


def test_princeton_classes_label_models_by_number():
    for number, path in enumerate(["m12.off", "0/m7/m7.OFF", "m1.off", "m120.off"]):
        box_mesh(f"in/{path}", z=number + 3)
    pivotdb("add", "db", "in", "--labels", new_file("test.cla", CLA.replace("\n", "\r\n")))
    assert listed("db", "label") == {"m12.off": "box", "0/m7/m7.OFF": "box", "m1.off": "slab",
                                     "m120.off": None}


def test_labels_from_the_parent_folder():
    pictures("in/cups/mug/1.png", "in/teapot/1.png", "toys/ball.png")
    box_mesh("in/boxes/crate.off")
    pivotdb("add", "db", "in", "toys/ball.png", "--label-by-folder")
    assert listed("db", "label") == {"cups/mug": "cups", "teapot": "in", "ball.png": "toys",
                                     "boxes/crate.off": "boxes"}


SHEET = "name,price,code,colour\nmug,19.90,007,rosé\ncup,-3,12,\n"


def metadata_from(content, **options):
    pictures("in/mug/1.png", "in/cup/1.png")
    return pivotdb("add", "db", "in", "--meta-csv", new_file("m.csv", content), **options)


@pytest.mark.parametrize("content", [
    SHEET,
    SHEET.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "sep=;\n" + SHEET.replace(",", ";").replace(".", ","),
    "Stock, March\n\n" + SHEET.replace("name", "sku") + ",,,\n",
    'colour,code,File name,price\n"rosé","007",in/mug,"19.90"\n,12,cup/,-3\n',
], ids=range(5))
def test_a_spreadsheets_columns_become_metadata(content):
    assert "code (row" in metadata_from(content).stdout
    assert listed("db", "metadata") == {"mug": {"price": 19.9, "code": "007", "colour": "rosé"},
                                        "cup": {"price": -3, "code": "12"}}
    assert '"price": 19.90' in pivotdb("list", "db", "--json", "--where", "price > 0").stdout


@pytest.mark.parametrize("cell, value", [
    ("0", 0), ("0.50", 0.5), ("1.5E-05", 1.5e-5), ("4006381333931", 4006381333931),
    *((text, text) for text in ["+49", "12E3", "1.", ".5", "1,234", "1" * 19, "NaN", "1e999"])])
def test_a_cell_is_a_number_only_if_its_spelling_stays(cell, value):
    metadata_from(f"name;x\nmug;{cell}\n")
    assert repr(listed("db", "metadata")) == repr({"cup": None, "mug": {"x": value}})


@pytest.mark.parametrize("cell", ["$1,250.00", "1\u00a0250", "\u22127", "20 kg", "1,234"])
def test_numbers_that_stay_text_are_pointed_out(cell):
    summary = metadata_from(f"name;price;sku;day\nmug;{cell};AB12;2024-03-15\n").stdout
    assert f"Kept 1 column of numbers as text: price (row 2 has '{cell}')" in summary


@pytest.mark.parametrize("content, cause", [
    ("mug,19\ncup,3\n", "add a header"),
    ("name,a,a\nmug,1,2\n", "same title"),
    ("name,price\nmug,19,90\n", "row 2 has 3 cells"),
    ("name,a\nmug,1\nmug,2\n", "in row 3"),
    (SHEET.encode("cp1252"), "not UTF-8"),
    ("name\nmug\n", "no metadata"),
], ids=range(6))
def test_a_bad_file_of_metadata_stops_all_with_its_cause(content, cause):
    assert cause in metadata_from(content, status=1).stderr and not os.path.exists("db")


def test_no_column_or_row_is_dropped_in_silence():
    pictures("in/mug/1.png", "in/cup/1.png")
    sheet = new_file("l.csv", "name,label,price,empty\nmug,a,3,\njug,b,4,\n")
    assert "--meta-csv would store: price\n" in pivotdb("add", "db", "in", "--labels", sheet).stdout
    summary = json_line("add", "db", "in", "--labels", sheet, "--meta-csv", sheet)
    assert [summary[key] for key in ("unused_columns", "without_metadata", "unused_metadata")] == [
        [], ["cup"], ["jug"]]
