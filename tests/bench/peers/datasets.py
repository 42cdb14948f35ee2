"""Real vectors for the benchmark against peers, made once and kept in the cache.

Each is a float32 array, with the first row of each set beside it. Whatever is tuned is tuned on the
data sets whose names end in "-tuning", which share nothing with the others.
"""
import os
import re
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
from native import MODEL_FLOATS, VIEW_FLOATS, lib

CACHE = Path(os.environ.get("BENCH_DATA", "build/bench-data")) / "vectors"
SHARED = Path(os.environ.get("PIVOTDB_SHARED", "../shared"))
MAX_TOKENS = 32


def root_sift(folder, wanted):
    """The features of each picture below the folder, in a fixed random order of the pictures."""
    import cv2
    cv2.setNumThreads(1)
    sift, paths = cv2.SIFT_create(), sorted(Path(folder).rglob("*.jpg"))
    for index in np.random.default_rng(0).permutation(len(paths)):
        found = sift.detectAndCompute(cv2.imread(str(paths[index]), cv2.IMREAD_GRAYSCALE), None)[1]
        if found is not None:
            yield np.sqrt(found / found.sum(axis=1, keepdims=True))
            wanted -= len(found)
        if wanted <= 0:
            return


def small_sets(name):
    """The first vectors of another data set, in sets of 2 to 8."""
    ends = np.cumsum(np.random.default_rng(1).integers(2, 9, 40_000))
    return np.split(load(name)[0], ends)[:-1]


def package_descriptions():
    """The distinct long descriptions of Debian's packages, each as a list of sentences."""
    lists = (CACHE / "apt").resolve()
    (lists / "partial").mkdir(parents=True, exist_ok=True)
    subprocess.run(["apt-get", "-qq", "update", "-o", "Acquire::Languages=en",
                    "-o", f"Dir::State::Lists={lists}"], check=True)
    largest = max(lists.glob("*Translation-en*"), key=lambda path: path.stat().st_size)
    text = subprocess.run(["/usr/lib/apt/apt-helper", "cat-file", largest], check=True,
                          capture_output=True, text=True).stdout
    seen = set()
    for title, body in re.findall(r"^Description-en: (.*)\n((?: .*\n)*)", text, re.MULTILINE):
        body = " ".join(line.strip() for line in body.splitlines() if line != " .")
        fresh = [one for one in dict.fromkeys([title, *re.split(r"(?<=[.!?])\s+", body)])
                 if len(one) > 15 and one not in seen]
        seen.update(fresh)
        if fresh:
            yield fresh


def packages(tuning):
    """One package in five is for tuning."""
    return [one for one in package_descriptions()
            if (zlib.crc32(one[0].encode()) % 5 == 0) == tuning]


def manuals():
    """The distinct paragraphs of Python's and Perl's manuals, each as a list of sentences."""
    folder, seen = (CACHE / "manuals").resolve(), set()
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["apt-get", "-qq", "download", "python3.11-doc", "perl-doc"], check=True,
                   cwd=folder)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    for path in sorted([*folder.rglob("*.rst.txt"), *folder.rglob("*.pod")]):
        for paragraph in path.read_text(errors="replace").split("\n\n"):
            parts = re.split(r"(?<=[.!?])\s+", " ".join(paragraph.split()))
            fresh = [one for one in dict.fromkeys(parts)
                     if len(one) > 30 and one[0].isupper() and one not in seen]
            seen.update(fresh)
            if fresh:
                yield fresh


def sentences(sets):
    """all-MiniLM-L6-v2 of each sentence, with the sets in a fixed random order."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer
    name, options = "Xenova/all-MiniLM-L6-v2", onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(hf_hub_download(name, "onnx/model_quantized.onnx"),
                                         options)
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokens = [tokenizer.encode(text).ids for one in sets for text in one]
    lengths, vectors = np.array([len(ids) for ids in tokens]), np.empty((len(tokens), 384), "f")
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, len(alike) // 16 + 1):
            ids = np.array([tokens[index] for index in batch])
            vectors[batch] = model.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1,
                                              "token_type_ids": ids * 0})[0].mean(axis=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    split = np.split(vectors, np.cumsum([len(one) for one in sets])[:-1])
    return [split[index] for index in np.random.default_rng(0).permutation(len(sets))]


def turntables():
    """The 72 views of each object of COIL-100 as 16 x 16 colour pixels, turned and mirrored."""
    import cv2
    small = np.array([[cv2.resize(cv2.imread(str(SHARED / f"data/coil-100/obj{n}__{degrees}.png")),
                                  (16, 16), interpolation=cv2.INTER_AREA)
                       for degrees in range(0, 360, 5)] for n in range(1, 101)]) / 255
    ways = [np.rot90(one, turn, (2, 3)) for one in (small, small[:, :, ::-1]) for turn in range(4)]
    return np.random.default_rng(0).permutation(np.concatenate(ways).reshape(800, 72, -1))


def views(objects, seed=2):
    """The 8 views of each of the catalogue's objects, on their first 64 principal axes."""
    floats, axes = np.empty((1000, 8, VIEW_FLOATS), "f"), None
    for first in range(0, objects, len(floats)):
        described = lib.describe_catalogue(seed, 8, first, len(floats))
        lib.catalogue_vectors(floats.ctypes.data, described, len(floats))
        lib.descriptions_release(described, len(floats))
        rows = floats.reshape(-1, VIEW_FLOATS)
        if axes is None:
            centre, axes = rows.mean(0), np.linalg.eigh(np.cov(rows.T))[1][:, :-65:-1].astype("f")
        yield from ((rows - centre) @ axes).reshape(len(floats), 8, -1)


def pictures_and_words():
    """SigLIP 2 of Caltech-101's pictures, and last of four phrases for each of 100 categories."""
    def embed(path, words):
        vector = np.empty((1, MODEL_FLOATS), "f")
        lib.model_vector(vector.ctypes.data, path, words)
        return vector / np.linalg.norm(vector)
    paths = sorted(Path(os.environ["CALTECH_101"]).rglob("*.jpg"))
    for index in np.random.default_rng(0).permutation(len(paths)):
        yield embed(bytes(paths[index]), None)
    for name in sorted({path.parent.name.lower().replace("_", " ") for path in paths})[-100:]:
        for phrase in ("{}", "a photo of a {}", "a drawing of a {}", "a {} outdoors"):
            yield embed(None, phrase.format(name).encode())


MAKERS = {
    "words": pictures_and_words,
    "views-tuning": lambda: views(100_000, seed=1),
    "views-100k": lambda: views(110_000),
    "views-1m": lambda: views(1_010_000),
    "turntables": turntables,
    "sift-tuning": lambda: root_sift(SHARED / "data/photos", 210_000),
    "sift": lambda: root_sift(os.environ["CALTECH_101"], 1_040_000),
    "features-tuning": lambda: small_sets("sift-tuning"),
    "features": lambda: small_sets("sift"),
    "sentences-tuning": lambda: sentences(packages(True)),
    "sentences": lambda: sentences(packages(False)),
    "manuals-tuning": lambda: sentences(list(manuals())),
}


def load(name):
    """The rows, and where each set starts, with the end of the last."""
    path = CACHE / f"{name}.npz"
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        sets = list(MAKERS[name]())
        np.savez(CACHE / "draft.npz", rows=np.concatenate(sets).astype("f"),
                 starts=np.cumsum([0] + [len(one) for one in sets]))
        (CACHE / "draft.npz").rename(path)
    with np.load(path) as stored:
        return stored["rows"], stored["starts"]
