"""Builds the Python package's module, command and workers with make. See also pyproject.toml."""
import os
import re
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

VERSION = re.findall(r'#define PVDB_VERSION "(.*)"', Path("db/pivotdb.h").read_text("utf-8"))[0]

# What a source distribution needs for `make python`.
SOURCES = ["Makefile", ".ci/lint.mk", *map(str, sorted(Path("tests").rglob("*.mk"))),
           *(str(path) for folder in ("base", "bindings", "cli", "db", "descriptors", "index")
             for path in sorted(Path(folder).rglob("*"))
             if path.is_file() and path.suffix not in (".py", ".pyc")
             and "pivotdb.egg-info" not in path.parts)]


class BuildWithMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        subprocess.run(["make", "--silent", "python", "BUILD=build", f"PYTHON={sys.executable}"],
                       check=True)
        folder = Path(self.get_ext_fullpath(extension.name)).parent
        self.mkpath(str(folder))
        for built in Path("build/python/pivotdb").iterdir():
            if built.is_file() and os.access(built, os.X_OK):
                self.copy_file(str(built), str(folder))


setup(version=VERSION,
      ext_modules=[Extension("pivotdb._native", SOURCES, py_limited_api=True)],
      cmdclass={"build_ext": BuildWithMake},
      options={"bdist_wheel": {"py_limited_api": "cp311"}})
