"""FAISS and USearch as object searches, each at the fastest setting that reaches a recall.

An index holds each view, or each object's mean view. It gives candidates, which are re-scored with
the exact distance unless its own is exact enough. Queries are asked one by one, and the cost of a
call from Python, measured on a tiny index, is taken off.
"""
import functools
import json
import sys
import time
from dataclasses import dataclass

import faiss
import numpy as np
import usearch.index
from collection import Catalogue, means_of
from native import NEAREST, recall_of

faiss.omp_set_num_threads(1)
LADDER = sorted({round(1.2 ** step) for step in range(44)})
WIDTHS = [10, 14, 20, 30, 45, 70, 100, 150, 230, 350, 550, 900, 1500, 2500]
SLOWEST = 1  # seconds for all queries, beyond which no setting is tried
FURTHER = 2000  # objects that are added to time a finished index


@dataclass
class Design:
    name: str
    factory: str  # FAISS's, with {lists} and {half} to fill in; or "usearch"
    by_view: bool
    l1: bool = False


def designs_for(collection):
    """At a million objects, the catalogue by view would not fit in memory, and those that were
    never the fastest at 100,000 are left out."""
    large, scan = collection.size > 200_000, "IVF{lists},PQ{half}x4fs"
    if isinstance(collection, Catalogue):
        designs = [Design("HNSW, L1, by mean view", "HNSW32", False, True),
                   Design("IVF fast scan, by mean view", scan, False),
                   Design("HNSW SQ8, by mean view", "HNSW32,SQ8", False),
                   Design("USearch bf16, by mean view", "usearch", False),
                   Design("HNSW, L1, by view", "HNSW16", True, True)]
        return designs[:1] if large or collection.views == 1 else designs
    kinds = [("IVF fast scan", scan), ("HNSW SQ8", "HNSW32,SQ8"), ("USearch bf16", "usearch")]
    if collection.single:
        return [Design(name, factory, True) for name, factory in kinds[:2 if large else 3]]
    return [Design(f"{name}, by {way}", factory, way == "view")
            for way in ("mean view", "view") for name, factory in kinds[:2]]


