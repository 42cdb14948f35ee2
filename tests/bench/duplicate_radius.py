"""Measures how far re-saved and resized photos lie from their originals, and from other objects.

    duplicate_radius.py PIVOTDB DATA_FOLDER

PVDB_PHOTO_RADIUS, the suggested radius for photographed objects, was chosen from these tables.
"""
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy
from PIL import Image

RADII = [0.2, 0.3, 0.4, 0.5, 0.6, 0.8]
# Each kind of copy: how much it is enlarged, and its JPEG quality, or None for PNG.
COPIES = {
    "JPEG 90": (1, 90),
    "JPEG 75": (1, 75),
    "JPEG 50": (1, 50),
    "twice the size": (2, None),
    "twice the size, JPEG 75": (2, 75),
    "3/4 of the size, JPEG 90": (0.75, 90),
    "half the size": (0.5, None),
}
Objects = dict[str, list[Path]]


def run(*command: object, lines: Iterable[str] = ()) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          input="".join(lines), stdout=subprocess.PIPE).stdout


def save_copies(folder: Path, objects: Objects, zoom: float, quality: int | None) -> None:
    for name, paths in objects.items():
        (folder / name).mkdir(parents=True)
        for path in paths:
            image = Image.open(path).convert("RGB")
            size = round(image.width * zoom), round(image.height * zoom)
            target = folder / name / (path.stem + (".jpg" if quality else ".png"))
            image.resize(size, Image.Resampling.LANCZOS).save(target, quality=quality or 0,
                                                              compress_level=1)


def first_distances(pivotdb: str, database: Path, queries: Iterable[str]) -> list[float]:
    lines = (f"query {query} --measure hausdorff --brief -k 1\n" for query in queries)
    answers = run(pivotdb, "shell", database, "--json", lines=lines).splitlines()
    return [json.loads(answer)["results"][0]["distance"] for answer in answers]


def print_row(title: str, distances: list[float]) -> None:
    quantiles = [f"{value:.2f}" for value in numpy.quantile(distances, [0, 0.5, 1])]
    shares = [f"{numpy.mean(numpy.array(distances) <= radius):.0%}" for radius in RADII]
    print("|", " | ".join([title, *quantiles, *shares]), "|", flush=True)


def measure(pivotdb: str, title: str, objects: Objects) -> None:
    print(f"\n| {title} | Least | Median | Greatest |", *(f"≤ {radius} |" for radius in RADII))
    print("|---|" + "--:|" * (3 + len(RADII)))
    with tempfile.TemporaryDirectory() as scratch:
        database = Path(scratch, "originals.db")
        run(pivotdb, "create", database, "--no-sources")
        run(pivotdb, "shell", database, lines=(
            f"add --name {name} --label {name} {' '.join(repr(str(path)) for path in paths)}\n"
            for name, paths in objects.items()))
        for number, (kind, (zoom, quality)) in enumerate(COPIES.items()):
            folder = Path(scratch, str(number))
            save_copies(folder, objects, zoom, quality)
            print_row(kind, first_distances(
                pivotdb, database, (f"'{folder / name}' --label {name}" for name in objects)))
        print_row("**the nearest other object**",
                  first_distances(pivotdb, database, (f"--object {name}" for name in objects)))


def main(pivotdb: str, data: str) -> None:
    coil = {f"obj{number}": [Path(data, f"coil-100/obj{number}__{degrees}.png")
                             for degrees in range(0, 360, 60)] for number in range(1, 101)}
    eth = {folder.name: sorted(folder.glob("*.jpg"))[::7]
           for folder in sorted(Path(data, "eth-80").iterdir()) if folder.is_dir()}
    for count, title in (1, "One view"), (6, "Six views"):
        measure(pivotdb, title, {name: paths[:count] for name, paths in (coil | eth).items()})
    cloth = {path.stem.split("-")[0]: [path]
             for path in sorted(Path(data, "eth-80-cloth").rglob("*.jpg"))}
    measure(pivotdb, "One view, on cloth", cloth)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
