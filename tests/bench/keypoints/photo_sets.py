"""The sets of photos that identification is fitted and measured on, and their databases."""
import csv
import random
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image


@dataclass
class PhotoSet:
    store: str  # the name of its database, which sets may share
    stored: list  # of (object, path)
    queries: list  # of (object or label, path)
    labels: Path = None  # for classes of meshes


def by_folder(folder):
    return [(path.parent.name, path) for path in sorted(folder.glob("*/*"))]


def sample(items, count):
    return sorted(random.Random(1).sample(items, count))


def coil(data, stored):
    return [(f"obj{number}", data / f"coil-100/obj{number}__{angle}.png")
            for number in range(1, 101) for angle in range(0, 360, 5)
            if (angle % 45 == 0) == stored]


def amid_clutter(picture, clutter, chance):
    """An object on black, turned a little and laid over another picture."""
    side = chance.randint(200, 320)
    picture = picture.resize((side, side)).rotate(chance.uniform(-30, 30), Image.BILINEAR)
    mask = picture.convert("L").point(lambda level: 255 * (level > 40))
    scene = clutter.resize((400, 400))
    scene.paste(picture, [(400 - side) // 2 + chance.randint(-40, 40) for _ in "xy"], mask)
    return scene


def partly_hidden(picture, clutter, chance):
    """One side of the picture is covered, nearly up to its middle."""
    width, height = picture.size
    x, y = chance.choice([(-0.55, 0), (0.55, 0), (0, -0.55), (0, 0.55)])
    picture.paste(clutter.resize(picture.size), (int(x * width), int(y * height)))
    return picture


def altered(queries, alter, data, folder):
    folder.mkdir(parents=True, exist_ok=True)
    chance, clutter = random.Random(1), by_folder(data / "photos/caltech/query")
    made = [(name, folder / f"{number}.jpg") for number, (name, _) in enumerate(queries)]
    for (_, source), (_, path) in zip(queries, made):
        if not path.exists():
            pictures = [Image.open(one).convert("RGB")
                        for one in (source, chance.choice(clutter)[1])]
            alter(*pictures, chance).save(path, quality=90)
    return made


def load(name, data, work):
    """`work` holds what is made, and for classes of meshes the Princeton models in psb/."""
    if name == "coil":
        return PhotoSet("coil", coil(data, True), coil(data, False))
    if name == "coil-sample":
        return PhotoSet("coil", coil(data, True), sample(coil(data, False), 400))
    if name == "coil-clutter":
        return PhotoSet("coil", coil(data, True),
                        altered(sample(coil(data, False), 400), amid_clutter, data, work / name))
    if name == "covers-hidden":
        covers = load("covers", data, work)
        return replace(covers, queries=altered(covers.queries, partly_hidden, data, work / name))
    if name == "strangers":  # photos of what no stored mesh is
        others = [load(other, data, work).queries
                  for other in ("coil-sample", "covers", "groceries")]
        return replace(load("caltech", data, work),
                       queries=[query for queries in others for query in queries[::3]])
    if name == "eth":
        views = by_folder(data / "eth-80")
        stored = [view for number, view in enumerate(views) if number % 41 % 5 == 0]
        return PhotoSet(name, stored, sample(sorted(set(views) - set(stored)), 300))
    folder = data / "photos" / name
    if (folder / "store").exists():
        return PhotoSet(name, by_folder(folder / "store"), by_folder(folder / "query"))
    with open(folder / "store.csv") as file:
        meshes = [("", work / "psb/models" / row["name"]) for row in csv.DictReader(file)]
    return PhotoSet(name, meshes, by_folder(folder / "query"), folder / "store.csv")


def files(photos, work):
    """A folder of a set's stored objects, as `add` takes them."""
    folder = work / f"{photos.store}.files"
    for name, source in photos.stored:
        path = folder / (name + ".ply" if source.suffix == ".ply" else Path(name, source.name))
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path)
    return folder


def add(command, db, *arguments):
    subprocess.run([command, "add", db, *arguments], check=True, stdout=subprocess.DEVNULL)


def database(command, photos, work, model):
    """Makes the database of a set, unless it is there."""
    path = work / f"{photos.store}{'-model' * model}.db"
    if not path.exists():
        add(command, path, files(photos, work), *["--labels", photos.labels] * bool(photos.labels),
            *["--model", "siglip2"] * model)
    return path
