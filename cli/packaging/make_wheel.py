"""make_wheel.py OUTPUT [PROGRAM...]: builds a manylinux wheel that has its libraries inside.

auditwheel copies in what the programs are linked to. This script adds what it cannot know of: the
optional workers that are named, the libraries that are loaded on first use, and the licences. It
also keeps out any library whose licence would become that of the whole wheel.
"""
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# libcurl and OpenSSL are loaded on first use too. They stay the system's, for its certificates and
# its security updates.
LOADED_ON_FIRST_USE = ("liblcms2.so", "libwebpdemux.so", "libzip.so", "libmicrohttpd.so")
# These are under the GPL. Debian's libheif is linked to the first, and its libtiff to the second.
COPYLEFT = re.compile(r"lib(x265|jbig|x264|fftw3|readline|freeimage)[.-]")
OF_EVERY_SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|z|gcc_s|stdc\+\+)\.so")


def run(*words: str | Path) -> str:
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "PATH": path}).stdout


def all_needed(file: Path) -> dict[str, Path]:
    """The libraries that load with a file, by soname."""
    found = re.findall(r"(\S+) => (/.*) \(0x", run("ldd", file))
    return {name: Path(path) for name, path in found if not OF_EVERY_SYSTEM.match(name)}


def may_bundle(name: str, library: Path) -> bool:
    names = [name, *all_needed(library)]
    # A libheif that has its decoders in plug-ins would decode nothing once it is moved.
    if name.startswith("libheif") and not any(each.startswith("libde265") for each in names):
        return False
    return not any(map(COPYLEFT.match, names))


def copy_licence(library: Path, folder: Path) -> None:
    """Copies its Debian package's copyright file, and the licence texts that this refers to."""
    owner = subprocess.run(["dpkg-query", "--search", f"*/{library.resolve().name}"],
                           capture_output=True, text=True).stdout.split(":")[0]
    if not owner:
        print(f"Add the licence of {library} before you pass the wheel on.", file=sys.stderr)
        return
    notice = Path("/usr/share/doc", owner, "copyright").read_text("utf-8")
    (folder / owner).write_text(notice, "utf-8")
    for text in Path("/usr/share/common-licenses").iterdir():
        if str(text) in notice:
            shutil.copyfile(text, folder / text.name)


def complete(unpacked: Path, programs: list[str]) -> list[str]:
    """Returns the libraries that are left to the system."""
    package = unpacked / "pivotdb"
    for program in programs:
        shutil.copy(program, package)
    binaries = [file for file in package.iterdir() if os.access(file, os.X_OK) and file.is_file()]
    run("strip", "--strip-unneeded", *binaries)

    bundled: dict[str, Path] = {}
    left_out = []
    for binary in binaries:
        needed = all_needed(binary)
        for name in needed.keys() & run("patchelf", "--print-needed", binary).split():
            if may_bundle(name, needed[name]):
                bundled |= {name: needed[name]} | all_needed(needed[name])
            else:
                left_out.append(name)
        run("patchelf", "--add-rpath", "$ORIGIN", binary)
    compiler = shlex.split(os.environ.get("CC", "cc"))
    for link in LOADED_ON_FIRST_USE:
        library = Path(run(*compiler, f"-print-file-name={link}").strip())
        name = run("patchelf", "--print-soname", library).strip()
        shutil.copy(library, package / name)
        bundled |= {name: library} | all_needed(library)

    licences = next(unpacked.glob("*.dist-info")) / "licenses/bundled"
    licences.mkdir(parents=True)
    for library in bundled.values():
        copy_licence(library, licences)
    return left_out


def main(output: str, *programs: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run("pip", "wheel", "--no-build-isolation", "--no-deps", "--wheel-dir", scratch, ".")
        (wheel,) = scratch.glob("*.whl")
        run("wheel", "unpack", "--dest", scratch / "unpacked", wheel)
        wheel.unlink()
        (unpacked,) = (scratch / "unpacked").iterdir()
        left_out = complete(unpacked, list(programs))
        run("wheel", "pack", "--dest-dir", scratch, unpacked)
        run("auditwheel", "repair", "--wheel-dir", output, *scratch.glob("*.whl"),
            *(f"--exclude={name}" for name in left_out))
    for name in left_out:
        print(f"Left to the system: {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
