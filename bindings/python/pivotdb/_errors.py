"""The exceptions: one for each status of the C library, and two for misuse of a handle."""
from collections.abc import Sequence

from ._records import Note, Problem


class Error(Exception):
    """The base of all of pivotdb's exceptions."""


class InvalidError(Error, ValueError):
    """A wrong argument or option."""


class ClosedError(InvalidError):
    """The database is closed, or the transaction has ended."""


class ThreadError(InvalidError):
    """The transaction belongs to another thread."""


class BadInputError(Error, ValueError):
    """A file or an array that is cut short, malformed or not what it should be."""


class WrongTypeError(BadInputError, TypeError):
    """One of many objects has a source or an attribute of the wrong type."""


class UnsupportedError(Error):
    """A format or feature that pivotdb does not have."""


class LimitError(Error):
    """Input past a stated limit."""


class NotFoundError(Error, KeyError):
    """No such database, object or source."""

    __str__ = Error.__str__  # a KeyError would quote the message


class ExistsError(Error):
    """The name or path is taken."""


class IncompatibleError(Error):
    """Another format version, other descriptors or other framing."""


class DamagedError(Error):
    """Not a database, or one that is cut short or changed. `check` fills in `problems`."""

    problems: Sequence[Problem] = ()


class BusyError(Error):
    """In use elsewhere."""


class OperatingSystemError(Error, OSError):
    """No such file, no permission, a full disk and the like."""


class OutOfMemoryError(Error, MemoryError):
    """The library could not allocate memory."""


# In the order of pvdb_status, from 1. A cancelled call raises what its callback raised.
_BY_STATUS = dict(enumerate(
    [InvalidError, BadInputError, UnsupportedError, LimitError, NotFoundError, ExistsError,
     IncompatibleError, DamagedError, BusyError, OperatingSystemError, OutOfMemoryError], 1))


def from_status(status: int, message: str) -> Error:
    return _BY_STATUS.get(status, Error)(message)


def from_note(note: Note) -> Error | None:
    """The error that a note on a folder's file or object stands for, if any."""
    kind = {"unsupported": UnsupportedError, "unreadable": OperatingSystemError,
            "refused": BadInputError}.get(note.kind)
    return kind(note.message) if kind else None


def for_object(name: object, failure: Exception) -> Error:
    """The failure of one object among many, as an Error. What the library did not report itself
    gets the object's name."""
    if isinstance(failure, Error) and failure.__traceback__ is None:
        return failure
    kind = (WrongTypeError if isinstance(failure, TypeError) else
            OperatingSystemError if isinstance(failure, OSError) else BadInputError)
    error = kind(f"object {name!r}: {failure}")
    error.__cause__ = failure
    return error
