"""Prints Ohbuchi and Hata's tables 1 and 5 beside what `pivotdb eval` measures.

    shape_quality.py PIVOTDB PSB_FOLDER test|train DATABASE_FOLDER

The databases are kept, so a second run describes nothing again.
"""
import functools
import json
import subprocess
import sys
from pathlib import Path

PLAIN = ["d2", "aad", "sprh", "lfd"]

# The paper's figures, all for the test half. Table 1: first tier by level, in the order of PLAIN.
LEVELS = [
    (18.53, 21.50, 24.50, 28.32),
    (18.12, 21.97, 25.67, 28.71),
    (19.96, 24.02, 28.99, 30.62),
    (20.27, 25.54, 30.42, 32.59),
    (20.92, 26.78, 31.15, 34.83),
    (18.72, 24.41, 28.57, 37.96),
]

# Table 5: first tier, second tier and 11-point precision. That of mr-aad is from section 4.1.
COMBINATIONS = {
    "lfd": (37.96, 48.74, 49.6),
    "sprh": (28.57, 38.66, 40.4),
    "mr-aad": (34.9, None, None),
    "mr-sprh": (36.60, 45.08, 48.2),
    "sprh,aad": (29.61, 39.54, 41.7),
    "mr-sprh,mr-aad": (37.02, 46.96, 49.1),
    "lfd,aad": (41.60, 51.93, 53.1),
    "lfd,mr-aad": (39.81, 49.94, 52.0),
    "lfd,sprh": (42.52, 52.68, 53.7),
    "lfd,mr-sprh": (42.71, 51.74, 54.1),
    "lfd,aad,sprh": (42.72, 52.70, 54.2),
    "lfd,mr-aad,mr-sprh": (41.37, 51.15, 53.4),
    "mr-lfd,mr-aad,mr-sprh": (42.31, 51.97, 54.3),
}

SCORES = {
    "nn": "Nearest neighbour",
    "first_tier": "First tier",
    "second_tier": "Second tier",
    "e_measure": "E-measure",
    "dcg": "DCG",
    "ap11": "11-point precision",
}


def run(*command):
    """Returns the command's output, or ends the program with its messages."""
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr or f"{command[1]} ended with status {done.returncode}")
    return done.stdout


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(title, *columns):
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def percent(ours, paper=None):
    return f"{100 * ours:.1f}" + (f" ({paper:.1f})" if paper else "")


def print_default(evaluate):
    print_header("The default descriptor", "Options", *SCORES.values())
    for name, options in ("none", []), ("`--rerank`", ["--rerank"]):
        scores = evaluate(*options)
        print_row(name, *(percent(scores[key]) for key in SCORES))


def print_levels(evaluate):
    print_header("Table 1: first tier by level", "Level", *(f"`mr-{name}`" for name in PLAIN))
    for level, papers in enumerate(LEVELS, 1):
        ours = [evaluate("--weights", f"mr-{name}.{level}")["first_tier"] for name in PLAIN]
        print_row(str(level), *map(percent, ours, papers))


def print_combinations(evaluate):
    keys = ["first_tier", "second_tier", "ap11"]
    print_header("Table 5: combinations by purity*", "`--weights`", *map(SCORES.get, keys),
                 "First tier, fixed weights")
    for weights, papers in COMBINATIONS.items():
        fixed = evaluate("--weights", weights)
        adaptive = evaluate("--weights", weights, "--adaptive", "purity-star")
        print_row(f"`{weights}`", *map(percent, map(adaptive.get, keys), papers),
                  percent(fixed["first_tier"]))


def main(pivotdb, psb, half, folder):
    classes = Path(psb, "base", f"{half}.cla")
    numbers = [line.strip() for line in classes.read_text().splitlines() if line.strip().isdigit()]
    models = [path for number in numbers if (path := Path(psb, f"models/m{number}.off")).exists()]
    Path(folder).mkdir(parents=True, exist_ok=True)
    default, paper = Path(folder, f"{half}-default.db"), Path(folder, f"{half}-paper.db")

    def evaluate(database, *options):
        return json.loads(run(pivotdb, "eval", database, "--json", *options).splitlines()[0])

    print(f"{len(models)} models of the {half} half. Percentages, with the paper's in brackets.")
    run(pivotdb, "add", default, *models, "--labels", classes, "--no-sources")
    print_default(functools.partial(evaluate, default))

    names = ",".join(PLAIN + [f"mr-{name}" for name in PLAIN])
    run(pivotdb, "add", paper, *models, "--labels", classes, "--no-sources", "--descriptors", names)
    run(pivotdb, "calibrate", paper)
    print_levels(functools.partial(evaluate, paper))
    print_combinations(functools.partial(evaluate, paper))


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
