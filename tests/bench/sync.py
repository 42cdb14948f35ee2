"""Times `pivotdb sync` of unchanged files beside `find -printf`, which only looks at each.

    sync.py PIVOTDB FOLDER [FILES]

FOLDER keeps the generated pictures and their databases for the next run."""
import json
import random
import struct
import subprocess
import sys
import time
from pathlib import Path

FILES_IN_FOLDER, TURNS, SIDE = 10, 5, 8
QUICK = ["--descriptors", "cld", "--frame", "none"]
GROUPINGS = {"by folder": [], "--each": ["--each"]}


def generate(folder: Path, count: int) -> None:
    chance, size = random.Random(1), 3 * SIDE * SIDE
    header = b"BM" + struct.pack("<I4xIIiiHH24x", 54 + size, 54, 40, SIDE, SIDE, 1, 24)
    for number in range(count):
        path = folder / f"shelf-{number // 1000}/thing-{number // FILES_IN_FOLDER}/{number}.bmp"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(header + chance.randbytes(size))


def seconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def main(program: str, work: str, count: str = "100000") -> None:
    folder = Path(work, f"files-{count}")
    if not folder.exists():
        generate(folder, int(count))
    find = ["find", str(folder), "-printf", "%s %T@\n"]
    for number, (title, options) in enumerate(GROUPINGS.items()):
        sync = [program, "sync", f"{folder}-{number}.db", str(folder), "--json"]
        first = subprocess.check_output([*sync, *options, *QUICK])
        objects = sum(json.loads(first)[key] for key in ("added", "unchanged"))
        theirs, ours = map(min, zip(*((seconds(find), seconds(sync)) for _ in range(TURNS))))
        print(f"{count} files, {objects} objects ({title}): sync {1000 * ours:.0f} ms, "
              f"find {1000 * theirs:.0f} ms, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
