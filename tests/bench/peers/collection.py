"""The collections that are compared on, each with its queries, as pivotdb and the peers need it."""
import ctypes as c
import functools
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import datasets
import numpy as np
from native import (HAUSDORFF, MEAN, NEAREST, VIEW_FLOATS, Candidates, Questions, lib,
                    vector_sets)

QUERIES, BATCH, SPARE = 400, 1000, 10_000
CACHE = datasets.CACHE.parent / "peers"


@dataclass
class Workload:
    name: str
    measure: int
    described: int  # the address of the descriptions
    rows: np.ndarray
    starts: np.ndarray
    count: int = QUERIES


def means_of(rows, starts):
    return np.add.reduceat(rows[:starts[-1]], starts[:-1]) / np.diff(starts)[:, None].astype("f")


class Collection:
    """Objects 0 to `size` are stored, and SPARE more are there to be inserted."""

    def __init__(self, name, size, dimensions):
        self.name, self.size, self.dimensions = name, size, dimensions
        CACHE.mkdir(parents=True, exist_ok=True)

    def path(self, suffix):
        return CACHE / f"{self.name}{suffix}"

    def batches(self, first, end):
        for start in range(first, end, BATCH):
            count = min(BATCH, end - start)
            described = self.describe(start, count)
            yield described, start, count
            lib.descriptions_release(described, count)

    def add(self, db, first, end):
        return sum(lib.database_add(db, *batch) for batch in self.batches(first, end))

    def open(self, path):
        return lib.database_open(bytes(path), self.dimensions)

    @functools.cached_property
    def db(self):
        if not self.path(".db").exists():
            print(f"building {self.path('.db')}", file=sys.stderr)
            self.path(".draft").unlink(missing_ok=True)
            draft = self.open(self.path(".draft"))
            self.add(draft, 0, self.size)
            lib.pvdb_close(draft)
            self.path(".draft").rename(self.path(".db"))
            self.path(".draft-lock").unlink()
        return self.open(self.path(".db"))

    def rescore(self, work, candidates):
        """The nearest of each query's candidates, and the seconds for each query."""
        candidates = np.ascontiguousarray(candidates, np.int64)
        answers = np.empty((len(candidates), NEAREST), np.int64)
        found = c.pointer(Candidates(candidates.ctypes.data, candidates.shape[1], work.measure))
        return answers, self.rescore_into(answers, work, found) / len(answers)


class Catalogue(Collection):
    """MPEG-7 descriptors of 8 views an object; see tests/bench/catalogue."""
    single, views = False, 8

    def __init__(self, name, size, seed):
        super().__init__(name, size, 0)
        self.seed, self.starts = seed, np.arange(size + SPARE + 1) * self.views

    def describe(self, first, count):
        return lib.describe_catalogue(self.seed, self.views, first, count)

    @staticmethod
    def floats(described, count, views):
        rows = np.empty((count * views, VIEW_FLOATS), "f")
        lib.catalogue_vectors(rows.ctypes.data, described, count)
        return rows

    def points(self, by_view, first, end):
        parts = (self.floats(described, count, self.views)
                 for described, _, count in self.batches(first, end))
        return np.concatenate([part.reshape(-1, 1 if by_view else self.views, VIEW_FLOATS).mean(1)
                               for part in parts])

    def queries(self, count):
        def make(name, measure, views):
            described = lib.describe_catalogue(self.seed + 100, views, 0, count)
            return Workload(name, measure, described, self.floats(described, count, views),
                            np.arange(count + 1) * views, count)
        return [make("Hausdorff", HAUSDORFF, 8), make("mean", MEAN, 8), make("one photo", MEAN, 1)]

    @functools.cached_property
    def workloads(self):
        return self.queries(QUERIES)

    @functools.cached_property
    def records(self):
        size = lib.catalogue_records(None, self.workloads[0].described, 0)
        if not self.path(".records.npy").exists():
            records = np.empty((self.size, size), np.uint8)
            for described, start, count in self.batches(0, self.size):
                lib.catalogue_records(records[start:].ctypes.data, described, count)
            np.save(self.path(".records.npy"), records)
        return np.load(self.path(".records.npy"))

    def rescore_into(self, answers, work, found):
        return lib.rescore_catalogue(answers.ctypes.data, self.records.ctypes.data,
                                     self.records.shape[1],
                                     c.byref(Questions(work.described, len(answers))), found)


