"""A git repository of the tree under test, and what is installed from a clone of it."""
import shutil

import pytest
from PIL import Image

from installing import BUILD, REUSING, ROOT, run, write_wedge


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    run(BUILD / "tests/sample/make-sample", folder, "1", "12")
    for name in "mug", "lamp":
        shutil.copy(folder / f"photos/{name}/{name}-1/030.png", folder / f"{name}.png")
        shutil.copy(folder / f"meshes/{name}/{name}-1.off", folder / f"{name}.off")
    for suffix in "tiff", "webp":  # these need a worker, and a library that is loaded on first use
        Image.open(folder / "lamp.png").save(folder / f"lamp.{suffix}")
    write_wedge(folder / "wedge.gltf", 4)
    write_wedge(folder / "taller.gltf", 4.2)
    return folder


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """Holds what a commit of the working tree would."""
    repository = tmp_path_factory.mktemp("repository") / "pivotdb.git"
    run("git", "init", "--bare", repository)
    git = ["git", "--git-dir", repository, "--work-tree", ROOT]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "All")
    return repository.as_uri()


@pytest.fixture(scope="session")
def installed(git_url, tmp_path_factory):
    """Installs a clone in several ways, and deletes it. The folder has:

    prefix/     from `make install PREFIX=...`
    staged/     from `make install DESTDIR=... PREFIX=/opt/pivotdb`
    removed/    the same, with a stranger's file, after `make uninstall`
    package/    the files of pivotdb.deb, from `make deb`
    """
    folder = tmp_path_factory.mktemp("installed")
    clone = folder / "clone"
    run("git", "clone", git_url, clone)

    def make(*words):
        run("make", *words, "LDCONFIG=true", cwd=clone, **REUSING)

    make()
    make("install", f"PREFIX={folder}/prefix")
    make("install", f"DESTDIR={folder}/with space", "PREFIX=/opt/pivotdb")
    shutil.copytree(folder / "with space", folder / "staged", symlinks=True)
    (folder / "with space/opt/pivotdb/bin/other").touch()
    make("uninstall", f"DESTDIR={folder}/with space", "PREFIX=/opt/pivotdb")
    (folder / "with space").rename(folder / "removed")
    make("deb")
    (package,) = clone.glob("build/*.deb")
    run("dpkg-deb", "-x", package.rename(folder / "pivotdb.deb"), folder / "package")
    assert run("git", "status", "--porcelain", cwd=clone) == ""
    shutil.rmtree(clone)
    return folder
