"""The installed command and library work, with the clone that they came from gone."""
import shlex
from pathlib import Path

import pytest

from installing import VERSION, check_command, check_program, example, files_below, run

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@pytest.fixture(params=["prefix", "staged/opt/pivotdb", "package/usr"])
def prefix(installed, request):
    return installed / request.param


@pytest.fixture
def source():
    Path("similar.c").write_text(example("api.md", "c"))
    return "similar.c"


def test_the_command(prefix, sample):
    check_command(prefix / "bin/pivotdb", sample)


def test_it_is_the_installed_worker_that_reads_gltf(installed, sample):
    worker = installed / "prefix/libexec/pivotdb/pivotdb-worker"
    worker.chmod(0o644)
    try:
        refusal = run(installed / "prefix/bin/pivotdb", "add", "a.db", sample / "wedge.gltf",
                      status=1)
    finally:
        worker.chmod(0o755)
    assert str(worker.parent) in refusal


def test_the_example_with_cmake(prefix, source, sample):
    Path("CMakeLists.txt").write_text(example("api.md", "cmake"))
    run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "out")
    check_program(Path("out/similar").resolve(), sample=sample)


def test_cmake_links_statically_and_checks_versions(installed, source, sample):
    script, where = example("api.md", "cmake"), f"-DCMAKE_PREFIX_PATH={installed}/prefix"
    Path("CMakeLists.txt").write_text(script.replace("(pivotdb 0.", "(pivotdb 0.99"))
    assert "compatible with requested version" in run("cmake", "-B", "out", where, status=1)
    Path("CMakeLists.txt").write_text(script.replace("pivotdb::pivotdb", "pivotdb::static"))
    run("cmake", "-B", "out", where)
    run("cmake", "--build", "out")
    assert "libpivotdb" not in run("readelf", "-d", "out/similar")
    check_program(Path("out/similar").resolve(), sample=sample)


@pytest.mark.parametrize("static", [False, True])
def test_the_example_with_pkg_config(installed, source, sample, static):
    lib = installed / "prefix/lib"
    flags = run("pkg-config", "--cflags", "--libs", *["--static"][:static], "pivotdb = " + VERSION,
                PKG_CONFIG_PATH=lib / "pkgconfig")
    flags = shlex.split(flags.replace("-lpivotdb", "-l:libpivotdb.a") if static else flags)
    run("gcc", "-std=c11", *STRICT, source, "-o", "similar", *flags)
    assert ("[libpivotdb.so.1]" in run("readelf", "-d", "similar")) != static
    program = Path("similar").resolve()
    check_program(program, sample=sample, LD_LIBRARY_PATH=lib)
    assert "absent.png" in run(program, "a.db", "absent.png", status=1, LD_LIBRARY_PATH=lib)
    assert len(Path(source).read_text().splitlines()) <= 30


@pytest.mark.parametrize("compiler, language", [("gcc", "c11"), ("g++", "c++11"), ("g++", "c++20")])
def test_the_header_stands_alone(installed, compiler, language):
    Path("a.c").write_text("#include <pivotdb.h>\nint main(void) { return !pvdb_version(); }\n")
    run(compiler, f"-std={language}", *STRICT, "a.c", f"-I{installed}/prefix/include",
        f"-L{installed}/prefix/lib", "-lpivotdb")


@pytest.mark.parametrize("library, table", [("libpivotdb.so", "-D"), ("libpivotdb.a", "-g")])
def test_the_exports_are_the_headers_functions(installed, library, table):
    run("gcc", "-fsyntax-only", "-xc", "-aux-info", "declared",
        installed / "prefix/include/pivotdb.h", CCACHE_DISABLE="1")
    declared = {line.split(" (")[0].split()[-1].lstrip("*")
                for line in Path("declared").read_text().splitlines() if "pivotdb.h:" in line}
    exported = run("nm", "--defined-only", "-j", table, installed / "prefix/lib" / library).split()
    assert set(exported) == declared and all(name.startswith("pvdb_") for name in exported)


def test_destdir_stages_the_same_files_and_is_not_built_in(installed):
    staged = installed / "staged"
    assert files_below(staged) == {f"opt/pivotdb/{name}"
                                   for name in files_below(installed / "prefix")}
    destdir = bytes(installed / "with space")
    assert not any(destdir in (staged / name).read_bytes() for name in files_below(staged))
    assert b"/opt/pivotdb/libexec" in (staged / "opt/pivotdb/lib/libpivotdb.a").read_bytes()


def test_uninstall_removes_its_own_files_alone(installed):
    assert files_below(installed / "removed") == {"opt/pivotdb/bin/other"}
    assert not list((installed / "removed/opt/pivotdb").rglob("*pivotdb*"))


def test_the_package_names_what_it_needs(installed):
    fields = run("dpkg-deb", "--field", installed / "pivotdb.deb")
    assert f"Version: {VERSION}\n" in fields and "liblmdb0" in fields and "libassimp" in fields
    assert all(" root/root " in line
               for line in run("dpkg-deb", "--contents", installed / "pivotdb.deb").splitlines())
    (description,) = installed.glob("package/usr/lib/*/pkgconfig/pivotdb.pc")
    assert description.read_text().startswith("prefix=/usr\n")
