"""`make lint` fails on an include that points up a layer, and on no other."""
from pathlib import Path

import pytest

from installing import ROOT, run


def lint(file, header, status):
    """Lints a tree that has this one file. The layers come first, so a failure ends `make lint`."""
    Path(".ci").symlink_to(ROOT / ".ci")
    Path(file).parent.mkdir(parents=True)
    Path(file).write_text(f"/* A file. */\n#include {header}\n")
    return run("make", "-f", ".ci/lint.mk", "lint" if status else "lint-layers", status=status)


@pytest.mark.parametrize("file, header", [
    ("base/a.h", '"descriptors/descriptor.h"'), ("descriptors/mesh/a.cpp", '"index/search.h"'),
    ("index/a.c", "<db/pivotdb.h>"), ("db/a.c", '"cli/output/text.h"'),
    ("db/a.c", '"tests/support/support.h"'), ("index/a.c", '"../db/work.h"'),
    ("cli/a.c", '"base/bytes.h"'), ("bindings/python/a.c", '"db/work.h"')])
def test_an_include_that_points_up_is_named(file, header):
    assert f"{file}:2: " in lint(file, header, status=2)


@pytest.mark.parametrize("file, header", [
    ("db/a.c", '"base/bytes.h"'), ("index/a.c", '"index/search.h"'), ("base/a.c", "<sys/stat.h>"),
    ("cli/a.c", '"db/pivotdb.h"'), ("tests/a.c", '"db/work.h"')])
def test_the_others_pass(file, header):
    assert lint(file, header, status=0) == ""
