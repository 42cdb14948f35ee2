"""native.h through ctypes. The library's path is in PEERS_NATIVE."""
import ctypes as c
import os

import numpy as np

NEAREST, VIEW_FLOATS, MODEL_FLOATS, HAUSDORFF, MEAN = 10, 482, 768, 1, 3
POINTER, SIZE = c.c_void_p, c.c_size_t


def structure(**fields):
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


VectorSets = structure(rows=POINTER, starts=POINTER, count=c.c_int64, dimensions=c.c_int64)
Questions = structure(queries=POINTER, count=SIZE, k=c.c_uint64, measure=c.c_int32, batch=c.c_bool,
                      recall=c.c_double, where=c.c_char_p, pruning=c.c_uint32,
                      radius=c.c_double)
Candidates = structure(objects=POINTER, width=SIZE, measure=c.c_int32)

lib = c.CDLL(os.environ["PEERS_NATIVE"])
for name, result, arguments in [
    ("describe_sets", POINTER, [POINTER, SIZE, SIZE]),
    ("describe_catalogue", POINTER, [c.c_uint32, c.c_uint32, SIZE, SIZE]),
    ("describe_files", POINTER, [POINTER, SIZE]),
    ("descriptions_release", None, [POINTER, SIZE]),
    ("model_vector", None, [POINTER, c.c_char_p, c.c_char_p]),
    ("database_open", POINTER, [c.c_char_p, c.c_uint32]),
    ("pvdb_close", None, [POINTER]),
    ("database_add", c.c_double, [POINTER, POINTER, SIZE, SIZE]),
    ("database_remove", None, [POINTER, POINTER, SIZE]),
    ("database_ask", c.c_double, [POINTER] * 3),
    ("rescore_sets", c.c_double, [POINTER] * 4),
    ("catalogue_vectors", None, [POINTER, POINTER, SIZE]),
    ("catalogue_records", SIZE, [POINTER, POINTER, SIZE]),
    ("rescore_catalogue", c.c_double, [POINTER, POINTER, SIZE, POINTER, POINTER]),
]:
    getattr(lib, name).restype, getattr(lib, name).argtypes = result, arguments


def vector_sets(rows, starts):
    """A pointer, which keeps the arrays alive."""
    sets = VectorSets(rows.ctypes.data, starts.ctypes.data, len(starts) - 1, rows.shape[1])
    sets.arrays = rows, starts
    return c.pointer(sets)


def ask(db, work, recall=0, k=NEAREST, where=None, batch=False, count=None, pruning=0,
        radius=0):
    """The answers to a workload's queries, and the seconds for each."""
    answers = np.empty((count or work.count, k), np.int64)
    asked = Questions(work.described, len(answers), k, work.measure, batch, recall, where, pruning,
                      radius)
    return answers, lib.database_ask(answers.ctypes.data, db, c.byref(asked)) / len(answers)


def recall_of(answers, truth):
    found = ((answers[:, :, None] == truth[:, None, :]) & (truth[:, None, :] >= 0)).any(axis=1)
    return found.sum() / (truth >= 0).sum()
