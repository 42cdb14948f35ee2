"""duplicate_quality.py COMMAND DATA [test|tuning]: how many edited copies `duplicates` finds.

Each photo gets one edited copy, and all of them go into one database. A copy is found if it shares
a group with its original. A group is wrong if it holds two originals' pictures. If the package
imagehash is installed, its hashes are scored on the same files. Then come the data sets in which
every picture is another view, so that no group may mix two objects.
"""
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

# The thresholds were chosen on "tuning". The numbers are how many photos are drawn from each.
SETS = {"tuning": {"photos/groceries/store": 100, "photos/caltech/query": 150, "coil-100": 50,
                   "photos/catalogue/store": 24},
        "test": {"photos/things": 150, "photos/covers": 150, "photos/groceries/query": 150,
                 "photos/linemod/query": 45, "eth-80-cloth": 45}}


def resized(picture, factor):
    return picture.resize((round(picture.width * factor), round(picture.height * factor)),
                          random.choice([Image.LANCZOS, Image.BICUBIC, Image.BILINEAR]))


def cropped(picture):
    width, height = (int(side * random.uniform(0.65, 0.95)) for side in picture.size)
    left, top = random.randrange(picture.width - width), random.randrange(picture.height - height)
    return picture.crop((left, top, left + width, top + height))


def framed(picture):
    border = picture.width * random.uniform(0, 0.2), picture.height * random.uniform(0.05, 0.3)
    return ImageOps.expand(picture, tuple(map(int, border)),
                           random.choice(["black", "white", "#335577"]))


def lettered(picture, opacity, height):
    mask = Image.new("L", (64, 12))
    ImageDraw.Draw(mask).text((1, 0), "(c) Shop 24", opacity, ImageFont.load_default())
    mask = resized(mask, min(picture.size) * random.uniform(0.08, 0.12) / mask.height)
    marked = picture.copy()
    marked.paste("white", (int(picture.width * random.uniform(0.05, 0.3)),
                           int(picture.height * height)), mask)
    return marked


EDITS = {"resized to 50-80%": lambda picture: resized(picture, random.uniform(0.5, 0.8)),
         "JPEG 35-60": lambda picture: picture,
         "cropped to 65-95% a side": cropped,
         "turned": lambda picture: picture.rotate(random.choice([90, 180, 270]), expand=True),
         "mirrored": ImageOps.mirror,
         "framed": framed,
         "translucent watermark": lambda picture: lettered(picture, 128, random.uniform(0.3, 0.6)),
         "opaque caption": lambda picture: lettered(picture, 255, 0.85),
         "cropped and resized": lambda picture: resized(cropped(picture), 0.8)}


def pictures_in(folder):
    return sorted(path for path in folder.rglob("*") if path.suffix in (".jpg", ".png"))


def make_copies(folder, sets):
    """Writes N-original and N-copy, and returns the edit of each N."""
    edits = []
    for name, count in sets.items():
        distinct = {path.read_bytes(): path for path in pictures_in(DATA / name)}
        for path in random.sample(list(distinct.values()), count):
            number, edit = len(edits), list(EDITS)[len(edits) % len(EDITS)]
            edits.append(edit)
            (folder / f"{number}-original{path.suffix}").write_bytes(path.read_bytes())
            stored = Image.open(path)
            shown = ImageOps.exif_transpose(stored).convert("RGBA")
            shown = Image.alpha_composite(Image.new("RGBA", shown.size, "white"), shown)
            EDITS[edit](shown.convert("RGB")).save(
                folder / f"{number}-copy.jpg", icc_profile=stored.info.get("icc_profile"),
                quality=random.randint(35, 60) if edit.startswith("JPEG") else 85)
    return edits


def groups_in(folder, scratch):
    database = scratch / f"{folder.name}.db"
    subprocess.run([COMMAND, "add", database, folder, "--each"], check=True, capture_output=True)
    lines = subprocess.check_output([COMMAND, "duplicates", database, "--json"]).splitlines()
    return [json.loads(line)["names"] for line in lines]


def hash_pairs(folder):
    """For each hash, the pairs within 10 of its 64 bits."""
    try:
        import imagehash
    except ImportError:
        return {}
    found = {}
    for method in imagehash.phash, imagehash.dhash:
        bits = {path.name: int(str(method(Image.open(path))), 16) for path in folder.iterdir()}
        found[method.__name__] = [pair for pair in combinations(bits, 2)
                                  if (bits[pair[0]] ^ bits[pair[1]]).bit_count() <= 10]
    return found


def score(groups, edits):
    """The copies found of each edit, and the groups that are wrong."""
    numbers = [Counter(int(name.split("-")[0]) for name in group) for group in groups]
    found = Counter(edits[number] for group in numbers for number in group if group[number] == 2)
    return found, [group for group, own in zip(groups, numbers) if len(own) > 1]


def print_copies(scratch, half):
    folder = scratch / "copies"
    folder.mkdir()
    edits = make_copies(folder, SETS[half])
    methods = {"pivotdb": groups_in(folder, scratch), **hash_pairs(folder)}
    scores = [score(groups, edits) for groups in methods.values()]
    print("| Edit | Copies |", " | ".join(methods), "|")
    for edit, count in Counter(edits).items():
        print(f"| {edit} | {count} |", " | ".join(str(found[edit]) for found, _ in scores), "|")
    print(f"| all | {len(edits)} |",
          " | ".join(f"{found.total() / len(edits):.1%}" for found, _ in scores), "|")
    print("| wrong groups or pairs | |", " | ".join(str(len(wrong)) for _, wrong in scores), "|")


def print_views(scratch):
    for name, separator in ("eth-80", "/"), ("coil-100", "__"), ("cases/dark-shapes", "."):
        groups = groups_in(DATA / name, scratch)
        mixed = sum(len({view.split(separator)[0] for view in group}) > 1 for group in groups)
        print(f"{name}: {len(groups)} groups, with {sum(map(len, groups))} of",
              f"{len(pictures_in(DATA / name))} pictures; {mixed} mix two objects", flush=True)


if __name__ == "__main__":
    COMMAND, DATA, HALF = sys.argv[1], Path(sys.argv[2]), (sys.argv[3:] or ["test"])[0]
    random.seed(HALF)
    with tempfile.TemporaryDirectory() as temporary:
        print_copies(Path(temporary), HALF)
        if HALF == "test":
            print_views(Path(temporary))
