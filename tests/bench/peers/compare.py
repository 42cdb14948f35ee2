"""pivotdb beside FAISS and USearch, on one thread. Prints Markdown; see docs/performance.md."""
import argparse
import dataclasses
import os
import shutil
import statistics
import subprocess
import time

import numpy as np
import peers
from collection import BATCH, COLLECTIONS, QUERIES, SPARE
from native import NEAREST, ask, lib, recall_of

TURNS = 5
ALWAYS = ["approximate", "exact", "recall", "churn"]
USUAL = {"catalogue-100k": [*ALWAYS, "inserts", "radius"],
         "catalogue-1m": [*ALWAYS, "inserts", "radius", "batch", "command"],
         **{name: [*ALWAYS, "inserts"] for name in ("sentences", "sift-1m", "views-100k")},
         "packages": [*ALWAYS, "unrelated"], "features": ["recall", "unrelated"],
         "words": ["recall", "churn"], "turntables": ["pivots"]}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def in_turns(sides):
    """The median seconds of each side. Every turn of a side follows a run that warms it."""
    times = {name: [] for name in sides}
    for _ in range(TURNS):
        for name, run in sides.items():
            times[name].append(run())
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def warm(db, work, **how):
    ask(db, work, **how)
    return ask(db, work, **how)[1]


def truth_of(collection, work):
    path = collection.path(f".{work.name}.truth.npy")
    if not path.exists():
        np.save(path, ask(collection.db, work, batch=True)[0])
    return np.load(path)


def contests(collection, recalls):
    rivals = [peers.Peer(collection, design) for design in peers.designs_for(collection)]
    for work in collection.workloads:
        truth = truth_of(collection, work)
        for recall in recalls:
            entries, best = [], peers.SLOWEST
            for peer in rivals:
                for seconds, setting in peer.settings(work, truth, recall, best):
                    entries.append((peer, setting))
                    best = min(best, seconds)
            yield work, truth, recall, entries


def prepare(collection, recalls):
    """builds and tunes all that the other sections time"""
    list(contests(collection, recalls))


def least_recall(db, work, truth, wanted):
    """The lowest recall to ask for that gives the wanted one, as a peer's setting is found."""
    low, high = 0.3, 0.9999
    for _ in range(9):
        middle = 1 - ((1 - low) * (1 - high)) ** 0.5
        enough = recall_of(ask(db, work, recall=middle)[0], truth) >= wanted
        low, high = (low, middle) if enough else (middle, high)
    return high


def approximate(collection, recalls):
    """collection, query, recall asked and given, ms; fastest peer, its recall, ms; ratio; and the
    ratio when pivotdb too just reaches the recall"""
    for work, truth, recall, entries in contests(collection, recalls):
        first = {entry: entry[0].seconds(work, entry[1]) for entry in entries}
        sides = {entry: lambda entry=entry: entry[0].seconds(work, entry[1])
                 for entry in sorted(first, key=first.get)[:2]}
        asked = {"told": recall, "tuned": least_recall(collection.db, work, truth, recall)}
        times = in_turns({**{way: lambda way=way: warm(collection.db, work, recall=asked[way])
                             for way in asked}, **sides})
        ours, tuned = times.pop("told"), times.pop("tuned")
        given = recall_of(ask(collection.db, work, recall=recall)[0], truth)
        against = ["none reaches it"]
        if times:
            peer, setting = best = min(times, key=times.get)
            reached = recall_of(peer.answer(work, setting)[0], truth)
            against = [f"{peer.name} {setting}", f"{reached:.3f}", f"{times[best] * 1e3:.3f}",
                       f"{times[best] / ours:.2f}×", f"{times[best] / tuned:.2f}×"]
        row(collection.name, work.name, recall, f"{given:.3f}", f"{ours * 1e3:.3f}", *against)


def exact(collection, _):
    """collection, query, ms; for single vectors each exact peer's ms and ratio"""
    for work in collection.workloads:
        queries = list(work.rows[:100, None])
        warm(collection.db, work)  # as in a process that has answered many
        assert (ask(collection.db, work)[0] == truth_of(collection, work)).all()
        indexes = peers.exact_indexes(collection) if collection.single else {}
        times = in_turns({None: lambda: warm(collection.db, work, count=len(queries)),
                          **{name: lambda index=index: peers.one_by_one(index, queries, NEAREST)
                             for name, index in indexes.items()}})
        ours = times.pop(None)
        for name, index in indexes.items():
            assert recall_of(index.search(work.rows[:20], NEAREST),
                             truth_of(collection, work)[:20]) > 0.98
        row(collection.name, work.name, f"{ours * 1e3:.3f}",
            *(f"{name} {seconds * 1e3:.2f} ({seconds / ours:.1f}×)"
              for name, seconds in times.items()))


def batch(collection, _):
    """collection, query, exact ms one by one and in one batch of 1,000, ratio"""
    for work in collection.queries(1000):
        alone = warm(collection.db, work, count=min(100, work.count))
        together = warm(collection.db, work, batch=True)
        row(collection.name, work.name, f"{alone * 1e3:.2f}", f"{together * 1e3:.2f}",
            f"{alone / together:.2f}×")


