"""Running programs as a user would, and what every installation must be able to do."""
import base64
import json
import os
import re
import struct
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PIVOTDB_BUILD", ROOT / "build"))
VERSION = re.search(r'PVDB_VERSION "(.*)"', (ROOT / "db/pivotdb.h").read_text())[1]

# Nothing of the make that runs the tests, or of the user's set-up, reaches what is tested.
ENVIRONMENT = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "GIT_CONFIG_GLOBAL": os.devnull,
               "PIP_CONFIG_FILE": os.devnull}
REUSING = {"CC": ROOT / "tests/install/reusing-cc", "PIVOTDB_BUILD": BUILD, "PIVOTDB_SOURCE": ROOT}


def run(*words, cwd=None, status=0, **variables):
    """Requires the exit status, and returns both outputs as one text."""
    done = subprocess.run(words, cwd=cwd, env={**ENVIRONMENT, **variables}, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    assert done.returncode == status, done.stdout
    return done.stdout


def files_below(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


def write_wedge(path, height):
    """A tetrahedron as glTF, which only the worker reads."""
    corners = [(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, height)]
    data = b"".join(struct.pack("<3f", *corners[int(corner)]) for corner in "021013032123")
    path.write_text(json.dumps({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3",
                       "min": [0, 0, 0], "max": [1, 2, height]}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data), "uri": "data:application/octet-stream;base64,"
                     + base64.b64encode(data).decode()}]}))


STORED = ["mug.png", "lamp.png", "mug.off", "lamp.off", "wedge.gltf"]
ANSWERS = {"queries/mug.jpg": "mug.png", "queries/mug.stl": "mug.off", "taller.gltf": "wedge.gltf",
           "lamp.tiff": "lamp.png", "lamp.webp": "lamp.png"}


def check_program(*program, sample, **variables):
    """The program takes a database, files to add and a query, and prints "distance name" lines."""
    for query, answer in ANSWERS.items():
        lines = run(*program, Path.cwd() / "things.db", *STORED, query, cwd=sample, **variables)
        assert lines.split()[1] == answer


def check_command(command, sample):
    run(command, "add", Path.cwd() / "command.db", *STORED, cwd=sample)
    for query, answer in ANSWERS.items():
        found = json.loads(run(command, "query", "command.db", sample / query, "--json"))
        assert found["results"][0]["name"] == answer