class Photos(Catalogue):
    """The pictures of Caltech-101, each an object."""
    views = 1

    def __init__(self, name):
        paths = sorted(bytes(path) for path in Path(os.environ["CALTECH_101"]).rglob("*.jpg"))
        self.paths = [paths[index] for index in np.random.default_rng(0).permutation(len(paths))]
        super().__init__(name, len(paths) - QUERIES, None)

    def describe(self, first, count):
        return lib.describe_files((c.c_char_p * count)(*self.paths[first:first + count]), count)

    @functools.cached_property
    def workloads(self):
        described = self.describe(self.size, QUERIES)
        return [Workload("one photo", MEAN, described, self.floats(described, QUERIES, 1),
                         np.arange(QUERIES + 1))]


class Vectors(Collection):
    """Real vectors, singly or in their own sets. The queries come from the last sets."""

    def __init__(self, name, dataset, single, most=1_000_000, queries=QUERIES):
        self.rows, starts = datasets.load(dataset)
        asked = (np.searchsorted(starts, len(self.rows) - 20_000) if single
                 else len(starts) - 1 - queries)
        self.held_back = starts[asked:]
        self.single, self.queries = single, queries
        self.starts = np.arange(starts[asked] + 1) if single else starts[:asked + 1]
        super().__init__(name, min(most, len(self.starts) - 1 - (SPARE if single else 2 * queries)),
                         self.rows.shape[1])
        self.sets = vector_sets(self.rows, self.starts)

    def describe(self, first, count):
        return lib.describe_sets(self.sets, first, count)

    def points(self, by_view, first, end):
        rows = self.rows[self.starts[first]:self.starts[end]]
        return rows if by_view else means_of(rows, self.starts[first:end + 1] - self.starts[first])

    def workload(self, name, measure, rows, starts):
        described = lib.describe_sets(vector_sets(rows, starts), 0, self.queries)
        return Workload(name, measure, described, rows, starts, self.queries)

    def drawn(self, name, measure, each):
        """Queries of `each` vectors, which are drawn at random from those held back."""
        rows = self.rows[self.held_back[0]:]
        chosen = np.random.default_rng(0).choice(len(rows), self.queries * each, replace=False)
        return self.workload(name, measure, rows[chosen], np.arange(self.queries + 1) * each)

    @functools.cached_property
    def workloads(self):
        rows, starts = self.rows[self.held_back[0]:], self.held_back - self.held_back[0]
        sets = [] if self.single else [self.workload("Hausdorff", HAUSDORFF, rows, starts),
                                       self.workload("mean", MEAN, rows, starts)]
        return [*sets, self.drawn("one vector", MEAN, 1)]

    def unrelated_queries(self):
        return [self.drawn("mean of two", MEAN, 2), self.drawn("Hausdorff of two", HAUSDORFF, 2)]

    def rescore_into(self, answers, work, found):
        queries = vector_sets(work.rows, work.starts[:len(answers) + 1])
        return lib.rescore_sets(answers.ctypes.data, self.sets, queries, found)


class Words(Vectors):
    """Queries unlike what is stored: words against pictures. Further pictures are asked too."""

    def __init__(self, name):
        self.rows, self.starts = datasets.load(name)
        self.single = True
        Collection.__init__(self, name, len(self.rows) - 2 * QUERIES, self.rows.shape[1])
        self.sets = vector_sets(self.rows, self.starts)

    @functools.cached_property
    def workloads(self):
        return [Workload(name, MEAN, self.describe(first, QUERIES),
                         self.rows[first:first + QUERIES], np.arange(QUERIES + 1))
                for name, first in (("one picture", self.size), ("words", self.size + QUERIES))]


COLLECTIONS = {
    "catalogue-100k": lambda name: Catalogue(name, 100_000, 2),
    "catalogue-1m": lambda name: Catalogue(name, 1_000_000, 2),
    "caltech": Photos,
    "sentences": lambda name: Vectors(name, "sentences", True),
    "sift-100k": lambda name: Vectors(name, "sift", True, 100_000),
    "sift-1m": lambda name: Vectors(name, "sift", True),
    "packages": lambda name: Vectors(name, "sentences", False),
    "views-100k": lambda name: Vectors(name, name, False, 100_000),
    "views-1m": lambda name: Vectors(name, name, False),
    "features": lambda name: Vectors(name, name, False),
    "words": Words,
    "turntables": lambda name: Vectors(name, "turntables", False, queries=20),
    "catalogue-tuning": lambda name: Catalogue(name, 100_000, 1),
    "sentences-tuning": lambda name: Vectors(name, "sentences-tuning", True),
    "manuals-tuning": lambda name: Vectors(name, name, True),
    "paragraphs-tuning": lambda name: Vectors(name, "manuals-tuning", False),
    "sift-tuning": lambda name: Vectors(name, "sift-tuning", True),
    "features-tuning": lambda name: Vectors(name, name, False),
    "views-tuning": lambda name: Vectors(name, name, False),
    "packages-tuning": lambda name: Vectors(name, "sentences-tuning", False),
}
