"""Running the command, and making small input files for it."""
import json
import os
import random
import subprocess
from pathlib import Path

from PIL import Image, ImageDraw

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PIVOTDB_BUILD", ROOT / "build"))
PROGRAM = BUILD / "pivotdb"
SANITIZED = b"libasan.so" in PROGRAM.read_bytes()


def command_line(*arguments):
    return [PROGRAM, *(item if isinstance(item, bytes) else str(item) for item in arguments)]


def pivotdb(*arguments, status=0, stdin=b"", wrapper=(), **options):
    """Runs the command and requires its exit status. Both outputs must be UTF-8."""
    done = subprocess.run([*wrapper, *command_line(*arguments)], capture_output=True, timeout=120,
                          input=stdin.encode() if isinstance(stdin, str) else stdin, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status and "Sanitizer" not in done.stderr, done.stderr
    return done


def json_lines(*arguments, **options):
    output = pivotdb(*arguments, "--json", **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def json_line(*arguments, **options):
    (line,) = json_lines(*arguments, **options)
    return line


def listed(database, key="views"):
    """Each stored object's name, with one member of its line in `list`."""
    return {line["name"]: line[key] for line in json_lines("list", database)}


def new_file(path, content=b""):
    path = Path(os.fsdecode(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def picture(path, seed=None, format="PNG", side=32):
    """Coloured boxes on white, the same for the same seed, which is by default the path."""
    chance = random.Random(os.fsencode(path) if seed is None else seed)
    image = Image.new("RGB", (side, side), "white")
    for _ in range(4):
        left, top = (chance.randrange(2, side // 2) for _ in range(2))
        ImageDraw.Draw(image).rectangle([left, top, left + side // 3, top + side // 3],
                                        tuple(chance.randrange(200) for _ in range(3)))
    path = new_file(path)
    image.save(path, format)
    return path


def pictures(*paths):
    return [picture(path) for path in paths]


def poster(seed, side=240):
    """A picture with enough detail for keypoints."""
    chance = random.Random(seed)
    image = Image.new("RGB", (side, side), tuple(chance.randrange(256) for _ in range(3)))
    for _ in range(120):
        x, y = chance.randrange(side), chance.randrange(side)
        corners = [(x + chance.randrange(-25, 25), y + chance.randrange(-25, 25)) for _ in range(3)]
        ImageDraw.Draw(image).polygon(corners, tuple(chance.randrange(256) for _ in range(3)))
    return image


def scene(path, seed):
    """That poster, turned and amid clutter, in the square from 40% to 90% of each side."""
    image = poster(f"behind {seed}", 400)
    image.paste(poster(seed).resize((200, 200), Image.LANCZOS).rotate(90), (160, 160))
    image.save(new_file(path))
    return path


def box_mesh(path, x=1, y=2, z=3):
    """An OFF file of a box with these sides."""
    corners = [f"{x * (n & 1)} {y * (n >> 1 & 1)} {z * (n >> 2)}" for n in range(8)]
    faces = ["4 0 2 3 1", "4 4 5 7 6", "4 0 1 5 4", "4 2 6 7 3", "4 0 4 6 2", "4 1 3 7 5"]
    return new_file(path, "\n".join(["OFF", "8 6 0", *corners, *faces, ""]))