class Faiss:
    def __init__(self, index):
        self.index, self.add = index, index.add

    @classmethod
    def build(cls, design, points):
        lists = 1 << round(np.log2(3 * len(points) ** 0.5))
        index = faiss.index_factory(points.shape[1],
                                    design.factory.format(lists=lists, half=points.shape[1] // 2),
                                    faiss.METRIC_L1 if design.l1 else faiss.METRIC_L2)
        if isinstance(index, faiss.IndexIVF):
            index.cp.niter = 6
        index.train(points[:max(40 * lists, 20_000)])
        index.add(points)
        return cls(index)

    def save(self, path):
        faiss.write_index(self.index, str(path))

    def set_effort(self, effort):
        if isinstance(self.index, faiss.IndexIVF):
            self.index.nprobe = effort
        else:
            self.index.hnsw.efSearch = effort

    def search(self, points, count):
        return self.index.search(points, count)[1]


class Usearch:
    def __init__(self, index):
        self.index = index

    @classmethod
    def build(cls, design, points):
        built = cls(usearch.index.Index(ndim=points.shape[1], metric="l2sq", dtype="bf16",
                                        expansion_add=64))
        built.add(points)
        return built

    def add(self, points):
        self.index.add(len(self.index) + np.arange(len(points)), points, threads=1)

    def save(self, path):
        self.index.save(str(path))

    def set_effort(self, effort):
        self.index.expansion_search = effort

    def search(self, points, count):
        keys = self.index.search(points, count, threads=1).keys
        return keys.view(np.int64).reshape(len(points), -1)


def one_by_one(index, queries, count):
    start = time.perf_counter()
    for points in queries:
        index.search(points, count)
    return (time.perf_counter() - start) / len(queries)


@functools.cache
def call_cost(kind):
    """What Python adds to a search: all of one in an index of a single short vector."""
    point = np.ones((1, 8), "f")
    tiny = Usearch.build(None, point) if kind is Usearch else Faiss(faiss.IndexFlatL2(8))
    return min(one_by_one(tiny, [point] * 500, NEAREST) for _ in range(5))


class Peer:
    def __init__(self, collection, design):
        self.collection, self.design, self.name = collection, design, design.name
        self.kind = Usearch if design.factory == "usearch" else Faiss
        self.path = collection.path("." + "".join(filter(str.isalnum, design.name)))

    @functools.cached_property
    def index(self):
        if self.path.exists():
            return (Usearch(usearch.index.Index.restore(str(self.path))) if self.kind is Usearch
                    else Faiss(faiss.read_index(str(self.path))))
        print(f"building {self.path}", file=sys.stderr)
        points = self.collection.points(self.design.by_view, 0, self.collection.size)
        built = self.kind.build(self.design, points)
        built.save(f"{self.path}.draft")
        self.path.with_name(f"{self.path.name}.draft").rename(self.path)
        return built

    def points_for(self, work, probes):
        """What each query asks the index for: its mean, or some of its views, evenly spaced."""
        if not self.design.by_view:
            return means_of(work.rows, work.starts)[:, None]
        places = np.arange(probes) * np.diff(work.starts)[:, None] // probes
        return work.rows[work.starts[:-1, None] + places]

    def answer(self, work, setting):
        """The answers, and the seconds of re-scoring for each. A width of 0 means none of that."""
        probes, width, effort = setting
        points = self.points_for(work, probes)
        self.index.set_effort(effort)
        found = self.index.search(points.reshape(-1, points.shape[2]), width or NEAREST)
        if self.design.by_view:
            found = np.searchsorted(self.collection.starts, found, "right") - 1
        found = np.where(found < self.collection.size, found, -1)
        found = found.reshape(len(points), probes, -1).swapaxes(1, 2).reshape(len(points), -1)
        return self.collection.rescore(work, found) if width else (found, 0)

    def seconds(self, work, setting):
        rescoring = self.answer(work, setting)[1]
        searching = one_by_one(self.index, list(self.points_for(work, setting[0])),
                               setting[1] or NEAREST)
        return searching - call_cost(self.kind) + rescoring

    def tune(self, work, truth, recall, to_beat):
        """Walks along the least effort that each width needs, while the time may still be best."""
        @functools.cache
        def trial(setting):
            start = time.process_time()
            reached = recall_of(self.answer(work, setting)[0], truth)
            return reached, time.process_time() - start

        self.answer(work, (1, NEAREST, 1))  # loads what no trial should pay for
        found = {}
        several = self.design.by_view and work.starts[-1] > work.count
        for probes in (1, 2, 4) if several else (1,):
            for width in [0] * self.collection.single + WIDTHS:
                best = 1.15 * min([to_beat, *found.values()])
                efforts = [one for one in LADDER if width / 4 <= one <= max(8 * width, 400)
                           or isinstance(self.index.index, faiss.IndexIVF) and one <= 300]
                if trial((probes, width, efforts[0]))[1] > best:
                    break
                low, high = 0, len(efforts)
                while low < high:
                    middle = (low + high) // 2
                    reached, seconds = trial((probes, width, efforts[middle]))
                    if reached >= recall:
                        found[probes, width, efforts[middle]], high = seconds, middle
                    elif seconds > best:
                        break
                    else:
                        low = middle + 1
        return sorted((seconds, setting) for setting, seconds in found.items())[:2]

    def settings(self, work, truth, recall, to_beat):
        """The two fastest, after their seconds, chosen on the very queries that are timed."""
        path = self.path.with_name(f"{self.path.name}.{work.name}.{recall}.json")
        if not path.exists():
            path.write_text(json.dumps(self.tune(work, truth, recall, to_beat)))
        return [(seconds, tuple(setting)) for seconds, setting in json.loads(path.read_text())]

    def build_rate(self):
        """Objects a second, in memory, at the end of the build. The index is spoilt."""
        size = self.collection.size
        index = self.index
        points = self.collection.points(self.design.by_view, size, size + FURTHER)
        start = time.perf_counter()
        index.add(points)
        return FURTHER / (time.perf_counter() - start)


def exact_indexes(collection):
    """FAISS's exact searches of single vectors, by name."""
    points = collection.points(True, 0, collection.size)
    indexes, dimensions = {}, points.shape[1]
    for name, factory in [("flat", "Flat"), *((f"Panorama, {levels} levels",
                                               f"PCA{dimensions},FlatL2Panorama{levels}_1024")
                                              for levels in (4, 8))]:
        indexes[name] = Faiss(faiss.index_factory(dimensions, factory))
        indexes[name].index.train(points[:20_000])
        indexes[name].add(points)
    return indexes
