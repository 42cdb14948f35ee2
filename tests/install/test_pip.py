"""The Python package installs from a git URL, and from a wheel that is built from its sources."""
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

from installing import REUSING, VERSION, check_command, check_program, run

OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]

PROGRAM = """
import pivotdb, sys
with pivotdb.open(sys.argv[1]) as db:
    db.add_many({name: name for name in sys.argv[2:-1]})
    for match in db.search(sys.argv[-1]):
        print(match.distance, match.name)
"""


def pip(command, *words):
    run(sys.executable, "-m", "pip", command, *OFFLINE, *words, **REUSING)


def check_package(sample):
    """-S hides the system's packages, NumPy and Pillow among them."""
    check_program(sys.executable, "-S", "-c", PROGRAM, sample=sample,
                  PYTHONPATH=Path("site").resolve())


def check_own_environment(wheel, sample):
    """As pipx installs it: in a virtual environment, with a link to the command from outside."""
    run(sys.executable, "-m", "venv", "--without-pip", "own")
    run(sys.executable, "-m", "pip", "--python", "own/bin/python", "install", *OFFLINE, wheel)
    command = Path("pivotdb").absolute()
    command.symlink_to(Path("own/bin/pivotdb").absolute())
    check_command(command, sample)
    closed, output = os.pipe()
    os.close(closed)
    assert subprocess.run([command, "--help"], stdout=output).returncode == -signal.SIGPIPE
    os.close(output)


def test_from_a_git_url(git_url, sample):
    pip("install", "--target", "site", f"git+{git_url}")
    check_package(sample)


def test_from_a_wheel(git_url, sample):
    run("git", "clone", git_url, "clone")
    run(sys.executable, "-c", "from setuptools import build_meta; build_meta.build_sdist('..')",
        cwd="clone")
    shutil.rmtree("clone")
    pip("wheel", f"pivotdb-{VERSION}.tar.gz")
    (wheel,) = Path().glob(f"pivotdb-{VERSION}-cp311-abi3-linux_*.whl")
    assert {"pivotdb/py.typed", "pivotdb/_native.pyi"} < set(zipfile.ZipFile(wheel).namelist())
    pip("install", "--target", "site", wheel)
    check_package(sample)
    check_own_environment(wheel, sample)
    assert run("nm", "--defined-only", "-jD", "site/pivotdb/_native.abi3.so") == "PyInit__native\n"