def radius(collection, _):
    """collection, ms for a stored object's neighbours within 0.5: by blocks and by cells, ratio"""
    no_pivots = 2  # which serve no object of 8 views, but keep the search away from the cells
    work = dataclasses.replace(collection.workloads[0], described=collection.describe(0, QUERIES))
    sides = {off: dict(radius=0.5, pruning=off) for off in (no_pivots, 0)}
    answers = [ask(collection.db, work, **how)[0] for how in sides.values()]
    assert (answers[0] == answers[1]).all() and (answers[0][:, 0] >= 0).all()
    times = in_turns({off: lambda how=how: ask(collection.db, work, **how)[1]
                      for off, how in sides.items()})
    row(collection.name, *(f"{seconds * 1e3:.3f}" for seconds in times.values()),
        f"{times[no_pivots] / times[0]:.1f}×")


def pivots(collection, _):
    """collection, query, exact ms with no bound, pivots alone, codes or sketches alone, and both"""
    no_sketches, no_pivots = 1, 2
    for work in collection.workloads:
        times = in_turns({off: lambda off=off: ask(collection.db, work, count=10, pruning=off)[1]
                          for off in (no_sketches | no_pivots, no_sketches, no_pivots, 0)})
        row(collection.name, work.name, *(f"{seconds * 1e3:.2f}" for seconds in times.values()))


def command(collection, _):
    """collection, ms of a whole `pivotdb query --object`: exact, and with --recall 0.95"""
    def run(*options):
        start = time.perf_counter()
        for number in range(20):
            subprocess.run([os.environ["PEERS_COMMAND"], "query", collection.path(".db"),
                            "--object", f"{number * 7:08}", *options],
                           check=True, stdout=subprocess.DEVNULL)
        return (time.perf_counter() - start) / 20
    assert collection.db
    times = in_turns({"exact": run, "recall": lambda: run("--recall", "0.95")})
    row(collection.name, *(f"{seconds * 1e3:.1f}" for seconds in times.values()))


def report_recalls(collection, db, state, workloads=None, **how):
    for work in workloads or collection.workloads:
        truth = ask(db, work, batch=True, **how)[0]
        row(collection.name, work.name, state,
            *(f"{recall_of(ask(db, work, recall=asked, batch=True, **how)[0], truth):.3f}"
              for asked in (0.9, 0.95, 0.99)))


def scratch_copy(collection):
    assert collection.db
    return collection.open(shutil.copyfile(collection.path(".db"), collection.path(".copy")))


def discard(collection, copy):
    lib.pvdb_close(copy)
    collection.path(".copy").unlink()
    collection.path(".copy-lock").unlink()


def recall(collection, _):
    """collection, query, state, the recall given for 0.9, 0.95 and 0.99"""
    report_recalls(collection, collection.db, "fresh")
    report_recalls(collection, collection.db, "k = 1", k=1)
    report_recalls(collection, collection.db, "k = 50", k=50, count=200)
    report_recalls(collection, collection.db, "10% pass", where=b"name like '%7'")


def unrelated(collection, _):
    """the same for queries whose vectors have nothing to do with each other"""
    report_recalls(collection, collection.db, "fresh", collection.unrelated_queries())


def churn(collection, _):
    """the same after the older half has been removed, in scattered order, and added again"""
    copy, half = scratch_copy(collection), collection.size // 2 // BATCH * BATCH
    for numbers in np.random.default_rng(0).permutation(half).reshape(-1, BATCH):
        lib.database_remove(copy, numbers.ctypes.data, BATCH)
    collection.add(copy, 0, half)
    report_recalls(collection, copy, "churned")
    for index, work in enumerate(collection.workloads):
        times = in_turns({db: lambda db=db: warm(db, work, recall=0.95)
                          for db in (copy, collection.db)})
        collection.add(copy, collection.size + index, collection.size + index + 1)
        first = ask(copy, work, recall=0.95)[1]
        row(collection.name, work.name,
            f"time against fresh {times[copy] / times[collection.db]:.2f}×",
            f"right after a commit {first / times[copy]:.2f}× that")
    discard(collection, copy)


def inserts(collection, _):
    """collection, durable objects a second; the fastest graph's in memory; ratio"""
    copy, first = scratch_copy(collection), collection.size // BATCH * BATCH + BATCH
    end = min(collection.size + SPARE, len(collection.starts) - 1) // BATCH * BATCH
    collection.add(copy, first - BATCH, first)
    ours = (end - first) / collection.add(copy, first, end)
    discard(collection, copy)
    rates = {design.name: peers.Peer(collection, design).build_rate()
             for design in peers.designs_for(collection) if "IVF" not in design.factory}
    best = max(rates, key=rates.get)
    row(collection.name, f"{ours:.0f}", best, f"{rates[best]:.0f}", f"{ours / rates[best]:.1f}×")


def main():
    sections = {one.__name__: one for one in (prepare, approximate, exact, batch, recall, unrelated,
                                              churn, inserts, radius, pivots, command)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=sections)
    parser.add_argument("--collections", nargs="+", choices=COLLECTIONS,
                        default=[name for name in COLLECTIONS if "tuning" not in name])
    parser.add_argument("--recalls", nargs="+", type=float, default=[0.95, 0.99])
    options = parser.parse_args()
    for name in options.collections:
        collection = COLLECTIONS[name](name)
        for section in options.sections or USUAL.get(name, ALWAYS):
            print(f"\n{section}: {sections[section].__doc__}\n")
            sections[section](collection, options.recalls)
        lib.pvdb_close(collection.db)


if __name__ == "__main__":
    main()
