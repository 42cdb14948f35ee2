"""Builds the Python package's module and worker with make. The rest is in pyproject.toml."""
import re
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

VERSION = re.findall(r'#define PVDB_VERSION "(.*)"', Path("db/pivotdb.h").read_text("utf-8"))[0]

# What a source distribution needs for `make python`.
SOURCES = ["Makefile", ".ci/lint.mk", "tests/tests.mk",
           *(str(path) for folder in ("base", "bindings", "cli", "db", "descriptors", "index")
             for path in sorted(Path(folder).rglob("*")) if path.suffix in (".c", ".h", ".mk"))]


class BuildWithMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        subprocess.run(["make", "--silent", "python", "BUILD=build", f"PYTHON={sys.executable}"],
                       check=True)
        folder = Path(self.get_ext_fullpath(extension.name)).parent
        self.mkpath(str(folder))
        for name in "_native.abi3.so", "pivotdb-worker":
            self.copy_file(f"build/python/pivotdb/{name}", str(folder))


setup(version=VERSION,
      ext_modules=[Extension("pivotdb._native", SOURCES, py_limited_api=True)],
      cmdclass={"build_ext": BuildWithMake},
      options={"bdist_wheel": {"py_limited_api": "cp311"}})
