"""Describing many queries, on all cores and in bounded memory."""
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Union

from . import _native
from ._errors import BadInputError, Error, LimitError, OperatingSystemError, UnsupportedError
from ._inputs import NativeInput
from ._options import Purpose

# A query's inputs, its description, or what is wrong with it.
Query = Union[list[NativeInput], "_native.Capsule", Exception]

# The failures that concern one query alone.
_OWN_FAILURES = BadInputError, LimitError, OperatingSystemError, UnsupportedError
_QUERIES_PER_THREAD = 8


def describe_each(database: "_native.Handle", queries: Iterable[Query], purpose: Purpose,
                  threads: int | None) -> Iterator[list[Union["_native.Capsule", Exception]]]:
    """Yields the descriptions in order, some at a time. A bad query gives its error."""
    def describe(query: Query, threads: int | None = 1) -> Union["_native.Capsule", Exception]:
        if not isinstance(query, list):
            return query
        try:
            return _native.describe(database, query, purpose, {"threads": threads})
        except Error as error:
            if isinstance(error, _OWN_FAILURES):
                return error.with_traceback(None)
            raise

    workers = threads or len(os.sched_getaffinity(0))
    remaining = iter(queries)
    with ThreadPoolExecutor(workers) as pool:
        while some := list(islice(remaining, workers * _QUERIES_PER_THREAD)):
            if workers > 1 and sum(map(_is_costly, some)) > 1:
                yield list(pool.map(describe, some))
            else:
                yield [describe(query, threads) for query in some]


def _is_costly(query: Query) -> bool:
    """Vectors take less time to describe than to hand to a thread."""
    return isinstance(query, list) and bool(query) and "vectors" not in query[0]
