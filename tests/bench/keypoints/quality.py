"""Measures `pivotdb identify` on sets of photos.

usage: quality.py PIVOTDB DATA WORK [--model] [--among FOLDER] [SET...]

Each set is asked with all of its objects stored, and with either half of them left out. "Held out"
are the objects whose queries fit.py does not use. --among adds each picture of a folder as an
unrelated object, in place of leaving any out.
"""
import argparse
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
from photo_sets import add, database, files, load

SETS = "catalogue groceries covers things coil eth coil-clutter covers-hidden linemod".split()
MODEL_SETS = "catalogue groceries covers things linemod caltech sketches".split()


def identify(command, db, queries, *options):
    """For each query: whether the first is right, one of five is, it is named, its confidence."""
    output = subprocess.check_output(
        [command, "identify", db, *(path for _, path in queries), "--json", *options], text=True)
    answers = {answer["path"]: answer for answer in map(json.loads, output.splitlines())}
    rows = []
    for truth, path in queries:
        answer = answers[str(path)]
        right = [Path(one.get("label") or one["name"]).stem == truth for one in answer["results"]]
        confidence = answer["results"][0]["confidence"] if right else 0
        rows.append((any(right[:1]), any(right), answer["match"] is not None, confidence))
    return np.array(rows)


def among_others(command, photos, work, others):
    """A copy of the database of unrelated pictures, with this set's objects added."""
    unrelated, both = work / "unrelated.db", work / "among.db"
    if not unrelated.exists():
        add(command, unrelated, others, "--each", "--no-sources")
    shutil.copy(unrelated, both)
    add(command, both, files(photos, work))
    return both


def half_left_out(command, db, queries, names):
    """Each query's row with the half of the objects that has its own, and with the other half."""
    halves = [[name for number, name in enumerate(names) if number // 2 % 2 == half]
              for half in (0, 1)]
    spelled = [tuple(name + end for name in half for end in ("", ".ply")) for half in halves]
    first, second = (identify(command, db, queries, "--where", f"name in {half}")
                     for half in spelled)
    in_first = np.isin([truth for truth, _ in queries], halves[0])[:, None]
    return np.where(in_first, first, second), np.where(in_first, second, first)


def print_calibration(rows):
    print("\n| Confidence | Answers | Mean | Right |\n|---|--:|--:|--:|")
    edges = [0, 0.2, 0.4, 0.6, 0.8, 0.85, 0.95, 1]
    for low, high in zip(edges, edges[1:]):
        within = rows[(rows[:, 3] > low) & (rows[:, 3] <= high)]
        if len(within):
            print(f"| {low} to {high} | {len(within)} | {within[:, 3].mean():.2f} "
                  f"| {within[:, 0].mean():.2f} |")


def main():
    parser = argparse.ArgumentParser()
    for name in ("command", "data", "work", "--among"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--model", action="store_true")
    parser.add_argument("sets", nargs="*")
    given = parser.parse_intermixed_args()
    print("| Set | Queries | Top 1 | held out | Top 5 "
          "| Half left out: named rightly | others named |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    held_out_rows = []
    for name in given.sets or (MODEL_SETS if given.model else SETS):
        photos = load(name, given.data, given.work)
        db = (among_others(given.command, photos, given.work, given.among) if given.among
              else database(given.command, photos, given.work, given.model))
        names = sorted({truth for truth, _ in photos.queries})
        held_out = np.isin([truth for truth, _ in photos.queries], names[1::2])
        rows = identify(given.command, db, photos.queries)
        figures = [rows[:, 0], rows[held_out, 0], rows[:, 1]]
        if given.among:
            db.unlink()
        elif not photos.labels:
            step = 1 + len(rows) // 500
            stored, absent = half_left_out(given.command, db, photos.queries[::step], names)
            figures += [stored[:, 0] * stored[:, 2], absent[:, 2]]
            held_out_rows += [part[held_out[::step]] for part in (rows[::step], stored, absent)]
        cells = " | ".join(f"{100 * figure.mean():.1f}" for figure in figures)
        print(f"| `{name}` | {len(rows)} | {cells} |", flush=True)
    if held_out_rows:
        print_calibration(np.concatenate(held_out_rows))


if __name__ == "__main__":
    main()
