"""Repeats the view-selection paper's experiments on COIL-100, and scores ETH-80's categories.

    view_quality.py PIVOTDB DATA_FOLDER
"""
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

METHODS = ["pivot", "kmeans", "css"]
COUNTS = [5, 10, 15, 25]
RECALLS = range(20, 101, 20)
CATEGORY_SETTING = "--weights gradient=8,csd=1,ehd=1 --measure mean"
SCORES = {"nn": "Nearest neighbour", "first_tier": "First tier", "second_tier": "Second tier",
          "e_measure": "E-measure", "dcg": "DCG", "ap11": "AP11"}


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def percent(share):
    return f"{100 * share:.1f}"


def measure_selections(run, database):
    """For each count and method: the objects' lines from `show`, and eval's scaled and raw ones."""
    (info,) = run("info", database)
    # Weights in proportion to the scales undo them, which leaves the paper's equation 4.
    raw = ",".join(f"{one['name']}={one['scales'][0]}" for one in info["descriptors"]
                   if not one["shape"])
    shows = "".join(f"show {line['name']}\n" for line in run("list", database))
    measured = {}
    for count, method in itertools.product(COUNTS, METHODS):
        run("reindex", database, "--select", method, "--pivots", count)
        measured[count, method] = run("shell", database, stdin=shows), run(
            "eval", database, "--by", "view", "--views", "pivots", f"--compare=--weights {raw}")
    return measured


def print_selections(measured):
    print_header("Pruning power (views selected, on average)", "Views", *METHODS)
    for count in COUNTS:
        print_row(count, *(
            f"{statistics.mean(line['pruning_power'] for line in objects):.3f} "
            f"({statistics.mean(len(line['pivots']) for line in objects):.1f})"
            for objects, _ in (measured[count, method] for method in METHODS)))
    print_header("Retrieval with the scaled distance (and with the raw equation 4)",
                 "Views, selection", "Nearest neighbour", "AP11",
                 *(f"Precision at recall {recall}" for recall in RECALLS))
    for (count, method), (_, settings) in measured.items():
        scaled, raw = ([line["nn"], line["ap11"], *(line["precision"][at // 5] for at in RECALLS)]
                       for line in settings)
        print_row(f"{count}, {method}",
                  *(f"{percent(one)} ({percent(other)})" for one, other in zip(scaled, raw)))


def main(pivotdb, data):
    def run(*arguments, stdin=""):
        done = subprocess.run([pivotdb, *map(str, arguments), "--json"], input=stdin, text=True,
                              stdout=subprocess.PIPE, check=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    with tempfile.TemporaryDirectory() as scratch:
        coil, eth = Path(scratch, "coil.db"), Path(scratch, "eth.db")
        run("add", coil, Path(data, "coil-100"), "--group", r"^(obj\d+)__", "--frame", "none")
        print_selections(measure_selections(run, coil))

        run("add", eth, Path(data, "eth-80"), "--labels", Path(data, "eth-80/labels.csv"),
            "--descriptors", "csd,scd,cld,ehd,gradient", "--no-sources")
        print_header("ETH-80 categories", "Options", *SCORES.values())
        for line in run("eval", eth, "--weights", "csd,scd,cld,ehd", "--compare", CATEGORY_SETTING):
            print_row(f"`{line['setting']}`", *(percent(line[key]) for key in SCORES))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
